"""Bounds on AUC, or its difference between two models, where a subject has several rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaldsl.stats.auc import alike_together, blocks
from evaldsl.stats.bounds import Bounds
from evaldsl.stats.means import placement_bounds

Array = NDArray[Any]


def clustered_auc_bounds(
    columns: Sequence[Array], subjects: Array, times: Array | None, most_rows: int | None
) -> Bounds:
    """The columns are 1 for each positive row, the model's scores, and any other model's."""
    truth, scores, *others = columns
    classes, space = (truth == 1, truth != 1), int(subjects.max()) + 1
    members = [subjects[rows] for rows in classes]
    counts = [None if times is None else times[rows] for rows in classes]
    sizes = [np.bincount(*pair, minlength=space) for pair in zip(members, counts, strict=True)]
    estimate, residuals = 0.0, np.zeros(space)
    for sign, column in zip((1, -1), (scores, *others), strict=False):
        for own, other in ((0, 1), (1, 0)):
            below = _shares_below(column[classes[own]], column[classes[other]], counts[other])
            below *= 1 if times is None else counts[own]
            totals = np.bincount(members[own], below, space)
            # A positive is placed well above the negatives, and a negative below the positives.
            placed = sizes[own] - totals if own else totals
            area = float(placed.sum() / sizes[own].sum())
            residuals += sign * (placed - area * sizes[own]) / sizes[own].sum()
        estimate += sign * area
    used = sizes[0] + sizes[1] > 0
    shares = [(each[used] / each.sum(), (most_rows or each.max()) / each.sum()) for each in sizes]
    return placement_bounds(estimate, residuals[used], shares, (-1 if others else 0, 1))


def _shares_below(scores: Array, others: Array, times: Array | None) -> Array:
    """The share of the `others` below each score, ties counting half."""
    order, shares = alike_together(scores), np.empty(len(scores))
    if times is None:
        others = np.sort(others)
    else:
        ascending = np.argsort(others)
        others, passed = others[ascending], np.append(0, np.cumsum(times[ascending], dtype=float))
    for rows in blocks(order):
        block = scores[rows]
        ends = np.searchsorted(others, block, "left"), np.searchsorted(others, block, "right")
        if times is None:
            shares[rows] = (ends[0] + ends[1]) / (2 * len(others))
        else:
            shares[rows] = (passed[ends[0]] + passed[ends[1]]) / (2 * passed[-1])
    return shares
