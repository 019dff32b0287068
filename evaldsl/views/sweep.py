"""The view `sweep`: metrics by threshold, and the thresholds that would meet the requirements."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evaldsl.base import values
from evaldsl.base.diagnostics import SpecError
from evaldsl.base.report import Plot, Table
from evaldsl.base.values import Value
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.mistakes import Mistakes
from evaldsl.binding.planner import Planner
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import EVERYTHING
from evaldsl.ir.rows import Pending
from evaldsl.ir.spec import Rule
from evaldsl.ir.terms import CANDIDATE
from evaldsl.messages import Message, Text, msg, plural
from evaldsl.metrics.ranking import Ranking, plain_float
from evaldsl.syntax.spellings import Usual
from evaldsl.thresholds.choice import stretches
from evaldsl.thresholds.sweep import (
    at_threshold,
    candidates,
    over_thresholds,
    scannable,
    scores_query,
)
from evaldsl.verdict.judging import plan_rule
from evaldsl.views.bound import BoundView, Drawing, ViewRows, table_of
from evaldsl.views.curves import UNIT, Curve, along_curve, bound_curve, headings, measured, points

_MOST_ROWS = 12
_PLOTTED = ("precision", "recall")
_SWEPT = ("TP", "FP", "FN", "TN", "precision", "recall", "FPR", "F1")


def sweep(rows: ViewRows) -> BoundView:
    return bound_curve(_Sweep, rows, "AUC")


class _Sweep(Curve):
    @classmethod
    def draw_all(cls, groups: Sequence[tuple[Self, Drawing]]) -> list[list[Table]]:
        first = groups[0][1]
        rules = [rule for rule in first.rules if rule.level == "require" and not rule.confidence]
        # The requirements are judged on all rows, so one trial serves every group.
        trial = cache(lambda: _Trial(first, rules))
        drawn = []
        for view, at in groups:
            table = _by_threshold(at, view.ranking(at))
            classes = at.rows.binding.schema.classes
            # The requirements follow the positive class's threshold, and no other class's.
            if rules and classes.has_positive and at.rows.positive == classes.positive:
                try:
                    table = trial().added_to(table)
                except SpecError as problem:
                    remark = msg(
                        "The requirements cannot be tried at other thresholds: {reason}.",
                        reason=problem.diagnostics[0].cause,
                    )
                    table = table._replace(remarks=(remark,))
            drawn.append([table])
        return drawn


def _by_threshold(at: Drawing, ranking: Ranking) -> Table:
    thresholds = at.rows.option("thresholds") or _usual_thresholds(ranking.distinct())
    curve = measured(at, ranking, along_curve(ranking)[::-1], _PLOTTED)
    series: dict[Text, Any] = {
        Usual(name): points(curve, 0, place) for place, name in enumerate(_PLOTTED, 1)
    }
    plot = Plot(msg("threshold"), msg("rate"), series, y_range=UNIT)
    rows = measured(at, ranking, thresholds, _SWEPT)
    return table_of(
        at.name, headings(at, _SWEPT), rows, plot=plot if all(series.values()) else None
    )


def _usual_thresholds(scores: NDArray[Any]) -> list[float]:
    if len(scores) <= _MOST_ROWS:
        return list(map(plain_float, scores))
    if 0 <= scores[0] < 0.3 and 0.7 < scores[-1] <= 1:
        return [0.05, *(step / 10 for step in range(1, 10)), 0.95]
    picked = scores[np.linspace(0, len(scores) - 1, _MOST_ROWS).astype(int)]
    return list(dict.fromkeys(float(f"{score:.4g}") for score in picked))


class _Trial:
    """The requirements, judged at every threshold."""

    def __init__(self, at: Drawing, rules: Sequence[Rule]) -> None:
        self._evaluator, self._rules = _with_open_threshold(at, rules), rules
        every = candidates(self._evaluator)
        (meets,) = over_thresholds(self._evaluator, every, lambda there: [_all_hold(there, rules)])
        which = _which(at, len(rules))
        if (meets == 1).any():
            self._found = msg(
                "Thresholds {ranges} would meet {requirements}.",
                ranges=stretches(every, meets == 1),
                requirements=which,
            )
        else:
            self._found = msg("No threshold would meet {requirements}.", requirements=which)

    def added_to(self, table: Table) -> Table:
        def meets(threshold: object) -> Message:
            holds = _all_hold(at_threshold(self._evaluator, threshold), self._rules)
            return msg("yes") if holds is True else msg("no")

        caveat = msg(
            "This is a look, not a choice: choose on validation data, "
            'with `threshold = … on "FILE"`.'
        )
        return table._replace(
            # Translators: a heading, over whether a threshold meets the requirements.
            columns=(*table.columns, msg("meets")),
            styles=(*table.styles, "text"),
            rows=tuple((*row, meets(row[0])) for row in table.rows),
            remarks=(self._found, caveat),
        )


def _which(at: Drawing, tried: int) -> Message:
    if any(rule.confidence for rule in at.rules):
        which = plural(
            tried,
            "the requirement without a confidence",
            "the {count:,} requirements without a confidence",
        )
    else:
        which = plural(tried, "the requirement", "the {count:,} requirements")
    if at.rows.use.context.rows or at.rows.binding.keys:
        return msg("{requirements}, judged on all rows", requirements=which)
    return which


def _with_open_threshold(at: Drawing, rules: Sequence[Rule]) -> Evaluator:
    """This scans on its own, so that requirements which cannot be swept do not fail the run."""
    binder = at.rows.bindings.binder
    key = next((key for key, model in binder.models.items() if model is at.rows.model), CANDIDATE)
    bindings, mistakes = Bindings(binder, binder.new_model(key, Pending())), Mistakes()
    planner = Planner(bindings, mistakes)
    for rule in rules:
        plan_rule(planner, rule)
    if mistakes:
        raise SpecError(*mistakes)
    binder.schema.counter.fetch([scores_query(bindings), *map(scannable, planner.queries)])
    return Evaluator(bindings, at.evaluator.tallies)


def _all_hold(evaluator: Evaluator, rules: Sequence[Rule]) -> Value:
    truths = []
    for rule in rules:
        members = evaluator.members(rule.each, EVERYTHING) if rule.each else [(EVERYTHING, False)]
        kept = [evaluator.value(rule.condition, group) for group, skipped in members if not skipped]
        truths += kept or [False]
    return values.every(truths)
