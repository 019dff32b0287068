"""Gives the names of a spec their meaning in the data."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from evaldsl.base.diagnostics import Diagnostic, SpecError, counted, error, note, placed
from evaldsl.base.nodes import Node, find_all
from evaldsl.binding.column_model import ColumnModel
from evaldsl.binding.columns import HeaderError, as_written, column_in
from evaldsl.binding.inputs import OUTPUTS, Inputs, settings_of
from evaldsl.binding.models import Combination, Majority, Model
from evaldsl.binding.row_binder import RowBinder, together
from evaldsl.binding.table import DataTable
from evaldsl.binding.words import Words
from evaldsl.counting.counter import Counter
from evaldsl.ir import rows as ir
from evaldsl.ir.spec import Choice, ModelSpec, Settings, Spec
from evaldsl.ir.terms import CANDIDATE, MAJORITY
from evaldsl.messages import listing

Thresholds = Mapping[Choice, ir.NumberExpr]
_OF_A_FILE = ("id", "pair", "missing", "encoding", "delimiter", "sheet")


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
        self._inputs, self._chosen, self._name = inputs, chosen, name
        self.models: dict[str, Model] = {}
        rows = RowBinder(self.table, lambda: self.words, read_as)
        self.bound, self.unknown_value = rows.bound, rows.unknown_value
        self.tested_for_missing, self.role_labels = rows.tested_for_missing, rows.role_labels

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
        _insist_it_needs_no_file(declared)
        by_name = not any(output in declared.settings for output in OUTPUTS)
        return ColumnModel(
            declared.name, table, settings, threshold, self._inputs.data, True, by_name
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
        yield from self._peers

    @cached_property
    def _peers(self) -> list[Model]:
        settings = self.spec.settings
        return [
            ColumnModel(file.name, self.table, settings, self._threshold(settings), file)
            for file in self._inputs.peers
        ]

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
        conditions, problems = [], []
        for written in self.spec.exclusions:
            try:
                conditions += self._exclusion(written)
            except SpecError as problem:
                found = (e if e.line else placed(e, written.span) for e in problem.diagnostics)
                problems.append(type(problem)(*found))
        if problems:
            raise together(problems)
        self.table.excluded = ir.any_of(conditions)

    def _exclusion(self, written: ir.Written) -> list[ir.Condition]:
        """The condition for each model that has what it reads."""
        found, problems = [], []
        for model in self.usable_models():
            try:
                found.append(self.bound(written.condition, model))
            except SpecError as problem:
                problems.append(problem)
        if not found:
            raise problems[0]
        if any(condition.has(ir.Pending) for condition in found):
            message = (
                "this `exclude` reads the prediction, which depends on the threshold being chosen"
            )
            raise SpecError(error("type", message, "exclude by `score` instead", written.span))
        if any(self.reads_output(condition) for condition in found):
            message = (
                "this `exclude` reads the model's output, so the model chooses what it is tested on"
            )
            hint = "limit how many rows it may drop: require excluded <= …"
            self.table.notes[note("model-picks-rows", message, hint, written.span)] = None
        return found

    def reads_output(self, expr: Node) -> bool:
        return not self.output_columns().isdisjoint(column.index for column in expr.find(ir.Column))

    def slice(self, parts: Sequence[ir.Written], model: Model) -> ir.Condition:
        """The rows that meet every part."""
        conditions, problems = [], []
        for written in parts:
            try:
                conditions.append(self.bound(written.condition, model))
            except SpecError as problem:
                problems.append(problem)
        if problems:
            raise together(problems)
        whole = ir.all_of(conditions)
        for written, condition in zip(parts, conditions, strict=True):
            self._watch_missing(written, condition, whole)
        return whole

    def _watch_missing(
        self, written: ir.Written, condition: ir.Condition, whole: ir.Condition
    ) -> None:
        table = self.table
        unknown = table.query(ir.all_of(map(ir.IsMissing, (condition, whole))))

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

    def check_named_columns(self) -> None:
        """A misspelt setting is a mistake even where no metric comes to use it."""
        settings = self.spec.settings
        for key in (key for key in ("weight", "subject") if key in settings):
            column_in(self._inputs.shared, settings.value(key), settings.span(key))
        if not self._inputs.files[1:] and not self.spec.judged and "id" in settings:
            self._inputs.data.ids(settings)

    def check_units(self) -> None:
        models = [model for model in self.usable_models() if "unit" in model.settings]
        for model in models:
            units = models[0].settings.value("unit"), model.settings.value("unit")
            if units[0] != units[1]:
                message = f"{models[0].name} is in {units[0]}, but {model.name} is in {units[1]}"
                hint = "convert one file, so that both are in the same unit"
                raise HeaderError(error("unit-differs", message, hint, model.settings.span("unit")))


def _insist_it_needs_no_file(model: ModelSpec) -> None:
    name = model.name
    if model.file is not None:
        message = f"the model {name} has a file of its own, which holds no validation rows"
        raise HeaderError(error("type", message, "choose by a number in its place", model.span))
    hint = f'give it with --model {name}=FILE, or write model {name} = "FILE"'
    if not any(key in model.settings for key in (*OUTPUTS, "threshold")):
        message = f"the model {name} has no file"
        raise HeaderError(error("missing-setting", message, hint, model.span))
    # Ignoring `sheet = "old"` would quietly compare the candidate with itself.
    for key in (key for key in _OF_A_FILE if key in model.settings):
        message = f"`{key}` says how to read a file, but the model {name} has none of its own"
        raise HeaderError(error("missing-setting", message, hint, model.settings.span(key)))
