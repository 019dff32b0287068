"""The slices of one column that are worth trying, and their row counts, alone and in pairs."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.stats.features import (
    Categories,
    Feature,
    Quantities,
    Test,
    as_stored,
    commonest_codes,
    cut_between,
    is_identifier,
    value_test,
)

Counts = NDArray[np.int64]

_MOST_VALUES_IN_PAIRS = 80
_CUT_SHARES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
# How far each cut may move, as a share of the rows, to land on a round number.
_CUT_LEEWAYS = (0.02, 0.02, 0.045, 0.045, 0.045, 0.045, 0.045, 0.045, 0.045, 0.02, 0.02)


class Slices(NamedTuple):
    """Test `i` selects the rows whose level is in [starts[i], stops[i]).

    Only the first `paired` tests are tried in pairs.
    """

    tests: Sequence[Test]
    levels: NDArray[np.unsignedinteger]
    starts: Counts
    stops: Counts
    paired: int

    def rows_of(self, test: int) -> NDArray[np.bool_]:
        return (self.levels >= int(self.starts[test])) & (self.levels < int(self.stops[test]))

    def within(self, rows: NDArray[np.bool_]) -> "Slices":
        return self._replace(levels=self.levels[rows])

    def counts(self) -> Counts:
        by_level = np.bincount(self.levels, minlength=int(self.stops.max()))
        running = np.concatenate(([0], by_level.cumsum()))
        return running[self.stops] - running[self.starts]

    def for_pairs(self) -> "Slices":
        """Only the paired tests, with all other levels merged so that joint tables stay small."""
        if self.paired == len(self.tests):
            return self
        kept = slice(self.paired)
        levels = np.minimum(self.levels, self.paired).astype(np.uint8)
        return Slices(self.tests[kept], levels, self.starts[kept], self.stops[kept], self.paired)


def fewest_rows(rows: int) -> int:
    """The smallest slice to try. Among a few hundred positives, 30 would hide a real fault."""
    return min(max(rows // 20, 5), 30)


def slices_of(feature: Feature) -> Slices | None:
    """The slices of a column, or None if it has none to try."""
    if is_identifier(feature):
        return None
    found = _by_value(feature) if isinstance(feature, Categories) else _by_range(feature)
    return found if found.tests else None


def joint_counts(first: Slices, second: Slices) -> Counts:
    """How many rows pass each test of `first` together with each of `second`."""
    height, width = int(first.stops.max()) + 1, int(second.stops.max()) + 1
    cells = first.levels * np.uint16(width) + second.levels
    table = np.bincount(cells, minlength=height * width).reshape(height, width)
    running = np.zeros((height + 1, width + 1), dtype=np.int64)
    running[1:, 1:] = table.cumsum(axis=0).cumsum(axis=1)
    bands = running[first.stops] - running[first.starts]
    return bands[:, second.stops] - bands[:, second.starts]


def _by_value(feature: Categories) -> Slices:
    codes = commonest_codes(feature, fewest_rows(len(feature.codes)))
    level_of = np.full(len(feature.values), len(codes), dtype=np.min_scalar_type(len(codes)))
    level_of[codes] = np.arange(len(codes))
    tests = [value_test(feature.name, feature.values[code]) for code in codes]
    starts = np.arange(len(codes))
    paired = min(len(codes), _MOST_VALUES_IN_PAIRS)
    return Slices(tests, level_of[feature.codes], starts, starts + 1, paired)


def _by_range(feature: Quantities) -> Slices:
    """Every run of neighbouring bins, so that a fault wider than one bin is reported whole."""
    values = feature.values
    absent = np.isnan(values)
    cuts = _cuts(np.sort(values)[: len(values) - np.count_nonzero(absent)])
    levels = np.zeros(len(values), dtype=np.uint8)
    for cut in cuts:
        levels += values >= as_stored(cut, values)

    bins = len(cuts) + 1
    edges = [None, *cuts, None]
    spans = [span for span in combinations(range(bins + 1), 2) if span != (0, bins)]
    # Open ranges come first, so that the simpler of two equal slices wins.
    spans.sort(key=lambda span: span[0] > 0 and span[1] < bins)
    tests = [Test(feature.name, low=edges[start], high=edges[stop]) for start, stop in spans]
    if absent.any():
        levels[absent] = bins
        spans += [(bins, bins + 1), (0, bins)]
        tests += [Test(feature.name, missing=True, negated=negated) for negated in (False, True)]
    starts, stops = np.array(spans, dtype=np.int64).reshape(-1, 2).T
    return Slices(tests, levels, starts, stops, len(tests))


def _cuts(ordered: NDArray[np.floating]) -> list[float]:
    """Round numbers near the quantiles of sorted values, no two of which split them alike."""
    rises = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
    leeways = [0] * len(rises)
    if len(rises) > len(_CUT_SHARES):
        targets = np.array(_CUT_SHARES) * len(ordered)
        after = np.clip(np.searchsorted(rises, targets), 1, len(rises) - 1)
        rises = rises[after - (targets - rises[after - 1] < rises[after] - targets)]
        leeways = [int(share * len(ordered)) for share in _CUT_LEEWAYS]
    by_position = {}
    for rise, leeway in zip(rises, leeways, strict=True):
        low, high = ordered[np.clip([rise - 1 - leeway, rise + leeway], 0, len(ordered) - 1)]
        if low == ordered[rise - 1] or high == ordered[rise]:
            # A value that very many rows share, such as an amount of 0, is cut off cleanly.
            low, high = ordered[rise - 1], ordered[rise]
        cut = cut_between(low, high)
        by_position[int(np.searchsorted(ordered, as_stored(cut, ordered)))] = cut
    return sorted(by_position.values())
