"""`weak_spots` and `explanation`, and that the conditions they print can be pasted."""

import re

import numpy as np
import pytest

from tests.helpers import in_english, run, shown

ROWS = 1500


def described(seed=0):
    random = np.random.default_rng(seed)
    return random, {
        "id": [f"A{row}" for row in range(ROWS)],
        "camera": random.choice(["a", 'the "b"', "c"], ROWS),
        "light level": random.choice(["day", "night"], ROWS),
        "age": np.where(random.random(ROWS) < 0.1, np.nan, random.integers(18, 90, ROWS)),
        "blur": (random.integers(0, 10, ROWS) / 10).astype(np.float32),
        "taken": (np.datetime64("2026-01-01") + random.integers(0, 120, ROWS)).astype(str),
    }


def erring(fault, seed=0):
    random, table = described(seed)
    truth = random.integers(0, 2, ROWS)
    wrong = random.random(ROWS) < np.where(fault(table), 0.7, 0.05)
    return table | {"truth": truth, "prediction": truth ^ wrong}


def views(spec, table):
    findings = run(spec, table, judging=False)
    assert findings.verdict is None, findings.diagnostics
    return list(map(in_english, findings.models[0].shown))


FAULTS = {
    'camera == "the ""b""" and `light level` == "night"': lambda t: (
        (t["camera"] == 'the "b"') & (t["light level"] == "night")
    ),
    "age is missing": lambda t: np.isnan(t["age"]),
    "blur >= 0.8": lambda t: t["blur"] > 0.75,
    "blur < 0.7": lambda t: t["blur"] < 0.65,
    'month(taken) == "2026-03"': lambda t: np.char.startswith(t["taken"], "2026-03"),
}


@pytest.mark.parametrize("condition", FAULTS)
def test_a_planted_fault_comes_first_and_can_be_pasted(condition):
    table = erring(FAULTS[condition])
    (spots,) = shown("show weak_spots", table)
    assert spots[0][0] == condition
    for text, rows, errors, *_ in spots:
        assert shown(f"show n[{text}], errors[{text}]", table) == [rows, errors]


@pytest.mark.parametrize(
    "view",
    [
        "weak_spots[age > 30 or age is missing]",
        "weak_spots for each camera",
        "weak_spots for each bins(age, [50]) where n > 300",
        "weak_spots for each month(taken)",
    ],
)
def test_the_suggested_gate_keeps_the_views_own_rows(view):
    table = erring(FAULTS["blur >= 0.8"])
    for found in views(f"show {view}", table):
        gate = re.search(r"require (.*) <= …", found.remarks[-1])[1]
        assert shown(f"show {gate}", table) == [found.rows[0][3]]


def test_noise_has_no_weak_spots():
    found = [shown("show weak_spots", erring(lambda t: False, seed))[0] for seed in range(10)]
    assert sum(map(bool, found)) <= 1


def test_a_regressions_weak_spot():
    random, table = described()
    truth = random.normal(20, 5, ROWS)
    spread = np.where(table["camera"] == "a", 5, 1)
    table |= {"truth": truth, "prediction": random.normal(truth, spread)}
    assert shown("show weak_spots", table)[0][0][0] == 'camera == "a"'


def test_a_known_rule_is_recovered_and_can_be_pasted():
    _, table = described()
    table["prediction"] = np.where((table["blur"] > 0.75) & (table["camera"] == "a"), "bad", "ok")
    table["truth"] = table["prediction"]
    tree, *_, path = views('show explanation, explanation(id = "A17")', table)
    flagging = [set(rule.split(" and ")) for rule, output, *_ in tree.rows if output == "bad"]
    assert flagging == [{"blur >= 0.8", 'camera == "a"'}]
    sizes = shown("show " + ", ".join(f"n[{rule}]" for rule, *_ in tree.rows), table)
    assert sizes == [rows for _, _, rows, _ in tree.rows]
    assert path.remarks[0].endswith("and so does the model.")


def test_rules_on_a_column_with_gaps_can_be_pasted():
    _, table = described()
    table["truth"] = table["prediction"] = np.where(table["age"] >= 60, "old", "other")
    tree, *_ = shown("show explanation", table)
    assert shown("show " + ", ".join(f"n[{row[0]}]" for row in tree), table) == [
        row[2] for row in tree
    ]


def test_random_output_is_not_explained():
    (view,) = views("show explanation", erring(lambda t: False))
    assert not view.rows
    assert view.remarks[0].startswith("The columns do not explain the model")


def linear_model():
    random = np.random.default_rng(0)
    table = {
        "id": [f"A{row}" for row in range(ROWS)],
        "length": random.normal(10, 1, ROWS),
        "grams": random.normal(5000, 900, ROWS),
        "site": random.choice(["a", "b"], ROWS, p=[0.7, 0.3]),
    }
    output = 3 * table["length"] - 0.002 * table["grams"] + 4 * (table["site"] == "b") + 7
    return table | {"truth": output + random.normal(size=ROWS), "prediction": output}


def test_weights_are_in_the_units_of_the_data():
    table = linear_model()
    weights = shown("show explanation", table)[-1]
    assert {name: weight for name, weight, _ in weights} == pytest.approx(
        {"length": 3, "grams": -0.002, 'site == "b"': 4}
    )
    assert weights[0][2] == pytest.approx(3 * table["length"].std(), rel=1e-3)
    assert len(shown("show explanation(except = [site])", table)[-1]) == 2


def test_the_weights_of_labels_are_against_the_commonest():
    table = linear_model()
    table["line"] = np.random.default_rng(1).choice(list("xyz"), ROWS, p=[0.2, 0.5, 0.3])
    table["prediction"] += 5 * (table["line"] == "x") - 2 * (table["line"] == "z")
    weights = {name: weight for name, weight, _ in shown("show explanation", table)[-1]}
    assert (weights['line == "x"'], weights['line == "z"']) == (5, -2)
    assert 'line == "y"' not in weights


def logistic_model():
    table = linear_model()
    log_odds = table.pop("prediction") - 28
    score = (1 / (1 + np.exp(-log_odds))).round(3)
    return table | {"truth": (log_odds > 0).astype(int), "score": score}


@pytest.mark.parametrize("setting", ["", "threshold = 0.3;"])
def test_a_logistic_model_gets_its_own_weights_back(setting):
    table = logistic_model()
    *_, weights, parts = views(f'{setting} show explanation, explanation(id = "A17")', table)
    assert {name: weight for name, weight, _ in weights.rows} == pytest.approx(
        {"length": 3, "grams": -0.002, 'site == "b"': 4}, rel=0.01
    )
    assert "log odds of the score" in weights.remarks[1]
    summed, given = re.search(r"score of (.*); the model gives (.*)\.", parts.remarks[0]).groups()
    assert float(given) == table["score"][17] == pytest.approx(float(summed), abs=0.001)


@pytest.mark.parametrize("kind", ["sureness", "unreadable"])
def test_a_score_that_is_not_behind_the_classes_is_passed_over(kind):
    table = logistic_model()
    table["prediction"] = table["truth"]
    scores = {
        "sureness": table["grams"] / 10_000,
        "unreadable": ["?", *map(str, table["score"][1:])],
    }
    *_, weights = views("show explanation", table | {"score": scores[kind]})
    assert "log odds of that class" in weights.remarks[1]


def test_the_parts_of_one_row_add_up_to_its_output():
    table = linear_model()
    (rows,) = shown('show explanation(id = "A17")', table)
    parts = {name: part for name, _, part in rows}
    length = table["length"]
    assert parts["length"] == pytest.approx(3 * (length[17] - length.mean()), rel=1e-3)
    assert sum(parts.values()) == pytest.approx(table["prediction"][17], rel=1e-3)


@pytest.mark.parametrize("row", range(4))
def test_the_parts_of_a_class_are_towards_the_rows_own(row):
    table = linear_model()
    table["truth"] = table["prediction"] = np.where(table["prediction"] > 28, "high", "low")
    (view,) = views(f'show explanation(id = "A{row}")', table)
    assert sum(part for *_, part in view.rows) > 0
    assert f"for {table['prediction'][row]}, which the model gives too" in view.remarks[0]
