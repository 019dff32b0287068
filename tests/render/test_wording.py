"""What real runs say to the person who signs off, in every format that people read."""

import json

import pytest

from evaldsl.render import render
from tests.evaluate.tables import confusion, result
from tests.helpers import run
from tests.render.readers import read_markdown

TEXTBOOK = confusion(18, 2, 8, 72)
TOO_COLD = {"actual": [1.5, 2.5], "forecast": [1.0, 2.0]}
TOO_WARM = {"actual": [1.5, 2.5], "forecast": [2.0, 3.0]}


def text_of(spec, data=TEXTBOOK, **options):
    return " ".join(render(run(spec, data, **options), "text").split())


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_a_limit_on_the_left_still_bounds_the_metric(format):
    findings = run("require 85% <= recall at 95% confidence", TEXTBOOK)
    assert "95% bounds of recall: 71.7% to 98.2%, observed 90%" in render(findings, format)
    assert json.loads(render(findings, "json"))["models"][0]["results"][0]["bounds"][1] < 0


def test_a_limit_on_the_left_of_a_difference():
    said = text_of("require 1% <= recall - accuracy[truth - 1 < 0] at 95% confidence")
    assert "bounds of recall - accuracy[truth - 1 < 0]:" in said


def test_rows_are_not_said_twice():
    assert "100 rows; 100 more rows needed" in text_of("require n >= 200")
    assert "on 100 rows" not in text_of("require n >= 200")
    assert "20 rows 20 rows" not in text_of("require n >= 50 for each truth")


@pytest.mark.parametrize(
    ("condition", "margin"),
    [
        ("FN == 0", "2 misses too many"),
        ("FN == 2", None),
        ("FN == 2.5", None),
        ("n == 101", "1 more row needed"),
        ("n == 99", "1 row too many"),
        ("recall == 100%", "2 more caught positives needed"),
        ("recall == 33%", None),
        ("precision == 100%", "8 false alarms too many"),
        ('confused("1", "0") <= 1', "1 mix-up too many"),
    ],
)
def test_margins(condition, margin):
    assert str(result(f"require {condition}", TEXTBOOK).margin) == str(margin)


@pytest.mark.parametrize(
    ("value", "data", "working"),
    [
        ("abs(bias)", TOO_WARM, "0.5 °C"),
        ("abs(bias)", TOO_COLD, "0.5 °C (bias = -0.5 °C)"),
        ("RMSE - MAE", TOO_COLD, "0 °C (RMSE = 0.5 °C, MAE = 0.5 °C)"),
        ("RMSE / MAE", TOO_COLD, "1 (RMSE = 0.5 °C, MAE = 0.5 °C)"),
    ],
)
def test_units_survive_where_they_hold(value, data, working):
    assert str(result(f'unit = "°C"; require {value} <= 2', data).working) == working


def test_a_look_at_a_condition_says_it_once_with_its_outcome():
    assert text_of("accuracy >= 0.9", judging=False).startswith("accuracy >= 0.9 holds: 90/100")
    assert text_of("not FN <= 3", judging=False).startswith("not FN <= 3 does not hold, since")


def test_a_fourth_name_is_given():
    said = text_of("; ".join(f"require FP <= {most}" for most in range(4)))
    assert "“FP <= 2” and “FP <= 3”." in said


def test_markdown_notes_have_code_spans():
    comment = render(run("require recall >= 50%", TEXTBOOK), "markdown")
    assert "add `at 95% confidence` to" in comment
    assert "`" not in read_markdown(comment).text_outside("code")


def test_a_table_of_groups_gives_its_unit():
    said = text_of('unit = "°C"; n, MAE for each actual', TOO_COLD, judging=False)
    assert "MAE is in °C." in said
