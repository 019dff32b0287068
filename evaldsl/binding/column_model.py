"""A model whose outputs are columns of a file."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

import numpy as np

from evaldsl.base.diagnostics import SpecError, error, quoted
from evaldsl.base.nodes import find_all
from evaldsl.binding.columns import ROLE_NOUNS, File, HeaderError, add_setting, column_key, naming
from evaldsl.binding.models import Model, cached
from evaldsl.binding.relabelling import class_cell
from evaldsl.binding.schema import Schema
from evaldsl.binding.score_columns import ScoreColumns, numbers_in, score_columns
from evaldsl.data.roles import VECTOR_NAMES
from evaldsl.ir import rows as ir
from evaldsl.ir.spec import Settings, function_of
from evaldsl.messages import Message, msg


class ColumnModel(Model):
    def __init__(
        self,
        name: str,
        schema: Schema,
        settings: Settings,
        threshold: ir.NumberExpr | None,
        file: File,
        declared: bool = False,
        by_name: bool = True,
    ) -> None:
        """Without `by_name` it has only the columns that it sets; the rest are the candidate's."""
        super().__init__(name, schema, settings, threshold)
        self.file, self.finds_by_name = file, by_name
        self.braces = name if declared else None
        self.scored: str | None = None  # the class that its only score was taken for

    @property
    def files(self) -> list[File]:
        return list(dict.fromkeys([self.file, *self.schema.inputs.shared]))

    @cached
    def column(self, role: str) -> int | None:
        if role not in self.settings and not self.finds_by_name:
            return None
        taken = self._not_outputs() | self._class_scores_named_like(role)
        column = self.file.role(role, self.settings, taken | self.schema.set_outputs(self.file))
        # Models may share a score and differ in threshold. Sharing a prediction makes them one.
        if column is None and role == "score":
            own = self.column("prediction") if "prediction" in self.settings else None
            column = self.file.role(
                role, self.settings, taken | {own} if own is not None else taken
            )
        if column is not None and self.schema.is_truth(column):
            cause = msg(
                "{column} cannot be both the truth and {role}",
                column=self.schema.described(column),
                role=ROLE_NOUNS[role],
            )
            fix, at = msg("name two different columns"), self.schema.settings.span(role)
            raise HeaderError(error("ambiguous-column", cause, fix, at))
        return column

    def _class_scores_named_like(self, role: str) -> set[int]:
        named = self.file.named_like(role)
        given = column_key(self.settings.value("scores", ""))
        return {at for at in named if column_key(self.file.name_of(at)) == given}

    def _not_outputs(self) -> set[int]:
        names = [
            self.settings.value(key)
            for key in ("weight", "count", "subject")
            if key in self.settings
        ]
        if "truth" in self.settings and self.file is self.schema.truth_file:
            names.append(self.settings.value("truth"))
        return {at for name in names if (at := self.file.find(name, None)) is not None}

    def required(self, role: str) -> int:
        if (column := self.column(role)) is not None:
            return column
        if not self.finds_by_name:
            cause = (
                msg("the model {model} has no score", model=self.name)
                if role == "score"
                else msg("the model {model} has no prediction", model=self.name)
            )
            fix = msg(
                'add `{role} = "COLUMN"` in its braces; it takes none of the candidate\'s columns',
                role=role,
            )
            raise HeaderError(error("missing-column", cause, fix))
        (problem,) = self.file.lacks(role, self.braces).diagnostics
        if all(map(self.file.has, "01")):
            fix = msg(
                '{fix}; if "0", "1", … hold the scores, add `scores = "{{class}}"`', fix=problem.fix
            )
            problem = problem._replace(fix=fix)
        elif name := next(filter(self._has_vectors, VECTOR_NAMES), None):
            line = f"softmax({quoted(name)})" if name == "logits" else quoted(name)
            fix = msg(
                "if {name} holds a score for each class, {fix}",
                name=quoted(name),
                fix=add_setting(f"scores = {line}", self.braces),
            )
            problem = problem._replace(fix=fix)
        # No `HeaderError`: columns named after the classes could supply it, and rows add classes.
        raise SpecError(problem)

    def _has_vectors(self, name: str) -> bool:
        return self.file.has(name) or self.file.has(f"{name}.values")

    def role_column(self, role: str) -> int | None:
        if role == "prediction" and self.threshold is not None:
            return None
        column = self.column(role)
        is_worked_out = self._prefers_class_scores() or function_of(self.settings.value("score"))
        return None if role == "score" and is_worked_out else column

    def _score_in(self, column: int) -> ir.AsNumber:
        return numbers_in([column], function_of(self.settings.value("score")))[0]

    def _prefers_class_scores(self) -> bool:
        return "scores" in self.settings and "score" not in self.settings

    def output_columns(self) -> set[int]:
        found: set[int | None] = set()
        with suppress(SpecError):
            found.update(self.task.output_columns() if self.task else ())
        for role in ("prediction", "score"):
            with suppress(SpecError):
                found.add(self.column(role))
            if role not in self.settings and self.finds_by_name:
                found.update(self.file.named_like(role))
        if of_classes := self.known_class_columns:
            found.update(at.index for at in find_all(of_classes.numbers.values(), ir.Column))
        return {column for column in found if column is not None}

    @cached
    def roles(self, of_numbers: bool) -> dict[ir.RowExpr, str]:
        """The role of each cell that it may read. `of_numbers` says that the truth is a number."""
        found: dict[ir.RowExpr, str] = {}
        if of_classes := self.known_class_columns:
            role = "scores" if of_classes.whole else "score"
            found |= dict.fromkeys(of_classes.numbers.values(), role)
        with suppress(SpecError):
            if (column := self.column("score")) is not None:
                found.setdefault(self._score_in(column), "score")
        with suppress(SpecError):
            if (column := self.column("prediction")) is not None:
                found[class_cell(column, self.settings, "prediction")] = "prediction"
                if of_numbers or ir.AsNumber(ir.Column(column)) not in found:
                    found[ir.AsNumber(ir.Column(column))] = "prediction"
        return found

    # Predictions

    def predicted_cell(self) -> ir.AsLabel | None:
        with suppress(SpecError):
            if (column := self.column("prediction")) is not None:
                return class_cell(column, self.settings, "prediction")
        return None

    def predicted_number(self) -> ir.NumberExpr:
        self._refuse_borrowed_prediction()
        return ir.AsNumber(ir.Column(self.required("prediction")))

    def _own_label(self, about: str | None) -> ir.LabelExpr:
        if self.column("prediction") is None:
            if "score" not in self.settings and (scores := self.class_scores()):
                return ir.Highest(tuple(scores.values()), tuple(scores))
            self._refuse_borrowed_prediction()
            if self._class_columns and len(self.labels) > 2:
                self.scores()
            if self.column("score") is not None or self._class_columns:
                cause = msg(
                    "{file} has scores but no predictions, and there is no default `threshold`",
                    file=self.file.name,
                )
                raise SpecError(error("missing-setting", cause, self._how_to_predict()))
        return class_cell(self.required("prediction"), self.settings, "prediction")

    def _refuse_borrowed_prediction(self) -> None:
        taken = self.file.named_like("prediction")
        if not taken or not self.finds_by_name or self.column("prediction") is not None:
            return
        if self.column("score") not in taken:
            cause = msg(
                "only {name} in {file} is named like a prediction, "
                "and the spec has another use for it, so {model} has none",
                name=quoted(self.file.name_of(taken[0])),
                file=self.file.name,
                model=self.name,
            )
            fix = add_setting(naming("prediction"), self.braces)
            raise SpecError(error("missing-column", cause, fix))

    def _how_to_predict(self) -> Message:
        if (column := self.column("score")) is not None:
            number = ir.AsNumber(ir.Column(column))
            if np.isin(self.schema.counter.first_values([number]).numbers(number), (0, 1)).all():
                name = quoted(self.schema.name_of(column))
                return msg(
                    "{name} holds only 0 and 1; if those are predictions, {fix}",
                    name=name,
                    fix=add_setting(f"prediction = {name}", self.braces),
                )
        return msg(
            '{fix}, or choose one: `threshold = maximize F1 on "validation.csv"`',
            fix=add_setting("threshold = 0.5", self.braces),
        )

    # Scores

    @cached_property
    def _class_columns(self) -> ScoreColumns | None:
        schema, settings = self.schema, self.settings
        if self.sets:
            return self.sets.score_columns()
        if "scores" not in settings and (not self.finds_by_name or "score" in settings):
            return None
        taken = {schema.truth_column, *self._not_outputs(), *schema.set_outputs(self.file)}
        return score_columns(self.file, schema, settings, taken)

    @property
    def known_class_columns(self) -> ScoreColumns | None:
        """Finding them takes the classes, which a regression lacks, so this does not look."""
        return self.__dict__.get("_class_columns")

    @cached
    def class_scores(self) -> Mapping[str, ir.AsNumber] | None:
        found = self._class_columns
        return found.numbers if found and found.whole else None

    def lone_score(self, label: str) -> tuple[str, ir.NumberExpr]:
        classes = self.schema.classes
        if self._class_columns and (self._prefers_class_scores() or self.column("score") is None):
            numbers = self._class_columns.numbers
            scored = label if label in numbers else next(iter(numbers))
            return scored, numbers[scored]
        column = self.required("score")
        # With no `positive`, the score is for the one class that the spec asks about.
        is_only = not classes.has_positive and self.scored in (None, label)
        self.scored = label if is_only else classes.positive
        return self.scored, self._score_in(column)
