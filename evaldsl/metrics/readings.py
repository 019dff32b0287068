"""What a formula returns when there is more to say than a value."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from evaldsl.base.values import Value, divide
from evaldsl.stats.bounds import Bounds


class Reading(NamedTuple):
    value: Value
    shape: Literal["plain", "count", "proportion", "quotient"] = "plain"
    top: Value = None
    bottom: Value = None  # of a count: the most that any predictions could make it
    rows: Value = None  # the rows it rests on, where that is not all of them
    untested: str | None = None  # why a limit on it would test nothing if `bottom` is 0
    remark: str | None = None
    bounds: Callable[[], Bounds] | None = None  # a confidence method of the metric's own


def proportion(hits: Value, of: Value, if_empty: str) -> Reading:
    return Reading(divide(hits, of, if_empty), "proportion", hits, of, of)


def count(rows: Value, at_most: Value = None, untested: str | None = None) -> Reading:
    return Reading(rows, "count", rows, at_most, at_most, untested)


def value_of(result: Reading | Value) -> Value:
    return result.value if isinstance(result, Reading) else result
