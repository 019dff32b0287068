"""The views of a score: `sweep`, `roc` and `pr_curve`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaldsl.base import values
from evaldsl.base.diagnostics import SpecError
from evaldsl.base.formatting import Style, to_float
from evaldsl.base.report import Plot, Table
from evaldsl.base.values import Value
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.planner import Mistakes, Planner
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import EVERYTHING
from evaldsl.ir.rows import Pending
from evaldsl.ir.spec import Rule
from evaldsl.ir.terms import CANDIDATE
from evaldsl.metrics import METRICS
from evaldsl.metrics.matrix import Confusion
from evaldsl.metrics.ranking import Ranking, plain_float
from evaldsl.metrics.readings import value_of
from evaldsl.thresholds.choice import stretches
from evaldsl.thresholds.sweep import (
    at_threshold,
    candidates,
    over_thresholds,
    scannable,
    scores_query,
)
from evaldsl.verdict.judging import plan_rule
from evaldsl.verdict.working import figure
from evaldsl.views.inputs import ViewInput

_CURVE_POINTS = 100
_SWEEP_ROWS = 12
_SWEPT = ("TP", "FP", "FN", "TN", "precision", "recall", "FPR", "F1")
_UNIT = (0.0, 1.0)


def _measured(
    ranking: Ranking, thresholds: Sequence[float], names: Sequence[str]
) -> list[list[Value]]:
    rows = []
    for threshold in thresholds:
        tp, fp = ranking.positives.flagged(threshold), ranking.negatives.flagged(threshold)
        c = Confusion(
            [tp, ranking.positives.total - tp, fp, ranking.negatives.total - fp],
            ranking.positive,
            "",
        )
        rows.append([threshold, *(value_of(METRICS[name].formula(c)) for name in names)])
    return rows


def _columns(names: Sequence[str]) -> dict[str, Style]:
    return {"threshold": "number", **{name: METRICS[name].style for name in names}}


def _along_curve(ranking: Ranking) -> list[float]:
    """Scores from the highest down, evenly spread along the curve."""
    scores = ranking.distinct()
    if len(scores) > _CURVE_POINTS:
        way: Any = sum(
            side.at_least(scores) / (side.total or 1)
            for side in (ranking.positives, ranking.negatives)
        )
        steps = np.searchsorted(-way, -np.linspace(way[-1], way[0], _CURVE_POINTS))
        scores = scores[np.unique(np.minimum(steps, len(scores) - 1))]
    return [plain_float(score) for score in scores[::-1]]


def _points(rows: Sequence[Sequence[Value]], x: int, y: int) -> tuple[tuple[float, float], ...]:
    pairs = ((values.as_floats(row[x]), values.as_floats(row[y])) for row in rows)
    return tuple(pair for pair in pairs if np.isfinite(pair).all())


def _area(name: str, ranking: Ranking) -> str:
    area = value_of(METRICS[name].formula(ranking))
    return (
        f"{name} is "
        f"{figure(area, 'number')}{f': {area.reason}' if hasattr(area, 'reason') else ''}."
    )


def roc(look: ViewInput) -> list[Table]:
    ranking, names = Ranking.of(look.rows), ("FPR", "recall")
    rows = _measured(ranking, _along_curve(ranking), names)
    points = _points(rows, 1, 2)
    plot = Plot(
        *names, {look.rows.model.name: ((0, 0), *points)}, True, _UNIT, _UNIT, ((0, 0), (1, 1))
    )
    return [look.table(_columns(names), rows, _area("AUC", ranking), plot=plot if points else None)]


def pr_curve(look: ViewInput) -> list[Table]:
    ranking, names = Ranking.of(look.rows), ("recall", "precision")
    rows = _measured(ranking, _along_curve(ranking), names)
    plot = None
    if points := _points(rows, 1, 2):
        chance = to_float(rows[-1][2])
        plot = Plot(
            *names, {look.rows.model.name: points}, True, _UNIT, _UNIT, ((0, chance), (1, chance))
        )
    return [look.table(_columns(names), rows, _area("average_precision", ranking), plot=plot)]


def _usual_thresholds(scores: NDArray[Any]) -> list[float]:
    if len(scores) <= _SWEEP_ROWS:
        return list(map(plain_float, scores))
    if 0 <= scores[0] < 0.3 and 0.7 < scores[-1] <= 1:
        return [0.05, *(step / 10 for step in range(1, 10)), 0.95]
    picked = scores[np.linspace(0, len(scores) - 1, _SWEEP_ROWS).astype(int)]
    return list(dict.fromkeys(float(f"{score:.4g}") for score in picked))


def sweep(look: ViewInput) -> list[Table]:
    ranking = Ranking.of(look.rows)
    thresholds = look.rows.option("thresholds") or _usual_thresholds(ranking.distinct())
    columns, rows = _columns(_SWEPT), _measured(ranking, thresholds, _SWEPT)
    curve = _measured(ranking, _along_curve(ranking)[::-1], ("precision", "recall"))
    series = {"precision": _points(curve, 0, 1), "recall": _points(curve, 0, 2)}
    plot = Plot("threshold", "rate", series, y_range=_UNIT) if all(series.values()) else None
    rules = [rule for rule in look.rules if rule.level == "require" and rule.confidence is None]
    classes = look.rows.binding.table.classes
    # The requirements follow the positive class's threshold, and no other class's.
    of_positive = classes.has_positive and ranking.positive == classes.positive
    if not rules or not of_positive or look.is_rehearsal:
        return [look.table(columns, rows, plot=plot)]
    try:
        evaluator = _with_open_threshold(look, rules)
        every = candidates(evaluator)
        (meets,) = over_thresholds(evaluator, every, lambda at: [_all_hold(at, rules)])
        for row in rows:
            row.append("yes" if _all_hold(at_threshold(evaluator, row[0]), rules) is True else "no")
    except SpecError as problem:
        remark = (
            "The requirements cannot be tried at other thresholds: "
            f"{problem.diagnostics[0].message}."
        )
        return [look.table(columns, [row[: len(columns)] for row in rows], remark, plot=plot)]
    which = "the requirement" if len(rules) == 1 else f"the {len(rules):,} requirements"
    which += " without a confidence" * any(rule.confidence for rule in look.rules)
    which += ", judged on all rows" * bool(look.rows.where)
    found = (
        f"Thresholds {stretches(every, meets == 1)} would meet {which}."
        if (meets == 1).any()
        else f"No threshold would meet {which}."
    )
    caveat = (
        'This is a look, not a choice: choose on validation data, with `threshold = … on "FILE"`.'
    )
    return [look.table(columns | {"meets": "text"}, rows, found, caveat, plot=plot)]


def _with_open_threshold(look: ViewInput, rules: Sequence[Rule]) -> Evaluator:
    binder = look.evaluator.bindings.binder
    key = next((key for key, model in binder.models.items() if model is look.rows.model), CANDIDATE)
    bindings, mistakes = Bindings(binder, binder.new_model(key, Pending())), Mistakes()
    planner = Planner(bindings, mistakes)
    for rule in rules:
        plan_rule(planner, rule)
    if mistakes:
        raise SpecError(*mistakes)
    table = binder.table
    table.counter.fetch(
        [scores_query(planner), *(scannable(query, table) for query in planner.asked.queries)]
    )
    return Evaluator(bindings, look.evaluator.tallies)


def _all_hold(evaluator: Evaluator, rules: Sequence[Rule]) -> Value:
    truths = []
    for rule in rules:
        members = evaluator.members(rule.each, EVERYTHING) if rule.each else [(EVERYTHING, False)]
        kept = [evaluator.value(rule.condition, group) for group, skipped in members if not skipped]
        truths += kept or [False]
    return values.every(truths)
