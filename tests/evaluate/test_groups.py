from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.evaluate.tables import counted, result, results
from tests.helpers import shown

TABLE = counted(
    "truth prediction camera light age",
    (8, 1, 1, "cam10", "day", 10),
    (2, 1, 0, "cam10", "night", 18),
    (3, 1, 1, "cam2", "day", 70),
    (3, 1, 0, "cam2", "day", None),
    (1, 0, 0, None, "day", 70),
)


def by_group(clause):
    found = results(f"require accuracy >= 60% for each {clause}", TABLE)
    return [(*(each.group or {}).values(), each.status) for each in found]


@pytest.mark.parametrize(
    ("clause", "expected"),
    [
        ("camera", [("cam2", "fail"), ("cam10", "pass"), (None, "pass")]),
        ("camera where n >= 10", [("cam2", "skipped"), ("cam10", "pass"), (None, "skipped")]),
        ("light where n >= 99", [("day", "skipped"), ("night", "skipped"), ("undefined",)]),
        ("camera where recall > 60%", [("cam2", "skipped"), ("cam10", "pass"), (None, "pass")]),
        ('camera in ["cam2", "x"] where n >= 10', [("cam2", "fail"), ("x", "undefined")]),
        ('camera not in ["cam2"]', [("cam10", "pass"), (None, "pass")]),
        (
            "bins(age, [18, 65])",
            [("< 18", "pass"), ("18 to < 65", "fail"), (">= 65", "pass"), (None, "fail")],
        ),
        (
            'camera in ["cam2", "cam10"], light where n >= 8',
            [("cam2", "day", "fail"), ("cam10", "day", "pass"), ("cam10", "night", "skipped")],
        ),
    ],
)
def test_which_groups_are_judged(clause, expected):
    assert by_group(clause) == expected


def test_a_named_group_without_rows_is_not_skipped_beside_classes():
    spec = 'require recall >= 1% for each camera in ["x"], class where positives >= 1'
    assert {each.status for each in results(spec, TABLE)} == {"undefined"}


def test_folds():
    names = ("min", "max", "mean", "gap", "ratio")
    spec = "show " + ", ".join(f"{name}(recall for each camera where n > 1)" for name in names)
    assert shown(spec, TABLE) == [Fraction(x) for x in ("1/2", "4/5", "13/20", "3/10", "5/8")]


def test_a_fold_names_what_it_skipped_and_what_is_undefined():
    skipping = result("require min(recall for each camera where n > 1) >= 50%", TABLE)
    assert str(skipping.working).endswith("3/6 = 50% for camera = cam2; skipped camera = (missing)")
    undefined = result("require min(recall for each camera) >= 50%", TABLE)
    assert str(undefined.reason).startswith("for camera = (missing)")
    alone = result("require gap(recall for each camera where n >= 10) <= 5%", TABLE)
    assert str(alone.reason) == "a gap needs two groups"


def test_overall_and_folds_inside_groups():
    (table,) = shown("show overall(n), max(n for each light) for each camera", TABLE)
    assert table == [("cam2", 17, 6), ("cam10", 17, 8), (None, 17, 1)]


@settings(max_examples=12)
@given(
    rows=st.lists(st.tuples(*[st.integers(0, 1)] * 2, st.integers(0, 5)), max_size=14),
    condition=st.sampled_from(
        [
            "recall{0} >= 50%",
            "FN{0} <= 1",
            "MCC{0} >= 0.1",
            "F1{0} >= 40%",
            "(FN + FP){0} <= 1",
            "TP{0} >= FP{0}",
        ]
    ),
)
def test_a_group_is_judged_as_its_slice_is(rows, condition):
    """Groups with the same counts share one judgement, which must not show."""
    table = counted("truth prediction site", *((1, *row) for row in [(0, 0, 0), (1, 1, 1), *rows]))
    grouped = results(f"require {condition.format('')} for each site", table)
    slices = (condition.format(f"[site == {each.group['site']}]") for each in grouped)
    sliced = results("\n".join(f"require {each}" for each in slices), table)

    def essence(found):
        # Only an undefined group can be skipped, so only it has a hint.
        return [
            (each.status, each.value, each.rows, each.status != "undefined" and each.margin)
            for each in found
        ]

    assert essence(grouped) == essence(sliced)
