"""Interval arithmetic, and the range of a ratio of counts."""

import math
from fractions import Fraction
from itertools import islice, product
from typing import NamedTuple

from evaldsl.base.formatting import Number, to_float
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import COMPARISONS, add, multiply, sqrt
from evaldsl.ir import terms
from evaldsl.ir.linear import linear, unplaced
from evaldsl.ir.terms import Term
from evaldsl.metrics.cells import ALL_FOUR

_MOST_TERMS = 64  # of a share; anything longer is taken as plain arithmetic


class Range(NamedTuple):
    low: Number
    high: Number


ANY = Range(-math.inf, math.inf)


def range_of_share(top: Term, bottom: Term) -> Range | None:
    """The range of `FN / positives`, `TP / (TP + FN)` or `(FN + FP)[night] / n`."""
    parts, wholes = _counts(top), _counts(bottom)
    if not parts or not wholes or any(factor != 1 for factor in wholes.values()):
        return None
    if not all(any(_is_within(part, whole) for whole in wholes) for part in parts):
        return None
    # Cells of one matrix share no row, so the highest factor of a cell bounds their sum.
    costs: dict[tuple[object, ...], dict[object, Fraction]] = {}
    for part, factor in parts.items():
        matrix = (unplaced(part.context), part.positive and part.positive.text, part.arguments)
        cells = costs.setdefault(matrix if part.metric.confusion_cells else (part,), {})
        for cell in _cells(part):
            cells[cell] = cells.get(cell, 0) + factor
    return Range(
        sum(min([Fraction(0), *cells.values()]) for cells in costs.values()),
        sum(max([Fraction(0), *cells.values()]) for cells in costs.values()),
    )


def _cells(count: terms.Measure) -> frozenset[object]:
    """A count that is no sum of confusion cells is a cell of its own."""
    return count.metric.confusion_cells or frozenset([count.metric])


def _counts(term: Term) -> dict[terms.Measure, Fraction]:
    """The term as multiples of counts, or nothing if it is anything else."""
    if next(islice(term.find(Term), _MOST_TERMS, None), None):
        return {}
    parts, constant = linear(term)
    counts = {
        part: factor
        for part, factor in parts.items()
        if isinstance(part, terms.Measure) and part.metric.unit == "count"
    }
    return counts if len(counts) == len(parts) and not constant else {}


def _is_within(part: terms.Measure, whole: terms.Measure) -> bool:
    """Whether every row that `part` counts is counted by `whole`."""
    ours, theirs = unplaced(part), unplaced(whole)
    narrower = (
        (ours.context.model == theirs.context.model or not theirs.context.rows)
        and set(theirs.context.rows) <= set(ours.context.rows)
        and set(theirs.context.groups) <= set(ours.context.groups)
        and ours.argument("weight") == theirs.argument("weight")
    )
    if whole.metric.is_size and whole.metric.confusion_cells == ALL_FOUR:
        return narrower and part.metric.reads != "excluded"
    same_class = (ours.positive, ours.context.classes) == (theirs.positive, theirs.context.classes)
    same_flags = (ours.arguments, ours.context.model) == (theirs.arguments, theirs.context.model)
    # `top = 10` flags other rows in a slice than in the whole.
    same_flags &= not ours.arguments or ours.context == theirs.context
    return (
        narrower
        and same_class
        and (same_flags or (whole.metric.is_size and bool(whole.metric.confusion_cells)))
        and _cells(part) <= _cells(whole)
    )


def combined(sign: str, left: Range, right: Range) -> Range:
    if sign == "-":
        sign, right = "+", Range(-right.high, -right.low)
    if sign == "/":
        if right.low < 0 <= right.high or right.high == 0:
            return ANY
        sign, right = "*", Range(_inverse(right.high), _inverse(right.low))
    if sign == "+":
        ends = [add(left.low, right.low), add(left.high, right.high)]
    else:
        ends = [multiply(a, b) if a and b else 0 for a, b in product(left, right)]
    return ANY if any(isinstance(end, Undefined) for end in ends) else Range(min(ends), max(ends))


def _inverse(number: Number) -> Number:
    if number == 0:
        return math.inf
    return 0 if math.isinf(to_float(number)) else 1 / Fraction(number)


def applied(name: str, ranges: list[Range]) -> Range:
    lows, highs = [each.low for each in ranges], [each.high for each in ranges]
    match name:
        case "abs":
            return Range(max(lows[0], -highs[0], 0), max(-lows[0], highs[0]))
        case "sqrt":
            return Range(sqrt(max(lows[0], 0)), sqrt(max(highs[0], 0)))
        case "min":
            return Range(min(lows), min(highs))
        case "max":
            return Range(max(lows), max(highs))
    return Range(min(lows), max(highs))


def outcome_of(sign: str, left: Range, right: Range) -> bool | None:
    """What the comparison gives for all values in these ranges, or None if it depends."""
    if sign in ("==", "!="):
        apart = left.high < right.low or right.high < left.low
        pinned = left.low == left.high == right.low == right.high
        return (sign == "==") == pinned if apart or pinned else None
    holds = COMPARISONS[sign]
    ends = {holds(left.low, right.high), holds(left.high, right.low)}
    return ends.pop() if len(ends) == 1 else None
