"""What every input offers, whatever its format. Columns are addressed by position."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.diagnostics import Diagnostic
from evaldsl.messages import Text

if TYPE_CHECKING:
    from evaldsl.data.cells.lists import Lists

# How a scan will use a column, so that a reader can pick the cheapest way to parse it.
Form = Literal["labels", "numbers", "dates", "lists", "text", "search"]
Wanted = Mapping[int, frozenset[Form]]
# What a frame saw that only the whole file can settle, such as a decimal comma. Merged by union.
Evidence = frozenset[Hashable]

# Values of `records` that no spec can write: the object is the row, or holds just one table.
ONE_ROW, ONLY_TABLE = " row", " table"


class ReadOptions(NamedTuple):
    """The spec's settings for reading. None means that the file decides."""

    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | tuple[str, ...] | None = None  # a list adds the column `sheet`
    missing: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # the names of a table that has no header
    header: tuple[int, ...] = ()  # the header's lines, ascending and counted from 1
    escape: str | None = None
    records: str | None = None  # where the rows are in a JSON object
    matrix: str | None = None
    layout: str | None = None


class Labels(NamedTuple):
    """Row `i` holds `values[codes[i]]`: a clean label, or None where the cell is missing.

    `values` may repeat a label and hold unused ones. Neither part may be changed.
    """

    codes: NDArray[np.integer[Any]]
    values: Sequence[str | None]


class Numbers(NamedTuple):
    """float64, or float32 where stored so. NaN where missing, and in the `bad` rows."""

    values: NDArray[np.floating[Any]]
    bad: NDArray[np.intp]  # ascending rows whose text is no number


class MergedNumbers(Numbers):
    """A merged cell is an amount only in its first row, but it names all of its rows."""

    as_names: NDArray[np.floating[Any]]

    @classmethod
    def of(cls, amounts: Any, bad: NDArray[np.intp], as_names: Any) -> "MergedNumbers":
        merged = cls(amounts, bad)
        merged.as_names = as_names
        return merged


class Dates(NamedTuple):
    """datetime64[us] as written, with no zone applied. NaT where missing, and in `bad` rows."""

    values: NDArray[np.datetime64]
    bad: NDArray[np.intp]


class Frame(Protocol):
    """Consecutive rows of one partition. A column offers the forms that it was wanted in."""

    @property
    def rows(self) -> int: ...

    @property
    def offset(self) -> int:
        """How many rows of the partition come before this frame."""

    def labels(self, column: int) -> Labels: ...

    def numbers(self, column: int) -> Numbers: ...

    def dates(self, column: int) -> Dates: ...

    def lists(self, column: int) -> "Lists": ...

    def text(self, column: int, rows: Sequence[int]) -> list[str | None]:
        """These rows' cells as written, for showing to people."""

    def all_text(self, column: int) -> Any:
        """Every cell as written, in an Arrow array."""

    def ids(self, column: int) -> Any:
        """For a column wanted as text: clean labels in an Arrow array, empty where missing."""

    def search(self, column: int, keys: frozenset[str]) -> frozenset[str]:
        """Which of these `LOOSELY.key`s some cell of the column has."""

    def evidence(self) -> Evidence:
        """What the calls so far saw that `Source.review` must hear of."""


class Partition(Protocol):
    """A picklable piece of a source. Its boundaries depend on the data alone."""

    @property
    def number(self) -> int:
        """Its place in the source, from 0."""

    @property
    def part(self) -> object:
        """The file or sheet that it is a piece of."""

    @property
    def progress(self) -> float:
        """The share of the source that is done once this piece is."""

    @property
    def is_streamed(self) -> bool:
        """Whether all before it had to be read to find it, as in a compressed file."""


class Place(NamedTuple):
    """Where a cell is: the physical line of a text file, else the row. Both count from 1."""

    file: str
    line: int
    column: int | None


class Source(Protocol):
    """A replayable table."""

    @property
    def name(self) -> str:
        """The path as the user gave it, for messages."""

    @property
    def columns(self) -> Sequence[str]:
        """Clean names, which may repeat."""

    @property
    def description(self) -> Text:
        """How it is read: `CSV, GB18030, separated by ";"`."""

    @property
    def sheets(self) -> Sequence[str]:
        """The titles of those that it reads of a workbook."""

    @property
    def notes(self) -> Sequence[Diagnostic]:
        """What a reader should know about guesses that were made, complete after `review`."""

    @property
    def local_because(self) -> Text | None:
        """Why only this process can read it (`standard input`), or None if any worker can."""

    def partitions(self) -> Iterator[Partition]: ...

    def reader(self, wanted: Wanted) -> Callable[[Partition], Iterator[Frame]]:
        """A thread-safe function that reads a partition, picklable unless `local_because`.

        It raises `DataError` for the partition's first damaged row, and `Reread`.
        """

    def review(self, evidence: Evidence) -> None:
        """Hear what a whole scan saw. Raises `Reread` or `DataError` if a guess did not hold."""

    def locate(self, partition: int, rows: Sequence[int], column: int | None) -> list[Place]:
        """Where these rows of a partition are; in a join, in the file that holds `column`."""


class HoldsTable(Exception):
    """A JSON object may be one row or wrap a table. The argument is its own fields' names."""


class Reread(Exception):
    """The data contradicted a guess. `Files.attempt` remembers why and starts the job again.

    Its arguments name the source, the fact that is now settled, and that fact's value.
    """
