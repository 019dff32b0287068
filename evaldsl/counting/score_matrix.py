"""The scores of all classes at once, as an array with a row for each class."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.data.arrays import Mask, Rows
from evaldsl.data.cells.lists import PLAIN, Lists
from evaldsl.data.source import Frame
from evaldsl.ir import rows as ir

_LABEL_FIELDS = ("label", "class", "class_name", "category", "name", "key", "0")
_SCORE_FIELDS = ("score", "probability", "prob", "proba", "confidence", "logit", "value", "1")


class Scores(NamedTuple):
    values: NDArray[Any]  # a row of the data that lacks one score has NaN for all
    bad: Rows


def fields_of(lists: Lists) -> tuple[str, str] | None:
    """The fields with each item's class and its score, where the items name their classes."""
    label, score = lists.field_among(_LABEL_FIELDS), lists.field_among(_SCORE_FIELDS)
    return None if label is None or score is None else (label, score)


def scores_of(matrix: ir.ScoreMatrix, frame: Frame) -> Scores:
    if isinstance(matrix, ir.ListedScores):
        values, bad = _listed(matrix, frame)
    else:
        each = [frame.numbers(column.index) for column in matrix.columns]
        values, bad = np.stack([cells.values for cells in each]), np.zeros(frame.rows, bool)
        bad[np.concatenate([cells.bad for cells in each])] = True
    blank = np.isnan(values).any(axis=0)
    if matrix.function == "sigmoid":
        values = 1 / (1 + np.exp(-values.astype(float)))
    elif matrix.function == "softmax":
        values = np.exp(values.astype(float) - values.max(axis=0))
        values /= values.sum(axis=0)
        bad |= np.isnan(values[0]) & ~blank  # an infinite logit
    values[:, blank | bad] = np.nan
    return Scores(values, np.flatnonzero(bad))


def _listed(matrix: ir.ListedScores, frame: Frame) -> tuple[NDArray[Any], Mask]:
    lists, width = frame.lists(matrix.columns[0].index), len(matrix.names)
    fields = fields_of(lists)
    numbers, unreadable = lists.numbers(fields[1] if fields else PLAIN)
    is_plain = not fields and set(lists.fields) <= {PLAIN}
    is_sparse = np.zeros(frame.rows, bool)
    if matrix.sparse:
        is_sparse = ~frame.lists(matrix.sparse.indices.index).missing
    bad = lists.bad | (~lists.missing & ~is_sparse & (lists.lengths != width))
    if is_plain and matrix.ordered and not (is_sparse | bad | lists.missing).any():
        bad[unreadable // width] = True
        return numbers.reshape(-1, width).T.copy(), bad
    if fields:
        known = {matrix.matching.key(name): place for place, name in enumerate(matrix.names)}
        codes, labels = lists.labels(fields[0])
        found = [known.get(matrix.matching.key(label or ""), -1) for label in labels]
        places = np.array(found, np.intp)[codes]
    elif is_plain and matrix.ordered:
        places = lists.places
    else:
        places = np.full(len(numbers), -1)
    if matrix.sparse and is_sparse.any():
        bad |= _place_sparse(matrix.sparse, frame, lists, places, width)
    places[unreadable] = -1
    bad |= lists.any((places < 0) | (places >= width))
    owners = lists.owners
    kept = ~bad[owners]
    places, owners = places[kept], owners[kept]
    values = np.zeros((width, frame.rows), numbers.dtype)
    values[places, owners] = numbers[kept]
    filled = np.zeros(values.shape, bool)
    filled[places, owners] = True
    bad |= filled.sum(axis=0) != lists.lengths  # a class is named twice
    values[:, lists.missing] = np.nan
    return values, bad


def _place_sparse(
    sparse: ir.SparseVector, frame: Frame, lists: Lists, places: Rows, width: int
) -> Mask:
    """Moves the items of sparse vectors to their indices, and gives the rows where that fails."""
    indices, sizes = frame.lists(sparse.indices.index), frame.numbers(sparse.size.index).values
    fits = ~indices.missing & ~indices.bad & (indices.lengths == lists.lengths) & (sizes == width)
    wanted = indices.numbers().values[fits[indices.owners]]
    places[fits[lists.owners]] = np.where(np.isin(wanted, np.arange(width)), wanted, -1)
    return np.asarray(~indices.missing & ~fits)
