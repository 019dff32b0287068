"""What a formula may ask of the data.

A formula is first run on no rows, to learn what it asks for; one scan then answers every formula
at once. So it must ask for everything before it returns early.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol, Self, TypeVar

from numpy.typing import NDArray

from evaldsl.base.labels import Matching
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value
from evaldsl.ir.rows import ALWAYS, Condition, LabelExpr, NumberExpr, NumberOf, RowExpr
from evaldsl.ir.sets import ClassOf, OfItem, Overlap
from evaldsl.messages import Message
from evaldsl.metrics.cells import CellSet
from evaldsl.metrics.parameters import Parameter

if TYPE_CHECKING:
    from evaldsl.ir.spec import Settings
    from evaldsl.metrics.listings import Lister

Made = TypeVar("Made")
Key = tuple[Any, ...]
Cells = Mapping[Key, Value]
# "truth" needs nothing of the model. "labels" sets its predicted classes against the truth,
# "scores" its scores, and "numbers" a regression's predictions. "columns" may read anything, and
# "excluded" is about the rows that are not judged. "arrays" are handed to a function in Python.
Reads = Literal["truth", "labels", "scores", "numbers", "columns", "arrays", "excluded"]


class Sets(Protocol):
    """A model's part in a task where each row has a set of items. `at` is another threshold."""

    are_entities: bool

    @property
    def is_bounded(self) -> bool:
        """Whether the spec asks for any confidence."""

    @property
    def true_classes(self) -> ClassOf: ...

    def overlap(self, at: NumberExpr | None) -> Overlap: ...

    def truly(self, label: str) -> Condition: ...

    def flagged(self, label: str, at: NumberExpr | None) -> Condition: ...

    def right(self, at: NumberExpr | None) -> Condition: ...

    def counts_rows(self, at: NumberExpr | None) -> bool: ...


class Outputs(Protocol):
    """The truth and one model's outputs, as values of a row. Each raises if there is none."""

    @property
    def name(self) -> str: ...

    @property
    def labels(self) -> Sequence[str]:
        """The declared or true classes, in display order."""

    @property
    def matching(self) -> Matching: ...

    @property
    def settings(self) -> "Settings": ...

    @property
    def task(self) -> object | None:
        """None where each row has one class or one number."""

    @property
    def sets(self) -> Sets | None: ...

    def right(self) -> Condition: ...

    def right_as_baseline(self) -> Condition: ...

    def subject(self) -> LabelExpr: ...

    def true_label(self) -> LabelExpr: ...

    def truly(self, label: str) -> Condition: ...

    def is_label(self, value: LabelExpr, label: str) -> Condition: ...

    def predicted_label(self, about: str | None = None, at: NumberExpr | None = None) -> LabelExpr:
        """`about` is the one class that matters, if only one does. `at` is another threshold."""

    def other_than(self, label: str) -> str:
        """The prediction of a row that is not flagged as `label`."""

    def score(self, label: str) -> NumberExpr:
        """Higher where the class is more likely."""

    def probability(self, label: str) -> NumberExpr: ...

    def scores(self) -> Mapping[str, NumberExpr]: ...

    def probabilities(self) -> Mapping[str, NumberExpr]: ...

    def true_number(self) -> NumberExpr: ...

    def predicted_number(self) -> NumberExpr: ...


def of_true_class(model: Outputs, numbers: Mapping[str, NumberExpr]) -> NumberExpr:
    """Of a number for each class, that of the row's own."""
    keys = tuple(map(model.matching.key, numbers))
    return NumberOf(model.true_label(), keys, tuple(numbers.values()), model.matching)


class KeptRows(NamedTuple):
    """Aligned columns, in no order, which the caller may change."""

    columns: tuple[NDArray[Any], ...]
    times: NDArray[Any] | None  # how many rows each entry stands for
    weights: NDArray[Any] | None  # with `times` multiplied in


class Coded(NamedTuple):
    """A column of labels, as places among its names."""

    codes: NDArray[Any]
    names: Sequence[str | None]


class RowsOfModel(Protocol):
    """What is known of some rows before they are counted."""

    @property
    def model(self) -> Outputs: ...

    @property
    def positive(self) -> str: ...

    def prepared(self, make: Callable[..., Made], *arguments: Any) -> Made:
        """`make(model, *arguments)`, once for all groups: values of a row are dear to build."""


class Rows(RowsOfModel, Protocol):
    """The rows that one use of a metric is about. Sums and counts are weighted."""

    @property
    def where(self) -> Message:
        """For reasons: " in `night`", or nothing."""

    @property
    def n(self) -> Value: ...

    def excluded(self) -> int: ...

    def option(self, name: str) -> Any: ...

    def counts(self, *keys: RowExpr) -> Cells: ...

    def items(self, *keys: OfItem) -> Cells:
        """As `counts`, but of the labels or entities in the rows."""

    def sums(self, number: NumberExpr, *keys: RowExpr) -> Cells: ...

    def total(self, number: NumberExpr) -> float: ...

    def mean(self, number: NumberExpr) -> Value: ...

    def largest(self, number: NumberExpr) -> float: ...

    def spread(self, number: NumberExpr) -> float: ...

    def kept(self, *numbers: NumberExpr, only: Condition = ALWAYS) -> KeptRows: ...

    def in_order(self, *values: RowExpr) -> tuple[tuple[Any, ...], NDArray[Any] | None]:
        """Each as an array or as `Coded`, in file order, and the `count` of each line."""

    def first(self, condition: Condition) -> Message:
        """Where the first such row is. It takes a scan of its own, so it is for failures only."""

    def remember(self, key: object, make: Any) -> Any:
        """`make()`, once for this key and these rows, whichever metric or class asks."""

    def note(self, code: str, message: Message, hint: Message | None = None) -> None: ...


class Input:
    """What a family of formulas starts from. It is named as the type of their first argument."""

    reads: ClassVar[Reads]
    one_class: ClassVar[bool] = False
    options: ClassVar[tuple[Parameter, ...]] = ()
    behind: "ClassVar[Lister | None]" = None
    # If it is made of counts alone, the cells that each of them holds.
    parts: ClassVar[tuple[CellSet, ...]] = ()
    remark: Message | None = None
    of_items: ClassVar[bool] = False  # it counts labels or entities, and not rows

    @classmethod
    def of(cls, rows: Rows) -> Self:
        raise NotImplementedError

    @classmethod
    def with_sizes(cls, sizes: Sequence[int]) -> Self:
        """A made-up one with these rows in its `parts`, to find out what a formula adds up."""
        raise NotImplementedError


class NoSuchPoint(Exception):
    """The rows lack the class that a point on the curve is defined by."""

    def __init__(self, undefined: Undefined) -> None:
        self.undefined = undefined
