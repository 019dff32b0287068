"""The base of rates and means, which are alike once their rows have subjects or weights."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from evaldsl.confidence.bounded import Bounded
from evaldsl.confidence.entries import Array, Entries, Subject
from evaldsl.confidence.method import Method, Sample
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import Group
from evaldsl.messages import msg
from evaldsl.stats.bounds import Bounds


class Averaged(NamedTuple):
    entries: Entries  # with weights, those are the first of its numbers
    values: Array  # the mean of each entry's rows
    enters: Array | bool  # whether they are among the rows that are averaged
    limits: tuple[float, float]


class Average(Method):
    takes_weights = True

    @abstractmethod
    def averaged(self, evaluator: Evaluator, group: Group, subject: Subject) -> Averaged: ...

    @abstractmethod
    def converted(self, bounds: Bounds) -> Bounds:
        """From bounds on the average to bounds on the quantity."""

    def sample(self, evaluator: Evaluator, group: Group, subject: Subject) -> Sample:
        entries, values, enters, limits = self.averaged(evaluator, group, subject)
        amounts = entries.rows * enters
        rows = sizes = entries.by_subject(amounts)
        if self.weight:
            amounts = amounts * entries.numbers[0].astype(float)
            sizes = entries.by_subject(amounts)

        def bounds(most_rows: int) -> Bounds:
            from evaldsl.stats.means import ratio_bounds

            totals, used = entries.by_subject(np.multiply(amounts, values, dtype=float)), sizes > 0
            largest = most_rows * (self._heaviest if self.weight else 1)
            method = msg("worst-case subject")
            return self.converted(ratio_bounds(totals[used], sizes[used], largest, limits, method))

        return Sample.of(rows, bounds)

    def of_weighted_rows(self, evaluator: Evaluator, group: Group) -> Bounded:
        """Each row is like a subject as large as its weight."""
        from evaldsl.stats.means import ratio_bounds

        entries, values, enters, limits = self.averaged(evaluator, group, ())
        used = enters & (entries.numbers[0] > 0)
        weights = entries.numbers[0][used].astype(float)
        times = entries.rows[used] if self.schema.times else None
        method = msg("weighted worst-case row")
        found = ratio_bounds(weights * values[used], weights, self._heaviest, limits, method, times)
        return Bounded(self.converted(found))

    @property
    def _heaviest(self) -> float:
        return float(self.schema.settings.value("max_weight"))
