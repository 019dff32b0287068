"""Turn columns into the numeric inputs that the stand-in models are fitted on."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.stats.features import (
    Categories,
    Feature,
    Quantities,
    Test,
    commonest_codes,
    passes,
    value_test,
)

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


def without_references(inputs: Sequence[Input], columns: Mapping[str, Feature]) -> list[Input]:
    """Where a column's values cover every row, a sum has weights only against the commonest."""
    kept: list[Input] = []
    for name, column in columns.items():
        own = [each for each in inputs if each.column == name]
        covered = sum(np.count_nonzero(passes(each.test, column)) for each in own if each.test)
        is_whole = isinstance(column, Categories) and covered == len(column.codes)
        kept += own[1:] if is_whole and own[1:] else own
    return kept


class Scale(NamedTuple):
    """The finite range, mean and standard deviation of an input."""

    low: float = 0.0
    high: float = 0.0
    mean: float = 0.0
    deviation: float = 1.0

    @classmethod
    def of(cls, values: NDArray[np.floating]) -> "Scale":
        finite = values[np.isfinite(values)].astype(np.float64)
        if not len(finite) or finite.min() == finite.max():
            return cls()
        low, high, peak = float(finite.min()), float(finite.max()), float(np.abs(finite).max())
        # Scaling first keeps the squares of huge values finite.
        scaled = np.clip(values.astype(np.float64), low, high) / peak
        return cls(low, high, float(np.nanmean(scaled)) * peak, float(np.nanstd(scaled)) * peak)

    def standardised(self, values: NDArray[np.floating]) -> NDArray[np.float64]:
        """Missing becomes the mean, and infinite the nearest finite value."""
        values = np.nan_to_num(
            values.astype(np.float64), nan=self.mean, posinf=self.high, neginf=self.low
        )
        if self.low == self.high:
            return np.zeros(len(values))
        return np.asarray(values / self.deviation - self.mean / self.deviation)


def standardised(values: NDArray[np.floating]) -> NDArray[np.float64]:
    """Mean 0 and deviation 1."""
    return Scale.of(values).standardised(values)


def numbers_of(each: Input, column: Feature) -> NDArray[np.floating]:
    if each.test is not None:
        return passes(each.test, column).astype(np.float64)
    assert isinstance(column, Quantities)
    return column.values
