"""Requirements to results, and results to a verdict."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from evaldsl.diagnostics import Diagnostic
from evaldsl.evaluate.cautions import Cautions
from evaldsl.evaluate.evaluator import Evaluator, Member, no_group
from evaldsl.evaluate.groups import EVERYTHING, Group
from evaldsl.evaluate.margins import margin
from evaldsl.evaluate.planner import Planner
from evaldsl.evaluate.working import of_comparison, of_condition, style_of
from evaldsl.ir import terms
from evaldsl.ir.spec import Rule
from evaldsl.metrics import METRICS
from evaldsl.report import Limit, Requirement, Result, Status, Verdict
from evaldsl.undefined import Undefined
from evaldsl.values import MIRRORED, Value

# Under `--strict`, these leave an approval undecided.
WEAKENING_NOTES = frozenset({
    "cannot-fail", "missing-values", "looks-missing", "model-picks-rows", "small-group",
    "trivial-model-passes",
})  # fmt: skip


class Judged(NamedTuple):
    requirements: tuple[Requirement, ...]
    notes: tuple[Diagnostic, ...]


def plan_rule(planner: Planner, rule: Rule) -> None:
    def plan(group: Group) -> None:
        planner.value(rule.condition, group)
        if rule.confidence and not planner.mistakes:
            from evaldsl.evaluate.claims import Claim
            from evaldsl.evaluate.confidence import plan_confidence

            assert isinstance(rule.condition, terms.Comparison)
            plan_confidence(planner, Claim.of(rule.condition).quantity, rule.each, group)

    planner.over_groups(rule.each, EVERYTHING, plan)


def judge(evaluator: Evaluator, rules: Sequence[Rule], strict: bool) -> Judged:
    judges = [RuleJudge(evaluator, rule) for rule in rules]
    results = [list(each.results()) for each in judges]
    _correct_for_chance(judges, results, strict)
    requirements = tuple(
        Requirement(
            each.name, rule.written.words, rule.level, rule.span.file, rule.span.line, tuple(found)
        )
        for rule, each, found in zip(rules, judges, results, strict=True)
    )
    return Judged(requirements, tuple(note for each in judges for note in each.cautions.notes()))


def verdict_of(
    requirements: Iterable[Requirement], notes: Iterable[Diagnostic], strict: bool
) -> Verdict:
    statuses = {each.status for each in requirements if strict or each.level == "require"}
    if "fail" in statuses:
        return "rejected"
    weakened = strict and any(note.code in WEAKENING_NOTES for note in notes)
    return "approved" if statuses == {"pass"} and not weakened else "undecided"


def _correct_for_chance(
    judges: Sequence["RuleJudge"], results: list[list[Result]], strict: bool
) -> None:
    """Among many requirements, some would fail by bad luck alone."""
    tested = [
        (found, at, p_value, float(1 - (each.rule.confidence or 0)))
        for each, found in zip(judges, results, strict=True)
        if strict or each.rule.level == "require"
        for at, p_value in each.p_values.items()
    ]
    if len(tested) < 2:
        return
    from evaldsl.stats.holm import holm

    survives = holm([each[2] for each in tested], [each[3] for each in tested])
    reason = (
        f"it would fail alone, but among {len(tested):,} results with confidence that may be "
        "chance (Holm)"
    )
    for (found, at, *_), stands in zip(tested, survives, strict=True):
        if found[at].status == "fail" and not stands:
            found[at] = found[at]._replace(status="inconclusive", reason=reason)


class RuleJudge:
    def __init__(self, evaluator: Evaluator, rule: Rule) -> None:
        self._evaluator, self.rule = evaluator, rule
        self.name = rule.title or rule.written.words
        self.cautions = Cautions(rule)
        self.p_values: dict[int, float] = {}
        self._line, self._style = rule.span.line, style_of(rule.condition)
        sides = rule.condition.operands if isinstance(rule.condition, terms.Comparison) else ()
        self._folds = rule.condition.has(terms.Fold)
        self._main = 1 if len(sides) > 2 else 0
        measured = [at for at, side in enumerate(sides) if not isinstance(side, terms.Constant)]
        self._lone = self._lone_measure(sides, measured)

    def _lone_measure(self, sides: Sequence[terms.Term], measured: list[int]) -> int | None:
        """The side that is one metric, where no other side moves with its rows."""
        if (
            not measured
            or len(sides) > 3
            or not isinstance(lone := sides[measured[0]], terms.Measure)
        ):
            return None
        others = (each for at in measured[1:] for each in sides[at].find(terms.Measure))
        moves = any(
            each.context.model == lone.context.model
            and each.name not in ("n", "positives", "negatives")
            for each in others
        )
        return None if moves else measured[0]

    def results(self) -> Iterator[Result]:
        each = self.rule.each
        members = self._evaluator.members(each, EVERYTHING) if each else [Member(EVERYTHING, False)]
        for at, (group, skipped) in enumerate(members):
            self._evaluator.seen.clear()
            yield self._skipped(group) if skipped else self._result(group, at)
        if each and all(member.skipped for member in members):
            yield self._plain(EVERYTHING, "undefined")._replace(reason=no_group(each))

    def passes(self) -> bool:
        return all(result.status in ("pass", "skipped") for result in self.results())

    def _plain(self, group: Group, status: Status) -> Result:
        return Result(
            self.name,
            self.rule.level,
            self._line,
            dict(group.names) or None,
            status,
            style=self._style,
        )

    def _skipped(self, group: Group) -> Result:
        assert self.rule.each and self.rule.each.where
        where = self.rule.each.where
        with self._evaluator.filtering():
            reason = of_condition(self._evaluator, where, group)
        seen = self._evaluator.seen
        rows = (
            self._evaluator.scope(seen[0].measure, group).n
            if seen and seen[0].group == group
            else None
        )
        return self._plain(group, "skipped")._replace(reason=reason, rows=rows)

    def _result(self, group: Group, at: int) -> Result:
        evaluator, condition = self._evaluator, self.rule.condition
        sides: list[Value] = []
        if isinstance(condition, terms.Comparison):
            holds, sides = evaluator.compared(condition, group)
        else:
            holds = evaluator.value(condition, group)
        seen = list(evaluator.seen)
        sizes = {each.reading.rows for each in seen}
        rows = sizes.pop() if len(sizes) == 1 and not self._folds else None
        head = (self.name, self.rule.level, self._line, dict(group.names) or None)
        if isinstance(holds, Undefined):
            return Result(*head, "undefined", None, holds.reason, None, rows, None, self._style)
        status: Status = "pass" if holds else "fail"
        if not self.rule.confidence:
            self.cautions.watch_sizes(seen)
        if not isinstance(condition, terms.Comparison):
            return Result(
                *head, status, None, None, of_condition(evaluator, condition, group), rows
            )
        value = None if isinstance(sides[self._main], Undefined) else sides[self._main]
        working = of_comparison(evaluator, condition, group, sides)
        limits = _limits(condition, sides, self._main)
        if self.rule.confidence:
            from evaldsl.evaluate.claims import rule_on

            ruling = rule_on(evaluator, condition, self.rule.confidence, group)
            self.p_values[at] = ruling.p_value
            return Result(
                *head,
                ruling.status,
                value,
                ruling.reason,
                working,
                rows,
                ruling.advice,
                self._style,
                limits,
                ruling.confidence,
            )
        room = None
        if self._lone is not None and (
            own := limits if self._lone == self._main else _limits(condition, sides, self._lone)
        ):
            measure = condition.operands[self._lone]
            assert isinstance(measure, terms.Measure)
            reading = evaluator.reading(measure, group)
            room, rows = margin(METRICS[measure.name], reading, own), reading.rows
            if holds:
                self.cautions.watch_limit(measure, group, reading, own)
        return Result(*head, status, value, None, working, rows, room, self._style, limits)


def _limits(condition: terms.Comparison, sides: Sequence[Value], at: int) -> tuple[Limit, ...]:
    """What the side at that place is held to."""
    limits = []
    if at > 0:
        limits.append(Limit(MIRRORED[condition.signs[at - 1]], sides[at - 1]))
    if at + 1 < len(sides):
        limits.append(Limit(condition.signs[at], sides[at + 1]))
    return () if any(isinstance(side, Undefined) for side in sides) else tuple(limits)
