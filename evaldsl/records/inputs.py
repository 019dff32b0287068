"""Which files a run reads, known before it starts."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from evaldsl.base.diagnostics import SpecError
from evaldsl.checker.statements import check
from evaldsl.data.artifacts import artifact_files
from evaldsl.data.paths import files_at
from evaldsl.data.storage import Location
from evaldsl.engine.folder_run import parts_of
from evaldsl.engine.run import Request
from evaldsl.ir.spec import Spec

STDIN = "-"


class Named(NamedTuple):
    """The files, folders and globs of a request, as it spells them."""

    specs: tuple[str, ...]
    data: list[str]
    artifacts: list[str]
    unread: list[str]  # a spec's own `data`, where the caller gives other data
    is_complete: bool  # not if a spec of a folder has mistakes, which stops no other

    @classmethod
    def by(cls, request: Request) -> "Named":
        """Raises `SpecError` for a single spec with mistakes."""
        checked = list(_specs_of(request))
        specs = [spec for spec in checked if spec]
        named = [*request.data]
        for spec in specs:
            named += [
                None if request.data else spec.settings.value("data"),
                spec.settings.value("labels"),
                *(model.file for key, model in spec.models.items() if key not in request.tables),
                *(choice.file for choice in spec.choices),
                *(file.path for file in spec.files_of_views),
            ]
        return cls(
            request.document.files,
            _paths(named),
            [each.value for spec in specs for each in spec.artifacts],
            _paths(spec.settings.value("data") for spec in specs if request.data),
            len(specs) == len(checked),
        )

    def protected(self) -> list[str]:
        """All that a report must not be written over or into."""
        hidden_too = (str(file) for file in files_of_artifacts(self.artifacts) if file.is_local)
        return [*self.specs, *self.data, *self.unread, *self.artifacts, *hidden_too]


def _specs_of(request: Request) -> Iterator[Spec | None]:
    if request.document.members is None:
        yield check(request.document, request.given, request.registry)
    for part in parts_of(request):
        try:
            yield check(part.document, part.given, part.registry)
        except SpecError:
            yield None


def _paths(named: Iterable[object]) -> list[str]:
    return list(dict.fromkeys(each for each in named if isinstance(each, str)))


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
