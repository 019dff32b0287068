"""Regression"""

import math
from fractions import Fraction
from functools import partial
from typing import Self

from evaldsl.base.values import Value, divide, provided, sqrt, subtract
from evaldsl.ir.rows import NumberExpr, calculate, holds
from evaldsl.messages import msg
from evaldsl.metrics import nouns
from evaldsl.metrics.bounding import FROM_COUNTS, FromOrder, OfMean, Refusal
from evaldsl.metrics.capping import capped, capped_reading
from evaldsl.metrics.columns import SHARE, quantile, share
from evaldsl.metrics.declaration import metric
from evaldsl.metrics.inputs import Input, Outputs, Rows
from evaldsl.metrics.parameters import CAP, Parameter
from evaldsl.metrics.quantiles import HALF, median_of, quantile_bounds
from evaldsl.metrics.readings import Reading
from evaldsl.stats.bounds import Bounds

_UNBOUNDED = Refusal(
    msg("a rare huge error can move it any distance"),
    msg("bound `MAE(cap = 50)` or `within(0.5)` instead"),
)


class Errors:
    """Truth and prediction as numbers, and what follows from them for one row."""

    def __init__(self, model: Outputs) -> None:
        self.truth = model.true_number()
        self.predicted = model.predicted_number()
        self.signed = self.predicted - self.truth
        self.size, self.square = abs(self.signed), self.signed * self.signed
        self.truth_size, self.relative = abs(self.truth), abs(self.signed / self.truth)
        self.nearness_to_zero = -self.truth_size


class Residuals(Input):
    """The rows of a regression, with their errors."""

    reads = "numbers"

    def __init__(self, rows: Rows, error: Errors) -> None:
        self.rows, self.error = rows, error

    @classmethod
    def of(cls, rows: Rows) -> Self:
        return cls(rows, rows.prepared(Errors))


def _capped_error(rows: Rows, cap: Fraction) -> NumberExpr:
    return capped(rows.prepared(Errors).size, cap)


def _capped_square(rows: Rows, cap: Fraction) -> NumberExpr:
    return _capped_error(rows, cap) * _capped_error(rows, cap)


def _mean_square(r: Residuals, size: NumberExpr) -> Value:
    return r.rows.mean(r.error.square if size is r.error.size else size * size)


@metric(
    "target",
    "lower",
    parameters=(CAP,),
    on_arrays=True,
    confidence=OfMean(_capped_error, CAP, lambda cap: (0, cap)),
)
def MAE(r: Residuals, cap: Fraction | None = None) -> Reading:
    """The mean absolute error.

    With a `cap`, which a confidence needs, each error counts only up to it.
    """
    return capped_reading(r.rows, r.error.size, cap, r.rows.mean)


@metric(
    "target²",
    "lower",
    parameters=(CAP,),
    on_arrays=True,
    confidence=OfMean(_capped_square, CAP, lambda cap: (0, cap * cap)),
)
def MSE(r: Residuals, cap: Fraction | None = None) -> Reading:
    """The mean squared error.

    A `cap`, which a confidence needs, limits each error before it is squared.
    """
    return capped_reading(r.rows, r.error.size, cap, partial(_mean_square, r))


@metric(
    "target",
    "lower",
    parameters=(CAP,),
    on_arrays=True,
    confidence=OfMean(_capped_square, CAP, lambda cap: (0, cap), root_of=MSE),
)
def RMSE(r: Residuals, cap: Fraction | None = None) -> Reading:
    """The square root of the mean squared error.

    A `cap`, which a confidence needs, limits each error before it is squared.
    """
    return capped_reading(r.rows, r.error.size, cap, lambda size: sqrt(_mean_square(r, size)))


@metric("number", "higher", range=(-math.inf, 1), on_arrays=True, confidence=_UNBOUNDED)
def R2(r: Residuals) -> Value:
    """Share of the truth's variance that the predictions explain.

    Undefined where all truths are equal.
    """
    reason = msg("every truth{where} is the same", where=r.rows.where)
    return subtract(1, divide(r.rows.total(r.error.square), r.rows.spread(r.error.truth), reason))


@metric("share", "lower", range=(0, math.inf), on_arrays=True, confidence=_UNBOUNDED)
def MAPE(r: Residuals) -> Value:
    """The mean of each absolute error as a share of its truth.

    Undefined if any truth is 0.
    """
    nearest_to_zero = r.rows.largest(r.error.nearness_to_zero)
    reason = msg("a truth{where} is 0; WAPE allows that", where=r.rows.where)
    return provided(nearest_to_zero != 0, r.rows.mean(r.error.relative), reason)


@metric("share", "lower", range=(0, math.inf), on_arrays=True, confidence=_UNBOUNDED)
def WAPE(r: Residuals) -> Value:
    """The sum of absolute errors as a share of the sum of absolute truths.

    Undefined if every truth is 0.
    """
    reason = msg("every truth{where} is 0", where=r.rows.where)
    return divide(r.rows.total(r.error.size), r.rows.total(r.error.truth_size), reason)


def _symmetric_error(rows: Rows) -> NumberExpr:
    error = rows.prepared(Errors)
    return calculate("coalesce", error.size / (error.truth_size + abs(error.predicted)) * 2, 0)


@metric("share", "lower", range=(0, 2), on_arrays=True, confidence=OfMean(_symmetric_error))
def sMAPE(r: Residuals) -> Value:
    """The mean of each absolute error as a share of the mean size of truth and prediction.

    It runs from 0 to 200%. A row on which both are 0 has no error.
    """
    return r.rows.mean(_symmetric_error(r.rows))


@metric("number", "lower", range=(0, math.inf), on_arrays=True, confidence=_UNBOUNDED)
def RMSLE(r: Residuals) -> Value:
    """The root of the mean squared difference between log(1 + prediction) and log(1 + truth).

    Undefined if either is −1 or less in any row.
    """
    predicted, truth = r.error.predicted, r.error.truth
    apart = calculate("log1p", predicted) - calculate("log1p", truth)
    reason = msg("a truth or a prediction{where} is −1 or less", where=r.rows.where)
    is_above = r.rows.largest(-calculate("min", predicted, truth)) < 1
    return provided(is_above, sqrt(r.rows.mean(apart * apart)), reason)


@metric("target", range=(-math.inf, math.inf), on_arrays=True, confidence=_UNBOUNDED)
def bias(r: Residuals) -> Value:
    """The mean of prediction − truth."""
    return r.rows.mean(r.error.signed)


def _error_bounds(rows: Rows, share: Fraction = HALF) -> Bounds:
    return quantile_bounds(rows, Residuals.of(rows).error.size, share)


@metric("target", "lower", confidence=FromOrder(_error_bounds))
def median_error(r: Residuals) -> Value:
    """The median absolute error."""
    return median_of(r.rows, r.error.size)


@metric("target", "lower", weighted=False, on_arrays=True, confidence=_UNBOUNDED)
def max_error(r: Residuals) -> Value:
    """The largest absolute error. Weights never change it."""
    return r.rows.largest(r.error.size)


@metric("target", "lower", parameters=(SHARE,), confidence=FromOrder(_error_bounds))
def error_quantile(r: Residuals, share: Fraction) -> Value:
    """The absolute error that this share of the rows does not exceed."""
    return quantile(r.rows, r.error.size, share).value


@metric(
    "share",
    "higher",
    parameters=(Parameter("limit", "distance", "0.5"),),
    confidence=FROM_COUNTS,
    counts=nouns.CLOSE_ROW,
)
def within(r: Residuals, limit: Fraction) -> Reading:
    """Share of the rows whose absolute error is at most the limit.

    An error on the limit is within it: 1.1 against 1.0 is within 0.1.
    """
    return share(r.rows, holds(r.error.size, "<=", float(limit)))
