"""Rows that each have a set of items: several labels, or entities."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from evaldsl.base.diagnostics import Diagnostic, SpecError, error, quoted
from evaldsl.base.formatting import in_full
from evaldsl.binding import class_checks, output_checks, set_checks, set_doubts, truth_checks
from evaldsl.binding.checks import Check, Checks, Guard
from evaldsl.binding.column_model import ColumnModel
from evaldsl.binding.columns import HeaderError, add_setting
from evaldsl.binding.models import Combination
from evaldsl.binding.score_columns import ScoreColumns, numbers_in, pattern_of_keys
from evaldsl.binding.set_columns import columns_in, is_pattern, named
from evaldsl.binding.tasks import Task
from evaldsl.binding.truth import other_truths
from evaldsl.ir import rows as ir
from evaldsl.ir import sets
from evaldsl.ir.spec import function_of
from evaldsl.ir.terms import Measure, Use
from evaldsl.messages import Message, Text, msg
from evaldsl.metrics.classes import accuracy, error_rate
from evaldsl.metrics.parameters import THRESHOLD, point_of

if TYPE_CHECKING:
    from evaldsl.binding.models import Model

_OF_ONE_VALUE = ("calibration", "residuals")
_MOST_MEMBERS = 62  # each has a bit of an integer


class SetTask(Task):
    error_rate = "(errors / n)"

    def __init__(self, model: "Model") -> None:
        super().__init__(model)
        self.are_entities = bool(model.settings.value("entities"))
        self._columns = self.schema.set_columns
        self._overlaps: dict[ir.NumberExpr | None, sets.Overlap] = {}

    def admit(self, use: Use) -> None:
        if use.declared in (accuracy, error_rate):
            cause = msg("`{metric}` has no one meaning where a row has a set", metric=use.name)
            fix = msg(
                "use `subset_accuracy` for rows that are wholly right, `samples_jaccard` for "
                "their overlap, or `hamming_loss` for each label"
            )
            if self.are_entities:
                fix = msg("use `micro_F1`, or `subset_accuracy` for rows that are wholly right")
            raise HeaderError(error("type", cause, fix, use.span))
        of_scores = isinstance(use, Measure) and use.metric.reads == "scores"
        is_by_class = use.declared.one_class or (isinstance(use, Measure) and use.metric.averages)
        is_on_curve = point_of(use) not in (None, THRESHOLD) and not use.declared.one_class
        if (of_scores and not is_by_class) or is_on_curve or use.name in _OF_ONE_VALUE:
            raise self.no_one_class()

    def no_one_class(self) -> SpecError:
        cause = msg("this needs one class a row, and here a row has a set")
        fix = msg(
            "use a metric `for each class`, an average such as `macro_F1`, `summary` or `mistakes`"
        )
        return HeaderError(error("type", cause, fix))

    # The sets

    @property
    def truth(self) -> sets.ItemSet:
        return self._columns.truth

    @cached_property
    def true_classes(self) -> sets.ClassOf:
        return self._columns.classes_of(self.truth)

    def predicted(self, at: ir.NumberExpr | None = None) -> sets.ItemSet:
        return self.overlap(at).prediction

    def overlap(self, at: ir.NumberExpr | None = None) -> sets.Overlap:
        if at not in self._overlaps:
            _ = self.schema.classes
            self._overlaps[at] = sets.Overlap(self.truth, self._said(at), self._columns.matching)
        return self._overlaps[at]

    def _said(self, at: ir.NumberExpr | None) -> sets.ItemSet:
        model = self.model
        if (threshold := at or model.threshold) is not None:
            scores = model.scores()
            reached = (ir.holds(score, ">=", threshold) for score in scores.values())
            return sets.Flagged(tuple(scores), tuple(reached))
        if isinstance(model, ColumnModel):
            return self._written
        if not isinstance(model, Combination):
            return sets.NO_ITEMS
        if model.how == "average":
            raise model.no_threshold()
        members = tuple(each.sets.predicted() for each in model.members if each.sets)
        if len(members) > _MOST_MEMBERS:
            cause = msg("at most {most} models can be combined here", most=_MOST_MEMBERS)
            raise SpecError(error("limit", cause, msg("combine fewer")))
        least = {"any": 1, "all": len(members), "vote": len(members) // 2 + 1}[model.how]
        return sets.Agreed(members, least, self._columns.matching)

    @cached_property
    def _written(self) -> sets.ItemSet:
        """The model's own predictions, whatever a threshold makes of its scores."""
        model = self.model
        assert isinstance(model, ColumnModel)
        settings, given = model.settings, model.settings.value("prediction")
        if not is_pattern(given):
            if "scores" in model.settings and model.column("prediction") is None:
                cause = msg(
                    "{file} has scores but no predictions, and there is no default `threshold`",
                    file=model.file.name,
                )
                fix = add_setting("threshold = 0.5", model.braces)
                raise HeaderError(error("missing-setting", cause, fix))
            items = self._columns.like_truth(model.required("prediction"))
        else:
            items = self._columns.marked(model.file, given, settings, "prediction")
            self._insist_apart(columns_in(items), "prediction")
        return self._columns.relabelled(items, settings, "prediction")

    def _insist_apart(self, columns: Sequence[int], setting: str) -> None:
        if shared := sorted(set(columns) & set(columns_in(self.truth))):
            cause = msg(
                "{column} cannot be both the truth and a model's output",
                column=self.schema.described(shared[0]),
            )
            fix, at = msg("name two different columns"), self.model.settings.span(setting)
            raise HeaderError(error("ambiguous-column", cause, fix, at))

    def score_columns(self) -> ScoreColumns:
        """They are never found by name alone, since nothing here has to add up to 1."""
        model = self.model
        assert isinstance(model, ColumnModel)
        given, at = model.settings.value("scores"), model.settings.span("scores")
        if self.are_entities:
            cause = msg("entities are judged as they were predicted, and have no scores")
            fix = msg("apply the threshold before you save them")
            raise HeaderError(error("missing-column", cause, fix, at))
        if given is None:
            cause = msg("this needs a score for each label, and {model} has none", model=model.name)
            fix = add_setting('scores = "prob_{class}"', model.braces)
            raise HeaderError(error("missing-column", cause, fix))
        pattern = given if is_pattern(given) else pattern_of_keys(model.file, given)
        if pattern is None:
            from evaldsl.binding.score_cells import score_cells

            return score_cells(model.file, self.schema, model.settings)
        columns = self._columns.of_scores(model.file, pattern, model.settings)
        self._insist_apart(list(columns.values()), "scores")
        numbers = numbers_in(columns.values(), function_of(given))
        return ScoreColumns(pattern, dict(zip(columns, numbers, strict=True)), True)

    # Conditions on a row

    def holds(self, items: sets.ItemSet, label: str) -> ir.Condition:
        if isinstance(items, sets.Flagged) and label in items.labels:
            return items.conditions[items.labels.index(label)]
        return sets.Holds(items, label, self._columns.matching)

    def truly(self, label: str) -> ir.Condition:
        return self.holds(self.truth, label)

    def flagged(self, label: str, at: ir.NumberExpr | None = None) -> ir.Condition:
        return self.holds(self.predicted(at), label)

    def wrong_items(self, at: ir.NumberExpr | None = None) -> ir.NumberExpr:
        return sets.Number(self.overlap(at), "fn") + sets.Number(self.overlap(at), "fp")

    def right(self, at: ir.NumberExpr | None = None) -> ir.Condition:
        return self.same(self.truth, self.predicted(at))

    def of_role(self, role: str | None) -> sets.ItemSet:
        return self.truth if role == "truth" else self._said(None)

    def in_column(self, column: int | None) -> sets.ItemSet | None:
        """The set that this one column holds, if it is the truth's or the model's."""
        role = self.roles().get(-1 if column is None else column)
        items = role and (self.truth if role == "truth" else self._written)
        return items if items and not items.has(sets.Flagged) else None

    def size(self, items: sets.ItemSet) -> ir.NumberExpr:
        return sets.Number(self._columns.classes_of(items).overlap, "fn")

    def same(self, one: sets.ItemSet, other: sets.ItemSet) -> ir.Condition:
        overlap = sets.Overlap(one, other, self._columns.matching)
        return ir.holds(sets.Number(overlap, "fn") + sets.Number(overlap, "fp"), "==", 0)

    def is_missing(self, role: str) -> ir.Condition:
        """A text without labels is an empty set, and so is never missing."""
        items = self.of_role(role)
        cells: list[ir.RowExpr] = [*items.find(ir.AsList), *items.find(ir.AsNumber)]
        cells += (mark.label for mark in items.find(ir.Matches))
        return ir.any_of(map(ir.IsMissing, cells))

    @cached_property
    def is_bounded(self) -> bool:
        spec = self.schema.spec
        return spec.has_bounds or any(rule.confidence for rule in spec.constraints)

    def counts_rows(self, at: ir.NumberExpr | None) -> bool:
        """Bounds and sweeps need a label's rows. Otherwise one tally of items serves all labels."""
        is_swept = isinstance(at or self.model.threshold, ir.Pending)
        return not self.are_entities and (self.is_bounded or is_swept)

    # For views

    def summary(self) -> Sequence[str]:
        pooled = ("n", "micro_precision", "micro_recall", "micro_F1", "macro_F1", "weighted_F1")
        if self.are_entities:
            return (*pooled, "subset_accuracy")
        return (*pooled, "samples_F1", "subset_accuracy", "hamming_loss", "macro_AUC")

    def roles(self) -> Mapping[int, str]:
        found = dict.fromkeys(columns_in(self.truth), "truth")
        if isinstance(self.model, ColumnModel):
            with suppress(SpecError):
                found |= dict.fromkeys(columns_in(self._written), "prediction")
        return found

    def output_columns(self) -> set[int]:
        with suppress(SpecError):
            self.model.class_scores()  # once found, they are among the model's outputs
        return {at for at, role in self.roles().items() if role != "truth"}

    def _read(self, nodes: Sequence[ir.RowExpr]) -> dict[str, sets.ItemSet]:
        columns = {node.index for node in nodes if isinstance(node, ir.Column)}
        roles = {role for at, role in self.roles().items() if at in columns} if columns else ()
        found = {"truth": self.truth} if "truth" in roles else {}
        return found | ({"prediction": self._written} if "prediction" in roles else {})

    def facts(self, nodes: Sequence[ir.RowExpr]) -> Mapping[Text, Text]:
        found: dict[Text, Text] = {}
        with suppress(SpecError):
            found |= {role: self._how_read(role, each) for role, each in self._read(nodes).items()}
        threshold = self.model.threshold
        if isinstance(threshold, ir.Fixed) and threshold in nodes:
            found["prediction"] = msg(
                "each label whose score is at least {threshold}", threshold=in_full(threshold.value)
            )
        return found

    def _how_read(self, role: str, items: sets.ItemSet) -> Message:
        column = self._described(role, items)
        match sets.as_written(items):
            case sets.Indicated():
                return msg("{column}, as a 0 or 1 for each class", column=column)
            case sets.Tagged() | sets.Spans():
                return msg("the entities in {column}", column=column)
        return msg("the labels in {column}", column=column)

    def _described(self, role: str, items: sets.ItemSet) -> Message:
        if isinstance(sets.as_written(items), sets.Flagged):
            settings = self.schema.settings if role == "truth" else self.model.settings
            return msg("columns {pattern}", pattern=quoted(settings.value(role)))
        return self.schema.described(columns_in(items)[0])

    # Checks

    def checks(self, nodes: Sequence[ir.RowExpr]) -> Checks:
        read = {}
        with suppress(SpecError):  # whatever needs the truth has told that it is lacking
            read = self._read(nodes)
        if "truth" in read:
            yield from self._of_truth
        if "prediction" in read:
            yield from self._of_prediction
        for items in nodes:
            match items:
                case sets.Flagged(_, (ir.Compare(_, _, ir.Fixed(threshold)), *_)):
                    scores = [each.left for each in items.find(ir.Compare)]
                    highest = ir.calculate("max", *scores)
                    yield from output_checks.of_threshold(self.model, highest, threshold)

    @cached_property
    def _of_truth(self) -> list[Check | Guard]:
        schema, truth = self.schema, self.truth
        found = list(set_checks.of_cells(schema, truth, "truth"))
        with suppress(SpecError):
            classes, column = schema.classes, self._described("truth", truth)
            found.append(Check((), lambda: class_checks.of_truth(classes, column)))
            found.append(Check((), lambda: set_doubts.of_truth(schema, truth, column)))
            for other in self._other_truths():
                same = self.same(truth, other)
                found.append(truth_checks.same_truth(schema, columns_in(other)[0], same))
        return found

    def _other_truths(self) -> Iterator[sets.ItemSet]:
        schema, truth, columns = self.schema, sets.as_written(self.truth), self._columns
        if not isinstance(truth, sets.Flagged):
            others = other_truths(schema.spec, schema.inputs, schema.truth_column)
            for column, settings in others.items():
                yield columns.relabelled(columns.like_truth(column), settings, "truth")
            return
        pattern, model = schema.settings.value("truth"), self.model
        outputs = (model.settings.value(key) for key in ("prediction", "scores"))
        if isinstance(model, ColumnModel) and model.file is not schema.truth_file:
            has_all = all(model.file.has(named(pattern, label)) for label in truth.labels)
            if has_all and pattern not in outputs:
                marks = columns.marked(model.file, pattern, model.settings, "truth")
                yield columns.relabelled(marks, model.settings, "truth")

    @cached_property
    def _of_prediction(self) -> list[Check | Guard]:
        schema, items = self.schema, self._written
        found = list(set_checks.of_cells(schema, items, "prediction"))
        written, truth = sets.as_written(items), sets.as_written(self.truth)
        if isinstance(written, sets.Tagged) and isinstance(truth, sets.Tagged):
            found.append(set_checks.equally_long(schema, truth, written))

        def verify() -> Iterator[Diagnostic]:
            column, said = self._described("prediction", items), self._columns.spellings(items)
            said.pop(sets.name_of_blanks(items) or "", None)
            return set_doubts.of_predicted(schema.classes, said, column)

        if not isinstance(written, sets.Flagged | sets.Indicated):
            found.append(Check([self._columns.spellings_query(items)], verify))
        return found
