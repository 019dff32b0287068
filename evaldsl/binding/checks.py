"""Checks on the data. They ride along with the scan, and cost nothing more unless they fail."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from evaldsl.base.diagnostics import Diagnostic, error, quoted
from evaldsl.binding.schema import Schema
from evaldsl.ir.queries import Pick, Query
from evaldsl.ir.rows import Condition, ListedScores
from evaldsl.messages import Message, msg, plural

_MOST_SHOWN = 60
_LIST = re.compile(r"\s*[\[{]")
_DATE = re.compile(r"\d{1,4}[-/.年]\d\d?[-/.月]\d")


class Check(NamedTuple):
    """Finds errors or notes in the answers to its queries, or guards that are worth a scan."""

    queries: Sequence[Query]
    verify: Callable[[], Iterable["Diagnostic | Guard"]]


class Guard(NamedTuple):
    """No row that is judged may meet `condition`."""

    condition: Condition
    column: int | None  # the cell to point at
    code: str
    cause: Callable[["Breach"], Message]
    fix: Message


Checks = Iterator[Check | Guard]


class Breach:
    """The rows that break a guard."""

    def __init__(self, schema: Schema, guard: Guard) -> None:
        self._counter, self.guard = schema.counter, guard
        self._notes = schema.inputs.source.notes
        self._rows = schema.counter.total(schema.query(guard.condition))
        self.first = schema.counter[_first_row(schema, guard)].places[0]

    @cached_property
    def _text(self) -> str:
        if self.guard.column is None:
            return ""
        return self._counter.cells([self.first], [self.guard.column])[0][0] or ""

    @property
    def cell(self) -> str:
        """What the first of them holds, in quotes."""
        return quoted(self._text[:_MOST_SHOWN] + "…" * (len(self._text) > _MOST_SHOWN))

    @cached_property
    def _place(self) -> tuple[str, int | None, int | None]:
        place = self._counter.locate([self.first], self.guard.column)[0]
        return place.file, place.line, place.column

    @property
    def rows(self) -> Message:
        line = self._place[1]
        if self._rows == 1:
            # Translators: this and the next stand as {rows} in errors about data.
            return msg("on line {line}", line=line)
        return plural(
            self._rows,
            "in {count:,} row, first on line {line}",
            "in {count:,} rows, first on line {line}",
            line=line,
        )

    @property
    def _reads_lists(self) -> bool:
        return self.guard.condition.has(ListedScores)

    @property
    def _is_merged(self) -> bool:
        """Only under a merged cell is a number both there and missing."""
        has_merged = any(note.code == "merged-cells" for note in self._notes)
        return has_merged and self._text[:1].isdigit()

    def error(self) -> Diagnostic:
        guard, (file, line, column) = self.guard, self._place
        fix = guard.fix
        if guard.code == "bad-number" and _DATE.match(self._text):
            fix = msg(
                'compare a date with one in quotes: date >= "2026-01-31", or year(date) == 2026'
            )
        elif guard.code == "bad-number" and _LIST.match(self._text) and not self._reads_lists:
            fix = msg("if the column holds a score for each class, name it as `scores`")
        elif guard.code == "missing-value" and self._is_merged:
            fix = msg(
                "a merged number counts only in its first row; "
                "unmerge the cells, and give each row its own"
            )
        found = error(guard.code, guard.cause(self), fix)
        return found._replace(file=file, line=line, column=column)


def _first_row(schema: Schema, guard: Guard) -> Query:
    return Query(schema.query(guard.condition).where, reducer=Pick(1))


def queries_of(schema: Schema, checks: Iterable[Check | Guard]) -> Iterator[Query]:
    for check in checks:
        yield from check.queries if isinstance(check, Check) else [schema.query(check.condition)]


def verified(schema: Schema, checks: Sequence[Check | Guard]) -> list[Diagnostic]:
    """The broken guards, the earliest row first, and then what the other checks find."""
    found = [
        each
        for check in checks
        for each in (check.verify() if isinstance(check, Check) else [check])
    ]
    guards = [each for each in found if isinstance(each, Guard)]
    schema.counter.fetch(queries_of(schema, guards))
    broken = [guard for guard in guards if schema.counter.total(schema.query(guard.condition))]
    schema.counter.fetch(_first_row(schema, guard) for guard in broken)
    breaches = sorted((Breach(schema, guard) for guard in broken), key=lambda each: each.first)
    others = (each for each in found if not isinstance(each, Guard))
    return list(dict.fromkeys([*(breach.error() for breach in breaches), *others]))
