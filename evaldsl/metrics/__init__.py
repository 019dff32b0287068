"""Every metric and view, declared once. The checker, help, completion and the docs read these."""

from evaldsl.metrics import rows, columns, counts, rates, classes  # noqa: I001 - the docs' order
from evaldsl.metrics import scores, calibration, regression, paired
from evaldsl.metrics.registry import METRICS, Metric, find_metric
from evaldsl.metrics.views import VIEWS

FAMILIES = (rows, columns, counts, rates, classes, scores, calibration, regression, paired)

__all__ = ["FAMILIES", "METRICS", "VIEWS", "Metric", "find_metric"]
