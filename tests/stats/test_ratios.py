import numpy as np
import pytest
from scipy.stats import beta

from evaldsl.messages import verbatim
from evaldsl.stats.ratios import ratio_sum_bounds


@pytest.mark.parametrize("size", [1, 7])
def test_units_that_are_all_or_nothing_give_clopper_pearson(size):
    sums = np.array([[[size, 0], [size, size]]], float)
    bounds = ratio_sum_bounds(sums, np.array([45.0, 5.0]), [1.0], size, verbatim(""))
    assert bounds.lower(0.05) == pytest.approx(beta.ppf(0.05, 45, 6), abs=0.003)
    assert bounds.upper(0.05) == pytest.approx(beta.ppf(0.95, 46, 5), abs=0.003)


def test_equal_models_are_not_proved_equal():
    sums = np.array([[[2, 1], [2, 2]]] * 2, float)
    bounds = ratio_sum_bounds(sums, np.array([40.0, 10.0]), [1.0, -1.0], 2, verbatim(""))
    assert bounds.lower(0.05) == pytest.approx(-beta.ppf(0.95, 1, 50), abs=0.003)
