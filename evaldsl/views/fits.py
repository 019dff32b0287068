"""The views of how well numbers fit: `calibration` and `residuals`."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from evaldsl.base.formatting import format_number
from evaldsl.base.report import Plot, Table
from evaldsl.ir.queries import Query
from evaldsl.messages import SPACE, Message, joined, msg
from evaldsl.metrics.calibration import claim_and_outcome, equal_bins
from evaldsl.stats.calibration import chance_ece
from evaldsl.syntax.spellings import Usual
from evaldsl.verdict.working import figure
from evaldsl.views.bound import BoundView, Drawing, Heading, ViewRows, table_of

_USUAL_BINS = 10
_MOST_POINTS = 400
_MOST_EXPANDED_ROWS = 20_000_000


def calibration(rows: ViewRows) -> BoundView:
    claim, outcome = claim_and_outcome(rows)
    bins = equal_bins(claim, rows.option("bins") or _USUAL_BINS)
    by_bin = rows.counts(bins), rows.sums(claim, bins), rows.sums(outcome, bins)
    # What chance alone would show is only known for rows of equal weight.
    claims = rows.kept(claim) if rows.binding.weight is None else None
    return _Calibration(
        queries=(*by_bin, *filter(None, [claims])),
        measures=(rows.measure("ECE", "bins", "weight"),),
        bins=bins.names,
        by_bin=by_bin,
        claims=claims,
    )


@dataclass(frozen=True, kw_only=True)
class _Calibration(BoundView):
    bins: tuple[str, ...]
    by_bin: tuple[Query, Query, Query]  # the weight, and the sums of probabilities and outcomes
    claims: Query | None

    def draw(self, at: Drawing) -> list[Table]:
        weights, claims, outcomes = map(at.cells, self.by_bin)
        edges = (f"{step / len(self.bins):.6g}" for step in range(len(self.bins) + 1))
        rows = [
            (
                msg("{low} to {high}", low=low, high=high),
                weight,
                claims[name,] / weight,
                outcomes[name,] / weight,
            )
            for name, (low, high) in zip(self.bins, pairwise(edges), strict=True)
            if (weight := weights.get((name,)))
        ]
        (ece,) = self.measures
        found = msg("{metric} is {value}.", metric=ece.name, value=figure(at.value(ece), "number"))
        remark = joined([found, *(self._by_chance(at) if rows else ())], SPACE)
        # Translators: the share of rows in which the predicted event happened.
        came_true = msg("came true")
        plot = None
        if points := tuple((claimed, observed) for *_, claimed, observed in rows[:_MOST_POINTS]):
            unit, guide = (0, 1), ((0, 0), (1, 1))
            plot = Plot(
                msg("probability"), came_true, {at.rows.model.name: points}, True, unit, unit, guide
            )
        headings: list[Heading] = [
            (msg("bin"), "text"),
            (msg("rows"), "number"),
            (msg("mean probability"), "share"),
            (came_true, "share"),
        ]
        return [table_of(at.name, headings, rows, remark, plot=plot)]

    def _by_chance(self, at: Drawing) -> list[Message]:
        if self.claims is None:
            return []
        scores, *times = at.kept(self.claims)
        if at.total(at.rows.query()) > max(_MOST_EXPANDED_ROWS, len(scores)):
            return []
        if times:
            scores = np.repeat(scores, times[0].astype(np.int64))
        return [
            msg(
                "A perfectly calibrated model would show about {value} on these rows, "
                "by chance alone.",
                value=format_number(round(chance_ece(scores, len(self.bins)), 4)),
            )
        ]


def residuals(rows: ViewRows) -> BoundView:
    predicted = rows.model.predicted_number()
    return _Residuals(queries=(rows.kept(predicted, predicted - rows.model.true_number()),))


class _Residuals(BoundView):
    def draw(self, at: Drawing) -> list[Table]:
        model, kept = at.rows.model, at.kept(self.queries[0])
        order = np.lexsort((kept[1], kept[0]))
        prediction, error, *counts = (column[order].astype(float) for column in kept)
        times = counts[0] if counts else np.ones(len(order))
        rows, plot = [], None
        if len(order):
            cuts = prediction[np.linspace(0, len(order), _USUAL_BINS, endpoint=False).astype(int)]
            starts = np.unique(np.searchsorted(prediction, cuts)).tolist()
            for part in (slice(*ends) for ends in pairwise([*starts, len(order)])):
                size, errors = int(times[part].sum()), error[part]
                means = [float(np.dot(each, times[part]) / size) for each in (errors, abs(errors))]
                rows.append((float(prediction[part][0]), float(prediction[part][-1]), size, *means))
            spread = np.linspace(0, len(order) - 1, _MOST_POINTS).astype(int)
            some = np.unique([*spread, error.argmin(), error.argmax()])
            points = tuple(zip(prediction[some].tolist(), error[some].tolist(), strict=True))
            plot = Plot(
                msg("prediction"),
                msg("prediction − truth"),
                {model.name: points},
                joined=False,
                guide=((points[0][0], 0.0), (points[-1][0], 0.0)),
            )
        # Translators: "prediction from" and "to" head the two ends of a range of predictions.
        names = msg("prediction from"), msg("to"), msg("rows"), Usual("bias"), "MAE"
        unit = model.settings.value("unit")
        # Translators: the unit of the table's numbers, such as kg.
        remarks = [msg("In {unit}.", unit=unit)] if unit else []
        return [table_of(at.name, [(name, "number") for name in names], rows, *remarks, plot=plot)]
