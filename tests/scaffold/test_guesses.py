"""What `init` guesses from a file's content, and what it leaves open."""

import json
import re

import openpyxl
import pytest

from tests.helpers import codes, run, write
from tests.scaffold.test_first_spec import accepted, assert_sound, init


def guesses(spec):
    return re.findall(r"(?m)^(.*)  # a guess$", spec)


def rows(*records):
    return "".join(f"4× {json.dumps(each)}\n" for each in records)


def draft_of(tmp_path, table, **settings):
    return init(write(tmp_path / ("p.jsonl" if "× {" in table else "p.csv"), table), **settings)


def value(spec, metric):
    findings = run(f"{accepted(spec)}show {metric}", judging=False)
    assert findings.verdict is None, findings.diagnostics
    return findings.models[0].shown[-1].value


FACTORY = ['truth = "人工判定"', 'prediction = "AI判定"']
# The table, its guesses, and a metric that would come out otherwise under a wrong one.
GUESSED = {
    "a factory sheet": (
        "AI判定,人工判定,置信度\n20× NG,NG,.9\n5× OK,NG,.6\n70× OK,OK,.8\n", FACTORY, "FN", 5,
    ),
    "two pairs": (
        "类型,AI类型,人工判定,AI判定\n4× 划伤,划伤,NG,NG\n2× 划伤,,NG,OK\n9× ,,OK,OK\n",
        FACTORY, "FN", 2,
    ),
    "other words": (
        "人工判定,AI判定\n6× 不合格,NG\n2× NG（划伤）,OK\n9× 合格,OK\n",
        [*FACTORY, 'relabel truth "NG（划伤）", "不合格" as "NG"', 'relabel truth "合格" as "OK"'],
        "FN", 2,
    ),
    "a model that is always wrong": (
        "truth,pred\n3× 不合格,OK\n9× 合格,NG\n",
        ['relabel truth "不合格" as "NG"', 'relabel truth "合格" as "OK"'], "accuracy", 0,
    ),
    "more faults than sound items": ("y,pred\n9× NG,NG\n2× NG,OK\n3× OK,OK\n", [], "FN", 2),
    "a model's name": ("y,resnet\n5× a,a\n2× b,a\n2× b,b\n", ['prediction = "resnet"'], "FN", 2),
    "a pipeline": (
        "mood,label,score\n5× up,up,.9\n2× down,up,.6\n2× down,down,.8\n",
        ['truth = "mood"', 'prediction = "label"'], "FN", 2,
    ),
    "amounts": (
        "price,prediction,size\n1.5,1.25,70\n3,3.25,90\n9,9.25,60\n",
        ['truth = "price"'], "bias", 1 / 12,
    ),
    "whole amounts": ("actual,forecast\n10,11\n20,22\n30,33\n", [], "MAE", 2),
    "no header": (
        "5× 1,0.9\n2× 1,0.3\n9× 0,0.2\n",
        ['columns = ["column 1", "column 2"]', 'truth = "column 1"', 'score = "column 2"'], "TP", 5,
    ),
    "blanks": ("y pred\n5× 1 1\n2× 1 0\n9× 0 0\n", ['delimiter = " "'], "FN", 2),
    "NumPy's notation": (
        "# y score\n5× 1.0e+00 9.0e-01\n4× 0.0e+00 2.0e-01\n", ['delimiter = " "'], "TP", 5,
    ),
    "a matrix": (
        "真实\\预测,NG,OK,合计\nNG,18,2,20\nOK,8,72,80\n", ['matrix = "truth down"'], "FN", 2,
    ),
    "a matrix across": (
        "Prediction,NG,OK\nNG,18,2\nOK,8,72\n", ['matrix = "truth across"'], "FN", 8,
    ),
    "a cell of scores": (
        rows({"y": 1, "out": [0.2, 0.8]}, {"y": 1, "out": [0.7, 0.3]}, {"y": 0, "out": [0.9, 0.1]}),
        ['scores = "out"'], "FN", 4,
    ),
    "a cell of logits": (
        rows({"y": 1, "logits": [0.1, 0.3]}, {"y": 0, "logits": [2.5, 0.9]}),
        ['scores = softmax("logits")'], "errors", 0,
    ),
    "columns of logits": (
        "y,logit_a,logit_b\n5× a,2.5,0.9\n4× b,0.1,0.3\n",
        ['scores = softmax("logit_{class}")'], "errors", 0,
    ),
    "one logit": ("y,logit\n5× 1,0.2\n4× 0,-1.5\n", ['score = sigmoid("logit")'], "errors", 0),
    "two scores": (
        "Label,Score,Probability\n5× 1,0.2,0.55\n4× 0,-1.5,0.2\n",
        ['score = "Probability"'], "errors", 0,
    ),
    "patients": (
        "patient_id,y,pred\n3× p,1,1\n3× q,0,0\nr,1,0\n", ['subject = "patient_id"'], "FN", 1,
    ),
    "answers with marks": (
        "question_id,target,answer,passed\n2× q,Rome,It is Rome,true\n2× r,Oslo,Rome,false\n",
        ['correct = "passed"', 'subject = "question_id"'], "accuracy", 0.5,
    ),
    "marks beside a classifier": (
        "人工判定,AI判定,是否正确\n5× NG,NG,是\n2× NG,OK,否\n9× OK,OK,是\n", FACTORY, "FN", 2,
    ),
}  # fmt: skip


@pytest.mark.parametrize(("table", "lines", "metric", "expected"), GUESSED.values(), ids=GUESSED)
def test_guessed(tmp_path, table, lines, metric, expected):
    spec = draft_of(tmp_path, table)
    assert guesses(spec) == lines
    assert_sound(spec)
    assert value(spec, metric) == pytest.approx(expected)


OPEN = {
    "no name tells": ("biopsy,scan\n5× a,a\n2× b,a\n2× b,b\n", "which is the truth"),
    "a matrix without a corner": (",a,b\na,9,1\nb,2,8\n", "which side is the truth"),
    "a second labeller": ("y,annotator2\n5× a,a\n2× b,a\n2× b,b\n", "named like a prediction"),
    "any flag": ("y,smoker\n5× 0,0\n2× 1,0\n2× 1,1\n", "named like a prediction"),
    "two models": ("y,pred_a,pred_b\n5× x,x,z\n4× z,z,x\n", "named like a prediction"),
    "an embedding": (rows({"y": 1, "v": [0.5, -2.5]}, {"y": 0, "v": [1.5, 3]}), "a prediction"),
    "only numbers": ("批次,置信度\n5× A,0.9\n4× B,0.6\n", "any column can still be gated"),
    "a run without grades": ("qid,docno,score\n1,a,.9\n1,b,.2\n", "half of a ranking"),
    "a row for each token": ("y,pred\n9× O,O\nB-PER,O\n", "one token with its tag"),
    "a status code": ("case,status\n5× a,0\nb,1\n", "any column can still be gated"),
    "qrels": ("301 0 d1 0\n301 0 d2 1\n", "Start from the run"),
}


@pytest.mark.parametrize(("table", "says"), OPEN.values(), ids=OPEN)
def test_what_cannot_be_told_is_left_open_and_approves_nothing(tmp_path, table, says):
    spec = draft_of(tmp_path, table)
    assert guesses(spec) == []
    assert says in spec.replace("\n# ", " ")
    assert codes(run(accepted(spec))) == ["no-requirements"]


def test_a_subject_that_never_repeats_is_none(tmp_path):
    assert guesses(draft_of(tmp_path, "patient_id,y,pred\np,1,1\nq,0,0\n")) == []


def test_the_confidence_in_an_answer_gets_no_auc(tmp_path):
    assert "AUC" not in draft_of(tmp_path, "y,pred,score\n5× 1,1,.9\n4× 0,0,.8\n")
    assert "AUC" in draft_of(tmp_path, "y,pred,score\n5× 1,1,.9\n4× 0,0,.2\n")


@pytest.mark.parametrize(("score", "is_doubted"), [(0.1, True), (0.9, False)])
def test_a_score_that_runs_the_other_way_is_doubted(tmp_path, score, is_doubted):
    spec = draft_of(tmp_path, f"y,score\n3× NG,{score}\n9× OK,0.4\n")
    assert '# positive = "NG"' in spec
    assert ("another class" in spec.replace("\n# ", " ")) == is_doubted


def test_what_the_offered_lines_would_run_into_is_said(tmp_path):
    spec = draft_of(tmp_path, "y,pred,score\n5× 1,1,.9\n4× 0,0,.2\n0,0,?\n")
    assert "no number" in spec.replace("\n# ", " ")


def test_sheets_with_two_header_rows(tmp_path):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, missed in (("甲", "NG"), ("乙", "OK")):
        sheet = book.create_sheet(title)
        sheet.append(["序号", "人工复判", None, "AI检测", None])
        sheet.append([None, "结果", "类型", "结果", "类型"])
        for area in ("A1:A2", "B1:C1", "D1:E1"):
            sheet.merge_cells(area)
        sheet.append([f"{title}1", "NG", "划伤", missed, "划伤"])
        sheet.append([f"{title}2", "OK", None, "OK", None])
        sheet.append([f"{title}3", "NG", "划伤", "NG", "划伤"])
    book.save(tmp_path / "p.xlsx")
    spec = init(tmp_path / "p.xlsx")
    assert guesses(spec) == [
        'sheet = ["甲", "乙"]',
        "header = [1, 2]",
        'truth = "人工复判.结果"',
        'prediction = "AI检测.结果"',
    ]
    assert "# require recall >= 85% for each sheet" in spec
    assert value(spec, "FN") == 1


def test_a_column_that_cannot_be_read_is_passed_over(tmp_path):
    book = openpyxl.Workbook()
    for row in (["y", "pred", "same"], [1, 1, "=A2=B2"], [0, 0, "=A3=B3"]):
        book.active.append(row)
    book.save(tmp_path / "p.xlsx")
    assert_sound(init(tmp_path / "p.xlsx"))


def test_given_logits_stay_logits(tmp_path):
    spec = draft_of(tmp_path, "y,z\n5× 1,0.2\n4× 0,-1.5\n", score="sigmoid(z)")
    assert 'score = sigmoid("z")\n' in spec
