"""Several labels and entities, against scikit-learn and seqeval."""

import json

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval import metrics as seq
from seqeval.metrics.sequence_labeling import get_entities
from sklearn import metrics as sk

from tests.helpers import codes, run, shown, statuses

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")

CLASSES = ["a", "b", "c"]
DECLARED = 'classes = ["a", "b", "c"]; '
ORACLES = {
    "micro_precision": (sk.precision_score, "micro"),
    "micro_recall": (sk.recall_score, "micro"),
    "micro_F1": (sk.f1_score, "micro"),
    "macro_precision": (sk.precision_score, "macro"),
    "macro_recall": (sk.recall_score, "macro"),
    "macro_F1": (sk.f1_score, "macro"),
    "weighted_F1": (sk.f1_score, "weighted"),
    "samples_F1": (sk.f1_score, "samples"),
    "samples_jaccard": (sk.jaccard_score, "samples"),
    "subset_accuracy": (sk.accuracy_score, None),
    "hamming_loss": (sk.hamming_loss, None),
}
MARKS = st.lists(st.integers(0, 1), min_size=3, max_size=3)
TRUTH = [["a"], ["a", "b"], [], ["c", "b"], ["a"]]
SAID = [["a"], ["a"], ["c"], ["b", "c"], []]
TABLE = {"truth": TRUTH, "prediction": SAID, "site": list("xxyyy")}
SCORED = {"truth": TRUTH, "p_a": [0.9, 0.6, 0.1, 0.2, 0.4], "p_b": [0.1, 0.3, 0.2, 0.8, 0.1]}
SCORED["p_c"] = [0.0, 0.1, 0.7, 0.9, 0.3]
BY_SCORES = f'multilabel = true; {DECLARED} scores = "p_{{class}}"; '


def names(marks):
    return [[label for label, mark in zip(CLASSES, row, strict=True) if mark] for row in marks]


def written(form, role, marks):
    """The columns of one side, and the settings that read them."""
    if form == "columns":
        columns = {f"{role}_{label}": marks[:, at] for at, label in enumerate(CLASSES)}
        return columns, f'{role} = "{role}_{{class}}"; '
    cells = {
        "lists": pa.array(names(marks), pa.list_(pa.string())),
        "printed": [str(row + row[:1]) for row in names(marks)],
        "joined": [" | ".join(row) for row in names(marks)],
        "indicators": marks.tolist(),
        "arrays": [str(row.astype(float)) for row in marks],
    }
    return {role: cells[form]}, ""


@pytest.mark.parametrize("form", ["lists", "printed", "joined", "indicators", "arrays", "columns"])
@settings(max_examples=6)
@given(
    rows=st.lists(st.tuples(MARKS, MARKS, st.integers(1, 3)), max_size=12),
    amount=st.sampled_from(["weight", "count", ""]),
)
def test_labels_agree_with_scikit_learn(form, rows, amount):
    truth, said, amounts = map(np.array, zip(([1, 1, 1], [1, 1, 1], 1), *rows, strict=True))
    (ours, one), (theirs, other) = written(form, "truth", truth), written(form, "prediction", said)
    head = 'multilabel = "|"; ' if form == "joined" else "multilabel = true; "
    head += DECLARED + one + other + (f'{amount} = "k"; ' if amount else "")
    spec = f"{head} {', '.join(ORACLES)}; TN, FP, FN, TP, positives for each class"
    *values, by_class = shown(spec, ours | theirs | {"k": amounts})
    options = {"sample_weight": amounts if amount else None}
    expected = [
        oracle(truth, said, **options, **({"average": how, "zero_division": 1} if how else {}))
        for oracle, how in ORACLES.values()
    ]
    assert list(map(float, values)) == pytest.approx(expected)
    cells = sk.multilabel_confusion_matrix(truth, said, **options).reshape(3, 4).tolist()
    assert [list(row[1:]) for row in by_class] == [[*each, each[2] + each[3]] for each in cells]


TAGS = st.sampled_from(["O", "O", *(f"{letter}-{kind}" for letter in "BIIES" for kind in "XY")])


@pytest.mark.parametrize("form", ["BIO", "spans"])
@settings(max_examples=25)
@given(st.lists(st.lists(st.tuples(TAGS, TAGS), max_size=8), max_size=6))
def test_entities_agree_with_seqeval(form, rows):
    rows = [[("B-X", "B-X"), ("B-Y", "B-Y")], *rows]
    truth, said = ([[pair[side] for pair in row] for row in rows] for side in (0, 1))

    def cell(tags):
        found = [{"start": a, "end": b + 1, "label": kind} for kind, a, b in get_entities(tags)]
        return json.dumps(tags if form == "BIO" else found)

    table = {"truth": list(map(cell, truth)), "prediction": list(map(cell, said))}
    asked = 'micro_precision, micro_recall, micro_F1, macro_F1, weighted_F1, F1("X"), recall("Y")'
    expected = [
        seq.precision_score(truth, said),
        seq.recall_score(truth, said),
        *(seq.f1_score(truth, said, average=how) for how in ("micro", "macro", "weighted")),
        seq.f1_score(truth, said, average=None)[0],
        seq.recall_score(truth, said, average=None)[1],
    ]
    assert list(map(float, shown(f'entities = "{form}"; {asked}', table))) == pytest.approx(
        expected
    )


def test_partitions_do_not_change_the_result(csv):
    path = csv("truth,prediction,site 200×,,x 90×a|b,b,x 70×c,c|a,y 200×,,y 30×d|a,d|a,y")
    spec = 'multilabel = "|"; micro_F1, samples_F1; TP, FN, FP, TN for each class, site'
    assert shown(spec, path, partition_bytes=300, jobs=2) == shown(spec, path)


def test_slices_and_groups():
    spec = "multilabel = true; micro_recall[x], n[truth != prediction]; micro_F1 for each site"
    assert shown(spec, TABLE) == [
        pytest.approx(2 / 3),
        3,
        [("x", pytest.approx(0.8)), ("y", pytest.approx(2 / 3))],
    ]


def test_many_groups_agree_with_few():
    table = {name: cells * 40 for name, cells in TABLE.items()} | {"g": np.arange(200) // 5}
    asked = (f"min({each} for each g)" for each in ("micro_F1", "macro_F1", 'FPR("c")'))
    spec = f"multilabel = true; {', '.join(asked)}"
    assert shown(spec, table) == shown('multilabel = true; micro_F1, macro_F1, FPR("c")', TABLE)


def test_models_and_their_combinations():
    table = TABLE | {"again": SAID, "old": [["b"], ["a", "b"], [], ["c"], []]}
    spec = """multilabel = true; model old { prediction = "old" }
    model new { prediction = "again" }
    model either = any(old, new); model both = all(old, new)
    broke(old), fixed(old), either.micro_recall * 6, both.micro_recall * 6, majority.micro_recall"""
    assert shown(spec, table) == [2, 2, 5, 2, 0]


def test_scores_and_thresholds():
    spec = (
        'threshold = 0.5; micro_F1, micro_recall(threshold = 0.3), recall("a", top = 3), macro_AUC'
    )
    assert shown(BY_SCORES + spec, SCORED) == [
        shown("multilabel = true; micro_F1", TABLE)[0],
        1,
        1,
        1,
    ]
    in_one = {"truth": TRUTH, "p": np.array([SCORED[f"p_{label}"] for label in CLASSES]).T}
    assert shown(BY_SCORES.replace("p_{class}", "p") + spec, in_one) == shown(
        BY_SCORES + spec, SCORED
    )
    assert codes(run(BY_SCORES + "threshold = 50; require micro_F1 > 0.1", SCORED)) == [
        "out-of-range"
    ]


def test_listings_say_what_is_missed_and_what_is_too_much():
    wrong, missed = shown('multilabel = true; mistakes, rows(FN("b"))', TABLE)
    assert [row[3:5] for row in wrong] == [("b", None), (None, "c"), ("a", None)]
    assert missed == wrong[:1]
    tags = {"truth": [["B-X", "I-X", "O"]], "prediction": [["B-X", "O", "O"]]}
    assert shown('entities = "BIO"; rows(FP("X"))', tags)[0][0][3:5] == ("X[0:2]", "X[0:1]")


def test_summary_counts_each_class():
    metrics, classes, _ = shown("multilabel = true; summary", TABLE)
    assert dict(metrics)["subset_accuracy"] == pytest.approx(0.4)
    assert [row[:4] for row in classes] == [("a", 2, 1, 0), ("b", 1, 1, 0), ("c", 1, 0, 1)]


def test_weak_spots_finds_the_wrong_rows(csv):
    path = csv("truth,prediction,site 200×a|b,b|a,x 40×a|b,a,y")
    assert shown('multilabel = "|"; weak_spots', path)[0][0][:3] == ('site == "y"', 40, 40)


@pytest.mark.parametrize(
    "head, good, bad, code",
    [
        ("multilabel = true", '["a"]', '["a"', "bad-row"),
        ("multilabel = true", '["a"]', "a", "bad-row"),
        ("multilabel = true", '["a"]', "[null]", "bad-row"),
        ("multilabel = true", '["a"]', '[{"label": "a"}]', "bad-row"),
        ("multilabel = true", '["a"]', "", "missing-value"),
        ("multilabel = true", "[0, 1, 0]", "[0, 1]", "bad-row"),
        ("multilabel = true", "[0, 1, 0]", "[0, 0.7, 0]", "bad-row"),
        ('multilabel = "|"', "a|b", '["a", "b"]', "bad-row"),
        ('entities = "BIO"', '["B-X", "O"]', '["B-X"]', "bad-row"),
        ('entities = "BIO"', '["B-X", "O"]', '["X", "O"]', "bad-row"),
        ('entities = "BIO"', '["B-X", "O"]', "[1, 0]", "bad-row"),
        ('entities = "spans"', '[[0, 2, "X"]]', '[[2, 0, "X"]]', "bad-row"),
        ('entities = "spans"', '[[0, 2, "X"]]', "[[0, 2]]", "bad-row"),
    ],
)
def test_a_bad_cell_is_an_error_with_its_line(tmp_path, head, good, bad, code):
    path = tmp_path / "p.tsv"
    path.write_text(f"truth\tprediction\n{good}\t{good}\n{good}\t{bad}\n{good}\t{good}\n")
    found = run(f"{head}; require micro_F1 > 0.1", str(path)).diagnostics
    assert (found[0].code, found[0].line) == (code, 3)


@pytest.mark.parametrize("cell, code", [("0.7", "bad-row"), ("", "missing-value")])
def test_a_column_of_a_class_holds_yes_or_no(csv, cell, code):
    spec = (
        'multilabel = true; classes = ["a", "b"]; truth = "t_{class}"; prediction = "p_{class}"\n'
    )
    path = csv(f"t_a,t_b,p_a,p_b 1,0,1,0 0,1,0,{cell}")
    (found,) = run(spec + "require micro_F1 > 0.1", path).diagnostics
    assert (found.code, found.line) == (code, 3)
    assert shown(spec + 'exclude prediction is missing; positives("a")', path) == [1]


@pytest.mark.parametrize(
    "asked",
    [
        "accuracy",
        "error_rate",
        "MCC",
        "confusion",
        "MAE",
        "brier",
        'n[truth == "a"]',
        'confused("a", "b")',
    ],
)
def test_what_needs_one_class_a_row_is_refused(asked):
    assert codes(run(f"multilabel = true; {asked}", TABLE, judging=False)) == ["type"]


@pytest.mark.parametrize(
    "asked", ['TN("X")', 'FPR("X")', 'NPV("X")', 'negatives("X")', "hamming_loss", 'rows(TN("X"))']
)
def test_entities_have_no_negatives(asked):
    tags = {"truth": [["B-X"]], "prediction": [["O"]]}
    assert codes(run(f'entities = "BIO"; {asked}', tags, judging=False)) == ["type"]


def test_invented_labels_do_not_lower_the_loss():
    invented = TABLE | {"prediction": [["a", "z"], *SAID[1:]]}
    found = run("multilabel = true; require hamming_loss <= 3 / 15", invented)
    assert statuses(found) == ["fail"] and "unseen-prediction" in codes(found)


def test_predicting_nothing_must_not_pass():
    spec = "multilabel = true; require hamming_loss <= 45%"
    assert "trivial-model-passes" in codes(run(spec, TABLE))
    assert "trivial-model-passes" not in codes(run(f"{spec}; require micro_recall > 10%", TABLE))


def test_another_files_truth_must_be_the_same_set(csv):
    old = csv("id,truth,prediction 1,b|a,a 2,b,b", "old.csv")
    spec = f'multilabel = "|"; model old = "{old}"; require micro_F1 >= old.micro_F1'
    assert statuses(run(spec, csv("id,truth,prediction 2,b,b 1,a|b,a"))) == ["pass"]
    assert codes(run(spec, csv("id,truth,prediction 2,b,b 1,a,a"))) == ["truth-differs"]


def test_the_row_is_the_unit_of_confidence(csv):
    """Ten labels that are found or missed together are no better evidence than one."""
    ten = "|".join("abcdefghij")
    spec = 'multilabel = "|"; require micro_recall >= {} at 95% confidence'
    path = csv(f"truth,prediction 45×{ten},{ten} 5×{ten},")
    # Clopper and Pearson's lower bound for 45 of 50 is 80.1%, and for 450 of 500 it is 87.5%.
    assert [statuses(run(spec.format(limit), path)) for limit in ("78%", "81%")] == [
        ["pass"],
        ["inconclusive"],
    ]


def test_bounds_by_subject_and_between_models(csv):
    rows = (
        f"6×a|b,{'a' if at < 2 else 'a|b'},{'b' if at < 12 else 'a|b'},{at}" for at in range(30)
    )
    path = csv(f"truth,prediction,old,who {' '.join(rows)}")
    spec = """multilabel = "|"; model old { prediction = "old" }
    require micro_recall >= 92% at 95% confidence
    require micro_recall >= old.micro_recall + 10% at 95% confidence"""
    assert statuses(run(spec, path)) == ["pass", "pass"]
    assert statuses(run(f'subject = "who"; {spec}', path)) == ["inconclusive", "inconclusive"]


def test_a_label_is_bounded_as_a_class_is(csv):
    spec = 'require recall("a") >= 80% at 95% confidence; require FPR("a") <= 20% at 95% confidence'
    one = run(spec, csv("truth,prediction 45×a,a 5×a,b 30×b,b"))
    many = run(f'multilabel = "|"; {spec}', csv("truth,prediction 45×a|b,a 5×a,b 30×,b"))
    assert [each.working for each in many.models[0].results] == [
        each.working for each in one.models[0].results
    ]


def test_an_average_over_classes_has_no_bound():
    spec = "multilabel = true; require macro_F1 > 0.1 at 95% confidence"
    assert codes(run(spec, TABLE)) == ["no-confidence"]


def test_conditions_read_a_set():
    asked = 'n[truth contains "a"], n[prediction contains "c"], n[len(truth) > 1]'
    assert shown(f"multilabel = true; {asked}", TABLE) == [3, 2, 2]
    broken = {"truth": ['["a"]', '["a"']}
    assert codes(run('multilabel = true; require n[truth contains "a"] > 0', broken)) == ["bad-row"]


@pytest.mark.parametrize("average", ["micro", "macro"])
@pytest.mark.parametrize("amount", ["weight", "count"])
def test_one_threshold_is_chosen_for_all_labels(csv, average, amount):
    random = np.random.default_rng(0)
    truth, amounts = random.random((60, 3)) < 0.4, random.integers(1, 4, 60)
    scores = (truth * 0.3 + random.random((60, 3)) * 0.7).round(2)
    lines = [
        f"{'|'.join(labels)},{','.join(map(str, row))},{k}"
        for labels, row, k in zip(names(truth), scores, amounts, strict=True)
    ]
    held_out, test = (
        csv(" ".join(["truth,p_a,p_b,p_c,k", *some]), name)
        for some, name in ((lines, "v.csv"), (lines[:9], "t.csv"))
    )
    spec = BY_SCORES.replace("true", '"|"') + f'{amount} = "k"; '
    spec += f'threshold = maximize {average}_F1 on "{held_out}"; require micro_F1 > 0.1'
    best = max(
        np.unique(scores),
        key=lambda at: sk.f1_score(truth, scores >= at, average=average, sample_weight=amounts),
    )
    found = run(spec, test)
    assert statuses(found) == ["pass"]
    assert found.models[0].threshold == pytest.approx(best)


def test_a_fold_over_classes_has_no_bound():
    spec = 'multilabel = true; positive = "a"\n'
    spec += "require min(recall for each class) > 0.1 at 95% confidence"
    assert codes(run(spec, TABLE)) == ["no-confidence"]


def test_a_result_tells_its_rows_and_not_its_labels():
    (result,) = run("multilabel = true; require micro_recall > 0.5", TABLE).models[0].results
    assert result.rows == 5


def test_an_unread_cell_is_no_empty_set():
    table = {"truth": ['["a"]', '["a"', "[]"], "prediction": ['["a"]'] * 3}
    spec = "multilabel = true; exclude len(truth) == 0; require micro_F1 > 0.1"
    assert codes(run(spec, table)) == ["bad-row"]


def test_rows_of_an_unlisted_label_can_be_excluded():
    spec = 'multilabel = true; classes = ["a", "c"]; exclude truth contains "b"; micro_recall'
    assert shown(spec, TABLE) == [0.5]


def test_another_separator_is_noticed():
    spec = 'multilabel = "|"; require recall("a") > 0.9'
    table = {"truth": ["a", "a,b", "c"], "prediction": ["a", "", "c"]}
    assert codes(run(spec, table)) == ["labels-differ"]
    assert statuses(run(spec, table | {"truth": ["a", "x, y", "c"]})) == ["pass"]


def test_a_mapping_of_scores_in_json(tmp_path):
    data = tmp_path / "p.jsonl"
    data.write_text('{"truth": ["a", "b"], "z": {"a": 0.2, "b": -0.2}}\n' * 2)
    spec = 'multilabel = true; classes = ["a", "b"]; scores = sigmoid("z"); threshold = 0.5; '
    assert run(spec + 'require TP("a") == 2 and FN("b") == 2', data).verdict == "approved"
