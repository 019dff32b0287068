"""Bounds on rates of labels or entities. Those of one row stand or fall together."""

from functools import cached_property
from typing import Any

import numpy as np

from evaldsl.binding.metric_rows import Trace, traced
from evaldsl.binding.planner import Planner
from evaldsl.confidence.bounded import Bounded, Scaled
from evaldsl.confidence.entries import Array, Subject, keeping, unless_pending
from evaldsl.confidence.method import Method, Sample, inside
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import Group
from evaldsl.ir import sets
from evaldsl.ir.queries import Query
from evaldsl.ir.terms import Measure
from evaldsl.messages import Message, msg, verbatim
from evaldsl.metrics.matrix import Confusion, threshold_of
from evaldsl.metrics.set_counts import ItemConfusion, Pooled
from evaldsl.stats.bounds import Bounds
from evaldsl.stats.means import ratio_bounds
from evaldsl.stats.ratios import ratio_sum_bounds


def counts_items(method: Method) -> bool:
    """Whether one row can enter it several times: by its items, or in a fold over classes."""
    if method.label is None and any(each.context.classes for each in method.measures):
        return True
    asked = (query for use in method.uses for query in traced(use, method.label).queries)
    return any(isinstance(query.reducer, sets.CountItems) for query in asked)


class ItemRates(Method):
    """Each is a ratio of two sums over rows, as a rate of rows is over subjects."""

    takes_weights = True

    def plan(self, planner: Planner) -> None:
        parts = list(self.quantity.parts)
        if not all(isinstance(part, Measure) and _is_ratio(part) for part in parts):
            cause = msg(
                "`{label}` cannot be bounded honestly here: "
                "the labels or entities of one row are not independent",
                label=self.measures[0].label,
            )
            fix = msg(
                "bound precision, recall or F1, `for each class` or as `micro_F1`, "
                "or its difference from another model's"
            )
            raise self.refusal(cause, fix)
        planner.also(unless_pending(self.query))

    @cached_property
    def query(self) -> Query:
        numbers = []
        for measure, use in zip(self.measures, self.uses, strict=True):
            rows, task = Trace(use, self.label), use.model.sets
            assert task is not None
            overlap = task.overlap(threshold_of(rows))
            label = rows.positive if measure.metric.one_class else None
            numbers += [sets.Number(overlap, outcome, label) for outcome in sets.OUTCOMES]
        return keeping(self.uses[0].query(), *numbers, *filter(None, [self.weight]))

    def _sums(self, numbers: tuple[Array, ...]) -> tuple[Array, Array]:
        """What each line adds to each metric's numerator and denominator, and its weight."""
        sums = []
        for at, measure in enumerate(self.measures):
            reading = _of_counts(measure, *(each.astype(float) for each in numbers[3 * at :][:3]))
            sums.append([reading.top, reading.bottom])
        return np.array(sums, float), numbers[-1].astype(float) if self.weight else np.ones(
            len(numbers[0])
        )

    def of_rows(self, evaluator: Evaluator, group: Group) -> Bounded:
        self.insist_on_same_rows()
        entries = self.entries(evaluator, (), [inside(self.query, group)])
        sums, weights = self._sums(entries.numbers)
        largest = float(sums[:, 1].max(initial=1))
        bounds = self._bounds(sums * weights, entries.rows, largest, msg("worst-case row"))
        assumes = msg(
            "assuming independent rows, none of which adds more than {count:,} to the denominator",
            count=int(largest),
        )
        if self.label or self.query.keys:  # under a table of groups this is said once
            assumes = msg("assuming independent rows, none with more items than its group has seen")
        return Bounded(bounds, (assumes,))

    def sample(self, evaluator: Evaluator, group: Group, subject: Subject) -> Sample:
        self.insist_on_same_rows()
        entries = self.entries(evaluator, subject, [inside(self.query, group)])
        sums, weights = self._sums(entries.numbers)
        rows = entries.by_subject(entries.rows * sums[:, 1].any(axis=0))

        def bounds(most_rows: int) -> Bounds:
            scaled = sums * weights * entries.rows
            totals = np.array([[entries.by_subject(side) for side in each] for each in scaled])
            largest = most_rows * float(sums[:, 1].max(initial=1))
            return self._bounds(totals, np.ones(len(rows)), largest, msg("worst-case subject"))

        return Sample.of(rows, bounds)

    def _bounds(self, sums: Array, times: Array, largest: float, method: Message) -> Bounds:
        largest *= self.schema.settings.value("max_weight") if self.weight else 1
        used, factors = sums[:, 1].any(axis=0), list(self.quantity.parts.values())
        sums, times = sums[:, :, used], times[used]
        if factors[1:]:
            return ratio_sum_bounds(sums, times, list(map(float, factors)), largest, method)
        tops, bottoms = sums[0]
        return Scaled(ratio_bounds(tops, bottoms, largest, (0, 1), method, times), factors[0])


def _of_counts(measure: Measure, tp: Any, fn: Any, fp: Any) -> Any:
    where = verbatim("")
    is_pooled = measure.metric.takes is Pooled
    given = Pooled(tp, fn, fp, where) if is_pooled else ItemConfusion(tp, fn, fp, "", where)
    with np.errstate(all="ignore"):
        return measure.metric(given)


def _is_ratio(measure: Measure) -> bool:
    metric = measure.metric
    if metric.takes not in (Pooled, Confusion) or metric.parameters or metric.unit != "share":
        return False
    return "tn" not in (metric.cells.bottom or () if metric.cells else ())
