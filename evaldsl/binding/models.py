"""A model's outputs, as values of a row."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from evaldsl.base.diagnostics import SpecError, error, quoted
from evaldsl.base.labels import Matching
from evaldsl.binding.columns import File, naming
from evaldsl.binding.schema import Schema
from evaldsl.binding.tasks import Task, task_of
from evaldsl.ir import rows as ir
from evaldsl.ir.spec import Settings
from evaldsl.messages import Message, listing, msg

if TYPE_CHECKING:
    from evaldsl.binding.tasks.sets import SetTask

Method = TypeVar("Method", bound=Callable[..., Any])
Output = Literal["classes", "numbers", "scores"]


def cached(method: Method) -> Method:
    """Formulas ask again for every class and group, so each answer is built once."""

    @wraps(method)
    def recall(self: "Model", *arguments: Any) -> Any:
        key = (method, arguments)
        if key not in self.cache:
            self.cache[key] = method(self, *arguments)
        return self.cache[key]

    return recall  # type: ignore[return-value]


class Model:
    """What all models share. A method raises `SpecError` if the model has no such output."""

    def __init__(
        self, name: str, schema: Schema, settings: Settings, threshold: ir.NumberExpr | None = None
    ) -> None:
        self.name, self.schema, self.settings, self.threshold = name, schema, settings, threshold
        self.cache: dict[Any, Any] = {}

    @property
    def files(self) -> list[File]:
        """Where its slices look for columns, in order."""
        return self.schema.inputs.shared

    def family(self) -> Iterator["Model"]:
        """Itself, and the models that it is made of."""
        yield self

    def output_columns(self) -> set[int]:
        return set()

    def role_column(self, role: str) -> int | None:
        """The column that is the prediction or the score, where that is not worked out."""
        return None

    @cached_property
    def task(self) -> Task | None:
        """None where each row has one class or one number."""
        return task_of(self)

    @cached_property
    def sets(self) -> "SetTask | None":
        """Its task, if each row has several labels or entities."""
        return cast("SetTask", self.task) if self.settings.has_sets else None

    @cached
    def right(self) -> ir.Condition:
        if self.task:
            return self.task.right()
        return ir.SameLabel(self.true_label(), self.predicted_label(), self.matching)

    def right_as_baseline(self) -> ir.Condition:
        return self.task.right_as_baseline() if self.task else self.right()

    def predicted_cell(self) -> ir.AsLabel | None:
        """Its column of predicted classes, whether or not a threshold overrules that."""
        return None

    def subject(self) -> ir.LabelExpr:
        if (subject := self.schema.subject) is None:
            cause = msg("this needs to know which rows are samples of the same question")
            fix = msg("add `{setting}`", setting=naming("subject"))
            raise SpecError(error("missing-setting", cause, fix))
        return subject

    # Classes

    @property
    def labels(self) -> Sequence[str]:
        return self.schema.classes.labels

    @property
    def matching(self) -> Matching:
        return self.schema.classes.matching

    def other_than(self, label: str) -> str:
        return self.schema.classes.other_than(label)

    def true_label(self) -> ir.LabelExpr:
        if self.sets:
            raise self.sets.no_one_class()
        _ = self.schema.classes
        return self.schema.true_label

    @cached
    def truly(self, label: str) -> ir.Condition:
        return self.sets.truly(label) if self.sets else self.is_label(self.true_label(), label)

    def is_label(self, value: ir.LabelExpr, label: str) -> ir.Condition:
        return ir.Matches(value, frozenset({self.matching.key(label)}), self.matching)

    @cached
    def predicted_label(
        self, about: str | None = None, at: ir.NumberExpr | None = None
    ) -> ir.LabelExpr:
        if self.sets:
            if about is None:
                raise self.sets.no_one_class()
            return ir.Either(self.sets.flagged(about, at), about, self.other_than(about))
        if (threshold := at or self.threshold) is None:
            return self._own_label(about)
        classes = self.schema.classes
        # Of two classes a threshold flags the positive one, whichever class is asked about.
        is_own = at is not None and (len(self.labels) > 2 or not classes.has_positive)
        flagged = about if is_own and about is not None else classes.positive
        return self.flag(ir.holds(self.score(flagged), ">=", threshold), flagged, about)

    def prediction(self) -> ir.LabelExpr:
        """What `prediction` means in a condition on rows."""
        classes = self.schema.classes
        return self.predicted_label(classes.positive if classes.has_positive else None)

    def flag(self, condition: ir.Condition, flagged: str, about: str | None) -> ir.LabelExpr:
        if len(self.labels) > 2 and about != flagged:
            cause = msg(
                "{model} only says whether a row is {label}, but there are {classes:,} classes",
                model=self.name,
                label=quoted(flagged),
                classes=len(self.labels),
            )
            fix = msg("use metrics of that one class, such as recall and FPR, or predicted classes")
            raise SpecError(error("type", cause, fix))
        return ir.Either(condition, flagged, self.other_than(flagged))

    def _own_label(self, about: str | None) -> ir.LabelExpr:
        raise self._has_no("classes")

    # Numbers

    def true_number(self) -> ir.NumberExpr:
        if self.sets:
            raise self.sets.no_one_class()
        return ir.AsNumber(ir.Column(self.schema.truth_column))

    def predicted_number(self) -> ir.NumberExpr:
        raise self._has_no("numbers")

    def _has_no(self, output: Output, fix: Message | None = None) -> SpecError:
        cause = {
            "classes": msg("the model {model} has no predicted classes", model=self.name),
            "numbers": msg("the model {model} has no predicted numbers", model=self.name),
            "scores": msg("the model {model} has no scores", model=self.name),
        }[output]
        return SpecError(error("type", cause, fix or msg("ask this of another model")))

    # Scores

    def class_scores(self) -> Mapping[str, ir.NumberExpr] | None:
        """One for each class, where the model has that."""
        return None

    def lone_score(self, label: str) -> tuple[str, ir.NumberExpr]:
        """Its only score, with the class that it is for. `label` is the class that is wanted."""
        raise self._has_no("scores")

    @cached
    def score(self, label: str) -> ir.NumberExpr:
        if label in (each := self.class_scores() or {}):
            return each[label]
        scored, score = self.lone_score(label)
        if scored == label:
            return score
        if len(self.labels) > 2:
            raise self._needs_scores(scored)
        return 1 - score

    @cached
    def scores(self) -> Mapping[str, ir.NumberExpr]:
        if each := self.class_scores():
            return each
        if len(self.labels) > 2:
            raise self._needs_scores(None)
        scored, score = self.lone_score(self.schema.classes.positive)
        return {scored: score, self.other_than(scored): 1 - score}

    def _needs_scores(self, scored: str | None) -> SpecError:
        labels = listing(map(quoted, self.labels))
        if scored:
            cause = msg(
                "this needs a score column for each of {labels}, "
                "and {model} has only one for {label}",
                labels=labels,
                model=self.name,
                label=quoted(scored),
            )
        else:
            cause = msg(
                "this needs a score column for each of {labels}, "
                "and {model} has none that are named after them",
                labels=labels,
                model=self.name,
            )
        fix = msg('add them, and name their pattern: `scores = "prob_{{class}}"`')
        return SpecError(error("missing-column", cause, fix))

    @cached
    def probability(self, label: str) -> ir.NumberExpr:
        return ir.Probability(self.score(label))

    @cached
    def probabilities(self) -> Mapping[str, ir.NumberExpr]:
        labels = self.schema.classes.ordered(self.scores())
        return {label: self.probability(label) for label in labels}


class Majority(Model):
    def _own_label(self, about: str | None) -> ir.LabelExpr:
        return ir.FixedLabel(self.schema.classes.majority)


class Combination(Model):
    def __init__(
        self,
        name: str,
        schema: Schema,
        settings: Settings,
        threshold: ir.NumberExpr | None,
        how: str,
        members: Sequence[Model],
    ) -> None:
        super().__init__(name, schema, settings, threshold if how == "average" else None)
        self.how, self.members = how, members
        self.written = f"{how}({', '.join(member.name for member in members)})"

    def family(self) -> Iterator[Model]:
        yield self
        for member in self.members:
            yield from member.family()

    def output_columns(self) -> set[int]:
        return set().union(*(member.output_columns() for member in self.members))

    def _own_label(self, about: str | None) -> ir.LabelExpr:
        if self.how == "vote":
            votes = tuple(member.predicted_label(about) for member in self.members)
            return ir.Vote(votes, self.matching)
        if self.how == "average":
            if scores := self.class_scores():
                return ir.Highest(tuple(scores.values()), tuple(scores))
            raise self.no_threshold()
        positive = self.schema.classes.positive
        flags = [
            self.is_label(member.predicted_label(positive), positive) for member in self.members
        ]
        return self.flag(
            ir.any_of(flags) if self.how == "any" else ir.all_of(flags), positive, about
        )

    def no_threshold(self) -> SpecError:
        cause = msg("the model {model} has no `threshold`", model=self.name)
        line = f"model {self.name} = {self.written} {{ threshold = 0.5 }}"
        return SpecError(error("missing-setting", cause, msg("give it one: {line}", line=line)))

    def _mean(self, of_member: Callable[[Model], ir.NumberExpr], output: Output) -> ir.NumberExpr:
        if self.how != "average":
            fix = msg("`average` combines numbers; the others combine classes")
            raise self._has_no(output, fix)
        return ir.calculate("+", *map(of_member, self.members)) / len(self.members)

    def predicted_number(self) -> ir.NumberExpr:
        return self._mean(lambda member: member.predicted_number(), "numbers")

    @cached
    def class_scores(self) -> Mapping[str, ir.NumberExpr] | None:
        if self.how != "average" or not all(member.class_scores() for member in self.members):
            return None
        return {label: self.lone_score(label)[1] for label in self.members[0].scores()}

    def lone_score(self, label: str) -> tuple[str, ir.NumberExpr]:
        return label, self._mean(lambda member: member.score(label), "scores")
