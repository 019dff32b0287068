"""What every view is given."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from evaldsl.base.diagnostics import SpecError
from evaldsl.base.formatting import Style
from evaldsl.base.report import Cell, Table
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value
from evaldsl.binding.models import Model
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import Group
from evaldsl.evaluate.scope import Scope
from evaldsl.ir import rows as ir
from evaldsl.ir.spec import Rule

_MOST_OBVIOUS_CLASSES = 20


class ViewInput(NamedTuple):
    """A view is first drawn on no rows, to learn what it asks for, so it must cope with none."""

    name: str
    rows: Scope
    evaluator: Evaluator
    group: Group
    rules: Sequence[Rule]

    @property
    def is_rehearsal(self) -> bool:
        return self.evaluator.tallies.is_rehearsal

    def table(
        self, columns: dict[str, Style], rows: Sequence[Sequence[Value]], *remarks: str, **more: Any
    ) -> Table:
        cells = tuple(tuple(map(cell, row)) for row in rows)
        return Table(
            self.name, tuple(columns), cells, tuple(columns.values()), remarks=remarks, **more
        )


def cell(value: Value) -> Cell:
    return None if isinstance(value, Undefined) else value


def is_regression(model: Model) -> bool:
    """A guess from the first rows, which only decides what a view shows."""
    table = model.table
    if "unit" in model.settings:
        return True
    if any(key in model.settings for key in ("positive", "classes", "threshold")):
        return False
    with suppress(SpecError):
        columns = [
            table.truth_column,
            *filter(lambda at: at is not None, [model.raw_column("prediction")]),
        ]
        numbers = [ir.AsNumber(ir.Column(at)) for at in columns if at is not None]
        if all(table.holds([at for at in columns if at is not None])):
            first = table.counter.first_values(numbers)
            truth, prediction = first.numbers(numbers[0]), first.numbers(numbers[-1])
            distinct = len(np.unique(truth[~np.isnan(truth)]))
            fractional = bool(
                np.any(truth % 1 > 0) or (distinct > 2 and np.any(prediction % 1 > 0))
            )
            return fractional or (
                distinct > _MOST_OBVIOUS_CLASSES and np.mean(truth == prediction) < 0.3
            )
    return False
