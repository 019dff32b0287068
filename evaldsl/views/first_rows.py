"""What a file's first rows suggest: the kind of task, and what each column holds."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Literal

import numpy as np

from evaldsl.base.diagnostics import DataError, SpecError
from evaldsl.base.labels import LOOSELY, NO, YES, natural_order
from evaldsl.base.nodes import find_all
from evaldsl.binding.models import Model
from evaldsl.counting.row_values import RowValues
from evaldsl.ir import rows as ir
from evaldsl.messages import Message, msg

Kind = Literal["yes/no", "numbers", "dates", "text"]

# Translators: what a column holds.
KIND_NAMES: dict[Kind, Message] = {
    "yes/no": msg("yes/no"),
    "numbers": msg("numbers"),
    "dates": msg("dates"),
    "text": msg("text"),
}
MOST_COLUMNS = 200
_MOST_OBVIOUS_CLASSES = 20
# What pandas and R call their row numbers. A blank first heading is read as "column 1".
_INDEX = re.compile(r"column 1|Unnamed: 0(\.\d+)*|__index_level_\d+__|level_0|index|\.\.\.1")


def is_regression(model: Model) -> bool:
    """A guess from the first rows, which only decides what a view shows."""
    if model.task:
        return False
    if "unit" in model.settings:
        return True
    if any(key in model.settings for key in ("positive", "classes", "threshold")):
        return False
    with suppress(SpecError):
        return _seem_measured(model)
    return False


def _seem_measured(model: Model) -> bool:
    """Whether the truth and the prediction hold amounts, rather than the numbers of classes."""
    schema = model.schema
    columns = [
        at for at in (schema.truth_column, model.role_column("prediction")) if at is not None
    ]
    if not all(schema.seems_to_hold(columns)):
        return False
    numbers = [ir.AsNumber(ir.Column(at)) for at in columns]
    first = schema.counter.first_values(numbers)
    truth, prediction = first.numbers(numbers[0]), first.numbers(numbers[-1])
    distinct = len(np.unique(truth[~np.isnan(truth)]))
    is_fractional = np.any(truth > np.floor(truth))
    is_apart = np.any(prediction > np.floor(prediction)) or (
        np.isfinite(prediction).any() and not np.isin(prediction, truth).any()
    )
    is_varied = distinct > _MOST_OBVIOUS_CLASSES and np.mean(truth == prediction) < 0.3
    return bool(is_fractional or (distinct > 2 and is_apart) or is_varied)


def roles_of(model: Model) -> dict[int, str]:
    """The setting that each column serves as, by its position."""
    schema, roles = model.schema, {}
    with suppress(SpecError):
        if not is_regression(model):
            scores = (model.class_scores() or {}).values()
            roles = {at.index: "scores" for at in find_all(scores, ir.Column)}
    finders: dict[str, Callable[..., Iterable[int | None]]] = {
        "truth": lambda: [schema.truth_column],
        "prediction": lambda: [model.role_column("prediction")],
        "score": lambda: [model.role_column("score")],
        "id": lambda: model.files[0].ids(model.settings),
        **{
            key: lambda key=key: [schema.setting_column(key)]
            for key in ("weight", "count", "subject")
        },
    }
    for role, find in finders.items():
        with suppress(SpecError):
            roles |= {at: role for at in find() if at is not None}
    with suppress(SpecError):
        roles |= model.task.roles() if model.task else {}
    return roles


class ColumnGlance:
    """What a column's first rows hold."""

    def __init__(
        self, model: Model, column: int, first: RowValues, numeric: bool, dated: bool
    ) -> None:
        label = ir.AsLabel(ir.Column(column))
        codes, values = first.labels(label)
        self.column, self.rows = column, len(codes)
        self.name = model.schema.name_of(column)
        # Where the second column is numbered too, the first is no different from the rest.
        is_numbered = self.name == "column 1" and "column 2" in model.schema.inputs.source.columns
        self.is_index = bool(_INDEX.fullmatch(self.name)) and not is_numbered
        self.values = sorted(
            {text for at in np.unique(codes).tolist() if (text := values[at])}, key=natural_order
        )
        yes_no = bool(self.values) and all(
            LOOSELY.key(value) in YES | NO for value in self.values[:20]
        )
        self.kind: Kind = "numbers" if numeric else "dates" if dated else "text"
        if yes_no:
            self.kind = "yes/no"
        self._number, self.first = ir.AsNumber(ir.Column(column), not numeric), first

    def extremes(self) -> str:
        """The two ends by value, since `4.8e-05` and `3/1/2026` do not sort as text."""
        label = ir.AsLabel(self._number.column)
        numbers, (codes, texts) = self.first.numbers(self._number), self.first.labels(label)
        ends = (np.nanargmin(numbers), np.nanargmax(numbers))
        return " … ".join(
            f"{numbers[at]:.6g}" if self.kind == "numbers" and numbers[at] % 1 else text
            for at, text in ((at, texts[codes[at]] or "") for at in ends)
        )


def glances(model: Model) -> list[ColumnGlance]:
    """Without the columns that cannot be read, which matter only to a spec that uses them."""
    columns = [at for file in model.files for at in file.positions][:MOST_COLUMNS]
    try:
        return list(_glances(model, columns))
    except DataError:
        found: list[ColumnGlance] = []
        for column in columns:
            with suppress(DataError):
                found += _glances(model, [column])
        if not found:
            raise
        return found


def _glances(model: Model, columns: list[int]) -> Iterator[ColumnGlance]:
    schema = model.schema
    first = schema.counter.first_values(
        [
            reading
            for column in map(ir.Column, columns)
            for reading in (ir.AsLabel(column), ir.AsNumber(column), ir.AsNumber(column, True))
        ]
    )
    for column, numeric, dated in zip(
        columns,
        schema.seems_to_hold(columns),
        schema.seems_to_hold(columns, dates=True),
        strict=True,
    ):
        yield ColumnGlance(model, column, first, numeric, dated)
