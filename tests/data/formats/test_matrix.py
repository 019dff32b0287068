import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

import evaldsl
from tests.docs.pages import evaldsl as run

TRUTH = [1] * 20 + [0] * 80
PREDICTED = [1] * 18 + [0] * 2 + [1] * 8 + [0] * 72
COUNTS = "require TP == 18 and FN == 2 and FP == 8 and TN == 72 and n == 100"
DOWN = 'matrix = "truth down"; '


def first_error(spec, data):
    with pytest.raises(evaldsl.Error) as caught:
        evaldsl.check(spec, data)
    return caught.value.diagnostics[0]


@pytest.mark.parametrize("margins", [False, True])
@pytest.mark.parametrize("kind", ["csv", "excel", "parquet", "memory"])
def test_a_crosstab_of_pandas(tmp_path, kind, margins):
    table = pd.DataFrame({"truth": TRUTH, "pred": PREDICTED}).astype(str)
    data = table = pd.crosstab(table.truth, table.pred, margins=margins)
    if kind != "memory":
        getattr(table, f"to_{kind}")(data := tmp_path / f"m.{kind.replace('excel', 'xlsx')}")
    assert evaldsl.check(DOWN + COUNTS, data).approved
    assert "other way round" in first_error('matrix = "truth across"; ' + COUNTS, data).message


def test_the_matrix_of_scikit_learn_turned_over(tmp_path):
    pd.DataFrame(confusion_matrix(TRUTH, PREDICTED).T).to_csv(path := tmp_path / "m.csv")
    assert evaldsl.check('matrix = "truth across"; ' + COUNTS, path).approved


@pytest.mark.parametrize(
    "text",
    [
        "真实\\预测,OK,NG\nNG,2,18\nOK,72,8\n",
        "验收\n,NG,OK,合计\nNG,18,2,20\nOK,8,72,80\n合计,26,74,100\n",
        ",NG,OK,Total\nNG,18,2,20\nOK,8,72,80\nTotal,26,74,\n",
        ",,NG,OK\nActual,NG,18,2\n,OK,8.0,72\n",
    ],
)
def test_classes_are_matched_by_label(save, text):
    assert evaldsl.check(f'{DOWN} positive = "NG"; {COUNTS}', save(text)).approved


def test_blanks_are_zeros_where_totals_prove_it(save):
    path = save(",a,b,Grand Total\na,5,,5\nb,1,4,5\nc,2,,2\n")
    assert evaldsl.check(DOWN + "require n == 12 and errors == 3", path).approved


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (",a,b\na,0.9,0.1\nb,0.2,0.8\n", "bad-number"),
        (",a,b\na,1.000,1\nb,2,8\n", "bad-number"),
        (",a,b\na,9,-1\nb,2,8\n", "bad-number"),
        (",a,b\na,9,\nb,2,8\n", "bad-number"),
        (",a,b,Total\na,9,1,11\nb,2,8,10\n", "bad-row"),
        (",a,b\na,9,1\nb,2,8\nTotal,11,10\n", "bad-row"),
        (",a,b\na,9,1\na,2,8\n", "bad-file"),
        (",a,b,Σ\na,9,1,10\nb,2,8,10\nΣ,11,9,20\n", "bad-file"),
        (",a,b,support\na,9,1,10\nb,2,8,10\n", "bad-file"),
        ("a,b\n9,1\n2,8\n", "bad-file"),
        ("0,1\n1,5\n7,9\n", "bad-file"),
        (",x,y\na,9,1\nb,2,8\n", "labels-differ"),
    ],
)
def test_what_is_no_matrix_of_counts(save, text, code):
    assert first_error(DOWN + "require accuracy >= 0.1", save(text)).code == code


@pytest.mark.parametrize("line", ['count = "a"', 'labels = "p.csv"', 'model old = "p.csv"'])
def test_settings_about_rows_are_refused(save, line):
    found = first_error(f"{DOWN}{line}; require accuracy >= 0.1", save(",a,b\na,9,1\nb,2,8\n"))
    assert "confusion matrix" in found.message


def test_the_first_spec_for_a_matrix_runs(save):
    path = save(",a,b\na,9,1\nb,2,8\n")
    status, spec = run("init", str(path), "--set", "matrix=truth down")
    assert status == 0
    assert evaldsl.check(spec + "require errors == 3", path).approved
