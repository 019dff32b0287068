import numpy as np
import pytest

from tests.evaluate.tables import confusion, counted, result, results
from tests.helpers import codes, run, statuses

TEXTBOOK = confusion(18, 2, 8, 72)
SURE = " at 95% confidence"
CAMERAS = counted(
    "truth prediction old camera",
    *((40, 1, 1, 1, "a"), (4, 1, 0, 1, "a"), (30, 0, 0, 0, "a"), (3, 0, 1, 0, "a")),
    *((25, 1, 1, 0, "b"), (9, 1, 0, 0, "b"), (20, 0, 0, 1, "b"), (6, 0, 1, 1, "b")),
)


def scored(positives, negatives):
    return {"truth": [1] * len(positives) + [0] * len(negatives), "score": [*positives, *negatives]}


def bounds(spec, table):
    return result(spec + SURE, table).confidence.bounds


@pytest.mark.parametrize(
    ("metric", "table", "expected", "tolerance"),
    [
        ("recall", TEXTBOOK, (0.717381, 0.981935), 1e-6),
        ("accuracy", confusion(30, 20, 20, 30), (0.512976, 0.682474), 1e-6),
        ("recall", confusion(29, 0, 0, 1), (0.901855, 1), 1e-6),
        ("F1", TEXTBOOK, (0.639475, 0.883778), 1e-6),
        ("MCC", TEXTBOOK, (0.559, 0.849), 0.005),
        ("kappa", TEXTBOOK, (0.544, 0.845), 0.005),
        ("balanced_accuracy", TEXTBOOK, (0.804, 0.951), 0.005),
        ("TP / (TP + FN)", TEXTBOOK, (0.717381, 0.981935), 0.005),
        ("2 * TP / (2 * TP + FN + FP)", TEXTBOOK, (0.639475, 0.883778), 0.005),
        ("AUC", scored([8, 6, 5, 3], [7, 4, 2, 1]), (0.252495,), 1e-6),
        ("AUC", scored(range(15, 30), range(15)), (0.818964, 1), 1e-6),
    ],
)
def test_reference_bounds(metric, table, expected, tolerance):
    found = bounds(f"require {metric} >= 0.5", table)
    assert found[: len(expected)] == pytest.approx(expected, abs=tolerance)


def test_reference_paired_difference():
    table = counted(
        "truth prediction old", (6, 1, 1, 0), (16, 1, 0, 1), (100, 1, 1, 1), (39, 0, 0, 0)
    )
    spec = 'model b { prediction = "old" }; require accuracy >= b.accuracy - 5% at 97.5% confidence'
    assert result(spec, table).confidence.bounds == pytest.approx((-0.12680, 0.00061), abs=1e-5)


@pytest.mark.parametrize(
    ("condition", "status"),
    [
        ("recall >= 70%", "pass"),
        ("recall >= 90%", "inconclusive"),
        ("recall >= 99%", "fail"),
        ("70% <= recall", "pass"),
        ("FNR <= 30%", "pass"),
        ("1 - recall < 20%", "inconclusive"),
        ("100 * FNR <= 1", "fail"),
    ],
)
def test_the_bound_decides(condition, status):
    assert result(f"require {condition}{SURE}", TEXTBOOK).status == status


def test_an_inconclusive_proportion_says_what_would_settle_it():
    assert "41 more positives" in str(result("require recall >= 90%" + SURE, TEXTBOOK).margin)
    assert "203" in str(result("require recall >= 90%" + SURE, confusion(19, 1, 0, 1)).margin)


@pytest.mark.parametrize(
    "condition",
    [
        "n[truth != prediction] / n <= 10%",
        "n[truth == prediction] / n >= 90%",
        "n[truth == 1, prediction == 1] / n[truth == 1] >= 90%",
        "n / overall(n) >= 90% for each site",
        "errors / n <= 10%",
        "coalesce(recall[truth != prediction], 1) >= 90%",
        "MCC >= 0.9",
    ],
)
def test_five_flawless_rows_show_nothing(condition):
    table = confusion(3, 0, 0, 2) | {"site": ["x"] * 5}
    assert result(f"require {condition}{SURE}", table).status == "inconclusive"


def test_a_share_spelled_with_slices_has_the_exact_bounds():
    spelled = bounds("require n[truth == prediction] / n >= 50%", confusion(28, 0, 0, 1))
    assert spelled == pytest.approx((0.901855, 1), abs=0.005)


def test_slices_groups_lets_and_models_bound_the_same_rows():
    by_slice = bounds('require MCC[camera == "b"] >= 0.1', CAMERAS)
    assert by_slice == pytest.approx(
        bounds("require MCC >= 0.1", confusion(25, 9, 6, 20)), abs=0.01
    )
    assert bounds('let m = MCC; require m[camera == "b"] >= 0.1', CAMERAS) == by_slice
    by_group = results("require MCC >= 0.1 for each camera" + SURE, CAMERAS)[1]
    assert by_group.confidence.bounds == by_slice
    old = bounds('model b { prediction = "old" }; require b.recall >= 10%', CAMERAS)
    assert old == bounds("require recall >= 10%", confusion(44, 34, 1, 1))


def test_a_group_is_drawn_together_with_the_whole():
    table = TEXTBOOK | {"camera": ["a"] * 100}
    low, high = bounds("require recall >= overall(recall) - 20% for each camera", table)
    # Drawn apart, the two would differ by some 20 points. Only the imagined row parts them.
    assert -0.13 < low <= 0 <= high < 0.13


def test_the_worst_group_is_bounded_no_higher_than_by_itself():
    folded = bounds("require min(recall for each camera) >= 50%", CAMERAS)[0]
    assert folded == pytest.approx(
        bounds('require recall[camera == "b"] >= 50%', CAMERAS)[0], abs=0.01
    )


def test_the_best_of_equal_groups_is_seldom_approved():
    random, approved = np.random.default_rng(0), 0
    for _ in range(25):
        right = random.binomial(200, 0.8, 5).tolist()
        table = {
            "passed": [True] * 5 + [False] * 5,
            "team": [*"abcde"] * 2,
            "k": [*right, *(200 - each for each in right)],
        }
        spec = 'count = "k"; require max(share(passed) for each team) >= 80%' + SURE
        approved += result(spec, table).status == "pass"
    assert approved <= 3  # without the correction, about 19


def test_a_fail_must_survive_holm():
    weak, fine = [(14, 1, 1, "a"), (6, 1, 0, "a")], [(50, 1, 1, site) for site in "bcdef"]
    spec = "require recall >= 88% for each site" + SURE
    header, negative = "truth prediction site", (1, 0, 0, "a")
    assert statuses(run(spec, counted(header, *weak, negative))) == ["fail"]
    among_others = results(spec, counted(header, *weak, *fine, negative))
    assert [each.status for each in among_others] == ["inconclusive"] + ["pass"] * 5
    assert "Holm" in str(among_others[0].reason)


def test_a_subject_may_have_one_row_in_each_group():
    table = counted("truth prediction eye", (20, 1, 1, "left"), (20, 0, 0, "right"))
    table["patient"] = [*range(20)] * 2
    spec = 'subject = "patient"; require accuracy >= 80%'
    assert result(spec + SURE, table).confidence.bounds[0] == pytest.approx(0.05 ** (1 / 20))
    assert statuses(run(spec + " for each eye" + SURE, table)) == ["pass", "pass"]


def test_weights_and_huge_tables_are_refused():
    weighted = run('weight = "w"; require recall >= 50%' + SURE, TEXTBOOK | {"w": [1] * 100})
    labels = [*range(100)]
    huge = run("require macro_F1 >= 50%" + SURE, {"truth": labels, "prediction": labels})
    assert codes(weighted) == codes(huge) == ["no-confidence"]
