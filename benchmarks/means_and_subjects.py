"""Wrong approvals and power of the bounds for means, weights and subjects, at 95% confidence.

Run `python benchmarks/means_and_subjects.py`, or give words of a case's name to run only those.
Each simulated test set is one group of a table that evaldsl judges. Only passes are counted, and
Holm's correction changes none of those. Every run gives the same figures.
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

import evaldsl

Table = dict[str, Any]
Random = np.random.Generator

ALPHA = 0.05
PROD = 'model prod { prediction = "old" }'
BY_PATIENT = 'subject = "patient"'


class Case(NamedTuple):
    settings: str
    quantity: str  # higher is better
    units: int  # rows, or subjects
    draw: Callable[[Random, int], Table]  # of that many units; `unit` numbers them
    # The estimate, and the bound by the usual method.
    usual: Callable[[Table], tuple[float, float]]
    margin: float  # by which the model beats the limit, where power is measured
    trials: int = 1000


def linearised(estimate: float, influence: Any, table: Table) -> tuple[float, float]:
    """Student's t with clustered standard errors; on single rows, the plain t bound."""
    totals = np.bincount(table["unit"] - table["unit"][0], influence)
    error = np.sqrt((totals**2).sum() * len(totals) / (len(totals) - 1))
    return estimate, estimate - stats.t.ppf(1 - ALPHA, len(totals) - 1) * error


def ratio(top: Callable[[Table], Any], bottom: Callable[[Table], Any] | None = None) -> Any:
    def usual(table: Table) -> tuple[float, float]:
        totals = 1.0 * top(table)
        sizes = 1.0 * bottom(table) if bottom else np.ones(len(totals))
        estimate = totals.sum() / sizes.sum()
        return linearised(estimate, (totals - estimate * sizes) / sizes.sum(), table)

    return usual


def usual_auc(table: Table) -> tuple[float, float]:
    truth, ranks = table["truth"] == 1, stats.rankdata(table["score"])
    influence, area = np.zeros(len(truth)), 0.0
    for rows in (~truth, truth):
        below = (ranks[rows] - stats.rankdata(table["score"][rows])) / (~rows).sum()
        placed = below if rows is truth else 1 - below
        area = placed.mean()
        influence[rows] = (placed - area) / rows.sum()
    return linearised(area, influence, table)


def usual_mcc(table: Table) -> tuple[float, float]:
    x, y = (stats.zscore(table[name]) for name in ("truth", "prediction"))
    mcc = (x * y).mean()
    return linearised(mcc, (x * y - mcc * (x * x + y * y) / 2) / len(x), table)


def skewed_scores(random: Random, rows: int) -> Table:
    return {"unit": np.arange(rows), "x": random.choice([1, 4, 5], rows, p=[0.03, 0.17, 0.8])}


def errors(random: Random, rows: int) -> Table:
    """One error in a hundred is enormous, and production makes none such."""
    error, old = random.normal(0, 1, (2, rows))
    error = np.where(random.random(rows) < 0.01, 1000, error)
    return {"unit": np.arange(rows), "truth": np.zeros(rows), "prediction": error, "old": old}


def heavy_rows(random: Random, rows: int) -> Table:
    """The few heavy rows are the hard ones."""
    is_heavy = random.random(rows) < 0.005
    passed = random.random(rows) < np.where(is_heavy, 0.3, 0.95)
    return {"unit": np.arange(rows), "passed": passed, "w": np.where(is_heavy, 50, 1)}


def patients(random: Random, count: int, sizes: Sequence[int] = (1, 2, 3, 4, 15)) -> Table:
    """Unequal, with most of a score's noise shared by a patient's rows."""
    unit = np.repeat(np.arange(count), random.choice(sizes, count))
    truth = (random.random(len(unit)) < 0.4).astype(int)
    shared = random.normal(0, 1, (2, count))[:, unit] * 0.8
    signal = 0.7 + shared + random.normal(0, 0.4, (2, len(unit)))
    score, old = signal * (2 * truth - 1)
    answers = {"prediction": (score > 0).astype(int), "old": (old > 0).astype(int)}
    return {"unit": unit, "patient": unit, "truth": truth, "score": score, **answers}


def all_or_nothing(random: Random, count: int) -> Table:
    unit = np.repeat(np.arange(count), random.integers(4, 6, count))
    return {"unit": unit, "patient": unit, "passed": (random.random(count) < 0.8)[unit]}


def giants(random: Random, count: int) -> Table:
    """One patient in twenty-five has 30 rows, all wrong, where the others have two."""
    is_giant = random.random(count) < 0.04
    unit = np.repeat(np.arange(count), np.where(is_giant, 30, 2))
    return {"unit": unit, "patient": unit, "passed": ~is_giant[unit]}


def size(table: Table, name: str) -> Any:
    return np.minimum(abs(table[name]), 10)


def right(table: Table, name: str = "prediction") -> Any:
    return 1.0 * (table[name] == table["truth"])


def of_own_rows(table: Table) -> Any:
    """Each row's share of its patient."""
    unit = table["unit"] - table["unit"][0]
    return 1 / np.bincount(unit)[unit]


PASSED, EQUAL = ratio(lambda t: t["passed"]), partial(patients, sizes=[8])
SCORE, ACCURACY = ratio(lambda t: t["x"]), ratio(right)
CASES = {
    "Skewed scores, 30 rows": Case("", "mean(x, range = [1, 5])", 30, skewed_scores, SCORE, 0.6),
    "Skewed scores, 300 rows": Case("", "mean(x, range = [1, 5])", 300, skewed_scores, SCORE, 0.12),
    "Capped MAE with outliers, 200 rows": Case(
        "", "-MAE(cap = 10)", 200, errors, ratio(lambda t: -size(t, "prediction")), 0.25
    ),
    "The same against production": Case(
        PROD, "prod.MAE(cap = 10) - MAE(cap = 10)", 200, errors,
        ratio(lambda t: size(t, "old") - size(t, "prediction")), 0.3,
    ),
    "Capped MSE with outliers, 200 rows": Case(
        "", "-MSE(cap = 10)", 200, errors, ratio(lambda t: -size(t, "prediction") ** 2), 2.5
    ),
    "Rare heavy weights, 300 rows": Case(
        'weight = "w"; max_weight = 50', "share(passed)", 300, heavy_rows,
        ratio(lambda t: t["passed"] * t["w"], lambda t: t["w"]), 0.3,
    ),
    "All right or all wrong, 100 subjects": Case(
        BY_PATIENT, "share(passed)", 100, all_or_nothing, PASSED, 0.1
    ),
    "Accuracy, 30 equal subjects": Case(BY_PATIENT, "accuracy", 30, EQUAL, ACCURACY, 0.2),
    "Accuracy, 200 unequal subjects": Case(BY_PATIENT, "accuracy", 200, patients, ACCURACY, 0.09),
    "F1, 60 unequal subjects": Case(
        BY_PATIENT, "F1", 60, patients,
        ratio(lambda t: 2 * t["truth"] * t["prediction"], lambda t: t["truth"] + t["prediction"]),
        0.22,
    ),
    "Paired difference, 60 unequal subjects": Case(
        f"{BY_PATIENT}; {PROD}", "accuracy - prod.accuracy", 60, patients,
        ratio(lambda t: right(t) - right(t, "old")), 0.25,
    ),
    "AUC, 200 unequal subjects": Case(BY_PATIENT, "AUC", 200, patients, usual_auc, 0.12, 500),
    "MCC, 60 unequal subjects": Case(BY_PATIENT, "MCC", 60, patients, usual_mcc, 0.4, 300),
    "The mean over 30 unequal subjects": Case(
        BY_PATIENT, "mean(accuracy for each patient)", 30, patients,
        ratio(lambda t: right(t) * of_own_rows(t), of_own_rows), 0.2, 500,
    ),
    "Rare giants, 30 subjects": Case(BY_PATIENT, "share(passed)", 30, giants, PASSED, 0.3),
    "The same with `max_subject_rows`": Case(
        f"{BY_PATIENT}; max_subject_rows = 30", "share(passed)", 30, giants, PASSED, 0.3
    ),
}  # fmt: skip


def measured(case: Case) -> list[float]:
    """The shares approved: by evaldsl and as usual on the limit, and the same above it."""
    table = case.draw(np.random.default_rng(0), case.units * case.trials)
    true_value = case.usual(case.draw(np.random.default_rng(1), 500_000))[0]
    table["trial"] = table["unit"] // case.units
    starts = np.searchsorted(table["trial"], np.arange(case.trials + 1))
    parts = map(slice, starts, starts[1:])
    usual = np.array([case.usual({k: v[part] for k, v in table.items()})[1] for part in parts])
    claim = f"require {case.quantity} >= {true_value:.6f} for each trial at 95% confidence"
    results = evaldsl.parse(f"{case.settings}\n{claim}").check(table).results
    lower = np.array([each.bounds[0] if each.bounds else np.nan for each in results])
    wrong = np.mean([each.status == "pass" for each in results])
    easier = true_value - case.margin
    return [wrong, np.mean(usual > true_value), np.mean(lower > easier), np.mean(usual > easier)]


def main(only: Sequence[str]) -> None:
    print("| Case | Wrong approvals | Better by | Power |\n|---|---|---|---|")
    for name, case in CASES.items():
        if not only or any(word in name for word in only):
            wrong, usually, power, usual_power = measured(case)
            cells = f"{wrong:.1%} ({usually:.0%})", case.margin, f"{power:.0%} ({usual_power:.0%})"
            print(f"| {name} |", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    with np.errstate(divide="ignore", invalid="ignore"):
        main(sys.argv[1:])
