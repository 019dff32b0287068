"""Columns from a bounded part of a source, for a lead and never for a verdict.

Thinning the rows would not spare the reading of them, so whole stretches are taken, evenly spaced.
Which they are depends on the data alone, and so not on the number of workers.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

from evaldsl.counting.counter import Counter
from evaldsl.counting.reducers import reduction_of
from evaldsl.counting.scan import run_jobs
from evaldsl.counting.wanted import wanted_by
from evaldsl.data.source import Frame, Partition, Source
from evaldsl.ir.queries import Query


class Budget(NamedTuple):
    share: float  # of the source
    rows: float  # in all, where the share is below 1
    stretches: int  # at least so many, however large the partitions are


class _Stretch(NamedTuple):
    parts: list[Any]
    streamed_rows: int


def collected(counter: Counter, query: Query, budget: Budget) -> tuple[Any, ...]:
    """The answer to a `Collect`, of the rows within the budget."""
    source, most_rows = counter.source, budget.rows if budget.share < 1 else math.inf
    task = _Task(source.reader(wanted_by([query])), query, most_rows / budget.stretches)
    stretches: Any = counter.executor.map(task, _chosen(source, budget))
    parts, streamed = [], 0
    with closing(stretches):
        for stretch in stretches:
            parts += stretch.parts
            # To reach the end of a stream is to unpack all of it, so only its beginning is used.
            if (streamed := streamed + stretch.streamed_rows) >= most_rows:
                break
    columns: tuple[Any, ...] = reduction_of(query).merge(parts)
    return columns


def _chosen(source: Source, budget: Budget) -> Iterator[Partition]:
    taken = start = 0.0
    for partition in source.partitions():
        if budget.share >= 1 or partition.is_streamed or taken <= budget.share * start:
            yield partition
            taken += min(partition.progress - start, budget.share / budget.stretches)
        start = partition.progress


@dataclass(frozen=True)
class _Task:
    read: Callable[[Partition], Iterator[Frame]]
    query: Query
    most_rows: float

    def __call__(self, partition: Partition) -> _Stretch:
        parts, rows = [], 0
        for frame in self.read(partition):
            parts += run_jobs([self.query], frame, partition.number) if frame.rows else []
            if (rows := rows + frame.rows) >= self.most_rows:
                break
        return _Stretch(parts, rows * partition.is_streamed)
