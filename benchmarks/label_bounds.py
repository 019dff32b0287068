"""How often the 95% bounds on micro F1, and on two models' difference, miss the true value."""

import numpy as np

from evaldsl.messages import verbatim
from evaldsl.stats.means import ratio_bounds
from evaldsl.stats.ratios import ratio_sum_bounds

_TRIALS = {"one model": 2000, "difference": 200}
# The mean number of labels, the share of rows that go wrong as a whole, and of single labels.
_KINDS = {
    "independent": (3, 0.0, 0.1),
    "together": (3, 0.1, 0.0),
    "rare and large": (8, 0.02, 0.01),
}


def _rows(random, size, labels, whole, single):
    """Each model's numerator and denominator for each row. The second misses twice as much."""
    true, hardness = random.geometric(1 / (labels + 1), size) - 1, random.random(size)
    sums = []
    for worse in (1, 2):
        tp = random.binomial(true, 1 - single * worse) * (hardness >= whole * worse)
        sums.append([2 * tp, tp + true + random.poisson(single, size)])
    return np.array(sums, float)


def _bounds(what, sums):
    largest, method = sums[:, 1].max(), verbatim("")
    if what == "difference":
        return ratio_sum_bounds(sums, np.ones(sums.shape[2]), [1, -1], largest, method)
    tops, bottoms = sums[0][:, sums[0, 1] > 0]
    return ratio_bounds(tops, bottoms, bottoms.max(), (0, 1), method)


if __name__ == "__main__":
    random = np.random.default_rng(1)
    for what, trials in _TRIALS.items():
        for name, kind in _KINDS.items():
            totals = _rows(random, 2_000_000, *kind).sum(axis=2)
            one, other = totals[:, 0] / totals[:, 1]
            true = one - other if what == "difference" else one
            for size in (20, 100):
                found = (_bounds(what, _rows(random, size, *kind)) for _ in range(trials))
                misses = [(each.lower(0.05) > true, each.upper(0.05) < true) for each in found]
                low, high = np.mean(misses, axis=0)
                print(f"{what}, {name}, {size} rows: lower {low:.1%}, upper {high:.1%}", flush=True)
