"""Verdicts, working, margins and notes."""

import re
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaldsl.base.formatting import format_number
from tests.evaluate.tables import confusion, counted, result, results
from tests.helpers import codes, run

TEXTBOOK = confusion(18, 2, 8, 72)
DAY_AND_NIGHT = counted(
    "truth prediction light", (40, 1, 1, "day"), (40, 0, 0, "day"), (40, 0, 0, "night")
)


@pytest.mark.parametrize(
    ("spec", "strict", "verdict"),
    [
        ("require recall >= 90%", False, "approved"),
        ("require recall > 90%", False, "rejected"),
        ("require recall >= 90%; require recall[truth == 0] >= 90%", False, "undecided"),
        ("require recall > 90%; require recall[truth == 0] >= 90%", False, "rejected"),
        ("require MCC >= 0.5; warn FP <= 1", False, "approved"),
        ("require MCC >= 0.5; warn FP <= 1", True, "rejected"),
        ("require MCC >= 0.5", True, "approved"),
        ("require recall >= 90%", True, "undecided"),
    ],
)
def test_verdicts(spec, strict, verdict):
    assert run(spec, TEXTBOOK, strict=strict).verdict == verdict


@pytest.mark.parametrize(
    ("condition", "status"),
    [
        ("not recall[night] < 50%", "undefined"),
        ("recall[night] >= 50% and accuracy < 50%", "fail"),
        ("recall[night] >= 50% or accuracy > 50%", "pass"),
        ("min(recall[night], recall) >= 50%", "undefined"),
        ("coalesce(recall[night], 1) >= 50%", "pass"),
        ("FN[night] <= 3", "undefined"),
        ("10 * FN[night] <= 3", "undefined"),
        ("(FN / n)[night] <= 1%", "undefined"),
        ("FN[night] <= 0.1 * positives[night]", "undefined"),
        ("(FN + FP)[night] <= 3", "pass"),
        ("errors[day, night] <= 3", "undefined"),
        ("n[day, night] <= 3", "pass"),
    ],
)
def test_undefined(condition, status):
    assert result(f"require {condition}", DAY_AND_NIGHT).status == status


def test_a_reason_names_the_slice():
    assert str(result("require precision[night] >= 50%", DAY_AND_NIGHT).reason) == (
        "no row in `night` was predicted 1"
    )


def test_rounding_is_forgiven_but_a_whole_unit_is_not():
    level = result("require sum(x) <= 0.3", {"x": [0.1, 0.2]})
    assert (level.status, str(level.working)) == ("pass", "0.3")
    assert result("require sum(x) <= 5e12", {"x": [5 * 10**12, 1]}).status == "fail"


@pytest.mark.parametrize(
    ("number", "style", "beside", "text"),
    [
        (Fraction(9, 13), "share", None, "69.2%"),
        (Fraction(84999, 100000), "share", Fraction(17, 20), "84.999%"),
        (Fraction(99999, 100000), "share", None, "99.999%"),
        (Fraction(1, 100000), "share", None, "0.001%"),
        (-0.67676, "number", None, "-0.6768"),
        (1250, "number", None, "1,250"),
        (0.5, "number", float("inf"), "0.5"),
    ],
)
def test_numbers_have_enough_digits(number, style, beside, text):
    assert format_number(number, style, beside) == text


@pytest.mark.parametrize(
    ("condition", "working", "rows", "margin"),
    [
        ("accuracy >= 95%", "90/100 = 90%", 100, "5 more correct rows needed"),
        ("FN <= 3", "2 misses", 20, "1 miss to spare"),
        ("3 >= FN", "2 misses", 20, "1 miss to spare"),
        ("recall >= 90%", "18/20 = 90%", 20, "no miss to spare"),
        ("precision >= 80%", "18/26 = 69.2%", 26, "4 false alarms too many"),
        ("10 * FN + FP <= 40", "28 (FN = 2, FP = 8)", None, None),
        ("n[truth == 1] >= n / 2", "20 rows against 50 (n = 100)", None, None),
    ],
)
def test_working(condition, working, rows, margin):
    found = result(f"require {condition}", TEXTBOOK)
    assert (str(found.working), found.rows, found.margin and str(found.margin)) == (
        working,
        rows,
        margin,
    )


# The metric, its signs, and how one more bad row changes TP, FN, FP and TN.
MISS, FALSE_ALARM = (-1, 1, 0, 0), (0, 0, 1, -1)
MARGINS = [
    ("recall", ">", MISS),
    ("FNR", "<", MISS),
    ("NPV", ">", MISS),
    ("accuracy", ">", FALSE_ALARM),
    ("precision", ">", FALSE_ALARM),
    ("FPR", "<", FALSE_ALARM),
]


@pytest.mark.parametrize(("metric", "sign", "step"), MARGINS)
@settings(max_examples=10)
@given(
    counts=st.tuples(*[st.integers(8, 20)] * 4),
    limit=st.integers(45, 60),
    equal=st.sampled_from(["", "="]),
)
def test_a_margin_is_the_true_number_of_rows(metric, sign, step, counts, limit, equal):
    spec = f"require {metric} {sign}{equal} {limit}%"
    found = result(spec, confusion(*counts))
    rows = int(re.match(r"\d*", str(found.margin))[0] or 0)
    last_pass = rows if found.status == "pass" else -rows
    for steps, status in ((last_pass, "pass"), (last_pass + 1, "fail")):
        changed = [count + steps * change for count, change in zip(counts, step, strict=True)]
        if min(changed) >= 0:
            assert result(spec, confusion(*changed)).status == status


def test_weighted_counts_have_no_margin_in_rows():
    table = confusion(5, 0, 0, 5) | {"w": [9] * 10}
    found = result('weight = "w"; require FN <= 3', table)
    assert (found.margin, found.rows) == (None, 5)


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("require FN <= 20; require MCC >= 0.5", ["cannot-fail"]),
        ("require FN <= 20 and MCC >= 0.5", ["cannot-fail"]),
        ("require FN <= 19", []),
        ("require recall >= 50%", ["small-group"]),
        ("require accuracy >= 80%", ["trivial-model-passes"]),
        ("require accuracy >= 81%", []),
        ("require accuracy >= 81% for each site where errors < 50", ["model-picks-rows"]),
    ],
)
def test_notes(spec, expected):
    assert codes(run(spec, TEXTBOOK | {"site": ["x"] * 100})) == expected


def test_a_note_counts_every_small_group():
    lines = [(5, 1, 1, site) for site in "abc"] + [(4, 1, 1, "d"), (50, 0, 0, "e")]
    table = counted("truth prediction site", *lines)
    (note,) = run("require accuracy >= 50% for each site", table).diagnostics
    assert note.message == (
        "`accuracy` for site = d rests on 4 rows: one row moves this by 25 points; "
        "3 other groups have fewer than 30 too"
    )


@pytest.mark.parametrize(
    ("requirement", "verdict"),
    [
        ("mean(psnr) >= 30", "undecided"),
        ("30 <= sum(psnr) / n", "undecided"),
        ("mean(psnr) >= 11 for each site", "undecided"),
        ("min(mean(psnr) for each site) >= 11", "undecided"),
        ("median(psnr) >= 11", "approved"),
        ("mean(psnr) <= 30", "rejected"),
    ],
)
def test_one_infinite_cell_does_not_carry_a_mean_over_its_floor(requirement, verdict):
    table = {"psnr": [12.0] * 79 + [float("inf")], "site": ["a", "b"] * 40}
    found = run(f'cautions = "block"; require {requirement}', table)
    assert found.verdict == verdict
    assert ("cannot-fail" in [each.code for each in found.diagnostics]) == (verdict == "undecided")


def test_infinite_losses_name_their_rows_but_not_by_the_thousand():
    table = {"truth": [1] * 20 + [0], "score": [0.0] * 21, "site": [*range(20), 0]}
    found = results("require log_loss <= 1 for each site", table)
    assert {each.status for each in found} == {"fail"}
    assert "line" in str(found[0].working)
    assert "a row gives" in str(found[-1].working)
