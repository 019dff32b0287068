"""Which results a requirement's waivers excuse, and what there is to say of each waiver."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from evaldsl.base import report
from evaldsl.base.diagnostics import Diagnostic, caution, note, quoted
from evaldsl.base.labels import Matching
from evaldsl.base.report import Result
from evaldsl.binding.classes import matching_for
from evaldsl.binding.reads import models_of
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import Members
from evaldsl.evaluate.partition import Places
from evaldsl.ir.spec import Among, GroupTest, Joined, Rule, Waiver
from evaldsl.ir.terms import Measure
from evaldsl.messages import SEMICOLON, Message, joined, listing, msg
from evaldsl.verdict.group_results import CODES
from evaldsl.verdict.judging import RuleJudge

_EXCUSABLE = (CODES["fail"], CODES["inconclusive"])


class Waiving:
    """Creating it turns the judge's statuses into `waived`, where a waiver holds."""

    def __init__(self, evaluator: Evaluator, judge: RuleJudge) -> None:
        self._evaluator, self._judge = evaluator, judge
        self.used: list[report.Waiver] = []
        self.notes: list[Diagnostic] = []
        self._excused: dict[int, report.Waiver] = {}
        self._unmet: dict[int, tuple[RuleJudge, int]] = {}  # a `while`, and the place in it
        # A result rests on the waiver that lasts longest, and of two on the one with a `while`.
        current = (each for each in judge.rule.waivers if not each.is_expired)
        for waiver in sorted(current, key=lambda w: (w.until, bool(w.condition)), reverse=True):
            self._apply(waiver)

    def amended(self, at: int, result: Result) -> Result:
        if at in self._excused:
            return result._replace(status="waived", waiver=self._excused[at])
        if at not in self._unmet:
            return result
        judge, place = self._unmet[at]
        [unmet] = judge.results_at(np.array([place]))
        reason = msg(
            "not waived, as that needs {condition} ({found})",
            condition=judge.rule.written.words,
            found=unmet.reason or unmet.working,
        )
        return result._replace(reason=joined(filter(None, [result.reason, reason]), SEMICOLON))

    def _apply(self, waiver: Waiver) -> None:
        statuses = self._judge.statuses
        places = self._covered(waiver, np.flatnonzero(np.isin(statuses, _EXCUSABLE)))
        if not len(places):
            self.notes.append(note("waiver-unused", *self._why_unused(waiver), waiver.span))
            return
        if waiver.condition is None:
            cause = msg(
                "the waiver of “{requirement}” has no `while`, so it excuses any value",
                requirement=self._judge.name,
            )
            fix = msg("end it with `while` and the limit that must still hold")
            self.notes.append(caution("open-waiver", cause, fix, waiver.span))
        elif not len(places := self._passing(waiver, places)):
            return
        self.notes += [*self._limits_nothing(waiver), *self._spares_no_group(waiver)]
        self.used.append(self._described(waiver))
        statuses[places] = CODES["waived"]
        self._excused |= dict.fromkeys(places.tolist(), self.used[-1])

    def _passing(self, waiver: Waiver, places: Places) -> Places:
        assert waiver.condition
        members = Members(self._judge.members.groups.taken(places), np.zeros(len(places), bool))
        judge = RuleJudge(self._evaluator, waiver.condition, members)
        judge.judge()
        holds = judge.statuses == CODES["pass"]
        self._unmet |= {places.item(at): (judge, at) for at in np.flatnonzero(~holds).tolist()}
        self.notes += judge.notes() if holds.any() else ()
        return places.compress(holds)

    def _covered(self, waiver: Waiver, places: Places) -> Places:
        if waiver.groups is None:
            return places
        groups = self._judge.members.groups.taken(places)
        return places.compress([self._meets(waiver.groups, dict(each.names)) for each in groups])

    def _meets(self, test: GroupTest, group: Mapping[str, str | None]) -> bool:
        if isinstance(test, Among):
            key, value = self._matchings[test.grouping].key, group[test.grouping]
            return (value and key(value)) in (each and key(each) for each in test.values)
        met = (self._meets(part, group) for part in test.parts)
        return all(met) if test.word == "and" else any(met) == (test.word == "or")

    @cached_property
    def _matchings(self) -> dict[str, Matching]:
        """By grouping: the spellings that were merged into one group, and no others."""
        bindings, each = self._evaluator.bindings, self._judge.rule.each
        assert each
        columns = tuple(grouping for grouping in each.groupings if grouping.key)
        keys = self._judge.members.groups.keys()
        found = {
            grouping.name: matching_for(
                {value for values in keys if (value := values[at])},
                bindings.schema.matching_of(key).ignore_case,
            )
            for at, (grouping, key) in enumerate(
                zip(columns, bindings.keys_of(columns), strict=True)
            )
        }
        for grouping in each.groupings:
            if not grouping.key:  # only then are there sure to be classes
                found[grouping.name] = bindings.schema.classes.matching
        return found

    def _limits_nothing(self, waiver: Waiver) -> Iterator[Diagnostic]:
        """`while n >= 30` and `while prod.recall >= 70%` hold however bad this model is."""
        if not waiver.condition or self._reads_the_model(waiver.condition):
            return
        if self._reads_the_model(self._judge.rule):
            cause = msg(
                "the `while` in the waiver of “{requirement}” does not measure this model, "
                "so it excuses any value",
                requirement=self._judge.name,
            )
            fix = msg("end it with `while` and the limit that must still hold")
            yield caution("open-waiver", cause, fix, waiver.span)

    def _reads_the_model(self, rule: Rule) -> bool:
        bindings = self._evaluator.bindings
        return any(
            bindings.judged in models_of(bindings[each])
            and (not each.metric.is_size or bindings.binder.reads_output(bindings[each].slice))
            for each in rule.condition.find(Measure)
        )

    def _spares_no_group(self, waiver: Waiver) -> Iterator[Diagnostic]:
        """`for camera != "nort"` excuses the very group that it was meant to leave out."""
        for test in _left_out(waiver.groups):
            key = self._matchings[test.grouping].key
            values = (dict(each.names)[test.grouping] for each in self._judge.members.groups)
            known = set(map(key, filter(None, values)))
            if absent := sorted(each for each in test.values if each and key(each) not in known):
                cause = msg(
                    "this waiver leaves out {values}, but no group of `{name}` is called so",
                    values=listing(map(quoted, absent)),
                    name=test.grouping,
                )
                fix = msg("spell the group as the report does, or name the groups to excuse")
                yield caution("unknown-value", cause, fix, waiver.span)

    def _why_unused(self, waiver: Waiver) -> tuple[Message, Message]:
        statuses, name = self._judge.statuses, self._judge.name
        covered = statuses[self._covered(waiver, np.arange(len(statuses)))]
        if waiver.groups and not len(covered):
            cause = msg(
                "“{requirement}” has no group with {groups}, so this waiver excuses nothing",
                requirement=name,
                groups=waiver.groups_text,
            )
            return cause, msg("spell the group as the report does, or remove the waiver")
        if CODES["undefined"] in covered or self._judge.has_no_group:
            cause = msg(
                "“{requirement}” is undefined here, which no waiver excuses", requirement=name
            )
            return cause, msg("test on rows that give it a value")
        cause = msg("this waiver of “{requirement}” is not needed", requirement=name)
        return cause, msg("remove it, or it will hide a failure that comes back")

    def _described(self, waiver: Waiver) -> report.Waiver:
        return report.Waiver(
            self._judge.name,
            waiver.groups_text,
            waiver.until,
            waiver.reason,
            waiver.condition.written.words if waiver.condition else None,
            waiver.span.file,
            waiver.span.line,
            waiver.span.column,
        )

    def notes_beside(self, own: list[Diagnostic]) -> Iterator[Diagnostic]:
        """A `while` mostly reads the requirement's own rows, whose doubts are told already."""
        told = {each.code for each in own}
        return (each for each in self.notes if each.code not in told)


def _left_out(test: GroupTest | None, is_negated: bool = False) -> Iterator[Among]:
    if isinstance(test, Joined):
        for part in test.parts:
            yield from _left_out(part, is_negated != (test.word == "not"))
    elif test and is_negated:
        yield test
