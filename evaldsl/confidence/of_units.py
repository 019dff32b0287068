"""Bounds on a mean of one value for each subject or query, which are then the sample."""

import numpy as np

from evaldsl.base.values import as_floats
from evaldsl.binding.metric_rows import Trace
from evaldsl.binding.planner import Planner
from evaldsl.checker.inference import range_of_linear
from evaldsl.confidence.bounded import Bounded
from evaldsl.confidence.entries import Array
from evaldsl.confidence.method import Method
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import Group, Groups
from evaldsl.evaluate.screening import Screening
from evaldsl.ir.terms import Fold
from evaldsl.messages import Message, msg
from evaldsl.metrics.bounding import OfSubjects
from evaldsl.stats.bounds import Bounds
from evaldsl.stats.means import bounds_of_values


class _OfValues(Method):
    def bounds(self, of_parts: list[Array], method: Message) -> Bounds:
        factors, known = self.quantity.parts.values(), range_of_linear(self.quantity)
        values = np.array(list(map(float, factors))) @ np.array(of_parts)
        low, high = (float(end - self.quantity.constant) for end in known)
        return bounds_of_values(values, (low, high), method)

    def of_subjects_values(self, values: list[Array]) -> Bounded:
        bounds = self.bounds(values, msg("mean with a worst-case subject"))
        return Bounded(bounds, (msg("assuming independent subjects"),), "subject", len(values[0]))


class FoldOverSubjects(_OfValues):
    """`mean(… for each patient)`. A subject's own value may be anything that has a range."""

    takes_weights, takes_subjects = True, False

    def plan(self, planner: Planner) -> None:
        """The groups' values are all that it needs."""

    def of_rows(self, evaluator: Evaluator, group: Group) -> Bounded:
        folds = [part for part in self.quantity.parts if isinstance(part, Fold)]
        kept = [evaluator.members(fold.each, group).kept for fold in folds]
        if any(each.keys() != kept[0].keys() for each in kept[1:]):
            cause = msg("these means are over different subjects, so they are not paired")
            fix = msg("compare inside one mean: `mean(recall - prod.recall for each patient)`")
            raise self.refusal(cause, fix)
        values = [_values(evaluator, *pair) for pair in zip(folds, kept, strict=True)]
        return self.of_subjects_values(values)


def _values(evaluator: Evaluator, fold: Fold, kept: Groups) -> Array:
    kinds = Screening(evaluator, kept).by_counts([fold.body])
    values = [as_floats(evaluator.unrecorded(fold.body, each)) for each in kept.taken(kinds.firsts)]
    of_each: Array = np.array(values, float)[kinds.of]
    return of_each


class MeanOverSubjects(_OfValues):
    """A metric that declares `OfSubjects`, alone or against another model's."""

    takes_subjects = False

    def plan(self, planner: Planner) -> None:
        for measure, use in zip(self.measures, self.uses, strict=True):
            method = measure.metric.confidence
            assert isinstance(method, OfSubjects)
            method.of_each(trace := Trace(use, self.label), *use.arguments)
            planner.add(trace)

    def of_rows(self, evaluator: Evaluator, group: Group) -> Bounded:
        self.insist_on_same_rows()
        values = []
        for measure, use in zip(self.measures, self.uses, strict=True):
            method = measure.metric.confidence
            assert isinstance(method, OfSubjects)
            values.append(method.of_each(evaluator.scope(measure, group), *use.arguments))
        return self.of_subjects_values(values)
