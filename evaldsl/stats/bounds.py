"""What every confidence method offers."""

from typing import Protocol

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
