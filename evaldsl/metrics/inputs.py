"""What a formula may ask of the data.

A formula is first run on no rows, to learn what it asks for; one scan then answers every formula
at once. So it must ask for everything before it returns early.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from numpy.typing import NDArray

from evaldsl.base.labels import Matching
from evaldsl.base.values import Value
from evaldsl.ir.rows import ALWAYS, Condition, LabelExpr, NumberExpr, RowExpr

Made = TypeVar("Made")
Key = tuple[Any, ...]
Cells = Mapping[Key, Value]


class Outputs(Protocol):
    """The truth and one model's outputs, as values of a row. Each raises if there is none."""

    @property
    def name(self) -> str: ...

    @property
    def labels(self) -> Sequence[str]:
        """The declared or true classes, in display order."""

    @property
    def matching(self) -> Matching: ...

    def true_label(self) -> LabelExpr: ...

    def truly(self, label: str) -> Condition: ...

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


class KeptRows(NamedTuple):
    """Aligned columns, in no order, which the caller may change."""

    columns: tuple[NDArray[Any], ...]
    times: NDArray[Any] | None  # how many rows each entry stands for
    weights: NDArray[Any] | None  # with `times` multiplied in


class Rows(Protocol):
    """The rows that one use of a metric is about. Sums and counts are weighted."""

    @property
    def model(self) -> Outputs: ...

    @property
    def where(self) -> str:
        """For reasons: " in `night`", or nothing."""

    @property
    def positive(self) -> str: ...

    @property
    def n(self) -> Value: ...

    def excluded(self) -> int: ...

    def option(self, name: str) -> Any: ...

    def prepared(self, make: Callable[..., Made], *arguments: Any) -> Made:
        """`make(model, *arguments)`, once for all groups: values of a row are dear to build."""

    def counts(self, *keys: RowExpr) -> Cells: ...

    def sums(self, number: NumberExpr, *keys: RowExpr) -> Cells: ...

    def total(self, number: NumberExpr) -> float: ...

    def mean(self, number: NumberExpr) -> Value: ...

    def largest(self, number: NumberExpr) -> float: ...

    def spread(self, number: NumberExpr) -> float: ...

    def kept(self, *numbers: NumberExpr, only: Condition = ALWAYS) -> KeptRows: ...

    def first(self, condition: Condition) -> str:
        """Where the first such row is. It takes a scan of its own, so it is for failures only."""

    def remember(self, key: object, make: Any) -> Any:
        """`make()`, once for this key and these rows, whichever metric or class asks."""

    def note(self, code: str, message: str, hint: str | None = None) -> None: ...
