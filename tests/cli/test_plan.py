import json

import numpy as np
import pytest
from scipy import stats

from tests.docs.pages import evaldsl
from tests.helpers import run, statuses, write

AT = "at 95% confidence"
GATE = f"require recall >= 90% {AT}"


def report(spec, *expected):
    words = [word for each in expected for word in ("--expect", each)]
    return json.loads(evaldsl("plan", "-e", spec, *words, "--format", "json")[1])


def sizes(spec, *expected):
    return report(spec, *expected)["plan"]["requirements"]


@pytest.mark.parametrize("attempts", [1, 30])
def test_the_size_is_the_least_from_which_the_power_stays_up(attempts):
    (found,) = sizes(f"attempts = {attempts}; {GATE}", "recall=95%")
    n = np.arange(1, 2000)
    power = stats.binom.sf(stats.binom.isf(0.05 / attempts, n, 0.9), n, 0.95)
    assert found["size"] == n[power < 0.8][-1] + 1
    assert found["power"] == pytest.approx(power[found["size"] - 1])
    assert found["unit"] == "positives"


@pytest.mark.parametrize("settings", ["", "attempts = 7;", "anytime = true;"])
@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("recall >= 90%", "recall=95%"),
        ("FNR < 10%", "fnr=0.05"),
        ("9 <= 10 * recall", "recall=.95"),
    ],
)
def test_check_agrees_with_the_plan(tmp_path, settings, claim, expected):
    spec = f"{settings} require {claim} {AT}"
    (found,) = sizes(spec, expected)

    def passes(rows, errors):
        text = f"truth,prediction\n0,0\n{rows - errors}× 1,1\n{errors}× 1,0\n"
        return statuses(run(spec, write(tmp_path / "p.csv", text))) == ["pass"]

    assert passes(found["size"], found["errors_allowed"])
    assert not passes(found["size"], found["errors_allowed"] + 1)
    assert passes(found["fewest"], 0)
    assert not passes(found["fewest"] - 1, 0)


def test_the_most_particular_name_wins():
    spec = f"""{GATE}; require recall[night] >= 80% {AT}; require "白天": recall[day] >= 80% {AT}
        require share(x == 1) >= 50% {AT}"""
    found = sizes(spec, "recall [night]=90%", "白天＝９２％", "sensitivity=95%", "share(x == 1)=1")
    assert [each["expected"] for each in found] == [0.95, 0.9, 0.92, 1]


@pytest.mark.parametrize(
    ("spec", "expected", "why"),
    [
        (GATE, [], "--expect"),
        (GATE, ["recall=90%"], "no better"),
        (GATE, ["recall=90.00001%"], "billion"),
        (f"require recall >= 100% {AT}", ["recall=100%"], "no number of rows"),
        (f"require F1 >= 0.9 {AT}", [], "one proportion"),
        (f'subject = "p"; {GATE}', ["recall=95%"], "subject"),
        (f'weight = "w"; {GATE}', ["recall=95%"], "weights"),
        (f'threshold = maximize F1 on "v.csv" such that recall >= 90% {AT}', [], "validation"),
    ],
)
def test_what_has_no_size_says_why(spec, expected, why):
    (found,) = sizes(spec, *expected)
    assert found["size"] is None
    assert why in found["reason"]


@pytest.mark.parametrize(
    ("spec", "expected", "code"),
    [
        ("require recall >= 90%", [], "no-requirements"),
        (GATE, ["precision=95%"], "unknown-name"),
        (GATE, ["recall=95%", "Recall=96%"], "duplicate"),
        (GATE, ["recall=95"], "usage"),
        (GATE, ["recall"], "usage"),
        (f"anytime = true; require F1 >= 0.9 {AT}", [], "no-confidence"),
    ],
)
def test_a_wrong_call_is_an_error(spec, expected, code):
    assert [each["code"] for each in report(spec, *expected)["diagnostics"]] == [code]


def test_the_text_names_the_size_and_the_errors():
    status, text = evaldsl(
        "plan", "-e", f"{GATE[:-18]} for each site {AT}", "--expect", "recall=95%"
    )
    assert status == 0
    assert "Collect 203 positives for each group." in text
    assert "up to 13 errors" in text
