"""Notes on results that mean little, one for each requirement however many groups it has."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction

from evaldsl.base.diagnostics import Diagnostic, note
from evaldsl.base.formatting import format_number
from evaldsl.evaluate.evaluator import Seen
from evaldsl.evaluate.groups import EVERYTHING, Group
from evaldsl.ir.spec import Rule
from evaldsl.messages import SEMICOLON, Message, joined, msg, plural, verbatim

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
            cause = plural(
                rows,
                "{metric} rests on {count:,} row: one row moves this by {points} points",
                "{metric} rests on {count:,} rows: one row moves this by {points} points",
                metric=_named(smallest),
                points=format_number(Fraction(round(1000 / rows), 10)),
            )
            if others := self._others(self._small):
                too = plural(
                    others,
                    "{count:,} other group has fewer than {rows} too",
                    "{count:,} other groups have fewer than {rows} too",
                    rows=FEWEST_ROWS,
                )
                cause = joined([cause, too], SEMICOLON)
            fix = msg("get more such rows, or add `at 95% confidence` to learn what these can show")
            yield note("small-group", cause, fix, smallest.measure.span)
        if self._safe:
            first = next(iter(self._safe.values()))
            cause = msg(
                "no predictions could break this limit: {metric} can be at most {most}",
                metric=_named(first),
                most=format_number(first.reading.bottom),
            )
            if others := self._others(self._safe):
                too = plural(
                    others,
                    "{count:,} other group has as few rows",
                    "{count:,} other groups have as few rows",
                )
                cause = joined([cause, too], SEMICOLON)
            fix = msg("test on more such rows, or limit a rate, such as recall")
            yield note("cannot-fail", cause, fix, self._rule.condition.span)

    def _others(self, by_group: Mapping[Group, Seen]) -> int:
        return max(sum(1 + self._twins[key] for key in by_group if key is not EVERYTHING) - 1, 0)


def _is_grouped(seen: Seen) -> bool:
    context = seen.measure.context
    return bool(context.groups or context.classes)


def _named(seen: Seen) -> Message:
    if _is_grouped(seen):
        return msg("`{metric}` for {group}", metric=seen.measure.label, group=seen.group.label)
    return verbatim(f"`{seen.measure.label}`")
