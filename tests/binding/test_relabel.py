"""`relabel` must give what editing the file would."""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, recall_score

from evaldsl.syntax import tree
from evaldsl.syntax.parser import parse
from tests.helpers import codes, run, shown, write

FACTORY = {
    "line": ["a", "b"] * 15,
    "truth": ["不合格"] * 8 + ["NG（划伤）"] * 2 + ["合格"] * 20,
    "prediction": ["NG"] * 8 + ["OK"] * 21 + ["NG"],
}
WORDS = 'relabel "不合格", "NG（划伤）" as "NG"; relabel "合格" as "OK"; positive = "NG"\n'
EDITED = FACTORY | {"truth": ["NG"] * 10 + ["OK"] * 20}
LABELS = st.sampled_from("abc")


def failure(spec, data=FACTORY):
    findings = run(spec, data, judging=False)
    assert findings.verdict == "error"
    return findings.diagnostics[0]


@given(
    st.lists(st.tuples(LABELS, LABELS), min_size=1),
    *[st.dictionaries(LABELS, LABELS)] * 2,
)
def test_all_apply_at_once_on_their_own_side(rows, of_truth, of_prediction):
    truth, prediction = map(list, zip(*rows, strict=True))
    lines = [
        f'relabel {side} "{old}" as "{new}"'
        for side, names in (("truth", of_truth), ("prediction", of_prediction))
        for old, new in names.items()
    ]
    spec = "\n".join([*lines, 'classes = ["a", "b", "c"]; accuracy, TP("a")'])
    found = shown(spec, {"truth": truth, "prediction": prediction})
    truth = [of_truth.get(each, each) for each in truth]
    prediction = [of_prediction.get(each, each) for each in prediction]
    hits = sum(pair == ("a", "a") for pair in zip(truth, prediction, strict=True))
    assert found == pytest.approx([accuracy_score(truth, prediction), hits])


@pytest.mark.parametrize(
    "items",
    [
        "FNR, FPR, macro_F1",
        'n[truth == "NG"], n[`truth` in ["NG", "OK"]], n[truth == prediction]',
        "recall for each line",
        "n for each truth",
        "n for each `truth`",
        "precision for each class",
        "confusion",
        "mistakes",
        "rows(FN)",
        "majority.accuracy",
    ],
)
def test_every_reading_is_that_of_the_edited_file(items):
    assert shown(WORDS + items, FACTORY) == shown('positive = "NG"\n' + items, EDITED)


def test_the_report_gives_the_rows_that_each_touched():
    facts = dict(run(WORDS + "require FNR <= 50%", FACTORY).models[0].reading)
    assert str(facts["relabel"]) == (
        '"不合格", "NG（划伤）" as "NG", in 10 rows of column "truth" and 0 rows of column '
        '"prediction"; "合格" as "OK", in 20 rows of column "truth" and 0 rows of column '
        '"prediction"'
    )


def test_numbers_in_a_condition_mean_the_new_labels():
    data = {"truth": [1, 1, 0, 0], "prediction": [-1, -1, -1, 1]}
    flip = "relabel prediction -1 as 1; relabel prediction 1 as 0; "
    assert shown(flip + "n[prediction == 1], n[prediction != 1], TP", data) == [3, 1, 2]
    for numeric in ("n[prediction > 0]", "MAE", "mean(prediction)"):
        assert failure(flip + numeric, data).code == "type"


def test_score_columns_are_renamed():
    data = {"truth": ["cat", "dog", "dog"], "p_L0": [0.9, 0.2, 0.6], "p_L1": [0.1, 0.8, 0.4]}
    spec = 'relabel "L0" as "cat"; relabel prediction "L1" as "dog"; accuracy, AUC("dog")'
    assert shown(spec, data) == pytest.approx([2 / 3, 1])


@pytest.mark.parametrize(
    ("spec", "cell"),
    [
        ('relabel "L0" as "cat"; relabel "L1" as "dog"', lambda p: {"L1": p, "L0": 1 - p}),
        ('relabel 0 as "cat"; relabel 1 as "dog"', lambda p: [1 - p, p]),
        ('relabel "cat" as "L0"; relabel "dog" as "L1"', lambda p: {"L1": p, "L0": 1 - p}),
    ],
)
def test_scores_in_one_cell_are_renamed(spec, cell):
    data = pa.table({"truth": ["cat", "dog", "dog"], "p": list(map(cell, [0.1, 0.8, 0.4]))})
    assert shown(f'{spec}; scores = "p"; errors, macro_AUC', data) == [1, 1]


def test_another_model_has_its_own_words(tmp_path):
    data = {"id": ["p", "q", "r"], "truth": ["bad", "ok", "bad"], "prediction": [1, 0, 0]}
    old = write(tmp_path / "old.csv", "id,truth,prediction\np,坏,0\nq,ok,1\nr,bad,0\n")
    spec = f"""
        relabel "bad" as "NG"; positive = "NG"
        relabel prediction 1 as "NG"; relabel prediction 0 as "ok"
        model old = "{old}" {{
            relabel prediction 0
                as "NG"
            relabel prediction 1 as "ok"; relabel truth "坏" as "NG"
        }}
        recall, old.recall, old.n[prediction == "NG"]
    """
    assert shown(spec, data) == [0.5, 1, 2]
    bare = spec[: spec.index("{")] + "\nold.recall"
    assert "labels-differ" in codes(run(bare, data, judging=False))


def test_validation_data_is_relabelled_too(tmp_path):
    rows = "id,truth,score\nv1,坏,0.8\nv2,坏,0.6\nv3,好,0.3\n"
    spec = f'threshold = maximize F1 on "{write(tmp_path / "v.csv", rows)}"'
    data = {"id": ["a", "b", "c"], "truth": ["坏", "好", "坏"], "score": [0.7, 0.1, 0.2]}
    assert shown(f'relabel "坏" as "NG"; positive = "NG"; {spec}; TP, FN', data) == [1, 1]


@pytest.mark.parametrize("classes", ["", 'classes = ["a", "b"];'])
def test_blanks_become_a_wrong_answer(classes):
    truth, prediction = ["a", "a", "b", "b"], ["a", None, "b", None]
    data = pa.table({"truth": truth, "prediction": prediction})
    spec = f'{classes} relabel prediction missing as "none"; accuracy, recall("a")'
    filled = [each or "none" for each in prediction]
    recall = recall_score(truth, filled, labels=["a"], average="macro")
    assert shown(spec, data) == [accuracy_score(truth, filled), recall]
    assert not codes(run(spec, data, judging=False))
    assert failure('relabel prediction missing as "B"; accuracy', data).code == "unknown-class"


def test_case_follows_the_setting():
    data = {"truth": ["x", "X", "y"], "prediction": ["y", "y", "y"]}
    assert shown('relabel "x" as "y"; accuracy', data) == [1]
    assert shown('case = "keep"; relabel "x" as "y"; errors', data) == [1]


def test_a_slice_on_an_old_label_is_a_caution():
    (found,) = run(WORDS + 'require n[truth == "不合格"] <= 0', FACTORY).diagnostics
    assert found.caution and 'write "NG"' in found.hint


@pytest.mark.parametrize(
    ("spec", "code"),
    [
        ('relabel "不合格" as "NGG"; n for each truth', "unknown-class"),
        ('relabel "a" as "NG"; relabel truth "A" as "OK"; n', "duplicate"),
        ('relabel missing as "NG"; n', "type"),
        ('relabel truth missing as "OK"; n', "type"),
        ('relabel "a" as missing; n', "type"),
        ('relabel "" as "NG"; n', "type"),
        ("relabel 合格 as OK; n", "type"),
        ('relabel "a" "b" as "NG"; n', "syntax"),
        ('relabel "a" to "NG"; n', "syntax"),
        ('labels = "t.csv" { relabel "a" as "b" }; n', "type"),
        ('model m = any(candidate, majority) { relabel "a" as "b" }; n', "type"),
    ],
)
def test_mistakes(spec, code):
    assert failure(spec).code == code


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ('relabel -1 as 1\nrelabel "a",\n "b"\n as "c"', [tree.Relabel] * 2),
        ("let relabel = FN\nrelabel - 1\nrelabel", [tree.Let, tree.Show, tree.Show]),
        ("let as = FN\nn + as\nas", [tree.Let, tree.Show, tree.Show]),
    ],
)
def test_its_words_stay_names_elsewhere(text, kinds):
    statements, mistakes = parse(text, looking=True)
    assert not mistakes and list(map(type, statements)) == kinds
