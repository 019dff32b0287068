"""The counts and chosen thresholds that a session carries from one run to the next."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from evaldsl.counting.counter import Counter
from evaldsl.engine.caches import Caches

Value = TypeVar("Value")

# A scan for a ranking keeps every score, so what is kept has to be bounded.
_MOST_SCANS = 8
_MOST_SOURCES = 4
_MOST_CHOICES = 16


class LruCache(Generic[Value]):
    def __init__(self, size: int, is_spent: Callable[[Value], bool] = lambda _: False) -> None:
        self._size, self._is_spent = size, is_spent
        self._values: dict[Hashable, Value] = {}

    def __call__(self, key: Hashable, make: Callable[[], Value], /) -> Value:
        value = self._values.pop(key, None)
        if value is None or self._is_spent(value):
            value = make()
        self._values[key] = value
        while len(self._values) > self._size:
            del self._values[next(iter(self._values))]
        return value


def session_caches() -> Caches:
    return Caches(
        LruCache[Counter](_MOST_SOURCES, lambda counter: counter.scans >= _MOST_SCANS),
        LruCache(_MOST_CHOICES),
    )
