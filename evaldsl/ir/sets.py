"""Sets of items in a row, such as its labels or its entities. Every item has a class."""

from typing import Literal

from evaldsl.base.labels import Matching
from evaldsl.ir.queries import Keep, Reducer
from evaldsl.ir.rows import AsLabel, AsList, Condition, LabelExpr, NumberExpr, OfSets, Renaming

# An item is in both sets, only in the true one, or only in the predicted one.
Outcome = Literal["tp", "fn", "fp"]
OUTCOMES: tuple[Outcome, ...] = ("tp", "fn", "fp")


class ItemSet(OfSets):
    pass


class InList(ItemSet):
    cell: AsList


class Listed(InList):
    """The labels in a list."""


class Indicated(InList):
    """A list with a 0 or a 1 for each class."""

    labels: tuple[str, ...]


class Tagged(InList):
    """The entities that a list of tags marks."""

    matching: Matching


class Spans(InList):
    """A list of entities, each with a start, an end and a type."""


class Split(ItemSet):
    """The labels between the separators of a text."""

    cell: AsLabel
    separator: str


class Flagged(ItemSet):
    """Each label whose condition holds."""

    labels: tuple[str, ...]
    conditions: tuple[Condition, ...]


class Agreed(ItemSet):
    """The items that at least so many of the members hold."""

    members: tuple[ItemSet, ...]
    least: int
    matching: Matching


class Renamed(ItemSet):
    """The items with their classes after `relabel`. A renamed blank cell has that one item."""

    items: ItemSet
    renaming: Renaming
    side: str


NO_ITEMS = Flagged((), ())


def as_written(items: ItemSet) -> ItemSet:
    return items.items if isinstance(items, Renamed) else items


def name_of_blanks(items: ItemSet) -> str | None:
    return items.renaming.of_blanks if isinstance(items, Renamed) else None


class Overlap(OfSets):
    """Each item of either set, once, with its outcome."""

    truth: ItemSet
    prediction: ItemSet
    matching: Matching


# Values of a row


class IsFaulty(OfSets, Condition):
    """Whether the cell holds something that is no item of its kind."""

    items: ItemSet


class Holds(OfSets, Condition):
    items: ItemSet
    label: str
    matching: Matching


class Number(OfSets, NumberExpr):
    """How many items have that outcome, of one class or of all."""

    overlap: Overlap
    outcome: Outcome
    label: str | None = None


class Described(OfSets, LabelExpr):
    """The items with that outcome, as text for a listing."""

    overlap: Overlap
    outcome: Outcome


# Values of an item. Only the reducers of items can read them.


class OfItem(OfSets, LabelExpr):
    overlap: Overlap


class ClassOf(OfItem):
    is_class = True


class OutcomeOf(OfItem):
    pass


class IfCleared(OfItem):
    """The outcome if it were not predicted. A false one is then no item at all."""


class ScoreOf(OfSets, NumberExpr):
    overlap: Overlap
    labels: tuple[str, ...]
    scores: tuple[NumberExpr, ...]


class KeepItems(Keep):
    """As `Keep`, with an entry for each item."""

    overlap: Overlap


class CountItems(Reducer):
    """Counts items where other reducers count rows. Each has the keys and weight of its row."""

    overlap: Overlap
    weight: NumberExpr | None = None
