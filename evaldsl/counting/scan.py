"""One pass over a source, for any number of jobs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from evaldsl.counting.numbering import Numbering, taken
from evaldsl.counting.picks import Picks, merged_picks
from evaldsl.counting.row_values import TRUE, RowValues, columns_read
from evaldsl.counting.runs import merged_runs, runs_of
from evaldsl.counting.tally import State, Tally, merged, tally
from evaldsl.data.cells.label_lists import joined
from evaldsl.data.source import Evidence, Frame, Labels, Partition, Wanted
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Collect, Keep, Largest, Pick, Query, Search, Spread, Sum

# Tallies wait until merging them is worth the fixed cost, and no longer.
_MOST_WAITING_ENTRIES = 1 << 17
_MOST_WAITING_PARTS = 512


def wanted_by(jobs: Iterable[Query]) -> Wanted:
    jobs = tuple(jobs)
    wanted = columns_read(jobs)
    for job in jobs:
        for column in job.reducer.columns if isinstance(job.reducer, Search) else ():
            wanted.setdefault(column, set()).add("search")
    return {column: frozenset(forms) for column, forms in sorted(wanted.items())}


def run_jobs(jobs: Sequence[Query], frame: Frame, partition: int) -> list[Any]:
    values = RowValues(frame.rows, frame)
    numberings: dict[tuple[ir.RowExpr, ...], Numbering] = {}

    def run(job: Query) -> Any:
        match job.reducer:
            case Search(columns, keys):
                return frozenset((at, key) for at in columns for key in frame.search(at, keys))
            case Pick(most, by):
                rows = np.flatnonzero(values.truth(job.where) == TRUE)
                order = (
                    np.zeros(len(rows)) if by is None else values.numbers(by)[rows].astype(float)
                )
                partitions = np.full(len(rows), partition)
                return Picks(len(rows), order, partitions, rows + frame.offset).first(most)
            case Collect(exprs):
                return _collected(values, exprs, values.truth(job.where) == TRUE)
        if job.keys not in numberings:
            numberings[job.keys] = Numbering([values.key(key) for key in job.keys], frame.rows)
        if isinstance(job.reducer, Keep):
            return runs_of(
                numberings[job.keys], [values.numbers(each) for each in job.reducer.numbers]
            )
        times = None if job.times is None else _usable(values.numbers(job.times))
        with np.errstate(all="ignore"):
            state = _state_of_rows(job, values, times)
        return tally(job.reducer, numberings[job.keys], times, state)

    return [run(job) for job in jobs]


def _usable(times: Any) -> Any:
    """A count that is no count is taken as one row, so that its guard can find the row."""
    return np.where((times >= 0) & (times < 2**53) & (times == np.rint(times)), times, 1).astype(
        float
    )


def _collected(values: RowValues, exprs: Iterable[ir.RowExpr], rows: Any) -> tuple[Any, ...]:
    def column(expr: ir.RowExpr) -> Any:
        if isinstance(expr, ir.NumberExpr):
            return values.numbers(expr)[rows]
        if isinstance(expr, ir.LabelExpr):
            return taken(values.labels(expr), rows)
        assert isinstance(expr, ir.Condition)
        return values.truth(expr)[rows] == TRUE

    return tuple(map(column, exprs))


def _state_of_rows(job: Query, values: RowValues, times: Any) -> State:
    def repeated(numbers: Any) -> Any:
        return (
            numbers.astype(float, copy=False)
            if times is None
            else np.where(times == 0, 0, numbers * times)
        )

    match job.reducer:
        case Sum(number, None):
            return (repeated(values.numbers(number)),)
        case Sum(number, weight) if weight:
            weights = repeated(values.numbers(weight))
            return (np.where(weights == 0, 0, weights * values.numbers(number)),)
        case Largest(number):
            return (values.numbers(number).astype(float, copy=False),)
        case Spread(number, weight):
            zeros = np.broadcast_to(0.0, values.size)
            weights = repeated(values.numbers(weight or ir.Fixed(1.0)))
            return weights, values.numbers(number).astype(float, copy=False), zeros, zeros
    return ()


class Accumulator:
    """Merges one job's results in the order of the rows."""

    def __init__(self, job: Query) -> None:
        self._job = job
        self.parts: list[Any] = []
        self._waiting = self._settled = 0

    def add(self, part: Any) -> Tally | None:
        """Returns the tally so far whenever it has just been merged."""
        self.parts.append(part)
        if isinstance(self._job.reducer, Keep | Collect):
            return None
        self._waiting += part.size if isinstance(part, Tally) else 0
        due = self._waiting > max(_MOST_WAITING_ENTRIES, 2 * self._settled)
        if not due and len(self.parts) < _MOST_WAITING_PARTS:
            return None
        self.parts = [whole := self.result()]
        if not isinstance(whole, Tally):
            return None
        self._waiting, self._settled = 0, whole.size
        return whole

    def result(self) -> Any:
        match self._job.reducer:
            case Search():
                return frozenset().union(*self.parts)
            case Pick(most):
                return merged_picks(self.parts, most)
            case Keep():
                return merged_runs(self.parts)
            case Collect():
                columns = zip(*self.parts, strict=True)
                return tuple(
                    joined(c) if isinstance(c[0], Labels) else np.concatenate(c) for c in columns
                )
        return merged(self.parts)


@cache
def _keep_freed_memory() -> None:
    """Having freed one large block, glibc stops handing every frame's arrays back to the system.

    Faulting them in again took half the time of a regression's scan. The block is never touched.
    """
    np.empty(16 << 20, np.uint8)


class Scanned(NamedTuple):
    parts: list[list[Any]]  # for each job
    evidence: Evidence
    progress: float


class Task:
    """All that a worker needs, on this machine or another."""

    def __init__(
        self, read: Callable[[Partition], Iterator[Frame]], jobs: tuple[Query, ...]
    ) -> None:
        self.read, self.jobs = read, jobs

    def __call__(self, partition: Partition) -> Scanned:
        if any(isinstance(job.reducer, Sum | Spread | Largest) for job in self.jobs):
            _keep_freed_memory()
        accumulators = [Accumulator(job) for job in self.jobs]
        evidence: Evidence = frozenset()
        for frame in self.read(partition):
            results = run_jobs(self.jobs, frame, partition.number) if frame.rows else ()
            for accumulator, part in zip(accumulators, results, strict=False):
                accumulator.add(part)
            evidence |= frame.evidence()
        return Scanned([each.parts for each in accumulators], evidence, partition.progress)
