"""Rows"""

from evaldsl.base.values import provided
from evaldsl.ir.rows import Not
from evaldsl.messages import msg
from evaldsl.metrics import nouns, reasons
from evaldsl.metrics.bounding import FROM_COUNTS, Refusal
from evaldsl.metrics.declaration import metric
from evaldsl.metrics.inputs import Rows
from evaldsl.metrics.listings import Listing
from evaldsl.metrics.matrix import Marks
from evaldsl.metrics.readings import Reading, count, proportion
from evaldsl.metrics.sizes import Size, Truth


@metric("count", weighted=False, of_nothing=True, confidence=FROM_COUNTS)
def n(size: Size) -> Reading:
    """The number of rows. Weights never change it."""
    return count(size.n)


@metric(
    "count",
    "lower",
    weighted=False,
    of_nothing=True,
    on_arrays=True,
    confidence=Refusal(
        msg("excluded rows are outside the sample"), msg("bound a share(…) of the rows instead")
    ),
    reads="excluded",
    counts=nouns.EXCLUDED_ROW,
    behind=lambda rows, floor: Listing(msg("left out by `exclude`")),
)
def excluded(rows: Rows) -> Reading:
    """The number of rows that `exclude` left out. Weights never change it."""
    left_out = rows.excluded()
    return count(provided(rows.n + left_out > 0, left_out, reasons.no_row(rows.where)))


@metric("count", "higher", confidence=FROM_COUNTS, rate="accuracy")
def correct(m: Marks) -> Reading:
    """Rows whose prediction is the true class."""
    return count(m.correct, at_most=m.n)


@metric("count", "lower", confidence=FROM_COUNTS, rate="error_rate")
def errors(m: Marks) -> Reading:
    """Rows whose prediction is not the true class."""
    return count(m.errors, at_most=m.n)


def _truly(rows: Rows, floor: bool) -> Listing:
    return Listing(msg("truly {label}", label=rows.positive), rows.model.truly(rows.positive))


def _truly_not(rows: Rows, floor: bool) -> Listing:
    caption = msg("truly not {label}", label=rows.positive)
    return Listing(caption, Not(rows.model.truly(rows.positive)))


@metric("count", of_nothing=True, confidence=FROM_COUNTS, rate="prevalence", behind=_truly)
def positives(t: Truth) -> Reading:
    """Rows that are truly of the positive class."""
    return count(t.positives)


@metric("count", of_nothing=True, confidence=FROM_COUNTS, rate="prevalence", behind=_truly_not)
def negatives(t: Truth) -> Reading:
    """Rows that are truly of any other class."""
    return count(t.negatives)


@metric("share", confidence=FROM_COUNTS, behind=_truly)
def prevalence(t: Truth) -> Reading:
    """Share of the rows that are truly positive."""
    return proportion(t.positives, t.positives + t.negatives, reasons.no_weight(t.where))
