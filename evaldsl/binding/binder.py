"""Gives the names of a spec their meaning in the data."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from evaldsl.base.diagnostics import SpecError, error, placed
from evaldsl.base.nodes import Node, find_all
from evaldsl.binding.column_model import ColumnModel
from evaldsl.binding.columns import OUTPUTS, HeaderError
from evaldsl.binding.inputs import settings_of
from evaldsl.binding.models import Combination, Majority, Model
from evaldsl.binding.row_binder import RowBinder, together
from evaldsl.binding.schema import Schema
from evaldsl.binding.words import Words
from evaldsl.data.source import ReadOptions
from evaldsl.ir import rows as ir
from evaldsl.ir.spec import Choice, ModelSpec, Settings
from evaldsl.ir.terms import CANDIDATE, MAJORITY
from evaldsl.messages import msg

Thresholds = Mapping[Choice, ir.NumberExpr]
_OF_A_FILE = ("id", "pair", *ReadOptions._fields)


class Binder:
    """Finds models and columns, and caches them. What a run needs of them is the planner's job."""

    def __init__(
        self,
        schema: Schema,
        chosen: Thresholds,
        numbers: Mapping[int, ir.AsNumber],
        name: str = CANDIDATE,
    ) -> None:
        """`name` is the candidate's. `numbers` is as for `RowBinder`."""
        self.schema, self.spec, self._inputs = schema, schema.spec, schema.inputs
        self._chosen, self._numbers, self._name = chosen, numbers, name
        self.models: dict[str, Model] = {}
        self.rows = RowBinder(schema, lambda: self._words, numbers, self.usable_models, self.model)

    # Models

    def model(self, key: str) -> Model:
        if key not in self.models:
            self.models[key] = self.new_model(key)
        return self.models[key]

    def new_model(self, key: str, threshold: ir.NumberExpr | None = None) -> Model:
        spec, schema, inputs = self.spec, self.schema, self._inputs
        if key not in spec.models:
            if key == MAJORITY:
                return Majority(MAJORITY, schema, spec.settings)
            threshold = threshold or self._threshold(spec.settings)
            return ColumnModel(self._name, schema, spec.settings, threshold, inputs.data)
        declared = spec.models[key]
        name, settings = declared.name, settings_of(declared, spec)
        threshold = threshold or self._threshold(settings)
        if declared.combination:
            members = [self.model(member) for member in declared.members]
            return Combination(name, schema, settings, threshold, declared.combination, members)
        if key in inputs.of_model:
            return ColumnModel(name, schema, settings, threshold, inputs.of_model[key], True)
        _insist_it_needs_no_file(declared, spec.settings)
        by_name = not any(output in declared.settings for output in (*OUTPUTS, "correct"))
        return ColumnModel(name, schema, settings, threshold, inputs.data, True, by_name)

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
            ColumnModel(file.name, self.schema, settings, self._threshold(settings), file)
            for file in self._inputs.peers
        ]

    def check_units(self) -> None:
        models = [model for model in self.usable_models() if "unit" in model.settings]
        for model in models:
            units = models[0].settings.value("unit"), model.settings.value("unit")
            if units[0] != units[1]:
                cause = msg(
                    "{one} is in {unit}, but {other} is in {other_unit}",
                    one=models[0].name,
                    unit=units[0],
                    other=model.name,
                    other_unit=units[1],
                )
                fix = msg("convert one file, so that both are in the same unit")
                raise HeaderError(error("unit-differs", cause, fix, model.settings.span("unit")))

    # Columns

    def output_columns(self) -> set[int]:
        return set().union(*(model.output_columns() for model in self.usable_models()))

    def reads_output(self, *exprs: Node) -> bool:
        columns = (column.index for column in find_all(exprs, ir.Column))
        return not self.output_columns().isdisjoint(columns)

    @cached_property
    def role_columns(self) -> set[int]:
        columns = self.output_columns()
        for model in self.usable_models():
            with suppress(SpecError):
                columns.update(model.task.roles() if model.task else ())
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

    def check_named_columns(self) -> None:
        """A misspelt setting is a mistake even where no metric comes to use it."""
        for key in ("weight", "subject"):
            self.schema.setting_column(key)
        _ = self.schema.image_columns
        if not self._inputs.files[1:] and not self.spec.judged and "id" in self.spec.settings:
            self._inputs.data.ids(self.spec.settings)

    @cached_property
    def _words(self) -> Words:
        roots = (*self.spec.exclusions, *self.spec.rules, *self.spec.shows, *self.spec.choices)
        return Words(self.schema, find_all(roots, ir.Word), self.role_columns, self.spec.slices)

    # Exclusions

    def exclusions(self) -> dict[tuple[ir.Written, Model], ir.Condition]:
        """Each `exclude`, for each model that has what it reads."""
        found: dict[tuple[ir.Written, Model], ir.Condition] = {}
        problems = []
        for written in self.spec.exclusions:
            try:
                found |= self._exclusion(written)
            except SpecError as problem:
                at_it = (e if e.line else placed(e, written.span) for e in problem.diagnostics)
                problems.append(type(problem)(*at_it))
        if problems:
            raise together(problems)
        return found

    def _exclusion(self, written: ir.Written) -> dict[tuple[ir.Written, Model], ir.Condition]:
        found, problems = {}, []
        for model in self.usable_models():
            try:
                found[written, model] = self.rows.bound(written, model)
            except SpecError as problem:
                problems.append(problem)
        if not found:
            raise problems[0]
        if any(condition.has(ir.Pending) for condition in found.values()):
            cause = msg(
                "this `exclude` reads the prediction, which depends on the threshold being chosen"
            )
            raise SpecError(error("type", cause, msg("exclude by `score` instead"), written.span))
        return found

    def after_exclusions(self) -> "Binder":
        """A binder for the rows that are left. Leaving rows out can change the classes."""
        if not self.spec.exclusions:
            return self
        excluded = ir.any_of(self.exclusions().values())
        schema = Schema(self.spec, self._inputs, self.schema.counter, excluded)
        return Binder(schema, self._chosen, self._numbers, self._name)


def _insist_it_needs_no_file(model: ModelSpec, shared: Settings) -> None:
    name = model.name
    if model.file is not None:
        cause = msg(
            "the model {model} has a file of its own, which holds no validation rows", model=name
        )
        raise HeaderError(error("type", cause, msg("choose by a number in its place"), model.span))
    fix = msg('give it with --model {model}=FILE, or write model {model} = "FILE"', model=name)
    own = ("correct",) if "correct" in shared else (*OUTPUTS, "threshold", "correct")
    if not any(key in model.settings for key in own):
        cause = msg("the model {model} has no file", model=name)
        raise HeaderError(error("missing-setting", cause, fix, model.span))
    # Ignoring `sheet = "old"` would quietly compare the candidate with itself.
    for key in (key for key in _OF_A_FILE if key in model.settings):
        cause = msg(
            "`{setting}` says how to read a file, but the model {model} has none of its own",
            setting=key,
            model=name,
        )
        raise HeaderError(error("missing-setting", cause, fix, model.settings.span(key)))
