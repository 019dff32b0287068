"""Counts"""

from evaldsl.metrics.bounding import FROM_COUNTS
from evaldsl.metrics.declaration import metric
from evaldsl.metrics.matrix import Confusion
from evaldsl.metrics.readings import Reading, count


@metric("count", "higher", confidence=FROM_COUNTS, rate="recall")
def TP(c: Confusion) -> Reading:
    """True positives: real positives that the model caught."""
    return count(c.tp, at_most=c.positives)


@metric("count", "lower", aliases=("misses",), confidence=FROM_COUNTS, rate="recall")
def FN(c: Confusion) -> Reading:
    """False negatives: real positives that the model missed.

    A limit on it is undefined where there are no positives.
    """
    return count(c.fn, at_most=c.positives, untested=c.no_positives)


@metric("count", "lower", aliases=("false_alarms",), confidence=FROM_COUNTS, rate="FPR")
def FP(c: Confusion) -> Reading:
    """False positives: real negatives that the model flagged.

    A limit on it is undefined where there are no negatives.
    """
    return count(c.fp, c.negatives, c.no_negatives) if c.has_negatives else count(c.fp)


@metric("count", "higher", confidence=FROM_COUNTS, rate="specificity")
def TN(c: Confusion) -> Reading:
    """True negatives: real negatives that the model cleared."""
    return count(c.tn, at_most=c.negatives)


@metric("count", confidence=FROM_COUNTS, rate="alert_rate")
def alerts(c: Confusion) -> Reading:
    """Rows that the model flagged: TP + FP."""
    return count(c.tp + c.fp, at_most=c.n if c.has_negatives else None)
