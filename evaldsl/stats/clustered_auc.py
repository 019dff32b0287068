"""Bounds on AUC, or its difference between two models, where a subject has several rows."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.stats.auc import alike_together, blocks, shares_below
from evaldsl.stats.bounds import Bounds
from evaldsl.stats.means import placement_bounds

Array = NDArray[Any]


class Lines(NamedTuple):
    """Those of one class."""

    subjects: Array
    times: Array | None
    scores: Sequence[Array]  # the model's, and any other model's


def clustered_auc_bounds(positives: Lines, negatives: Lines, most_rows: int | None) -> Bounds:
    classes = positives, negatives
    space = max(int(each.subjects.max()) for each in classes) + 1
    sizes = [np.bincount(each.subjects, each.times, space) for each in classes]
    estimate, residuals = 0.0, np.zeros(space)
    for model, sign in enumerate((1, -1)[: len(positives.scores)]):
        for own, other, size in zip(classes, classes[::-1], sizes, strict=True):
            totals = np.zeros(space)
            for lines, below in _shares_below(own.scores[model], other.scores[model], other.times):
                below *= 1 if own.times is None else own.times[lines]
                np.add.at(totals, own.subjects[lines], below)
            # A positive is placed well above the negatives, and a negative below the positives.
            placed = totals if own is positives else size - totals
            area = float(placed.sum() / size.sum())
            residuals += sign * (placed - area * size) / size.sum()
        estimate += sign * area
    used = sizes[0] + sizes[1] > 0
    shares = [(each[used] / each.sum(), (most_rows or each.max()) / each.sum()) for each in sizes]
    return placement_bounds(estimate, residuals[used], shares, (1 - len(positives.scores), 1))


def _shares_below(scores: Array, others: Array, times: Array | None) -> Iterator[tuple[Any, Any]]:
    """Some places among the scores, and the share of the `others` below each. A tie is a half."""
    if times is None:
        others = np.sort(others)
    else:
        ascending = np.argsort(others)
        others, passed = others[ascending], np.append(0, np.cumsum(times[ascending], dtype=float))
    for lines in blocks(alike_together(scores)):
        block = scores[lines]
        if times is None:
            yield lines, shares_below(block, others)
        else:
            ends = (passed[np.searchsorted(others, block, side)] for side in ("left", "right"))
            yield lines, sum(ends) / (2 * passed[-1])
