import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evaldsl.messages import verbatim
from evaldsl.stats.means import bounds_of_values

SHARES = st.lists(st.integers(0, 20).map(lambda step: step / 20), min_size=1, max_size=40)


def bounds(values):
    return bounds_of_values(np.array(values, float), (0, 1), verbatim(""))


@given(st.integers(1, 300), st.integers(1, 300), st.sampled_from([0.05, 0.001]))
def test_zeros_and_ones_give_clopper_pearson(ones, zeros, alpha):
    found = bounds([1] * ones + [0] * zeros)
    assert found.lower(alpha) == pytest.approx(stats.beta.ppf(alpha, ones, zeros + 1))
    assert found.upper(alpha) == pytest.approx(stats.beta.ppf(1 - alpha, ones + 1, zeros))


@pytest.mark.parametrize("shape", [(1, 1), (8, 1), (1, 12)])
def test_the_fit_is_close_to_gaffkes_own_bound(shape):
    random = np.random.default_rng(1)
    values = random.beta(*shape, 30)
    draws = random.dirichlet(np.ones(31), 100_000) @ np.append(values, 0)
    assert bounds(values).lower(0.05) == pytest.approx(np.quantile(draws, 0.05), abs=0.002)


@given(SHARES, st.sampled_from([0.2, 0.05, 0.004]))
def test_the_p_value_is_the_error_rate_of_the_bound(values, alpha):
    found = bounds(values)
    assert 0 <= found.lower(alpha) <= np.mean(values) <= found.upper(alpha) <= 1
    if found.lower(alpha) > 1e-6:
        assert found.p_at_most(found.lower(alpha)) == pytest.approx(alpha, rel=1e-5)
    if found.upper(alpha) < 1 - 1e-6:
        assert found.p_at_least(found.upper(alpha)) == pytest.approx(alpha, rel=1e-5)


def test_a_planned_sample_passes_about_four_times_in_five():
    random = np.random.default_rng(2)
    size = bounds(random.beta(5, 2, 100_000)).planned_size(0.68, True, 0.05)
    passes = [bounds(random.beta(5, 2, size)).p_at_most(0.68) <= 0.05 for _ in range(500)]
    assert 0.76 < np.mean(passes) < 0.9
    assert bounds([0.5, 0.6]).planned_size(0.68, True, 0.05) is None
