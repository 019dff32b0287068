"""How large a sample would settle an open claim about a mean, or about subjects."""

from evaldsl.confidence.bounded import Bounded, Scaled
from evaldsl.messages import Message, msg
from evaldsl.stats.bounds import Converted
from evaldsl.stats.means import MeanBounds


def fresh_sample(found: Bounded, limit: float, is_floor: bool, alpha: float) -> Message | None:
    bounds = found.bounds
    if isinstance(bounds, Scaled):
        limit, is_floor = limit / bounds.factor, is_floor == (bounds.factor > 0)
        bounds = bounds.inner
    if isinstance(bounds, Converted):
        limit, bounds = bounds.function.inverse(limit), bounds.inner
    if not isinstance(bounds, MeanBounds):
        return None
    if (size := bounds.planned_size(limit, is_floor, alpha)) is None:
        return msg("if the true value is as observed, no larger sample would show it")
    return {
        "row": msg("if the true value is as observed, plan a fresh sample of {n:,} rows", n=size),
        "subject": msg(
            "if the true value is as observed, plan a fresh sample of {n:,} subjects", n=size
        ),
        "query": msg(
            "if the true value is as observed, plan a fresh sample of {n:,} queries", n=size
        ),
    }[found.unit]
