"""The counts whose rows explain a metric of predicted classes."""

from evaldsl.metrics import cells
from evaldsl.metrics.counts import FN, FP, alerts
from evaldsl.metrics.declaration import Metric
from evaldsl.metrics.rows import errors


def counts_behind(metric: Metric, falls_short: bool) -> tuple[Metric, ...]:
    """Empty where the metric lists its rows itself, by `Metric.listing`."""
    if metric.behind is not None:
        return metric.behind if isinstance(metric.behind, tuple) else ()
    if metric.reads != "labels":
        return ()
    sums = metric.cells
    if metric.picks:
        # Where a count of right rows falls short, those that it lacks say more than those it has.
        lacking = {cells.CAUGHT: FN, cells.RIGHTLY_CLEARED: FP, cells.RIGHT: errors}
        return (lacking.get(sums.top, metric) if sums and falls_short else metric,)
    if not metric.one_class:
        return (errors,)
    if sums is None or sums.bottom is None:
        return FN, FP
    if sums.top == cells.FLAGGED:
        return (alerts,)
    mistakes = {cells.MISSED: FN, cells.FALSE_ALARMS: FP}
    return tuple(count for cell, count in mistakes.items() if cell <= sums.bottom) or (FN, FP)
