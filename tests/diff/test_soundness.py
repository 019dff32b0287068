"""Whatever `diff` calls same or stricter approves no table that the old spec did not."""

from contextlib import suppress
from functools import cache
from itertools import permutations
from random import Random

import pytest
from hypothesis import settings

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
WAIVER = 'waive "A" until "{}-01-01" because "x"'
WHILES = ("", " while accuracy >= 50%", " while accuracy >= 95%", " while FP <= 40")
OTHERS = [
    ("", 'cautions = "block"'),
    ("", "", WAIVER.format(2001), *(WAIVER.format(2999) + each for each in WHILES)),
    ("", "", *(f'accept "{code}" for "A" because "x"' for code in ("small-group", "cannot-fail"))),
    ("", "", 'accept "trivial-model-passes" because "x"'),
    ("", "", "require FPR <= 50%", "warn FPR <= 50%", "require AUC >= 0.01"),
    ("", "", "", "exclude region == 'b'", "threshold = 0.95", "show precision"),
]


def family_of(condition, random):
    """A spec, and others that are one edit away from it. Any two are two edits apart at most."""
    parts = [("require ", "warn "), '"A": ', *condition]
    parts += (part for line in OTHERS for part in ("\n", line))
    parts = [(part,) if isinstance(part, str) else part for part in parts]
    first = ["require ", *map(random.choice, parts[1:])]
    edits = ([*first[:at], text, *first[at + 1 :]] for at, it in enumerate(parts) for text in it)
    # Without a `require` a spec is no gate, and gives no verdict to compare.
    return dict.fromkeys("require n >= 1\n" + "".join(each) for each in edits)


def table_of(sizes):
    cells = [
        f"{row},{region}" for region in "ab" for row in ("1,1,.9", "1,0,.2", "0,1,.8", "0,0,.1")
    ]
    rows = (f"{size}× {cell}\n" for size, cell in zip(sizes, cells, strict=True))
    return "truth,prediction,score,region\n" + "".join(rows)


def drawn_table(random):
    right, wrong = (0, 3, 40, 40, 200), random.choice([(0,), (0, 1, 3), (0, 3, 10, 40)])
    return table_of([random.choice(sizes) for sizes in (right, wrong, wrong, right) * 2])


def comparison(old, new, strict=False):
    specs = (check(load_text(each), Overrides()) for each in (old, new))
    return worst(each.effect for each in changes_between(*specs, strict))


@pytest.mark.parametrize("seed", range(settings().max_examples // 60))
@pytest.mark.parametrize("at", range(len(CONDITIONS)))
def test_no_looser_means_no_new_approval(at, seed, tmp_path):
    """A run costs far more than a comparison, so each serves all the pairs of a family."""
    random = Random(f"{at} {seed}")
    strict, specs = random.random() < 0.2, {}
    while len(specs) < 10:  # some drawn specs are refused, such as `FN < 0`
        for text in family_of(CONDITIONS[at], random):
            with suppress(SpecError):
                specs[text] = check(load_text(text), Overrides())
    tables = [write(tmp_path / f"{number}.csv", drawn_table(random)) for number in range(2)]
    approves = cache(lambda text, table: run(text, table, strict=strict).verdict == "approved")
    compared = 0
    for old, new in permutations(specs, 2):
        changes = changes_between(specs[old], specs[new], strict)
        if all(each.effect == "stricter" for each in changes):
            compared += 1
            for table in tables:
                assert approves(old, table) or not approves(new, table), (old, new, table)
    assert compared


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


def test_a_show_lifts_none(tmp_path):
    old = BLOCK + "require FN + FP == 0\n"
    new, path = old + "show mean(count)", write(tmp_path / "rows.csv", COUNTED)
    assert [run(each, path).verdict for each in (old, new)] == ["undecided", "undecided"]
    assert comparison(old, new) == "same"


def test_a_tighter_limit_can_turn_undefined_into_a_failure_that_is_waived(tmp_path):
    spec = 'require "A": FP < {} and precision[region == "b"] > 0; '
    old, new = (spec.format(most) + OPEN_WAIVER.partition(";")[2] for most in (20, 5))
    path = write(tmp_path / "rows.csv", FALSE_ALARMS)
    assert [run(each, path).verdict for each in (old, new)] == ["undecided", "approved"]
    assert comparison(old, new) == "unknown"
