"""Gives the names of a spec their meaning in the data."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from evaldsl.binding.column_model import ColumnModel
from evaldsl.binding.columns import HeaderError, as_written, column_in
from evaldsl.binding.inputs import OUTPUTS, Inputs, settings_of
from evaldsl.binding.models import Combination, Majority, Model
from evaldsl.binding.table import DataTable
from evaldsl.binding.words import Words
from evaldsl.counting.counter import Counter
from evaldsl.diagnostics import (
    Diagnostic,
    SpecError,
    counted,
    error,
    listing,
    nearest,
    note,
    quoted,
)
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Query
from evaldsl.ir.spec import Choice, Settings, Spec
from evaldsl.ir.terms import CANDIDATE, MAJORITY
from evaldsl.labels import LOOSELY
from evaldsl.nodes import Node, find_all

Thresholds = Mapping[Choice, ir.NumberExpr]
_ROLES = ("truth", "prediction", "score")


class Binder:
    def __init__(
        self,
        spec: Spec,
        inputs: Inputs,
        counter: Counter,
        chosen: Thresholds,
        read_as: Mapping[int, ir.AsNumber],
        name: str = CANDIDATE,
    ) -> None:
        """`read_as` holds the columns that the spec reads as numbers, where `NA` is missing too."""
        self.spec, self.table = spec, DataTable(spec, inputs, counter)
        self._inputs, self._chosen, self._read_as, self._name = inputs, chosen, read_as, name
        self.models: dict[str, Model] = {}
        self.tested_for_missing: set[int] = set()
        self.role_labels: set[ir.RowExpr] = set()
        self._bound: dict[tuple[ir.RowExpr, Model], Any] = {}

    # Models

    def model(self, key: str) -> Model:
        if key not in self.models:
            self.models[key] = self.new_model(key)
        return self.models[key]

    def new_model(self, key: str, threshold: ir.NumberExpr | None = None) -> Model:
        spec, table = self.spec, self.table
        if key not in spec.models:
            if key == MAJORITY:
                return Majority(MAJORITY, table, spec.settings)
            threshold = threshold or self._threshold(spec.settings)
            return ColumnModel(self._name, table, spec.settings, threshold, self._inputs.data)
        declared = spec.models[key]
        settings = settings_of(declared, spec)
        threshold = threshold or self._threshold(settings)
        if declared.combination:
            members = [self.model(member) for member in declared.members]
            return Combination(
                declared.name, table, settings, threshold, declared.combination, members
            )
        if key in self._inputs.of_model:
            return ColumnModel(
                declared.name, table, settings, threshold, self._inputs.of_model[key], True
            )
        if declared.file is not None:
            message = (
                f"the model {declared.name} has a file of its own, which holds no validation rows"
            )
            raise HeaderError(
                error("type", message, "choose by a number in its place", declared.span)
            )
        has_outputs = any(output in declared.settings for output in OUTPUTS)
        if not has_outputs and "threshold" not in declared.settings:
            hint = (
                f"give it with --model {declared.name}=FILE, "
                f'or write model {declared.name} = "FILE"'
            )
            raise HeaderError(
                error(
                    "missing-setting", f"the model {declared.name} has no file", hint, declared.span
                )
            )
        return ColumnModel(
            declared.name, table, settings, threshold, self._inputs.data, True, not has_outputs
        )

    def _threshold(self, settings: Settings) -> ir.NumberExpr | None:
        threshold = settings.value("threshold")
        if isinstance(threshold, Choice):
            return self._chosen.get(threshold)
        return None if threshold is None else ir.Fixed(threshold)

    def usable_models(self) -> Iterator[Model]:
        for key in (CANDIDATE, *self.spec.models):
            with suppress(SpecError):
                yield self.model(key)

    def output_columns(self) -> set[int]:
        return set().union(*(model.output_columns() for model in self.usable_models()))

    @cached_property
    def role_columns(self) -> set[int]:
        columns = self.output_columns()
        settings = self.spec.settings
        names = [
            settings.value(key)
            for key in ("truth", "weight", "count", "subject")
            if key in settings
        ]
        for file in self._inputs.files:
            for role in ("truth", "id"):
                columns.update(file.named_like(role) if role not in settings else ())
            for name in (*names, *settings.value("id", ())):
                columns.update(at for at in [file.find(name, None)] if at is not None)
        return columns

    @cached_property
    def words(self) -> Words:
        roots = (*self.spec.exclusions, *self.spec.rules, *self.spec.shows, *self.spec.choices)
        return Words(self.table, find_all(roots, ir.Word), self.role_columns, self.spec.slices)

    # Rows

    def apply_exclusions(self) -> None:
        """A row is left out for all models if the condition holds for any."""
        conditions = []
        for written in self.spec.exclusions:
            problems, found = [], []
            for model in self.usable_models():
                try:
                    found.append(self.bound(written.condition, model))
                except SpecError as problem:
                    problems.append(problem)
            if not found:
                raise problems[0]
            if any(condition.has(ir.Pending) for condition in found):
                message = (
                    "this `exclude` reads the prediction, "
                    "which depends on the threshold being chosen"
                )
                raise SpecError(error("type", message, "exclude by `score` instead", written.span))
            conditions += found
            if any(self.reads_output(condition) for condition in found):
                message = (
                    "this `exclude` reads the model's output, "
                    "so the model chooses what it is tested on"
                )
                hint = "limit how many rows it may drop: require excluded <= …"
                self.table.notes[note("model-picks-rows", message, hint, written.span)] = None
        self.table.excluded = ir.any_of(conditions)

    def reads_output(self, expr: Node) -> bool:
        return not self.output_columns().isdisjoint(column.index for column in expr.find(ir.Column))

    def slice(self, written: ir.Written, model: Model) -> ir.Condition:
        table = self.table
        condition: ir.Condition = self.bound(written.condition, model)
        unknown = table.query(ir.IsMissing(condition))

        def verify() -> Iterator[Diagnostic]:
            if rows := table.counter.total(unknown):
                names = dict.fromkeys(
                    as_written(table.name_of(each.index)) for each in condition.find(ir.Column)
                )
                lacking = listing(names, last="or")
                message = (
                    f"{counted(rows, 'row')} fell outside `{written.span.words}` only because "
                    f"{lacking} is missing"
                )
                hint = (
                    f"judge them too, as in [{next(iter(names), 'x')} is missing], "
                    "or `exclude` them"
                )
                yield note("missing-values", message, hint, written.span)

        table.check(unknown, [unknown], verify)
        return condition

    def bound(self, expr: ir.RowExpr, model: Model) -> Any:
        if (expr, model) not in self._bound:
            self._bound[expr, model] = self._bind(expr, model)
        return self._bound[expr, model]

    def _bind(self, expr: ir.RowExpr, model: Model) -> ir.RowExpr:
        match expr:
            case ir.Written(condition):
                return self.bound(condition, model)  # type: ignore[no-any-return]
            case ir.Word():
                return self.words.condition(expr, model.files)
            case ir.AsLabel(ir.ColumnName() as name):
                return self._label(name, model)
            case ir.AsNumber(ir.ColumnName() as name, dates, lenient):
                if (column := self._column(name, model)) is None:
                    return model.raw_number(name.name.casefold())
                return (
                    ir.AsNumber(ir.Column(column), dates, True)
                    if lenient
                    else self.table.number(column, dates)
                )
            case ir.IsMissing(ir.ColumnName() as name):
                return self._is_missing(name, model)
            case ir.OneOf(label):
                return self._one_of(expr, self.bound(label, model))
            case ir.SameLabel(
                ir.AsLabel(ir.ColumnName() as left), ir.AsLabel(ir.ColumnName() as right)
            ):
                return self._same(left, right, model)
            case ir.Compare("==", ir.AsNumber(ir.ColumnName() as name, False), ir.Fixed(value)) if (
                self._role(name) == "prediction" and self._column(name, model) is None
            ):
                return ir.Matches(self._label(name, model), frozenset({f"{value:.15g}"}))
            case ir.Compare(
                sign,
                ir.AsNumber(ir.ColumnName() as a, False),
                ir.AsNumber(ir.ColumnName() as b, False),
            ):
                columns = [at for name in (a, b) if (at := self._column(name, model)) is not None]
                if (
                    columns[1:]
                    and not any(self.table.holds(columns))
                    and all(self.table.holds(columns, dates=True))
                ):
                    return ir.Compare(sign, *(self.table.number(at, dates=True) for at in columns))
        return expr.rebuilt(lambda part: self.bound(part, model))

    def _role(self, name: ir.ColumnName) -> str | None:
        return name.name.casefold() if not name.quoted and name.name.casefold() in _ROLES else None

    def _column(self, name: ir.ColumnName, model: Model) -> int | None:
        """None for an output that is worked out from other columns."""
        if role := self._role(name):
            return self.table.truth_column if role == "truth" else model.raw_column(role)
        return column_in(model.files, name.name, name.span)

    def _label(self, name: ir.ColumnName, model: Model) -> ir.LabelExpr:
        if (column := self._column(name, model)) is not None:
            label = ir.AsLabel(ir.Column(column))
            if self._role(name) in ("truth", "prediction"):
                self.role_labels.add(label)
            return label
        if self._role(name) == "score":
            raise SpecError(
                error(
                    "type", "a score is a number, not a label", "use bins(score, [0.5])", name.span
                )
            )
        return model.raw_label()

    def _is_missing(self, name: ir.ColumnName, model: Model) -> ir.Condition:
        column = self._column(name, model)
        if column is None and self._role(name) == "score" and (scores := model.raw_scores()):
            return ir.any_of(map(ir.IsMissing, scores))
        if column is None:
            return ir.IsMissing(
                model.raw_number("score") if self._role(name) == "score" else model.raw_label()
            )
        self.tested_for_missing.add(column)
        return ir.IsMissing(self._read_as.get(column, ir.AsLabel(ir.Column(column))))

    def _same(self, left: ir.ColumnName, right: ir.ColumnName, model: Model) -> ir.Condition:
        try:
            labels = self._label(left, model), self._label(right, model)
        except HeaderError as problem:
            first = problem.diagnostics[0]
            if (
                first.code == "missing-column"
                and first.column == error("", "", None, right.span).column
            ):
                hint = f"a value needs quotes: {quoted(right.name)}; otherwise {first.hint}"
                raise HeaderError(first._replace(hint=hint)) from None
            raise
        of_roles = self._role(left) or self._role(right)
        return ir.SameLabel(*labels, self.table.role_matching if of_roles else LOOSELY)

    def _one_of(self, written: ir.OneOf, label: ir.LabelExpr) -> ir.Condition:
        table = self.table
        is_role = label in self.role_labels or label in table.class_labels
        matching = table.role_matching if is_role else LOOSELY
        texts = {matching.key(text): text for text in written.texts}
        condition = ir.Matches(label, frozenset(texts), matching)
        if not isinstance(label, ir.AsLabel):
            return condition
        many = len(texts) > 1
        seen = Query(
            condition,
            (ir.Among(label, condition.keys, matching),) if many else (),
            times=table.times,
        )

        def verify() -> Iterator[Diagnostic]:
            found = table.counter[seen].as_dict()
            present = (
                {matching.key(value) for (value,) in found} if many else set(texts if found else ())
            )
            # A date also matches other spellings of its day.
            absent = [
                text
                for key, text in texts.items()
                if key not in present and not re.match(r"\d{4}[-/.年]\d+[-/.月]", key)
            ]
            if absent:
                yield self.unknown_value(label, absent, written.span)

        table.check(written, [seen], verify)
        return condition

    def unknown_value(self, label: ir.LabelExpr, absent: list[str], at: Any) -> Diagnostic:
        values = [
            value
            for value in self.table.counter.first_values([label]).labels(label).values
            if value
        ]
        close = nearest(absent[0], values[:2000])
        hint = (
            f"did you mean {quoted(close[0])}?"
            if close
            else f"it holds {listing(map(quoted, sorted(set(values))), 6)}"
        )
        column = self.table.described(next(label.find(ir.Column)).index)
        return note(
            "unknown-value", f"{listing(map(quoted, absent))} never occurs in {column}", hint, at
        )

    def check_units(self) -> None:
        models = [model for model in self.usable_models() if "unit" in model.settings]
        for model in models:
            units = models[0].settings.value("unit"), model.settings.value("unit")
            if units[0] != units[1]:
                message = f"{models[0].name} is in {units[0]}, but {model.name} is in {units[1]}"
                hint = "convert one file, so that both are in the same unit"
                raise HeaderError(error("unit-differs", message, hint, model.settings.span("unit")))
