"""Whole columns as plain lists, read the way a scan reads them."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from evaldsl.base.diagnostics import DataError, Diagnostic
from evaldsl.base.parallel import Threads
from evaldsl.data.files import Files
from evaldsl.data.source import Form, Frame, ReadOptions, Source
from evaldsl.data.storage import Location

BAD = "bad"
EXECUTOR = Threads(2)
# The `pyarrow.fs` system, rooted at `/`, that `look` reads paths through. None is the local one.
FILESYSTEM = None


def scan(source: Source, wanted: dict[int, Form], ask: Callable[[Frame], Any]) -> list[Any]:
    read = source.reader({column: frozenset({form}) for column, form in wanted.items()})
    found = EXECUTOR.map(lambda p: [(ask(f), f.evidence()) for f in read(p)], source.partitions())
    frames = [frame for frames in found for frame in frames]
    source.review(frozenset().union(*(evidence for _, evidence in frames)))
    return [answer for answer, _ in frames]


def cells(frame: Frame, column: int, form: Form) -> list[Any]:
    if form == "labels":
        codes, values = frame.labels(column)
        return [values[code] for code in codes]
    if form == "text":
        return frame.text(column, range(frame.rows))
    if form == "numbers":
        numbers, bad = frame.numbers(column)
        found = [None if math.isnan(number) else number for number in numbers.tolist()]
    else:
        dates, bad = frame.dates(column)
        found = [date and str(date).removesuffix(" 00:00:00") for date in dates.tolist()]
    return [BAD if row in bad else cell for row, cell in enumerate(found)]


def columns_of(source: Source, form: Form = "labels") -> dict[str, list[Any]]:
    places = range(len(source.columns))
    frames = scan(
        source, dict.fromkeys(places, form), lambda f: [cells(f, c, form) for c in places]
    )
    return {source.columns[at]: [cell for frame in frames for cell in frame[at]] for at in places}


def lines_of(source: Source, column: int = 0) -> list[int]:
    read = source.reader({})
    return [
        place.line
        for partition in source.partitions()
        for frame in read(partition)
        for place in source.locate(
            partition.number, range(frame.offset, frame.offset + frame.rows), column
        )
    ]


def look(data: object, job: Callable[[Source], Any], size: int = 1 << 22, **options: Any) -> Any:
    if FILESYSTEM and isinstance(data, Path):
        # The path becomes relative, so a reader that went round the Location would not find it.
        data = Location.on(FILESYSTEM, str(data).lstrip("/"), scheme="/")
    with Files(EXECUTOR, partition_bytes=size) as files:
        return files.attempt(lambda: job(files.open(data, ReadOptions(**options))))


def read(data: object, form: Form = "labels", size: int = 1 << 22, **options: Any) -> Any:
    return look(data, lambda source: columns_of(source, form), size, **options)


def column(data: object, name: str, form: Form = "labels", size: int = 1 << 22) -> list[Any]:
    """Reads no other column."""

    def job(source: Source) -> list[Any]:
        at = source.columns.index(name)
        frames = scan(source, {at: form}, lambda frame: cells(frame, at, form))
        return [cell for frame in frames for cell in frame]

    return look(data, job, size)


def notes(data: object, size: int = 1 << 22, **options: Any) -> list[str]:
    def job(source: Source) -> list[str]:
        columns_of(source)
        return [note.code for note in source.notes]

    return look(data, job, size, **options)


def refusal(data: object, size: int = 1 << 22, **options: Any) -> Diagnostic:
    with pytest.raises(DataError) as caught:
        read(data, size=size, **options)
    return caught.value.diagnostics[0]
