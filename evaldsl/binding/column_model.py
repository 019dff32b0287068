"""A model whose outputs are columns of a file."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property

import numpy as np

from evaldsl.base.diagnostics import Diagnostic, SpecError, error, quoted
from evaldsl.binding.columns import File, HeaderError
from evaldsl.binding.guards import Guard
from evaldsl.binding.models import Model, remembered
from evaldsl.binding.score_columns import ScoreColumns, score_columns
from evaldsl.binding.table import DataTable
from evaldsl.data.roles import is_confidence
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Largest
from evaldsl.ir.spec import Settings

_ROUNDING = 0.005  # two copies of one score may be saved with different digits


class ColumnModel(Model):
    def __init__(
        self,
        name: str,
        table: DataTable,
        settings: Settings,
        threshold: ir.NumberExpr | None,
        file: File,
        declared: bool = False,
        by_name: bool = True,
    ) -> None:
        """Without `by_name` it has only the columns that it sets; the rest are the candidate's."""
        super().__init__(name, table, settings, threshold)
        self.file, self._declared, self._by_name = file, declared, by_name
        self._scored: str | None = None

    @property
    def files(self) -> list[File]:
        return list(dict.fromkeys([self.file, *self.table.inputs.shared]))

    @remembered
    def column(self, role: str) -> int | None:
        if role not in self.settings and not self._by_name:
            return None
        taken = self._not_outputs()
        column = self.file.role(role, self.settings, taken | self.table.set_outputs(self.file))
        # Models may share a score and differ in threshold. Sharing a prediction makes them one.
        if column is None and role == "score":
            own = self.column("prediction") if "prediction" in self.settings else None
            column = self.file.role(
                role, self.settings, taken | {own} if own is not None else taken
            )
        if column is not None:
            self.table.same_column(role, column)
        return column

    def _not_outputs(self) -> set[int]:
        names = [
            self.settings.value(key)
            for key in ("weight", "count", "subject")
            if key in self.settings
        ]
        if "truth" in self.settings and self.file is self.table.truth_file:
            names.append(self.settings.value("truth"))
        return {at for name in names if (at := self.file.find(name, None)) is not None}

    def _required(self, role: str) -> int:
        column = self.column(role)
        if column is None and not self._by_name:
            hint = (
                f'add `{role} = "COLUMN"` in its braces; it takes none of the candidate\'s columns'
            )
            raise HeaderError(error("missing-column", f"the model {self.name} has no {role}", hint))
        if column is None:
            lack = self.file.lacks(role, self.name if self._declared else None)
            # Columns named after the classes could still supply it, and later rows may add classes.
            (problem,) = lack.diagnostics
            if all(map(self.file.has, "01")):
                hint = f'{problem.hint}; if "0", "1", … hold the scores, add `scores = "{{class}}"`'
                problem = problem._replace(fix=hint)
            raise SpecError(problem)
        self.facts[role] = self.table.described(column)
        return column

    def raw_column(self, role: str) -> int | None:
        if role == "prediction" and self.threshold is not None:
            return None
        if self.column(role) is None or (role == "score" and self._prefers_class_scores()):
            return None
        return self._required(role)

    def _prefers_class_scores(self) -> bool:
        return "scores" in self.settings and "score" not in self.settings

    def output_columns(self) -> set[int]:
        found = set()
        for role in ("prediction", "score"):
            with suppress(SpecError):
                found.add(self.column(role))
            found.update(
                self.file.named_like(role) if role not in self.settings and self._by_name else ()
            )
        if (per_class := self.__dict__.get("_per_class")) is not None:
            found.update(per_class.columns.values())
        return {column for column in found if column is not None}

    def _refuse_borrowed_prediction(self) -> None:
        taken = self.file.named_like("prediction")
        if taken and self._by_name and self.column("prediction") is None:
            if self.column("score") in taken:
                return
            message = (
                f"only {quoted(self.file.name_of(taken[0]))} in {self.file.name} is named like a "
                f"prediction, and the spec has another use for it, so {self.name} has none"
            )
            hint = f'add `prediction = "COLUMN"`{self._place}'
            raise SpecError(error("missing-column", message, hint))

    @property
    def _place(self) -> str:
        return f" in the braces of model {self.name}" if self._declared else ""

    def predicted_number(self) -> ir.NumberExpr:
        self._refuse_borrowed_prediction()
        return self.table.needed_number(self._required("prediction"), "prediction", finite=True)

    def _own_label(self, about: str | None) -> ir.LabelExpr:
        table = self.table
        if self.column("prediction") is None:
            if "score" not in self.settings and (scores := self.class_scores()):
                self.facts["prediction"] = "the class with the highest score"
                return ir.Highest(tuple(scores.values()), tuple(scores))
            self._refuse_borrowed_prediction()
            if self._per_class and len(self.labels) > 2:
                self.scores()
            if self.column("score") is not None or self._per_class:
                raise self._needs_threshold()
        column = self._required("prediction")
        label = table.needed_label(column, "prediction")
        values, classes = table.values_query(label), table.classes
        table.check(
            label,
            [values],
            lambda: classes.doubts_about_predictions(
                table.rows_by_value(values), table.described(column)
            ),
        )
        return label

    def _needs_threshold(self) -> SpecError:
        place = self._place
        hint = (
            f"add `threshold = 0.5`{place}, or choose one: "
            '`threshold = maximize F1 on "validation.csv"`'
        )
        if (column := self.column("score")) is not None:
            number = ir.AsNumber(ir.Column(column))
            if np.isin(self.table.counter.first_values([number]).numbers(number), (0, 1)).all():
                name = quoted(self.table.name_of(column))
                hint = (
                    f"{name} holds only 0 and 1; if those are predictions, "
                    f"add `prediction = {name}`{place}"
                )
        message = (
            f"{self.file.name} has scores but no predictions, and there is no default `threshold`"
        )
        return SpecError(error("missing-setting", message, hint))

    @cached_property
    def _per_class(self) -> ScoreColumns | None:
        if "scores" not in self.settings and (not self._by_name or "score" in self.settings):
            return None
        taken = {self.table.truth_column, *self._not_outputs(), *self.table.set_outputs(self.file)}
        return score_columns(self.file, self.table, self.settings, taken)

    @remembered
    def class_scores(self) -> Mapping[str, ir.NumberExpr] | None:
        found = self._per_class
        if found is None or not found.whole:
            return None
        self.facts["scores"] = f"columns {quoted(found.pattern)}"
        return {label: self.table.needed_number(at, "score") for label, at in found.columns.items()}

    @remembered
    def score(self, label: str) -> ir.NumberExpr:
        score = super().score(label)
        classes = self.table.classes
        by_name = not any(key in self.settings for key in ("score", "scores"))
        is_binary = len(self.labels) == 2 and classes.has_positive
        if by_name and is_binary and (each := self.class_scores()):
            for column in self.file.named_like("score"):
                self._insist_on_one_score(column, each[classes.positive])
        return score

    def _insist_on_one_score(self, named: int, of_class: ir.NumberExpr) -> None:
        table, other = self.table, next(of_class.find(ir.Column)).index
        names = [quoted(table.name_of(at)) for at in (named, other)]
        message = f"{names[0]} and {names[1]} could each be the score, and they differ {{rows}}"
        hint = f"add `score = {names[0]}` or `score = {names[1]}`"
        differ = ir.holds(abs(ir.AsNumber(ir.Column(named)) - of_class), ">", _ROUNDING)
        table.guard(Guard(differ, named, "ambiguous-column", message, hint))

    def lone_score(self, label: str) -> tuple[str, ir.NumberExpr]:
        classes = self.table.classes
        if self._per_class and (self._prefers_class_scores() or self.column("score") is None):
            columns = self._per_class.columns
            scored = label if label in columns else next(iter(columns))
            self.facts["score"] = f"{self.table.described(columns[scored])}, for {scored}"
            return scored, self.table.needed_number(columns[scored], "score")
        column = self._required("score")
        # With no `positive`, the score is for the one class that the spec asks about.
        if not classes.has_positive and self._scored in (None, label):
            self._scored = label
        else:
            self._scored = classes.positive
        score = self.table.needed_number(column, "score")
        if "score" not in self.settings or is_confidence(self.table.name_of(column)):
            self._doubt_confidence(score, column, self._scored)
        return self._scored, score

    def _doubt_confidence(self, score: ir.AsNumber, column: int, scored: str) -> None:
        """A score of the positive class is lower on cleared rows than on flagged ones."""
        table = self.table
        predictions = (
            [self.column("prediction")]
            if "prediction" in self.settings
            else self.file.named_like("prediction")
        )
        if len(predictions) != 1 or predictions[0] is None or not self._by_name:
            return
        flagged = self.is_label(ir.AsLabel(ir.Column(predictions[0])), scored)
        least = 1 / max(len(self.labels), 2)
        others = table.query(ir.any_of([ir.holds(score, "<", least), ir.holds(score, ">", 1)]))

        def verify() -> Iterator[Diagnostic]:
            if table.counter.total(others):
                return
            ends = [
                table.query(ir.Not(flagged), (), Largest(score)),
                table.query(flagged, (), Largest(-score)),
            ]
            table.counter.fetch(ends)
            cleared, negated = (table.counter[end].as_dict().get(()) for end in ends)
            if cleared is not None and negated is not None and cleared > -negated:
                message = (
                    f"{table.described(column)} is high whichever class is predicted, "
                    "so it looks like "
                    f"the confidence in the predicted class and not a score for {quoted(scored)}"
                )
                hint = (
                    f"save the probability of {quoted(scored)} for every row, "
                    "and name that column as `score`"
                )
                yield error("ambiguous-column", message, hint)

        table.check(score, [others], verify)
