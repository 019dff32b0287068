"""Files and specs on which a gate could approve the wrong thing."""

from fractions import Fraction

import pytest

from tests.helpers import codes, run, shown, statuses, write


@pytest.fixture
def save(tmp_path):
    return lambda name, text: write(tmp_path / name, text.replace(" / ", "\n") + "\n")


def test_numbered_features_are_not_scores(save):
    named = save("a.csv", "y_true,y_score,0,1,2 / 1,0.1,3,9,4 / 0,0.9,1,0,7")
    assert shown("AUC", named) == [0]
    unnamed = save("b.csv", "y_true,y_pred,0,1,2 / 1,0,3,9,4 / 0,1,1,0,7")
    assert codes(run("require AUC >= 0.9", unnamed)) == ["missing-column"]
    assert shown("AUC", save("c.csv", "y_true,0,1 / 1,0.2,0.8 / 0,0.7,0.3")) == [1]


def test_numbered_logits_are_scores_once_the_spec_says_so(save):
    data = save("a.csv", "label,0,1,2 / 0,3,0,0 / 1,-1,2,0 / 2,0,0,4")
    (problem,) = run("require accuracy >= 0.9", data).diagnostics
    assert 'scores = "{class}"' in problem.hint
    assert shown('scores = "{class}"; accuracy', data) == [1]


def test_two_scores_must_agree(save):
    assert shown("AUC", save("a.csv", "truth,score,p0,p1 / 1,.8,.2,.8 / 0,.3,.7,.3")) == [1]
    differing = save("b.csv", "truth,score,p0,p1 / 1,.1,.2,.8 / 0,.9,.7,.3")
    assert codes(run("require AUC >= 0.9", differing)) == ["ambiguous-column"]
    assert shown('score = "score"; AUC', differing) == [0]


def test_a_one_hot_truth_is_no_model(save):
    data = save("a.csv", "label,cat,dog / 40× cat,1,0 / 40× dog,0,1")
    assert codes(run("require accuracy >= 0.99", data)) == ["ambiguous-column"]
    assert shown('scores = "{class}"; accuracy', data) == [1]


def test_one_hot_predictions_that_are_right_on_one_class_are_a_model(save):
    data = save("a.csv", "label,a,b,c / a,1,0,0 / b,0,0,1 / c,0,0,1")
    assert shown("accuracy", data) == [Fraction(2, 3)]


def test_several_files_lose_the_same_rows_to_exclude(save):
    skipping = save("a.csv", "id,truth,prediction / k1,1,1 / k2,0, / k3,0,0")
    answering = save("b.csv", "id,truth,prediction / k3,0,0 / k2,0,1 / k1,1,1")
    for files in ((skipping, answering), (answering, skipping)):
        findings = run("exclude prediction is missing; require accuracy >= 0.9", *files)
        assert [model.rows for model in findings.models] == [2, 2]
        assert statuses(findings) == ["pass", "pass"]


def test_files_without_ids_whose_truth_differs_get_a_note(save):
    files = (
        save("a.csv", "truth,pred / 1,1 / 0,0 / 0,0"),
        save("b.csv", "truth,pred / 1,1 / 1,1 / 0,0"),
    )
    assert "rows-differ" in codes(run("require accuracy >= 0.9", *files))


@pytest.mark.parametrize(("ids", "refused"), [("yx", True), ("xy", False), ("uv", False)])
def test_position_does_not_overrule_ids(save, ids, refused):
    data = save("a.csv", "id,truth,prediction / x,1,1 / y,0,0")
    other = save("b.csv", f"id,prediction / {ids[0]},0 / {ids[1]},1")
    findings = run(f'pair = "position"; model b = "{other}"; require fixed(b) >= 1', data)
    assert ("rows-differ" in codes(findings)) == refused


def test_a_baseline_with_other_counts_is_on_other_rows(save):
    data = save("a.csv", "id,truth,prediction,c / x,1,1,5 / y,0,1,5")
    other = save("b.csv", "id,prediction,c / x,1,500 / y,0,5")
    spec = f'count = "c"; model b = "{other}"; require accuracy >= b.accuracy'
    assert codes(run(spec, data)) == ["rows-differ"]


def test_a_threshold_argument_is_the_setting_for_either_class(save):
    data = save("a.csv", "truth,score / 9× 1,0.9 / 1,0.35 / 2× 0,0.1 / 8× 0,0.6")
    spec = 'threshold = 0.3; recall("0"), recall("0", threshold = 0.3)'
    assert shown(spec, data) == [Fraction(1, 5)] * 2


def test_a_threshold_chosen_on_another_scale_is_refused(save):
    validation = save("v.csv", "truth,score / 1,90 / 0,20")
    spec = f'threshold = maximize F1 on "{validation}"; require FP <= 0'
    assert codes(run(spec, save("a.csv", "truth,score / 1,0.2 / 0,0.9"))) == ["out-of-range"]


def test_blank_subjects_are_missing_values(save):
    data = save("a.csv", "truth,prediction,u / 1,1,a / 0,0, / 1,1,")
    spec = 'subject = "u"; require accuracy >= 0.1 at 95% confidence'
    assert codes(run(spec, data)) == ["missing-value"]


@pytest.mark.parametrize(("word", "verdict"), [("show", "approved"), ("require", "undecided")])
def test_a_show_never_sways_a_strict_verdict(save, word, verdict):
    data = save("a.csv", "truth,prediction,age / 50× 1,1,30 / 50× 0,0,30 / 1,0,")
    spec = f"require accuracy >= 0.85; {word} accuracy[age > 3] >= 0.5"
    assert run(spec, data, strict=True).verdict == verdict


def test_a_wrong_list_of_classes_is_one_mistake(save):
    data = save("a.csv", "truth,prediction / a,a / b,b / c,c")
    assert codes(run('require recall >= .5 for each class in ["a", "z"]', data)) == [
        "unknown-class"
    ]
