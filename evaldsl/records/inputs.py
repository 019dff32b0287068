"""Which files a run reads, known before it starts."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from evaldsl.checker.statements import check
from evaldsl.data.paths import files_at
from evaldsl.data.storage import Location
from evaldsl.engine.run import Request

STDIN = "-"


def data_named_by(request: Request, *, overridden: bool = False) -> list[str]:
    """Its files, folders and globs. Raises `SpecError` for a spec with mistakes.

    With `overridden`, also the spec's own `data` where the caller gives other data.
    """
    spec = check(request.document, request.given, request.registry)
    named = [
        *request.data,
        spec.settings.value("data") if overridden or not request.data else None,
        spec.settings.value("labels"),
        *(model.file for model in spec.models.values()),
        *(choice.file for choice in spec.choices),
        *(file.path for file in spec.files_of_views),
    ]
    return list(dict.fromkeys(each for each in named if isinstance(each, str)))


def files_of(named: Iterable[str]) -> Iterator[Location]:
    """What the names stand for now. The run itself reports those that it cannot read."""
    for name in named:
        if name == STDIN:
            yield Location(STDIN)
        with suppress(OSError):
            yield from files_at(Location.parse(name))
