"""Bounds, with all that a report says of how they were found."""

from fractions import Fraction
from typing import Literal, NamedTuple

from evaldsl.base.diagnostics import Diagnostic
from evaldsl.messages import Message
from evaldsl.stats.bounds import Bounds

Unit = Literal["row", "subject", "query"]


class Bounded(NamedTuple):
    bounds: Bounds
    assumes: tuple[Message, ...] = ()
    unit: Unit = "row"  # what the sample is made of
    subjects: int | None = None
    cautions: tuple[Diagnostic, ...] = ()


class Scaled:
    """Bounds on a multiple of a quantity."""

    def __init__(self, inner: Bounds, factor: Fraction) -> None:
        self.inner, self.factor = inner, float(factor)
        self.method, self.exact = inner.method, inner.exact

    def lower(self, alpha: float) -> float:
        return self.factor * (self.inner.lower if self.factor > 0 else self.inner.upper)(alpha)

    def upper(self, alpha: float) -> float:
        return self.factor * (self.inner.upper if self.factor > 0 else self.inner.lower)(alpha)

    def p_at_most(self, limit: float) -> float:
        p_value = self.inner.p_at_most if self.factor > 0 else self.inner.p_at_least
        return p_value(limit / self.factor)

    def p_at_least(self, limit: float) -> float:
        p_value = self.inner.p_at_least if self.factor > 0 else self.inner.p_at_most
        return p_value(limit / self.factor)
