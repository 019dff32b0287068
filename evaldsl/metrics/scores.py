"""Scores"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from evaldsl.base.formatting import LAST_DIGITS
from evaldsl.base.labels import natural_order
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value, average, divide, present, subtract
from evaldsl.ir.rows import Not, RankOf, holds
from evaldsl.messages import msg
from evaldsl.metrics import nouns, reasons
from evaldsl.metrics.bounding import FROM_COUNTS, UNRELIABLE_ON_FEW_ROWS, OwnMethod, Ranks
from evaldsl.metrics.columns import share
from evaldsl.metrics.declaration import metric
from evaldsl.metrics.inputs import Rows
from evaldsl.metrics.listings import least_sure_of_truth
from evaldsl.metrics.parameters import Parameter
from evaldsl.metrics.ranking import Ranked, Ranking, distinct_in_sorted
from evaldsl.metrics.readings import Reading
from evaldsl.stats.bounds import Bounds
from evaldsl.stats.sorting import below_and_up_to

_CHUNK = 1 << 13  # few enough that what they span stays in the processor's cache


def _doubled_wins(ranked: Ranked, others: Ranked) -> Iterator[Any]:
    """Twice the weight of the pairs in which the other scores higher, with a tie as a half."""
    too_large = ranked.total * others.total >= 2**61
    for start in range(0, len(ranked.values), _CHUNK):
        below, up_to = below_and_up_to(others.values, ranked.values[start : start + _CHUNK])
        wins = others.from_index(below) + others.from_index(up_to)
        wins = wins.astype(float) if too_large else wins
        if ranked.weights is not None:
            wins = wins * ranked.weights[start : start + _CHUNK]
        yield wins.sum().item()


def _area(r: Ranking) -> Value:
    pairs = 2 * r.positives.total * r.negatives.total
    if r.positives.size < r.negatives.size:
        right = pairs - sum(_doubled_wins(r.positives, r.negatives.rivals_of(r.positives)))
    else:
        right = sum(_doubled_wins(r.negatives, r.positives))
    if isinstance(right, float):  # rounding must not leave a perfect or a reversed score inexact
        ends = [end for end in (0, pairs) if abs(right - end) <= pairs * LAST_DIGITS]
        right = float(ends[0]) if ends else right
    return divide(right, pairs, r.no_negatives if r.positives.total else r.no_positives)


def _area_bounds(rows: Rows) -> Bounds:
    from evaldsl.stats.auc import auc_bounds

    r = Ranking.of(rows)
    return auc_bounds(r.positives.expanded(), r.negatives.expanded())


def _area_difference(this: Rows, other: Rows) -> Callable[[], Bounds]:
    truly = this.model.truly(this.positive)
    scores = [rows.model.score(rows.positive) for rows in (this, other)]
    sides = [this.kept(*scores, only=only) for only in (truly, Not(truly))]

    def bounds() -> Bounds:
        from evaldsl.stats.auc import auc_difference_bounds

        positives, negatives = (
            [each if kept.times is None else np.repeat(each, kept.times) for each in kept.columns]
            for kept in sides
        )
        return auc_difference_bounds(positives[0], negatives[0], positives[1], negatives[1])

    return bounds


_RANKS = Ranks(
    lambda rows: rows.model.truly(rows.positive), lambda rows: rows.model.score(rows.positive)
)


@metric(
    "number",
    "higher",
    range=(0, 1),
    aliases=("roc_auc",),
    confidence=OwnMethod(_area_bounds, _area_difference, _RANKS),
)
def AUC(r: Ranking) -> Value:
    """The chance that a random positive scores above a random negative.

    Exact, from scores of any range, with ties as one half. Undefined without both.
    """
    area, rows, positive = _area(r), r.rows, r.positive
    if not isinstance(area, Undefined) and area < 0.5:
        rows.note(
            "score-reversed",
            msg("AUC is below 0.5: higher scores point away from {label}", label=positive),
            msg(
                "check that the score is that of {label}, and not of the other class",
                label=positive,
            ),
        )
    return area


@metric("number", "higher", range=(0, 1), confidence=UNRELIABLE_ON_FEW_ROWS)
def KS(r: Ranking) -> Value:
    """The Kolmogorov–Smirnov statistic: the most by which recall exceeds FPR at any threshold.

    It is one-sided, so a reversed score gets 0. Undefined without positives or without negatives.
    """
    positives, negatives, scores = r.positives, r.negatives, r.distinct()
    if not (positives.total and negatives.total):
        return Undefined(r.no_negatives if positives.total else r.no_positives)
    leads = positives.at_least(scores) / positives.total
    best = scores[np.argmax(leads - negatives.at_least(scores) / negatives.total)]
    return subtract(*(divide(side.flagged(best), side.total) for side in (positives, negatives)))


@metric("number", "higher", range=(0, 1), aliases=("AP",), confidence=UNRELIABLE_ON_FEW_ROWS)
def average_precision(r: Ranking) -> Value:
    """The mean precision at the score of each real positive.

    The step sum, with tied scores grouped. Undefined without positives.
    """
    if not r.positives.total:
        return Undefined(r.no_positives)
    scores = distinct_in_sorted(r.positives.values)
    caught = r.positives.at_least(scores).astype(float)
    steps = caught - np.append(caught[1:], 0)
    flagged = caught + r.negatives.at_least(scores)
    real = steps > 0
    return float((steps[real] * caught[real] / flagged[real]).sum() / r.positives.total)


@metric(
    "number",
    "higher",
    range=(0, 1),
    confidence=UNRELIABLE_ON_FEW_ROWS,
    reads="scores",
    behind=least_sure_of_truth,
    averages="true",
)
def macro_AUC(rows: Rows) -> Value:
    """The mean AUC of each true class against the rest.

    Undefined below two true classes.
    """
    rankings = (Ranking(rows, label) for label in rows.model.scores())
    areas = [(_area(r), present(r.positives.total)) for r in rankings]
    return average(areas, reasons.no_weight(rows.where))


@metric(
    "share",
    "higher",
    parameters=(Parameter("k", "whole", "3"),),
    confidence=FROM_COUNTS,
    counts=nouns.HIT,
    spares=nouns.ERROR,
    reads="scores",
    behind=least_sure_of_truth,
)
def top_k_accuracy(rows: Rows, k: int) -> Reading:
    """Share of the rows whose true class is among the k highest scores.

    Of tied classes, the one that sorts last ranks first.
    """
    model = rows.model
    scores = model.scores()
    if k >= len(scores):
        message = msg(
            "the top {k} of {classes} classes always hold the true one", k=k, classes=len(scores)
        )
        rows.note("cannot-fail", message, msg("use a smaller k"))
    labels = sorted(scores, key=natural_order)
    keys = tuple(map(model.matching.key, labels))
    rank = RankOf(model.true_label(), keys, tuple(scores[each] for each in labels), model.matching)
    return share(rows, holds(rank, "<=", k))
