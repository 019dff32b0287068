"""`evaldsl init`: opens the file, guesses its roles, and has `scaffold` draft a spec for it."""

from evaldsl.checker.overrides import Overrides
from evaldsl.engine.run import Engine, Request
from evaldsl.scaffold.first_spec import draft
from evaldsl.scaffold.role_guesses import guessed_roles
from evaldsl.syntax.document import load_text


def first_spec(engine: Engine, data: str, given: Overrides) -> str:
    """Raises `evaldsl.Error` if the file cannot be read."""
    request = Request(load_text(""), [data], given, judging=False, choosing=False)
    guesses = engine.inspect(request, lambda found: guessed_roles(found.bindings.judged))
    request = request._replace(given=given._replace(values={**given.values, **guesses}))
    return engine.inspect(request, lambda found: draft(found.bindings, data, guesses))
