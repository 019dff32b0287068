"""Bare words. The whole file decides, so the deciding row comes last."""

import pytest

from tests.helpers import codes, run, shown


def refusal(word, data):
    (error,) = run(f"require recall[{word}] >= 0.5", data, partition_bytes=64).diagnostics
    return error


def test_a_value_that_first_occurs_in_the_last_row(csv):
    data = csv("truth,pred,light 50×1,1,day 1,0,Night")
    assert shown("n[night], FN[night]", data, partition_bytes=64) == [1, 1]


@pytest.mark.parametrize("answers", ["true false", "1 0", "Yes no", "y n", "是 否"])
def test_a_yes_no_column(csv, answers):
    yes, no = answers.split()
    data = csv(f"night,x 2×{yes},a 3×{no},a ,a")
    assert shown("n[night], n[not night], n[night == true]", data) == [2, 3, 2]


def test_a_second_meaning_in_the_last_row(csv):
    error = refusal("night", csv("truth,pred,light,shift 50×1,1,night,a 0,0,day,night"))
    assert error.code == "ambiguous-slice"
    assert error.hint == 'write [light == "night"] or [shift == "night"]'


def test_a_column_that_stops_being_yes_or_no(csv):
    assert refusal("night", csv("truth,pred,night 50×1,1,1 0,0,2")).code == "unknown-slice"


def test_a_misspelt_value(csv):
    assert refusal("nigt", csv("truth,pred,x 1,1,night 0,0,day")).hint == "did you mean night?"


def test_a_class_is_no_slice(csv):
    assert 'recall("乙")' in refusal("乙", csv("truth,pred 甲,甲 乙,乙")).hint


def test_role_columns_hold_no_bare_words(csv):
    assert shown("n[a]", csv("id,truth,pred,camera a,a,a,b b,b,a,a")) == [1]


@pytest.mark.parametrize(
    ("rows", "noted"),
    [
        ('light != "nigt"', True),
        ('light in ["day", "nigt"]', True),
        ('light in ["day", "night"]', False),
        ("light != 3", True),
        ('date != "2027-01-01"', True),
        ('date != "2026/1/2"', False),
        ('prediction != "yes"', True),
    ],
)
def test_a_value_that_never_occurs_gets_a_note(csv, rows, noted):
    data = csv("truth,score,light,date 50×1,0.9,day,2026-01-01 0,0.1,night,2026-01-02")
    findings = run(f"threshold = 0.5; n[{rows}]", data, judging=False, partition_bytes=64)
    assert codes(findings) == ["unknown-value"] * noted
