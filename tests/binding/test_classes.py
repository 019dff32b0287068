"""Labels and cells that would let a model pass by accident. The deciding row comes last."""

import pytest

from tests.helpers import codes, run, shown, write

GOOD = "truth,pred 20×bad,bad 20×ok,ok"


def errors(spec, data):
    found = run(spec, data, partition_bytes=64).diagnostics
    return [each for each in found if each.severity == "error"]


@pytest.mark.parametrize(
    ("settings", "last", "code"),
    [
        ("", "ok,ok", "missing-setting"),
        ('positive = "bda"', "ok,ok", "unknown-class"),
        ('positive = "bad"', "ok,bda", "labels-differ"),
        ('positive = "bad"', "**bad**,ok", "labels-differ"),
        ('positive = "bad"', "<b>bad</b>,ok", "labels-differ"),
        ('positive = "bad"', "\x1b[31mbad\x1b[0m,ok", "labels-differ"),
        ('positive = "bad"', "ok,BAD", "label-case"),
        ('positive = "bad"; case = "keep"', "ok,BAD", "labels-differ"),
        ('positive = "bad"; classes = ["bad", "ok"]', "odd,ok", "unknown-class"),
        ('positive = "bad"', ",ok", "missing-value"),
        ('positive = "bad"', "bad,", "missing-value"),
        ('positive = "bad"; missing = ["NA"]', "NA,ok", "missing-value"),
    ],
)
def test_refused_labels(csv, settings, last, code):
    found = errors(f"{settings}; require FP <= 0", csv(f"{GOOD} {last}"))
    assert [each.code for each in found] == [code]


@pytest.mark.parametrize(
    ("settings", "last", "false_alarms"),
    [
        ('case = "ignore"', "ok,BAD", 1),
        ('classes = ["bad", "ok", "unsure"]', "ok,unsure", 0),
        ("exclude truth is missing", ",bad", 0),
    ],
)
def test_settled_labels(csv, settings, last, false_alarms):
    assert shown(f'positive = "bad"; {settings}; FP', csv(f"{GOOD} {last}")) == [false_alarms]


@pytest.mark.parametrize("lines", ["0,no 1,yes", "0,0.2 1,0.9"])
def test_predictions_in_other_words(csv, lines):
    assert codes(run("require FP <= 0", csv(f"truth,pred {lines}"))) == ["labels-differ"]


@pytest.mark.parametrize(
    ("last", "code"), [("NA,NA", "looks-missing"), ("odd,odd odd,new", "unseen-prediction")]
)
def test_doubtful_labels_get_a_note(csv, last, code):
    assert set(codes(run("require accuracy >= 0.9", csv(f"{GOOD} {last}")))) == {code}


def test_a_positive_label_with_a_stray_line(csv):
    data = write("data.csv", 'truth,pred\nbad,bad\nok,ok\n"bad\nsee note",ok\n')
    assert codes(run('positive = "bad"; require FN <= 0', data)) == ["labels-differ"]


def test_spellings_of_yes_and_no_are_one_class(csv):
    assert shown("TP, FN, TN", csv("truth,pred True,1 TRUE,0.0 1.0,true false,0")) == [2, 1, 1]


def test_codes_keep_their_digits(csv):
    assert shown("correct", csv("truth,pred 007,7 7,7 1.10,1.1 1.1,1.1")) == [2]


@pytest.mark.parametrize(
    ("spec", "cell", "code"),
    [
        ("require mean(x) <= 9", "", "missing-value"),
        ("require share(x <= 9) >= 0.5", "NaN", "missing-value"),
        ("require n[x > 0] >= 1", "slow", "bad-number"),
        ('weight = "x"; require accuracy >= 0.5', "-1", "missing-value"),
        ('weight = "x"; require accuracy >= 0.5', "inf", "missing-value"),
        ('count = "x"; require accuracy >= 0.5', "1.5", "bad-number"),
        ('score = "x"; require brier <= 0.5', "2", "not-probability"),
    ],
)
def test_a_bad_cell_is_named_with_its_line(csv, spec, cell, code):
    (error,) = errors(spec, csv(f"truth,pred,x 20×1,1,1 20×0,0,0 1,1,{cell}"))
    assert (error.code, error.file, error.line, error.column) == (code, "data.csv", 42, 3)


def test_long_ids_keep_every_digit(csv):
    data = csv("user,x 1234567890123456789,1 1234567890123456788,1")
    spec = "param u = 1234567890123456789; n[user == u], n[user == 1234567890123456789]"
    assert shown(spec, data) == [1, 1]


def test_excluding_everything_is_an_error(csv):
    assert codes(run("exclude x > 0; require n <= 3", csv("x,y 1,1 2,2"))) == ["no-rows"]


def test_na_is_missing_where_a_number_is_needed(csv):
    assert shown("exclude x is missing; mean(x), excluded", csv("x,y 1,a NA,b 3,c")) == [2, 1]
