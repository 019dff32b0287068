"""What every confidence method offers."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from evaldsl.messages import Message


class Bounds(Protocol):
    """One-sided confidence bounds on one quantity. `alpha` is the error rate, 0.05 for 95%."""

    @property
    def method(self) -> Message: ...

    @property
    def exact(self) -> bool:
        """Whether the error rate is proven, and not only checked by simulation."""

    def lower(self, alpha: float) -> float: ...

    def upper(self, alpha: float) -> float: ...

    def p_at_most(self, limit: float) -> float:
        """The p-value of "the quantity is at most `limit`": the alpha whose `lower` is `limit`."""

    def p_at_least(self, limit: float) -> float:
        """The p-value of "the quantity is at least `limit`": the alpha whose `upper` is `limit`."""


class Rising(NamedTuple):
    """A function that rises, and its inverse."""

    of: Callable[[float], float]
    inverse: Callable[[float], float]


# F1 rises with J = TP / (TP + FP + FN). A limit outside F1's range stays outside J's.
F1_OF_JACCARD = Rising(lambda j: 2 * j / (1 + j), lambda f1: f1 / (2 - f1) if 0 <= f1 <= 1 else f1)


class Converted:
    """Bounds on a rising function of a quantity."""

    def __init__(self, inner: Bounds, function: Rising) -> None:
        self.inner, self.function = inner, function
        self.method, self.exact = inner.method, inner.exact

    def lower(self, alpha: float) -> float:
        return self.function.of(self.inner.lower(alpha))

    def upper(self, alpha: float) -> float:
        return self.function.of(self.inner.upper(alpha))

    def p_at_most(self, limit: float) -> float:
        return self.inner.p_at_most(self.function.inverse(limit))

    def p_at_least(self, limit: float) -> float:
        return self.inner.p_at_least(self.function.inverse(limit))
