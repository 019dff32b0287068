from fractions import Fraction

import pytest

from evaldsl.metrics import BUILT_IN
from tests.helpers import in_english, run, shown, write

SCORED = {
    "id": [*"ABCDEF"],
    "truth": [1, 1, 1, 0, 0, 0],
    "score": [0.9, 0.4, 0.2, 0.7, 0.3, 4e-5],
    "site": [*"xxyxyy"],
}
MEASURED = {"truth": [1.5, 2.5, 3.5], "prediction": [1.5, 4.5, 3.0], "site": [*"xxy"]}


def tables(spec, table):
    findings = run(spec, table, judging=False)
    assert findings.verdict is None, findings.diagnostics
    return list(map(in_english, findings.models[0].shown))


@pytest.mark.parametrize("name", [name for name in BUILT_IN.views if name != "unfamiliar"])
def test_a_view_of_an_empty_slice_says_so(name):
    head, table = ("", MEASURED) if name == "residuals" else ("threshold = 0.5", SCORED)
    (view,) = tables(f"{head}\nshow {'rows(FN)' if name == 'rows' else name}[x, y]", table)
    assert view.remarks == ("There is no row in `x, y`.",)


def test_summary():
    metrics, classes, columns = shown("threshold = 0.5; show summary", SCORED)
    assert ("recall", Fraction(1, 3), 0) in metrics
    assert classes == [("1", 3, Fraction(1, 2)), ("0", 3, Fraction(1, 2))]
    assert ("score", "score", "numbers", "4e-05 … 0.9") in columns


def test_the_summary_of_majority_has_its_column_once():
    metrics, *_ = tables("show majority.summary", SCORED)
    assert metrics.columns == ("metric", "majority")
    assert ("accuracy", Fraction(1, 2)) in metrics.rows


def test_majority_is_not_mentioned_where_the_model_has_nothing_to_set_beside_it():
    (model,) = run("show summary", SCORED, judging=False).models
    assert "majority" not in [str(fact.subject) for fact in model.reading]


def test_errors_at_a_point_are_about_the_flagged_class_among_several():
    table = {"truth": [*"xyzx"], "score": [0.9, 0.8, 0.1, 0.2]}
    (rows,) = shown('positive = "x"; threshold = 0.5; show rows(errors(top = 1))', table)
    assert [row[1:] for row in rows] == [("x", "not x", "0.2")]


def test_summary_of_a_regression_and_of_a_file_without_truth():
    assert ("max_error", 2) in shown("show summary", MEASURED)[0]
    plain, _ = tables("show summary", {"passed": ["yes", "no"], "ms": [2, 4], "mark": [3, None]})
    assert plain.rows[1:] == (("share(passed)", 0.5), ("mean(ms)", 3), ("mean(mark)", None))
    assert "mean(mark)" in plain.remarks[0]


def test_confusions():
    table = {"truth": [*"aabbbc"], "prediction": [*"abaacc"]}
    matrix, top = shown("show confusion, top_confusions(limit = 2)", table)
    assert matrix == [("a", 1, 1, 0), ("b", 2, 0, 1), ("c", 0, 0, 1)]
    assert top == [("b", "a", 2, Fraction(2, 3)), ("a", "b", 1, Fraction(1, 2))]


def test_a_view_for_each_group():
    assert shown("threshold = 0.5; show confusion for each site", SCORED) == [
        [("1", 1, 1), ("0", 1, 0)],
        [("1", 0, 1), ("0", 0, 2)],
    ]


def test_a_groups_view_lists_only_its_own_rows():
    table = {
        "truth": [1, 1, 1, 0],
        "prediction": [1, 1, 1, 0],
        "c": ["true", "1", "maybe", "maybe"],
    }
    listed = shown("show rows(TP) for each c", table)
    assert [[row[-1] for row in rows] for rows in listed] == [["1"], ["maybe"], ["true"]]


def test_sweep_finds_the_thresholds_that_would_do():
    spec = "require recall >= 60%; require FP <= 1; show sweep([0.4, 0.6]), sweep(0, [0.5])"
    view, of_other_class = tables("threshold = 0.5; " + spec.replace("(0,", '("0",'), SCORED)
    assert [(*row[:5], row[-1]) for row in view.rows] == [
        (0.4, 2, 1, 1, 2, "yes"),
        (0.6, 1, 1, 2, 2, "no"),
    ]
    assert view.remarks[0] == "Thresholds 0.4 would meet the 2 requirements."
    assert "meets" not in of_other_class.columns


def test_curves():
    roc, pr = tables("show roc, pr_curve", SCORED)
    third = Fraction(1, 3)
    assert roc.rows[:3] == ((0.9, 0, third), (0.7, third, third), (0.4, third, 2 * third))
    assert roc.remarks == ("AUC is 0.6667.",)
    assert pr.rows[:2] == ((0.9, third, 1), (0.7, third, Fraction(1, 2)))


def test_calibration():
    (view,) = tables("show calibration(bins = 2)", SCORED)
    assert view.rows[1] == ("0.5 to 1", 2, pytest.approx(0.8), 0.5)
    assert "by chance" in view.remarks[0]


def test_residuals():
    assert shown("show residuals", MEASURED) == [
        [(1.5, 1.5, 1, 0, 0), (3, 3, 1, -0.5, 0.5), (4.5, 4.5, 1, 2, 2)]
    ]


def test_mistakes_come_worst_first_with_their_lines(tmp_path):
    path = write(tmp_path / "p.csv", "id,truth,score\nA,1,0.4\n\nB,0,0.7\nC,1,0.1\nD,1,0.8\n")
    mistakes, misses = tables("threshold = 0.5; show mistakes, rows(FN, limit = 1)", path)
    assert [row[:2] for row in mistakes.rows] == [(5, "C"), (4, "B"), (2, "A")]
    assert ([row[1] for row in misses.rows], misses.more) == (["C"], 1)
    assert [row[2] for row in shown("show mistakes", MEASURED)[0]] == ["4.5", "3"]


@pytest.mark.parametrize(
    "count",
    ["TP", "FP", "FN", "TN", "FN(top = 3)", 'confused("1", "0")', "broke(b)", "fixed(b)"],
)
def test_rows_lists_as_many_as_the_metric_counts(count):
    spec = f"threshold = 0.5; model b {{ threshold = 0.25 }}; show {count}, rows({count})"
    number, listed = shown(spec, SCORED)
    assert len(listed) == number > 0
