"""The columns that may explain a model's errors, and conditions on them as spec text."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from evaldsl.base.diagnostics import SpecError, error, quoted
from evaldsl.base.formatting import in_full
from evaldsl.base.report import Table
from evaldsl.binding.classes import matching_for, usual_spellings
from evaldsl.binding.columns import as_written, column_key
from evaldsl.binding.models import Model
from evaldsl.binding.schema import Schema
from evaldsl.counting.numbering import taken
from evaldsl.data.cells.label_lists import joined
from evaldsl.data.source import Labels
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Collect, Query
from evaldsl.messages import msg
from evaldsl.stats.features import Categories, Feature, Quantities, Test
from evaldsl.views.bound import BoundView, Drawing, ViewRows
from evaldsl.views.first_rows import is_regression

_MOST_COLUMNS = 200
_MOST_EXPANDED_ROWS = 20_000_000
_FEW_VALUES = 6
_ROLES = ("truth", "prediction", "score")


def _named(column: str) -> str:
    return f"`{column}`" if column.casefold() in _ROLES else as_written(column)


def _candidates(rows: ViewRows) -> list[int]:
    columns: dict[str, int] = {}
    for file in rows.model.files:
        keys = [column_key(name) for name in file.source.columns]
        for at, key in zip(file.positions, keys, strict=True):
            if key and len(columns) < _MOST_COLUMNS and keys.count(key) == 1:
                columns.setdefault(key, at)
    return [at for at in columns.values() if at not in rows.bindings.binder.role_columns]


def kind_queries(rows: ViewRows) -> tuple[Query, ...]:
    """They tell which columns hold numbers, and which dates."""
    columns = _candidates(rows)
    return tuple(rows.binding.schema.census(columns, dates) for dates in (False, True) if columns)


def _described(rows: ViewRows) -> dict[str, ir.RowExpr]:
    """Each usable column by the text that names it in a spec."""
    schema, outputs = rows.binding.schema, rows.bindings.binder.output_columns()
    labels = {at: ir.AsLabel(ir.Column(at)) for at in _candidates(rows)}
    first = schema.counter.first_values(list(labels.values()))
    # One cell that is no number makes a column text, since a feature needs every row.
    counts = (schema.counter[query] for query in kind_queries(rows))
    kinds = [(readable > 0) & (unreadable == 0) for readable, unreadable in counts]
    found: dict[str, ir.RowExpr] = {}
    for (at, label), numeric, dated in zip(labels.items(), *kinds, strict=True):
        if at in outputs:
            continue
        name, distinct = _named(schema.name_of(at)), len(set(first.labels(label).values))
        if numeric and distinct > _FEW_VALUES:
            found[name] = ir.AsNumber(label.column)
        elif dated and not numeric and distinct > 31:
            found[f"month({name})"] = ir.Period(ir.AsNumber(label.column, dates=True), "month")
        elif distinct <= max(first.size / 2, _FEW_VALUES):
            found[name] = label
    return found


def find_scores(model: Model) -> None:
    """Score columns are outputs, so they must be found before the features are."""
    with suppress(SpecError):
        if not is_regression(model):
            model.class_scores()


@dataclass(frozen=True, kw_only=True)
class FeatureView(BoundView):
    """Drawn from whole columns, in a scan of its own.

    Which columns are features is only known once the whole spec is bound and all roles are taken.
    """

    targets: tuple[ir.RowExpr, ...]  # what the features are to explain

    def draw_from(
        self, at: Drawing, features: list[Feature], targets: Sequence[Any]
    ) -> list[Table]:
        raise NotImplementedError

    @classmethod
    def draw_all(cls, groups: Sequence[tuple[Self, Drawing]]) -> list[list[Table]]:
        rows = groups[0][1].rows
        schema, described = rows.binding.schema, _described(rows)
        conditions = [at.evaluator.scope(rows.use, at.group).condition for _, at in groups]
        times = (schema.times,) if schema.times else ()
        queries = [
            Query(condition, reducer=Collect((*described.values(), *view.targets, *times)))
            for (view, _), condition in zip(groups, conditions, strict=True)
        ]
        schema.counter.fetch(queries)
        drawn = []
        for (view, at), query in zip(groups, queries, strict=True):
            columns = _one_entry_per_row(schema, schema.counter[query])
            features = list(map(feature, described, columns))
            drawn.append(view.draw_from(at, features, columns[len(described) :]))
        return drawn


def _one_entry_per_row(schema: Schema, columns: Sequence[Any]) -> Sequence[Any]:
    if not schema.times:
        return columns
    times = columns[-1].astype(np.int64)
    if times.sum() > _MOST_EXPANDED_ROWS:
        cause = msg(
            "this view lists every row, and the counts stand for more than {most:,}",
            most=_MOST_EXPANDED_ROWS,
        )
        raise SpecError(error("limit", cause, msg("look at a slice")))
    rows = np.repeat(np.arange(len(times)), times)
    return [taken(each, rows) if isinstance(each, Labels) else each[rows] for each in columns[:-1]]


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
    return " and ".join(map(_as_text, tests))  # code


def rows_of(at: Drawing) -> list[str]:
    """The view's own slices and group, as conditions."""
    binding, context = at.rows.binding, at.rows.use.context
    conditions = [row.span.words for row in context.rows]
    names = dict(at.group.names)
    for grouping, key in zip(context.groups, binding.keys, strict=True):
        value = names[grouping.name]
        column = next(key.find(ir.Column), None)
        name = _named(binding.schema.name_of(column.index)) if column else grouping.name
        if value is None:
            test = Test(name, missing=True)
        elif isinstance(key, ir.Bin):
            edges, place = (None, *key.edges, None), key.names.index(value)
            test = Test(name, low=edges[place], high=edges[place + 1])
        elif isinstance(key, ir.Period):
            test = Test(f"{key.unit}({name})", value)
        else:
            test = Test(grouping.name if grouping.name.casefold() in _ROLES else name, value)
        conditions.append(_as_text(test))
    return conditions


def _as_text(test: Test) -> str:
    if test.missing:
        column = test.column[6:-1] if test.column.startswith("month(") else test.column
        return f"{column} is {'not ' * test.negated}missing"  # code
    if test.value is not None:
        return f"{test.column} {'!=' if test.negated else '=='} {quoted(test.value)}"
    low, high = (None if end is None else in_full(end) for end in (test.low, test.high))
    if low is None or high is None:
        at_least = (high is None) != test.negated
        return f"{test.column} {'>=' if at_least else '<'} {low or high}"
    return f"{'not ' * test.negated}{low} <= {test.column} < {high}"
