"""Gives the names in a condition on rows their columns."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from evaldsl.base.diagnostics import (
    Diagnostic,
    Span,
    SpecError,
    error,
    nearest,
    note,
    placed,
    quoted,
)
from evaldsl.base.labels import LOOSELY, NO, YES
from evaldsl.binding.columns import HeaderError, column_in
from evaldsl.binding.models import Model
from evaldsl.binding.table import DataTable
from evaldsl.binding.words import Words
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Query, Search
from evaldsl.messages import listing
from evaldsl.metrics import find_metric

_ROLES = ("truth", "prediction", "score")
_ANSWERS = {"true": YES, "false": NO}
_MOST_COMPARED_IN_TURN = 16
_MOST_SUGGESTED_VALUES = 2_000


def together(problems: Sequence[SpecError]) -> SpecError:
    kind = HeaderError if all(isinstance(each, HeaderError) for each in problems) else SpecError
    return kind(*dict.fromkeys(each for problem in problems for each in problem.diagnostics))


def _role(name: ir.ColumnName) -> str | None:
    return name.name.casefold() if not name.quoted and name.name.casefold() in _ROLES else None


class RowBinder:
    def __init__(
        self, table: DataTable, words: Callable[[], Words], read_as: Mapping[int, ir.AsNumber]
    ) -> None:
        self._table, self._words, self._read_as = table, words, read_as
        self.tested_for_missing: set[int] = set()
        self.role_labels: set[ir.RowExpr] = set()
        self._bound: dict[tuple[ir.RowExpr, Model], Any] = {}

    def bound(self, expr: ir.RowExpr, model: Model) -> Any:
        if (expr, model) not in self._bound:
            self._bound[expr, model] = self._bind(expr, model)
        return self._bound[expr, model]

    def _bind(self, expr: ir.RowExpr, model: Model) -> Any:
        match expr:
            case ir.Written(condition):
                return self.bound(condition, model)
            case ir.And(parts) | ir.Or(parts):
                return type(expr)(tuple(self._all_bound(parts, model)))
            case ir.Word():
                return self._words().condition(expr, model.files)
            case ir.AsLabel(ir.ColumnName() as name):
                return self._label(name, model)
            case ir.AsNumber(ir.ColumnName() as name, dates, lenient):
                return self._number(name, model, dates, lenient)
            case ir.IsMissing(ir.ColumnName() as name):
                return self._is_missing(name, model)
            case ir.OneOf():
                return self._one_of(expr, model)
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

    def _all_bound(self, parts: Sequence[ir.Condition], model: Model) -> list[ir.Condition]:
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

    def _column(self, name: ir.ColumnName, model: Model) -> int | None:
        """None for an output that is worked out from other columns."""
        try:
            if role := _role(name):
                return self._table.truth_column if role == "truth" else model.raw_column(role)
            return column_in(model.files, name.name, name.span)
        except HeaderError as problem:
            first = problem.diagnostics[0]
            if first.code == "missing-column" and not _role(name):
                first = first._replace(fix=self._instead_of_column(name.name) or first.hint)
            raise HeaderError(first if first.line else placed(first, name.span)) from None

    def _instead_of_column(self, name: str) -> str | None:
        if name.casefold() in map(str.casefold, self._table.spec.slices):
            return f"`{name}` is a slice: write [{name}] or [not {name}]"
        if name.casefold() in ("null", "none", "missing"):
            return "for an empty cell, write `is missing`"
        if find_metric(name):
            return (
                f"`{name}` is a metric, of many rows; "
                f"over groups, write mean({name} for each …) or `for each … where {name} >= …`"
            )
        return None

    def _number(
        self, name: ir.ColumnName, model: Model, dates: bool = False, lenient: bool = False
    ) -> ir.NumberExpr:
        if (column := self._column(name, model)) is None:
            return model.raw_number(name.name.casefold())
        if lenient:
            return ir.AsNumber(ir.Column(column), dates, lenient)
        return self._table.number(column, dates)

    def _are_dates(self, left: ir.ColumnName, right: ir.ColumnName, model: Model) -> bool:
        columns = [at for name in (left, right) if (at := self._column(name, model)) is not None]
        return (
            len(columns) == 2
            and not any(self._table.holds(columns))
            and all(self._table.holds(columns, dates=True))
        )

    def _label(self, name: ir.ColumnName, model: Model) -> ir.LabelExpr:
        if (column := self._column(name, model)) is not None:
            label = ir.AsLabel(ir.Column(column))
            if _role(name) in ("truth", "prediction"):
                self.role_labels.add(label)
            return label
        if _role(name) == "score":
            message = "a score is a number, not a label"
            raise SpecError(error("type", message, "use bins(score, [0.5])", name.span))
        return model.raw_label()

    def _is_missing(self, name: ir.ColumnName, model: Model) -> ir.Condition:
        if (column := self._column(name, model)) is not None:
            self.tested_for_missing.add(column)
            return ir.IsMissing(self._read_as.get(column, ir.AsLabel(ir.Column(column))))
        if _role(name) == "prediction":
            return ir.IsMissing(model.raw_label())
        return ir.any_of(map(ir.IsMissing, model.raw_scores() or [model.raw_number("score")]))

    def _same(self, left: ir.ColumnName, right: ir.ColumnName, model: Model) -> ir.Condition:
        ours = self._label(left, model)
        try:
            theirs = self._label(right, model)
        except HeaderError as problem:
            first = problem.diagnostics[0]
            if (
                first.code != "missing-column"
                or _role(right)
                or self._instead_of_column(right.name)
            ):
                raise
            hint = f"a value needs quotes: {quoted(right.name)}; otherwise {first.hint}"
            raise HeaderError(first._replace(fix=hint)) from None
        of_roles = _role(left) or _role(right)
        return ir.SameLabel(ours, theirs, self._table.role_matching if of_roles else LOOSELY)

    def _one_of(self, written: ir.OneOf, model: Model) -> ir.Condition:
        table, label = self._table, self.bound(written.label, model)
        is_role = label in self.role_labels or label in table.class_labels
        matching = table.role_matching if is_role else LOOSELY
        # `flag == true` means what the bare word `flag` does, also in a column of yes and no.
        spellings = {} if is_role else _ANSWERS
        keys = {
            text: spellings.get(text.casefold(), frozenset({matching.key(text)}))
            for text in written.texts
        }
        matches = ir.Matches(label, frozenset().union(*keys.values()), matching)
        if not isinstance(label, ir.AsLabel):
            self._note_unless_class(written, label)
            return matches
        condition = ir.any_of([matches, self.bound(written.or_else, model)])
        if len(keys) == 1:
            seen = Query(condition, times=table.times)
        else:
            column = next(label.find(ir.Column)).index
            seen = Query(reducer=Search((column,), frozenset(map(LOOSELY.key, matches.keys))))

        def verify() -> Iterator[Diagnostic]:
            if len(keys) == 1:
                absent = [] if table.counter.total(seen) else [*keys]
            else:
                present = {key for _, key in table.counter[seen]}
                absent = [text for text in keys if present.isdisjoint(map(LOOSELY.key, keys[text]))]
            if absent:
                yield self.unknown_value(label, absent, written.span)

        table.check((written, label), [seen], verify)
        return condition

    def _note_unless_class(self, written: ir.OneOf, label: ir.LabelExpr) -> None:
        """For a prediction that is worked out, and so has no column to look in."""
        classes = self._table.classes
        possible = [*classes.labels, *(each.no for each in label.find(ir.Either))]
        possible += (text for each in label.find(ir.Highest) for text in each.labels)
        known = set(map(classes.matching.key, possible))
        if absent := [text for text in written.texts if classes.matching.key(text) not in known]:
            message = f"{listing(map(quoted, absent))} is never predicted"
            hint = f"the classes are {listing(map(quoted, classes.labels))}"
            self._table.notes[note("unknown-value", message, hint, written.span)] = None

    def _one_of_numbers(self, written: ir.OneOfNumbers, model: Model) -> ir.Condition:
        table, name, values = self._table, written.column, written.values
        column = self._column(name, model)
        if column is None and _role(name) == "prediction":
            texts = tuple(f"{value:.15g}" for value in values)
            return self._one_of(ir.OneOf(ir.AsLabel(name), texts, written.span), model)
        number = self._number(name, model, lenient=True)
        if len(values) <= _MOST_COMPARED_IN_TURN:
            condition = ir.any_of(ir.holds(number, "==", value) for value in values)
        else:
            place = ir.Position(number, tuple(sorted(set(values))))
            condition = ir.holds(ir.calculate("floor", place / 2) * 2, "!=", place)
        if column is not None and not table.holds([column])[0]:
            label, seen = ir.AsLabel(ir.Column(column)), Query(ir.holds(abs(number), "<", math.inf))

            def verify() -> Iterator[Diagnostic]:
                if not table.counter.total(seen):
                    texts = [f"{value:.15g}" for value in values]
                    yield self.unknown_value(label, texts, written.span)

            table.check((written, label), [seen], verify)
        return condition

    def unknown_value(self, label: ir.LabelExpr, absent: list[str], at: Span) -> Diagnostic:
        first = self._table.counter.first_values([label]).labels(label).values
        values = [value for value in first if value]
        close = nearest(absent[0], values[:_MOST_SUGGESTED_VALUES])
        hint = f"it holds {listing(map(quoted, sorted(set(values))), 6) or 'nothing'}"
        hint = f"did you mean {quoted(close[0])}?" if close else hint
        column = self._table.described(next(label.find(ir.Column)).index)
        message = f"{listing(map(quoted, absent))} never occurs in {column}"
        return note("unknown-value", message, hint, at)
