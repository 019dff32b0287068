"""`evaldsl init`: opens the file for `analysis.first_spec`, which may not schedule scans itself."""

from evaldsl.analysis.first_spec import draft
from evaldsl.engine.running import Engine, Request
from evaldsl.language.given import Given
from evaldsl.language.loading import load_text


def first_spec(engine: Engine, data: str, given: Given) -> str:
    """Raises `evaldsl.Error` if the file cannot be read."""
    request = Request(load_text(""), [data], given, judging=False)
    return engine.explore(request, lambda found: draft(found.probes.binder, data), choosing=False)
