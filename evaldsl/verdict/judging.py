"""Requirements to results."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from evaldsl.base.diagnostics import Diagnostic
from evaldsl.base.outline import FewRows
from evaldsl.base.report import Requirement, Result
from evaldsl.binding.planner import Planner
from evaldsl.evaluate import intervals
from evaldsl.evaluate.evaluator import Evaluator, Seen, no_group
from evaldsl.evaluate.groups import EVERYTHING, WHOLE, Group, Groups, Members
from evaldsl.evaluate.intervals import Interval
from evaldsl.evaluate.partition import Partition, Places
from evaldsl.evaluate.screening import Screening
from evaldsl.ir import terms
from evaldsl.ir.spec import Rule
from evaldsl.messages import Message, msg
from evaldsl.verdict.caps import has_cap, uncapped
from evaldsl.verdict.cautions import Cautions
from evaldsl.verdict.group_results import CODES, GroupResults
from evaldsl.verdict.one_group import GroupJudge, Judgement, ceilings, main_side, shows_limits
from evaldsl.verdict.outlining import Thinnest, outline_of, parts_of
from evaldsl.verdict.skipping import mostly_skipped

if TYPE_CHECKING:
    from evaldsl.verdict.waiving import Waiving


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
    judges = []
    for rule in rules:
        judges.append(RuleJudge(evaluator, rule))
        judges[-1].judge()
    _correct_for_chance([each for each in judges if strict or each.rule.level == "require"])
    for each in judges:
        each.waive()
    requirements = tuple(
        Requirement(
            each.name,
            rule.written.words,
            rule.level,
            rule.span.file,
            rule.span.line,
            each.results(),
            waivers=tuple(each.waiving.used) if each.waiving else (),
            outline=outline_of(evaluator, rule, None if each.is_lazy else each.few_rows),
            parts=parts_of(evaluator, rule),
        )
        for rule, each in zip(rules, judges, strict=True)
    )
    notes = (note._replace(requirements=(each.name,)) for each in judges for note in each.notes())
    return Judged(requirements, tuple(notes))


def _correct_for_chance(judges: Sequence["RuleJudge"]) -> None:
    """Among many requirements, some would fail by bad luck alone."""
    tested = [
        (each, at, p_value, each.alpha) for each in judges for at, p_value in each.p_values.items()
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
    for (each, at, *_), stands in zip(tested, survives, strict=True):
        if not stands:
            each.doubt(at, reason)


class RuleJudge:
    """One requirement over all its groups, which it knows by their places."""

    def __init__(self, evaluator: Evaluator, rule: Rule, members: Members | None = None) -> None:
        """`members` are the groups to judge, where that is not all of them."""
        self._evaluator, self.rule, self._one = evaluator, rule, GroupJudge(evaluator, rule)
        self.name, self.cautions = rule.name, Cautions(rule)
        self._seen: list[tuple[Sequence[Seen], Groups]] = []  # in each kind of group
        self.members = members or (evaluator.members(rule.each, EVERYTHING) if rule.each else WHOLE)
        is_skipped = self.members.is_skipped
        self.statuses = np.full(len(is_skipped), CODES["skipped"], np.int8)
        self.p_values: dict[int, float] = {}
        self._screening = Screening(evaluator, self.members.kept)
        # Each group's place among the kept, or among the skipped.
        self._among = np.where(is_skipped, is_skipped.cumsum(), (~is_skipped).cumsum()) - 1
        self._judged: dict[int, Result] = {}  # by place among the kept
        self._excuses: dict[int, tuple[Result, terms.Measure | None]] = {}
        self._doubted: dict[int, Message] = {}
        self.waiving: Waiving | None = None

    def judge(self) -> None:
        """Finds every status, caution and p-value."""
        kept, partition = self.members.kept, self._by_outcome()
        judgements = list(self._judgements(partition))
        for number, each in enumerate(judgements):
            alike = kept.taken(partition.members(number))
            self.cautions.add(each.small, each.safe, alike)
            if not self.rule.confidence:  # which allows for few rows
                self._seen.append((each.seen, alike))
            self.cautions.infinite = self.cautions.infinite or each.infinite
        places = np.flatnonzero(~self.members.is_skipped)
        codes = np.array([CODES[each.result.status] for each in judgements], np.int8)
        self.statuses[places] = codes[partition.of]
        if self.rule.confidence:
            p_values = (judgements[number].p_value for number in partition.of.tolist())
            tested = zip(places.tolist(), p_values, strict=True)
            self.p_values = {at: p_value for at, p_value in tested if p_value is not None}
        if has_cap(self.rule.condition):
            self.cautions.passing_by_caps = self._passing_by_caps()

    def waive(self) -> None:
        """Once the statuses are final."""
        if self.rule.waivers:
            from evaldsl.verdict.waiving import Waiving

            self.waiving = Waiving(self._evaluator, self)

    def notes(self) -> list[Diagnostic]:
        own = [*self.cautions.notes(), *mostly_skipped(self._evaluator, self.rule)]
        return [*own, *self.waiving.notes_beside(own)] if self.waiving else own

    @property
    def has_no_group(self) -> bool:
        return not self.members.kept

    @property
    def alpha(self) -> float:
        assert self.rule.confidence
        return self._evaluator.bindings.spec.looks.alpha(self.rule.confidence)

    def passes(self) -> bool:
        judgements = self._judgements(self._by_outcome())
        return bool(self.members.kept) and all(each.result.status == "pass" for each in judgements)

    def doubt(self, at: int, reason: Message) -> None:
        if self.statuses[at] == CODES["fail"]:
            self.statuses[at], self._doubted[at] = CODES["inconclusive"], reason

    def results(self) -> Sequence[Result]:
        results = GroupResults(self, np.arange(len(self.statuses)))
        if self.rule.each and not self.members.kept:
            return (*results, self._one.blank._replace(reason=no_group(self.rule.each)))
        return results if self.is_lazy else tuple(results)

    @property
    def is_lazy(self) -> bool:
        """A few results are made at once, so that the findings need not hold on to the tallies."""
        has_groups = bool(self.rule.each and self.members.kept)
        return has_groups and (self._screening.is_on or self._skipping.is_on)

    @cached_property
    def few_rows(self) -> FewRows | None:
        thinnest = Thinnest(self._evaluator)
        for seen, alike in self._seen:
            thinnest.add(seen, alike)
        return thinnest.found

    def _by_outcome(self) -> Partition:
        condition = self.rule.condition
        if self.rule.confidence:
            return self._kinds
        return self._screening.by_outcome(condition, ceilings(self._screening, condition))

    def _judgements(self, partition: Partition) -> Iterator[Judgement]:
        for first in partition.firsts.tolist():
            judgement = self._one.judge(self.members.kept[first])
            self._judged[first] = judgement.result
            yield judgement

    @cached_property
    def _kinds(self) -> Partition:
        condition = self.rule.condition
        if self.rule.confidence and not self._bounds_follow_from_counts():
            return Partition.singletons(len(self.members.kept))
        return self._screening.by_counts([condition])

    def _bounds_follow_from_counts(self) -> bool:
        from evaldsl.confidence.claims import Claim
        from evaldsl.confidence.methods import follows_from_counts

        condition, kept = self.rule.condition, self.members.kept
        assert isinstance(condition, terms.Comparison)
        # Bounds on several metrics rest on how their rows overlap, which no reading tells.
        if not kept or len(list(condition.find(terms.Measure))) > 1:
            return False
        return follows_from_counts(self._evaluator, Claim.of(condition).quantity, kept[0])

    def _passing_by_caps(self) -> Groups:
        """The groups that pass, and whose value would break the limit if errors had no cap."""
        rule = self.rule.replace(condition=uncapped(self.rule.condition), confidence=None)
        without = RuleJudge(self._evaluator, rule, self.members)
        without.judge()
        is_saved = (self.statuses == CODES["pass"]) & (without.statuses == CODES["fail"])
        return self.members.groups.taken(is_saved)

    @cached_property
    def _skipping(self) -> Screening:
        return Screening(self._evaluator, self.members.skipped)

    @cached_property
    def _skipped_kinds(self) -> Partition:
        assert self.rule.each and self.rule.each.where
        return self._skipping.by_counts([self.rule.each.where])

    def results_at(self, places: Places) -> list[Result]:
        results = []
        for at, among, skipped, group in zip(
            places.tolist(),
            self._among[places].tolist(),
            self.members.is_skipped[places].tolist(),
            self.members.groups.taken(places),
            strict=True,
        ):
            result = self._skipped(among, group) if skipped else self._kept(among, group)
            if at in self._doubted:
                result = result._replace(status="inconclusive", reason=self._doubted[at])
            if self.waiving:
                result = self.waiving.amended(at, result)
            named = dict(group.names) if self.rule.each else None
            results.append(Result._make((*result[:3], named, *result[4:])))
        return results

    def _kept(self, at: int, group: Group) -> Result:
        first = self._kinds.firsts.item(self._kinds.of.item(at))
        if first not in self._judged:
            self._judged[first] = self._one.judge(group).result
        return self._judged[first]

    def _skipped(self, at: int, group: Group) -> Result:
        kind = self._skipped_kinds.of.item(at)
        if kind not in self._excuses:
            self._excuses[kind] = self._one.why_skipped(group)
        result, measure = self._excuses[kind]
        return result._replace(rows=self._evaluator.scope(measure, group).n) if measure else result

    def kinds(self, places: Places) -> Partition:
        kinds = self._skipped_kinds if self.members.is_skipped[places[0]] else self._kinds
        return Partition.by([kinds.of[self._among[places]]], len(places))

    def room(self, places: Places) -> Interval | None:
        term, status = self.rule.condition, self.statuses[places[0]]
        has_value = status not in (CODES["skipped"], CODES["undefined"])
        if not (has_value and isinstance(term, terms.Comparison) and shows_limits(term)):
            return None
        if self.rule.confidence:  # it is the bounds that have to clear the limit
            return Interval(*np.full((2, len(places)), np.nan))
        main, sides = main_side(term), [self._screening.interval(each) for each in term.operands]
        rooms = [intervals.room(term.signs[at], sides[at], sides[at + 1]) for at in range(main + 1)]
        # A result has no limits if any side is undefined.
        is_known = ~np.isnan([side.low for side in sides]).any(axis=0)
        low, high = np.where(is_known, intervals.operation("min", rooms), np.nan)
        return Interval(low[self._among[places]], high[self._among[places]])
