"""How a metric is bounded `at … confidence`, or why it is not."""

from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import NDArray

from evaldsl.ir.rows import Condition, NumberExpr
from evaldsl.messages import Message, msg
from evaldsl.metrics.inputs import Rows
from evaldsl.metrics.parameters import Parameter
from evaldsl.stats.bounds import Bounds, Rising

if TYPE_CHECKING:
    from evaldsl.metrics.declaration import Metric

Ends = tuple[Fraction | float, Fraction | float]


class FromCounts(NamedTuple):
    """The formula only counts rows, so it can be bounded as part of any expression."""

    # Set if it rises with a proportion: of the `rows` of its reading, those that add to its `top`.
    of_share: Rising | None = None


class OfMean(NamedTuple):
    """The mean of a number that each row has, and that stays within a known range."""

    of_row: Callable[..., NumberExpr]  # takes the `Rows`, then the formula's other arguments
    needs: Parameter | None = None  # the argument without which it has no such range
    range_for: Callable[[Any], Ends] | None = None  # the metric's, given that argument
    range_in: Callable[[Rows], Ends] | None = None  # where the data narrows it, as by its classes
    root_of: "Metric | None" = None  # set if it is the square root of that mean


class OfSubjects(NamedTuple):
    """The mean of one value for each subject, within the metric's range. They are the sample."""

    # Takes what `of_row` does, and lists the same subjects in the same order for any model. Like a
    # formula, it is first run on no rows.
    of_each: Callable[..., NDArray[Any]]


class Ranks(NamedTuple):
    """What an area under the ROC curve ranks, from which it is bounded on subjects."""

    is_positive: Callable[[Rows], Condition]
    score: Callable[[Rows], NumberExpr]


class OwnMethod(NamedTuple):
    """It can be bounded by itself, or against another model's value on the same rows."""

    alone: Callable[[Rows], Bounds]
    # Asks for the rows at once and leaves the work for later, since planning has no rows yet.
    difference: Callable[[Rows, Rows], Callable[[], Bounds]]
    ranks: Ranks | None = None


class FromOrder(NamedTuple):
    """A quantile. It can be bounded only by itself, on independent and unweighted rows."""

    alone: Callable[..., Bounds]  # takes the `Rows`, then the formula's other arguments


class Refusal(NamedTuple):
    why: Message
    fix: Message

    def of(self, label: str) -> Message:
        return msg("`{label}` cannot be bounded honestly: {why}", label=label, why=self.why)


ConfidenceMethod = FromCounts | OfMean | OfSubjects | OwnMethod | FromOrder | Refusal

FROM_COUNTS = FromCounts()
NO_METHOD = Refusal(msg("it has no confidence method"), msg("bound a share(…) of the rows instead"))
UNRELIABLE_ON_FEW_ROWS = Refusal(
    msg("no method keeps its promise on few rows"),
    msg("bound `AUC`, `brier` or `recall(threshold = 0.5)` instead"),
)
