"""Bounds on the mean of a number with a known range, and on any weighted sum of such means."""

import math
from fractions import Fraction
from functools import cached_property, reduce
from itertools import chain
from operator import add

from evaldsl.base.formatting import format_number
from evaldsl.binding.metric_rows import Trace
from evaldsl.binding.planner import Planner
from evaldsl.confidence.averages import Average, Averaged
from evaldsl.confidence.bounded import Bounded, Scaled
from evaldsl.confidence.entries import Subject, adding_up, keeping, unless_pending
from evaldsl.confidence.method import inside
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import Group
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Query, Sum
from evaldsl.messages import msg
from evaldsl.metrics.bounding import OfMean
from evaldsl.stats.bounds import Bounds, Converted, Rising
from evaldsl.stats.means import mean_bounds
from evaldsl.stats.moments import Moments

_ROOT = Rising(lambda mean: math.sqrt(max(mean, 0)), lambda root: root * abs(root))


class Means(Average):
    """On the same rows a sum of means is the mean of a sum, which is what pairs two models."""

    def plan(self, planner: Planner) -> None:
        planner.also(unless_pending(self.query) if self.weight else chain(*self._powers))

    @cached_property
    def _of_row(self) -> tuple[ir.NumberExpr, tuple[float, float]]:
        factors = list(self.quantity.parts.values()) if self.measures[1:] else [Fraction(1)]
        numbers, lowest, highest = [], 0.0, 0.0
        for measure, use, factor in zip(self.measures, self.uses, factors, strict=True):
            method, rows = measure.metric.confidence, Trace(use, self.label)
            assert isinstance(method, OfMean)
            number = method.of_row(rows, *use.arguments)
            numbers.append(number if factor == 1 else number * float(factor))
            ends = method.range_in(rows) if method.range_in else measure.metric.range_of(measure)
            low, high = sorted(
                float(factor) * float(end) ** (2 if method.root_of else 1) for end in ends
            )
            lowest, highest = lowest + low, highest + high
        return reduce(add, numbers), (lowest, highest)

    @cached_property
    def _powers(self) -> list[list[Query]]:
        """From each end by itself, since sums of cubes lose the digits of a far origin."""
        number, (low, high) = self._of_row
        distances = number - low if low else number, high - number
        sides = (distance * (1 / (high - low)) for distance in distances)
        return [
            [self.uses[0].query(reducer=Sum(power)) for power in (y, y * y, y * y * y)]
            for y in sides
        ]

    @cached_property
    def query(self) -> Query:
        number, rows = self._of_row[0], self.uses[0].query()
        return keeping(rows, self.weight, number) if self.weight else adding_up(rows, number)

    def of_rows(self, evaluator: Evaluator, group: Group) -> Bounded:
        if self.weight:
            return self.of_weighted_rows(evaluator, group)
        self.insist_on_same_rows()
        rows, limits = evaluator.scope(self.measures[0], group).n, self._of_row[1]
        key = inside(self.query, group)
        above, below = (
            Moments.of_powers(rows, *(evaluator.tallies.cells(query, key)[()] for query in side))
            for side in self._powers
        )
        low, high = map(format_number, limits)
        assumes = msg("assuming independent rows, each from {low} to {high}", low=low, high=high)
        if self.measures[1:] or self.measures[0].argument("cap"):
            assumes = msg("assuming independent rows")
        bounds = self.converted(mean_bounds(above, below, limits))
        if self.schema.inputs.by_query:
            return Bounded(bounds, (msg("assuming independent queries"),), "query")
        return Bounded(bounds, (assumes,))

    def averaged(self, evaluator: Evaluator, group: Group, subject: Subject) -> Averaged:
        self.insist_on_same_rows()
        entries = self.entries(evaluator, subject, [inside(self.query, group)])
        values = entries.numbers[-1]
        values = values if self.weight else values / entries.rows
        return Averaged(entries, values, True, self._of_row[1])

    def converted(self, bounds: Bounds) -> Bounds:
        if self.measures[1:]:
            return bounds
        method, (factor,) = self.measures[0].metric.confidence, self.quantity.parts.values()
        assert isinstance(method, OfMean)
        return Scaled(Converted(bounds, _ROOT) if method.root_of else bounds, factor)
