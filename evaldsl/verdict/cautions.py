"""Notes on results that mean little, one for each requirement however many groups it has."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction

from evaldsl.base.diagnostics import Diagnostic, counted, note
from evaldsl.base.formatting import format_number
from evaldsl.evaluate.evaluator import Seen
from evaldsl.evaluate.groups import EVERYTHING, Group
from evaldsl.ir.spec import Rule

FEWEST_ROWS = 30


def too_small(seen: Iterable[Seen]) -> tuple[Seen, ...]:
    return tuple(
        each
        for each in seen
        if each.reading.shape == "proportion" and 0 < each.reading.rows < FEWEST_ROWS
    )


class Cautions:
    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._small: dict[Group, Seen] = {}
        self._safe: dict[Group, Seen] = {}
        self._twins: dict[Group, int] = {}

    def add(self, small: Iterable[Seen], safe: Iterable[Seen], times: int) -> None:
        """Of one judgement, which `times` groups share."""
        for found, seen in ((self._small, small), (self._safe, safe)):
            for each in seen:
                key = each.group if _is_grouped(each) else EVERYTHING
                if key not in found or each.reading.rows < found[key].reading.rows:
                    found[key] = each
                    self._twins[key] = times - 1 if key is not EVERYTHING else 0

    def notes(self) -> Iterator[Diagnostic]:
        if self._small:
            smallest = min(self._small.values(), key=lambda each: each.reading.rows)
            rows = smallest.reading.rows
            points = format_number(Fraction(round(1000 / rows), 10))
            message = (
                f"{_named(smallest)} rests on {counted(rows, 'row')}: "
                f"one row moves this by {points} points"
            )
            message += self._others(self._small, f"fewer than {FEWEST_ROWS} too")
            hint = "get more such rows, or add `at 95% confidence` to learn what these can show"
            yield note("small-group", message, hint, smallest.measure.span)
        if self._safe:
            first = next(iter(self._safe.values()))
            message = (
                "no predictions could break this limit: "
                f"{_named(first)} can be at most {format_number(first.reading.bottom)}"
            )
            message += self._others(self._safe, "as few rows")
            hint = "test on more such rows, or limit a rate, such as recall"
            yield note("cannot-fail", message, hint, self._rule.condition.span)

    def _others(self, by_group: Mapping[Group, Seen], what: str) -> str:
        others = sum(1 + self._twins[key] for key in by_group if key is not EVERYTHING) - 1
        has = "has" if others == 1 else "have"
        return f"; {counted(others, 'other group')} {has} {what}" if others > 0 else ""


def _is_grouped(seen: Seen) -> bool:
    context = seen.measure.context
    return bool(context.groups or context.classes)


def _named(seen: Seen) -> str:
    return f"`{seen.measure.label}`" + (f" for {seen.group}" if _is_grouped(seen) else "")
