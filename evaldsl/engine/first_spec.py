"""`evaldsl init`: opens the file for `analysis.first_spec`, which may not schedule scans itself."""

from evaldsl.analysis.first_spec import draft
from evaldsl.analysis.role_guesses import guessed_roles
from evaldsl.engine.running import Engine, Request
from evaldsl.ir.terms import CANDIDATE
from evaldsl.language.given import Given
from evaldsl.language.loading import load_text


def first_spec(engine: Engine, data: str, given: Given) -> str:
    """Raises `evaldsl.Error` if the file cannot be read."""
    request = Request(load_text(""), [data], given, judging=False)
    guesses = engine.explore(
        request, lambda found: guessed_roles(found.probes.binder.model(CANDIDATE)), choosing=False
    )
    request = request._replace(given=given._replace(values={**given.values, **guesses}))
    return engine.explore(
        request, lambda found: draft(found.probes.binder, data, guesses), choosing=False
    )
