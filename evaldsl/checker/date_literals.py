"""A date in a spec stands for a stretch of time: a year, a month, a day or an instant."""

import re
from datetime import date, datetime, timedelta
from typing import NamedTuple

from evaldsl.ir.rows import Condition, Not, NumberExpr, all_of, holds

_DATE = re.compile(
    r"(\d{4})(?:[-/.年](\d{1,2})(?:[-/.月](\d{1,2})日?"
    r"(?:[T ](\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))?Z?)?|月)?|年)?"
)
_WEEK = re.compile(r"(\d{4})-W(\d\d)", re.IGNORECASE)
_EPOCH = datetime(1970, 1, 1)
_TICK = timedelta(microseconds=1)


class Stretch(NamedTuple):
    """From `start` up to but without `end`, in microseconds since 1970."""

    unit: str
    start: float
    end: float

    def compared(self, date: NumberExpr, sign: str) -> Condition:
        if sign in ("==", "!="):
            inside = all_of([holds(date, ">=", self.start), holds(date, "<", self.end)])
            return inside if sign == "==" else Not(inside)
        edge = self.start if sign in (">=", "<") else self.end
        return holds(date, ">=" if sign[0] == ">" else "<", edge)


def stretch_of(text: str) -> Stretch | None:
    try:
        unit, start, end = _read(text.strip())
    except (ValueError, OverflowError):
        return None
    return Stretch(unit, (start - _EPOCH) / _TICK, (end - _EPOCH) / _TICK)


def day_of(text: str) -> date | None:
    stretch = stretch_of(text)
    return (_EPOCH + stretch.start * _TICK).date() if stretch and stretch.unit == "day" else None


def _read(text: str) -> tuple[str, datetime, datetime]:
    if week := _WEEK.fullmatch(text):
        monday = datetime.fromisocalendar(int(week[1]), int(week[2]), 1)
        return "week", monday, monday + timedelta(days=7)
    if not (found := _DATE.fullmatch(text)):
        raise ValueError(text)
    year, month, day, hour, minute, second = found.groups()
    start = datetime(int(year), int(month or 1), int(day or 1), int(hour or 0), int(minute or 0))
    if hour:
        start += timedelta(seconds=float(second or 0))
        return "instant", start, start + _TICK
    if day:
        return "day", start, start + timedelta(days=1)
    if month:
        return "month", start, (start + timedelta(days=31)).replace(day=1)
    return "year", start, start.replace(year=start.year + 1)
