"""What a metric in Python is given for each of its parameters. The whole file decides."""

from typing import TYPE_CHECKING

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.labels import YES, Matching
from evaldsl.binding.models import Model
from evaldsl.ir import rows as ir
from evaldsl.messages import msg

if TYPE_CHECKING:
    from evaldsl.binding.row_binder import RowBinder


def role_argument(name: ir.ColumnName, model: Model) -> ir.RowExpr | None:
    """None unless the name is that of a role."""
    role, schema = name.name.casefold(), model.schema
    if role in ("truth", "prediction"):
        if model.task and "correct" not in model.settings:
            cause = msg("a metric in Python takes one class or one number a row")
            raise SpecError(error("type", cause, msg("use the built-in metrics of this task")))
        if _is_regression(model):
            return model.true_number() if role == "truth" else model.predicted_number()
        return model.true_label() if role == "truth" else model.prediction()
    if role == "id" and len(ids := model.files[0].ids(model.settings)) == 1:
        return ir.AsLabel(ir.Column(ids[0]))
    if role == "correct" and role in model.settings:
        return model.right()
    if role == "weight":
        return schema.weight
    return schema.subject if role == "subject" else None


def argument(name: ir.ColumnName, model: Model, rows: "RowBinder") -> ir.RowExpr:
    if role := role_argument(name, model):
        return role
    column, schema = rows.column(name, model), model.schema
    if column is not None and name.name.casefold() not in ("score", "weight"):
        label = rows.bound(ir.AsLabel(name), model)
        is_flag = ir.Matches(label, frozenset({"true", "false"}), Matching(booleans=False))
        flags, others = (schema.query(each) for each in (is_flag, ir.Not(is_flag)))
        schema.counter.fetch([flags, others, *schema.census([column])])
        if schema.counter.total(flags) and not schema.counter.total(others):
            return ir.Matches(label, YES)
        if not schema.holds([column])[0]:
            return label  # type: ignore[no-any-return]
    return rows.bound(ir.AsNumber(name), model)  # type: ignore[no-any-return]


def _is_regression(model: Model) -> bool:
    """Whole numbers are classes, unless the spec has a `unit`."""
    schema, settings = model.schema, model.settings
    if "unit" in settings or any(key in settings for key in ("positive", "classes", "threshold")):
        return "unit" in settings
    columns = [schema.truth_column, model.role_column("prediction")]
    known = [column for column in columns if column is not None]
    numbers = [ir.AsNumber(ir.Column(column)) for column in known]
    has_fraction = ir.any_of(ir.holds(ir.calculate("floor", each), "!=", each) for each in numbers)
    schema.counter.fetch([schema.query(has_fraction), *schema.census(known)])
    return all(schema.holds(known)) and schema.counter.total(schema.query(has_fraction)) > 0
