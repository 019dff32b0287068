"""Two conditions that differ only in their limits, and which way each limit moved."""

import math
from collections.abc import Hashable, Iterator
from fractions import Fraction
from typing import NamedTuple

from evaldsl.base.changes import Effect
from evaldsl.base.formatting import to_float
from evaldsl.base.values import MIRRORED
from evaldsl.checker.boundable import in_squares
from evaldsl.diff.meaning import Link, links, meaning
from evaldsl.ir import terms
from evaldsl.ir.linear import linear
from evaldsl.ir.terms import Constant, Term
from evaldsl.messages import Message, msg

_EFFECTS: dict[int, Effect] = {1: "stricter", -1: "looser", 0: "unknown"}
# Floats this close may both count as level with a value.
_TOO_CLOSE = 1e-9


class Move(NamedTuple):
    """One comparison, before and after."""

    effect: Effect
    cause: Message
    old: Link
    new: Link


class _OtherShape(Exception):
    pass


def moves(old: Term, new: Term, is_bounded: bool = False) -> list[Move] | None:
    """None if more than numbers differ, or more than whether a limit itself is allowed."""
    try:
        return list(_in_condition(old, new, 1, is_bounded))
    except _OtherShape:
        return None


def _in_condition(old: Term, new: Term, way: int, is_bounded: bool) -> Iterator[Move]:
    """`way` is -1 under `not`."""
    if meaning(old) == meaning(new):
        return
    match old, new:
        case terms.Operation() as one, terms.Operation() as other if one.name == other.name:
            for pair in _pairs(one.operands, other.operands):
                yield from _in_condition(*pair, -way if one.name == "not" else way, is_bounded)
        case terms.Comparison() as one, terms.Comparison() as other:
            if len(one.signs) != len(other.signs):
                raise _OtherShape
            for before, after in zip(links(one), links(other), strict=True):
                if meaning(before) != meaning(after):
                    # A bound on another quantity may come from another method.
                    is_known = not is_bounded or _bounded(before) == _bounded(after)
                    effect = _EFFECTS[way * is_known * _tightening(before, after)]
                    yield Move(effect, _said(before, after), before, after)
        case _:
            raise _OtherShape


def _pairs(old: tuple[Term, ...], new: tuple[Term, ...]) -> Iterator[tuple[Term, Term]]:
    if len(old) != len(new):
        raise _OtherShape
    return zip(old, new, strict=True)


def _bounded(link: Link) -> Hashable:
    return meaning(list(in_squares(linear(link[0]).minus(linear(link[2]))).parts.items()))


def _tightening(old: Link, new: Link) -> int:
    """1 if the new link holds only where the old does, -1 for the reverse, and else 0."""
    if old[1][0] != new[1][0]:
        raise _OtherShape
    side = {">": 1, "<": -1}.get(old[1][0], 0)
    changed = [*_numbers(old[0], new[0], -side), *_numbers(old[2], new[2], side)]
    ways = {
        way * (1 if after.value > before.value else -1) * (type(before.value) is type(after.value))
        for before, after, way in changed
    }
    are_apart = all(
        not math.isclose(to_float(before.value), to_float(after.value), rel_tol=_TOO_CLOSE)
        for before, after, _ in changed
    )
    # From `> 80%` to `>= 90%` the number decides. Beside other terms it might be lost in rounding.
    if old[1] != new[1] and not (changed and are_apart and _is_plain(old, new)):
        ways.add(-1 if new[1].endswith("=") else 1)
    return ways.pop() if len(ways) == 1 else 0


def _numbers(old: Term, new: Term, way: int) -> Iterator[tuple[Constant, Constant, int]]:
    """Those that differ, each with `way` if the term rises with it, and 0 if that is not known."""
    if meaning(old) == meaning(new):
        return
    match old, new:
        case Constant() as one, Constant() as other:
            yield one, other, way
        case terms.Arithmetic() as one, terms.Arithmetic() as other if one.signs == other.signs:
            is_scaled = _is_scaled(one) and _is_scaled(other)
            for sign, pair in zip(
                ("+", *one.signs), _pairs(one.operands, other.operands), strict=True
            ):
                if one.signs[0] in "+-":
                    yield from _numbers(*pair, -way if sign == "-" else way)
                else:
                    yield from _numbers(*pair, way * is_scaled * (-1 if sign == "/" else 1))
        case _:
            raise _OtherShape


def _is_scaled(product: terms.Arithmetic) -> bool:
    """Whether no factor can be negative, so that the product rises with each."""
    return all(
        each.value > 0
        if isinstance(each, Constant)
        else isinstance(each, terms.Measure) and each.metric.range[0] >= 0
        for each in product.operands
    )


def _is_plain(old: Link, new: Link) -> bool:
    """Whether both hold the same value to a number."""
    return isinstance(new[2], Constant) and meaning(old[0]) == meaning(new[0])


def _said(old: Link, new: Link) -> Message:
    (_, sign, after), before = new, old[2]
    if not (_is_plain(old, new) and isinstance(before, Constant) and isinstance(after, Constant)):
        if meaning(old[2]) == meaning(new[2]) and not isinstance(after, Constant):
            old, new = ((right, MIRRORED[sign], left) for left, sign, right in (old, new))
        return msg("`{old}` became `{new}`", old=_spelled(old), new=_spelled(new))
    name = _spelled_term(new[0])
    first, last = _number(before), _number(after)
    if old[1] != sign or sign[0] not in "<>" or first == last:
        first, last = f"{old[1]} {first}", f"{sign} {last}"
        return msg(
            "the limit on `{name}` went from `{old}` to `{new}`", name=name, old=first, new=last
        )
    if sign[0] == ">" and after.value < before.value:
        return msg("the floor on `{name}` fell from {old} to {new}", name=name, old=first, new=last)
    if sign[0] == ">":
        return msg("the floor on `{name}` rose from {old} to {new}", name=name, old=first, new=last)
    if after.value < before.value:
        return msg(
            "the ceiling on `{name}` fell from {old} to {new}", name=name, old=first, new=last
        )
    return msg("the ceiling on `{name}` rose from {old} to {new}", name=name, old=first, new=last)


def _spelled(link: Link) -> str:
    return f"{_spelled_term(link[0])} {link[1]} {_spelled_term(link[2])}"


def _spelled_term(term: Term) -> str:
    """With the values of params and names, since the text itself may not have changed."""
    match term:
        case Constant():
            return _number(term)
        case terms.Measure():
            return term.label
        case terms.Arithmetic(operands=operands, signs=signs):
            first, *rest = (
                f"({_spelled_term(each)})"
                if isinstance(each, terms.Arithmetic)
                else _spelled_term(each)
                for each in operands
            )
            return first + "".join(f" {sign} {it}" for sign, it in zip(signs, rest, strict=True))
    return term.span.words


def _number(constant: Constant) -> str:
    return percent(constant.value) if constant.percent else f"{to_float(constant.value):.15g}"


def percent(share: Fraction | float) -> str:
    """Never rounded, as a reviewer has to see the very limit."""
    return f"{to_float(share * 100):.15g}%"
