"""How many rows lie between one count or proportion and its limit."""

import math
from collections.abc import Sequence

from evaldsl.evaluate.working import plural
from evaldsl.metrics import Metric
from evaldsl.metrics.readings import Reading
from evaldsl.report import Limit
from evaldsl.values import compare


def margin(metric: Metric, reading: Reading, limits: Sequence[Limit]) -> str | None:
    if (
        reading.shape not in ("count", "proportion")
        or type(reading.top) is not int
        or not metric.counts
    ):
        return None
    scale = reading.bottom if reading.shape == "proportion" else 1
    rooms = []
    for sign, limit in limits:
        if sign in ("==", "!=") or not math.isfinite(edge := limit * scale):
            return None
        if sign[0] == ">":
            least = math.ceil(edge) if sign == ">=" else math.floor(edge) + 1
            rooms.append((reading.top - max(least, 0), True))
        else:
            most = math.floor(edge) if sign == "<=" else math.ceil(edge) - 1
            rooms.append((most - reading.top, False))
    room, is_floor = min(rooms)
    noun = metric.counts
    if room < 0 and is_floor:
        return f"{-room:,} more {plural(noun, -room)} needed"
    if room < 0:
        return f"{-room:,} {plural(noun, -room)} too many"
    noun = metric.spares or noun if is_floor else noun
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
