"""A few numbers for each key, such as a count or a sum."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.counting.numbering import Codes, Numbering, end_to_end, renumbered, spelled_out
from evaldsl.counting.reduction import Batch, KeyedReduction
from evaldsl.counting.row_values import RowValues
from evaldsl.data.source import Labels
from evaldsl.ir.queries import COUNT, Query

State = tuple[NDArray[Any], ...]


class Tally(NamedTuple):
    """One entry for each combination of keys that has rows, in the order of their codes."""

    aggregate: "Aggregate"
    keys: tuple[Labels, ...]
    rows: NDArray[np.int64]
    state: State = ()

    @property
    def size(self) -> int:
        return len(self.rows)

    @property
    def values(self) -> NDArray[Any]:
        return self.aggregate.values(self)

    def as_dict(self) -> dict[tuple[Any, ...], Any]:
        return dict(zip(spelled_out(self.keys, self.size), self.values.tolist(), strict=True))


class Aggregate(KeyedReduction[Tally]):
    """Counts rows. A subclass adds a state of fixed size, by overriding the first three methods.

    A row, a partial result and a finer group are all items with a state, and one `reduce` combines
    them. So a second level, as by subject and then over subjects, is `tally` on a tally's entries.
    """

    is_shared = True

    def state(self, rows: RowValues, times: Any) -> State:
        """Of each row. `times` is how many rows each stands for, or None."""
        return ()

    def reduce(self, codes: Codes, space: int, state: State) -> State:
        """For each code below `space`, the state of its items together."""
        return ()

    def values(self, tally: Tally) -> NDArray[Any]:
        return tally.state[-1] if tally.state else tally.rows

    def tally(self, numbering: Numbering, rows: NDArray[Any] | None, state: State) -> Tally:
        """Of items that are single rows, or that each stand for `rows`."""
        codes, space = numbering.indices, numbering.space
        counts = numbering.sizes if rows is None else np.bincount(codes, rows, space)
        used = np.flatnonzero(counts != 0)  # several times quicker on a mask than on numbers
        with np.errstate(all="ignore"):
            reduced = tuple(part.take(used) for part in self.reduce(codes, space, state))
        sizes = counts.take(used).astype(np.int64, copy=False)
        return Tally(self, numbering.keys_of(used), sizes, reduced)

    def partial(self, job: Query, batch: Batch) -> Tally:
        times = None if job.times is None else usable_times(batch.values.numbers(job.times))
        with np.errstate(all="ignore"):
            state = self.state(batch.values, times)
        return self.tally(batch.numbering(job.keys), times, state)

    def merge(self, parts: list[Tally]) -> Tally:
        rows = np.concatenate([each.rows for each in parts])
        state = tuple(map(np.concatenate, zip(*(each.state for each in parts), strict=True)))
        return self.tally(end_to_end([each.keys for each in parts], len(rows)), rows, state)

    def rekeyed(self, part: Tally, keys: tuple[Labels, ...]) -> Tally:
        return part._replace(keys=keys)

    def regroup(self, part: Tally, keys: Sequence[Labels], only: Any = slice(None)) -> Tally:
        rows, state = part.rows[only], tuple(each[only] for each in part.state)
        return self.tally(renumbered(keys, only, len(rows)), rows, state)

    def finish(self, part: Tally) -> dict[tuple[Any, ...], Any]:
        return part.as_dict()


COUNTING = Aggregate(COUNT)


def usable_times(times: Any) -> Any:
    """A count that is no count is taken as one row, so that its guard can find the row."""
    is_count = (times >= 0) & (times < 2**53) & (times == np.rint(times))
    return np.where(is_count, times, 1).astype(float)
