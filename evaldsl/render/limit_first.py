"""`85% <= recall` is bounded as left minus right, but people want the bounds of recall."""

from evaldsl.base.report import Confidence, Result


def has_limit_first(result: Result) -> bool:
    """Its `value` is then the limit, and no measurement."""
    return result.value is not None and not result.limits


def shown_confidence(result: Result) -> Confidence | None:
    found = result.confidence
    if found is None or found.opposite is None:
        return found
    low, high = found.bounds
    return found._replace(
        bounds=(0 - high, 0 - low),  # never -0.0
        of=found.opposite,
        estimate=found.estimate and -found.estimate,
        limit=found.limit and -found.limit,
        opposite=None,
    )
