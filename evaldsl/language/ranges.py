"""Finds comparisons that are decided before any data is read: nearly always a forgotten `%`."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise, product
from typing import NamedTuple

from evaldsl.diagnostics import Diagnostic, error
from evaldsl.formatting import Number, format_number, to_float
from evaldsl.ir import terms
from evaldsl.ir.linear import Linear
from evaldsl.ir.terms import Term
from evaldsl.metrics import METRICS
from evaldsl.metrics.regression import PERCENTAGES
from evaldsl.undefined import Undefined
from evaldsl.values import COMPARISONS, add, multiply, sqrt


class Range(NamedTuple):
    low: Number
    high: Number


ANY = Range(-math.inf, math.inf)


def range_of(term: Term) -> Range:
    match term:
        case terms.Constant(value=value):
            return Range(value, value)
        case terms.Measure(name=name):
            return Range(*METRICS[name].range)
        case terms.Arithmetic(operands=(part, whole), signs=("/",)) if _is_part_of(part, whole):
            return Range(0, 1)
        case terms.Arithmetic(operands=operands, signs=signs):
            result = range_of(operands[0])
            for sign, operand in zip(signs, operands[1:], strict=True):
                result = _combined(sign, result, range_of(operand))
            return result
        case terms.Operation(name=name, operands=operands):
            return _applied(name, [range_of(operand) for operand in operands])
        case terms.Fold(name="gap", body=body):
            return Range(0, _combined("-", range_of(body), range_of(body)).high)
        case terms.Fold(name="ratio"):
            return Range(0, 1)
        case terms.Fold(body=body):
            return range_of(body)
    return ANY


def range_of_linear(quantity: Linear) -> Range:
    result = Range(quantity.constant, quantity.constant)
    for part, factor in quantity.parts.items():
        result = _combined("+", result, _combined("*", Range(factor, factor), range_of(part)))
    return result


def _is_part_of(part: Term, whole: Term) -> bool:
    """`FN / n`, and `TP / (TP + FN)`."""

    def same(a: Term, b: Term) -> bool:
        return isinstance(a, terms.Measure) and b.replace(span=a.span) == a

    if not isinstance(part, terms.Measure) or METRICS[part.name].unit != "count":
        return False
    if isinstance(whole, terms.Arithmetic) and set(whole.signs) == {"+"}:
        nothing_negative = all(range_of(operand).low >= 0 for operand in whole.operands)
        return nothing_negative and any(same(part, operand) for operand in whole.operands)
    return (
        isinstance(whole, terms.Measure)
        and (whole.name, whole.context) == ("n", part.context)
        and part.name != "excluded"
        and part.argument("weight") is None
    )


def _combined(sign: str, left: Range, right: Range) -> Range:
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


def _applied(name: str, ranges: list[Range]) -> Range:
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


def _outcome(sign: str, left: Range, right: Range) -> bool | None:
    if sign in ("==", "!="):
        apart = left.high < right.low or right.high < left.low
        pinned = left.low == left.high == right.low == right.high
        return (sign == "==") == pinned if apart or pinned else None
    holds = COMPARISONS[sign]
    ends = {holds(left.low, right.high), holds(left.high, right.low)}
    return ends.pop() if len(ends) == 1 else None


def out_of_range(condition: Term) -> Iterator[Diagnostic]:
    # A `where` that always holds only skips nothing, which is safe.
    filters = {
        comparison
        for each in condition.find(terms.Each)
        if each.where
        for comparison in each.where.find(terms.Comparison)
    }
    for comparison in condition.find(terms.Comparison):
        yield from _check(comparison, is_filter=comparison in filters)


def out_of_range_in_where(where: Term) -> Iterator[Diagnostic]:
    for comparison in where.find(terms.Comparison):
        yield from _check(comparison, is_filter=True)


def _check(comparison: terms.Comparison, is_filter: bool) -> Iterator[Diagnostic]:
    if comparison.has(terms.Unknown):
        return
    links = [
        (sign, left, right, _outcome(sign, range_of(left), range_of(right)))
        for sign, (left, right) in zip(comparison.signs, pairwise(comparison.operands), strict=True)
    ]
    partly_open = any(outcome is None for *_, outcome in links)
    for sign, left, right, outcome in links:
        constants = [side for side in (left, right) if isinstance(side, terms.Constant)]
        if len(constants) == 2 and any(constant.param for constant in constants):
            continue
        excused = is_filter or (partly_open and _is_natural_end(left, right))
        if outcome is False or (outcome and not excused):
            yield _decided(sign, left, right, outcome)
        elif mistake := _percentage_without_sign(left, right):
            yield mistake


def _is_natural_end(left: Term, right: Term) -> bool:
    """In `0 <= FPR <= 5%` and `0.9 <= recall <= 1`, the outer end hides no mistake."""
    limit, measured = (left, right) if isinstance(left, terms.Constant) else (right, left)
    if not isinstance(limit, terms.Constant) or limit.value not in range_of(measured):
        return False
    best = isinstance(measured, terms.Measure) and METRICS[measured.name].better == "higher"
    return limit.percent or limit.value == 0 or best


def _decided(sign: str, left: Term, right: Term, outcome: bool) -> Diagnostic:
    span = left.span.to(right.span)
    sides = [side for side in (left, right) if not isinstance(side, terms.Constant)]
    why = " and ".join(f"`{side.span.words}` {_described(range_of(side))}" for side in sides)
    message = f"`{span.words}` {'always' if outcome else 'never'} holds"
    message += f": {why}" if why else ", whatever the model does"
    for suspect in (*_unsigned(right), *_unsigned(left)):
        mended = [_in_percent(side, suspect) for side in (left, right)]
        if sides and _outcome(sign, *map(range_of, mended)) is None:
            return error("out-of-range", message, _percent_hint(suspect), suspect.span)
    hint = "set a limit inside that range" if sides else "compare a metric with a limit"
    return error("out-of-range", message, hint, span)


def _described(known: Range) -> str:
    if known.high == math.inf:
        return f"is never below {format_number(known.low)}"
    if known.low == -math.inf:
        return f"is never above {format_number(known.high)}"
    return f"runs from {format_number(known.low)} to {format_number(known.high)}"


def _addends(term: Term) -> Iterator[Term]:
    """The parts that are in the same unit as the whole."""
    match term:
        case terms.Arithmetic(operands=parts, signs=("+" | "-", *_)):
            pass
        case terms.Operation(name=name, operands=parts) if name != "sqrt":
            pass
        case terms.Fold(name=name, body=body) if name != "ratio":
            parts = (body,)
        case _:
            yield term
            return
    for part in parts:
        yield from _addends(part)


def _unsigned(term: Term) -> list[terms.Constant]:
    constants = (part for part in _addends(term) if isinstance(part, terms.Constant))
    return [each for each in constants if not each.percent and not -1 < each.value < 1]


def _in_percent(term: Term, constant: terms.Constant) -> Term:
    if term == constant:
        return constant.replace(value=constant.value / 100)
    if isinstance(term, terms.Arithmetic | terms.Operation):
        return term.rebuilt(lambda part: _in_percent(part, constant))
    return term


def _percent_hint(constant: terms.Constant) -> str:
    return f"did you mean {format_number(constant.value).replace(',', '')}%?"


def _percentage_without_sign(left: Term, right: Term) -> Diagnostic | None:
    parts = (*_addends(left), *_addends(right))
    names = [
        part.name for part in parts if isinstance(part, terms.Measure) and part.name in PERCENTAGES
    ]
    suspects = _unsigned(left) + _unsigned(right)
    if not names or not suspects:
        return None
    meant = format_number(suspects[0].value, "share")
    message = f"{names[0]} is a fraction, so `{suspects[0].span.words}` means {meant}"
    hint = f"{_percent_hint(suspects[0])} If {meant} is meant, write it so"
    return error("out-of-range", message, hint, suspects[0].span)
