"""Bounds on what depends on ranks: AUC, and quantiles."""

from functools import cached_property

import numpy as np

from evaldsl.binding.metric_rows import Trace
from evaldsl.binding.planner import Planner
from evaldsl.confidence.bounded import Bounded, Scaled
from evaldsl.confidence.entries import Array, Subject, adding_up, keeping
from evaldsl.confidence.method import Method, Sample, inside
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import Group
from evaldsl.ir.queries import Query
from evaldsl.messages import msg
from evaldsl.metrics.bounding import FromOrder, OwnMethod
from evaldsl.stats.bounds import Bounds

_MOST_EXPANDED_ROWS = 100_000_000


class AsDeclared(Method):
    """One such metric, or its difference between two models."""

    @property
    def _declared(self) -> OwnMethod:
        method = self.measures[0].metric.confidence
        assert isinstance(method, OwnMethod)
        return method

    def plan(self, planner: Planner) -> None:
        if self.measures[1:]:
            traces = [Trace(use, self.label) for use in self.uses]
            self._declared.difference(*traces)
            for trace in traces:
                planner.add(trace)

    def of_rows(self, evaluator: Evaluator, group: Group) -> Bounded:
        measure, *others = self.measures
        rows = evaluator.reading(measure, group).rows
        if self.schema.times and rows > _MOST_EXPANDED_ROWS:
            cause = msg(
                "bounding {metric} lists every row, and the counts stand for {rows:,}",
                metric=measure.name,
                rows=rows,
            )
            raise self.refusal(cause, msg("with this many rows, drop the confidence"))
        self.insist_on_same_rows()
        scopes = [evaluator.scope(each, group) for each in self.measures]
        declared = self._declared
        bounds = declared.difference(*scopes)() if others else declared.alone(scopes[0])
        return Bounded(self._scaled(bounds))

    @cached_property
    def query(self) -> Query:
        if (method := self._declared.ranks) is None:
            return adding_up(self.rows)
        traces = [Trace(use, self.label) for use in self.uses]
        return keeping(
            self.uses[0].query(method.is_positive(traces[0])), *map(method.score, traces)
        )

    def sample(self, evaluator: Evaluator, group: Group, subject: Subject) -> Sample:
        if self._declared.ranks is None:
            return super().sample(evaluator, group, subject)
        self.insist_on_same_rows()
        key = inside(self.uses[0].query(), group)
        entries = self.entries(evaluator, subject, [(*key, True), (*key, False)])
        times = entries.rows if self.schema.times else None

        def bounds(largest: int) -> Bounds:
            from evaldsl.stats.clustered_auc import Lines, clustered_auc_bounds

            positives, negatives = (
                Lines(
                    entries.subjects[part],
                    None if times is None else times[part],
                    [scores[part] for scores in entries.numbers],
                )
                for part in (_where(entries.cells == 0), _where(entries.cells == 1))
            )
            declared = largest if "max_subject_rows" in self.schema.settings else None
            return self._scaled(clustered_auc_bounds(positives, negatives, declared))

        return Sample.of(entries.by_subject(times), bounds)

    def _scaled(self, bounds: Bounds) -> Bounds:
        return Scaled(bounds, next(iter(self.quantity.parts.values())))


class Quantile(Method):
    def plan(self, planner: Planner) -> None:
        """The rows that its value keeps are all that it needs."""

    def of_rows(self, evaluator: Evaluator, group: Group) -> Bounded:
        ((measure,), (factor,)) = self.measures, self.quantity.parts.values()
        method, scope = measure.metric.confidence, evaluator.scope(measure, group)
        assert isinstance(method, FromOrder)
        return Bounded(Scaled(method.alone(scope, *scope.binding.arguments), factor))


def _where(mask: Array) -> Array | slice:
    """As a slice where they stand together, which spares a copy."""
    first = int(mask.argmax())
    together = slice(first, first + int(np.count_nonzero(mask)))
    return together if mask[together].all() else mask
