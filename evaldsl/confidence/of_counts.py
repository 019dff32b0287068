"""Bounds on what only counts rows: rates, their paired differences, and any other formula."""

from functools import cached_property

import numpy as np

from evaldsl.binding.metric_rows import traced
from evaldsl.binding.planner import Planner
from evaldsl.confidence.averages import Average, Averaged
from evaldsl.confidence.bounded import Bounded, Scaled
from evaldsl.confidence.entries import Subject, adding_up, keeping, unless_pending
from evaldsl.confidence.joint import FixedTallies, Joint, Signature, joint_query
from evaldsl.confidence.method import Method, Sample
from evaldsl.confidence.resample import BySubject, asks_of, drawn_bounds
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import Group
from evaldsl.ir.queries import COUNT, Query, Sum
from evaldsl.metrics.bounding import NO_METHOD, FromCounts
from evaldsl.metrics.readings import Reading
from evaldsl.stats.bounds import Bounds, Converted
from evaldsl.stats.proportion import ProportionBounds


class Formula(Method):
    """Any scale-free expression of counts, by random reweighting."""

    def plan(self, planner: Planner) -> None:
        for measure, use in zip(self.measures, self.uses, strict=True):
            counting = (COUNT, Sum(use.weight)) if use.weight else (COUNT,)
            # Drawing counts says nothing of a sum or a rank, whatever the declaration claims.
            if any(query.reducer not in counting for query in traced(use, self.label).queries):
                raise self.refusal(NO_METHOD.of(measure.label), NO_METHOD.fix)
        planner.also([self._joint_query])

    @cached_property
    def _joint_query(self) -> Query:
        asked = (query for use in self.uses for query in traced(use, self.label).queries)
        return joint_query(asked, self.schema)

    @cached_property
    def query(self) -> Query:
        return adding_up(self._joint_query)

    def joint(self, evaluator: Evaluator, group: Group) -> Joint:
        asks = asks_of(evaluator, self.quantity, group)
        return Joint(asks, evaluator.tallies, self._joint_query)

    def of_rows(self, evaluator: Evaluator, group: Group) -> Bounded:
        return Bounded(drawn_bounds(evaluator, self.quantity, group, self._joint_query))

    def sample(self, evaluator: Evaluator, group: Group, subject: Subject) -> Sample:
        signatures = self.joint(evaluator, group).signatures
        entries = self.entries(evaluator, subject, list(signatures))

        def bounds(largest: int) -> Bounds:
            subjects = BySubject(entries, list(signatures.values()), largest)
            return drawn_bounds(evaluator, self.quantity, group, self._joint_query, subjects)

        return Sample.of(entries.by_subject(entries.rows), bounds)


class _OfOutcomes(Average, Formula):
    """An average of one outcome for each row, which the row's cell decides."""

    limits: tuple[float, float]

    def plan(self, planner: Planner) -> None:
        super().plan(planner)
        planner.also(unless_pending(self.query) if self.weight else ())

    @cached_property
    def query(self) -> Query:
        return (
            keeping(self._joint_query, self.weight) if self.weight else adding_up(self._joint_query)
        )

    def of_one_row(
        self, evaluator: Evaluator, group: Group, joint: Joint, signature: Signature
    ) -> list[Reading]:
        """What each metric makes of a single row of that kind. All groups share the answer."""
        if (key := (self, signature)) not in evaluator.tallies.memory:
            tallies = FixedTallies(self.schema, joint.tallies([(signature, 1)]))
            one_row = Evaluator(evaluator.bindings, tallies, evaluator.exact)
            evaluator.tallies.memory[key] = [one_row.reading(each, group) for each in self.measures]
        readings: list[Reading] = evaluator.tallies.memory[key]
        return readings

    def averaged(self, evaluator: Evaluator, group: Group, subject: Subject) -> Averaged:
        joint = self.joint(evaluator, group)
        readings = [
            self.of_one_row(evaluator, group, joint, each) for each in joint.signatures.values()
        ]
        values = np.array([_outcome(*each) for each in readings], np.int8)
        enters = np.array([bool(each[0].bottom) for each in readings])
        entries = self.entries(evaluator, subject, list(joint.signatures))
        return Averaged(entries, values[entries.cells], enters[entries.cells], self.limits)


def _outcome(this: Reading, *others: Reading) -> int:
    return bool(this.top) - sum(bool(other.top) for other in others)


class Rate(_OfOutcomes):
    """One proportion, or a metric that rises with one."""

    limits = (0, 1)

    def of_rows(self, evaluator: Evaluator, group: Group) -> Bounded:
        if self.weight:
            return self.of_weighted_rows(evaluator, group)
        reading = evaluator.reading(self.measures[0], group)
        hits = reading.top
        if not self.measures[0].metric.is_binomial(reading):
            joint = self.joint(evaluator, group)
            hits = sum(
                rows * _outcome(*self.of_one_row(evaluator, group, joint, signature))
                for signature, rows in joint.observed.items()
            )
        return Bounded(self.converted(ProportionBounds(hits, reading.rows)))

    def converted(self, bounds: Bounds) -> Bounds:
        method, (factor,) = self.measures[0].metric.confidence, self.quantity.parts.values()
        assert isinstance(method, FromCounts)
        return Scaled(Converted(bounds, method.of_share) if method.of_share else bounds, factor)


class PairedRates(_OfOutcomes):
    """A proportion minus another model's, of rows that the predictions have no say in."""

    limits = (-1, 1)

    def of_rows(self, evaluator: Evaluator, group: Group) -> Bounded:
        from evaldsl.stats.paired import PairedBounds

        if self.weight:
            self.insist_on_same_rows()
            return self.of_weighted_rows(evaluator, group)
        if (outcomes := self._outcomes(evaluator, group)) is None:
            return Formula.of_rows(self, evaluator, group)
        paired = PairedBounds(outcomes[1], outcomes[-1], sum(outcomes.values()))
        return Bounded(self.converted(paired))

    def sample(self, evaluator: Evaluator, group: Group, subject: Subject) -> Sample:
        if self.weight:
            self.insist_on_same_rows()
        elif self._outcomes(evaluator, group) is None:
            return Formula.sample(self, evaluator, group, subject)
        return super().sample(evaluator, group, subject)

    def converted(self, bounds: Bounds) -> Bounds:
        return Scaled(bounds, next(iter(self.quantity.parts.values())))

    def _outcomes(self, evaluator: Evaluator, group: Group) -> dict[int, int] | None:
        """The rows that were fixed, broken and left alike. None if the models' rows differ."""
        joint, outcomes = self.joint(evaluator, group), dict.fromkeys((1, -1, 0), 0)
        for signature, rows in joint.observed.items():
            this, other = self.of_one_row(evaluator, group, joint, signature)
            if bool(this.bottom) != bool(other.bottom):
                return None
            outcomes[_outcome(this, other)] += rows if this.bottom else 0
        return outcomes
