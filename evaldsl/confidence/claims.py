"""Judges one comparison `at … confidence`, and says what would settle an open one."""

from fractions import Fraction
from functools import partial
from typing import NamedTuple

from evaldsl.base.report import Confidence, Status
from evaldsl.base.values import COMPARISONS, MIRRORED, compare
from evaldsl.checker.boundable import in_squares
from evaldsl.checker.inference import range_of_linear
from evaldsl.confidence.bounded import Bounded, Scaled
from evaldsl.confidence.looks import bounds_for_looks, method_of
from evaldsl.confidence.methods import lone_reading
from evaldsl.confidence.resample import value_of
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import Group
from evaldsl.ir import terms
from evaldsl.ir.linear import Linear, linear
from evaldsl.ir.looks import Looks
from evaldsl.messages import SEMICOLON, Message, joined, msg
from evaldsl.stats.bounds import Bounds
from evaldsl.stats.order_statistics import QuantileBounds

_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class Claim(NamedTuple):
    """`quantity sign limit`, with every constant gathered in the limit."""

    quantity: Linear
    sign: str
    limit: Fraction

    @classmethod
    def of(cls, comparison: terms.Comparison) -> "Claim":
        whole = in_squares(linear(comparison.operands[0]).minus(linear(comparison.operands[1])))
        return cls(whole._replace(constant=Fraction(0)), comparison.signs[0], -whole.constant)

    @property
    def is_floor(self) -> bool:
        return self.sign[0] == ">"

    def p_to_show(self, bounds: Bounds) -> float:
        if own := self.on_quantile(bounds):
            quantile, sign, limit = own
            return quantile.p_to_show(sign, limit)
        return (bounds.p_at_most if self.is_floor else bounds.p_at_least)(float(self.limit))

    def p_to_rule_out(self, bounds: Bounds) -> float:
        return self._replace(sign=_NEGATED[self.sign]).p_to_show(bounds)

    def on_quantile(self, bounds: Bounds) -> tuple[QuantileBounds, str, float] | None:
        """Where the bounds are a quantile's, the sign and limit that it is itself held to."""
        if not (isinstance(bounds, Scaled) and isinstance(bounds.inner, QuantileBounds)):
            return None
        (factor,) = self.quantity.parts.values()
        sign = self.sign if factor > 0 else MIRRORED[self.sign]
        return bounds.inner, sign, float(self.limit / factor)


class Ruling(NamedTuple):
    status: Status
    confidence: Confidence
    p_value: float  # of the fail, for Holm's correction
    reason: Message | None
    advice: Message | None


def interval(bounds: Bounds, quantity: Linear, alpha: float) -> tuple[float, float]:
    """Never beyond what the quantity can be."""
    known = range_of_linear(quantity._replace(constant=Fraction(0)))
    return max(bounds.lower(alpha), float(known.low)), min(bounds.upper(alpha), float(known.high))


def confidence_of(
    found: Bounded, level: Fraction, looks: Looks, ends: tuple[float, float]
) -> Confidence:
    method, exact = method_of(found.bounds, looks), found.bounds.exact
    assumes = joined(found.assumes, SEMICOLON) if found.assumes else None
    return Confidence(level, ends, method, exact, assumes=assumes, subjects=found.subjects)


def rule_on(
    evaluator: Evaluator, comparison: terms.Comparison, level: Fraction, group: Group
) -> Ruling:
    looks = evaluator.bindings.spec.looks
    claim, alpha = Claim.of(comparison), looks.alpha(level)
    found = bounds_for_looks(evaluator, claim.quantity, group)
    bounds = found.bounds
    evaluator.tallies.notes.update(dict.fromkeys(found.cautions))
    low, high = interval(bounds, claim.quantity, alpha)
    worst, best = (low, high) if claim.is_floor else (high, low)
    # A quantile's bound is a value of the column, so 0.1 has to be on a limit of 0.1.
    holds = partial(compare, claim.sign) if claim.on_quantile(bounds) else COMPARISONS[claim.sign]
    left, right = comparison.operands
    if isinstance(right, terms.Constant) and claim.quantity.parts == linear(left).parts:
        shift = float(linear(left).constant)
        confidence = confidence_of(found, level, looks, (low + shift, high + shift))
    else:
        confidence = confidence_of(found, level, looks, (low, high))._replace(
            of=claim.quantity.words(),
            estimate=value_of(evaluator, claim.quantity, group),
            limit=claim.limit,
            opposite=_opposite(claim.quantity) if isinstance(left, terms.Constant) else None,
        )
    if holds(worst, claim.limit):
        return Ruling("pass", confidence, 1.0, None, None)
    if not holds(best, claim.limit):
        return Ruling("fail", confidence, claim.p_to_rule_out(bounds), None, None)
    reason = msg("these rows can neither show it nor rule it out")
    return Ruling(
        "inconclusive",
        confidence,
        1.0,
        reason,
        _what_would_settle(evaluator, claim, found, alpha, group),
    )


def _opposite(quantity: Linear) -> str | None:
    """`recall` for `-recall`. None where it starts with a plus already."""
    is_negated = next(iter(quantity.parts.values())) < 0
    return quantity.scaled(Fraction(-1)).words() if is_negated else None


def _what_would_settle(
    evaluator: Evaluator, claim: Claim, found: Bounded, alpha: float, group: Group
) -> Message | None:
    from evaldsl.confidence.advice import more_rows
    from evaldsl.confidence.fresh_samples import fresh_sample

    bounds = found.bounds
    if found.unit != "row" or not bounds.exact:
        return fresh_sample(found, float(claim.limit), claim.is_floor, alpha)
    lone = lone_reading(evaluator, claim.quantity, group)
    if lone is None:
        return None
    measure, reading, factor = lone
    metric = measure.metric
    if own := claim.on_quantile(bounds):
        from evaldsl.confidence import quantiles

        return quantiles.more_rows(*own, alpha)
    if not metric.is_binomial(reading):
        return None
    return more_rows(
        metric,
        reading,
        claim.is_floor == (factor > 0),
        claim.limit / factor,
        alpha,
        evaluator.bindings.spec.looks.anytime,
    )
