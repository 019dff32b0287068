"""Bounds that allow for repeated looks."""

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.checker.looks import USE_ATTEMPTS
from evaldsl.confidence.bounded import Bounded, Scaled
from evaldsl.confidence.methods import bounds_on, lone_reading
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import Group
from evaldsl.ir.linear import Linear
from evaldsl.ir.looks import Looks
from evaldsl.messages import Message, msg
from evaldsl.stats.bounds import Bounds
from evaldsl.stats.proportion import ProportionBounds


def bounds_for_looks(evaluator: Evaluator, quantity: Linear, group: Group) -> Bounded:
    """Ask them at `Looks.alpha`, which is what allows for `attempts`."""
    found, spec = bounds_on(evaluator, quantity, group), evaluator.bindings.spec
    if not spec.looks.anytime:
        return found
    from evaldsl.stats.anytime import AnytimeBounds

    bounds, lone = found.bounds, lone_reading(evaluator, quantity, group)
    # Only where a single look would take the rows for independent trials.
    if not (lone and isinstance(bounds, Scaled) and type(bounds.inner) is ProportionBounds):
        cause = msg(
            "`anytime` needs independent rows, and those of `{code}` are not: some are one item "
            "seen again",
            code=quantity.words(),
        )
        raise SpecError(error("no-confidence", cause, USE_ATTEMPTS, spec.settings.span("anytime")))
    _, reading, factor = lone
    return found._replace(bounds=Scaled(AnytimeBounds(reading.top, reading.bottom), factor))


def method_of(bounds: Bounds, looks: Looks) -> Message:
    if looks.attempts == 1:
        return bounds.method
    return msg(
        "{method}, allowing for {count:,} attempts", method=bounds.method, count=looks.attempts
    )
