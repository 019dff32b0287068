"""Which columns may explain a model's errors or its output, and how each is read."""

from collections.abc import Sequence
from contextlib import suppress

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.columns import as_written, column_key
from evaldsl.binding.models import Model
from evaldsl.binding.schema import Schema
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Query
from evaldsl.messages import msg
from evaldsl.views.bound import ViewRows
from evaldsl.views.first_rows import is_regression

ROLES = ("truth", "prediction", "score")
_MOST_COLUMNS = 200
_FEW_VALUES = 6
_GLANCED_ROWS = 4000


def named(column: str) -> str:
    return f"`{column}`" if column.casefold() in ROLES else as_written(column)


def find_scores(model: Model) -> None:
    """Score columns are outputs, so they must be found before the features are."""
    with suppress(SpecError):
        if not is_regression(model):
            model.class_scores()


def candidates(bindings: Bindings, model: Model) -> list[int]:
    columns: dict[str, int] = {}
    for file in model.files:
        keys = [column_key(name) for name in file.source.columns]
        for at, key in zip(file.positions, keys, strict=True):
            if key and len(columns) < _MOST_COLUMNS and keys.count(key) == 1:
                columns.setdefault(key, at)
    taken = bindings.binder.role_columns | bindings.binder.output_columns()
    return [at for at in columns.values() if at not in taken]


def _listed(rows: ViewRows, option: str) -> list[int]:
    found = []
    for name in rows.option(option) or ():
        label = rows.bindings.binder.rows.bound(ir.AsLabel(name), rows.model)
        at = (
            label.column.index
            if isinstance(label, ir.AsLabel) and isinstance(label.column, ir.Column)
            else None
        )
        if option == "among" and (at is None or at in rows.bindings.binder.role_columns):
            cause = msg(
                "`{name}` has a role of its own, so it explains nothing", name=name.span.words
            )
            raise SpecError(error("type", cause, msg("leave it out of `among`"), name.span))
        found += [] if at is None else [at]
    return found


def _chosen(rows: ViewRows) -> list[int]:
    """By the view's `among` and `except`."""
    left_out = _listed(rows, "except")
    among = (
        candidates(rows.bindings, rows.model)
        if rows.option("among") is None
        else _listed(rows, "among")
    )
    return [at for at in dict.fromkeys(among) if at not in left_out]


def kind_queries(rows: ViewRows) -> tuple[Query, ...]:
    """They tell which columns hold numbers, and which dates."""
    columns, census = _before_roles(rows), rows.binding.schema.census
    return *census(columns), *census(columns, dates=True)


def _before_roles(rows: ViewRows) -> list[int]:
    """Later statements may find more outputs, and the queries must stay those that were planned."""
    if _chosen not in rows.binding.cache:
        rows.binding.cache[_chosen] = _chosen(rows)
    columns: list[int] = rows.binding.cache[_chosen]
    return columns


def described(rows: ViewRows) -> dict[str, ir.RowExpr]:
    """Each usable column by the text that names it in a spec."""
    schema, outputs = rows.binding.schema, rows.bindings.binder.output_columns()
    labels = {at: ir.AsLabel(ir.Column(at)) for at in _before_roles(rows)}
    first = schema.counter.first_values(list(labels.values()))

    def all_hold(dates: bool) -> list[bool]:
        """One cell that is no number makes a column text, since a feature needs every row."""
        counts = (schema.counter[query] for query in schema.census(labels, dates))
        return [readable > 0 and not unreadable for readable, unreadable in counts]

    kinds = all_hold(dates=False), all_hold(dates=True)
    found: dict[str, ir.RowExpr] = {}
    for (at, label), numeric, dated in zip(labels.items(), *kinds, strict=True):
        if at not in outputs:
            distinct = len(set(first.labels(label).values))
            found |= _read_as(schema, at, numeric, dated, distinct, first.size)
    return found


def described_at_a_glance(schema: Schema, columns: Sequence[int]) -> dict[str, ir.RowExpr]:
    """As `described`, by a few of the first rows, and so without a scan."""
    glance = schema.counter.first_cells(columns, _GLANCED_ROWS) if columns else []
    distinct = {at: len(set(cells)) for at, cells in zip(columns, glance, strict=True)}
    varied = [at for at in columns if distinct[at] > _FEW_VALUES]
    numeric = _seem_to_hold(schema, varied, dates=False)
    dated = _seem_to_hold(schema, [at for at in varied if at not in numeric], dates=True)
    found: dict[str, ir.RowExpr] = {}
    for at, cells in zip(columns, glance, strict=True):
        found |= _read_as(schema, at, at in numeric, at in dated, distinct[at], len(cells))
    return found


def _seem_to_hold(schema: Schema, columns: Sequence[int], dates: bool) -> set[int]:
    holds = schema.seems_to_hold(columns, dates) if columns else []
    return {at for at, does in zip(columns, holds, strict=True) if does}


def _read_as(
    schema: Schema, at: int, numeric: bool, dated: bool, distinct: int, rows: int
) -> dict[str, ir.RowExpr]:
    """Nothing for a column that names its rows."""
    name, column = named(schema.name_of(at)), ir.Column(at)
    if numeric and distinct > _FEW_VALUES:
        return {name: ir.AsNumber(column)}
    if dated and not numeric and distinct > 31:
        return {f"month({name})": ir.Period(ir.AsNumber(column, dates=True), "month")}
    return {name: ir.AsLabel(column)} if distinct <= max(rows / 2, _FEW_VALUES) else {}


def answers_of(model: Model) -> tuple[ir.RowExpr, ...]:
    """The true and the predicted class, as far as the model has them; or a task's own."""
    found: list[ir.RowExpr] = []
    for answer in model.task.answers() if model.task else (model.true_label, model.predicted_label):
        with suppress(SpecError):
            if not is_regression(model) and not (expr := answer()).has(ir.Pending):
                found.append(expr)
    return tuple(found)
