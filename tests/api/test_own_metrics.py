"""Metrics in Python."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

import evaldsl
from tests.docs.pages import evaldsl as command
from tests.helpers import write
from tests.project import run_pytest

DATA = {
    "truth": ["fraud", "fraud", "Fraud", "ok"],
    "prediction": ["fraud", "ok", "fraud", "fraud"],
    "amount": [70, 500, 30, 9],
    "shop": ["a", "a", "b", "b"],
    "times": [2, 1, 1, 0],
}
OWN = """\
import pathlib
import evaldsl

pathlib.Path("ran").touch()

@evaldsl.metric
def total(amount):
    return amount.sum()
"""
GATE = 'data = "p.csv"; require total >= 3'


@evaldsl.metric(better="higher")
def saved(truth, prediction, amount):
    """Money saved."""
    return amount[(truth == "fraud") & (prediction == "fraud")].sum()


def value(text, function, data=DATA, head=""):
    with evaldsl.Session(data, metrics=[evaldsl.metric(function)]) as session:
        session.run('case = "ignore"; ' + head)
        return session.value(text)


def refusal(text, function, data=DATA):
    with pytest.raises(evaldsl.Error) as raised:
        evaldsl.check('case = "ignore"; ' + text, data, metrics=[evaldsl.metric(function)])
    return [each.code for each in raised.value.diagnostics]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("own.py", OWN), write("p.csv", "amount\n1\n2\n"), write("test_gate.eval", GATE)


def test_slices_groups_counts_and_models():
    assert value("saved[amount < 50]", saved) == 30
    assert value("gap(saved for each shop)", saved) == 40
    assert value("saved", saved, head='count = "times"') == 170
    model = 'model best { prediction = "b" }'
    assert value("best.saved", saved, DATA | {"b": DATA["truth"]}, model) == 600


def test_many_groups_keep_the_order_of_the_file():
    def last(x):
        return x[-1]

    data = {"g": [at % 50 for at in range(200)], "x": list(range(200))}
    report = evaldsl.check("require last >= 160 for each g", data, metrics=[evaldsl.metric(last)])
    assert [each.value for each in report.results] == list(range(150, 200))


def test_what_arrives():
    def look(truth, prediction, score, flag, note, size, weight, fee=3):
        seen.update(locals())
        return fee

    data = {"y_true": [1, 0], "flag": [True, False], "note": ["x", "y"]}
    data |= {"size": [1, 2], "w": [1, 0.5], "p": np.array([0.7, 0.2], np.float32)}
    seen = {}
    assert value("look", look, data, 'score = "p"; threshold = 0.7; weight = "w"') == 3
    assert list(seen["truth"]) == list(seen["prediction"]) == ["1", "0"]
    assert (list(seen["score"]), list(seen["weight"])) == ([0.7, 0.2], [1, 0.5])
    assert [seen[name].dtype for name in ("flag", "note", "size")] == [bool, object, float]


def test_a_regression_arrives_as_floats():
    def off(truth, prediction):
        return (prediction - truth).sum()

    assert value("off", off, {"truth": [1, 2], "prediction": [1.5, 2]}) == 0.5
    assert value("off", off, {"truth": [1, 2], "prediction": [3, 2]}, 'unit = "kg"') == 2


def test_a_class_compared_with_a_number_cannot_pass():
    def misses(truth, prediction):
        return ((truth == 1) & (prediction == 0)).sum()

    data = {"truth": [1, 0], "prediction": [0, 0]}
    assert refusal("require misses <= 0", misses, data) == ["metric-failed"]


def test_undefined():
    assert isinstance(value("saved[amount > 999]", saved), evaldsl.Undefined)
    for result in (np.nan, np.inf):
        odd = evaldsl.metric(lambda amount, result=result: result, name="odd")
        assert evaldsl.check("require odd >= 1", DATA, metrics=[odd]).verdict == "undecided"


@pytest.mark.parametrize("body", [lambda: 1 / 0, lambda: None, lambda: [1], lambda: sys.exit(0)])
def test_failures(body):
    def own(amount):
        return body()

    assert refusal("require own >= 1", own) == ["metric-failed"]


def test_refusals(folder):
    gate = "require saved >= 1"
    assert refusal(gate + " at 95% confidence", saved) == ["no-confidence"]
    assert refusal(gate + '; weight = "times"', saved) == ["type"]
    for column in ("amount", "truth", "prediction"):
        blank = DATA | {column: [None, *DATA[column][1:]]}
        assert refusal(gate, saved, blank) == ["missing-value"]
    write("v.csv", "truth,score,amount\nfraud,0.9,1\nok,0.2,2\n")
    choice = '; positive = "fraud"; threshold = maximize saved on "v.csv"'
    assert refusal(gate + choice, saved, DATA | {"score": [0.1, 0.3, 0.5, 0.7]}) == ["type"]


def test_a_metric_belongs_to_its_spec():
    evaldsl.parse("require saved >= 1", metrics=[saved])
    with pytest.raises(evaldsl.SpecError, match="saved"):
        evaldsl.parse("require saved >= 1")
    with pytest.raises(TypeError, match="decorate"):
        evaldsl.parse("require n >= 1", metrics=[len])


def test_it_hides_a_built_in_openly():
    own = evaldsl.metric(lambda amount: 7, name="KS")
    report = evaldsl.check("require KS == 7", DATA, metrics=[own])
    assert (report.approved, report.diagnostics[0].code) == (True, "hides-builtin")


def test_verify_runs_only_the_recorded_code_and_only_if_asked(folder):
    with_own = ("--metrics", "own.py")
    assert command("lint", "test_gate.eval", *with_own)[0] == 0
    assert command("check", "test_gate.eval", *with_own, "--report", "r.json")[0] == 0
    record = json.loads(Path("r.json").read_text())["record"]
    assert record["options"]["metrics"] == [record["files"][-1]["path"]] == ["own.py"]
    assert command("verify", "r.json", *with_own)[0] == 0
    Path("ran").unlink()
    assert command("verify", "r.json")[0] == 2
    write("own.py", OWN + "# changed\n")
    assert command("verify", "r.json", *with_own)[0] == 1
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("text", "code"),
    [("raise SystemExit(0)", "metric-failed"), ("def (", "metric-failed"), ("x = 1", "usage")],
)
def test_a_bad_file(folder, text, code):
    status, output = command("check", "test_gate.eval", "--metrics", write("own.py", text))
    assert (status, f"error[{code}]" in output) == (2, True)


def test_pytest(folder):
    assert run_pytest("--evaldsl-metrics=own.py").outcomes == {"total >= 3": "passed"}
    assert run_pytest("-o", "evaldsl_metrics=own.py").outcomes == {"total >= 3": "passed"}
