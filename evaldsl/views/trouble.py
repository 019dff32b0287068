"""The rows that a metric is about, and those of them that count against it."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.binding.metric_rows import Trace, traced
from evaldsl.binding.models import Model
from evaldsl.ir import rows as ir
from evaldsl.ir.terms import Measure
from evaldsl.metrics import Metric, cells
from evaldsl.metrics.bounding import OfMean
from evaldsl.metrics.listings import in_cells
from evaldsl.views.bound import ViewRows
from evaldsl.views.first_rows import is_regression
from evaldsl.views.outcomes import absolute_error, outcome_of, wrong_rows

# What to call the wrong rows, and the rows that they are among.
Kind = Literal[
    "missed", "missed_of_cleared", "alarms", "alarms_of_flagged", "errors", "large", "other"
]

_KINDS: dict[cells.CellSet | None, Kind] = {
    cells.POSITIVES: "missed",
    cells.CLEARED: "missed_of_cleared",
    cells.NEGATIVES: "alarms",
    cells.FLAGGED: "alarms_of_flagged",
}


class Trouble(NamedTuple):
    kind: Kind
    among: ir.Condition
    wrong: ir.Condition | ir.NumberExpr  # of a number, the largest tenth is wrong


def any_error(model: Model) -> Trouble:
    if is_regression(model):
        return _large_errors(model)
    return Trouble("errors", ir.ALWAYS, wrong_rows(model))


def trouble_of(rows: ViewRows, too_low: bool) -> Trouble | None:
    """`rows` are those of a metric. `too_low` says which way its value is off."""
    assert isinstance(rows.use, Measure)
    metric, model = rows.use.metric, rows.model
    if not metric.blames_rows:
        return None
    if metric.cells:
        return _of_cells(rows, metric.cells, too_low)
    if metric.picks:
        counted = metric.picks(outcome_of(rows, metric), *rows.binding.arguments)
        among = _not_up_to(model, counted)
    elif metric.is_proportion:
        trace = traced(rows.binding, rows.group_class, weighted=False)
        keys = (key for query in trace.queries for key in query.keys[len(rows.binding.keys) :])
        conditions = {key for key in keys if isinstance(key, ir.Condition)}
        if len(conditions) > 1 and callable(metric.behind):
            listed = metric.behind(trace, too_low, *rows.binding.arguments)
            return Trouble("other", ir.ALWAYS, listed.only)
        if len(conditions) != 1:
            return None
        counted, among = conditions.pop(), ir.ALWAYS
    else:
        return _large_errors(model)
    return Trouble("other", among, ir.Not(counted) if too_low else counted)


def of_mean(rows: ViewRows) -> Trouble:
    """Of a metric that is the mean of a value for each row. `worse_than_mean` reads the values."""
    assert isinstance(rows.use, Measure)
    mean = rows.use.metric.confidence
    assert isinstance(mean, OfMean)
    value = mean.of_row(Trace(rows.binding, rows.group_class), *rows.binding.arguments)
    return Trouble("other", ir.holds(value, "==", value), value)


def worse_than_mean(values: NDArray[Any], metric: Metric) -> tuple[NDArray[np.bool_], float]:
    """With that mean. A quantile would not do, since values such as 0 and 1 are often tied."""
    finite = values[np.isfinite(values)]
    # Rounding may put the mean of equal values beside them.
    mean = float(np.clip(finite.mean(), finite.min(), finite.max())) if len(finite) else 0.0
    return (values < mean if metric.better == "higher" else values > mean), mean


def _large_errors(model: Model) -> Trouble:
    return Trouble("large", ir.ALWAYS, absolute_error(model))


def _of_cells(rows: ViewRows, sums: cells.CellSums, too_low: bool) -> Trouble:
    assert isinstance(rows.use, Measure)
    metric = rows.use.metric
    outcome = outcome_of(rows, metric)
    whole = cells.ALL_FOUR if sums.top <= cells.ALL_FOUR else cells.RIGHT | cells.WRONG
    about = metric.about if metric.about and metric.about != sums.top else whole
    wrong = about - sums.top if too_low else sums.top
    is_mistake = wrong == about & cells.MISTAKES
    return Trouble(
        _KINDS.get(about, "errors") if is_mistake else "other",
        ir.ALWAYS if about == whole else in_cells(about, outcome),
        in_cells(wrong, outcome),
    )


def _not_up_to(model: Model, counted: ir.Condition) -> ir.Condition:
    """The parts of a condition that the model has no say in, such as the true class."""
    outputs = model.output_columns()
    parts = counted.conditions if isinstance(counted, ir.And) else ()
    return ir.all_of(
        part for part in parts if outputs.isdisjoint(at.index for at in part.find(ir.Column))
    )


def as_wrong(values: NDArray[Any]) -> tuple[NDArray[np.bool_], float | None]:
    """Which rows are wrong by the values of `Trouble.wrong`, and for numbers, beyond what."""
    if values.dtype == bool or not len(values):
        return values.astype(bool), None
    large = float(np.quantile(values, 0.9, method="inverted_cdf"))
    if large == values.max() > values.min():  # as of ratings that are off by 1 or not at all
        large = float(values[values < large].max())
    return values > large, large
