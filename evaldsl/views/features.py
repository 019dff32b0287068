"""The columns that may explain a model's errors, and conditions on them as spec text."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evaldsl.base.diagnostics import SpecError, error, quoted
from evaldsl.base.formatting import in_full
from evaldsl.binding.classes import matching_for, usual_spellings
from evaldsl.binding.columns import as_written, column_key
from evaldsl.counting.numbering import taken
from evaldsl.data.cells.label_lists import joined
from evaldsl.data.source import Labels
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Collect, Query
from evaldsl.stats.features import Categories, Feature, Quantities, Test
from evaldsl.views.inputs import ViewInput

_MOST_COLUMNS = 200
_MOST_EXPANDED_ROWS = 20_000_000
_FEW_VALUES = 6
_ROLES = ("truth", "prediction", "score")


def _named(column: str) -> str:
    return f"`{column}`" if column.casefold() in _ROLES else as_written(column)


def _described(look: ViewInput) -> dict[str, ir.RowExpr]:
    """Each usable column by the text that names it in a spec."""
    table, binder = look.rows.binding.table, look.evaluator.bindings.binder
    columns: dict[str, int] = {}
    for file in look.rows.model.files:
        keys = [column_key(name) for name in file.source.columns]
        for at, key in zip(file.positions, keys, strict=True):
            if key and len(columns) < _MOST_COLUMNS and keys.count(key) == 1:
                columns.setdefault(key, at)
    roles = binder.role_columns | binder.output_columns()
    usable = [at for at in columns.values() if at not in roles]
    labels = [ir.AsLabel(ir.Column(at)) for at in usable]
    first = table.counter.first_values(labels)
    found: dict[str, ir.RowExpr] = {}
    for at, label, numeric, dated in zip(
        usable, labels, table.holds(usable), table.holds(usable, dates=True), strict=True
    ):
        name, distinct = _named(table.name_of(at)), len(set(first.labels(label).values))
        if numeric and distinct > _FEW_VALUES:
            found[name] = ir.AsNumber(label.column)
        elif dated and not numeric and distinct > 31:
            found[f"month({name})"] = ir.Period(ir.AsNumber(label.column, dates=True), "month")
        elif distinct <= max(first.size / 2, _FEW_VALUES):
            found[name] = label
    return found


def features_and(look: ViewInput, *extra: ir.RowExpr) -> tuple[list[Feature], list[Any]] | None:
    """The features of these rows, and further values aligned with them. None in a rehearsal."""
    if look.is_rehearsal:
        return None
    table, described = look.rows.binding.table, _described(look)

    def collect() -> Query:
        return Query(
            look.rows.condition,
            reducer=Collect((*described.values(), *extra, *filter(None, [table.times]))),
        )

    texts = {
        name: Query(ir.IsBad(number))
        for name, expr in described.items()
        for number in expr.find(ir.AsNumber)
    }
    table.counter.fetch([collect(), *texts.values()])
    for name in (name for name, query in texts.items() if table.counter.total(query)):
        column = next(described.pop(name).find(ir.Column))
        described[_named(table.name_of(column.index))] = ir.AsLabel(column)
    columns = list(table.counter[collect()])
    if table.times:
        times = columns.pop().astype(np.int64)
        if times.sum() > _MOST_EXPANDED_ROWS:
            message = (
                "this view lists every row, and the counts stand for more than "
                f"{_MOST_EXPANDED_ROWS:,}"
            )
            raise SpecError(error("limit", message, "look at a slice"))
        rows = np.repeat(np.arange(len(times)), times)
        columns = [
            taken(each, rows) if isinstance(each, Labels) else each[rows] for each in columns
        ]
    return list(map(feature, described, columns)), columns[len(described) :]


def feature(name: str, column: Any) -> Feature:
    if not isinstance(column, Labels):
        return Quantities(name, column)
    sizes = np.bincount(column.codes, minlength=len(column.values)).tolist()
    rows = {
        label: size for label, size in zip(column.values, sizes, strict=True) if label is not None
    }
    matching = matching_for(rows)
    usual = usual_spellings(rows, matching)
    merged = joined(
        [Labels(column.codes, [label and usual[matching.key(label)] for label in column.values])]
    )
    return Categories(name, merged.codes, merged.values)


def as_condition(tests: Sequence[Test]) -> str:
    return " and ".join(map(_as_text, tests)) or "every row"


def rows_of(look: ViewInput) -> list[str]:
    """The view's own slices and group, as conditions."""
    context = look.rows.binding.use.context
    conditions = [row.span.words for row in context.rows]
    names = dict(look.group.names)
    for grouping, key in zip(context.groups, look.rows.binding.keys, strict=True):
        value = names[grouping.name]
        column = next(key.find(ir.Column), None)
        name = _named(look.rows.binding.table.name_of(column.index)) if column else grouping.name
        if value is None:
            test = Test(name, missing=True)
        elif isinstance(key, ir.Bin):
            edges, at = (None, *key.edges, None), key.names.index(value)
            test = Test(name, low=edges[at], high=edges[at + 1])
        elif isinstance(key, ir.Period):
            test = Test(f"{key.unit}({name})", value)
        else:
            test = Test(grouping.name if grouping.name.casefold() in _ROLES else name, value)
        conditions.append(_as_text(test))
    return conditions


def _as_text(test: Test) -> str:
    if test.missing:
        column = test.column[6:-1] if test.column.startswith("month(") else test.column
        return f"{column} is {'not ' * test.negated}missing"
    if test.value is not None:
        return f"{test.column} {'!=' if test.negated else '=='} {quoted(test.value)}"
    low, high = (None if end is None else in_full(end) for end in (test.low, test.high))
    if low is None or high is None:
        at_least = (high is None) != test.negated
        return f"{test.column} {'>=' if at_least else '<'} {low or high}"
    return f"{'not ' * test.negated}{low} <= {test.column} < {high}"
