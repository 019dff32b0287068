"""Each task has a draft of its own."""

import pytest

from tests.helpers import codes, run, write
from tests.scaffold.test_first_spec import accepted, assert_sound, init
from tests.scaffold.test_guesses import draft_of, guesses, rows, value

SPAN = {"start": 0, "end": 3, "type": "PER"}
A_AND_B = ["multilabel = true", 'classes = ["a", "b"]']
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
        [*A_AND_B, 'truth = "true_{class}"', 'prediction = "pred_{class}"'],
        "micro_recall", 2 / 3,
    ),
    "labels joined with a Chinese comma": (
        "人工标签,AI标签\n4× 划伤、脏污,划伤\n4× 脏污,脏污\n划伤,\n,\n",
        ['truth = "人工标签"', 'prediction = "AI标签"', 'multilabel = "、"'],
        "micro_recall", 8 / 13,
    ),
    "a suffix for each side": (
        "a_true,b_true,a_pred,b_pred\n4× 1,1,1,0\n4× 0,1,0,1\n",
        [*A_AND_B, 'truth = "{class}_true"', 'prediction = "{class}_pred"'], "micro_recall", 2 / 3,
    ),
    "a score for each flag": (
        "a,b,night,prob_a,prob_b\n4× 1,1,0,.9,.2\n4× 0,1,1,.1,.7\n",
        [*A_AND_B, 'truth = "{class}"', 'scores = "prob_{class}"'], "micro_recall", 2 / 3,
    ),
    "a mapping of scores": (
        rows({"labels": ["a", "b"], "scores": {"a": 0.9, "b": 0.2}},
             {"labels": ["b"], "scores": {"a": 0.1, "b": 0.7}}),
        ['truth = "labels"', "multilabel = true", A_AND_B[1], 'scores = "scores.{class}"'],
        "micro_recall", 2 / 3,
    ),
    "marks in words": (
        "标准答案,模型回答,是否正确\n3× 北京,是北京,正确\n上海,是南京,错误\n",
        ['correct = "是否正确"'], "accuracy", 0.75,
    ),
    "a status": ("case,status\n3× a,PASS\nb,FAIL\n", ['correct = "status"'], "accuracy", 0.75),
    "free answers under the usual names": (
        "label,prediction,is_correct\n" + "".join(f"{k},It is {k},{k < 9}\n" for k in range(12)),
        ['correct = "is_correct"'], "accuracy", 0.75,
    ),
    "tags that stand alone": (
        rows({"y": ["S-PER", "O", "S-PER"], "pred": ["S-PER", "O", "O"]}),
        ['entities = "BIO"'], "micro_recall", 0.5,
    ),
    "triples": (
        rows({"y": [[0, 3, "PER"]], "pred": [[0, 3, "PER"]]}, {"y": [[1, 3, "PER"]], "pred": []}),
        ['entities = "spans"'], "micro_recall", 0.5,
    ),
    "a tagger's own fields": (
        rows({"entities": [SPAN], "pred": [{"entity_group": "PER", "start": 0, "end": 3}]}),
        ['truth = "entities"', 'entities = "spans"'], "micro_recall", 1,
    ),
    "a learnt ranker": (
        "qid,query,label,prediction\n1,x,0,2.5\n1,x,2,1.5\n2,z,1,0.5\n2,z,0,-0.5\n",
        ['query = "qid"', 'score = "prediction"'], "MRR", 0.75,
    ),
    "retrieved and gold ids": (
        rows({"retrieved_ids": ["a", "b"], "gold_ids": ["b"]}),
        ['retrieved = "retrieved_ids"', 'relevant = "gold_ids"'], "MRR", 0.5,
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


def test_a_comma_in_a_name_is_no_separator(tmp_path):
    table = 'y,pred\n4× "Paris, France",Paris\n4× "Austin, Texas",Paris\nParis,Paris\n'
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
    assert "n_relevant" not in spec  # evaldsl adds that column, and the file has none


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


def test_labels_without_an_output_get_no_requirement(tmp_path):
    spec = draft_of(tmp_path, rows({"y": ["a", "b"]}, {"y": ["b"]}))
    assert run(spec, judging=False).verdict is None
    assert codes(run(accepted(spec))) == ["no-requirements"]
