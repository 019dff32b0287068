"""One pass over a source, for any number of jobs."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from evaldsl.counting.reducers import reduction_of
from evaldsl.counting.reduction import Batch
from evaldsl.data.source import Evidence, Frame, Partition
from evaldsl.ir.queries import Query

# Parts wait until merging them is worth the fixed cost, and no longer.
_MOST_WAITING_ENTRIES = 1 << 17
_MOST_WAITING_PARTS = 512


def run_jobs(jobs: Sequence[Query], frame: Frame, partition: int) -> list[Any]:
    batch = Batch(frame, partition)
    return [reduction_of(job).partial(job, batch) for job in jobs]


class Accumulator:
    """Merges one job's results in the order of the rows."""

    def __init__(self, job: Query) -> None:
        self._reduction = reduction_of(job)
        self.parts: list[Any] = []
        self._waiting = self._settled = 0

    def add(self, part: Any) -> Any:
        """Returns a shared job's result so far whenever it has just been merged, and else None."""
        reduction = self._reduction
        self.parts.append(part)
        if reduction.keeps_rows:
            return None
        self._waiting += reduction.entries(part)
        due = self._waiting > max(_MOST_WAITING_ENTRIES, 4 * self._settled)
        if not due and len(self.parts) < _MOST_WAITING_PARTS:
            return None
        self.parts = [whole := self.result()]
        self._waiting, self._settled = 0, reduction.entries(whole)
        return whole if reduction.is_shared else None

    def result(self) -> Any:
        return self._reduction.merge(self.parts)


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
        _keep_freed_memory()
        accumulators = [Accumulator(job) for job in self.jobs]
        evidence: Evidence = frozenset()
        for frame in self.read(partition):
            results = run_jobs(self.jobs, frame, partition.number) if frame.rows else ()
            for accumulator, part in zip(accumulators, results, strict=False):
                accumulator.add(part)
            evidence |= frame.evidence()
        return Scanned([each.parts for each in accumulators], evidence, partition.progress)
