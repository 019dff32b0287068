"""What a formula returns when there is more to say than a value."""

from typing import Literal, NamedTuple

from evaldsl.base.values import Value, divide
from evaldsl.messages import Message


class Reading(NamedTuple):
    value: Value
    shape: Literal["plain", "count", "proportion", "quotient"] = "plain"
    top: Value = None
    bottom: Value = None  # of a count: the most that any predictions could make it
    rows: Value = None  # the rows it rests on, where that is not all of them
    untested: Message | None = None  # why a limit on it would test nothing if `bottom` is 0
    remark: Message | None = None
    of_items: bool = False  # its `rows` are labels or entities, of which a row can have several
    of_all_rows: bool = False  # a proportion made by `share`, so its denominator is fixed


def proportion(hits: Value, of: Value, if_empty: Message) -> Reading:
    return Reading(divide(hits, of, if_empty), "proportion", hits, of, of)


def count(rows: Value, at_most: Value = None, untested: Message | None = None) -> Reading:
    return Reading(rows, "count", rows, at_most, at_most, untested)


def f1_of(tp: Value, fn: Value, fp: Value, if_empty: Message) -> Reading:
    top, bottom = 2 * tp, 2 * tp + fp + fn
    return Reading(divide(top, bottom, if_empty), "quotient", top, bottom, rows=tp + fp + fn)
