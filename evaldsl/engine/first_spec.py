"""`evaldsl init`: opens the file, guesses its roles, and has `scaffold` draft a spec for it."""

from evaldsl.checker.overrides import Overrides
from evaldsl.engine.run import Engine, Request
from evaldsl.ir.terms import CANDIDATE
from evaldsl.scaffold.first_spec import draft
from evaldsl.scaffold.role_guesses import guessed_roles
from evaldsl.syntax.document import load_text


def first_spec(engine: Engine, data: str, given: Overrides) -> str:
    """Raises `evaldsl.Error` if the file cannot be read."""
    request = Request(load_text(""), [data], given, judging=False)
    guesses = engine.explore(
        request, lambda found: guessed_roles(found.bindings.binder.model(CANDIDATE)), choosing=False
    )
    request = request._replace(given=given._replace(values={**given.values, **guesses}))
    return engine.explore(
        request, lambda found: draft(found.bindings.binder, data, guesses), choosing=False
    )
