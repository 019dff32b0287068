"""What follows from a formula, and what a registry holds."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

from evaldsl.base.values import smallest
from evaldsl.messages import msg
from evaldsl.metrics import BUILT_IN, cells, metric, nouns
from evaldsl.metrics.behind import counts_behind
from evaldsl.metrics.matrix import Confusion, Matrix
from evaldsl.metrics.readings import count, proportion

if TYPE_CHECKING:
    from evaldsl.metrics.readings import Reading

EMPTY = msg("it is empty")


def of_confusion(reading, **declared):
    def formula(c: Confusion) -> Reading:
        return reading(c)

    return metric("share", **declared)(formula)


def having(trait):
    return {name for name, each in BUILT_IN.metrics.items() if getattr(each, trait)}


def test_traits_of_the_built_ins():
    assert having("is_monotone") == {"recall", "FNR", "specificity", "FPR", "alert_rate"}
    assert having("is_size") == {"n", "positives", "negatives", "queries"}
    assert having("is_percentage") == {"MAPE", "WAPE", "sMAPE"}
    assert having("confusion_cells") == having("is_size") - {"queries"} | {
        "TP",
        "FN",
        "FP",
        "TN",
        "alerts",
    }
    assert " ".join(BUILT_IN.listed) == "TP FP FN TN errors correct alerts confused broke fixed"


@pytest.mark.parametrize(
    ("name", "behind", "behind_a_floor"),
    [
        ("TP", "TP", "FN"),
        ("TN", "TN", "FP"),
        ("correct", "correct", "errors"),
        ("FN", "FN", "FN"),
        ("NPV", "FN", "FN"),
        ("specificity", "FP", "FP"),
        ("Fbeta", "FN FP", "FN FP"),
        ("alert_rate", "alerts", "alerts"),
        ("kappa", "errors", "errors"),
        ("confused", "confused", "confused"),
        ("agreement", "broke fixed", "broke fixed"),
        ("AUC", "", ""),
        ("prevalence", "", ""),
    ],
)
def test_the_counts_behind_a_metric(name, behind, behind_a_floor):
    found = [counts_behind(BUILT_IN.metrics[name], short) for short in (False, True)]
    assert [" ".join(each.name for each in some) for some in found] == [behind, behind_a_floor]


def test_cells_follow_from_the_formula():
    omitted = of_confusion(lambda c: proportion(c.fn, c.n - c.tp - c.fp, EMPTY))
    assert omitted.cells == (cells.MISSED, cells.CLEARED)
    assert omitted.counts is nouns.MISS
    assert not omitted.is_monotone


@pytest.mark.parametrize(
    "reading",
    [
        lambda c: proportion(2 * c.tp, 2 * c.tp + c.fp + c.fn, EMPTY),
        lambda c: proportion(c.fp, c.tp, EMPTY),
        lambda c: count(c.tp * c.tp),
        lambda c: count(c.fn + 1),
        lambda c: count(c.tp - c.fp),
        lambda c: count(smallest([c.fn, 10])),
        lambda c: c.fn,
    ],
)
def test_what_is_no_sum_of_cells_has_none(reading):
    assert of_confusion(reading).cells is None


def test_a_count_of_some_classes_has_no_cells():
    @metric("count")
    def first_class_right(m: Matrix) -> Reading:
        return count(next(iter(m.cells.values())))

    assert first_class_right.cells is None


@pytest.mark.parametrize("claim", [{"counts": nouns.HIT}, {"reads": "truth"}])
def test_a_declaration_cannot_contradict_its_formula(claim):
    with pytest.raises(TypeError, match="follows from its formula"):
        of_confusion(lambda c: count(c.fn), **claim)


def test_a_formula_must_say_what_it_takes():
    def vague(rows, k: int):
        return k

    with pytest.raises(TypeError, match="first argument of vague"):
        metric("number")(vague)


def test_help_may_hold_braces():
    @metric("count")
    def odd(c: Confusion):
        """Rows in {FN}.

        Two lines
        of details.
        """

    assert (str(odd.help), str(odd.details)) == ("Rows in {FN}.", "Two lines of details.")


def test_declaring_and_extending_change_no_other_registry():
    mine = of_confusion(lambda c: count(c.fn), name="Mine", aliases=("我的",))
    extended = BUILT_IN.extended(mine)
    assert extended.find("MINE") is extended.find_metric("我的") is mine
    assert extended.listed[-1] == "Mine"
    assert BUILT_IN.find("mine") is None


@pytest.mark.parametrize("name", ["Recall", "tpr", "roc"])
def test_a_name_cannot_be_taken_twice(name):
    with pytest.raises(ValueError, match="declared twice"):
        BUILT_IN.extended(of_confusion(lambda c: c.fn, name=name))
