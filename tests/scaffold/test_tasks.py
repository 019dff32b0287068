"""Each task has a draft of its own."""

import pytest

from tests.helpers import codes, run, write
from tests.scaffold.test_first_spec import accepted, assert_sound, init
from tests.scaffold.test_guesses import draft_of, guesses, rows, value

SPAN = {"start": 0, "end": 3, "type": "PER"}
TASKS = {
    "lists": (
        rows({"true_tags": ["a", "b"], "pred_tags": ["a"]},
             {"true_tags": ["b"], "pred_tags": ["b"]}),
        ['truth = "true_tags"', 'prediction = "pred_tags"', "multilabel = true"],
        "micro_recall", 2 / 3,
    ),
    "joined labels": ("y,pred\n4× a|b,a\n4× b,b\n", ['multilabel = "|"'], "micro_recall", 2 / 3),
    "indicators and logits": (
        rows({"y": [1, 1], "logits": [2.5, -0.5]}, {"y": [0, 1], "logits": [-1.5, 0.2]}),
        ["multilabel = true", 'scores = sigmoid("logits")'], "micro_recall", 2 / 3,
    ),
    "a column for each class": (
        "true_a,true_b,pred_a,pred_b\n4× 1,1,1,0\n4× 0,1,0,1\n",
        ["multilabel = true", 'classes = ["a", "b"]',
         'truth = "true_{class}"', 'prediction = "pred_{class}"'],
        "micro_recall", 2 / 3,
    ),
    "tags": (
        rows({"tokens": ["Li", "Na", "x"], "ner_tags": ["B-PER", "I-PER", "O"],
              "pred": ["B-PER", "O", "O"]}),
        ['truth = "ner_tags"', 'entities = "BIO"'], "micro_recall", 0,
    ),
    "spans": (
        rows({"gold": [SPAN], "pred": [SPAN]}, {"gold": [SPAN], "pred": []}),
        ['entities = "spans"'], "micro_recall", 0.5,
    ),
    "ranked rows": (
        "qid,doc_id,score,relevant,rank\nq,a,.9,0,1\nq,b,.5,1,2\nr,a,.9,1,1\nr,b,.1,0,2\n",
        ['query = "qid"', 'id = "doc_id"', 'truth = "relevant"'], "MRR", 0.75,
    ),
    "ranked lists": (
        rows({"retrieved": ["a", "b"], "relevant": ["b"]},
             {"retrieved": ["a", "c"], "relevant": []}),
        ['retrieved = "retrieved"', 'relevant = "relevant"'], "MRR", 0.25,
    ),
}  # fmt: skip
RUN, QRELS = "1 Q0 a 1 0.9 x\n1 Q0 b 2 0.5 x\n", "1 0 a 0\n1 0 b 1\n"


@pytest.mark.parametrize(("table", "lines", "metric", "expected"), TASKS.values(), ids=TASKS)
def test_guessed(tmp_path, table, lines, metric, expected):
    spec = draft_of(tmp_path, table)
    assert guesses(spec) == lines
    assert_sound(spec)
    assert value(spec, metric) == pytest.approx(expected)


def test_lists_of_one_label_are_no_task(tmp_path):
    table = rows({"y": ["a"], "pred": ["a"]}, {"y": ["b"], "pred": ["a"]})
    assert guesses(draft_of(tmp_path, table)) == []


def test_the_same_columns_in_the_labels(tmp_path):
    labels = write(tmp_path / "gold.csv", "AF,ST\n4× 1,1\n4× 0,1\n")
    spec = draft_of(tmp_path, "AF,ST\n4× 1,0\n4× 0,1\n", labels=labels, pair="position")
    assert_sound(spec)
    assert value(spec, "micro_recall") == pytest.approx(2 / 3)


def test_a_run_with_its_grades_in_another_file(tmp_path):
    labels = write(tmp_path / "gold.csv", "query_id,doc_id,grade\nq,b,1\nq,c,2\n")
    spec = draft_of(tmp_path, "query_id,doc_id,score\nq,a,.9\nq,b,.5\n", labels=labels)
    assert_sound(spec)
    assert value(spec, "recall_at(k = 2)") == 0.5


@pytest.mark.parametrize("name", ["qrels.txt", "grades.txt"])
def test_a_trec_run(tmp_path, name):
    labels = write(tmp_path / name, QRELS)
    spec = init(write(tmp_path / "run.txt", RUN), **({} if "qrels" in name else {"labels": labels}))
    assert_sound(spec)
    assert value(spec, "MRR") == 0.5


def test_a_trec_run_alone_asks_for_its_judgements(tmp_path):
    spec = init(write(tmp_path / "run.txt", RUN))
    assert "labels=QRELS" in spec
    assert codes(run(accepted(spec))) == ["no-requirements"]
