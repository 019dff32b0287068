"""The scores of all classes in one column: a list, a mapping or a Spark vector in each cell."""

from collections.abc import Sequence

import numpy as np

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.labels import natural_order
from evaldsl.binding.columns import File, column_in, listed
from evaldsl.binding.relabelling import renamed
from evaldsl.binding.schema import Schema
from evaldsl.binding.score_columns import ScoreColumns
from evaldsl.counting.score_matrix import fields_of
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import MOST_KEYS
from evaldsl.ir.spec import Settings, function_of
from evaldsl.messages import msg

_VECTOR = ("values", "size", "indices")


def vector_in(file: File, name: str) -> list[ir.Column] | None:
    """The fields of a Spark vector, which a typed file stores as a struct."""
    found = [file.find(f"{name}.{field}", None) for field in _VECTOR]
    if found[0] is None or not file.has(f"{name}.type"):
        return None
    return [ir.Column(at) for at in found if at is not None]


def score_cells(file: File, schema: Schema, settings: Settings) -> ScoreColumns:
    """The first rows say which classes there are. A guard then holds every row to just those."""
    given, classes = settings.value("scores"), schema.classes
    column, *more = vector_in(file, given) or [
        ir.Column(column_in([file], given, settings.span("scores")))
    ]
    sparse = ir.SparseVector(*more) if len(more) == 2 else None
    width, names = _first_rows(schema, column, sparse)
    if width == 1:
        cause = msg(
            "{column} holds one score in each row, and `scores` needs one for each class",
            column=schema.described(column.index),
        )
        fix = msg("save the scores of all classes; a Hugging Face pipeline takes `top_k=None`")
        raise SpecError(error("missing-column", cause, fix, settings.span("scores")))
    # With no scores in the first rows, later ones may be in any order unless the spec gives it.
    ordered = not names and bool(width or classes.declared or _count_from_0(schema, settings))
    if names:
        labels = _named_classes(names, schema, settings, column.index)
    else:
        names = labels = _numbered_classes(width, schema, settings, column.index)
    matrix = ir.ListedScores(
        (column,), function_of(given), tuple(names), classes.matching, ordered, sparse
    )
    numbers = {label: ir.AsNumber(ir.ClassScore(matrix, at)) for at, label in enumerate(labels)}
    return ScoreColumns(given, numbers, True)


def _first_rows(
    schema: Schema, column: ir.Column, sparse: ir.SparseVector | None
) -> tuple[int, list[str]]:
    """The usual number of scores, or 0 if no row has any, and their classes if they name them."""
    cell, size = ir.AsList(column), ir.AsNumber(sparse.size if sparse else column)
    first = schema.counter.first_values([cell, size] if sparse else [cell])
    lists = first.lists(cell)
    if sparse and 0 < (most := np.nan_to_num(first.numbers(size)).max()) <= MOST_KEYS:
        return int(most), []
    if not lists.lengths.any():
        return 0, []
    width = int(np.bincount(lists.lengths[lists.lengths > 0]).argmax())
    if not (fields := fields_of(lists)):
        return width, []
    codes, values = lists.take(np.flatnonzero(lists.lengths == width)).labels(fields[0])
    # Lists of the top few classes differ from row to row, and the guard then says so.
    names = {values[code] or "" for code in np.unique(codes)} - {""}
    by_key = {schema.classes.matching.key(name): name for name in sorted(names)}
    return width, sorted(by_key.values(), key=natural_order)


def _named_classes(
    names: Sequence[str], schema: Schema, settings: Settings, column: int
) -> list[str]:
    classes = schema.classes
    labels = [classes.spelled(renamed(settings, name)) for name in names]
    at = settings.span("scores")
    if len(set(labels)) < len(labels):
        cause = msg("{column} has two scores for one class", column=schema.described(column))
        raise SpecError(error("ambiguous-column", cause, msg("keep their names apart"), at))
    if lacking := [label for label in classes.labels if label not in labels]:
        cause = msg(
            "{column} has scores for {scored}, but none for {lacking}",
            column=schema.described(column),
            scored=listed(labels),
            lacking=listed(lacking),
        )
        fix = msg(
            "save the scores of all classes; if these are other names for them, "
            'say which is which: `relabel "OLD" as "NEW"`'
        )
        raise SpecError(error("labels-differ", cause, fix, at))
    if classes.declared and (extra := [each for each in labels if each not in classes.labels]):
        cause = msg(
            "{column} also has scores for {labels}, which `classes` does not list",
            column=schema.described(column),
            labels=listed(extra),
        )
        fix = msg("list every class that the model can predict")
        raise SpecError(error("unknown-class", cause, fix, settings.span("classes")))
    return labels


def _count_from_0(schema: Schema, settings: Settings, width: int = 0) -> bool:
    classes = schema.classes
    places = _places(settings, width or len(classes.labels))
    keys = set(map(classes.matching.key, places))
    return len(keys) == len(places) and keys.issuperset(map(classes.matching.key, classes.labels))


def _places(settings: Settings, width: int) -> list[str]:
    return [renamed(settings, str(place)) for place in range(width)]


def _numbered_classes(width: int, schema: Schema, settings: Settings, column: int) -> list[str]:
    classes = schema.classes
    if classes.declared:
        return classes.labels
    if _count_from_0(schema, settings, width):
        return list(map(classes.spelled, _places(settings, width or len(classes.labels))))
    if not width:
        return classes.labels
    cause = msg(
        "{column} holds {width:,} scores in each row, "
        "and nothing says which is for which of {labels}",
        column=schema.described(column),
        width=width,
        labels=listed(classes.labels),
    )
    # No order is offered, since a wrong one would judge another model.
    fix = msg(
        "list the classes in the model's own order, such as its `classes_` or `id2label`: "
        "`classes = […]`"
    )
    raise SpecError(error("missing-setting", cause, fix, settings.span("scores")))
