"""The columns that weak spots and stand-ins are found in, and conditions on them."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Categories(NamedTuple):
    """Row `i` holds `values[codes[i]]`. The values are distinct, and None means missing."""

    name: str
    codes: NDArray[np.integer]
    values: Sequence[str | None]


class Quantities(NamedTuple):
    """A column of numbers, in which NaN means missing."""

    name: str
    values: NDArray[np.floating]


Feature = Categories | Quantities


class Test(NamedTuple):
    """`column == value`, or `low <= column < high` with either end open, or `column is missing`.

    As in a spec, a missing cell passes neither a comparison nor its negation.
    """

    column: str
    value: str | None = None
    low: float | None = None
    high: float | None = None
    missing: bool = False
    negated: bool = False


def value_test(column: str, value: str | None) -> Test:
    return Test(column, value=value, missing=value is None)


def passes(test: Test, feature: Feature) -> NDArray[np.bool_]:
    """The rows of `feature` that pass `test`."""
    absent = are_absent(feature)
    if isinstance(feature, Categories):
        holds = _rows_holding(test.value, feature)
    else:
        holds = np.ones(len(absent), dtype=bool)
        if test.low is not None:
            holds &= feature.values >= as_stored(test.low, feature.values)
        if test.high is not None:
            holds &= feature.values < as_stored(test.high, feature.values)
    return absent ^ test.negated if test.missing else (holds ^ test.negated) & ~absent


def as_stored(cut: float, values: NDArray[np.floating]) -> np.floating:
    """A spec compares at the column's precision, so a float32 0.7 is at least 0.7."""
    with np.errstate(over="ignore"):
        return values.dtype.type(cut)


def cut_between(above: np.floating, up_to: np.floating) -> float:
    """A round number that parts two values of a column, also at that column's precision."""
    low = float(above)
    if above.dtype == np.float32 and np.isfinite(above):
        low = (low + float(np.nextafter(above, np.float32(np.inf)))) / 2
    # A float32 0.7 is a little less than 0.7, which is still a fair cut below it.
    return roundest_between(low, max(float(up_to), float(str(up_to))))


def are_absent(feature: Feature) -> NDArray[np.bool_]:
    if isinstance(feature, Categories):
        return _rows_holding(None, feature)
    return np.asarray(np.isnan(feature.values))


def _rows_holding(value: str | None, feature: Categories) -> NDArray[np.bool_]:
    if value not in feature.values:
        return np.zeros(len(feature.codes), dtype=bool)
    return np.asarray(feature.codes == feature.values.index(value))


def take(feature: Feature, rows: slice | NDArray[np.intp]) -> Feature:
    if isinstance(feature, Categories):
        return feature._replace(codes=feature.codes[rows])
    return feature._replace(values=feature.values[rows])


def commonest_codes(feature: Categories, fewest_rows: int) -> list[int]:
    """Codes by falling frequency. Ties go by value, since codes depend on the order of rows."""
    counts = np.bincount(feature.codes, minlength=len(feature.values))
    common: list[int] = np.flatnonzero(counts >= fewest_rows).tolist()
    return sorted(common, key=lambda code: (-counts[code], feature.values[code] or ""))


def is_identifier(feature: Feature) -> bool:
    """Whether the column names rows instead of describing them."""
    if isinstance(feature, Categories):
        return bool(np.count_nonzero(np.bincount(feature.codes)) > len(feature.codes) / 2)
    # Measurements are nearly unique too, so only a close run of whole numbers counts.
    values = feature.values
    if not len(values) or not np.isfinite(values).all():
        return False
    lowest = float(values.min())
    span = float(values.max()) - lowest + 1
    if not 0.95 * len(values) <= span <= 4 * len(values) or (values != np.floor(values)).any():
        return False
    distinct = np.count_nonzero(np.bincount((values - lowest).astype(np.intp)))
    return bool(distinct >= 0.95 * len(values))


def roundest_between(above: float, up_to: float) -> float:
    """The roundest number in (above, up_to], and the most central if there are several."""
    if above < 0 <= up_to:
        return 0.0
    if math.isinf(above):
        return up_to
    if math.isinf(up_to):
        up_to = min(2 * above + 1, float(np.finfo(float).max))
    top, bottom = ((Fraction(above) + Fraction(up_to)) / 2).as_integer_ratio()
    largest = math.floor(math.log10(max(abs(above), abs(up_to))))
    for exponent in range(min(largest, 307), largest - 17, -1):
        # In units of 1 / scale, since whole numbers are as exact as fractions and much quicker.
        power, scale = 10 ** max(exponent, 0), 10 ** max(-exponent, 0)
        for step in (5 * power, power):
            below, beyond = divmod(top * scale, bottom * step)
            nearest_first = (below, below + 1) if 2 * beyond < bottom * step else (below + 1, below)
            for cut in (steps * step for steps in nearest_first):
                if abs(cut) < 10**308 * scale and above < cut / scale <= up_to:
                    return float(cut / scale)
    return up_to
