"""What is known of a term before any data is read: its unit, degree and range, in one walk."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from evaldsl.base.formatting import Style
from evaldsl.checker.ranges import ANY, Range, applied, combined, range_of_share
from evaldsl.ir import terms
from evaldsl.ir.linear import Linear
from evaldsl.ir.terms import Measure, Term


class Inferred(NamedTuple):
    range: Range = ANY
    # The power of the number of rows that it grows with, or None if it has no single one.
    degree: Fraction | None = Fraction(0)
    style: Style = "number"  # "share" if it reads best in percent
    # It is in the unit of a regression's truth if these all are, and in the same one.
    unit_from: frozenset[Measure] = frozenset()
    is_constant: bool = False


@lru_cache(maxsize=4096)
def infer(term: Term) -> Inferred:
    match term:
        case terms.Constant(value=value, percent=percent):
            style: Style = "share" if percent else "number"
            return Inferred(Range(value, value), style=style, is_constant=True)
        case terms.Measure(metric=metric):
            return Inferred(
                Range(*metric.range_of(term)),
                Fraction(metric.unit == "count"),
                metric.style,
                frozenset([term] if metric.unit in ("target", "target²") else []),
            )
        case terms.Fold(name=name, body=body):
            return _fold(name, infer(body))
        case terms.Arithmetic(operands=operands):
            return _arithmetic(term, [infer(each) for each in operands])
        case terms.Operation(name=name, operands=operands):
            return _operation(name, [infer(each) for each in operands])
        case terms.Comparison(operands=operands):
            return _comparison([infer(each) for each in operands])
    return Inferred()


def range_of(term: Term) -> Range:
    return infer(term).range


def range_of_linear(quantity: Linear) -> Range:
    result = Range(quantity.constant, quantity.constant)
    for part, factor in quantity.parts.items():
        result = combined("+", result, combined("*", Range(factor, factor), range_of(part)))
    return result


def _fold(name: str, body: Inferred) -> Inferred:
    if name == "ratio":
        degree = None if body.degree is None else Fraction(0)
        return Inferred(Range(0, 1) if body.range.low >= 0 else ANY, degree, "share")
    values = body.range
    if name in ("gap", "std"):
        values = Range(0, combined("-", body.range, body.range).high)
    return body._replace(range=values, is_constant=False)


def _arithmetic(term: terms.Arithmetic, parts: Sequence[Inferred]) -> Inferred:
    values = range_of_share(*term.operands) if term.signs == ("/",) else None
    if values is None:
        values = parts[0].range
        for sign, part in zip(term.signs, parts[1:], strict=True):
            values = combined(sign, values, part.range)
    if term.signs[0] in "+-":
        return _of_one_unit(parts, values)
    powers = [
        part.degree if sign == "*" else -part.degree
        for sign, part in zip(("*", *term.signs), parts, strict=True)
        if part.degree is not None
    ]
    degree = sum(powers, Fraction(0)) if len(powers) == len(parts) else None
    # `100 * recall` is already in percent.
    is_scaled = "*" in term.signs and any(p.is_constant and p.range.low >= 10 for p in parts)
    return Inferred(values, degree, "number" if is_scaled else _style(parts))


def _operation(name: str, parts: Sequence[Inferred]) -> Inferred:
    result = _of_one_unit(parts, applied(name, [part.range for part in parts]))
    if name == "sqrt" and result.degree is not None:
        result = result._replace(degree=result.degree / 2)
    return result if name in ("abs", "min", "max") else result._replace(unit_from=frozenset())


def _comparison(parts: Sequence[Inferred]) -> Inferred:
    has_percent = any(part.is_constant and part.style == "share" for part in parts)
    return Inferred(style="share" if has_percent else _style(parts))


def _of_one_unit(parts: Sequence[Inferred], values: Range) -> Inferred:
    """For a sum, a minimum and the like. A constant takes the unit of the rest."""
    degrees = {part.degree for part in parts if not (part.is_constant and part.range == (0, 0))}
    units = [part.unit_from for part in parts if not part.is_constant]
    return Inferred(
        values,
        degrees.pop() if len(degrees) == 1 else None,
        _style(parts),
        frozenset[Measure]().union(*units) if all(units) else frozenset(),
    )


def _style(parts: Sequence[Inferred]) -> Style:
    styles = {part.style for part in parts if not part.is_constant}
    return "share" if styles and "number" not in styles else "number"
