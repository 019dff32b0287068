"""The weighted sum that stands in for a model, in the units of the data."""

import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.stats.features import Feature, Test
from evaldsl.stats.stand_in_inputs import Input, Scale, numbers_of

Floats = NDArray[np.float64]

_MOST_WEIGHTS = 8
# Enough to settle columns that move together, and too little to shrink a weight visibly.
_RIDGE = 1e-3
_LEAST_CHANCE = 1e-9


class Weight(NamedTuple):
    """What one unit of a column adds, or passing a `test`; `pull` is for a standard deviation.

    Towards the class `output` both are in log odds. For numbers they are in the sum's unit.
    """

    column: str
    test: Test | None
    output: str | None
    weight: float
    pull: float


class WeightedSum(NamedTuple):
    """`pulls` has a row for each of the `outputs`, and a column for each of the `inputs`."""

    inputs: Sequence[Input]
    scales: Sequence[Scale]
    outputs: Sequence[str | None]
    pulls: Floats
    averages: Floats  # the sums of a row that is average in every input
    in_log_odds: bool = False  # of a probability, which the sum itself is not

    @property
    def weights(self) -> list[Weight]:
        """The strongest, by their pull. Two classes mirror each other, so the second stands."""
        first = int(len(self.outputs) == 2)
        found = [
            Weight(each.column, each.test, output, pull / scale.deviation, pull)
            for output, row in zip(self.outputs[first:], self.pulls[first:].tolist(), strict=True)
            for each, scale, pull in zip(self.inputs, self.scales, row, strict=True)
        ]
        return sorted(found, key=lambda each: -abs(each.pull))[:_MOST_WEIGHTS]

    def parts(self, row: Mapping[str, Feature]) -> tuple[str | None, float, dict[str, float]]:
        """For one row: the likeliest class, the average, and what each column adds to that."""
        added = self.pulls * _matrix(self.inputs, self.scales, row)
        best = int(np.argmax(self.averages + added.sum(axis=1)))
        parts: dict[str, float] = {}
        for each, part in zip(self.inputs, added[best].tolist(), strict=True):
            parts[each.column] = parts.get(each.column, 0.0) + part
        return self.outputs[best], float(self.averages[best]), parts


def _matrix(
    inputs: Sequence[Input], scales: Sequence[Scale], columns: Mapping[str, Feature]
) -> Floats:
    placed = zip(inputs, scales, strict=True)
    return np.column_stack(
        [scale.standardised(numbers_of(each, columns[each.column])) for each, scale in placed]
    )


def fit_sum(
    inputs: Sequence[Input],
    columns: Mapping[str, Feature],
    target: Floats,
    classes: Sequence[str],
    fitted: int,
    trust: Floats | None = None,
) -> tuple[WeightedSum, Floats]:
    """Fitted on the first rows, and with its answers for the others.

    For numbers, `trust` weighs the fitted rows.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression, Ridge

    scales = [Scale.of(numbers_of(each, columns[each.column])) for each in inputs]
    matrix = _matrix(inputs, scales, columns)
    if not classes:
        scale = Scale.of(target)
        ridge = Ridge(_RIDGE).fit(matrix[:fitted], scale.standardised(target[:fitted]), trust)
        pulls = np.atleast_2d(ridge.coef_) * scale.deviation
        averages = np.array([scale.mean + ridge.intercept_ * scale.deviation])
        answers = averages[0] + matrix[fitted:] @ pulls[0]
        return WeightedSum(inputs, scales, [None], pulls, averages), answers
    with warnings.catch_warnings():
        # A fit that stopped early is judged like any other, on the held-out rows.
        warnings.simplefilter("ignore", ConvergenceWarning)
        model = LogisticRegression(max_iter=200).fit(matrix[:fitted], target[:fitted])
    pulls, averages = model.coef_, model.intercept_
    if len(pulls) == 1:
        pulls, averages = np.concatenate([-pulls, pulls]), np.concatenate([-averages, averages])
    outputs = [classes[int(index)] for index in model.classes_]
    return WeightedSum(inputs, scales, outputs, pulls, averages), model.predict(matrix[fitted:])


def fit_log_odds(
    inputs: Sequence[Input], columns: Mapping[str, Feature], chances: Floats, fitted: int
) -> tuple[WeightedSum, Floats]:
    """As `fit_sum`, so that a logistic model gets its own weights back."""
    chances = chances.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
    # Rounding a probability moves its log odds by the inverse of this, so most near 0 and 1.
    trust = (chances * (1 - chances))[:fitted] ** 2
    log_odds = np.log(chances / (1 - chances))
    summed, answers = fit_sum(inputs, columns, log_odds, [], fitted, trust / trust.mean())
    return summed._replace(in_log_odds=True), probability(answers)


def probability(log_odds: Floats | float) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)
