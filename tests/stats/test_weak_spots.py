import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from evaldsl.stats.features import Categories, Quantities, passes, roundest_between, take
from evaldsl.stats.features import Test as Is
from evaldsl.stats.fisher import fisher_p
from evaldsl.stats.weak_spots import weak_spots

NIGHT, CAMERA_B = Is("light", "night"), Is("camera", "b")


def columns(random, rows):
    return [
        Categories("light", random.integers(0, 2, rows), ["day", "night"]),
        Categories("camera", random.integers(0, 5, rows), ["a", "b", "c", "d", None]),
        Quantities("age", random.integers(18, 90, rows).astype(float)),
        Quantities("size", np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows))),
    ]


def rows_of(tests, features):
    by_name = {feature.name: feature for feature in features}
    return np.all([passes(test, by_name[test.column]) for test in tests], axis=0)


def planted(seed, *faults, rows=4000):
    """Features, and errors at 5% except in each (tests, rate) fault."""
    random = np.random.default_rng(seed)
    features, rates = columns(random, rows), np.full(rows, 0.05)
    for tests, rate in faults:
        rates[rows_of(tests, features)] = rate
    return features, random.random(rows) < rates


def found(features, wrong):
    return [spot.tests for spot in weak_spots(features, wrong)[0]]


@pytest.mark.parametrize(
    "fault", [(NIGHT, CAMERA_B), (NIGHT,), (NIGHT, Is("size", missing=True)), (Is("age", low=60),)]
)
def test_a_planted_fault_is_all_that_is_reported(fault):
    for seed in range(15):
        assert found(*planted(seed, (fault, 0.35))) == [fault]


def test_a_fault_on_a_range_of_numbers_ranks_first():
    for seed in range(15):
        light, age = found(*planted(seed, ((NIGHT, Is("age", low=65)), 0.35)))[0]
        assert (light, age.column, age.high) == (NIGHT, "age", None)
        assert 60 <= age.low <= 70


def test_a_pair_ranks_first_even_where_it_is_most_of_its_parent():
    for seed in range(15):
        fault = (CAMERA_B, Is("size", missing=True, negated=True))
        assert found(*planted(seed, (fault, 0.6))) == [fault]


def test_separate_and_nested_faults_are_ranked_by_excess_errors():
    old = (Is("camera", missing=True), Is("age", low=60))
    faults = ((NIGHT,), 0.2), ((NIGHT, CAMERA_B), 0.45), (old, 0.4)
    spots, _ = weak_spots(*planted(0, *faults, rows=20_000))
    assert {spot.tests for spot in spots} == {tests for tests, _ in faults}
    assert [spot.excess for spot in spots] == sorted((spot.excess for spot in spots), reverse=True)


def test_a_parent_that_is_only_the_sum_of_two_faults_is_dropped():
    faults = [((NIGHT, Is("camera", camera)), 0.4) for camera in "ab"]
    assert set(found(*planted(0, *faults))) == {tests for tests, _ in faults}


def test_noise_is_quiet_in_95_percent_of_runs():
    assert sum(bool(found(*planted(seed, rows=1500))) for seed in range(200)) <= 10


def test_the_figures_describe_the_rows_that_the_tests_select():
    features, wrong = planted(0, ((NIGHT, Is("size", low=-0.4, high=0.6)), 0.2))
    spots, tried = weak_spots(features, wrong)
    spot, inside = spots[0], rows_of(spots[0].tests, features)
    assert (spot.rows, spot.errors) == (inside.sum(), wrong[inside].sum())
    assert (spot.rest_rows, spot.rest_errors) == ((~inside).sum(), wrong[~inside].sum())
    assert spot.excess == approx(spot.errors - spot.rows * wrong.mean())
    raw = stats.hypergeom.sf(spot.errors - 1, len(wrong), wrong.sum(), spot.rows)
    assert spot.p_value / raw == approx(tried)


def test_neither_the_order_of_rows_nor_of_values_matters():
    features, wrong = planted(0, ((NIGHT, Is("size", low=0.7)), 0.4))
    order = np.random.default_rng(1).permutation(len(wrong))
    shuffled = [take(feature, order) for feature in features]
    shuffled[1] = Categories("camera", 4 - shuffled[1].codes, shuffled[1].values[::-1])
    assert weak_spots(shuffled, wrong[order]) == weak_spots(features, wrong)


def test_identifiers_are_left_out():
    rows = np.arange(1000)
    names = Categories("id", rows, [f"A{row}" for row in rows])
    assert weak_spots([names, Quantities("line", rows + 1.0)], rows < 100) == ([], 0)


def test_a_rare_value_among_a_thousand_is_found():
    random = np.random.default_rng(0)
    shop = Categories("shop", np.arange(40_000) % 1000, [f"s{i:03}" for i in range(1000)])
    wrong = random.random(40_000) < np.where(shop.codes == 900, 0.7, 0.05)
    assert found([shop, *columns(random, 40_000)], wrong) == [(Is("shop", "s900"),)]


def test_a_pair_is_found_among_hundreds_of_columns():
    features, wrong = planted(0, ((NIGHT, CAMERA_B), 0.4))
    random = np.random.default_rng(1)
    noise = [Categories(f"n{i}", random.integers(0, 3, 4000), [*"xyz"]) for i in range(300)]
    assert found([*noise, *features], wrong) == [(NIGHT, CAMERA_B)]


def test_a_rare_nonzero_amount_is_told_from_zero():
    amount = np.where(np.arange(2000) < 60, np.arange(2000) + 0.25, 0.0)
    [[test]] = found([Quantities("amount", amount)], amount > 0)
    assert passes(test, Quantities("amount", amount)).sum() == 60


@pytest.mark.parametrize("rows", [0, 1, 29, 200])
@pytest.mark.parametrize("wrong", [False, True])
def test_odd_inputs_give_nothing(rows, wrong):
    features = columns(np.random.default_rng(0), rows)
    for index, cells in enumerate(([np.nan], [1.0], [-np.inf, np.inf], [-1e308, 1e308])):
        features.append(Quantities(f"odd{index}", np.resize(cells, rows)))
    assert found(features, np.full(rows, wrong)) == found([], np.full(rows, wrong)) == []


@pytest.mark.parametrize(
    "table", [(9, 1, 3, 11), (30, 0, 0, 30), (1, 29, 0, 70), (50_900, 449_100, 50_000, 450_000)]
)
def test_fisher_agrees_with_scipy(table):
    a, b, c, d = table
    expected = stats.fisher_exact([[a, b], [c, d]], alternative="greater").pvalue
    assert fisher_p([a], [a + b], a + c, sum(table))[0] == approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("above", "up_to", "cut"),
    [(64, 65, 65), (61.7, 66.2, 65), (0.2931, 0.3012, 0.3), (-3, 8, 0), (0, 1, 1), (-1.2, -1, -1)],
)
def test_cuts_are_round(above, up_to, cut):
    assert roundest_between(above, up_to) == cut


@settings(derandomize=True, deadline=None)
@given(st.floats(allow_nan=False, max_value=1e308), st.floats(allow_nan=False))
def test_a_cut_always_separates_its_neighbours(above, up_to):
    up_to = max(up_to, math.nextafter(above, math.inf))
    assert above < roundest_between(above, up_to) <= up_to
