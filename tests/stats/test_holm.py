import math

from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from statsmodels.stats.multitest import multipletests

from evaldsl.stats.holm import holm, holm_adjusted


# Few examples, since statsmodels collects garbage on every call.
@settings(derandomize=True, deadline=None, max_examples=8)
@given(st.lists(st.floats(0, 0.2), min_size=3, max_size=12))
def test_it_agrees_with_statsmodels(p_values):
    assert holm_adjusted(p_values) == approx(multipletests(p_values, method="holm")[1])


def test_it_stops_at_the_first_result_that_is_not_shown():
    assert holm([0.04, 0.001, 0.03], 0.05) == [False, True, False]
    assert holm([0.04, 0.001, 0.02], 0.05) == [True, True, True]


def test_each_result_has_its_own_level():
    assert holm([0.01, 0.04], [0.01, 0.05]) == [False, True]


def test_tests_that_are_not_given_still_count():
    assert holm_adjusted([0.002, 0.001], tests=10) == approx([0.018, 0.01])


def test_nothing_and_not_a_number():
    assert holm([], 0.05) == holm([], []) == []
    assert holm([math.nan, 0.001], 0.05) == [False, True]
