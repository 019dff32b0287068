"""Scores in order, for what depends on ranks."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.formatting import FLOAT_TOLERANCE
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value
from evaldsl.ir.rows import Not
from evaldsl.ir.terms import Amount
from evaldsl.metrics import reasons
from evaldsl.metrics.inputs import Input, KeptRows, Rows
from evaldsl.metrics.listings import most_misplaced
from evaldsl.metrics.parameters import AT_PRECISION, AT_RECALL, AT_SPECIFICITY
from evaldsl.stats.sorting import sort


class Ranked:
    """Ascending values with their weights. Whole weights stay whole, so results stay exact."""

    def __init__(self, kept: KeptRows) -> None:
        self._values, self.size = kept.columns[0], len(kept.columns[0])
        self.weights, self._times = kept.weights, kept.times
        if self.weights is not None:
            order = np.argsort(self._values)
            self._values, self.weights = self._values[order], self.weights[order]
            self._times = None if self._times is None else self._times[order]
        self._above = _sums_from_top(self.weights)
        self.total: Value = self.size if self._above is None else self._above[0].item()

    @cached_property
    def values(self) -> NDArray[Any]:
        if self.weights is None:
            sort(self._values)
        return self._values

    def rivals_of(self, other: "Ranked") -> "Ranked":
        """Those that reach any of the other's values, or all. Of many classes, few need sorting."""
        if self.weights is not None or not other.size:
            return self
        reach = self._values >= other.values[0]
        if 2 * np.count_nonzero(reach) > self.size:
            return self
        return Ranked(KeptRows((self._values.compress(reach),), None, None))

    def from_index(self, indices: Any) -> Any:
        """The weight of the entries from each index on."""
        return len(self.values) - indices if self._above is None else self._above[indices]

    def at_least(self, thresholds: Any) -> Any:
        return self.from_index(self._index(thresholds))

    def rows_at_least(self, thresholds: Any) -> Any:
        rows = _sums_from_top(self._times)
        indices = self._index(thresholds)
        return len(self.values) - indices if rows is None else rows[indices]

    def flagged(self, threshold: float | None) -> Value:
        return 0 if threshold is None else self.at_least(threshold).item()

    def expanded(self) -> NDArray[Any]:
        return self.values if self._times is None else np.repeat(self.values, self._times)

    def _index(self, thresholds: Any) -> Any:
        # At the stored precision, so that a float32 0.7 is at least 0.7.
        with np.errstate(over="ignore"):
            return np.searchsorted(self.values, np.asarray(thresholds, self.values.dtype))

    def quantile(self, share: Fraction, past_ties: bool = False) -> float:
        """The lowest value with that share of the weight at or below it, or with more than it."""
        if self.weights is None:
            wanted = share * self.total
            index = math.floor(wanted) if past_ties else max(math.ceil(wanted) - 1, 0)
        else:
            below = np.cumsum(self.weights)
            reached = _reaches(below, share, self.total) & (below > 0)
            if past_ties:
                reached &= ~_reaches(self.total - below, 1 - share, self.total)
            index = int(np.argmax(reached))
        return plain_float(self.values[index])


def _sums_from_top(weights: NDArray[Any] | None) -> NDArray[Any] | None:
    return None if weights is None else np.append(np.cumsum(weights[::-1])[::-1], 0)


def _reaches(parts: NDArray[Any], share: Fraction, whole: Value) -> NDArray[np.bool_]:
    if isinstance(whole, int):
        return parts >= math.ceil(share * whole)
    reached: NDArray[np.bool_] = parts >= (float(share) - FLOAT_TOLERANCE) * whole
    return reached


def _is_precise(caught: NDArray[Any], flagged: NDArray[Any], share: Fraction) -> NDArray[np.bool_]:
    precise: NDArray[np.bool_] = caught >= (float(share) - FLOAT_TOLERANCE) * flagged
    if caught.dtype.kind == "i":  # whole rows are settled exactly
        close = np.flatnonzero(precise & (caught <= (float(share) + FLOAT_TOLERANCE) * flagged))
        precise[close] = [int(caught[at]) >= share * int(flagged[at]) for at in close]
    return precise & (flagged > 0)


def plain_float(number: np.floating[Any]) -> float:
    """A float32 0.7 as 0.7, and not as 0.699999988."""
    return float(str(number)) if number.dtype == np.float32 else float(number)


class Ranking(Input):
    """The scores of one class's rows and of all the others."""

    reads = "scores"
    one_class = True
    behind = staticmethod(most_misplaced)

    def __init__(self, rows: Rows, positive: str) -> None:
        score, truly = rows.model.score(positive), rows.model.truly(positive)
        self.rows, self.positive = rows, positive
        self.positives = Ranked(rows.kept(score, only=truly))
        self.negatives = Ranked(rows.kept(score, only=Not(truly)))
        self.no_positives = reasons.none_truly(rows.where, positive)
        self.no_negatives = reasons.all_truly(rows.where, positive)

    @classmethod
    def of(cls, rows: Rows) -> Self:
        return cls(rows, rows.positive)

    def distinct(self) -> NDArray[Any]:
        parts = [distinct_in_sorted(side.values) for side in (self.positives, self.negatives)]
        sort(both := np.concatenate(parts))
        return distinct_in_sorted(both)

    def threshold_for(self, option: str, wanted: Any) -> float | Undefined | None:
        """The score from which rows are flagged. None flags no row."""
        scores, positives, negatives = self.distinct(), self.positives, self.negatives
        if option == AT_RECALL.name:
            if not positives.total:
                return Undefined(self.no_positives)
            enough = _reaches(positives.at_least(scores), wanted, positives.total)
            return plain_float(scores[enough][-1])
        if option == AT_PRECISION.name:
            caught = positives.at_least(scores)
            allowed = _is_precise(caught, caught + negatives.at_least(scores), wanted)
            if allowed.any():  # lower thresholds that catch no more only add false alarms
                allowed &= caught == caught[allowed][0]
                allowed[: np.flatnonzero(allowed)[-1]] = False
        elif option == AT_SPECIFICITY.name:
            if not negatives.total:
                return Undefined(self.no_negatives)
            allowed = _reaches(
                negatives.total - negatives.at_least(scores), wanted, negatives.total
            )
        else:
            amount: Amount = wanted
            flagged = positives.rows_at_least(scores) + negatives.rows_at_least(scores)
            most = amount.value * int(flagged.max(initial=0)) if amount.share else amount.value
            allowed = flagged <= min(math.floor(most), 2**62)
        return plain_float(scores[allowed][0]) if allowed.any() else None


def distinct_in_sorted(values: NDArray[Any]) -> NDArray[Any]:
    first = np.ones(len(values), bool)
    first[1:] = values[1:] != values[:-1]
    return values[first]
