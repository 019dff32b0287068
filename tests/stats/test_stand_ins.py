import sys

import numpy as np
import pytest
from pytest import approx

from evaldsl.stats.features import Categories, Quantities, passes
from evaldsl.stats.features import Test as Is
from evaldsl.stats.stand_ins import fit_stand_ins

ROWS = 2000


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def features(random):
    size = np.where(random.random(ROWS) < 0.2, np.nan, random.normal(size=ROWS))
    return [
        Categories("light", random.integers(0, 4, ROWS), ["day", "dusk", "night", None]),
        Quantities("age", random.integers(18, 90, ROWS).astype(float)),
        Quantities("size", size),
    ]


def flags(flagged):
    return Categories("prediction", flagged.astype(int), ["pass", "review"])


def rows_of(rule, features):
    by_name = {feature.name: feature for feature in features}
    tested = (passes(test, by_name[test.column]) for test in rule.tests)
    return np.all([np.ones(ROWS, dtype=bool), *tested], axis=0)


def test_a_known_rule_is_recovered(features):
    light, age, _ = features
    flagged = (light.codes == 2) & (age.values >= 65)
    result = fit_stand_ins(features, flags(flagged))
    assert result.held_out_rows == 600
    assert result.tree.fidelity == (1, 1, None)
    [rule] = [rule for rule in result.tree.rules if rule.output == "review"]
    assert set(rule.tests) == {Is("light", "night"), Is("age", low=65)}
    assert (rule.rows, rule.purity) == (flagged.sum(), 1)
    assert result.tree.rule_for(features, int(flagged.argmax())) == rule
    strongest = result.linear.sum.weights[:2]
    assert {(each.column, each.test) for each in strongest} == {
        ("age", None),
        ("light", Is("light", "night")),
    }
    assert all(each.output == "review" and each.weight > 0 for each in strongest)


@pytest.mark.parametrize("rate", [0.05, 0.5])
def test_random_flags_are_declined(features, random, rate):
    result = fit_stand_ins(features, flags(random.random(ROWS) < rate))
    assert not result.tree.fidelity.faithful
    assert not result.linear.fidelity.faithful


def test_random_numbers_are_declined(features, random):
    result = fit_stand_ins(features, Quantities("score", random.random(ROWS)))
    assert not result.tree.fidelity.faithful
    assert not result.linear.fidelity.faithful


def test_a_linear_score_is_recovered(features, random):
    score = 1e9 - 3 * features[1].values + random.normal(size=ROWS)
    result = fit_stand_ins(features, Quantities("score", score))
    assert result.linear.fidelity.r2 > 0.99
    assert result.linear.sum.weights[0][:4] == ("age", None, None, approx(-3, abs=0.01))
    assert result.tree.fidelity.faithful
    assert result.tree.rule_for(features, 0).output == approx(score[0], abs=25)


@pytest.mark.parametrize(
    "rule",
    [
        lambda light, size: np.isnan(size),
        lambda light, size: ~(size < 0.5),
        lambda light, size: size >= 0.5,
        lambda light, size: ~(np.abs(size) > 1),
        lambda light, size: light == 3,
        lambda light, size: (light >= 2) & ~(size > 0),
        lambda light, size: (light != 0) & (size > 0),
    ],
)
def test_the_rules_are_true_to_missing_values(features, rule):
    flagged = rule(features[0].codes, features[2].values)
    tree = fit_stand_ins(features, flags(flagged)).tree
    selected = [rows_of(each, features) for each in tree.rules]
    assert (np.sum(selected, axis=0) == 1).all()
    assert [each.rows for each in tree.rules] == [rows.sum() for rows in selected]
    assert min(each.purity for each in tree.rules) > 0.98


@pytest.mark.parametrize("seed", range(10))
def test_every_row_has_one_rule_whatever_the_tree(features, seed):
    random = np.random.default_rng(seed)
    light, _, size = features
    bands = np.where(np.isnan(size.values), 3, np.digitize(size.values, [-0.5, 0.5]))
    output = Quantities("score", random.normal(size=(4, 4))[light.codes, bands])
    tree = fit_stand_ins(features, output).tree
    assert (np.sum([rows_of(rule, features) for rule in tree.rules], axis=0) == 1).all()


def test_three_classes(features):
    bands = np.digitize(features[1].values, [40, 65])
    result = fit_stand_ins(features, Categories("band", bands, ["青", "中", "老"]))
    assert {rule.output: rule.tests for rule in result.tree.rules} == {
        "青": (Is("age", high=40),),
        "中": (Is("age", low=40, high=65),),
        "老": (Is("age", low=65),),
    }
    assert result.linear.fidelity.faithful


def test_large_and_infinite_values(random):
    seconds = 1.8e9 + random.integers(0, 20, ROWS)
    wild = np.resize([np.inf, -np.inf, 1e300, -1e300, 0.0], ROWS)
    features = [Quantities("time", seconds), Quantities("wild", wild)]
    tree = fit_stand_ins(features, flags(seconds >= 1.8e9 + 7)).tree
    assert tree.rules[1].tests == (Is("time", low=1.8e9 + 7),)


def test_it_is_reproducible(features, random):
    output = flags(features[1].values + random.normal(0, 10, ROWS) > 50)
    one, other = fit_stand_ins(features, output), fit_stand_ins(features, output)
    assert (one.tree, one.linear.sum.weights) == (other.tree, other.linear.sum.weights)


@pytest.mark.parametrize(
    ("column", "output", "reason"),
    [
        (np.arange(20) % 3, flags(np.arange(20) < 9), "only 20"),
        (np.arange(0), flags(np.arange(0)), "only 0"),
        (np.arange(99) % 3, Quantities("score", np.full(99, np.nan)), "only 0"),
        (np.arange(99) % 3, flags(np.zeros(99)), "same output"),
        (np.arange(99), flags(np.arange(99) < 9), "no other column"),
        (np.ones(99), flags(np.arange(99) < 9), "no other column"),
        (np.arange(99) % 3, Categories("p", np.arange(99), list(map(str, range(99)))), "classes"),
    ],
)
def test_what_cannot_be_explained_says_why(column, output, reason):
    result = fit_stand_ins([Quantities("x", column.astype(float))], output)
    assert (result.tree, result.linear) == (None, None)
    assert reason in str(result.cannot)


def test_without_scikit_learn(features, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.tree", None)
    with pytest.raises(ImportError):
        fit_stand_ins(features, flags(features[1].values > 50))
