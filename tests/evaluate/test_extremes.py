"""Numbers at the edge of what floats hold, and terms at the edge of what a report can say."""

import json

import numpy as np
import pytest

from evaldsl.render import render
from tests.helpers import codes, run, shown, statuses, write

OLD = 'model old { score = "old" }\n'
BIG = 2**53


def test_infinity_against_infinity_is_undefined():
    data = {"truth": [1, 0] * 40, "score": [0, 0.1] * 40, "old": [0, 0.1] * 40}
    data["site"] = [at // 2 for at in range(80)]
    for tail in ("", " for each site"):
        found = statuses(run(OLD + "require log_loss <= old.log_loss" + tail, data))
        assert set(found) == {"undefined"}


@pytest.mark.parametrize(
    "condition", ["log_loss <= old.log_loss", "2 * old.log_loss >= log_loss and n > 1"]
)
def test_an_infinite_limit_cannot_fail(condition):
    data = {"truth": [1, 0], "score": [0.9, 0.1], "old": [0, 0.1]}
    findings = run(f"{OLD}require {condition}", data)
    assert (findings.verdict, codes(findings)[0]) == ("approved", "cannot-fail")
    assert not run(f"{OLD}require {condition}", data | {"old": [0.6, 0.4]}).cautions


@pytest.mark.parametrize(
    "condition",
    ["sum(x) >= 0", "mean(x) >= 0 for each site", "R2 >= 0.5", "quantile(x, 100%) * 10 >= 0"],
)
def test_what_overflows_is_undefined(condition):
    data = {"x": [1e308] * 4, "site": list("aabb"), "truth": [1e154, -1e154] * 2}
    data["prediction"] = [4e153, -4e153] * 2
    assert set(statuses(run(f"require {condition}", data))) == {"undefined"}


@pytest.mark.parametrize(
    ("truth", "prediction", "limit", "expected"),
    [(1.0, 1.1, 0.1, 1), (100.2, 100.3, 0.1, 1), (1e6 + 0.0625, 1e6 + 0.125, 0.01, 0)],
)
def test_a_float32_is_the_decimal_that_it_spells(truth, prediction, limit, expected):
    data = {"truth": np.float32([truth]), "prediction": np.float32([prediction])}
    assert shown(f"within({limit})", data) == [expected]


@pytest.mark.parametrize("format", ["memory", "csv", "jsonl"])
def test_huge_whole_numbers_keep_their_digits(tmp_path, format):
    pairs = [(BIG + 1, BIG), (BIG, BIG + 1), (2**62 + 300, 2**62), (5, 4), (BIG + 2, BIG + 2)]
    data = {"a": [a for a, _ in pairs], "b": [b for _, b in pairs]}
    if format == "csv":
        data = write(tmp_path / "p.csv", "a,b\n" + "".join(f"{a},{b}\n" for a, b in pairs))
    elif format == "jsonl":
        lines = (json.dumps({"a": a, "b": b}) + "\n" for a, b in pairs)
        data = write(tmp_path / "p.jsonl", "".join(lines))
    for test in ["a > b", "a <= b", f"a > {BIG}", f"b >= {BIG + 1}", "a - b >= 1", "(a-b)/10 > 29"]:
        expected = sum(eval(test, {"a": a, "b": b}) for a, b in pairs)
        assert shown(f"n[{test}]", data) == [expected], test
    gaps = [a - b for a, b in pairs]
    assert shown("sum(a - b), min(a - b)", data) == [sum(gaps), min(gaps)]
    assert shown('truth = "a"; prediction = "b"; show MAE', data) == [sum(map(abs, gaps)) / 5]


def test_nested_folds_print_little():
    data = {"truth": [1, 0, 1, 0], "prediction": [1, 0, 0, 0], "site": list("aabb")}
    term = "accuracy"
    for _ in range(14):
        term = f"mean({term} for each site)"
    assert len(render(run(f"require {term} >= 9%", data), "text")) < 3000


@pytest.mark.parametrize(
    "term", ["confused(1, 0) / 2", "confused(0, 1) + FN", "Fbeta(2)", "MCC", "kappa", "macro_F1"]
)
def test_any_count_can_follow_a_threshold(tmp_path, term):
    data = write(tmp_path / "p.csv", "id,truth,score\na,1,0.9\nb,0,0.2\nc,1,0.6\nd,0,0.3\n")
    other = write(tmp_path / "v.csv", "id,truth,score\ne,1,0.8\nf,0,0.1\ng,1,0.5\n")
    for spec in (
        f"threshold = 0.5; require {term} <= 0.5; show sweep",
        f'threshold = minimize {term} on "{other}"; require n >= 1',
        f'threshold = maximize F1 on "{other}" such that {term} <= 0.9; require n >= 1',
    ):
        findings = run(spec, data)
        assert findings.verdict != "error" or codes(findings) == ["no-threshold"], codes(findings)
