"""The views of how well numbers fit: `calibration` and `residuals`."""

from itertools import pairwise

import numpy as np

from evaldsl.base.formatting import format_number
from evaldsl.base.report import Plot, Table
from evaldsl.metrics.calibration import ECE, claim_and_outcome, equal_bins
from evaldsl.stats.calibration import chance_ece
from evaldsl.verdict.working import figure
from evaldsl.views.inputs import ViewInput

_RESIDUAL_BINS = 10
_MOST_POINTS = 400
_MOST_EXPANDED_ROWS = 20_000_000


def calibration(look: ViewInput) -> list[Table]:
    rows, count = look.rows, look.rows.option("bins") or 10
    claim, outcome = claim_and_outcome(rows)
    bins = equal_bins(claim, count)
    weights, claims, outcomes = rows.counts(bins), rows.sums(claim, bins), rows.sums(outcome, bins)
    kept, ece = rows.kept(claim), ECE.read(rows, count).value
    table = [
        (name, weight, claims[name,] / weight, outcomes[name,] / weight)
        for name in bins.names
        if (weight := weights.get((name,)))
    ]
    remark = f"ECE is {figure(ece, 'number')}."
    if table and rows.weight is None and rows.n <= max(_MOST_EXPANDED_ROWS, len(kept.columns[0])):
        scores = kept.columns[0] if kept.times is None else np.repeat(kept.columns[0], kept.times)
        chance = format_number(round(chance_ece(scores, count), 4))
        remark += (
            f" A perfectly calibrated model would show about {chance} on these rows, "
            "by chance alone."
        )
    points = tuple((claimed, observed) for *_, claimed, observed in table[:_MOST_POINTS])
    plot = Plot(
        "probability",
        "came true",
        {rows.model.name: points},
        True,
        (0, 1),
        (0, 1),
        ((0, 0), (1, 1)),
    )
    return [
        look.table(
            {"bin": "text", "rows": "number", "mean probability": "share", "came true": "share"},
            table,
            remark,
            plot=plot if points else None,
        )
    ]


def residuals(look: ViewInput) -> list[Table]:
    model = look.rows.model
    predicted = model.predicted_number()
    kept = look.rows.kept(predicted, predicted - model.true_number())
    order = np.lexsort(kept.columns[::-1])
    prediction, error = (column[order].astype(float) for column in kept.columns)
    weights = np.ones(len(order)) if kept.weights is None else kept.weights[order]
    times = np.ones(len(order), int) if kept.times is None else kept.times[order]
    cuts = (
        prediction[np.linspace(0, len(order), _RESIDUAL_BINS, endpoint=False).astype(int)]
        if len(order)
        else []
    )
    starts = np.unique(np.searchsorted(prediction, cuts)).tolist()
    table = []
    for part in (slice(*ends) for ends in pairwise([*starts, len(order)])):
        weight = weights[part].sum()
        means = [
            float(np.dot(each[part], weights[part]) / weight) if weight else None
            for each in (error, np.abs(error))
        ]
        table.append(
            (
                float(prediction[part][0]),
                float(prediction[part][-1]),
                int(times[part].sum()),
                *means,
            )
        )
    plot = None
    if table:
        some = np.unique(
            [
                *np.linspace(0, len(order) - 1, _MOST_POINTS).astype(int),
                error.argmin(),
                error.argmax(),
            ]
        )
        points = tuple(zip(prediction[some].tolist(), error[some].tolist(), strict=True))
        guide = (points[0][0], 0.0), (points[-1][0], 0.0)
        plot = Plot(
            "prediction", "prediction − truth", {model.name: points}, joined=False, guide=guide
        )
    unit = model.settings.value("unit")
    columns = dict.fromkeys(("prediction from", "to", "rows", "bias", "MAE"), "number")
    return [look.table(columns, table, *([f"In {unit}."] if unit else []), plot=plot)]  # type: ignore[arg-type]
