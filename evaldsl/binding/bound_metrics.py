"""A use of a metric or a view, with its model, rows and arguments found in the data."""

from typing import Any

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.binding.binder import Binder
from evaldsl.binding.column_model import ColumnModel
from evaldsl.binding.models import Model
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Query
from evaldsl.ir.terms import CANDIDATE, ClassName, Context, Grouping, ModelName, Use
from evaldsl.messages import listing
from evaldsl.metrics.parameters import POINTS, WEIGHT


class BoundMetric:
    def __init__(self, use: Use, bindings: "Bindings") -> None:
        table = bindings.binder.table
        declared = use.declared
        self.use, self.table = use, table
        self.model = bindings.model(use.context.model)
        self.slice, self.keys = bindings.rows_of(use.context), bindings.keys_of(use.context.groups)
        self.positive = use.positive and table.classes.named(use.positive.text, use.positive.span)
        self.options = {name: self._bound(name, value, bindings) for name, value in use.arguments}
        self.arguments = [
            self.options[each.name] for each in declared.parameters if each.name in self.options
        ]
        self.weight: ir.NumberExpr | None = None
        if WEIGHT in declared.options:
            self.weight = self.options.get("weight") or table.weight
        points = [
            (each.name, self.options[each.name]) for each in POINTS if each.name in self.options
        ]
        self.options["point"] = points[0] if points else None
        places = [f"`{row.span.words}`" for row in use.context.rows[:1]] + ["this group"] * bool(
            self.keys
        )
        if use.context.rows[1:]:
            places[0] = f"`{', '.join(row.span.words for row in use.context.rows)}`"
        self.where = f" in {' of '.join(places)}" if places else ""
        self.queries: dict[Any, Query] = {}
        self.prepared: dict[Any, Any] = {}

    def _bound(self, name: str, value: Any, bindings: "Bindings") -> Any:
        match value:
            case ClassName(text=text, span=span):
                # A class that is only ever predicted is one too, where a prediction is named.
                if name == "prediction" and self._is_predicted(text):
                    return self.table.classes.spelled(text)
                return self.table.classes.named(text, span)
            case ModelName(key=key):
                return bindings.model(key)
            case ir.RowExpr():
                bound = bindings.binder.bound(value, self.model)
                if name == "weight":
                    return self.table.as_weight(bound, self.slice)
                self._insist_on_own(bound)
                self.table.needed(bound, self.slice, self.use.label)
                return bound
        return value

    def _is_predicted(self, text: str) -> bool:
        said = self.model.is_label(self.model.predicted_label(), text)
        return not said.has(ir.Pending) and self.table.counter.total(self.table.query(said)) > 0

    def _insist_on_own(self, value: ir.RowExpr) -> None:
        """`baseline.mean(latency)` must not fall back on the candidate's latency."""
        model, inputs = self.model, self.table.inputs
        columns = [column.index for column in value.find(ir.Column)]
        owners = {inputs.file_of(column) for column in columns}
        if (
            isinstance(model, ColumnModel)
            and owners
            and owners.isdisjoint({model.file, inputs.labels})
        ):
            names = listing(dict.fromkeys(map(self.table.name_of, columns)))
            message = (
                f"{model.file.name} has no column {names}, "
                f"and `{self.use.label}` must not read another model's"
            )
            hint = (
                "add the column to that file, or keep columns that all models share in the "
                "`labels` file"
            )
            raise SpecError(error("missing-column", message, hint, self.use.span))


class Bindings:
    """The bindings of one judged model."""

    def __init__(self, binder: Binder, judged: Model, is_candidate: bool = False) -> None:
        """With `is_candidate`, the name `candidate` also means the judged model."""
        self.binder, self.judged, self._is_candidate = binder, judged, is_candidate
        self._bindings: dict[Use, BoundMetric] = {}

    def __getitem__(self, use: Use) -> BoundMetric:
        if use not in self._bindings:
            self._bindings[use] = BoundMetric(use, self)
        return self._bindings[use]

    def model(self, key: str | None) -> Model:
        if key is None or (key == CANDIDATE and self._is_candidate):
            return self.judged
        return self.binder.model(key)

    def rows_of(self, context: Context) -> ir.Condition:
        return self.binder.slice(context.rows, self.model(context.model))

    def keys_of(self, groupings: tuple[Grouping, ...]) -> tuple[ir.LabelExpr, ...]:
        keys = tuple(
            self.binder.bound(each.key, self.model(each.model)) for each in groupings if each.key
        )
        self.binder.table.class_labels.update(key for key in keys if key in self.binder.role_labels)
        return keys
