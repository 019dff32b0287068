"""Regression"""

import math
from fractions import Fraction
from typing import Self

from evaldsl.base.values import Value, divide, provided, sqrt, subtract
from evaldsl.ir.rows import holds
from evaldsl.messages import msg
from evaldsl.metrics import nouns
from evaldsl.metrics.bounding import (
    FROM_COUNTS,
    FromOrder,
    Refusal,
)
from evaldsl.metrics.columns import SHARE, quantile, share
from evaldsl.metrics.declaration import metric
from evaldsl.metrics.inputs import Input, Outputs, Rows
from evaldsl.metrics.parameters import Parameter
from evaldsl.metrics.quantiles import HALF, median_of, quantile_bounds
from evaldsl.metrics.readings import Reading
from evaldsl.stats.bounds import Bounds

_UNBOUNDED = Refusal(
    msg("a rare huge error can move it any distance"), msg("bound within(…) instead")
)


class Errors:
    """Truth and prediction as numbers, and what follows from them for one row."""

    def __init__(self, model: Outputs) -> None:
        self.truth = model.true_number()
        self.signed = model.predicted_number() - self.truth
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


@metric("target", "lower", on_arrays=True, confidence=_UNBOUNDED)
def MAE(r: Residuals) -> Value:
    """The mean absolute error."""
    return r.rows.mean(r.error.size)


@metric("target²", "lower", on_arrays=True, confidence=_UNBOUNDED)
def MSE(r: Residuals) -> Value:
    """The mean squared error."""
    return r.rows.mean(r.error.square)


@metric("target", "lower", on_arrays=True, confidence=_UNBOUNDED)
def RMSE(r: Residuals) -> Value:
    """The square root of the mean squared error."""
    return sqrt(MSE(r).value)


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
