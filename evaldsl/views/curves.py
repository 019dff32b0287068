"""The views `roc` and `pr_curve`, and metrics along a curve."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evaldsl.base import values
from evaldsl.base.formatting import to_float
from evaldsl.base.report import Plot, Table
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value
from evaldsl.messages import Message, msg
from evaldsl.metrics.matrix import Confusion
from evaldsl.metrics.ranking import Ranking, plain_float
from evaldsl.syntax.spellings import Usual
from evaldsl.verdict.working import figure
from evaldsl.views.bound import BoundView, Drawing, Heading, ViewRows, table_of

UNIT = (0.0, 1.0)
_CURVE_POINTS = 100


class Curve(BoundView):
    """Its one measure is an area, and it is drawn from the ranking that the area is taken of."""

    def ranking(self, at: Drawing) -> Ranking:
        return Ranking.of(at.evaluator.scope(self.measures[0], at.group))

    def area(self, at: Drawing, ranking: Ranking) -> Message:
        # From the ranking at hand, since reading the measure would sort the scores again.
        metric = self.measures[0].metric
        name, area = Usual(metric.name), metric(ranking).value
        if isinstance(area, Undefined):
            return msg("{metric} is undefined: {reason}.", metric=name, reason=area.cause)
        return msg("{metric} is {value}.", metric=name, value=figure(area, "number"))


class _Roc(Curve):
    def draw(self, at: Drawing) -> list[Table]:
        ranking, names = self.ranking(at), ("FPR", "recall")
        rows, plot = measured(at, ranking, along_curve(ranking), names), None
        if curve := points(rows, 1, 2):
            curve = ((0, 0), *curve)
            x, y = map(Usual, names)
            plot = Plot(x, y, {at.rows.model.name: curve}, True, UNIT, UNIT, ((0, 0), (1, 1)))
        return [table_of(at.name, headings(at, names), rows, self.area(at, ranking), plot=plot)]


class _PrecisionRecall(Curve):
    def draw(self, at: Drawing) -> list[Table]:
        ranking, names = self.ranking(at), ("recall", "precision")
        rows, plot = measured(at, ranking, along_curve(ranking), names), None
        if curve := points(rows, 1, 2):
            chance = to_float(rows[-1][2])
            guide = (0, chance), (1, chance)
            x, y = map(Usual, names)
            plot = Plot(x, y, {at.rows.model.name: curve}, True, UNIT, UNIT, guide)
        return [table_of(at.name, headings(at, names), rows, self.area(at, ranking), plot=plot)]


def bound_curve(kind: type[Curve], rows: ViewRows, area: str) -> BoundView:
    rows.model.score(rows.positive)  # refuses a model without scores
    return kind(measures=(rows.measure(area, "weight"),))


def roc(rows: ViewRows) -> BoundView:
    return bound_curve(_Roc, rows, "AUC")


def pr_curve(rows: ViewRows) -> BoundView:
    return bound_curve(_PrecisionRecall, rows, "average_precision")


def measured(
    at: Drawing, ranking: Ranking, thresholds: Sequence[float], names: Sequence[str]
) -> list[list[Value]]:
    """A row for each threshold: the threshold, and then these metrics at it."""
    metrics, rows = [at.rows.metric(name) for name in names], []
    for threshold in thresholds:
        tp, fp = ranking.positives.flagged(threshold), ranking.negatives.flagged(threshold)
        four = [tp, ranking.positives.total - tp, fp, ranking.negatives.total - fp]
        counts = Confusion(four, ranking.positive, at.rows.binding.where)
        rows.append([threshold, *(metric(counts).value for metric in metrics)])
    return rows


def headings(at: Drawing, names: Sequence[str]) -> list[Heading]:
    return [
        (msg("threshold"), "number"),
        *((Usual(name), at.rows.metric(name).style) for name in names),
    ]


def along_curve(ranking: Ranking) -> list[float]:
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


def points(rows: Sequence[Sequence[Value]], x: int, y: int) -> tuple[tuple[float, float], ...]:
    pairs = ((values.as_floats(row[x]), values.as_floats(row[y])) for row in rows)
    return tuple(pair for pair in pairs if np.isfinite(pair).all())
