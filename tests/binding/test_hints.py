"""Each hint is followed: the line that it offers is pasted, and the verdict must be right."""

import re

import pytest

from evaldsl.checker.settings import SETTINGS
from tests.helpers import run, write

LINE = re.compile(rf"`((?:relabel|exclude|(?:{'|'.join(SETTINGS)}) =) [^`]+)`")
MISSES = 'cautions = "block"; positive = "NG"; require FNR <= 1%'
PAIRS = "truth,prediction\n40× NG,NG\n100× OK,OK\n"


@pytest.fixture
def judged(tmp_path):
    return lambda spec, rows: run(spec, write(tmp_path / "p.csv", rows))


def hint(findings, code):
    return next(each.hint for each in findings.diagnostics if each.code == code)


@pytest.mark.parametrize(
    ("code", "spec", "rows", "verdicts"),
    [
        ("labels-differ", MISSES, PAIRS + "10× NG（划伤）,OK\n", ["rejected", "approved"]),
        (
            "never-predicted",
            MISSES,
            PAIRS + "10× 不合格,OK\n",
            ["rejected", "approved", "approved"],
        ),
        ("labels-differ", MISSES, PAIRS + "10× NG,NGG\n", ["approved", "rejected"]),
        ("missing-value", MISSES, PAIRS + "10× NG,\n", ["rejected", "undecided"]),
        ("unknown-class", MISSES, "truth,score\n坏,0.1\n好,0.2\n", ["error"]),
        (
            "count-ignored",
            "require accuracy >= 50%",
            "真实,预测,数量\n甲,甲,1\n甲,乙,200\n乙,甲,300\n乙,乙,2\n",
            ["rejected"],
        ),
        (
            "too-good",
            "threshold = 0.5; require accuracy >= 95%",
            "Churn,Label,Score\n50× 1,1,0.9\n50× 1,0,0.2\n50× 0,0,0.1\n50× 0,1,0.6\n",
            ["rejected", "approved"],
        ),
        (
            "missing-column",
            "require accuracy >= 90%",
            "Solids,Drinkable,correct,预测结果\n20.3,1,1,1\n18.1,0,0,1\n19.5,0,1,0\n",
            ["rejected", "error"],
        ),
        (
            "missing-column",
            "require AUC >= 0.9",
            "truth,score_v,scorer,model_score\n1,2,me,0.1\n0,2,you,0.9\n",
            ["rejected"],
        ),
        ("missing-column", "require AUC >= 0.9", "truth,confidence\n1,0.9\n0,0.6\n", []),
        (
            "labels-differ",
            'truth = "gold"; prediction = "label"; require errors <= 5',
            "gold,label\n1,POSITIVE\n0,NEGATIVE\n",
            ["error"],
        ),
    ],
)
def test_the_lines_that_a_hint_offers(judged, code, spec, rows, verdicts):
    lines = LINE.findall(hint(judged(spec, rows), code))
    pasted = (line.replace('"CLASS"', '"NG"') for line in lines)
    assert [judged(f"{line}\n{spec}", rows).verdict for line in pasted] == verdicts


@pytest.mark.parametrize(
    ("spec", "rows", "code"),
    [
        ('positive = "unsafe"; require FP <= 0', "truth,prediction\nsafe,safe\n", "unknown-class"),
        ('require n[v == "不合格"] <= 0', "v,k\n合格,1\n", "unknown-value"),
        ("require accuracy > 0.4", "truth,prediction\nvalid,invalid\nx,x\n", "labels-differ"),
    ],
)
def test_an_opposite_is_no_spelling(judged, spec, rows, code):
    assert not re.search("did you mean|misspelt", hint(judged(spec, rows), code))


@pytest.mark.parametrize(
    ("name", "offered"),
    [
        *[("MASE", None), ("RMSSE", None), ("RMSPE", None), ("macro_F2", None), ("FXR", None)],
        *[("acuracy", "accuracy"), ("RSME", "RMSE"), ("logloss_", "log_loss")],
        *[("balanced_acuracy", "balanced_accuracy"), ("F1_macro", "macro_F1")],
    ],
)
def test_another_metric_is_no_spelling(judged, name, offered):
    findings = judged(f"require {name} <= 0.5", "truth,prediction\n1,2\n")
    found = re.findall("did you mean `(.+)`", hint(findings, "unknown-name"))
    assert found == ([offered] if offered else [])


@pytest.mark.parametrize(("fold", "limit"), [("min", ">= 0.8"), ("max", "<= 0.8")])
def test_the_extreme_of_a_column(judged, fold, limit):
    rows = "x,k\n0.9,1\n0.4,1\n"
    assert judged(f"require {fold}(x) {limit}", rows).verdict == "rejected"


@pytest.mark.parametrize("spellings", [2, 30])
def test_the_spellings_of_a_value(judged, spellings):
    rows = "status,ms\ndone,1\ntimeout,1\n" + "".join(
        f"Timeout: {at} s,1\n" for at in range(spellings)
    )
    spec = f'cautions = "block"; require n[status %s] <= {spellings}'
    (offered,) = re.findall(
        r"`(in .*?)`", hint(judged(spec % '== "timeout"', rows), "remarked-value")
    )
    assert judged(spec % offered, rows).verdict == ("rejected" if spellings == 2 else "undecided")


def test_no_setting_is_offered_between_columns_of_one_name(judged):
    findings = judged("require accuracy >= 50%", "truth,truth,prediction\n1,0,1\n0,0,0\n")
    assert hint(findings, "ambiguous-column") == "rename all but one of them"
