"""Notes on results that mean little, one for each requirement however many groups it has."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from evaldsl.diagnostics import Diagnostic, counted, note
from evaldsl.evaluate.evaluator import Seen
from evaldsl.evaluate.groups import Group
from evaldsl.evaluate.margins import cannot_fail
from evaldsl.formatting import format_number
from evaldsl.ir.spec import Rule
from evaldsl.ir.terms import Measure
from evaldsl.metrics.readings import Reading
from evaldsl.report import Limit

FEWEST_ROWS = 30


class Cautions:
    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._small: list[Seen] = []
        self._safe: list[Seen] = []

    def watch_sizes(self, seen: Iterable[Seen]) -> None:
        self._small += (
            each
            for each in seen
            if each.reading.shape == "proportion" and 0 < each.reading.rows < FEWEST_ROWS
        )

    def watch_limit(
        self, measure: Measure, group: Group, reading: Reading, limits: Sequence[Limit]
    ) -> None:
        if cannot_fail(reading, limits):
            self._safe.append(Seen(measure, group, reading))

    def notes(self) -> Iterator[Diagnostic]:
        if self._small:
            smallest = min(self._small, key=lambda each: each.reading.rows)
            rows = smallest.reading.rows
            points = format_number(Fraction(round(1000 / rows), 10))
            message = (
                f"{_named(smallest)} rests on {counted(rows, 'row')}: "
                f"one row moves this by {points} points"
            )
            message += _others(self._small, f"fewer than {FEWEST_ROWS} too")
            hint = "get more such rows, or add `at 95% confidence` to learn what these can show"
            yield note("small-group", message, hint, smallest.measure.span)
        if self._safe:
            first = self._safe[0]
            message = (
                "no predictions could break this limit: "
                f"{_named(first)} can be at most {format_number(first.reading.bottom)}"
            )
            message += _others(self._safe, "as few rows")
            hint = "test on more such rows, or limit a rate, such as recall"
            yield note("cannot-fail", message, hint, self._rule.condition.span)


def _named(seen: Seen) -> str:
    context = seen.measure.context
    grouped = seen.group.names and (context.groups or context.classes)
    return f"`{seen.measure.label}`" + (f" for {seen.group}" if grouped else "")


def _others(all_seen: Sequence[Seen], what: str) -> str:
    others = len({each.group for each in all_seen}) - 1
    return (
        f"; {counted(others, 'other group')} {'has' if others == 1 else 'have'} {what}"
        if others
        else ""
    )
