"""A model's outputs as values of a row. Asking for one adds the guards that it needs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import wraps
from typing import Any, TypeVar

from evaldsl.base.diagnostics import SpecError, error, quoted
from evaldsl.base.formatting import format_number, in_full
from evaldsl.base.labels import Matching
from evaldsl.binding.columns import File
from evaldsl.binding.guards import Guard
from evaldsl.binding.scales import doubt_scale
from evaldsl.binding.score_columns import misses_one
from evaldsl.binding.table import DataTable
from evaldsl.ir import rows as ir
from evaldsl.ir.spec import Settings
from evaldsl.messages import listing

Made = TypeVar("Made")
Method = TypeVar("Method", bound=Callable[..., Any])


def remembered(method: Method) -> Method:
    """Formulas ask again for every group, so each answer is worked out once."""

    @wraps(method)
    def recall(self: "Model", *arguments: Any) -> Any:
        key = (method, arguments)
        if key not in self.memory:
            self.memory[key] = method(self, *arguments)
        return self.memory[key]

    return recall  # type: ignore[return-value]


class Model:
    """What all models share. The `raw_` forms add no guard, for conditions on rows."""

    def __init__(
        self,
        name: str,
        table: DataTable,
        settings: Settings,
        threshold: ir.NumberExpr | None = None,
    ) -> None:
        self.name, self.table, self.settings, self.threshold = name, table, settings, threshold
        self.facts: dict[str, str] = {}
        self.memory: dict[Any, Any] = {}

    @property
    def files(self) -> list[File]:
        """Where its slices look for columns, in order."""
        return self.table.inputs.shared

    @property
    def labels(self) -> Sequence[str]:
        return self.table.classes.labels

    @property
    def matching(self) -> Matching:
        return self.table.classes.matching

    def other_than(self, label: str) -> str:
        return self.table.classes.other_than(label)

    @remembered
    def true_label(self) -> ir.LabelExpr:
        table = self.table
        label = table.needed_label(table.truth_column, "truth")
        classes = table.classes
        table.check(
            "truth", [], lambda: classes.doubts_about_truth(table.described(table.truth_column))
        )
        table.insist_on_same_truth(
            lambda other: ir.SameLabel(label, ir.AsLabel(ir.Column(other)), classes.matching)
        )
        return label

    @remembered
    def true_number(self) -> ir.NumberExpr:
        table = self.table
        truth = table.needed_number(table.truth_column, "truth", finite=True)
        # One file may hold float32 and the other its decimal text.
        table.insist_on_same_truth(
            lambda other: ir.holds(abs(table.number(other) - truth), "<=", abs(truth) * 1e-6)
        )
        return truth

    @remembered
    def truly(self, label: str) -> ir.Condition:
        return self.is_label(self.true_label(), label)

    def is_label(self, value: ir.LabelExpr, label: str) -> ir.Condition:
        return ir.Matches(value, frozenset({self.matching.key(label)}), self.matching)

    @remembered
    def predicted_label(
        self, about: str | None = None, at: ir.NumberExpr | None = None
    ) -> ir.LabelExpr:
        if at is None and self.threshold is None:
            label = self._own_label(about)
        else:
            classes = self.table.classes
            # Of two classes a threshold flags the positive one, whichever class is asked about.
            is_own = at is not None and (len(self.labels) > 2 or not classes.has_positive)
            flagged = about if is_own and about is not None else classes.positive
            score, threshold = self.score(flagged), at or self.threshold
            if isinstance(threshold, ir.Fixed):
                doubt_scale(self.table, score, threshold.value, None if at else self.settings)
            reached = ir.holds(score, ">=", threshold or 0)
            label = self.flag(reached, flagged, about)
            if at is None and isinstance(self.threshold, ir.Fixed):
                self.facts["prediction"] = (
                    f"{flagged} where the score is at least {in_full(self.threshold.value)}"
                )
        self.table.class_labels.add(label)
        return label

    def flag(self, condition: ir.Condition, flagged: str, about: str | None) -> ir.LabelExpr:
        if len(self.labels) > 2 and about != flagged:
            message = (
                f"{self.name} only says whether a row is {quoted(flagged)}, "
                f"but there are {format_number(len(self.labels))} classes"
            )
            hint = "use metrics of that one class, such as recall and FPR, or predicted classes"
            raise SpecError(error("type", message, hint))
        return ir.Either(condition, flagged, self.other_than(flagged))

    def raw_label(self) -> ir.LabelExpr:
        return self.unguarded(lambda: self.predicted_label(self._only_class()))

    def raw_number(self, role: str) -> ir.NumberExpr:
        if role == "prediction":
            return self.unguarded(self.predicted_number)
        return self.unguarded(lambda: self.score(self.table.classes.positive))

    def raw_scores(self) -> list[ir.NumberExpr]:
        return list((self.unguarded(self.class_scores) or {}).values())

    def raw_column(self, role: str) -> int | None:
        """The column that is the role, where it is no more than a column."""
        return None

    def _only_class(self) -> str | None:
        return self.table.classes.positive if self.table.classes.has_positive else None

    def unguarded(self, make: Callable[[], Made]) -> Made:
        table = self.table
        guards, checks = dict(table.guards), dict(table.checks)
        members = list(self.family())
        memories = [dict(each.memory) for each in members]
        try:
            return make()
        finally:
            still_needed = (guard for guard in table.guards if guard.code == "bad-number")
            table.guards, table.checks = guards | dict.fromkeys(still_needed), checks
            for each, memory in zip(members, memories, strict=True):
                each.memory = memory

    def family(self) -> Iterator["Model"]:
        yield self

    def output_columns(self) -> set[int]:
        return set()

    def _own_label(self, about: str | None) -> ir.LabelExpr:
        raise self.has_no("predicted classes")

    def predicted_number(self) -> ir.NumberExpr:
        raise self.has_no("predicted numbers")

    def class_scores(self) -> Mapping[str, ir.NumberExpr] | None:
        """One for each class, where the model has that."""
        return None

    def lone_score(self, label: str) -> tuple[str, ir.NumberExpr]:
        """Its only score, with the class that it is for. `label` is the class that is wanted."""
        raise self.has_no("scores")

    def has_no(self, what: str, hint: str = "ask this of another model") -> SpecError:
        return SpecError(error("type", f"the model {self.name} has no {what}", hint))

    @remembered
    def score(self, label: str) -> ir.NumberExpr:
        if label in (each := self.class_scores() or {}):
            return each[label]
        scored, score = self.lone_score(label)
        if scored == label:
            return score
        if len(self.labels) > 2:
            raise self._needs_scores(scored)
        return 1 - score

    @remembered
    def scores(self) -> Mapping[str, ir.NumberExpr]:
        if each := self.class_scores():
            return each
        if len(self.labels) > 2:
            raise self._needs_scores(None)
        scored, score = self.lone_score(self.table.classes.positive)
        return {scored: score, self.other_than(scored): 1 - score}

    def _needs_scores(self, scored: str | None) -> SpecError:
        has = f"only one for {quoted(scored)}" if scored else "none that are named after them"
        message = (
            f"this needs a score column for each of {listing(map(quoted, self.labels))}, "
            f"and {self.name} has {has}"
        )
        return SpecError(
            error(
                "missing-column",
                message,
                'add them, and name their pattern: `scores = "prob_{class}"`',
            )
        )

    @remembered
    def probability(self, label: str) -> ir.NumberExpr:
        score = self.score(label)
        for number in score.find(ir.AsNumber):
            assert isinstance(number.column, ir.Column)
            outside = ir.any_of([ir.holds(number, "<", 0), ir.holds(number, ">", 1)])
            column = number.column.index
            message = (
                f"{self.table.described(column)} holds {{cell}} {{rows}}, which is no probability"
            )
            hint = (
                "calibration needs scores from 0 to 1, so save probabilities and not logits; "
                "AUC takes any score"
            )
            self.table.guard(Guard(outside, column, "not-probability", message, hint))
        return score

    @remembered
    def probabilities(self) -> Mapping[str, ir.NumberExpr]:
        labels = self.table.classes.ordered(self.scores())
        each = {label: self.probability(label) for label in labels}
        if self.class_scores():
            off = misses_one(each.values())
            message = "the probabilities of the classes do not add up to 1 {rows}"
            hint = "if a class with a score column is never true, list it in `classes`"
            self.table.guard(Guard(off, None, "not-probability", message, hint))
        return each


class Majority(Model):
    def _own_label(self, about: str | None) -> ir.LabelExpr:
        self.facts["prediction"] = f"always {self.table.classes.majority}"
        return ir.FixedLabel(self.table.classes.majority)


class Combination(Model):
    def __init__(
        self,
        name: str,
        table: DataTable,
        settings: Settings,
        threshold: ir.NumberExpr | None,
        how: str,
        members: Sequence[Model],
    ) -> None:
        super().__init__(name, table, settings, threshold if how == "average" else None)
        self._how, self._members = how, members
        self.facts["made of"] = f"{how}({', '.join(member.name for member in members)})"

    def family(self) -> Iterator[Model]:
        yield self
        for member in self._members:
            yield from member.family()

    def output_columns(self) -> set[int]:
        return set().union(*(member.output_columns() for member in self._members))

    def _own_label(self, about: str | None) -> ir.LabelExpr:
        if self._how == "vote":
            return ir.Vote(
                tuple(member.predicted_label(about) for member in self._members), self.matching
            )
        if self._how == "average":
            if scores := self.class_scores():
                return ir.Highest(tuple(scores.values()), tuple(scores))
            hint = f"give it one: model {self.name} = {self.facts['made of']} {{ threshold = 0.5 }}"
            raise SpecError(
                error("missing-setting", f"the model {self.name} has no `threshold`", hint)
            )
        positive = self.table.classes.positive
        flags = [
            self.is_label(member.predicted_label(positive), positive) for member in self._members
        ]
        return self.flag(
            ir.any_of(flags) if self._how == "any" else ir.all_of(flags), positive, about
        )

    def _mean(self, of_member: Callable[[Model], ir.NumberExpr], what: str) -> ir.NumberExpr:
        if self._how != "average":
            raise self.has_no(what, "`average` combines numbers; the others combine classes")
        return ir.calculate("+", *map(of_member, self._members)) / len(self._members)

    def predicted_number(self) -> ir.NumberExpr:
        return self._mean(lambda member: member.predicted_number(), "predicted numbers")

    def class_scores(self) -> Mapping[str, ir.NumberExpr] | None:
        if self._how != "average" or not all(member.class_scores() for member in self._members):
            return None
        return {label: self.lone_score(label)[1] for label in self._members[0].scores()}

    def lone_score(self, label: str) -> tuple[str, ir.NumberExpr]:
        return label, self._mean(lambda member: member.score(label), "scores")
