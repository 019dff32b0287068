"""Rates"""

from fractions import Fraction

from evaldsl.base.values import Value, add, divide, multiply
from evaldsl.messages import Message, msg
from evaldsl.metrics import reasons
from evaldsl.metrics.bounding import FROM_COUNTS, FromCounts
from evaldsl.metrics.declaration import metric
from evaldsl.metrics.matrix import Confusion
from evaldsl.metrics.parameters import Parameter
from evaldsl.metrics.readings import Reading, f1_of, proportion
from evaldsl.stats.bounds import F1_OF_JACCARD


@metric("share", "higher", aliases=("PPV",), confidence=FROM_COUNTS)
def precision(c: Confusion) -> Reading:
    """Share of the flagged rows that are truly positive.

    TP / (TP + FP). Undefined where no row is flagged.
    """
    reason = msg("no row{where} was predicted {label}", where=c.where, label=c.positive)
    return proportion(c.tp, c.tp + c.fp, reason)


@metric("share", "higher", aliases=("sensitivity", "TPR"), confidence=FROM_COUNTS)
def recall(c: Confusion) -> Reading:
    """Share of the real positives that the model caught.

    TP / (TP + FN). Undefined without positives.
    """
    return proportion(c.tp, c.positives, c.no_positives)


@metric("share", "higher", aliases=("TNR",), confidence=FROM_COUNTS)
def specificity(c: Confusion) -> Reading:
    """Share of the real negatives that the model cleared.

    TN / (TN + FP). Undefined without negatives.
    """
    return proportion(c.tn, c.negatives, c.no_negatives)


@metric("share", "higher", confidence=FROM_COUNTS)
def NPV(c: Confusion) -> Reading:
    """Share of the cleared rows that are truly negative.

    TN / (TN + FN). Undefined where every row is flagged.
    """
    reason = msg("every row{where} was predicted {label}", where=c.where, label=c.positive)
    return proportion(c.tn, c.tn + c.fn, reason)


@metric("share", "lower", confidence=FROM_COUNTS)
def FPR(c: Confusion) -> Reading:
    """Share of the real negatives that the model flagged.

    FP / (FP + TN). Undefined without negatives.
    """
    return proportion(c.fp, c.negatives, c.no_negatives)


@metric("share", "lower", confidence=FROM_COUNTS)
def FNR(c: Confusion) -> Reading:
    """Share of the real positives that the model missed.

    FN / (TP + FN). Undefined without positives.
    """
    return proportion(c.fn, c.positives, c.no_positives)


@metric("share", aliases=("selection_rate",), confidence=FROM_COUNTS)
def alert_rate(c: Confusion) -> Reading:
    """Share of all rows that the model flagged."""
    return proportion(c.tp + c.fp, c.n, reasons.no_weight(c.where))


def _nothing_positive(c: Confusion) -> Message:
    return msg(
        "no row{where} is truly {label} or was predicted so", where=c.where, label=c.positive
    )


@metric(
    "share", "higher", confidence=FromCounts(of_share=F1_OF_JACCARD), made_of=(precision, recall)
)
def F1(c: Confusion) -> Reading:
    """The harmonic mean of precision and recall.

    2TP / (2TP + FP + FN). Undefined only where all three are 0.
    """
    return f1_of(c.tp, c.fn, c.fp, _nothing_positive(c))


@metric(
    "share",
    "higher",
    parameters=(Parameter("beta", "positive", "2"),),
    confidence=FROM_COUNTS,
    made_of=(precision, recall),
)
def Fbeta(c: Confusion, beta: Fraction) -> Value:
    """Like F1, with recall counting beta times as much as precision.

    (1 + β²)TP / ((1 + β²)TP + β²FN + FP).
    """
    top = multiply(1 + beta**2, c.tp)
    return divide(top, add(add(top, multiply(beta**2, c.fn)), c.fp), _nothing_positive(c))
