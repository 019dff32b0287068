"""Which files a run reads, known before it starts."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from evaldsl.base.diagnostics import SpecError
from evaldsl.checker.statements import check
from evaldsl.data.artifacts import artifact_files
from evaldsl.data.paths import files_at
from evaldsl.data.storage import Location
from evaldsl.engine.folder_run import parts_of
from evaldsl.engine.run import Request
from evaldsl.ir.spec import Spec

STDIN = "-"


def specs_of(request: Request) -> Iterator[Spec | None]:
    """One, unless it is of a folder. There a spec with mistakes is None, and stops no other."""
    if request.document.members is None:
        yield check(request.document, request.given, request.registry)
        return
    for part in parts_of(request):
        try:
            yield from specs_of(part)
        except SpecError:
            yield None


def data_named_by(request: Request, *, overridden: bool = False) -> list[str]:
    """Its files, folders and globs. Raises `SpecError` for a spec with mistakes.

    With `overridden`, also the spec's own `data` where the caller gives other data.
    """
    named = [*request.data]
    for spec in filter(None, specs_of(request)):
        named += [
            spec.settings.value("data") if overridden or not request.data else None,
            spec.settings.value("labels"),
            *(model.file for key, model in spec.models.items() if key not in request.tables),
            *(choice.file for choice in spec.choices),
            *(file.path for file in spec.files_of_views),
        ]
    return list(dict.fromkeys(each for each in named if isinstance(each, str)))


def artifacts_named_by(request: Request) -> list[str]:
    return [each.value for spec in specs_of(request) if spec for each in spec.artifacts]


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
