"""Puts a run in order, and finds the ranks of its graded items."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from evaldsl.base.parallel import Executor
from evaldsl.data import arrays
from evaldsl.data.arrays import Array, Rows, offsets_of
from evaldsl.data.retrieval.items import Floats, Items

# Queries are sorted in blocks that fit the cache, and hold few enough for a radix sort.
_BLOCK_ITEMS = 1 << 15
_LEADERS = 3


class Ranks(NamedTuple):
    """The graded items that were retrieved, by query, with ties in the worst and the best order."""

    queries: Rows
    worst: Rows  # ascending within a query, from 1
    worst_grades: Floats
    best: Rows
    best_grades: Floats

    @property
    def ties_matter(self) -> bool:
        return bool(((self.worst != self.best) | (self.worst_grades != self.best_grades)).any())


class Ordered(NamedTuple):
    sizes: Rows  # how many items each query has
    ranks: Ranks
    leaders: Array | None  # a list of the first few ids for each query


def ordered(
    run: Items, graded: Rows, grades: Floats, queries: int, by_id: bool, executor: Executor
) -> Ordered:
    """`graded` says which items have the `grades`. With `by_id`, ties have just one order."""
    sizes = np.bincount(run.queries, minlength=queries)
    offsets = offsets_of(sizes)
    is_grouped = np.count_nonzero(run.queries[1:] != run.queries[:-1]) < np.count_nonzero(sizes)
    if is_grouped:
        starts = np.zeros(queries, np.intp)
        firsts = np.flatnonzero(np.diff(run.queries, prepend=np.int32(-1)))
        starts[run.queries[firsts]] = firsts
    else:
        narrow = run.queries.astype(np.min_scalar_type(queries))
        starts, by_query = offsets[:-1], np.argsort(narrow, kind="stable")
    # 0 stands for an item with no grade, which is worse than any other.
    which = np.zeros(len(run.queries), np.int32)
    which[graded] = np.arange(1, len(graded) + 1)
    table = np.concatenate([[-np.inf], grades])

    def block(ends: tuple[int, int]) -> tuple[Ranks, Rows]:
        first, end = ends
        lengths = sizes[first:end]
        items = arrays.ranges(starts[first:end], lengths)
        items = _by_score(run, items if is_grouped else by_query[items], lengths)
        owners = np.repeat(np.arange(len(lengths)), lengths)
        places = np.arange(len(items)) - np.repeat(offsets_of(lengths)[:-1], lengths)
        scores = run.numbers[items]
        is_new = places == 0
        is_new[1:] |= scores[1:] != scores[:-1]
        ties, edges = np.cumsum(is_new) - 1, np.append(np.flatnonzero(is_new), len(items))
        tied = np.flatnonzero(np.diff(edges)[ties] > 1)
        if by_id:
            items[tied] = items[tied][_by_id(ties[tied], arrays.take(run.ids, items[tied]))]
        else:
            items[tied] = items[tied][np.lexsort((table[which[items[tied]]], ties[tied]))]
        hits = np.flatnonzero(which[items])
        found = table[which[items[hits]]]
        # The best order of a tie is the worst one backwards.
        mirrored = hits if by_id else edges[ties[hits]] + edges[ties[hits] + 1] - 1 - hits
        best = np.argsort(mirrored, kind="stable")
        ranks = places[hits] + 1, found, places[mirrored[best]] + 1, found[best]
        return Ranks(owners[hits] + first, *ranks), items[places < _LEADERS]

    cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], _BLOCK_ITEMS))
    bounds = np.unique([0, *cuts, *range(0, queries, _BLOCK_ITEMS), queries]).tolist()
    parts, leading = zip(*executor.map(block, pairwise(bounds)), strict=True)
    leaders = None
    if run.ids is not None:
        ends = arrays.from_numpy(offsets_of(np.minimum(sizes, _LEADERS)))
        leaders = pa.LargeListArray.from_arrays(ends, arrays.take(run.ids, np.concatenate(leading)))
    return Ordered(sizes, Ranks(*map(np.concatenate, zip(*parts, strict=True))), leaders)


def _by_score(run: Items, items: Rows, lengths: Rows) -> Rows:
    """Highest first within each query. Most runs are written that way."""
    scores = run.numbers[items]
    owners = np.repeat(np.arange(len(lengths), dtype=np.uint16), lengths)
    if ((scores[1:] <= scores[:-1]) | (owners[1:] != owners[:-1])).all():
        return items
    order = np.argsort(-scores)
    return items[order[np.argsort(owners[order], kind="stable")]]


def _by_id(ties: Rows, ids: Array) -> Rows:
    """As trec_eval: by their bytes, descending."""
    table = pa.Table.from_arrays([arrays.from_numpy(ties), ids], ["tie", "id"])
    order = arrays.compute().sort_indices(table, [("tie", "ascending"), ("id", "descending")])
    return arrays.values_of(order).astype(np.intp)
