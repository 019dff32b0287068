"""How often a model that sits exactly on the limit is approved at 95% confidence.

Run `python benchmarks/error_rates.py`, or name some quantities to measure only those. It prints
Markdown tables; each cell is the worst of a few scenarios, with the percentile bootstrap's rate
in brackets. Every run gives the same figures.
"""

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

import evaldsl
from evaldsl.stats.auc import auc_bounds, auc_difference_bounds
from evaldsl.stats.bounds import Bounds
from evaldsl.stats.paired import PairedBounds
from evaldsl.stats.proportion import F1Bounds, ProportionBounds
from evaldsl.stats.worst_case import worst_case_bounds

Array = NDArray[Any]
Random = np.random.Generator
Formula = Callable[..., Any]
Scenario = Callable[[int, Random], "Approvals"]

ALPHA = 0.05
SIZES = (5, 30, 100, 1000)
RESAMPLES = 1000
# Small samples repeat, so judging each distinct table once buys many more trials.
MOST_TRIALS = 50_000


class Approvals(NamedTuple):
    ours: float
    bootstrap: float


def bootstrap_approves(resampled: Array, limit: float) -> bool:
    defined = resampled[~np.isnan(resampled)]
    return bool(len(defined) and np.quantile(defined, ALPHA) > limit)


def on_counts(
    formula: Formula,
    chances: Sequence[float],
    bounds: Callable[..., Bounds] | None = None,
    *,
    tables: int = 2000,
    groups: int = 1,
) -> Scenario:
    """Rows fall into cells with these chances, in each of some equally large groups."""
    limit = float(formula(*np.tile(chances, groups)))

    def run(rows: int, random: Random) -> Approvals:
        seen: Counter[tuple[int, ...]] = Counter()
        draws = random.multinomial(rows // groups, chances, (MOST_TRIALS, groups))
        for draw in draws:
            seen[tuple(draw.ravel().tolist())] += 1
            if len(seen) == tables:
                break
        ours = theirs = 0
        for table, times in seen.items():
            counts = np.array(table, dtype=float)
            # As in a spec, a value that is undefined or misses the limit is never approved.
            if not formula(*counts) > limit:
                continue
            found = bounds(*table) if bounds else worst_case(formula, table)
            ours += times * (found.p_at_most(limit) <= ALPHA)
            resamples = random.multinomial(int(counts.sum()), counts / counts.sum(), RESAMPLES)
            theirs += times * bootstrap_approves(formula(*resamples.T), limit)
        return Approvals(ours / seen.total(), theirs / seen.total())

    return run


def through_a_spec(fold: str, sign: str, rates: Sequence[float], trials: int = 500) -> Scenario:
    """A claim that the luckiest group flatters, judged whole, since the evaluator corrects it."""
    formula: Formula = {"max": np.max, "min": np.min, "gap": np.ptp}[fold]
    limit, direction = round(float(formula(rates)), 6), 1 if sign == ">=" else -1
    spec = evaldsl.parse(
        'count = "rows"\n'
        f"require {fold}(share(passed) for each team) {sign} {limit} at 95% confidence"
    )

    def run(rows: int, random: Random) -> Approvals:
        size, ours, theirs = rows // len(rates), 0, 0
        for right in random.binomial(size, rates, (trials, len(rates))):
            table = {
                "passed": np.repeat([True, False], len(rates)),
                "team": np.tile(range(len(rates)), 2),
                "rows": np.concatenate([right, size - right]),
            }
            ours += spec.check(table).approved
            resamples = random.binomial(size, right / size, (RESAMPLES, len(rates))) / size
            theirs += bootstrap_approves(direction * formula(resamples, axis=1), direction * limit)
        return Approvals(ours / trials, theirs / trials)

    return run


def worst_case(formula: Formula, table: Sequence[int]) -> Bounds:
    def statistic(weights: Array) -> Callable[[Mapping[int, Array]], Array]:
        return lambda extra: formula(
            *(own + extra[cell] if cell in extra else own for cell, own in enumerate(weights))
        )

    return worst_case_bounds(table, statistic)


def confusion(prevalence: float, recall: float, specificity: float) -> list[float]:
    """The chances of TP, FN, FP and TN."""
    rest = 1 - prevalence
    tp, tn = prevalence * recall, rest * specificity
    return [tp, prevalence - tp, rest - tn, tn]


def mcc(tp: Any, fn: Any, fp: Any, tn: Any) -> Any:
    return (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))


def kappa(tp: Any, fn: Any, fp: Any, tn: Any) -> Any:
    return 2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))


def balanced_accuracy(tp: Any, fn: Any, fp: Any, tn: Any) -> Any:
    return (tp / (tp + fn) + tn / (tn + fp)) / 2


def closeness(right_a: Any, wrong_a: Any, wrong_b: Any, right_b: Any) -> Any:
    """The gap between two slices' accuracies, negated because its limit is a ceiling."""
    return -np.abs(right_a / (right_a + wrong_a) - right_b / (right_b + wrong_b))


def group_rates(cells: Sequence[Any]) -> Iterator[Any]:
    return (right / (right + wrong) for right, wrong in zip(cells[::2], cells[1::2], strict=True))


def macro_recall(*cells: Any) -> Any:
    return sum(group_rates(cells)) / (len(cells) // 2)


def proportion(rate: float) -> Scenario:
    return on_counts(
        lambda right, wrong: right / (right + wrong),
        [rate, 1 - rate],
        lambda right, wrong: ProportionBounds(right, right + wrong),
    )


def f1(chances: Sequence[float]) -> Scenario:
    return on_counts(
        lambda tp, errors, tn: 2 * tp / (2 * tp + errors),
        [chances[0], chances[1] + chances[2], chances[3]],
        lambda tp, errors, tn: F1Bounds(tp, errors),
    )


def paired(fixed: float, broke: float) -> Scenario:
    return on_counts(
        lambda fixed, broke, same: (fixed - broke) / (fixed + broke + same),
        [fixed, broke, 1 - fixed - broke],
        lambda fixed, broke, same: PairedBounds(fixed, broke, fixed + broke + same),
    )


class ScoreModel(NamedTuple):
    """Negatives score N(0, 1) and positives N(shift, spread²), but some are `lost`: ranked last."""

    shift: float
    spread: float = 1.0
    lost: float = 0.0

    def auc(self) -> float:
        return (1 - self.lost) * float(ndtr(self.shift / math.hypot(1, self.spread)))

    def positives(self, noise: Array, random: Random) -> Array:
        lost = random.random(len(noise)) < self.lost
        return np.where(lost, -np.inf, self.shift + self.spread * noise)


def on_scores(
    prevalence: float, model: ScoreModel, other: ScoreModel | None = None, correlation: float = 0.0
) -> Scenario:
    limit = model.auc() - (other.auc() if other else 0.0)

    def run(rows: int, random: Random) -> Approvals:
        trials, bootstrap_trials = 4000, 500
        split = max(round(prevalence * rows), 1)
        ours = theirs = 0
        for trial in range(trials):
            noise = random.standard_normal(rows)
            scores = [(model.positives(noise[:split], random), noise[split:])]
            if other:
                fresh = random.standard_normal(rows)
                noise = correlation * noise + math.sqrt(1 - correlation**2) * fresh
                scores.append((other.positives(noise[:split], random), noise[split:]))
            found = (
                auc_difference_bounds(*scores[0], *scores[1]) if other else auc_bounds(*scores[0])
            )
            ours += found.p_at_most(limit) <= ALPHA
            if trial < bootstrap_trials:
                theirs += bootstrap_approves(resampled_auc(scores, random), limit)
        return Approvals(ours / trials, theirs / bootstrap_trials)

    return run


def resampled_auc(models: Sequence[tuple[Array, Array]], random: Random) -> Array:
    """The first model's AUC minus any second's, resampling each class by itself. No ties occur."""
    resamples = 200
    picks = []
    for rows in map(len, models[0]):
        drawn = random.integers(0, rows, (rows, resamples)) * resamples + np.arange(resamples)
        picks.append(np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape))
    aucs = []
    for positives, negatives in models:
        order = np.argsort(negatives)
        beaten = np.vstack([np.zeros(resamples, dtype=int), picks[1][order].cumsum(axis=0)])
        wins = picks[0] * beaten[np.searchsorted(negatives[order], positives)]
        aucs.append(wins.sum(axis=0) / (len(positives) * len(negatives)))
    return np.asarray(aucs[0] - sum(aucs[1:]))


CLASSIFIERS = [confusion(0.5, 0.7, 0.7), confusion(0.2, 0.9, 0.9), confusion(0.1, 0.6, 0.99)]
SLICE_PAIRS = [confusion(0.5, 0.9, 0.8), confusion(0.2, 0.5, 0.9), confusion(0.1, 0.7, 0.98)]

QUANTITIES: dict[str, list[Scenario]] = {
    "Proportion": [proportion(rate) for rate in (0.5, 0.8, 0.9, 0.97, 0.99)],
    "F1": [f1(chances) for chances in CLASSIFIERS],
    "Paired difference": [paired(*x) for x in ((0.1, 0.1), (0, 0.03), (0.02, 0.1), (0.4, 0.2))],
    "MCC": [on_counts(mcc, chances) for chances in CLASSIFIERS],
    "Kappa": [on_counts(kappa, chances) for chances in CLASSIFIERS],
    "Balanced accuracy": [on_counts(balanced_accuracy, chances) for chances in CLASSIFIERS],
    "Gap between two slices": [on_counts(closeness, chances) for chances in SLICE_PAIRS],
    "Macro recall, 5 classes": [
        on_counts(macro_recall, [rate, 1 - rate], groups=5) for rate in (0.6, 0.9)
    ],
    "AUC": [
        on_scores(0.5, ScoreModel(0.75)),
        on_scores(0.2, ScoreModel(3.5, spread=2)),
        on_scores(0.5, ScoreModel(4, lost=0.05)),
    ],
    "AUC difference": [
        on_scores(0.5, ScoreModel(1.2), ScoreModel(1.2), correlation=0.8),
        on_scores(0.2, ScoreModel(2), ScoreModel(2.5), correlation=0.5),
        on_scores(0.5, ScoreModel(4, lost=0.054), ScoreModel(4), correlation=1),
    ],
}

WORSE_THAN_CHANCE = confusion(0.5, 0.2, 0.2)
HARD_CASES: dict[str, tuple[int, Scenario]] = {
    "Kappa of a model worse than chance": (30, on_counts(kappa, WORSE_THAN_CHANCE)),
    "Macro recall, 30 classes": (90, on_counts(macro_recall, [0.6, 0.4], groups=30, tables=300)),
    "The best of 5 equal groups": (1000, through_a_spec("max", ">=", [0.8] * 5)),
    "The gap of 4 groups, as a floor": (1000, through_a_spec("gap", ">=", [0.7, 0.7, 0.8, 0.8])),
}


def cell(scenarios: Sequence[Scenario], rows: int) -> str:
    results = [run(rows, np.random.default_rng([rows, i])) for i, run in enumerate(scenarios)]
    ours, bootstrap = np.max(results, axis=0)
    return f"{ours:.1%} ({bootstrap:.0%})"


def main(only: Sequence[str]) -> None:
    print("| Quantity |", " | ".join(f"{rows:,} rows" for rows in SIZES), "|")
    print("|---" * (len(SIZES) + 1) + "|")
    for name, scenarios in QUANTITIES.items():
        if name in only or not only:
            cells = (cell(scenarios, rows) for rows in SIZES)
            print(f"| {name} |", " | ".join(cells), "|", flush=True)
    print("\n| Hard case | Rows | Approved |\n|---|---|---|")
    for name, (rows, scenario) in HARD_CASES.items():
        if name in only or not only:
            print(f"| {name} | {rows:,} | {cell([scenario], rows)} |", flush=True)


if __name__ == "__main__":
    with np.errstate(divide="ignore", invalid="ignore"):
        main(sys.argv[1:])
