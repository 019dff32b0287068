"""A requirement judged exactly, for the whole data or for one group."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import compress
from typing import Any, NamedTuple

from evaldsl.base.diagnostics import Diagnostic
from evaldsl.base.report import Limit, Result, Status
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import MIRRORED, Value
from evaldsl.evaluate.evaluator import Evaluator, Seen
from evaldsl.evaluate.groups import Group
from evaldsl.evaluate.screening import Screening
from evaldsl.ir import terms
from evaldsl.ir.spec import Rule
from evaldsl.metrics import nouns
from evaldsl.verdict.cautions import infinite_caution, too_small
from evaldsl.verdict.margins import cannot_fail, margin
from evaldsl.verdict.skipping import way_out
from evaldsl.verdict.working import of_comparison, of_condition, style_of


class Judgement(NamedTuple):
    """The result does not name its group, so groups with the same counts can share it."""

    result: Result
    p_value: float | None = None
    small: tuple[Seen, ...] = ()
    safe: tuple[Seen, ...] = ()
    infinite: Diagnostic | None = None
    seen: tuple[Seen, ...] = ()


class GroupJudge:
    def __init__(self, evaluator: Evaluator, rule: Rule) -> None:
        self._evaluator, self.rule = evaluator, rule
        self._folds = rule.condition.has(terms.Fold)
        style = style_of(rule.condition)
        self.blank = Result(rule.name, rule.level, rule.span.line, None, "undefined", style=style)

    def why_skipped(self, group: Group) -> tuple[Result, terms.Measure | None]:
        """With the metric whose rows are the group's."""
        assert self.rule.each and self.rule.each.where
        seen = self._evaluator.seen
        seen.clear()
        with self._evaluator.filtering():
            reason = of_condition(self._evaluator, self.rule.each.where, group)
        first = seen[0].measure if seen and seen[0].group == group else None
        return self.blank._replace(status="skipped", reason=reason), first

    def judge(self, group: Group) -> Judgement:
        judgement = self._judge(group)._replace(seen=tuple(self._evaluator.seen))
        infinite = [each for each in judgement.seen if _is_infinite(each.reading.value)]
        if judgement.result.status == "pass" and infinite:
            limit = next(self._infinite_limits(self.rule.condition, group), None)
            return judgement._replace(infinite=infinite_caution(infinite, limit))
        return judgement

    def _infinite_limits(self, term: terms.Term, group: Group) -> Iterator[terms.Term]:
        """The infinite sides that a measured value is held to."""
        if isinstance(term, terms.Comparison):
            holds, sides = self._evaluator.compared(term, group)
            if holds is True and sum(not terms.is_constant(each) for each in term.operands) > 1:
                yield from compress(term.operands, map(_is_infinite, sides))
        elif isinstance(term, terms.Operation):
            for operand in term.operands:
                yield from self._infinite_limits(operand, group)

    def _judge(self, group: Group) -> Judgement:
        evaluator, condition = self._evaluator, self.rule.condition
        evaluator.seen.clear()
        sides: list[Value] = []
        if isinstance(condition, terms.Comparison):
            holds, sides = evaluator.compared(condition, group)
        else:
            holds = evaluator.value(condition, group)
        sizes = {_rows_of(evaluator, each) for each in evaluator.seen}
        rows = sizes.pop() if len(sizes) == 1 and not self._folds else None
        if isinstance(holds, Undefined):
            hint = way_out(evaluator, evaluator.seen)
            return Judgement(self.blank._replace(reason=holds.cause, rows=rows, margin=hint))
        small = too_small(evaluator.seen)
        status: Status = "pass" if holds else "fail"
        if not isinstance(condition, terms.Comparison):
            working = of_condition(evaluator, condition, group)
            safe = tuple(self._cannot_fail(condition, group)) if holds else ()
            result = self.blank._replace(status=status, rows=rows, working=working)
            return Judgement(result, None, small, safe)
        room, safe = None, ()
        if not self.rule.confidence and (lone := self._lone(condition, sides, group)):
            seen, own = lone
            measure, reading = seen.measure, seen.reading
            if evaluator.bindings[measure].weight is None:
                room = margin(measure, reading, own)
            rows = _rows_of(evaluator, seen)
            safe = lone[:1] if holds and cannot_fail(reading, own) else ()
        main = main_side(condition)
        value = None if isinstance(sides[main], Undefined) else sides[main]
        limits = _limits(condition, sides, main) if shows_limits(condition) else ()
        working = of_comparison(evaluator, condition, group, sides)
        head, style = self.blank[:4], self.blank.style
        result = Result(*head, status, value, None, working, rows, room, style, limits)
        if (
            len(sides) == 2
            and not shows_limits(condition)
            and (own := _limits(condition, sides, 1))
        ):
            result = result._replace(turned=(sides[1], own))
        if _starts_with_rows(condition, sides, rows):
            result = result._replace(counts_rows=True)
        if self.rule.confidence:
            return self._with_confidence(condition, self.rule.confidence, group, result)
        return Judgement(result, None, small, safe)

    def _with_confidence(
        self, condition: terms.Comparison, level: Fraction, group: Group, result: Result
    ) -> Judgement:
        from evaldsl.confidence.claims import rule_on

        ruling = rule_on(self._evaluator, condition, level, group)
        result = result._replace(
            status=ruling.status,
            reason=ruling.reason,
            margin=ruling.advice,
            confidence=ruling.confidence,
        )
        return Judgement(result, ruling.p_value)

    def _lone(
        self, condition: terms.Comparison, sides: Sequence[Value], group: Group
    ) -> tuple[Seen, tuple[Limit, ...]] | None:
        """The one metric that the comparison holds to fixed limits, and those limits."""
        at = _lone_side(condition)
        if at is None or not (limits := _limits(condition, sides, at)):
            return None
        measure = condition.operands[at]
        assert isinstance(measure, terms.Measure)
        return Seen(measure, group, self._evaluator.reading(measure, group)), limits

    def _cannot_fail(self, term: terms.Term, group: Group) -> Iterator[Seen]:
        """The limits in an `and` or an `or` that no predictions could break."""
        if isinstance(term, terms.Comparison):
            lone = self._lone(term, self._evaluator.compared(term, group)[1], group)
            if lone and lone[0].reading.bottom and cannot_fail(lone[0].reading, lone[1]):
                yield lone[0]
        elif isinstance(term, terms.Operation) and term.name != "not":
            for operand in term.operands:
                yield from self._cannot_fail(operand, group)


def _is_infinite(value: Value) -> bool:
    return isinstance(value, float) and math.isinf(value)


def main_side(comparison: terms.Comparison) -> int:
    """The place of the side that is the result's value."""
    return 1 if len(comparison.operands) > 2 else 0


def shows_limits(comparison: terms.Comparison) -> bool:
    # "70% must be at most the recall" would only puzzle.
    return not isinstance(comparison.operands[main_side(comparison)], terms.Constant)


def ceilings(screening: Screening, term: terms.Term) -> Iterator[Any]:
    """All that tells groups apart as to whether a limit cannot fail."""
    if isinstance(term, terms.Comparison):
        if (at := _lone_side(term)) is not None:
            measure, limits = term.operands[at], term.operands[:at] + term.operands[at + 1 :]
            assert isinstance(measure, terms.Measure)
            yield from screening.ceilings(measure, limits)
    elif isinstance(term, terms.Operation):
        for operand in term.operands:
            yield from ceilings(screening, operand)


@lru_cache(maxsize=4096)
def _lone_side(comparison: terms.Comparison) -> int | None:
    """The side that is one metric, where no other side moves with its rows."""
    sides = comparison.operands
    measured = [at for at, side in enumerate(sides) if not terms.is_constant(side)]
    if not measured or len(sides) > 3 or not isinstance(lone := sides[measured[0]], terms.Measure):
        return None
    if len(sides) == 3 and measured[0] != 1:
        return None
    others = [each for at in measured[1:] for each in sides[at].find(terms.Measure)]
    moves = any(
        lone.metric.is_size
        or (each.context.model == lone.context.model and not each.metric.is_size)
        for each in others
    )
    return None if moves else measured[0]


def _starts_with_rows(
    condition: terms.Comparison, sides: Sequence[Value], rows: int | None
) -> bool:
    """Whether the working opens with the very rows that the result rests on: `100 rows`."""
    for operand, side in zip(condition.operands, sides, strict=True):
        if not isinstance(operand, terms.Constant):
            counts = operand.metric.counts if isinstance(operand, terms.Measure) else None
            return counts is nouns.ROW and type(side) is int and side == rows
    return False


def _limits(condition: terms.Comparison, sides: Sequence[Value], at: int) -> tuple[Limit, ...]:
    """What the side at that place is held to."""
    limits = []
    if at > 0:
        limits.append(Limit(MIRRORED[condition.signs[at - 1]], sides[at - 1]))
    if at + 1 < len(sides):
        limits.append(Limit(condition.signs[at], sides[at + 1]))
    return () if Undefined in map(type, sides) else tuple(limits)


def _rows_of(evaluator: Evaluator, seen: Seen) -> Value:
    return (
        evaluator.scope(seen.measure, seen.group).n if seen.reading.of_items else seen.reading.rows
    )
