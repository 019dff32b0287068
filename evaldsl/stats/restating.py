"""Columns that say the truth or the output over again, such as the type of a defect."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from evaldsl.stats.features import Categories, Feature, are_absent, take

Codes = NDArray[np.integer]

# Below 1, since people leave a cell empty now and then.
_LEAST_LAMBDA = 0.9
_MOST_ROWS = 50_000


def restates(feature: Feature, answer: Categories) -> bool:
    """Whether the column gives the answer away, or is filled according to it."""
    rows = _sample(len(answer.codes))
    told = answer.codes[rows]
    return is_filled_by(feature, answer) or any(
        _tells(levels, told) for levels in _levels(take(feature, rows), told)
    )


def is_filled_by(feature: Feature, answer: Categories) -> bool:
    """Whether the answer decides if the cell is blank."""
    rows = _sample(len(answer.codes))
    blank = are_absent(take(feature, rows))
    return bool(blank.any()) and _tells(answer.codes[rows], blank.astype(np.int8))


@lru_cache(maxsize=1)
def _sample(rows: int) -> slice | NDArray[np.intp]:
    if rows <= _MOST_ROWS:
        return slice(None)
    return np.random.default_rng(0).integers(0, rows, _MOST_ROWS)


def _levels(feature: Feature, told: Codes) -> list[Codes]:
    """A score under another name parts two classes at the rank where one of them runs out."""
    if isinstance(feature, Categories):
        return [feature.codes]
    values, sizes = feature.values, np.bincount(told)
    if np.count_nonzero(sizes) != 2:
        return []
    ranks = sizes[sizes > 0]
    return [(values >= cut).astype(np.int8) for cut in np.partition(values, ranks)[ranks]]


def _tells(given: Codes, wanted: Codes) -> bool:
    """Goodman and Kruskal's lambda: the share of wrong guesses that knowing `given` spares.

    The first row of each value is not credited, or a column of ids would tell everything.
    """
    guessed = int(np.bincount(wanted, minlength=1).max()) - 1
    if guessed + 1 == len(wanted):
        return False
    width = int(wanted.max()) + 1
    pairs, sizes = np.unique(given.astype(np.int64) * width + wanted, return_counts=True)
    firsts = np.flatnonzero(np.diff(pairs // width, prepend=-1))
    told = int(np.maximum.reduceat(sizes, firsts).sum()) - len(firsts)
    return told - guessed >= _LEAST_LAMBDA * (len(wanted) - 1 - guessed) - 1 and told > guessed
