"""Dates as the names of their day, ISO week, month or year."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaldsl.data.source import Labels

_DAY = 86_400_000_000
_UNITS = {"day": "D", "month": "M", "year": "Y"}
_MOST_DENSE_DAYS = 1 << 16


def on_the_clock(microseconds: NDArray[Any], unit: str) -> NDArray[Any]:
    if unit == "hour":
        return np.asarray(microseconds // (_DAY // 24) % 24)
    return np.asarray((microseconds // _DAY + 3) % 7 + 1)  # day 0 was a Thursday


def period_labels(microseconds: NDArray[Any], unit: str) -> Labels:
    missing = np.isnan(microseconds)
    if unit in ("hour", "weekday"):
        places = np.where(missing, 24, on_the_clock(microseconds, unit)).astype(np.int8)
        return Labels(places, [*map(str, range(24)), None])
    if missing.all():
        return Labels(np.zeros(len(microseconds), np.int8), [None])
    filled = np.where(missing, np.nanmin(microseconds), microseconds)
    days = np.floor(filled / _DAY).astype(np.int64)
    first, last = days.min(), days.max()
    if last - first < _MOST_DENSE_DAYS:
        distinct, codes = np.arange(first, last + 1), days - first
    else:
        distinct, codes = np.unique(days, return_inverse=True)
    if unit == "week":
        # A week belongs to the year of its Thursday, and day 0 was a Thursday.
        starts = ((distinct + 3) // 7 * 7).astype("datetime64[D]")
    else:
        starts = distinct.astype("datetime64[D]").astype(f"datetime64[{_UNITS[unit]}]")
    periods, of_day = np.unique(starts, return_inverse=True)
    names = list(map(_week_name if unit == "week" else str, periods))
    return Labels(np.where(missing, len(names), of_day[codes]), [*names, None])


def _week_name(thursday: np.datetime64) -> str:
    year = thursday.astype("datetime64[Y]")
    return f"{year}-W{(thursday - year).astype(int) // 7 + 1:02}"
