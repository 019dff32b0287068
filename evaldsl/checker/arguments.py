"""Matches the arguments of a metric or a view with its declaration."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from evaldsl.base.diagnostics import SpecError, nearest, quoted
from evaldsl.base.formatting import to_float
from evaldsl.base.labels import clean_label
from evaldsl.checker.conditions import ConstantOf, RowChecker
from evaldsl.checker.names import Names, mistake
from evaldsl.ir.terms import Amount, ClassName, Measure, ModelName, Term
from evaldsl.messages import listing
from evaldsl.metrics import Metric
from evaldsl.metrics.parameters import POINTS, Parameter, signature
from evaldsl.metrics.views import LISTED_COUNTS, ViewDeclaration
from evaldsl.syntax import tree

_MOST_BINS = 10_000
_ALLOWED: dict[str, tuple[Callable[[Any], bool], str]] = {
    "number": (lambda value: True, ""),
    "positive": (lambda value: value > 0, "above 0"),
    "distance": (lambda value: value >= 0, "0 or more"),
    "whole": (lambda value: value >= 1 and value % 1 == 0, "a whole number from 1"),
    "share": (lambda value: 0 <= value <= 1, "from 0% to 100%"),
    "amount": (lambda value: value > 0 and (value < 1 or value % 1 == 0), "whole rows or a share"),
}


class ArgumentChecker:
    def __init__(self, names: Names, rows: RowChecker, constant_of: ConstantOf) -> None:
        self._names, self._rows, self._constant_of = names, rows, constant_of

    def check(
        self,
        declared: Metric | ViewDeclaration,
        name: tree.Name,
        given: tuple[tree.Expr, ...],
        term_of: Callable[[tree.Expr], Term],
    ) -> tuple[ClassName | None, tuple[tuple[str, object], ...]]:
        """The positive class, if one is named, and the other arguments by name."""
        known = {each.name: each for each in (*declared.parameters, *declared.options)}
        waiting = list(declared.parameters)
        positive = None
        found: dict[str, tree.Expr] = {}
        for index, argument in enumerate(given):
            expects_condition = bool(waiting) and waiting[0].kind == "condition"
            if (named := _named(argument)) and not expects_condition:
                key, value = named[0].key, named[1]
                if key not in known:
                    raise _no_such_argument(declared, named[0], known, argument)
                if key in found:
                    raise mistake(
                        "duplicate", f"`{key}` is given twice", "remove one", named[0].span
                    )
                waiting = [each for each in waiting if each.name != key]
                found[key] = value
            elif index == 0 and declared.one_class and _names_class(given, waiting):
                positive = self.class_name(argument, name.text)
            elif waiting:
                found[waiting.pop(0).name] = argument
            else:
                raise _too_many(declared, name, argument)
        if any(each.required for each in waiting):
            missing = listing(f"`{each.name}`" for each in waiting if each.required)
            hint = f"write {signature(name.text, declared.parameters)}"
            raise mistake("type", f"`{name.text}` needs its {missing}", hint, name.span)
        if len(points := [each.name for each in POINTS if each.name in found]) > 1:
            message = f"`{points[0]}` and `{points[1]}` each set the threshold"
            raise mistake("type", message, "keep one of them", found[points[1]].span)
        return positive, tuple(
            (key, self._value(known[key], found[key], name.text, term_of))
            for key in known
            if key in found
        )

    def class_name(self, expr: tree.Expr, metric: str | None = None) -> ClassName:
        if label := clean_label(tree.label_in(expr) or ""):
            return ClassName(label, expr.span)
        text = expr.span.words
        hint = (
            f"put it in quotes: {quoted(text)}"
            if isinstance(expr, tree.Name)
            else "write it in quotes"
        )
        if metric:
            hint += f"; to pick rows, use square brackets: {metric}[{text}]"
        raise mistake("type", f"`{text}` is not a label", hint, expr.span)

    def _value(
        self,
        parameter: Parameter,
        expr: tree.Expr,
        metric: str,
        term_of: Callable[[tree.Expr], Term],
    ) -> object:
        match parameter.kind:
            case "class":
                return self.class_name(expr, metric)
            case "text":
                items = expr.items if isinstance(expr, tree.List) else (expr,)
                return tuple(self.class_name(item).text for item in items)
            case "model":
                return ModelName(self._names.model(expr))
            case "condition":
                return self._rows.written(expr)
            case "quantity":
                if isinstance(expr, tree.String):
                    expr = tree.Name(expr.span, clean_label(expr.value), quoted=True)
                return self._rows.number(expr)
            case "numbers":
                items = expr.items if isinstance(expr, tree.List) else (expr,)
                return tuple(to_float(self._constant_of(item) or 0) for item in items)
            case "cell":
                term = term_of(expr)
                if isinstance(term, Measure) and term.name in LISTED_COUNTS:
                    return term
                hint = (
                    f"it takes {listing(LISTED_COUNTS, 10, 'or')}; a slice goes after it: "
                    "mistakes[night]"
                )
                raise mistake("type", f"`{expr.span.words}` has no rows to list", hint, expr.span)
        return self._number(parameter, expr)

    def _number(self, parameter: Parameter, expr: tree.Expr) -> object:
        known = self._constant_of(expr)
        value = Fraction(1) if known is None else Fraction(known)
        percent = any(number.percent for number in expr.find(tree.Number))
        allows, wanted = _ALLOWED[parameter.kind]
        too_many_bins = parameter.name == "bins" and value > _MOST_BINS
        if (
            not allows(value)
            or too_many_bins
            or (parameter.kind == "amount" and percent and value > 1)
        ):
            wanted = f"at most {_MOST_BINS:,}" if too_many_bins else wanted
            forgot = parameter.kind == "share" and 1 < value <= 100 and not percent
            hint = (
                f"did you mean {expr.span.words}%?"
                if forgot
                else f"for example {parameter.example}"
            )
            raise mistake("out-of-range", f"`{parameter.name}` must be {wanted}", hint, expr.span)
        if parameter.kind == "amount":
            return Amount(value, share=percent or value < 1)
        return int(value) if parameter.kind == "whole" else value


def _named(argument: tree.Expr) -> tuple[tree.Name, tree.Expr] | None:
    match argument:
        case tree.Comparison(signs=("=",), operands=(tree.Name(quoted=False) as name, value)):
            return name, value
    return None


def _names_class(given: tuple[tree.Expr, ...], waiting: list[Parameter]) -> bool:
    """`Fbeta(2)` gives beta, but `Fbeta(2, beta = 1)` and `Fbeta("a", 2)` name a class first."""
    named = {found[0].key for found in map(_named, given) if found}
    by_position = sum(_named(argument) is None for argument in given)
    open_places = sum(each.name not in named for each in waiting)
    return isinstance(given[0], tree.String) or by_position > open_places


def _no_such_argument(
    declared: Metric | ViewDeclaration,
    key: tree.Name,
    known: dict[str, Parameter],
    argument: tree.Expr,
) -> SpecError:
    if close := nearest(key.text, known):
        hint = f"did you mean `{close[0]}`?"
    else:
        hint = (
            f"it takes {listing(known) or 'none'}; to pick rows, "
            f"write {declared.name}[{argument.span.words}]"
        )
    return mistake(
        "unknown-name", f"`{declared.name}` has no argument `{key.text}`", hint, key.span
    )


def _too_many(declared: Metric | ViewDeclaration, name: tree.Name, extra: tree.Expr) -> SpecError:
    text = extra.span.words
    hint = f"to pick rows, use square brackets: {name.text}[{text}]"
    if declared.parameters:
        hint = f"write {signature(name.text, declared.parameters)}"
    elif declared.one_class:
        hint = f"name this argument, as in threshold = {text}"
    elif tree.label_in(extra) is not None:
        hint = f"for one class, write recall({text}); {hint}"
    return mistake("type", f"`{name.text}` has no place for `{text}`", hint, extra.span)
