"""What the counting needs of a reducer. `reducers.py` lists the implementations.

Two laws let rows be counted in any pieces, on any machine, and once for many queries:

    merge([partial(a), partial(b)]) == partial(a + b)
    regroup(partial by fine keys, coarse keys) == partial by coarse keys
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from evaldsl.counting.numbering import Numbering
from evaldsl.counting.row_values import RowValues
from evaldsl.data.arrays import Rows
from evaldsl.data.source import Form, Frame, Labels
from evaldsl.ir.queries import Query
from evaldsl.ir.rows import RowExpr


class Keyed(Protocol):
    """A result with `size` entries, each under a combination of keys."""

    @property
    def keys(self) -> tuple[Labels, ...]: ...

    @property
    def size(self) -> int: ...


Part = TypeVar("Part")
KeyedPart = TypeVar("KeyedPart", bound=Keyed)


ROW_BITS = 40  # a row's place is one integer, with its partition above these


class Batch:
    """The rows of one frame, with what all jobs on them share."""

    def __init__(self, frame: Frame, partition: int) -> None:
        self.frame, self.partition = frame, partition
        self.values = RowValues(frame.rows, frame)
        self._numberings: dict[tuple[RowExpr, ...], Numbering] = {}

    def places(self, rows: Rows) -> Rows:
        """For each of these rows, a number that no other row of the source has."""
        return rows + (self.partition << ROW_BITS) + self.frame.offset

    def numbering(self, keys: tuple[RowExpr, ...]) -> Numbering:
        if keys not in self._numberings:
            labels = [self.values.key(key) for key in keys]
            self._numberings[keys] = Numbering(labels, self.frame.rows)
        return self._numberings[keys]


class Reduction(ABC, Generic[Part]):
    # One job on all rows answers many queries, by `regroup`. Otherwise a job tests its own `where`.
    is_shared: ClassVar[bool] = False
    # Its result grows with the rows, so it is merged only once and never held twice.
    keeps_rows: ClassVar[bool] = False

    def __init__(self, reducer: Any) -> None:
        self.reducer = reducer

    def forms(self) -> Iterable[tuple[int, Form]]:
        """The columns that it reads other than through its expressions."""
        return ()

    def entries(self, part: Part) -> int:
        """How much room a part takes while it waits to be merged."""
        return 0

    @abstractmethod
    def partial(self, job: Query, batch: Batch) -> Part: ...

    @abstractmethod
    def merge(self, parts: list[Part]) -> Part:
        """The parts are in the order of their rows. It may empty the list."""


class KeyedReduction(Reduction[KeyedPart]):
    def entries(self, part: KeyedPart) -> int:
        return part.size

    def rekeyed(self, part: KeyedPart, keys: tuple[Labels, ...]) -> KeyedPart:
        """With other codes for the same keys, ready for `merge`. That only saves time."""
        return part

    @abstractmethod
    def regroup(self, part: KeyedPart, keys: Sequence[Labels], only: Any = slice(None)) -> Keyed:
        """By other keys, given for each entry, and of `only` some entries."""

    @abstractmethod
    def finish(self, part: Any) -> Mapping[tuple[Any, ...], Any]:
        """Each key's answer, from a part that is regrouped or not."""
