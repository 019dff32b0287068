"""Turn columns into the numeric inputs that the stand-in models are fitted on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.stats.features import Categories, Feature, Test, commonest_codes, value_test

FEWEST_ROWS_IN_A_RULE = 5
_MOST_VALUES_PER_COLUMN = 30


class Input(NamedTuple):
    """A column's own numbers, or with a `test`, whether each row passes it."""

    column: str
    test: Test | None = None


def inputs_of(feature: Feature) -> Iterator[Input]:
    """The inputs that a column gives, leaving out any that are the same in every row."""
    if isinstance(feature, Categories):
        codes = commonest_codes(feature, FEWEST_ROWS_IN_A_RULE)[:_MOST_VALUES_PER_COLUMN]
        # Of two values that cover every row, the commoner says nothing that the other does not.
        if len(codes) <= 2 and np.isin(feature.codes, codes).all():
            codes = codes[1:]
        for code in codes:
            yield Input(feature.name, value_test(feature.name, feature.values[code]))
        return
    absent = np.isnan(feature.values)
    present = feature.values[~absent]
    if len(present) and present.min() < present.max():
        yield Input(feature.name)
    if len(present) and absent.any():
        yield Input(feature.name, Test(feature.name, missing=True))


def standardised(values: NDArray[np.floating]) -> NDArray[np.float64]:
    """Mean 0 and deviation 1. Missing becomes the mean, and infinite the nearest finite value."""
    values = np.asarray(values, dtype=np.float64)
    finite = values[np.isfinite(values)]
    if not len(finite) or finite.min() == finite.max():
        return np.zeros(len(values))
    # Scaling first keeps the squares of huge values finite.
    scaled = np.clip(values, finite.min(), finite.max()) / np.abs(finite).max()
    return np.asarray(np.nan_to_num((scaled - np.nanmean(scaled)) / np.nanstd(scaled)))
