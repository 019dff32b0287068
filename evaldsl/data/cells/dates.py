"""Cells as dates, in the spellings that people and spreadsheets use."""

import re
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evaldsl.data import arrays
from evaldsl.data.arrays import NO_ROWS, Array, Bytes, Rows
from evaldsl.data.cells import strings
from evaldsl.data.cells.conventions import Clue, Convention
from evaldsl.data.cells.numbers import declared_missing, rows_among, spread, used_codes
from evaldsl.data.cells.shapes import Shapes, without_value
from evaldsl.data.source import Dates

Moments = NDArray[np.datetime64]

_NO_DATE = np.datetime64("NaT", "us")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
# Patterns are for shapes, in which every digit is 9.
_ROUGHLY = r"^[^9]{0,24}9[^9]{0,12}(9[^9]{0,12}){3,40}$"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
_DAYS = (
    r"(?P<year>9999)(?P<by>[-/.])(?P<month>99?)(?P=by)(?P<day>99?)",
    r"(?P<year>9999) *年 *(?P<month>99?) *月 *(?P<day>99?) *(?:日|号)?",
    r"(?P<year>9999)(?P<month>99)(?P<day>99)",
    r"(?P<day>99?)\. ?(?P<month>99?)\. ?(?P<year>9999)",
    r"(?P<first>99?)(?P<by>[-/])(?P<second_part>99?)(?P=by)(?P<year>9999)",
    r"(?P<day>99?)(?:st|nd|rd|th|\.)?[- ]?(?P<name>[a-z]{3,9})\.?,?[- ]?(?P<year>9999)",
    r"(?P<name>[a-z]{3,9})\.? (?P<day>99?)(?:st|nd|rd|th)?,? (?P<year>9999)",
    # A month stands for its first day. `2026.01` is left out, as it may be a number.
    r"(?P<year>9999)[-/](?P<month>99?)",
    r"(?P<year>9999) *年 *(?P<month>99?) *月",
    r"(?P<month>99?)[-/](?P<year>9999)",
    r"(?P<name>[a-z]{3,9})\.?[- ](?P<year>9999)",
)
_TIME = (
    r"(?:(?:T|,? +|(?<=\xa5))(?P<hour>99?):(?P<minute>99)"
    r"(?::(?P<second>99)(?:[.,](?P<fraction>9{1,6})9*)?)?"
    r" *(?P<half>[ap]m)? *(?:Z|UTC|GMT)?(?:[-+]99(?::?99)?)?)?"
)


def dates_of(
    array: Array, settled: Convention | None, missing: frozenset[str]
) -> tuple[Dates, list[Clue]]:
    if pa.types.is_timestamp(array.type) or pa.types.is_date(array.type):
        return Dates(_stored(array), NO_ROWS), []
    if arrays.is_text(array.type):
        return _parsed(strings.as_text(array), settled, missing)
    codes, texts = used_codes(array)
    distinct, clues = _parsed(texts, settled, missing)
    return Dates(distinct.values[codes], rows_among(codes, distinct.bad)), spread(clues, codes)


def _stored(array: Array) -> Moments:
    if pa.types.is_timestamp(array.type):
        array, unit = strings.local_times(array), array.type.unit
    else:
        unit = "D" if pa.types.is_date32(array.type) else "ms"
    ticks = np.where(arrays.nulls_of(array), 0, arrays.values_of(array)).astype(np.int64)
    moments = ticks.view(f"datetime64[{unit}]").astype("datetime64[us]")
    moments[arrays.nulls_of(array)] = _NO_DATE
    return moments


def _parsed(
    texts: Array, settled: Convention | None, missing: frozenset[str]
) -> tuple[Dates, list[Clue]]:
    values = np.full(len(texts), _NO_DATE)
    absent = declared_missing(texts, missing) if missing else np.zeros(len(texts), bool)
    shapes = Shapes(texts)
    proved: set[Convention] = set()
    doubtful: list[tuple[Rows, Moments]] = []
    for shape, rows in shapes.matching(_ROUGHLY):
        rows = rows[~absent[rows]]
        if (found := _fields(shape)) is None:
            continue
        letters = shapes.letters(rows, len(shape))
        values[rows] = by_day = _moments(found, letters, "day")
        if "first" not in found.re.groupindex:
            continue
        by_month = _moments(found, letters, "month")
        day_fits, month_fits = ~np.isnat(by_day), ~np.isnat(by_month)
        values[rows[~day_fits]] = by_month[~day_fits]
        if (day_fits & ~month_fits).any():
            proved.add("day")
        if (month_fits & ~day_fits).any():
            proved.add("month")
        if (both := day_fits & month_fits & (by_day != by_month)).any():
            doubtful.append((rows[both], by_month[both]))
    chosen = settled or ("day" if proved == {"day"} else "month")
    clues = [Clue("proved", name) for name in proved]
    for rows, by_month in doubtful:
        clues.append(Clue("assumed", chosen, int(rows[0])))
        if chosen == "month":
            values[rows] = by_month
    unread = (np.isnat(values) & ~absent).nonzero()[0]
    if len(unread):
        unread = unread[~without_value(arrays.take(texts, unread))]
    return Dates(values, unread), clues


@lru_cache(maxsize=4096)
def _fields(shape: bytes) -> re.Match[bytes] | None:
    # The time may follow 日 without a space; \xa5 is that character's last byte.
    for day in _DAYS:
        found = re.fullmatch(rf"\s*{_WEEKDAY}{day}{_TIME}\s*".encode(), shape, re.IGNORECASE)
        if found:
            return found
    return None


def _moments(found: re.Match[bytes], letters: Bytes, first: Convention) -> Moments:
    """The cells of one shape as moments, and NaT for impossible ones such as 30 February."""
    written = found.groupdict()

    def field(name: str) -> NDArray[np.int64]:
        number = np.zeros(len(letters), np.int64)
        for at in range(*found.span(name)):
            number *= 10
            number += letters[:, at] & 15
        return number

    month: Any
    if "first" in written:
        day, month = field("first"), field("second_part")
        day, month = (day, month) if first == "day" else (month, day)
    else:
        day = field("day") if "day" in written else np.ones(len(letters), np.int64)
        month = _month(written["name"]) if "name" in written else field("month")
    year, hour, minute, second = map(field, ("year", "hour", "minute", "second"))
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (hour < 24) & (minute < 60) & (second < 60)
    if found.end("year") == found.start(found.re.groupindex.get("month", 0)):
        valid &= (year >= 1900) & (year < 2200)  # or else any eight digits might be a date
    if written["half"]:
        valid &= hour <= 12
        hour = hour % 12 + 12 * (written["half"].lower() == b"pm")
    months = (year - 1970) * 12 + month - 1
    earliest = int(months.min(initial=0))
    calendar = np.arange(earliest, months.max(initial=0) + 2).astype("datetime64[M]")
    first_days = calendar.astype("datetime64[D]").view(np.int64)
    days = first_days[months - earliest] + day - 1
    valid &= days < first_days[months - earliest + 1]
    microseconds = field("fraction") * 10 ** (6 - len(written["fraction"] or b""))
    ticks = (((days * 24 + hour) * 60 + minute) * 60 + second) * 1_000_000 + microseconds
    return np.where(valid, ticks.view("datetime64[us]"), _NO_DATE)


def _month(name: bytes) -> int:
    start = name.decode().lower()
    return next((number for number, full in enumerate(_MONTHS, 1) if full.startswith(start)), 0)
