"""Whatever `diff` calls same or stricter approves no table that the old spec did not."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaldsl.base.changes import worst
from evaldsl.base.diagnostics import SpecError
from evaldsl.checker.overrides import Overrides
from evaldsl.checker.statements import check
from evaldsl.diff.specs import changes_between
from evaldsl.syntax.document import load_text
from tests.helpers import run, write

SHARES, COUNTS = ("5%", "50%", "0.75", "90%"), ("0", "3", "10", "40")
FLOORS, CEILINGS = (">=", ">"), ("<=", "<")
BOUNDS = ("", " at 60% confidence", " at 99% confidence")
# Each part is one text, or the texts that an edit chooses among.
CONDITIONS = [
    (("recall ", "sensitivity ", "recall[region == 'a'] "), FLOORS, SHARES, BOUNDS),
    ("accuracy ", FLOORS, SHARES, BOUNDS),
    ("F1 ", FLOORS, SHARES, BOUNDS),
    (SHARES, (*FLOORS, *CEILINGS), " FPR", BOUNDS),
    ("FN ", (*CEILINGS, "=="), COUNTS),
    ("AUC >= ", SHARES),
    ("log_loss(cap = 0.5) <= ", ("0.3", "0.45")),
    ("recall >= ", SHARES, " for each region", ("", " where n > 30", " where n > 60"), BOUNDS),
    (("1%", "30%"), " < alert_rate <= ", ("40%", "60%", "99%")),
    ("not precision ", CEILINGS, SHARES),
    ("recall >= ", SHARES, (" and ", " or "), "precision[region == 'b'] >= ", SHARES),
    ("accuracy >= majority.accuracy ", ("- ", "+ "), ("1%", "20%"), BOUNDS),
    ("accuracy >= ", ("0.5", "1.1", "-2"), " * majority.accuracy"),
    (("1", "-1", "3"), " * FN - TP / ", ("2", "20", "-2"), " <= 5"),
    ("min(recall for each region) >= ", SHARES),
]
LEVELS = ("require ", "warn ", "# ")
OTHERS = [
    (("", 'cautions = "note"', 'cautions = "block"'),),
    (("", 'accept "trivial-model-passes" because "x"'),),
    (("", "", "exclude region == 'b'", "threshold = 0.95", "show precision"),),
]


def texts(part):
    return (part,) if isinstance(part, str) else part


def excuses(title):
    code = ('"small-group"', '"cannot-fail"')
    until = (' until "2999-01-01"', ' until "2001-01-01"')
    condition = ("", " while accuracy >= 50%", " while accuracy >= 95%", " while FP <= 40")
    waiver = (("# ", "waive "), f'"{title}"', until, ' because "x"', condition)
    return [(("# ", "accept "), code, f' for "{title}" because "x"'), waiver]


@st.composite
def pairs_of_specs(draw):
    lines = list(OTHERS)
    for title in "AB"[: draw(st.integers(1, 2))]:
        lines += [(LEVELS, f'"{title}": ', *draw(st.sampled_from(CONDITIONS))), *excuses(title)]
    parts = [texts(part) for line in lines for part in (*line, "\n")]
    one = [draw(st.sampled_from(part)) for part in parts]
    other = list(one)
    editable = [at for at, part in enumerate(parts) if len(part) > 1]
    for at in draw(st.lists(st.sampled_from(editable[::-1]), min_size=1, max_size=2)):
        other[at] = draw(st.sampled_from([text for text in parts[at] if text != one[at]]))
    # Without a `require` a spec is no gate, and gives no verdict to compare.
    return ["require n >= 1\n" + "".join(each) for each in (one, other)]


def table_of(sizes):
    cells = [
        f"{row},{region}" for region in "ab" for row in ("1,1,.9", "1,0,.2", "0,1,.8", "0,0,.1")
    ]
    rows = (f"{size}× {cell}\n" for size, cell in zip(sizes, cells, strict=True))
    return "truth,prediction,score,region\n" + "".join(rows)


RIGHT, WRONG = st.sampled_from([40, 0, 3, 9, 200]), st.sampled_from([0, 1, 3, 10])
TABLES = st.tuples(*(RIGHT, WRONG, WRONG, RIGHT) * 2).map(table_of)


def comparison(old, new, strict=False):
    specs = (check(load_text(each), Overrides()) for each in (old, new))
    return worst(each.effect for each in changes_between(*specs, strict))


def test_no_looser_means_no_new_approval(tmp_path):
    seen = Counter()

    @settings(max_examples=settings().max_examples * 3)
    @given(pairs_of_specs(), st.lists(TABLES, min_size=2, max_size=2), st.booleans())
    def holds(pair, tables, strict):
        for old, new in (pair, pair[::-1]):
            try:
                found = comparison(old, new, strict)
            except SpecError:
                return
            for table in tables if found in ("same", "stricter") else ():
                path = write(tmp_path / "rows.csv", table)
                if run(new, path, strict=strict).verdict == "approved":
                    assert run(old, path, strict=strict).verdict == "approved"
                    seen[found] += 1

    holds()
    assert min(seen["same"], seen["stricter"]) >= 10, seen


BLOCK = 'cautions = "block"\n'
MOSTLY_NEGATIVE = table_of([40, 0, 0, 200, 0, 0, 0, 200])
THREE_POSITIVES = table_of([3, 0, 0, 200, 0, 0, 0, 200])
COUNTED = "truth,prediction,count\n1,1,40\n0,0,50\n"
FALSE_ALARMS = table_of([40, 0, 10, 200, 0, 0, 0, 200])
OPEN_WAIVER = 'require "A": FP + FN < 5; waive "A" until "2999-01-01" because "x"'
RECALL_AND_FPR = "require recall >= 50%; require FPR <= 50%\n"


@pytest.mark.parametrize(
    ("old", "new", "table"),
    [
        ("require accuracy >= 90%", "require accuracy >= 95%", MOSTLY_NEGATIVE),
        ("require accuracy >= 90%", "require accuracy >= 90%; require AUC > 1%", MOSTLY_NEGATIVE),
        (
            "require FPR <= 9%; warn recall > 9%",
            "require FPR <= 9%; require recall > 9%",
            MOSTLY_NEGATIVE,
        ),
        (OPEN_WAIVER, OPEN_WAIVER + " while FP < 50", FALSE_ALARMS),
        ("require FN <= 3", "require FN <= 2", THREE_POSITIVES),
        ("require recall >= 5%", "require recall >= 5% at 60% confidence", THREE_POSITIVES),
        (
            "require FN == 0; require FP == 0",
            "require FN == 0; require FP == 0; warn n[count > 1] > 1",
            COUNTED,
        ),
    ],
)
def test_asking_more_can_lift_a_caution_that_blocks(old, new, table, tmp_path):
    path = write(tmp_path / "rows.csv", table)
    assert [run(BLOCK + each, path).verdict for each in (old, new)] == ["undecided", "approved"]
    assert comparison(BLOCK + old, BLOCK + new) == "unknown"
    assert comparison(old, new, strict=True) == "unknown"
    assert comparison(old, new) == comparison(old, BLOCK + new) == "stricter"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("require recall >= 80%", "require recall >= 90%"),
        ("require FPR <= 5% for each region", "require FPR < 1% for each region"),
        ("require MAE <= 5", "require MAE <= 4; require RMSE <= 9"),
        (RECALL_AND_FPR, RECALL_AND_FPR + "require accuracy[night] >= 90%"),
        (RECALL_AND_FPR + "warn F1 >= 0.8", RECALL_AND_FPR + "require F1 >= 0.9"),
        ("require recall >= 80%", "require recall >= 80%; warn precision >= 50%"),
    ],
)
def test_where_no_caution_can_be_lifted_it_is_still_stricter(old, new):
    assert comparison(BLOCK + old, BLOCK + new) == "stricter"


def test_a_tighter_limit_can_turn_undefined_into_a_failure_that_is_waived(tmp_path):
    spec = 'require "A": FP < {} and precision[region == "b"] > 0; '
    old, new = (spec.format(most) + OPEN_WAIVER.partition(";")[2] for most in (20, 5))
    path = write(tmp_path / "rows.csv", FALSE_ALARMS)
    assert [run(each, path).verdict for each in (old, new)] == ["undecided", "approved"]
    assert comparison(old, new) == "unknown"
