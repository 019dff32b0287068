"""Time zones by Python's `zoneinfo`. Arrow's own rules need a database that Windows lacks."""

from bisect import bisect_left
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evaldsl.base.diagnostics import DataError, error, quoted
from evaldsl.data import arrays
from evaldsl.messages import msg

_DAY = 86_400
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECONDS_OF_DATETIME = (-719_000 * _DAY, 2_932_000 * _DAY)  # within the years 1 to 9999


def on_the_clock(stamps: Any) -> Any:
    """Timestamps that have a zone, as its clocks showed them."""
    zone, unit = _zone(stamps.type.tz), stamps.type.unit
    nulls = arrays.nulls_of(stamps)
    ticks = np.where(nulls, 0, arrays.values_of(stamps.view(pa.int64())))
    seconds = np.clip(ticks // arrays.TICKS_PER_SECOND[unit], *_SECONDS_OF_DATETIME)
    days, day_of_row = np.unique(seconds // _DAY, return_inverse=True)
    first, last = _offsets(zone, days * _DAY), _offsets(zone, (days + 1) * _DAY - 1)
    offsets = first[day_of_row]
    for day in np.flatnonzero(first != last):
        change = _change_on(zone, int(days[day]) * _DAY)
        offsets[(day_of_row == day) & (seconds >= change)] = last[day]
    local = ticks + offsets * arrays.TICKS_PER_SECOND[unit]
    return arrays.from_numpy(local, nulls).view(pa.timestamp(unit))


def _offset(zone: tzinfo, second: int) -> int:
    offset = (_EPOCH + timedelta(seconds=second)).astimezone(zone).utcoffset()
    return int(offset.total_seconds()) if offset else 0


def _offsets(zone: tzinfo, seconds: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.array([_offset(zone, second) for second in seconds.tolist()], np.int64)


def _change_on(zone: tzinfo, start: int) -> int:
    """The first second of that day with another offset."""
    before = _offset(zone, start)
    day = range(start, start + _DAY)
    return start + bisect_left(day, True, key=lambda second: _offset(zone, second) != before)


def _zone(name: str) -> tzinfo:
    try:
        if name.startswith(("+", "-")):
            return datetime.strptime(name.ljust(5, "0"), "%z").tzinfo or UTC
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        cause = msg("the time zone {zone} of a column is not known here", zone=quoted(name))
        fix = msg("run `pip install --upgrade tzdata`, or save the times in UTC")
        raise DataError(error("bad-date", cause, fix)) from None
