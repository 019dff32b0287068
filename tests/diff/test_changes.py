"""What each kind of edit is called, and the words that say it."""
# ruff: noqa: E501

import pytest

from evaldsl.base.changes import worst
from evaldsl.checker.overrides import Overrides
from evaldsl.checker.settings import SETTINGS
from evaldsl.checker.statements import check
from evaldsl.diff.specs import changes_between
from evaldsl.ir.spec import Rule, Setting, Settings, Spec
from evaldsl.syntax.document import load_text


def checked(text):
    return check(load_text(text), Overrides())


def said(old, new):
    return [(each.effect, str(each.cause)) for each in changes_between(checked(old), checked(new))]


def comparison(old, new):
    return worst(effect for effect, _ in said(old, new))


def pairs(text):
    """Each line is `OLD → NEW`, where what starts with no statement is a `require`."""
    lines = (line.split("→") for line in text.strip().splitlines())
    return [[it.strip() if ";" in it else f"require {it.strip()}" for it in line] for line in lines]


SAME = """
recall >= 90% → "Finds": 0.9 <= sensitivity  # in other words
FN <= 3 → param most = 1 + 2; let misses = FN; require (misses) <= most
0.1 <= FPR < 0.2 → 20% > FPR >= 10%
recall >= precision → precision <= recall
FN <= 3 and FP <= 9 → FP <= 9 and FN <= 3
n[age > 1 and site in ["a", "b"]] > 9 → slice s = site in ["b", "a"] and 1 < age; require n[s] > 9
require FN <= 3; require FP <= 9; show AUC → require FP <= 9; require FN <= 3; show confusion
require FN <= 3; require FN <= 3 → FN <= 3
FNR <= 1% for each site → 语言 = "zh"; 要求 漏检率 <= 1% 对每个 site
n[site == "a"] > 9 → param it = "a"; require n[site == it] > 9
FN <= 3 → cautions = "note"; require FN <= 3
FN <= 3 → title = "Trial"; about { Vendor = "A" }; require FN <= 3
require FN <= 3; exclude a; exclude b → exclude b; exclude a; require FN <= 3
data = "p.csv"; require FN <= 3 → data = "./p.csv"; require FN <= 3
require "A": FN <= 3; accept "capped" for "A" because "x" → require "B": FN <= 3; accept "capped" for "B" because "x"
"""
STRICTER = """
recall >= 90% → recall >= 90.0001%
recall >= 90% → recall > 90%
recall > 80% → recall >= 90%
5% >= FPR → FPR <= 4%
0.1 <= FPR <= 0.5 → 0.2 <= FPR <= 0.4
not FPR > 5% → not FPR > 4%
FN <= 3 or FP <= 9 → FN <= 2 or FP <= 9
F1 >= majority.F1 - 2% → F1 >= majority.F1 - 1%
F1 >= 0.9 * majority.F1 → F1 >= 0.95 * majority.F1
FN + 5 * FP <= 90 → FN + 6 * FP <= 90
gap(FPR for each site) <= 2% → gap(FPR for each site) <= 1%
AUC >= 0.9 at 90% confidence → AUC >= 0.91 at 95% confidence
recall >= 90% → recall >= 90% at 95% confidence
param least = 1; require n > least → param least = 2; require n > least
FN <= 3 → require FN <= 3; require FP <= 9
require FN <= 3; warn FP <= 9 → require FN <= 3; require FP <= 9
FN <= 3 → cautions = "block"; require FN <= 3
require FN <= 3; accept "too-good" because "x" → FN <= 3
require FN <= 3; accept "capped" for "FN <= 3" because "x" → FN <= 2
"""
UNKNOWN = """
n == 5 → n == 6
n >= 5 → n <= 5
FN + FP <= 9 → FN - FP <= 9
FN + 5 * FP <= 90 → FN + 6 * FP <= 91
MCC >= 0.9 * majority.MCC → MCC >= 0.95 * majority.MCC
F1 >= 0.9 * majority.F1 at 95% confidence → F1 >= 0.95 * majority.F1 at 95% confidence
RMSE <= 2 → RMSE <= sqrt(2)
RMSE < 2 → RMSE <= 1.99999999999999
recall >= 90% → recall[night] >= 90%
"A": recall >= 90% → "A": precision >= 90%
recall >= 90% for each site → recall >= 90% for each site where n > 30
recall(threshold = 0.5) >= 90% → recall(threshold = 0.4) >= 90%
slice s = age > 1; require n[s] > 9 → slice s = age > 2; require n[s] > 9
FN <= 3 → exclude night; require FN <= 3
FN <= 3 → attempts = 2; require FN <= 3
signers = ["QA", "Owner"]; require FN <= 3 → signers = ["Owner"]; require FN <= 3
FN <= 3 → relabel "a" as "b"; require FN <= 3
FN <= 3 → artifact = "model.onnx"; require FN <= 3
score = "s"; require AUC > 0.9 → score = sigmoid("s"); require AUC > 0.9
labels = "t.csv"; require FN <= 3 → labels = "t.csv" { missing = ["x"] }; require FN <= 3
model b = "1.csv"; require FN <= b.FN → model b = "2.csv"; require FN <= b.FN
model b { threshold = 0.4 }; require FN <= b.FN → model b { threshold = 0.5 }; require FN <= b.FN
model a = "a.csv"; model b = "b.csv"; require FN <= 3 → model b = "b.csv"; model a = "a.csv"; require FN <= 3
model a; model b; judge a, b; require FN <= 3 → model a; model b; judge a; require FN <= 3
threshold = maximize F1 on "v.csv"; require FN <= 3 → threshold = maximize F1 on "w.csv"; require FN <= 3
require FN <= 3; accept "too-good" because "x" → require FN <= 3; accept "too-good" because "y"
"""


@pytest.mark.parametrize(("old", "new"), pairs(SAME))
def test_the_same_in_other_words(old, new):
    assert said(old, new) == said(new, old) == []


@pytest.mark.parametrize(("old", "new"), pairs(STRICTER))
def test_stricter_one_way_and_looser_the_other(old, new):
    assert (comparison(old, new), comparison(new, old)) == ("stricter", "looser")


@pytest.mark.parametrize(("old", "new"), pairs(UNKNOWN))
def test_unknown_both_ways(old, new):
    assert comparison(old, new) == comparison(new, old) == "unknown"


RULE = 'require "R": recall >= 80% for each region; '


def waived(groups="", until="2999-01-31", condition="", reason="ML-412"):
    return f'waive "R" {groups} until "{until}" because "{reason}" {condition}; '


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("", waived(), '`waive "R"  until "2999-01-31" because "ML-412"` was added'),
        (
            waived(),
            waived(until="2999-02-01"),
            "the waiver's last day moved from 2999-01-31 to 2999-02-01",
        ),
        (
            waived(until="2001-01-31"),
            waived(),
            "the waiver's last day moved from 2001-01-31 to 2999-01-31",
        ),
        (
            waived("for region == 'a'"),
            waived(),
            "the waiver was for `region == 'a'`, and is for every group",
        ),
        (
            waived("for region == 'a'"),
            waived("for region in ['b', 'a']"),
            "and is for `region in ['b', 'a']`",
        ),
        (waived(condition="while FN < 9"), waived(), "the waiver no longer needs `FN < 9`"),
        (
            waived(condition="while FN < 8"),
            waived(condition="while FN < 9"),
            "in the waiver, the ceiling on `FN` rose from 8 to 9",
        ),
    ],
)
def test_waiving_more_is_looser(old, new, words):
    [(effect, cause)] = said(RULE + old, RULE + new)
    assert (effect, comparison(RULE + new, RULE + old)) == ("looser", "stricter")
    assert words in cause


def test_other_edits_of_a_waiver():
    old = RULE + waived("for region == 'a'", condition="while FN < 9")
    assert said(old, old.replace('"R"', '"S"').replace("== 'a'", "in ['a']")) == []
    assert comparison(old, old.replace("80%", "85%")) == "stricter"
    assert comparison(old, old.replace("'a'", "'b'")) == "looser"
    assert comparison(old, old.replace("ML-412", "ML-9")) == "unknown"
    assert comparison(old, old.replace("FN", "FP")) == "unknown"


def test_looser_outranks_unknown():
    assert comparison("require FN <= 3", "exclude night; require FN <= 4") == "looser"


def test_a_confidence_is_stricter_only_where_its_bound_is_known_to_be():
    plain, bounded = "require AUC >= 0.9", "require AUC >= 0.9 at 95% confidence"
    assert (comparison(plain, bounded), comparison(bounded, plain)) == ("unknown", "looser")


def test_an_accept_goes_with_the_requirement_and_not_with_its_title():
    spec = 'require "{}": FN <= 3; require "{}": FP <= 9; accept "capped" for "A" because "x"'
    assert comparison(spec.format("A", "B"), spec.format("B", "A")) == "looser"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (*pair, words)
        for line, words in {
            "accuracy[night] >= 85% → accuracy[night] >= 80%": "the floor on `accuracy[night]` fell from 85% to 80%",
            "0.125% >= FPR → FPR <= 0.1251%": "the ceiling on `FPR` rose from 0.125% to 0.1251%",
            "FN < 3 → FN <= 3": "the limit on `FN` went from `< 3` to `<= 3`",
            "param d = 1; require FN <= FP + d → param d = 2; require FN <= FP + d": "`FN <= FP + 1` became `FN <= FP + 2`",
            "require FN <= 3; require FP <= 9 → FP <= 9": "`require FN <= 3` was removed",
            "param t = 0.5; threshold = t → param t = 0.4; threshold = t": "`threshold = 0.5` became `threshold = 0.4`",
        }.items()
        for pair in pairs(line)
    ],
)
def test_the_words(old, new, words):
    assert [cause for _, cause in said(old, new)] == [words]


def test_every_setting_counts_unless_it_is_known_to_have_no_effect():
    spec = checked("")
    examples = {
        name: Settings({name: Setting("block", None)}) for name in SETTINGS.keys() - {"relabel"}
    }
    ignored = {
        name
        for name, it in examples.items()
        if not changes_between(spec, spec._replace(settings=it))
    }
    assert ignored == {"title", "language"}


def test_a_field_that_is_added_later_counts():
    class LaterRule(Rule):
        leniency: int = 0

    class LaterSpec(Spec):
        _fields = (*Spec._fields, "leniency")

    spec = checked("require FN <= 3")
    fields = {name: getattr(spec.rules[0], name) for name in Rule._fields}
    rules = [spec._replace(rules=(LaterRule(**fields, leniency=it),)) for it in (0, 1)]
    specs = [LaterSpec(*spec), LaterSpec(*spec)]
    specs[0].leniency, specs[1].leniency = 0, 1
    for pair in (rules, specs):
        assert [each.effect for each in changes_between(*pair)] == ["unknown"]


def test_the_deepest_spec_that_checks_can_be_compared():
    lets = "".join(f"let a{at + 1} = abs(abs(abs(a{at}))) + 1\n" for at in range(90))
    spec = f"let a0 = FN\n{lets}require a90 <= "
    assert comparison(spec + "300", spec + "400") == "looser"
