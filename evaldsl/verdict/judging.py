"""Requirements to results, and results to a verdict."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from evaldsl.base.diagnostics import Diagnostic
from evaldsl.base.report import Limit, Requirement, Result, Status, Verdict
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import MIRRORED, Value
from evaldsl.binding.planner import Planner
from evaldsl.evaluate.evaluator import Evaluator, Member, Seen, no_group
from evaldsl.evaluate.groups import EVERYTHING, Group
from evaldsl.ir import terms
from evaldsl.ir.spec import Rule
from evaldsl.messages import msg
from evaldsl.metrics import nouns
from evaldsl.verdict.cautions import Cautions, too_small
from evaldsl.verdict.margins import cannot_fail, margin
from evaldsl.verdict.working import of_comparison, of_condition, style_of

# Under `--strict`, these leave an approval undecided.
WEAKENING_NOTES = frozenset({
    "cannot-fail", "missing-values", "looks-missing", "model-picks-rows", "small-group",
    "trivial-model-passes",
})  # fmt: skip


class Judged(NamedTuple):
    requirements: tuple[Requirement, ...]
    notes: tuple[Diagnostic, ...]


def plan_rule(planner: Planner, rule: Rule) -> None:
    def plan(label: str | None) -> None:
        planner.term(rule.condition, label)
        if rule.confidence and not planner.mistakes:
            from evaldsl.confidence.claims import Claim
            from evaldsl.confidence.methods import plan_confidence

            assert isinstance(rule.condition, terms.Comparison)
            plan_confidence(planner, Claim.of(rule.condition).quantity, rule.each, label)

    planner.over_groups(rule.each, None, plan)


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
    reason = msg(
        "it would fail alone, but among {results:,} results with confidence that may be "
        "chance (Holm)",
        results=len(tested),
    )
    for (found, at, *_), stands in zip(tested, survives, strict=True):
        if found[at].status == "fail" and not stands:
            found[at] = found[at]._replace(status="inconclusive", reason=reason)


class _Judgement(NamedTuple):
    """Of one group, and of every other with the same counts."""

    result: Result
    p_value: float | None = None
    small: tuple[Seen, ...] = ()
    safe: tuple[Seen, ...] = ()


class RuleJudge:
    def __init__(self, evaluator: Evaluator, rule: Rule) -> None:
        self._evaluator, self.rule = evaluator, rule
        self.name = rule.title or rule.written.words
        self.cautions = Cautions(rule)
        self.p_values: dict[int, float] = {}
        self._folds = rule.condition.has(terms.Fold)
        self._blank = Result(
            self.name, rule.level, rule.span.line, None, "undefined", style=style_of(rule.condition)
        )
        # Bounds on several metrics rest on how their rows overlap, which no reading tells.
        is_joint = rule.confidence and len(list(rule.condition.find(terms.Measure))) > 1
        self._judgement = (
            evaluator.shared([rule.condition], self._judge)
            if rule.each and not is_joint
            else self._judge
        )

    def _members(self) -> list[Member]:
        each = self.rule.each
        return self._evaluator.members(each, EVERYTHING) if each else [Member(EVERYTHING, False)]

    def results(self) -> Iterator[Result]:
        each, members = self.rule.each, self._members()
        wheres = [each.where] if each and each.where else []
        why_skipped = self._evaluator.shared(wheres, self._why_skipped)
        cautioned: dict[int, list[_Judgement]] = {}
        for at, (group, skipped) in enumerate(members):
            if skipped:
                result = self._skipped(group, *why_skipped(group))
            else:
                judgement = self._judgement(group)
                result = judgement.result
                if judgement.p_value is not None:
                    self.p_values[at] = judgement.p_value
                if judgement.small or judgement.safe:
                    cautioned.setdefault(id(judgement), []).append(judgement)
            yield Result._make((*result[:3], dict(group.names), *result[4:])) if each else result
        for alike in cautioned.values():
            self.cautions.add(alike[0].small, alike[0].safe, len(alike))
        if each and all(member.skipped for member in members):
            yield self._blank._replace(reason=no_group(each))

    def passes(self) -> bool:
        kept = [group for group, skipped in self._members() if not skipped]
        return bool(kept) and all(self._judgement(group).result.status == "pass" for group in kept)

    def _why_skipped(self, group: Group) -> tuple[Result, terms.Measure | None]:
        """With the metric whose rows are the group's."""
        assert self.rule.each and self.rule.each.where
        seen = self._evaluator.seen
        seen.clear()
        with self._evaluator.filtering():
            reason = of_condition(self._evaluator, self.rule.each.where, group)
        first = seen[0].measure if seen and seen[0].group == group else None
        return self._blank._replace(status="skipped", reason=reason), first

    def _skipped(self, group: Group, result: Result, first: terms.Measure | None) -> Result:
        return result._replace(rows=self._evaluator.scope(first, group).n) if first else result

    def _judge(self, group: Group) -> _Judgement:
        evaluator, condition = self._evaluator, self.rule.condition
        evaluator.seen.clear()
        sides: list[Value] = []
        if isinstance(condition, terms.Comparison):
            holds, sides = evaluator.compared(condition, group)
        else:
            holds = evaluator.value(condition, group)
        sizes = {each.reading.rows for each in evaluator.seen}
        rows = sizes.pop() if len(sizes) == 1 and not self._folds else None
        if isinstance(holds, Undefined):
            return _Judgement(self._blank._replace(reason=holds.cause, rows=rows))
        small = too_small(evaluator.seen)
        status: Status = "pass" if holds else "fail"
        if not isinstance(condition, terms.Comparison):
            working = of_condition(evaluator, condition, group)
            safe = tuple(self._cannot_fail(condition, group)) if holds else ()
            result = self._blank._replace(status=status, rows=rows, working=working)
            return _Judgement(result, None, small, safe)
        room, safe = None, ()
        if not self.rule.confidence and (lone := self._lone(condition, sides, group)):
            (measure, _, reading), own = lone
            if evaluator.bindings[measure].weight is None:
                room = margin(measure, reading, own)
            rows, safe = reading.rows, lone[:1] if holds and cannot_fail(reading, own) else ()
        main = 1 if len(sides) > 2 else 0
        value = None if isinstance(sides[main], Undefined) else sides[main]
        # "70% must be at most the recall" would only puzzle.
        is_reversed = isinstance(condition.operands[main], terms.Constant)
        limits = () if is_reversed else _limits(condition, sides, main)
        working = of_comparison(evaluator, condition, group, sides)
        head, style = self._blank[:4], self._blank.style
        result = Result(*head, status, value, None, working, rows, room, style, limits)
        if _starts_with_rows(condition, sides, rows):
            result = result._replace(counts_rows=True)
        if self.rule.confidence:
            return self._with_confidence(condition, self.rule.confidence, group, result)
        return _Judgement(result, None, small, safe)

    def _with_confidence(
        self, condition: terms.Comparison, level: Fraction, group: Group, result: Result
    ) -> _Judgement:
        from evaldsl.confidence.claims import rule_on

        ruling = rule_on(self._evaluator, condition, level, group)
        result = result._replace(
            status=ruling.status,
            reason=ruling.reason,
            margin=ruling.advice,
            confidence=ruling.confidence,
        )
        return _Judgement(result, ruling.p_value)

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
