"""Columns that seem to play another part than the spec gives them."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from evaldsl.base.diagnostics import Diagnostic, SpecError, caution, quoted
from evaldsl.binding.checks import Check, Checks
from evaldsl.binding.column_model import ColumnModel
from evaldsl.binding.columns import add_one_of
from evaldsl.binding.schema import Schema
from evaldsl.data.roles import is_confidence, squeezed
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import AnyRepeat, Query
from evaldsl.messages import msg

_FEWEST_PERFECT_ROWS = 100
_MOST_COLUMNS = 200
_COUNT_NAME = re.compile(
    r"counts?|cnt|n|freq|frequency|n?rows|numrows|[数个件频次]数|数量|样本数|样本量|计数"
    # As SQL and a pivot table name it.
    r"|count(?:star)?\(.*\)|countof.+|计数项[:：].+"
)


def too_good(model: ColumnModel, read: Collection[ir.RowExpr]) -> Checks:
    """Some tools call their predicted class `Label`, and leave the truth under its own name."""
    schema = model.schema
    if "truth" in schema.settings or schema.true_label not in read:
        return
    name = schema.name_of(schema.truth_column)
    if name.casefold() != "label" or model.predicted_cell() or schema.truth_file is not model.file:
        return
    roles = model.roles(False)
    scores = [each for each in read if isinstance(each, ir.AsNumber) and roles.get(each) == "score"]
    if len(schema.classes.rows) != 2 or len(scores) != 1:
        return
    (score,) = scores
    first = model.truly(next(iter(schema.classes.rows)))
    above, below = ir.holds(score, ">", 0.5), ir.holds(score, "<", 0.5)
    # Whichever class the score is for, no row is on the other's side.
    strays = [
        schema.query(ir.any_of([ir.all_of([first, one]), ir.all_of([ir.Not(first), other])]))
        for one, other in ((above, below), (below, above))
    ]

    def verify() -> Iterator[Diagnostic]:
        rows = sum(schema.classes.rows.values())
        if rows < _FEWEST_PERFECT_ROWS or all(map(schema.counter.total, strays)):
            return
        if others := [quoted(schema.name_of(at)) for at in _other_truths(model)]:
            cause = msg(
                "the score splits all {rows:,} rows of {name} perfectly at 0.5, "
                "so that column may be the model's own prediction and not the truth",
                rows=rows,
                name=quoted(name),
            )
            fix = msg(
                "name the column that holds the truth: {lines}",
                lines=add_one_of(f"truth = {each}" for each in (*others[:4], quoted(name))),
            )
            yield caution("too-good", cause, fix)

    yield Check(strays, verify)


def _other_truths(model: ColumnModel) -> list[int]:
    """The columns with the same classes as the truth, in other rows."""
    schema, truth = model.schema, model.schema.true_label
    keys = frozenset(map(model.matching.key, schema.classes.rows))
    free = sorted(set(model.file.positions) - {schema.truth_column} - model.output_columns())
    cells = [truth.replace(column=ir.Column(at)) for at in free[:_MOST_COLUMNS]]
    first = schema.counter.first_values(cells)
    asked = {
        cell: [
            schema.query(ir.Not(ir.Matches(cell, keys, model.matching))),
            schema.query(ir.Not(ir.SameLabel(cell, truth, model.matching))),
            *(schema.query(ir.Matches(cell, frozenset({key}), model.matching)) for key in keys),
        ]
        for cell in cells
        if keys.issuperset(map(model.matching.key, filter(None, first.labels(cell).values)))
    }
    schema.counter.fetch(query for queries in asked.values() for query in queries)
    return [
        ir.column_of(cell)
        for cell, (foreign, *needed) in asked.items()
        if not schema.counter.total(foreign) and all(map(schema.counter.total, needed))
    ]


def is_count_name(name: str) -> bool:
    return bool(_COUNT_NAME.fullmatch(squeezed(name)))


def count_ignored(schema: Schema, read: Collection[ir.RowExpr]) -> Checks:
    """A table of counts has each combination of its other columns on one line only."""
    file = schema.inputs.data
    named = [at for at in file.positions if is_count_name(file.name_of(at))]
    unused = [at for at in named if ir.Column(at) not in read]
    if not unused or schema.times or "weight" in schema.settings or _lists_items(schema, read):
        return
    number = ir.AsNumber(ir.Column(unused[0]), lenient=True)
    is_count = ir.holds(ir.calculate("floor", abs(number)), "==", number)
    others = tuple(at for at in file.positions if at != unused[0])
    odd, several, twins = queries = (
        Query(ir.any_of([ir.Not(is_count), ir.IsBad(number)])),
        Query(ir.holds(number, ">", 1)),
        Query(reducer=AnyRepeat(others)),
    )

    def verify() -> Iterator[Diagnostic]:
        counter, name = schema.counter, quoted(file.name_of(unused[0]))
        if counter.total(several) and not counter.total(odd) and not counter[twins].has_repeats:
            cause = msg(
                "each line was counted as one row, but {name} seems to say how many it stands for",
                name=name,
            )
            fix = msg("if it does, add `count = {name}`; else name the `id` column", name=name)
            yield caution("count-ignored", cause, fix)

    if others and len(others) < _MOST_COLUMNS:
        yield Check(queries, verify)


def _lists_items(schema: Schema, read: Collection[ir.RowExpr]) -> bool:
    """An id, a score or a measured truth belongs to one item."""
    file, settings = schema.inputs.data, schema.settings
    if any(key in settings or file.named_like(key) for key in ("id", "score")):
        return True
    with suppress(SpecError):
        if ir.AsNumber(ir.Column(schema.truth_column)) in read:
            return True
    return "scores" in settings or any(map(is_confidence, file.source.columns))
