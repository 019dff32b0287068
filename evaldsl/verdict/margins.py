"""How many rows lie between one count or proportion and its limit."""

import math
from collections.abc import Sequence
from fractions import Fraction

from evaldsl.base.report import Limit
from evaldsl.base.values import compare
from evaldsl.metrics import Metric
from evaldsl.metrics.readings import Reading
from evaldsl.verdict.working import plural


def margin(metric: Metric, reading: Reading, limits: Sequence[Limit]) -> str | None:
    """Of an unweighted reading."""
    if reading.shape not in ("count", "proportion") or any(
        limit in (math.inf, -math.inf) for _, limit in limits
    ):
        return None
    limits = [_one_sided(reading, limit) for limit in limits]
    if any(sign in ("==", "!=") for sign, _ in limits):
        return None
    if metric.of_predicted:
        return _of_predicted(metric.spares or "row", reading, limits)
    if not (noun := metric.counts):
        return None
    scale = reading.bottom if reading.shape == "proportion" else 1
    rooms = []
    for sign, limit in limits:
        edge = _edge(sign, Fraction(limit) * scale)
        is_floor = sign[0] == ">"
        rooms.append((reading.top - max(edge, 0) if is_floor else edge - reading.top, is_floor))
    room, is_floor = min(rooms)
    if room < 0 and is_floor:
        return f"{-room:,} more {plural(noun, -room)} needed"
    return _room(room, metric.spares or noun if is_floor else noun)


def _one_sided(reading: Reading, limit: Limit) -> Limit:
    """`FN == 0` can only be missed from above, and `recall == 100%` from below."""
    if limit.operator != "==":
        return limit
    if limit.value == 0:
        return Limit("<=", 0)
    if reading.shape == "proportion":
        return Limit(">=", 1) if limit.value == 1 else limit
    if limit.value % 1 or limit.value == reading.top:
        return limit
    return Limit("<=" if reading.top > limit.value else ">=", limit.value)


def _of_predicted(noun: str, reading: Reading, limits: Sequence[Limit]) -> str | None:
    """A false alarm more or fewer changes precision's denominator, and not its numerator."""
    match limits:
        case [Limit(">" | ">=" as sign, limit)] if reading.top and limit > 0:
            most_rows = _edge(sign.replace(">", "<"), reading.top / Fraction(limit))
            return _room(most_rows - reading.bottom, noun) if most_rows >= reading.top else None
    return None


def _edge(sign: str, limit: Fraction) -> int:
    """The whole number nearest to the limit that meets it."""
    if sign[0] == ">":
        return math.ceil(limit) if sign == ">=" else math.floor(limit) + 1
    return math.floor(limit) if sign == "<=" else math.ceil(limit) - 1


def _room(room: int, noun: str) -> str:
    if room < 0:
        return f"{-room:,} {plural(noun, -room)} too many"
    return f"{room:,} {plural(noun, room)} to spare" if room else f"no {noun} to spare"


def cannot_fail(reading: Reading, limits: Sequence[Limit]) -> bool:
    """Whether the limit holds for every count that any predictions could give."""
    if reading.shape != "count" or reading.bottom is None:
        return False
    return all(
        not 0 <= limit <= reading.bottom if sign == "!=" else compare(sign, end, limit)
        for sign, limit in limits
        for end in (0, reading.bottom)
    )
