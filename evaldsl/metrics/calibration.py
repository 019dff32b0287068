"""Calibration"""

import math
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from evaldsl.base.values import Value, divide
from evaldsl.ir.rows import (
    Bin,
    Highest,
    Indicator,
    NumberExpr,
    SameLabel,
    calculate,
    holds,
)
from evaldsl.messages import msg
from evaldsl.metrics import reasons
from evaldsl.metrics.bounding import UNRELIABLE_ON_FEW_ROWS, OfMean
from evaldsl.metrics.capping import capped, capped_reading
from evaldsl.metrics.declaration import metric
from evaldsl.metrics.inputs import Outputs, Rows, RowsOfModel, of_true_class
from evaldsl.metrics.listings import least_sure_of_truth
from evaldsl.metrics.parameters import CAP, Parameter
from evaldsl.metrics.readings import Reading

BINS = Parameter("bins", "whole", "10", required=False)


def claim_and_outcome(rows: RowsOfModel) -> tuple[NumberExpr, NumberExpr]:
    """A probability, and 1 or 0 for whether it came true: of the positive class, or the top one."""
    of_two = len(rows.model.probabilities()) <= 2
    return rows.prepared(_of_class, rows.positive) if of_two else rows.prepared(_of_top_class)


def _of_class(model: Outputs, label: str) -> tuple[NumberExpr, NumberExpr]:
    return model.probability(label), Indicator(model.truly(label))


def _of_top_class(model: Outputs) -> tuple[NumberExpr, NumberExpr]:
    each = model.probabilities()
    top = Highest(tuple(each.values()), tuple(each))
    came_true = SameLabel(model.true_label(), top, model.matching)
    return calculate("max", *each.values()), Indicator(came_true)


def _squared_distance(model: Outputs) -> NumberExpr:
    each = model.probabilities()
    misses = [p - Indicator(model.truly(label)) for label, p in each.items()]
    return calculate("+", *(miss * miss for miss in misses[: 1 if len(each) <= 2 else None]))


def _given_to_truth(model: Outputs) -> tuple[NumberExpr, NumberExpr]:
    """The true class's probability, and the loss."""
    given = of_true_class(model, model.probabilities())
    return given, -calculate("log", given)


def _capped_loss(rows: Rows, cap: Fraction | None = None) -> NumberExpr:
    loss: NumberExpr = rows.prepared(_given_to_truth)[1]
    return loss if cap is None else capped(loss, cap)


def _brier_range(rows: Rows) -> tuple[float, float]:
    return 0, 1 if len(rows.model.probabilities()) <= 2 else 2


@lru_cache(maxsize=16)
def equal_bins(probability: NumberExpr, bins: int) -> Bin:
    edges = [step / bins for step in range(bins + 1)]
    names = tuple(f"{low:.6g} to {high:.6g}" for low, high in pairwise(edges))
    return Bin(probability, tuple(edges[1:-1]), names, closed_right=True)


@metric(
    "number",
    "lower",
    range=(0, 2),
    on_arrays=True,
    confidence=OfMean(lambda rows: rows.prepared(_squared_distance), range_in=_brier_range),
    reads="scores",
    behind=least_sure_of_truth,
)
def brier(rows: Rows) -> Value:
    """The mean squared distance between probability and outcome.

    Of the positive class for two classes, and summed over the classes for more.
    """
    return rows.mean(rows.prepared(_squared_distance))


@metric(
    "number",
    "lower",
    range=(0, math.inf),
    parameters=(CAP,),
    confidence=OfMean(_capped_loss, CAP, lambda cap: (0, cap)),
    reads="scores",
    behind=least_sure_of_truth,
)
def log_loss(rows: Rows, cap: Fraction | None = None) -> Reading:
    """The mean of −ln(probability given to the true class).

    Not clipped: probability 0 on the true class gives infinity, unless a `cap` limits each row's
    loss, as a confidence needs.
    """
    given, of_row = rows.prepared(_given_to_truth)
    if cap is not None:
        return capped_reading(rows, of_row, cap, rows.mean)
    loss = rows.mean(of_row)
    if loss != math.inf:
        return Reading(loss)
    # Translators: {row} is "line 7 of a.csv", or "a row".
    remark = msg("{row} gives its true class probability 0", row=rows.first(holds(given, "==", 0)))
    message = msg("log_loss is infinite: {cause}", cause=remark)
    rows.note("infinite-loss", message, msg("brier stays finite"))
    return Reading(loss, remark=remark)


@metric(
    "number",
    "lower",
    range=(0, 1),
    parameters=(BINS,),
    confidence=UNRELIABLE_ON_FEW_ROWS,
    reads="scores",
    behind=least_sure_of_truth,
)
def ECE(rows: Rows, bins: int = 10) -> Value:
    """Expected calibration error: how far probabilities are from how often they come true.

    Equal bins, closed on the right. For three or more classes, of the top class.
    """
    claim, outcome = claim_and_outcome(rows)
    gaps = rows.sums(outcome - claim, equal_bins(claim, bins))
    weight = sum(rows.counts().values())
    return divide(math.fsum(map(abs, gaps.values())), weight, reasons.no_weight(rows.where))
