import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from evaldsl.stats.more_rows import best_case_rows, fresh_sample_rows

seeded = settings(derandomize=True, deadline=None, max_examples=60)
alphas = st.sampled_from([0.2, 0.05, 0.01, 0.001])


def power(sizes, rate, limit, alpha):
    return stats.binom.sf(stats.binom.isf(alpha, sizes, limit), sizes, rate)


def test_reference_values():
    assert best_case_rows(18, 20, 0.9, 0.05) == 41
    assert best_case_rows(28, 28, 0.9, 0.05) == 1
    assert best_case_rows(29, 29, 0.9, 0.05) == 0
    assert fresh_sample_rows(0.95, 0.9, 0.05) == 203
    assert fresh_sample_rows(1.0, 0.9, 0.05) == 29


@seeded
@given(st.integers(0, 10**6), st.integers(0, 10**6), st.floats(0.01, 0.999), alphas)
def test_the_best_case_is_the_fewest_rows_that_show_the_limit(successes, failures, limit, alpha):
    more = best_case_rows(successes, successes + failures, limit, alpha)
    p_values = stats.binom.sf(
        [successes + more - 1, successes + more - 2],
        [successes + failures + more, successes + failures + more - 1],
        limit,
    )
    assert p_values[0] <= alpha
    assert more == 0 or p_values[1] > alpha


@seeded
@given(st.floats(0.02, 0.99), st.floats(0.15, 0.999), alphas)
def test_power_dips_below_80_percent_just_before_and_never_after(limit, headroom, alpha):
    rate = limit + headroom * (1 - limit)
    rows = fresh_sample_rows(rate, limit, alpha)
    assert power(np.arange(rows, rows + 400), rate, limit, alpha).min() >= 0.8
    assert rows == 1 or rows > 10_000 or power(rows - 1, rate, limit, alpha) < 0.8


def test_a_large_sample_is_only_slightly_overestimated():
    rows = fresh_sample_rows(0.905, 0.9, 0.05)
    assert power(np.arange(rows, rows + 500), 0.905, 0.9, 0.05).min() >= 0.8
    assert power(np.arange(int(0.98 * rows), rows), 0.905, 0.9, 0.05).min() < 0.8


@pytest.mark.parametrize("rate", [0.8, 0.9, 0.9 + 1e-12])
def test_no_sample_is_enough(rate):
    assert fresh_sample_rows(rate, 0.9, 0.05) is None


def test_perfection_can_never_be_shown():
    assert best_case_rows(5, 5, 1.0, 0.05) is None
