"""Checks on the data that ride along with the scan, and cost nothing more unless they fail."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from evaldsl.base.diagnostics import Diagnostic, counted, error, quoted
from evaldsl.counting.counter import Counter
from evaldsl.ir.queries import Pick, Query
from evaldsl.ir.rows import Condition

_MOST_SHOWN = 60
_DATE = re.compile(r"\d{1,4}[-/.年]\d\d?[-/.月]\d")
_COMPARING_DATES = 'compare a date with one in quotes: date >= "2026-01-31", or year(date) == 2026'


class Guard(NamedTuple):
    """No row may meet `condition`. The message may hold {rows} and {cell}, of the first one."""

    condition: Condition
    column: int | None
    code: str
    message: str
    hint: str


class Check(NamedTuple):
    queries: Sequence[Query]
    verify: Callable[[], Iterable[Diagnostic]]


def broken_guards(
    guards: Iterable[Guard], counter: Counter, query: Callable[[Condition], Query]
) -> Iterator[Diagnostic]:
    """An error for each guard that some row breaks, the earliest row first."""
    broken = {
        guard: (rows, Query(query(guard.condition).where, reducer=Pick(1)))
        for guard in guards
        if (rows := counter.total(query(guard.condition)))
    }
    counter.fetch(pick for _, pick in broken.values())
    firsts = {guard: counter[pick].places[0] for guard, (_, pick) in broken.items()}
    for guard in sorted(firsts, key=firsts.__getitem__):
        place = counter.locate([firsts[guard]], guard.column)[0]
        cell = ""
        if "{cell}" in guard.message and guard.column is not None:
            cell = counter.cells([firsts[guard]], [guard.column])[0][0] or ""
        shown = quoted(cell[:_MOST_SHOWN] + "…" * (len(cell) > _MOST_SHOWN))
        rows = broken[guard][0]
        where = (
            f"on line {place.line}"
            if rows == 1
            else f"in {counted(rows, 'row')}, first on line {place.line}"
        )
        message = guard.message.replace("{rows}", where).replace("{cell}", shown)
        is_date = guard.code == "bad-number" and _DATE.match(cell)
        found = error(guard.code, message, _COMPARING_DATES if is_date else guard.hint)
        yield found._replace(file=place.file, line=place.line, column=place.column)
