"""Every spec in specs/ gives what its comments promise."""

import csv
import runpy

import pytest
from sklearn.metrics import roc_auc_score

from tests.docs.pages import ROOT, evaldsl, report

STATUS = {"approved": 0, "rejected": 1}
# The verdict, and the exact value of the first few results of each model.
EXPECTED = {
    "breast_cancer": ("approved", [["203/212", "118/119"]]),
    "cost_threshold": ("approved", [["53/55", "7/60"]]),
    "day_night": ("rejected", [["471/500", "3/5", "19/50"]]),
    "eight_scores": ("approved", [["3/4", "1"]]),
    "entities": ("approved", [["408/433"]]),
    "imbalance": ("rejected", [["99/100", "0", "99/100"]]),
    "inspection": ("approved", [["2", "26", "9/10", "28"]]),
    "llm_answers": ("approved", [["71/80", "69/80"]]),
    "llm_regressions": ("approved", [["71/80"]]),
    "night_shift": ("approved", [["2", "23/25"]]),
    "patients": ("approved", [["381/416", "31/646"]]),
    "plants": ("rejected", [["11/15", "4/5", "7/10", "7/10", "3"]]),
    "regression": ("approved", [[None, None, "239/252"]]),
    "regression_gate": ("approved", [[None, None, None, None, "743/750"]]),
    "release_gate": ("approved", [["71/73", "71/73", "4/167"]]),
    "search": ("approved", [[None]]),
    "topics": ("approved", [["1158/1241"]]),
    "two_models": (
        "rejected",
        [["2", "36", "4/5"], ["4", "22", "9/10"], ["1", "40", "39/50"], ["5", "18", "23/25"]],
    ),
}


def test_no_spec_is_left_out():
    assert {path.stem for path in (ROOT / "specs").glob("*.eval")} == set(EXPECTED)


@pytest.mark.parametrize("name", EXPECTED)
def test_verdict_and_values(name):
    verdict, values = EXPECTED[name]
    path = ROOT / "specs" / f"{name}.eval"
    found = report("check", path)
    assert found["verdict"] == verdict
    assert evaldsl("check", path)[0] == STATUS[verdict]
    assert verdict in path.read_text(encoding="utf-8").lower()
    for model, wanted in zip(found["models"], values, strict=True):
        assert [each["exact"] for each in model["results"]][: len(wanted)] == wanted


def test_the_first_example_leaves_no_doubt():
    found = report("check", ROOT / "specs" / "night_shift.eval", "--strict")
    assert (found["verdict"], found["diagnostics"]) == ("approved", [])


def test_the_chosen_threshold():
    (model,) = report("check", ROOT / "specs" / "cost_threshold.eval")["models"]
    assert model["threshold"] == 0.2504


def test_the_real_data_agrees_with_scikit_learn():
    with (ROOT / "specs" / "data" / "breast_cancer.csv").open(encoding="utf-8") as file:
        rows = [(row["truth"] == "malignant", float(row["score"])) for row in csv.DictReader(file)]
    (model,) = report("check", ROOT / "specs" / "breast_cancer.eval")["models"]
    assert model["results"][2]["value"] == pytest.approx(roc_auc_score(*zip(*rows, strict=True)))


def test_the_synthetic_files_are_what_their_script_writes(scratch):
    runpy.run_path("specs/make/made_up.py", run_name="__main__")
    for path in (scratch / "specs" / "data").iterdir():
        assert path.read_bytes() == (ROOT / "specs" / "data" / path.name).read_bytes(), path.name
