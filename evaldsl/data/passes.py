"""A pass over a source on this machine's threads, with its progress shown."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from evaldsl.base.parallel import Executor
from evaldsl.base.progress import reading
from evaldsl.data.source import Partition, Source

Outcome = TypeVar("Outcome")


def over_partitions(
    source: Source, task: Callable[[Partition], Outcome], executor: Executor
) -> Iterator[Outcome]:
    with reading(source.name) as advance:
        for outcome, done in executor.map(lambda at: (task(at), at.progress), source.partitions()):
            advance(done)
            yield outcome
