"""Rates"""

from fractions import Fraction

from evaldsl.base.values import Value, add, divide, multiply
from evaldsl.metrics.matrix import Confusion
from evaldsl.metrics.readings import Reading, proportion
from evaldsl.metrics.registry import Parameter, metric
from evaldsl.stats.bounds import Bounds


@metric(
    "share", "higher", aliases=("PPV", "精确率", "查准率"), spares="false alarm", of_predicted=True
)
def precision(c: Confusion) -> Reading:
    """Share of the flagged rows that are truly positive.

    TP / (TP + FP). Undefined where no row is flagged.
    """
    return proportion(c.tp, c.tp + c.fp, f"no row{c.where} was predicted {c.positive}")


@metric(
    "share",
    "higher",
    aliases=("sensitivity", "TPR", "召回率", "查全率"),
    counts="caught positive",
    spares="miss",
)
def recall(c: Confusion) -> Reading:
    """Share of the real positives that the model caught.

    TP / (TP + FN). Undefined without positives.
    """
    return proportion(c.tp, c.positives, c.no_positives)


@metric("share", "higher", aliases=("TNR",), counts="cleared negative", spares="false alarm")
def specificity(c: Confusion) -> Reading:
    """Share of the real negatives that the model cleared.

    TN / (TN + FP). Undefined without negatives.
    """
    return proportion(c.tn, c.negatives, c.no_negatives)


@metric("share", "higher", spares="miss", of_predicted=True)
def NPV(c: Confusion) -> Reading:
    """Share of the cleared rows that are truly negative.

    TN / (TN + FN). Undefined where every row is flagged.
    """
    return proportion(c.tn, c.tn + c.fn, f"every row{c.where} was predicted {c.positive}")


@metric("share", "lower", counts="false alarm")
def FPR(c: Confusion) -> Reading:
    """Share of the real negatives that the model flagged.

    FP / (FP + TN). Undefined without negatives.
    """
    return proportion(c.fp, c.negatives, c.no_negatives)


@metric("share", "lower", counts="miss")
def FNR(c: Confusion) -> Reading:
    """Share of the real positives that the model missed.

    FN / (TP + FN). Undefined without positives.
    """
    return proportion(c.fn, c.positives, c.no_positives)


@metric("share", aliases=("selection_rate",), counts="alert")
def alert_rate(c: Confusion) -> Reading:
    """Share of all rows that the model flagged."""
    return proportion(c.tp + c.fp, c.n, f"the rows{c.where} have no weight")


def _nothing_positive(c: Confusion) -> str:
    return f"no row{c.where} is truly {c.positive} or was predicted so"


@metric("share", "higher")
def F1(c: Confusion) -> Reading:
    """The harmonic mean of precision and recall.

    2TP / (2TP + FP + FN). Undefined only where all three are 0.
    """

    def bounds() -> Bounds:
        from evaldsl.stats.proportion import F1Bounds

        return F1Bounds(c.tp, c.fp + c.fn)

    top, bottom = 2 * c.tp, 2 * c.tp + c.fp + c.fn
    value = divide(top, bottom, _nothing_positive(c))
    return Reading(value, "quotient", top, bottom, rows=c.tp + c.fp + c.fn, bounds=bounds)


@metric("share", "higher", parameters=(Parameter("beta", "positive", "2"),))
def Fbeta(c: Confusion, beta: Fraction) -> Value:
    """Like F1, with recall counting beta times as much as precision.

    (1 + β²)TP / ((1 + β²)TP + β²FN + FP).
    """
    top = multiply(1 + beta**2, c.tp)
    return divide(top, add(add(top, multiply(beta**2, c.fn)), c.fp), _nothing_positive(c))
