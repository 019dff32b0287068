"""What a format provides: one file or table, read in pieces."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from evaldsl.base.diagnostics import Diagnostic
from evaldsl.base.labels import clean_label
from evaldsl.data.cells.conventions import Marks
from evaldsl.data.frame import Batch
from evaldsl.data.problems import check_width
from evaldsl.data.source import ReadOptions, Reread, Wanted
from evaldsl.messages import Text

PARTITION_BYTES = 4 << 20
# The fact, in a Reread, that a part which `is_sampled` must find its columns in all rows.
ALL_FIELDS = "fields"
_MOST_FRAME_ROWS = 1 << 18


class ReadContext(NamedTuple):
    """How to read the parts of one source."""

    subject: Hashable  # names the source in a Reread
    options: ReadOptions
    partition_bytes: int
    settled: Mapping[Hashable, Any]  # what earlier attempts found out
    several: bool = False  # whether there are other parts to keep workers busy

    def reread(self, fact: Hashable, value: object = True) -> Reread:
        return Reread(self.subject, fact, value)

    @property
    def frame_rows(self) -> int:
        """The size of a frame of a format that is not cut by bytes."""
        return max(1, min(self.partition_bytes // 16, _MOST_FRAME_ROWS))


class Part(Protocol):
    """Picklable, unless `local_because`."""

    @property
    def name(self) -> str: ...

    @property
    def columns(self) -> Sequence[str]: ...

    @property
    def description(self) -> Text: ...

    @property
    def local_because(self) -> Text | None: ...

    @property
    def notes(self) -> Sequence[Diagnostic]: ...

    @property
    def sparse(self) -> bool:
        """Whether it leaves out columns that have no value, as JSON does."""

    @property
    def marks(self) -> Marks:
        """The decimal marks in its first rows, where numbers are text."""

    def has_rows(self) -> bool:
        """False only if it surely has none."""

    def pieces(self) -> Iterator[tuple[Any, float]]:
        """Each piece, and the share of the part that is done after it."""

    def read(self, piece: Any, wanted: Wanted) -> Iterator[Batch]: ...

    def lines(self, piece: Any, rows: Sequence[int]) -> list[int]: ...


def file_starts(part: object) -> Sequence[int]:
    """The first row of each of its files. Only a `Stack` has several."""
    return getattr(part, "starts", (0,))


def column_names(file: str, written: Iterable[str]) -> tuple[str, ...]:
    names = tuple(written)
    check_width(file, len(names))
    return tuple(clean_label(name) or f"column {at}" for at, name in enumerate(names, 1))
