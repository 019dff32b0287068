"""The arguments that every listing takes: `with` and `threshold`."""

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.ir import rows as ir
from evaldsl.ir.terms import Measure
from evaldsl.messages import Text, msg
from evaldsl.metrics.parameters import THRESHOLD, point_of
from evaldsl.views.bound import ViewRows
from evaldsl.views.first_rows import is_regression
from evaldsl.views.row_tables import Column


def asked_columns(view: ViewRows) -> dict[str, Column] | None:
    if (names := view.option("with")) is None:
        return None
    binder, schema = view.bindings.binder.rows, view.binding.schema
    found: dict[str, Column] = {}
    for name in names:
        if (column := binder.column(name, view.model)) is None:
            found[name.name] = binder.bound(ir.AsLabel(name), view.model)
        else:
            is_own = schema.inputs.file_of(column) in view.model.files
            found[schema.name_of(column) if is_own else name.name] = column
    return found


def count_at_threshold(view: ViewRows, count: Measure) -> Measure:
    """`rows(FP, threshold = 0.3)` is `rows(FP(threshold = 0.3))`."""
    if (threshold := view.option("threshold")) is None:
        return count
    if point := point_of(count):
        cause = msg(
            "`{one}` and `{other}` each set the threshold", one=point.name, other=THRESHOLD.name
        )
        raise SpecError(error("type", cause, msg("keep one of them"), count.span))
    if THRESHOLD not in count.declared.options:
        cause = msg("`{name}` has no argument `{argument}`", name=count.name, argument="threshold")
        raise SpecError(error("type", cause, msg("set the model's `threshold`"), count.span))
    return count.replace(arguments=(*count.arguments, (THRESHOLD.name, threshold)))


def prediction_at_threshold(view: ViewRows) -> dict[Text, ir.LabelExpr]:
    """The column that `threshold` adds where it does not decide which rows are listed."""
    if (threshold := view.option("threshold")) is None:
        return {}
    if view.model.task or is_regression(view.model):
        refuse_threshold(view)
    return {"prediction": view.model.predicted_label(view.positive, ir.Fixed(float(threshold)))}


def refuse_threshold(view: ViewRows) -> None:
    if view.option("threshold") is not None:
        cause = msg("a listing takes a `threshold` only where each row has one class and a score")
        raise SpecError(error("type", cause, msg("remove it"), view.use.span))
