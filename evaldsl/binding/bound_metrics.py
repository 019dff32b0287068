"""A use of a metric or a view, with its model, rows and arguments found in the data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.binding.binder import Binder
from evaldsl.binding.column_model import ColumnModel
from evaldsl.binding.models import Model
from evaldsl.binding.schema import Schema
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import COUNT, Query, Reducer
from evaldsl.ir.terms import CANDIDATE, ClassName, Context, Grouping, ModelName, Use
from evaldsl.messages import Message, listing, msg, verbatim
from evaldsl.metrics.parameters import POINTS, WEIGHT


@dataclass(frozen=True, eq=False)
class BoundMetric:
    use: Use
    model: Model
    slice: ir.Condition
    keys: tuple[ir.LabelExpr, ...]  # of the groups around it
    positive: str | None  # the class that it names
    options: Mapping[str, Any]  # all its arguments, by name
    weight: ir.NumberExpr | None
    # Every group asks for the same queries and expressions, which are dear to build.
    cache: dict[Any, Any] = field(default_factory=dict, repr=False)

    @property
    def schema(self) -> Schema:
        return self.model.schema

    @property
    def arguments(self) -> list[Any]:
        """Those that its formula takes."""
        names = (parameter.name for parameter in self.use.declared.parameters)
        return [self.options[name] for name in names if name in self.options]

    @property
    def where(self) -> Message:
        """For reasons: " in `night`", or nothing."""
        words = ", ".join(row.span.words for row in self.use.context.rows)
        # Translators: these three stand as {where} in reasons, as in "there is no row{where}".
        if words and self.keys:
            return msg(" in `{slice}` of this group", slice=words)
        if words:
            return msg(" in `{slice}`", slice=words)
        return msg(" in this group") if self.keys else verbatim("")

    def query(
        self, *keys: ir.RowExpr, reducer: Reducer = COUNT, only: ir.Condition = ir.ALWAYS
    ) -> Query:
        """Of its rows, for all of its groups at once."""
        return self.schema.query(ir.all_of([self.slice, only]), self.keys + keys, reducer)


class Bindings:
    """What the spec's uses mean while one model is judged."""

    def __init__(self, binder: Binder, judged: Model, is_candidate: bool = False) -> None:
        """With `is_candidate`, the name `candidate` also means the judged model."""
        self.binder, self.schema, self.spec = binder, binder.schema, binder.spec
        self.judged, self._is_candidate = judged, is_candidate
        self._cache: dict[Use, BoundMetric] = {}

    def __getitem__(self, use: Use) -> BoundMetric:
        if use not in self._cache:
            self._cache[use] = self._bind(use)
        return self._cache[use]

    def model(self, key: str | None) -> Model:
        if key is None or (key == CANDIDATE and self._is_candidate):
            return self.judged
        return self.binder.model(key)

    def rows_of(self, context: Context) -> ir.Condition:
        return ir.all_of(self.binder.rows.all_bound(context.rows, self.model(context.model)))

    def keys_of(self, groupings: tuple[Grouping, ...]) -> tuple[ir.LabelExpr, ...]:
        bound = self.binder.rows.bound
        return tuple(bound(each.key, self.model(each.model)) for each in groupings if each.key)

    def _bind(self, use: Use) -> BoundMetric:
        model = self.model(use.context.model)
        if model.task:
            model.task.admit(use)
        rows, keys = self.rows_of(use.context), self.keys_of(use.context.groups)
        named = use.positive
        positive = self.schema.classes.named(named.text, named.span) if named else None
        options = {name: self._argument(use, model, name, value) for name, value in use.arguments}
        points = ((each.name, options[each.name]) for each in POINTS if each.name in options)
        options["point"] = next(points, None)
        options["is_baseline"] = model is not self.judged
        weight = None
        if WEIGHT in use.declared.options:
            weight = options.get("weight") or self.schema.weight
        return BoundMetric(use, model, rows, keys, positive, options, weight)

    def _argument(self, use: Use, model: Model, name: str, value: Any) -> Any:
        match value:
            case ClassName(text=text, span=span):
                # A class that is only ever predicted is one too, where a prediction is named.
                if name == "prediction" and _is_predicted(model, text):
                    return self.schema.classes.spelled(text)
                return self.schema.classes.named(text, span)
            case ModelName(key=key):
                return self.model(key)
            case ir.RowExpr():
                bound = self.binder.rows.bound(value, model)
                if name != "weight":
                    for part in self._own_parts(model, value):
                        _insist_on_own(use, model, self.binder.rows.bound(part, model))
                return bound
        return value

    def _own_parts(self, model: Model, value: ir.RowExpr) -> list[ir.RowExpr]:
        """What `model` must supply itself: all but the columns that name their model."""
        if isinstance(value, ir.PythonArgument):
            from evaldsl.binding.python_arguments import role_argument

            return [] if role_argument(value.column, model) else [value]
        owned = self.binder.rows.owned
        names, words = list(value.find(ir.ColumnName)), list(value.find(ir.Word))
        own: list[ir.RowExpr] = [ir.IsMissing(at) for at in names if owned(at, model)[0] is at]
        own += [word for word in words if owned(word, model)[0] is word]
        return [value] if len(own) == len(names) + len(words) else own


def _is_predicted(model: Model, label: str) -> bool:
    said = model.is_label(model.predicted_label(), label)
    return not said.has(ir.Pending) and model.schema.counter.count(model.schema.query(said)) > 0


def _insist_on_own(use: Use, model: Model, value: ir.RowExpr) -> None:
    """`baseline.mean(latency)` must not fall back on the candidate's latency."""
    inputs = model.schema.inputs
    columns = [column.index for column in value.find(ir.Column)]
    owners = set(map(inputs.file_of, columns))
    if isinstance(model, ColumnModel) and owners and owners.isdisjoint({model.file, inputs.labels}):
        cause = msg(
            "{file} has no column {names}, and `{metric}` must not read another model's",
            file=model.file.name,
            names=listing(dict.fromkeys(map(model.schema.name_of, columns))),
            metric=use.label,
        )
        fix = msg(
            "add the column to that file, or keep columns that all models share in the "
            "`labels` file"
        )
        raise SpecError(error("missing-column", cause, fix, use.span))
