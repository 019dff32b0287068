"""Whole columns as features, and conditions on them as spec text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.diagnostics import SpecError, error, quoted
from evaldsl.base.formatting import in_full
from evaldsl.base.report import Table
from evaldsl.binding.classes import matching_for, usual_spellings
from evaldsl.binding.schema import Schema
from evaldsl.counting.numbering import taken
from evaldsl.data.cells import label_lists
from evaldsl.data.source import Labels
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Collect, Query
from evaldsl.messages import Message, joined, listing, msg, plural
from evaldsl.stats.features import Categories, Feature, Quantities, Test
from evaldsl.stats.restating import restates
from evaldsl.syntax.spellings import Usual
from evaldsl.views.bound import BoundView, Drawing
from evaldsl.views.feature_columns import ROLES, described, named
from evaldsl.views.grading_columns import grades

_MOST_EXPANDED_ROWS = 20_000_000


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
        schema, cells = rows.binding.schema, described(rows)
        conditions = [at.evaluator.scope(rows.use, at.group).condition for _, at in groups]
        times = (schema.times,) if schema.times else ()
        queries = [
            Query(condition, reducer=Collect((*cells.values(), *view.targets, *times)))
            for (view, _), condition in zip(groups, conditions, strict=True)
        ]
        schema.counter.fetch(queries)
        drawn = []
        for (view, at), query in zip(groups, queries, strict=True):
            columns = _one_entry_per_row(schema, schema.counter[query])
            features = list(map(feature, cells, columns))
            drawn.append(view.draw_from(at, features, columns[len(cells) :]))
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
        if column.dtype == bool:
            return Categories(name, column.view(np.int8), ("false", "true"))  # code
        return Quantities(name, column)
    sizes = np.bincount(column.codes, minlength=len(column.values)).tolist()
    rows = {
        label: size for label, size in zip(column.values, sizes, strict=True) if label is not None
    }
    matching = matching_for(rows)
    usual = usual_spellings(rows, matching)
    merged = label_lists.joined(
        [Labels(column.codes, [label and usual[matching.key(label)] for label in column.values])]
    )
    return Categories(name, merged.codes, merged.values)


class Answer(NamedTuple):
    """The true or the predicted class, with the names of the columns that restate it."""

    codes: NDArray[np.integer]
    restated_by: frozenset[str]


def answers_among(features: Sequence[Feature], columns: Sequence[Any]) -> list[Answer]:
    classes = (feature("", column) for column in columns)
    return [
        Answer(one.codes, frozenset(each.name for each in features if restates(each, one)))
        for one in classes
        if isinstance(one, Categories)
    ]


def without_restating(
    features: Sequence[Feature],
    answers: Sequence[Answer],
    among: NDArray[np.bool_],
    wrong: NDArray[np.bool_],
) -> tuple[list[Feature], list[str]]:
    """With the names of those that are left out. `wrong` is of the rows in `among`.

    Among the positives alone, the type of a defect no longer restates the truth, and so it stays.
    """
    varying = [each for each in answers if np.count_nonzero(np.bincount(each.codes[among])) > 1]
    rows = np.flatnonzero(among)
    left_out = [
        each.name
        for each in features
        if any(each.name in one.restated_by for one in varying) or grades(each, rows, wrong)
    ]
    return [each for each in features if each.name not in left_out], left_out


def left_out_remarks(names: Sequence[str]) -> list[Message]:
    remark = plural(
        len(names),
        "The column {names} is left out, since it only restates the truth or the output. "
        "Name it in `among` to use it.",
        "The columns {names} are left out, since they only restate the truth or the output. "
        "Name them in `among` to use them.",
        names=listing(names),
    )
    return [remark] if names else []


def as_condition(tests: Sequence[Test]) -> Message:
    return joined(map(_as_text, tests), Usual(" and "))  # code


def rows_of(at: Drawing) -> list[str]:
    """The view's own slices and group, as conditions."""
    binding, context = at.rows.binding, at.rows.use.context
    conditions = [row.span.words for row in context.rows]
    names = dict(at.group.names)
    for grouping, key in zip(context.groups, binding.keys, strict=True):
        value = names[grouping.name]
        column = next(key.find(ir.Column), None)
        name = named(binding.schema.name_of(column.index)) if column else grouping.name
        if value is None:
            test = Test(name, missing=True)
        elif isinstance(key, ir.Bin):
            edges, place = (None, *key.edges, None), key.names.index(value)
            test = Test(name, low=edges[place], high=edges[place + 1])
        elif isinstance(key, ir.Period):
            test = Test(f"{key.unit}({name})", value)
        else:
            test = Test(grouping.name if grouping.name.casefold() in ROLES else name, value)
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
