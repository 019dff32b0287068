"""Margins against a plain loop that adds mistakes until the verdict turns."""

import operator
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaldsl.messages import msg
from evaldsl.metrics import BUILT_IN, metric, nouns
from evaldsl.metrics.bounding import FROM_COUNTS
from evaldsl.metrics.inputs import Rows
from evaldsl.metrics.matrix import Confusion
from evaldsl.metrics.readings import proportion
from tests.docs.pages import ROOT, blocks
from tests.helpers import run

EMPTY = msg("it is empty")


def from_the_manual():
    (example,) = [each for each in blocks(ROOT / "docs/extending.md") if "def FDR" in each.text]
    names = {}
    exec("from __future__ import annotations\n" + example.text, names)
    return names["FDR"]


@metric("share", "lower")
def omission_rate(c: Confusion):
    return proportion(c.fn, c.fn + c.tn, EMPTY)


@metric("share", "higher")
def jaccard(c: Confusion):
    return proportion(c.tp, c.tp + c.fp + c.fn, EMPTY)


@metric("share", "lower", counts=nouns.FALSE_ALARM)
def opaque_FDR(rows: Rows):
    c = Confusion.of(rows)
    return proportion(c.fp, c.tp + c.fp, EMPTY)


@metric("share", "higher", confidence=FROM_COUNTS)
def dice(c: Confusion):
    return proportion(2 * c.tp, 2 * c.tp + c.fp + c.fn, EMPTY)


REGISTRY = BUILT_IN.extended(from_the_manual(), omission_rate, jaccard, opaque_FDR, dice)


def judged(condition, tp, fn, fp, tn):
    table = {
        "truth": [1] * (tp + fn) + [0] * (fp + tn),
        "prediction": [1] * tp + [0] * fn + [1] * fp + [0] * tn,
    }
    findings = run(f"positive = 1; require {condition}", table, registry=REGISTRY)
    (result,) = findings.models[0].results
    return result


def test_the_example_of_the_manual():
    result = judged("FDR <= 50%", 90, 5, 10, 200)
    assert (result.status, result.value) == ("pass", Fraction(1, 10))
    assert str(result.margin) == "80 false alarms to spare"


def test_the_example_is_bounded_as_the_complement_of_precision():
    ours = judged("FDR <= 12% at 95% confidence", 90, 5, 10, 200)
    theirs = judged("precision >= 88% at 95% confidence", 90, 5, 10, 200)
    assert ours.confidence.bounds[1] == pytest.approx(1 - theirs.confidence.bounds[0])
    assert str(ours.margin).partition(";")[0] == str(theirs.margin).partition(";")[0]


# The rate from its right and its wrong rows, its limit's signs, and what a mistake is called.
AMONG_PREDICTED = {
    "precision": (lambda right, wrong: Fraction(right, right + wrong), ">", nouns.FALSE_ALARM),
    "NPV": (lambda right, wrong: Fraction(right, right + wrong), ">", nouns.MISS),
    "FDR": (lambda right, wrong: Fraction(wrong, right + wrong), "<", nouns.FALSE_ALARM),
    "omission_rate": (lambda right, wrong: Fraction(wrong, right + wrong), "<", nouns.MISS),
}
HOLDS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@pytest.mark.parametrize("name", AMONG_PREDICTED)
@settings(max_examples=20)
@given(st.integers(1, 12), st.integers(0, 12), st.integers(1, 19), st.sampled_from(["", "="]))
def test_rates_among_predicted_rows(name, right, wrong, twentieths, equal):
    rate, sign, noun = AMONG_PREDICTED[name]
    holds, limit = HOLDS[sign + equal], Fraction(twentieths, 20)
    room = max(each for each in range(300) if holds(rate(right, each), limit)) - wrong
    expected = noun.to_spare(room) if room > 0 else noun.too_many(-room)
    result = judged(f"{name} {sign}{equal} {5 * twentieths}%", right, wrong, wrong, right)
    assert str(result.margin) == str(expected if room else noun.none_to_spare)


@pytest.mark.parametrize(
    "condition", ["FDR >= 5%", "jaccard >= 50%", "opaque_FDR <= 50%", "dice >= 50%"]
)
def test_there_is_none_where_the_effect_of_a_row_is_unknown(condition):
    result = judged(condition, 90, 5, 10, 200)
    assert (result.status, result.margin) == ("pass", None)


def test_rows_that_count_twice_are_not_bounded_as_trials():
    assert not judged("dice >= 50% at 95% confidence", 90, 5, 10, 200).confidence.exact


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("precision(top = 100) >= 50%", "40 false alarms to spare"),
        ("FDR(top = 100) < 10%", "1 false alarm too many"),
        ("precision(threshold = 200) >= 50%", "80 false alarms to spare"),
    ],
)
def test_among_the_top_rows_a_false_alarm_takes_the_place_of_another(condition, expected):
    table = {"truth": [1] * 90 + [0] * 210, "score": list(range(299, -1, -1))}
    findings = run(f"positive = 1; require {condition}", table, registry=REGISTRY)
    assert str(findings.models[0].results[0].margin) == expected
