"""Proportions, F1 and paired differences against published values and other libraries."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import integrate, special, stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

from evaldsl.stats.paired import PairedBounds
from evaldsl.stats.proportion import F1Bounds, ProportionBounds, p_at_most

seeded = settings(derandomize=True, deadline=None, max_examples=60)
counts = st.integers(0, 40) | st.integers(0, 10**9)
alphas = st.floats(1e-5, 0.5)


@pytest.mark.parametrize(
    ("bounds", "lower", "upper"),
    [
        (ProportionBounds(18, 20), 0.717381, 0.981935),
        (ProportionBounds(60, 100), 0.512976, 0.682474),
        (ProportionBounds(29, 29), 0.901855, 1),
        (ProportionBounds(0, 29), 0, 1 - 0.901855),
        (ProportionBounds(0, 0), 0, 1),
        (F1Bounds(18, 10), 0.639475, 0.883778),
    ],
)
def test_reference_values(bounds, lower, upper):
    assert (bounds.lower(0.05), bounds.upper(0.05)) == approx((lower, upper), abs=1e-6)


@seeded
@given(st.integers(0, 300), st.integers(1, 300), st.floats(0.01, 0.99))
def test_proportions_agree_with_scipy_and_statsmodels(successes, failures, limit):
    trials = successes + failures
    bounds = ProportionBounds(successes, trials)
    interval = proportion_confint(successes, trials, alpha=0.1, method="beta")
    assert (bounds.lower(0.05), bounds.upper(0.05)) == approx(interval)
    assert bounds.p_at_most(limit) == approx(stats.binom.sf(successes - 1, trials, limit))
    assert bounds.p_at_least(limit) == approx(stats.binom.cdf(successes, trials, limit))


@pytest.mark.parametrize("successes", [999, 1000])
def test_a_thousand_in_a_billion_is_bounded_like_a_poisson_count(successes):
    bounds = ProportionBounds(successes, 10**9)
    assert bounds.lower(0.05) * 1e9 == approx(stats.gamma.ppf(0.05, successes), rel=1e-5)
    assert bounds.upper(0.05) * 1e9 == approx(stats.gamma.ppf(0.95, successes + 1), rel=1e-5)


@seeded
@given(counts, counts, counts, alphas)
def test_bounds_and_p_values_agree(a, b, c, alpha):
    for bounds in ProportionBounds(a, a + b), F1Bounds(a, b), PairedBounds(a, b, a + b + c):
        lower, upper = bounds.lower(alpha), bounds.upper(alpha)
        assert lower <= upper
        assert bounds.p_at_most(lower - 1e-9) <= alpha * (1 + 1e-4)
        assert bounds.p_at_most(lower + 1e-9) >= alpha * (1 - 1e-4)
        assert bounds.p_at_least(upper + 1e-9) <= alpha * (1 + 1e-4)
        assert bounds.p_at_least(upper - 1e-9) >= alpha * (1 - 1e-4)


@pytest.mark.parametrize("bounds", [ProportionBounds(5, 5), F1Bounds(0, 5), PairedBounds(5, 0, 5)])
def test_limits_outside_the_range(bounds):
    assert [bounds.p_at_most(limit) for limit in (-3, 1, 2, 3)] == [0, 1, 1, 1]
    assert [bounds.p_at_least(limit) for limit in (-3, -1, 2, 3)] == [1, 1, 0, 0]


@pytest.mark.parametrize(("positives", "misses"), [(28, -1), (29, 0), (100, 4), (300, 21)])
def test_misses_allowed_for_a_recall_of_90_percent(positives, misses):
    caught = np.arange(positives + 1)
    shown = p_at_most(caught, np.full(positives + 1, positives), 0.9) <= 0.05
    assert shown.sum() - 1 == misses


@pytest.mark.parametrize("limit", [0, 0.4, 1])
def test_many_proportions_at_once(limit):
    successes, trials = np.array([0, 0, 3, 7]), np.array([0, 5, 7, 7])
    singly = [ProportionBounds(*x).p_at_most(limit) for x in zip(successes, trials, strict=True)]
    assert p_at_most(successes, trials, limit) == approx(singly)


def test_paired_reference_value():
    bounds = PairedBounds(6, 16, 161)
    assert (bounds.lower(0.025), bounds.upper(0.025)) == approx((-0.12680, 0.00061), abs=1e-5)


@pytest.mark.parametrize(("fixed", "broke"), [(16, 6), (5, 0), (300, 250)])
@pytest.mark.parametrize("unchanged", [0, 100, 10**9])
def test_paired_is_exact_mcnemar_at_zero(fixed, broke, unchanged):
    bounds = PairedBounds(fixed, broke, fixed + broke + unchanged)
    two_sided = mcnemar([[unchanged, fixed], [broke, 0]], exact=True).pvalue
    assert bounds.p_at_most(0) == approx(two_sided / 2)
    assert bounds.p_at_most(1e-18) == approx(two_sided / 2, rel=1e-5)


@pytest.mark.parametrize(
    ("fixed", "broke", "rows"),
    [(1, 0, 2), (1, 1, 5), (9, 0, 10), (40, 0, 100), (2, 60, 90), (3, 1000, 10**9), (5, 2, 10**9)],
)
def test_paired_matches_adaptive_integration(fixed, broke, rows):
    lower = PairedBounds(fixed, broke, rows).lower(0.05)

    def below_given_fixed(quantile):
        # Unlike the code under test, this conditions on the weight of the fixed rows.
        weight = special.betaincinv(fixed, rows - fixed + 1, quantile)
        needed = np.clip((weight - lower) / (1 - weight), 0, 1)
        return 1 - special.betainc(broke + 1, rows - fixed - broke, needed)

    chance = integrate.quad(below_given_fixed, 0, 1, points=[0.025, 0.05, 0.1], limit=200)[0]
    assert chance == approx(0.05, abs=1e-5)


def test_paired_with_no_disagreement_allows_for_one_unseen():
    unseen = ProportionBounds(0, 100).upper(0.05)
    bounds = PairedBounds(0, 0, 100)
    assert (bounds.lower(0.05), bounds.upper(0.05)) == approx((-unseen, unseen))


@pytest.mark.parametrize("rows", [5, 12])
def test_paired_never_approves_over_5_percent_on_the_limit(rows):
    tables = [(b, c, rows - b - c) for b in range(rows + 1) for c in range(rows + 1 - b)]
    lowers = np.array([PairedBounds(b, c, rows).lower(0.05) for b, c, _ in tables])
    for chances in np.random.default_rng(0).dirichlet([0.5] * 3, 300):
        approved = lowers > chances[0] - chances[1]
        assert stats.multinomial.pmf(tables, rows, chances) @ approved <= 0.05


def test_impossible_counts_are_refused():
    with pytest.raises(ValueError, match="not a proportion"):
        ProportionBounds(3, 2)
    with pytest.raises(ValueError, match="do not fit"):
        PairedBounds(2, 2, 3)


def test_importing_loads_neither_scipy_nor_scikit_learn():
    modules = "auc, calibration, more_rows, paired, stand_ins, weak_spots, worst_case"
    code = f"import sys; from evaldsl.stats import {modules}"
    code += "; sys.exit('scipy' in sys.modules or 'sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
