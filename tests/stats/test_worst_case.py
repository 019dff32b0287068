import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from evaldsl.stats.paired import PairedBounds
from evaldsl.stats.proportion import F1Bounds, ProportionBounds
from evaldsl.stats.worst_case import worst_case_bounds


def bound(formula, counts):
    def statistic(weights):
        return lambda extra: formula(*(own + extra.get(i, 0) for i, own in enumerate(weights)))

    with np.errstate(divide="ignore", invalid="ignore"):
        return worst_case_bounds(counts, statistic)


def mcc(tp, fn, fp, tn):
    return (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))


def kappa(tp, fn, fp, tn):
    return 2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))


def macro_recall(*cells):
    return np.mean([a / (a + b) for a, b in zip(cells[::2], cells[1::2], strict=True)], axis=0)


@pytest.mark.parametrize(
    ("formula", "lower", "upper"),
    [
        (mcc, 0.559, 0.849),
        (kappa, 0.544, 0.845),
        (lambda tp, fn, fp, tn: macro_recall(tp, fn, tn, fp), 0.804, 0.951),
    ],
)
def test_reference_values(formula, lower, upper):
    bounds = bound(formula, [18, 2, 8, 72])
    assert (bounds.lower(0.05), bounds.upper(0.05)) == approx((lower, upper), abs=0.005)


@pytest.mark.parametrize("table", [(18, 2, 8, 72), (29, 0, 0, 1), (1, 4, 0, 0), (10**9, 7, 3, 0)])
@pytest.mark.parametrize("more_cells", [(), (4, 0, 9)])
def test_it_reproduces_the_exact_bounds(table, more_cells):
    tp, fn, fp, _ = table
    cells = (*table, *more_cells)
    for formula, exact in [
        (lambda tp, fn, *_: tp / (tp + fn), ProportionBounds(tp, tp + fn)),
        (lambda tp, fn, fp, *_: 2 * tp / (2 * tp + fn + fp), F1Bounds(tp, fn + fp)),
        (lambda *all: (all[1] - all[2]) / sum(all), PairedBounds(fn, fp, sum(cells))),
    ]:
        drawn = bound(formula, cells)
        assert drawn.p_at_most(exact.lower(0.05)) == approx(0.05, abs=0.005)
        if exact.upper(0.05) < 1:
            assert drawn.p_at_least(exact.upper(0.05)) == approx(0.05, abs=0.005)


@pytest.mark.parametrize("classes", [2, 3, 5, 10, 30])
def test_one_right_row_a_class_proves_no_more_than_that_many_right_rows(classes):
    exact = ProportionBounds(classes, classes)
    assert bound(macro_recall, [1, 0] * classes).p_at_most(exact.lower(0.05)) >= 0.045


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.integers(1, 500), min_size=4, max_size=4), st.floats(0.001, 0.4))
def test_bounds_and_p_values_agree(counts, alpha):
    bounds = bound(mcc, counts)
    lower, upper = bounds.lower(alpha), bounds.upper(alpha)
    assert bounds.p_at_most(math.nextafter(lower, -2)) <= alpha < bounds.p_at_most(lower)
    assert bounds.p_at_least(math.nextafter(upper, 2)) <= alpha < bounds.p_at_least(upper)


def test_it_is_reproducible():
    assert bound(mcc, [5, 1, 2, 9]).lower(0.05) == bound(mcc, [5, 1, 2, 9]).lower(0.05)


def test_undefined_draws_count_as_the_worst():
    bounds = bound(mcc, [5, 0, 0, 0])
    assert (bounds.lower(0.05), bounds.upper(0.05)) == (-math.inf, math.inf)
    assert bounds.p_at_most(-1) == bounds.p_at_least(1) == 1


def test_draws_never_claim_certainty():
    bounds = bound(mcc, [1000, 1, 1, 1000])
    assert 0 < bounds.p_at_most(0) < 1e-4
    assert bounds.lower(1e-9) == -math.inf
