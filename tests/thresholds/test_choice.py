from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import codes, run

JUDGED = {"truth": [1, 0, 1], "score": [0.95, 0.15, 0.55], "site": [*"xyx"], "w": [1, 1, 1]}


def saved(path, table):
    write = pyarrow.parquet.write_table if path.suffix == ".parquet" else pyarrow.csv.write_csv
    write(pa.table(table), path)
    return path


def choose(path, how, limits="", more="", judged=JUDGED):
    such_that = f" such that {limits}" if limits else ""
    return run(f'{more}\nthreshold = {how} on "{path}"{such_that}\nrequire n >= 1', judged)


def rate(top, bottom):
    return Fraction(top) / Fraction(bottom) if bottom else None


def counts(rows, threshold, site=None):
    return [
        sum(
            Fraction(w)
            for truth, score, place, w in rows
            if (truth, score >= threshold) == cell and site in (None, place)
        )
        for cell in ((1, True), (1, False), (0, True), (0, False))
    ]


def recall(rows, threshold, site=None):
    tp, fn, _, _ = counts(rows, threshold, site)
    return rate(tp, tp + fn)


def cost(rows, threshold):
    _, fn, fp, _ = counts(rows, threshold)
    return -(3 * fn + fp)


def precision(rows, threshold):
    tp, _, fp, _ = counts(rows, threshold)
    return rate(tp, tp + fp)


def youden(rows, threshold):
    _, _, fp, tn = counts(rows, threshold)
    return recall(rows, threshold) - rate(fp, fp + tn)


OBJECTIVES = {
    "minimize 3 * FN + FP": cost,
    "maximize precision": precision,
    "maximize recall - FPR": youden,
}
LIMITS = {
    "": lambda rows, at: True,
    "recall[x] >= 60%, alerts <= 7": lambda rows, at: (
        recall(rows, at, "x") >= Fraction(3, 5) and sum(counts(rows, at)[::2]) <= 7
    ),
    "min(recall for each site) >= 50%": lambda rows, at: (
        min(recall(rows, at, site) for site in "xy") >= Fraction(1, 2)
    ),
    "FP[prediction == 1] <= 2": lambda rows, at: 0 < counts(rows, at)[2] <= 2,
    "recall - precision - 0.1 >= 0": lambda rows, at: (
        recall(rows, at) - precision(rows, at) >= Fraction(1, 10)
    ),
}
SCORES = st.integers(0, 10).map(lambda tenths: tenths / 10)


@settings(max_examples=35)
@given(data=st.data())
def test_the_choice_agrees_with_brute_force(data, tmp_path_factory):
    more = data.draw(st.sampled_from(["", 'weight = "w"', 'count = "w"']))
    weights = st.sampled_from([0.5, 1, 3] if "weight" in more else [1, 2] if more else [1])
    kinds = data.draw(st.lists(st.tuples(st.integers(0, 1), st.sampled_from("xy")), max_size=10))
    rows = [
        (truth, data.draw(SCORES), site, data.draw(weights))
        for truth, site in [(1, "x"), (1, "y"), (0, "x"), *kinds]
    ]
    how, limits = (data.draw(st.sampled_from(list(each))) for each in (OBJECTIVES, LIMITS))
    table = dict(zip(JUDGED, map(list, zip(*rows, strict=True)), strict=True))
    table["score"] = np.array(table["score"], data.draw(st.sampled_from([np.float32, float])))
    findings = choose(saved(tmp_path_factory.mktemp("v") / "v.parquet", table), how, limits, more)
    feasible = [(OBJECTIVES[how](rows, at), at) for _, at, *_ in rows if LIMITS[limits](rows, at)]
    if feasible:
        assert findings.models[0].threshold == max(feasible)[1]
    else:
        assert codes(findings) == ["no-threshold"]


def positives_at(size):
    return {"truth": [0] + [1] * size, "score": [*range(size + 1)]}


@pytest.mark.parametrize(("positives", "misses"), [(29, 0), (100, 4), (300, 21)])
def test_misses_allowed_under_confidence(positives, misses, tmp_path):
    path = saved(tmp_path / "v.csv", positives_at(positives))
    for limit in ("recall >= 90%", "FNR <= 10%"):
        judged = {"truth": [1, 0], "score": [50, 2]}
        findings = choose(path, "minimize alerts", f"{limit} at 95% confidence", judged=judged)
        assert findings.models[0].threshold == misses + 1


def test_constraints_with_confidence_share_the_error_rate(tmp_path):
    path = saved(tmp_path / "v.csv", positives_at(29))
    limits = "recall >= 90% at 95% confidence, precision >= 10% at 95% confidence"
    (problem,) = choose(path, "minimize alerts", limits).diagnostics
    assert problem.code == "no-threshold"
    assert "not with that confidence" in problem.message


def test_an_infeasible_choice_names_the_constraints_that_collide(tmp_path):
    path = saved(tmp_path / "v.csv", {"truth": [1, 0, 1, 0], "score": [0.2, 0.4, 0.6, 0.1]})
    (problem,) = choose(path, "maximize F1", "recall >= 90%, n >= 1, FP <= 0").diagnostics
    assert "both `recall >= 90%` and `FP <= 0`" in problem.message
    assert "holds at 0.1 to 0.2; the closest is 0.2" in problem.message


def test_the_reported_threshold_has_every_digit(tmp_path):
    path = saved(tmp_path / "v.parquet", {"truth": [1, 0], "score": [0.1 + 0.2, 0.3]})
    assert choose(path, "maximize F1").models[0].choice.name == "threshold = 0.30000000000000004"


def test_a_shuffled_float32_copy_is_leakage(tmp_path):
    copy = {"truth": JUDGED["truth"][::-1], "score": np.float32(JUDGED["score"][::-1])}
    assert codes(choose(saved(tmp_path / "v.parquet", copy), "maximize F1")) == ["leakage"]


def test_a_members_threshold_can_leak_too(tmp_path):
    path = saved(tmp_path / "v.csv", JUDGED)
    spec = (
        f'model a {{ threshold = maximize F1 on "{path}" }}; model b {{ threshold = 0.9 }}\n'
        "model either = any(a, b); judge either; require recall >= 90%"
    )
    assert codes(run(spec, JUDGED)) == ["leakage"]


@pytest.mark.parametrize(
    ("column", "theirs", "ours", "expected"),
    [
        ("id", ["A", "B"], ["B", "C", "D"], ["leakage"]),
        ("id", ["A", "B"], ["C", "D", "E"], []),
        ("id", [1, 2], [1, 2, 3], ["overlap-unchecked"]),
        ("patient", [1, 2], [2, 2, 3], ["leakage"]),
    ],
)
def test_shared_ids_and_subjects(column, theirs, ours, expected, tmp_path):
    path = saved(tmp_path / "v.csv", {"truth": [1, 0], "score": [0.7, 0.2], column: theirs})
    more = 'subject = "patient"' if column == "patient" else ""
    assert codes(choose(path, "maximize F1", more=more, judged=JUDGED | {column: ours})) == expected


def test_confidence_is_not_blamed_for_a_constraint_that_is_undefined(tmp_path):
    path = saved(tmp_path / "v.csv", {"truth": [1, 0], "score": [0.8, 0.3], "site": [*"xy"]})
    (problem,) = choose(path, "maximize F1", "recall[y] >= 90% at 95% confidence").diagnostics
    assert problem.message.endswith("where recall[y] >= 90% is undefined")
