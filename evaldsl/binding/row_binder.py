"""Gives the names in an expression on rows their columns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from evaldsl.base.diagnostics import SpecError, error, placed, quoted
from evaldsl.base.labels import NO, YES
from evaldsl.base.list_labels import unlisted
from evaldsl.binding.columns import HeaderError, column_in
from evaldsl.binding.models import Model
from evaldsl.binding.other_models import ROLES, Named, owner_of
from evaldsl.binding.schema import Schema
from evaldsl.binding.words import Words
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Query
from evaldsl.messages import Message, msg

if TYPE_CHECKING:
    from evaldsl.binding.tasks.sets import SetTask
    from evaldsl.ir.sets import ItemSet

_ANSWERS = {"true": YES, "false": NO}
_MOST_COMPARED_IN_TURN = 16


def together(problems: Sequence[SpecError]) -> SpecError:
    kind = HeaderError if all(isinstance(each, HeaderError) for each in problems) else SpecError
    return kind(*dict.fromkeys(each for problem in problems for each in problem.diagnostics))


def role_of(name: ir.ColumnName) -> str | None:
    return name.name.casefold() if not name.quoted and name.name.casefold() in ROLES else None


def as_texts(numbers: Iterable[float]) -> tuple[str, ...]:
    return tuple(f"{number:.15g}" for number in numbers)


class RowBinder:
    def __init__(
        self,
        schema: Schema,
        words: Callable[[], Words],
        numbers: Mapping[int, ir.AsNumber],
        models: Callable[[], Iterable[Model]],
        model_named: Callable[[str], Model],
    ) -> None:
        """`numbers` holds the columns that the spec reads as numbers, where `NA` is missing too."""
        self.schema, self.words, self._numbers = schema, words, numbers
        self._models, self._model_named = models, model_named
        self._cache: dict[tuple[ir.RowExpr, Model], Any] = {}

    def bound(self, expr: ir.RowExpr, model: Model) -> Any:
        if (expr, model) not in self._cache:
            self._cache[expr, model] = self._bind(expr, model)
        return self._cache[expr, model]

    def all_bound(self, parts: Sequence[ir.Condition], model: Model) -> list[ir.Condition]:
        """A mistake in one part does not hide those in the others."""
        found, problems = [], []
        for part in parts:
            try:
                found.append(self.bound(part, model))
            except SpecError as problem:
                problems.append(problem)
        if problems:
            raise together(problems)
        return found

    def _bind(self, expr: ir.RowExpr, model: Model) -> Any:
        match expr:
            case ir.Written(condition):
                return self.bound(condition, model)
            case ir.And(parts) | ir.Or(parts):
                return type(expr)(tuple(self.all_bound(parts, model)))
            case ir.Word():
                return self.meaning(expr, model)[1]
            case ir.FixedByName(value):
                _insist_it_hides_no_column(expr, model)
                return ir.Fixed(value)
            case ir.PythonArgument(name):
                from evaldsl.binding.python_arguments import argument

                return argument(name, model, self)
            case ir.Contains(ir.AsLabel(ir.ColumnName() as name), text) if found := self._set(
                name, model
            ):
                return found[0].holds(found[1], self.schema.classes.named(text, name.span))
            case ir.Size(name) if found := self._set(name, model):
                return found[0].size(found[1])
            case ir.Size(name):
                return self._size(name, model)
            case ir.AsLabel(ir.ColumnName() as name):
                return self._label(name, model)
            case ir.AsNumber(ir.ColumnName() as name, dates, lenient):
                return self._number(name, model, dates, lenient)
            case ir.IsMissing(ir.ColumnName() as name):
                return self._is_missing(name, model)
            case ir.OneOf():
                matches = self.matches(expr, model)
                if not isinstance(matches.label, ir.AsLabel):
                    return matches
                return ir.any_of([matches, self.bound(expr.or_else, model)])
            case ir.OneOfNumbers():
                return self._one_of_numbers(expr, model)
            case ir.SameLabel(
                ir.AsLabel(ir.ColumnName() as left), ir.AsLabel(ir.ColumnName() as right)
            ):
                return self._same(left, right, model)
            case ir.Compare(
                sign,
                ir.AsNumber(ir.ColumnName() as left, False),
                ir.AsNumber(ir.ColumnName() as right, False),
            ) if self._are_dates(left, right, model):
                return ir.Compare(sign, *(self._number(at, model, True) for at in (left, right)))
        return expr.rebuilt(lambda part: self.bound(part, model))

    def _set(self, name: ir.RowExpr, model: Model) -> "tuple[SetTask, ItemSet] | None":
        """The truth or the prediction, under any name, where each row has a set of items."""
        if not isinstance(name, ir.ColumnName):
            return None
        name, model = self.owned(name, model)
        if not model.sets:
            return None
        if (role := role_of(name)) in ("truth", "prediction"):
            return model.sets, model.sets.of_role(role)
        items = None if role else model.sets.in_column(self.column(name, model))
        return (model.sets, items) if items else None

    def owned(self, name: Named, model: Model) -> tuple[Named, Model]:
        return owner_of(name, model, self._model_named)

    def meaning(self, word: ir.Word, model: Model) -> tuple[str, ir.Condition]:
        own, owner = self.owned(word, model)
        if own is word:
            return self.words().meaning(word, model.files)
        text, condition = self.words().meaning(own, owner.files[:1])
        return word.text.removesuffix(own.text) + text, condition

    def column(self, name: ir.ColumnName, model: Model) -> int | None:
        """None for an output that is worked out from other columns."""
        name, model = self.owned(name, model)
        role = role_of(name)
        try:
            if role is None:
                return column_in(model.files, name.name, name.span)
            return self.schema.truth_column if role == "truth" else model.role_column(role)
        except HeaderError as problem:
            first = problem.diagnostics[0]
            if first.code == "missing-column" and role is None:
                first = first._replace(fix=self._instead_of_column(name.name) or first.fix)
            raise HeaderError(first if first.line else placed(first, name.span)) from None

    def _instead_of_column(self, name: str) -> Message | None:
        if name.casefold() in map(str.casefold, self.schema.spec.slices):
            return msg("`{name}` is a slice: write [{name}] or [not {name}]", name=name)
        if name.casefold() in ("null", "none", "missing"):
            return msg("for an empty cell, write `is missing`")
        if self.schema.spec.registry.find_metric(name):
            return msg(
                "`{name}` is a metric, of many rows; over groups, "
                "write mean({name} for each …) or `for each … where {name} >= …`",
                name=name,
            )
        return None

    def _number(
        self, name: ir.ColumnName, model: Model, dates: bool = False, lenient: bool = False
    ) -> ir.NumberExpr:
        name, model = self.owned(name, model)
        if (column := self.column(name, model)) is not None:
            return ir.AsNumber(ir.Column(column), dates, lenient)
        if role_of(name) == "prediction":
            return model.predicted_number()
        return model.score(self.schema.classes.positive)

    def _size(self, name: ir.ColumnName, model: Model) -> ir.NumberExpr:
        if (column := self.column(name, model)) is not None:
            lists, counter = ir.AsList(ir.Column(column)), self.schema.counter
            # Among answers in free text, one that looks like a list is text too.
            is_text = ir.IsBad(lists)
            if not counter.is_among_first(is_text) and not counter.count(Query(is_text)):
                return ir.Length(lists)
        return ir.Characters(self._label(name, model))

    def _are_dates(self, left: ir.ColumnName, right: ir.ColumnName, model: Model) -> bool:
        columns = [at for name in (left, right) if (at := self.column(name, model)) is not None]
        return (
            len(columns) == 2
            and not any(self.schema.holds(columns))
            and all(self.schema.holds(columns, dates=True))
        )

    def _label(self, name: ir.ColumnName, model: Model) -> ir.LabelExpr:
        name, model = self.owned(name, model)
        role = role_of(name)
        if model.sets and role in ("truth", "prediction"):
            cause = msg("`{role}` is a set here, and not one label", role=role)
            fix = msg('write `{role} contains "LABEL"`, or use `for each class`', role=role)
            raise HeaderError(error("type", cause, fix, name.span))
        if (column := self.column(name, model)) is not None:
            if relabelled := self._relabelled(column, model):
                return relabelled
            # `case` is about the classes, under whichever name a condition reads them.
            by_case = "case" in self.schema.settings and (
                self.schema.is_truth(column) or column in model.output_columns()
            )
            return ir.AsLabel(ir.Column(column), role in ("truth", "prediction") or by_case)
        if role == "score":
            cause = msg("a score is a number, not a label")
            raise SpecError(error("type", cause, msg("use bins(score, [0.5])"), name.span))
        return model.prediction()

    def _relabelled(self, column: int | None, model: Model) -> ir.AsLabel | None:
        """A column of classes has its new labels under whichever name a condition reads it."""
        if column is None or not self.schema.relabels or model.sets:
            return None
        if self.schema.is_truth(column):
            cell: ir.AsLabel | None = self.schema.true_label
        else:
            cells = (each.predicted_cell() for each in (model, *self._models()))
            cell = next((each for each in cells if each and ir.column_of(each) == column), None)
        return cell if cell and cell.renaming else None

    def _is_missing(self, name: ir.ColumnName, model: Model) -> ir.Condition:
        name, model = self.owned(name, model)
        if model.sets and (role := role_of(name)) in ("truth", "prediction"):
            return model.sets.is_missing(role)
        column = self.column(name, model)
        if column is not None and column in self._numbers:
            return ir.IsMissing(self._numbers[column])
        if column is not None or role_of(name) == "prediction":
            return ir.IsMissing(self._label(name, model))
        scores = [*(model.class_scores() or {}).values()] or [self._number(name, model)]
        return ir.any_of(map(ir.IsMissing, scores))

    def _same(self, left: ir.ColumnName, right: ir.ColumnName, model: Model) -> ir.Condition:
        if (one := self._set(left, model)) and (other := self._set(right, model)):
            return one[0].same(one[1], other[1])
        ours = self._label(left, model)
        try:
            theirs = self._label(right, model)
        except HeaderError as problem:
            first = problem.diagnostics[0]
            is_explained = role_of(right) or self._instead_of_column(right.name)
            if first.code != "missing-column" or is_explained:
                raise
            fix = msg(
                "a value needs quotes: {value}; otherwise {fix}",
                value=quoted(right.name),
                fix=first.fix,
            )
            raise HeaderError(first._replace(fix=fix)) from None
        matching = self.schema.matching_of(ours if ir.is_class(ours) else theirs)
        return ir.SameLabel(ours, theirs, matching)

    def keys_of(self, label: ir.LabelExpr, text: str) -> frozenset[str]:
        """`flag == true` means what the bare word `flag` does, also in a column of yes and no."""
        text = unlisted(text) if ir.is_class(label) else text
        answers = None if ir.is_class(label) else _ANSWERS.get(text.casefold())
        return answers or frozenset({self.schema.matching_of(label).key(text)})

    def matches(self, written: ir.OneOf, model: Model) -> ir.Matches:
        label = self.bound(written.label, model)
        keys = frozenset().union(*(self.keys_of(label, text) for text in written.texts))
        return ir.Matches(label, keys, self.schema.matching_of(label))

    def as_labels(self, written: ir.OneOfNumbers, model: Model) -> ir.OneOf | None:
        """A class that is worked out or relabelled is a label, however like a number it is."""
        name, model = self.owned(written.column, model)
        column = self.column(name, model)
        if (role_of(name) == "prediction" and column is None) or self._relabelled(column, model):
            return ir.OneOf(ir.AsLabel(written.column), as_texts(written.values), written.span)
        return None

    def _one_of_numbers(self, written: ir.OneOfNumbers, model: Model) -> ir.Condition:
        if labels := self.as_labels(written, model):
            return self.matches(labels, model)
        number = self._number(written.column, model, lenient=True)
        if len(written.values) <= _MOST_COMPARED_IN_TURN:
            return ir.any_of(ir.holds(number, "==", value) for value in written.values)
        place = ir.Position(number, tuple(sorted(set(written.values))))
        return ir.holds(ir.calculate("floor", place / 2) * 2, "!=", place)


def _insist_it_hides_no_column(number: ir.FixedByName, model: Model) -> None:
    """After `param latency = 200`, `mean(latency) <= latency` would hold on any data."""
    for name in number.names:
        if name.casefold() in ROLES or any(file.has(name) for file in model.files):
            cause = msg(
                "`{name}` is this spec's own number here, and hides the column of that name",
                name=name,
            )
            fix = msg("rename the `param` or the `let`")
            raise HeaderError(error("ambiguous-column", cause, fix, number.span))
