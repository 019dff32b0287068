"""The calibration error that chance alone produces."""

import numpy as np
from numpy.typing import NDArray

_BLOCK = 1 << 16


def chance_ece(scores: NDArray[np.floating], bins: int) -> float:
    """The ECE that a perfectly calibrated model with these scores shows on average.

    Each bin's positives are taken as binomial with the right mean and variance, which is exact
    where the bin's scores are equal. Unlike a normal curve, it holds for scores near 0 and 1.
    """
    from scipy.special import gammaln, xlog1py, xlogy

    rows, positives, variance = _sums_by_bin(scores, bins)
    rarer = np.minimum(positives, rows - positives)
    uncertain = (variance > 0) & (rarer > 0)
    if not uncertain.any():
        return 0.0
    mean = rarer[uncertain]
    rate = np.clip(1 - variance[uncertain] / mean, 1e-9, 1 - 1e-9)
    trials = mean / rate
    # De Moivre's closed form for a binomial's mean absolute deviation.
    above = np.floor(mean) + 1
    log_ways = gammaln(trials + 1) - gammaln(above + 1) - gammaln(trials - above + 1)
    log_chance = log_ways + xlogy(above, rate) + xlog1py(trials - above + 1, -rate)
    deviation = np.minimum(2 * above * np.exp(log_chance), np.sqrt(variance[uncertain]))
    return float(deviation.sum() / len(scores))


def _sums_by_bin(scores: NDArray[np.floating], bins: int) -> NDArray[np.float64]:
    sums = np.zeros((3, bins))
    for start in range(0, len(scores), _BLOCK):
        block = np.asarray(scores[start : start + _BLOCK], dtype=np.float64)
        # Bins are closed on the right; the nudge keeps 0.07 × 100 from landing just above 7.
        index = np.clip(np.ceil(block * bins * (1 - 1e-15)).astype(np.intp) - 1, 0, bins - 1)
        for total, weights in zip(sums, (None, block, block * (1 - block)), strict=True):
            total += np.bincount(index, weights, minlength=bins)
    return sums
