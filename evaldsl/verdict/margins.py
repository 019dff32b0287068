"""How many rows lie between one count or proportion and its limit."""

import math
from collections.abc import Sequence
from fractions import Fraction

from evaldsl.base.report import Limit
from evaldsl.base.values import MIRRORED, compare
from evaldsl.ir.terms import Measure
from evaldsl.messages import Message
from evaldsl.metrics import Metric, nouns
from evaldsl.metrics.cells import CLEARED, FLAGGED, MISTAKES
from evaldsl.metrics.parameters import TOP, point_of
from evaldsl.metrics.readings import Reading


def margin(measure: Measure, reading: Reading, limits: Sequence[Limit]) -> Message | None:
    """Of an unweighted reading. None unless it is known how one more row moves it."""
    if reading.shape not in ("count", "proportion") or any(
        limit in (math.inf, -math.inf) for _, limit in limits
    ):
        return None
    limits = [_one_sided(reading, limit) for limit in limits]
    if any(sign in ("==", "!=") for sign, _ in limits):
        return None
    metric = measure.metric
    if reading.shape == "proportion" and not metric.has_fixed_denominator(reading):
        return _among_predicted(metric, reading, limits, is_capped=point_of(measure) is TOP)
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
        return noun.needed(-room)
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


def _among_predicted(
    metric: Metric, reading: Reading, limits: Sequence[Limit], is_capped: bool
) -> Message | None:
    """In mistakes among the flagged or the cleared rows, whichever of the two the top counts.

    One more false alarm adds to the flagged rows too, unless their number is capped.
    """
    sums = metric.cells
    if sums is None or sums.bottom not in (FLAGGED, CLEARED) or len(limits) != 1:
        return None
    (sign, limit), right = limits[0], reading.top
    least = Fraction(limit)
    if sums.top <= MISTAKES:
        sign, least, right = MIRRORED[sign], 1 - least, reading.bottom - right
    if sign[0] != ">" or least <= 0:
        return None
    noun, wrong = nouns.OF_CELLS[sums.bottom & MISTAKES], reading.bottom - right
    if not (is_capped or right):
        return None
    most = _edge(MIRRORED[sign], (1 - least) * (reading.bottom if is_capped else right / least))
    return _room(most - wrong, noun) if most >= 0 else None


def _edge(sign: str, limit: Fraction) -> int:
    """The whole number nearest to the limit that meets it."""
    if sign[0] == ">":
        return math.ceil(limit) if sign == ">=" else math.floor(limit) + 1
    return math.floor(limit) if sign == "<=" else math.ceil(limit) - 1


def _room(room: int, noun: nouns.Noun) -> Message:
    if room < 0:
        return noun.too_many(-room)
    return noun.to_spare(room) if room else noun.none_to_spare


def cannot_fail(reading: Reading, limits: Sequence[Limit]) -> bool:
    """Whether the limit holds for every count that any predictions could give."""
    if reading.shape != "count" or reading.bottom is None:
        return False
    return all(
        not 0 <= limit <= reading.bottom if sign == "!=" else compare(sign, end, limit)
        for sign, limit in limits
        for end in (0, reading.bottom)
    )
