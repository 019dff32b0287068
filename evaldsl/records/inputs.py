"""Which files a run reads, known before it starts."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from evaldsl.checker.statements import check
from evaldsl.data.artifacts import artifact_files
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
        *(model.file for key, model in spec.models.items() if key not in request.tables),
        *(choice.file for choice in spec.choices),
        *(file.path for file in spec.files_of_views),
    ]
    return list(dict.fromkeys(each for each in named if isinstance(each, str)))


def artifacts_named_by(request: Request) -> list[str]:
    spec = check(request.document, request.given, request.registry)
    return [each.value for each in spec.artifacts]


def inputs_of(request: Request) -> list[str]:
    """All that a report must not be written over or into."""
    artifacts = artifacts_named_by(request)
    hidden_too = (str(file) for file in files_of_artifacts(artifacts) if file.is_local)
    data = data_named_by(request, overridden=True)
    return [*request.document.files, *data, *artifacts, *hidden_too]


def files_of_artifacts(named: Iterable[str]) -> Iterator[Location]:
    for name in named:
        with suppress(OSError):
            yield from artifact_files(Location.parse(name))


def files_of(named: Iterable[str]) -> Iterator[Location]:
    """What the names stand for now. The run itself reports those that it cannot read."""
    for name in named:
        if name == STDIN:
            yield Location(STDIN)
        with suppress(OSError):
            yield from files_at(Location.parse(name))
