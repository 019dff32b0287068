from fractions import Fraction

import pytest

from tests.helpers import codes, run, shown


@pytest.mark.parametrize(
    "header", ["y_true,y_pred", "Ground-Truth,Predicted.Label", "真实标签,预测结果", "label,pred"]
)
def test_roles_are_found_by_name(csv, header):
    assert shown("FN, FP", csv(f"{header} 2×1,0 0,0")) == [2, 0]


def test_a_setting_settles_two_candidates(csv):
    data = csv("y,label,pred 1,0,1 0,1,0")
    assert codes(run("require accuracy >= 0.5", data)) == ["ambiguous-column"]
    assert shown('truth = "y"; accuracy', data) == [1]


def test_a_role_that_is_not_needed_may_be_absent(csv):
    data = csv("latency,x 1,a 3,b")
    assert shown("mean(latency)", data) == [2]
    assert codes(run("require accuracy >= 0.5", data)) == ["missing-column"]


def test_a_repeated_name_matters_only_when_used(csv):
    data = csv("truth,pred,a,a 1,1,2,3 0,0,4,5")
    assert shown("accuracy", data) == [1]
    assert codes(run("require n[a > 1] >= 1", data)) == ["ambiguous-column"]


def test_role_words_name_roles_and_backticks_name_columns(csv):
    data = csv("gold,pred,truth 1,1,0 1,1,0 0,0,1")
    assert shown('truth = "gold"; n[truth == 1], n[`truth` == 1]', data) == [2, 1]


def test_the_truth_is_never_the_prediction(csv):
    spec = 'truth = "a"; prediction = "a"; require accuracy >= 0.5'
    assert codes(run(spec, csv("a,b 1,0 0,1"))) == ["ambiguous-column"]


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        ("truth,pred,confidence 1,1,0.9 0,0,0.8", "missing-column"),
        ("label,score 1,0.9 0,0.8", "ambiguous-column"),
        ("truth,pred,score 1,1,0.7 0,0,0.9 1,1,0.95", "ambiguous-column"),
    ],
)
def test_confidence_in_the_predicted_class_is_no_score(csv, lines, code):
    assert codes(run("require AUC >= 0.5", csv(lines))) == [code]


def test_one_low_score_in_the_last_row_clears_the_doubt(csv):
    assert shown("AUC", csv("label,score 50×1,0.9 0,0.1"), partition_bytes=64) == [1]


def test_there_is_no_default_threshold(csv):
    (error,) = run("require FN <= 3", csv("truth,score 1,1 0,0")).diagnostics
    assert error.code == "missing-setting"
    assert 'prediction = "score"' in error.hint


@pytest.mark.parametrize(
    ("spec", "scores"),
    [
        ("threshold = 50; require FP <= 0", (0.9, 0.6)),
        ("require FP(threshold = 50) <= 0", (0.9, 0.6)),
        ("threshold = 50%; require FN <= 0", (10, 90)),
    ],
)
def test_a_threshold_on_another_scale_is_refused(csv, spec, scores):
    assert codes(run(spec, csv("truth,score 1,{} 0,{}".format(*scores)))) == ["out-of-range"]


def test_the_last_row_may_show_the_scale(csv):
    data = csv("truth,score 50×0,0.2 1,70")
    assert shown("threshold = 50; TP, FP", data, partition_bytes=64) == [1, 0]


@pytest.mark.parametrize("pattern", ["{}", "p{}", "prob_{}", ".pred_{}", "{}_proba", "{}_概率"])
@pytest.mark.parametrize("classes", ["cba", "210"])
def test_score_columns_match_by_name_even_of_a_class_that_is_never_true(csv, pattern, classes):
    _, b, a = classes
    header = ",".join(map(pattern.format, classes))
    data = csv(f"truth,age,{header} 30×{b},50,0,0.8,0.2 {a},60,0.1,0.2,0.7 {a},9,0.5,0.2,0.3")
    assert shown("accuracy", data, partition_bytes=64) == [Fraction(31, 32)]


def test_a_column_that_only_looks_like_a_class_score_takes_no_part(csv):
    data = csv("truth,score_a,score_b,score_total a,0.7,0.3,1 b,0.2,0.8,1")
    assert shown("accuracy", data) == [1]


def test_classes_may_not_hide_a_predicted_one(csv):
    data = csv("truth,prob_a,prob_b,prob_c a,0.3,0.2,0.5 b,0.1,0.8,0.1")
    assert codes(run('classes = ["a", "b"]; require accuracy >= 0.9', data)) == ["unknown-class"]


def test_the_positive_class_picks_its_score_column(csv):
    data = csv("truth,prob_ok,prob_bad bad,0.6,0.4 ok,0.9,0.1")
    assert shown('positive = "bad"; threshold = 0.3; TP, FP, AUC', data) == [1, 0, 1]
