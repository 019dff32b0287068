"""Notes on results that mean little, one for each requirement however many groups it has."""

from collections.abc import Hashable, Iterable, Iterator
from fractions import Fraction

from evaldsl.base.diagnostics import Diagnostic, caution
from evaldsl.base.formatting import format_number
from evaldsl.base.report import FEWEST_ROWS
from evaldsl.evaluate.evaluator import Seen
from evaldsl.evaluate.groups import EVERYTHING, Group, Groups
from evaldsl.ir.spec import Rule
from evaldsl.ir.terms import Term
from evaldsl.messages import SEMICOLON, Message, joined, msg, plural, verbatim
from evaldsl.verdict.caps import capped_caution


def too_small(seen: Iterable[Seen]) -> tuple[Seen, ...]:
    return tuple(
        each
        for each in seen
        if each.reading.shape == "proportion" and 0 < each.reading.rows < FEWEST_ROWS
    )


class _Cases:
    """The readings that call for one caution."""

    def __init__(self) -> None:
        self.by_group: dict[Group, Seen] = {}  # the one on the fewest rows
        self._groups: set[Hashable] = set()

    def add(self, seen: Iterable[Seen], alike: Groups) -> None:
        for each in seen:
            key = each.group if _is_grouped(each) else EVERYTHING
            if key not in self.by_group or each.reading.rows < self.by_group[key].reading.rows:
                self.by_group[key] = each
            if key is not EVERYTHING:
                others = alike if each.group == alike[0] else each.alike
                self._groups.update(others.identities() if others else [key.identity])

    @property
    def other_groups(self) -> int:
        return max(len(self._groups) - 1, 0)


class Cautions:
    def __init__(self, rule: Rule) -> None:
        self._rule, self._small, self._safe = rule, _Cases(), _Cases()
        self.passing_by_caps: Groups | None = None
        self.infinite: Diagnostic | None = None

    def add(self, small: Iterable[Seen], safe: Iterable[Seen], alike: Groups) -> None:
        """Of the first of these groups, which stands for them all."""
        self._small.add(small, alike)
        self._safe.add(safe, alike)

    def notes(self) -> Iterator[Diagnostic]:
        if self.passing_by_caps:
            yield capped_caution(self._rule, self.passing_by_caps)
        if self._small.by_group:
            smallest = min(self._small.by_group.values(), key=lambda each: each.reading.rows)
            rows = smallest.reading.rows
            cause = plural(
                rows,
                "{metric} rests on {count:,} row: one row moves this by {points} points",
                "{metric} rests on {count:,} rows: one row moves this by {points} points",
                metric=_named(smallest),
                points=format_number(Fraction(round(1000 / rows), 10)),
            )
            if smallest.reading.of_items:
                cause = plural(
                    rows,
                    "{metric} rests on {count:,} label or entity, and so proves little",
                    "{metric} rests on {count:,} labels or entities, and so proves little",
                    metric=_named(smallest),
                )
            if others := self._small.other_groups:
                too = plural(
                    others,
                    "{count:,} other group has fewer than {rows} too",
                    "{count:,} other groups have fewer than {rows} too",
                    rows=FEWEST_ROWS,
                )
                cause = joined([cause, too], SEMICOLON)
            fix = msg("get more such rows, or add `at 95% confidence` to learn what these can show")
            yield caution("small-group", cause, fix, smallest.measure.span)
        if self.infinite:
            yield self.infinite
        if self._safe.by_group:
            first = next(iter(self._safe.by_group.values()))
            cause = msg(
                "no predictions could break this limit: {metric} can be at most {most}",
                metric=_named(first),
                most=format_number(first.reading.bottom),
            )
            if others := self._safe.other_groups:
                too = plural(
                    others,
                    "{count:,} other group has as few rows",
                    "{count:,} other groups have as few rows",
                )
                cause = joined([cause, too], SEMICOLON)
            fix = msg("test on more such rows, or limit a rate, such as recall")
            yield caution("cannot-fail", cause, fix, self._rule.condition.span)


def infinite_caution(infinite: Iterable[Seen], limit: Term | None) -> Diagnostic | None:
    """For a pass with these infinite readings. `limit` is the side that they made infinite."""
    if limit:
        cause = msg(
            "no finite value could break this limit: `{limit}` is infinite", limit=limit.span.words
        )
        fix = msg("compare with a number, or use a metric that stays finite, such as brier")
        return caution("cannot-fail", cause, fix, limit.span)
    for each in infinite:
        if each.measure.metric.better != "lower":  # an infinite loss flatters no model
            cause = msg("{metric} is infinite, whatever the finite rows hold", metric=_named(each))
            fix = msg("replace the infinite values in the data, or limit a median instead")
            return caution("cannot-fail", cause, fix, each.measure.span)
    return None


def _is_grouped(seen: Seen) -> bool:
    context = seen.measure.context
    return bool(context.groups or context.classes)


def _named(seen: Seen) -> Message:
    if _is_grouped(seen):
        return msg("`{metric}` for {group}", metric=seen.measure.label, group=seen.group.label)
    return verbatim(f"`{seen.measure.label}`")
