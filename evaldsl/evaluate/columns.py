"""One metric's readings in many groups, as arrays of floats."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value, as_floats
from evaldsl.evaluate.cells import NotAsArrays
from evaldsl.evaluate.groups import Groups
from evaldsl.evaluate.partition import Partition
from evaldsl.evaluate.scope import Scope
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir.queries import Query
from evaldsl.ir.terms import Measure
from evaldsl.metrics.inputs import Cells, Key
from evaldsl.metrics.readings import Reading

if TYPE_CHECKING:
    from evaldsl.evaluate.evaluator import Evaluator

# Fewer groups are quicker one by one.
FEWEST_FOR_ARRAYS = 32


class Column(NamedTuple):
    """With NaN where a reading has no such number."""

    value: NDArray[Any]
    rows: NDArray[Any]  # that it rests on
    at_most: NDArray[Any]  # the most that a count could be
    kinds: NDArray[Any]  # equal only where the exact readings are


def column_of(evaluator: "Evaluator", measure: Measure, groups: Groups) -> Column:
    binding = evaluator.bindings[measure]
    by_class = groups.by_class() if measure.context.classes else [np.arange(len(groups))]
    # Sums of weights round, so an array and a single group may disagree on what is exactly 0.
    is_suited = measure.metric.on_arrays and binding.keys and binding.weight is None
    if not is_suited or len(groups) < FEWEST_FOR_ARRAYS * len(by_class):
        return _one_by_one(evaluator, measure, groups)
    table = np.empty((len(Column._fields), len(groups)))
    try:
        for number, places in enumerate(by_class):
            column = _at_once(evaluator, measure, groups.taken(places))
            table[:, places] = column._replace(kinds=column.kinds + number * len(groups))
    except NotAsArrays:
        return _one_by_one(evaluator, measure, groups)
    return Column(*table)


class _Across(Tallies):
    """Answers for all the groups at once, whichever one is named."""

    def __init__(self, inner: Tallies, keys: list[Key]) -> None:
        super().__init__(inner.schema)
        self._inner, self._keys, self.notes = inner, keys, inner.notes
        self.read: dict[Query, Cells] = {}

    def cells(self, query: Query, group: Key) -> Cells:
        if query not in self.read:
            self.read[query] = self._inner.by_group(query, len(group)).across(self._keys)
        return self.read[query]

    def kept(self, query: Query, group: Key) -> tuple[NDArray[Any], ...]:
        raise NotAsArrays


def _at_once(evaluator: "Evaluator", measure: Measure, groups: Groups) -> Column:
    binding = evaluator.bindings[measure]
    tallies = _Across(evaluator.tallies, groups.keys(len(binding.keys)))
    scope = Scope(binding, groups[0], tallies)
    with np.errstate(all="ignore"):
        reading = evaluator.read(scope)
    rows = scope.n if reading.rows is None else reading.rows
    value, rows, at_most, top, bottom = (
        np.broadcast_to(_floats(each), len(groups))
        for each in (*_numbers(reading._replace(rows=rows)), reading.top, reading.bottom)
    )
    # A defined count or quotient is told by its own numbers, and anything else by all that it read.
    is_told = (reading.shape != "plain") & ~np.isnan(value) & (bottom != 0)
    traits = [is_told, *(np.where(is_told, each, 0) for each in (top, bottom, rows))]
    if not is_told.all():
        cells = (each for read in tallies.read.values() for each in read.values())
        traits += (np.where(is_told, 0, each) for each in cells)
    return Column(value, rows, at_most, Partition.by(traits, len(groups)).of)


def _one_by_one(evaluator: "Evaluator", measure: Measure, groups: Groups) -> Column:
    kinds: dict[object, int] = {}
    rows = []
    for group in groups:
        reading = evaluator.reading(measure, group)
        is_told = reading.shape != "plain" and reading.bottom != 0
        if is_told and not isinstance(reading.value, Undefined):
            kind: object = reading.top, reading.bottom, reading.rows, reading.remark
        else:
            kind = id(reading)  # the evaluator keeps every reading, so no other can take this id
        rows.append((*map(_floats, _numbers(reading)), kinds.setdefault(kind, len(kinds))))
    return Column(*np.array(rows, float).T)


def _numbers(reading: Reading) -> tuple[Value, Value, Value]:
    return (
        reading.value,
        reading.rows,
        reading.bottom if reading.shape == "count" else None,
    )


def _floats(number: Value) -> Value:
    return np.nan if number is None else as_floats(number)
