"""Every metric and view, declared once. The checker, help, completion and the docs read these."""

from evaldsl.metrics import rows, columns, counts, rates, classes  # noqa: I001 - the docs' order
from evaldsl.metrics import scores, calibration, regression, paired, samples, sets, retrieval, views
from evaldsl.metrics.declaration import Metric, metric
from evaldsl.metrics.registry import Registry, declared_in
from evaldsl.metrics.views import ViewDeclaration

FAMILIES = (
    rows,
    columns,
    counts,
    rates,
    classes,
    scores,
    calibration,
    regression,
    paired,
    samples,
    sets,
    retrieval,
)
BUILT_IN = Registry([*(each for family in FAMILIES for each in declared_in(family)), *views.ALL])

__all__ = ["BUILT_IN", "FAMILIES", "Metric", "Registry", "ViewDeclaration", "declared_in", "metric"]
