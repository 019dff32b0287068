"""The value of a ranking metric for each query, as trec_eval defines it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaldsl.data.arrays import values_of
from evaldsl.data.cells.lists import Lists
from evaldsl.ir.rows import OfQuery

Floats = NDArray[Any]


def of_queries(asked: OfQuery, hits: Lists, ideal: Lists) -> Floats:
    """0 for a query with nothing relevant. `hits` and `ideal` are as `QueryTable` has them."""
    order, k = "best" if asked.at_best else "worst", asked.k or np.inf
    ranks, grades = (values_of(hits.fields[name]) for name in (order, f"{order}_grades"))
    ideal_grades = values_of(ideal.fields["grades"])
    relevant, is_seen = _sums(ideal, ideal_grades >= 1), ranks <= k
    is_found = is_seen & (grades >= 1)
    match asked.measure:
        case "graded":
            return _sums(hits, is_seen)
        case "found":
            return _sums(hits, is_found)
        case "recall":
            return _sums(hits, is_found) / np.maximum(relevant, 1)
        case "NDCG":
            gain = _sums(hits, np.maximum(grades, 0) * is_seen / np.log2(ranks + 1))
            most = _sums(ideal, ideal_grades * (ideal.places < k) / np.log2(ideal.places + 2))
            return np.where(relevant > 0, np.minimum(gain / most, 1), 0)
    so_far = np.concatenate([[0], np.cumsum(is_found)])
    so_far = so_far[1:] - np.repeat(so_far[hits.offsets[:-1]], hits.lengths)
    if asked.measure == "reciprocal_rank":
        return _sums(hits, (is_found & (so_far == 1)) / ranks)
    return _sums(hits, is_found * so_far / ranks) / np.maximum(relevant, 1)


def _sums(lists: Lists, numbers: NDArray[Any]) -> Floats:
    return np.bincount(lists.owners, numbers, len(lists.bad)).astype(float)
