"""How a metric is bounded `at … confidence`, or why it is not."""

from collections.abc import Callable
from typing import NamedTuple

from evaldsl.messages import Message, msg
from evaldsl.metrics.inputs import Rows
from evaldsl.stats.bounds import Bounds


class FromCounts(NamedTuple):
    """The formula only counts rows, so it can be bounded as part of any expression."""

    alone: Callable[[Rows], Bounds] | None = None  # a sharper method, for the metric by itself


class OwnMethod(NamedTuple):
    """It can be bounded by itself, or against another model's value on the same rows."""

    alone: Callable[[Rows], Bounds]
    # Asks for the rows at once and leaves the work for later, since planning has no rows yet.
    difference: Callable[[Rows, Rows], Callable[[], Bounds]]


class FromOrder(NamedTuple):
    """A quantile. It can be bounded only by itself, on independent and unweighted rows."""

    alone: Callable[..., Bounds]  # takes the `Rows`, then the formula's other arguments


class Refusal(NamedTuple):
    why: Message
    fix: Message

    def of(self, label: str) -> Message:
        return msg("`{label}` cannot be bounded honestly: {why}", label=label, why=self.why)


ConfidenceMethod = FromCounts | OwnMethod | FromOrder | Refusal

FROM_COUNTS = FromCounts()
NO_METHOD = Refusal(msg("it has no confidence method"), msg("bound a share(…) of the rows instead"))
UNRELIABLE_ON_FEW_ROWS = Refusal(
    msg("no method keeps its promise on few rows"),
    msg("bound AUC, or a rate at a threshold, instead"),
)
