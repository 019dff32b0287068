"""The bounds for means and subjects, written out plainly from their definitions."""

import numpy as np
from scipy import optimize, stats

from tests.helpers import run, write


def q(distances, alpha=0.05):
    y = np.append(np.asarray(distances, float), 0)
    size, m = len(y), y.mean()
    if not y.any():
        return 0
    v = ((y - m) ** 2).sum() / (size * (size + 1))
    k = 2 * ((y - m) ** 3).sum() / (size * (size + 1) * (size + 2))
    if k * m >= 2 * v * v:
        return stats.gamma.ppf(alpha, m * m / v, scale=v / m)
    top = (4 * m * v * v - k * (m * m - v)) / (2 * v * v - k * m)
    s = m * (top - m) / v - 1
    return top * stats.beta.ppf(alpha, s * m / top, s * (top - m) / top)


def of_rows(values, low, high, alpha=0.05):
    return low + q(values - low, alpha), high - q(high - values, alpha)


def of_subjects(values, subjects, low, high, weights=None, largest=None, alpha=0.05):
    codes = np.unique(subjects, return_inverse=True)[1]
    weights = np.ones(len(codes)) if weights is None else weights
    sizes = np.bincount(codes, weights)
    largest = largest or sizes.max()

    def reach(distances):
        totals = np.bincount(codes, weights * distances)

        def room(limit):
            return q(totals - limit * sizes + limit * largest, alpha) - limit * largest

        return optimize.brentq(room, 1e-9, high - low, xtol=1e-13) if totals.any() else 0

    return low + reach(values - low), high - reach(high - values)


def table(folder, name="rows.csv", **columns):
    lines = (",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    return write(folder / name, "\n".join([",".join(columns), *lines, ""]))


def results(spec, data, **options):
    findings = run(spec, data, **options)
    assert findings.verdict != "error", findings.diagnostics
    return findings.models[0].results


def bounds(spec, data, **options):
    (result,) = results(f"{spec} at 95% confidence", data, **options)
    return result.confidence.bounds


def refusal(spec, data):
    findings = run(spec, data)
    assert findings.verdict == "error"
    return findings.diagnostics[0]
