import math

import numpy as np
import pytest
from scipy import integrate, stats

from evaldsl.stats.anytime import AnytimeBounds, anytime_sample_rows, successes_needed
from evaldsl.stats.proportion import ProportionBounds


@pytest.mark.parametrize(("k", "n", "limit"), [(43, 43, 0.9), (19, 20, 0.6), (285, 300, 0.9)])
def test_the_evidence_is_the_mean_likelihood_ratio(k, n, limit):
    def ratio(rate):
        return stats.binom.pmf(k, n, rate) / stats.binom.pmf(k, n, limit)

    evidence = integrate.quad(ratio, limit, 1)[0] / (1 - limit)
    assert AnytimeBounds(k, n).p_at_most(limit) == pytest.approx(1 / evidence)
    assert AnytimeBounds(n - k, n).p_at_least(1 - limit) == pytest.approx(1 / evidence)


@pytest.mark.parametrize(("k", "n"), [(0, 9), (9, 9), (1, 1), (45, 50), (3, 10**9), (10**8, 10**9)])
def test_the_bounds_are_wider_than_for_one_look(k, n):
    bounds, once = AnytimeBounds(k, n), ProportionBounds(k, n)
    assert 0 <= bounds.lower(0.05) <= once.lower(0.05)
    assert 1 >= bounds.upper(0.05) >= once.upper(0.05)
    if k:
        assert bounds.p_at_most(bounds.lower(0.05)) == pytest.approx(0.05, rel=1e-4)


@pytest.mark.parametrize("limit", [0.1, 0.5, 0.9, 0.99])
def test_a_look_after_every_row_approves_at_most_alpha(limit):
    unapproved = np.ones(1)  # the chance of each count of successes, with no pass so far
    for needed in successes_needed(np.arange(1.0, 1501), limit, 0.05):
        unapproved = np.convolve(unapproved, [1 - limit, limit])[: int(needed)]
    assert 0.01 < 1 - unapproved.sum() <= 0.05


@pytest.mark.parametrize(("rate", "limit"), [(0.95, 0.9), (1, 0.9), (0.8, 0.5), (0.2, 0.01)])
def test_the_power_stays_up_from_the_planned_size(rate, limit):
    rows = anytime_sample_rows(rate, limit, 0.05)
    sizes = np.arange(rows - 1.0, 3 * rows)
    power = stats.binom.sf(successes_needed(sizes, limit, 0.05) - 1, sizes, rate)
    assert power[0] < 0.8 <= power[1:].min()


def test_limits_at_the_ends():
    bounds = AnytimeBounds(5, 5)
    assert [bounds.p_at_most(limit) for limit in (-1, 0, 1, math.inf)] == [0, 0, 1, 1]
    assert anytime_sample_rows(0.9, 0.9, 0.05) is None
    assert anytime_sample_rows(0.5000001, 0.5, 0.05) is None
