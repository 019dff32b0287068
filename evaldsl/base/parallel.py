"""An executor is only an ordered `map`, so results never depend on the number of workers."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextvars import copy_context
from itertools import chain, islice
from typing import Protocol, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Each thread holds a partition in memory, and past this many they mostly wait for each other.
_MOST_DEFAULT_THREADS = 8


class Executor(Protocol):
    def map(self, task: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        """`task` of each item, in order. Only a few items are in flight at a time."""


class Threads:
    def __init__(self, jobs: int | None = None) -> None:
        self.jobs = jobs or min(_available_cores(), _MOST_DEFAULT_THREADS)

    def map(self, task: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        remaining = iter(items)
        first = list(islice(remaining, 2))
        if self.jobs == 1 or len(first) < 2:
            yield from map(task, chain(first, remaining))
            return
        from concurrent.futures import Future, ThreadPoolExecutor

        pool = ThreadPoolExecutor(self.jobs)
        running: deque[Future[Outcome]] = deque()
        try:
            for item in chain(first, remaining):
                # The context holds the language.
                running.append(pool.submit(copy_context().run, task, item))
                if len(running) > 2 * self.jobs:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def _available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
