"""Matches the arguments of a metric or a view with its declaration."""

from collections.abc import Callable
from fractions import Fraction

from evaldsl.base.diagnostics import SpecError, nearest, quoted
from evaldsl.base.formatting import to_float
from evaldsl.base.labels import clean_label
from evaldsl.checker.conditions import ConstantOf, RowChecker
from evaldsl.checker.names import Names, did_you_mean, mistake
from evaldsl.ir.rows import ColumnName
from evaldsl.ir.terms import Amount, ClassName, FileName, Measure, ModelName, Term
from evaldsl.messages import SEMICOLON, Message, joined, listing, msg
from evaldsl.metrics import Metric, ViewDeclaration
from evaldsl.metrics.parameters import CAP, POINTS, THRESHOLD, Parameter, point_of, signature
from evaldsl.syntax import tree
from evaldsl.syntax.document import path_in

_MOST_BINS = 10_000
_WIDEST = Fraction(10**300)
_WIDEST_CAP = Fraction(10**150)
_ALLOWED: dict[str, Callable[[Fraction], bool]] = {
    "number": lambda value: True,
    "positive": lambda value: value > 0,
    "distance": lambda value: value >= 0,
    "whole": lambda value: value >= 1 and value % 1 == 0,
    "share": lambda value: 0 <= value <= 1,
    "amount": lambda value: value > 0 and (value < 1 or value % 1 == 0),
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
                        "duplicate",
                        msg("`{name}` is given twice", name=key),
                        msg("remove one"),
                        named[0].span,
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
            hint = msg("write {code}", code=signature(name.text, declared.parameters))
            raise mistake(
                "type",
                msg("`{name}` needs its {arguments}", name=name.text, arguments=missing),
                hint,
                name.span,
            )
        if len(points := [each.name for each in POINTS if each.name in found]) > 1:
            message = msg(
                "`{one}` and `{other}` each set the threshold", one=points[0], other=points[1]
            )
            raise mistake("type", message, msg("keep one of them"), found[points[1]].span)
        return positive, tuple(
            (key, self._value(known[key], found[key], name.text, term_of))
            for key in known
            if key in found
        )

    def class_name(self, expr: tree.Expr, metric: str | None = None) -> ClassName:
        if label := clean_label(tree.label_in(self._names.literal(expr)) or ""):
            return ClassName(label, expr.span)
        text = expr.span.words
        hint = (
            msg("put it in quotes: {text}", text=quoted(text))
            if isinstance(expr, tree.Name)
            else msg("write it in quotes")
        )
        if metric:
            hint = joined([hint, use_brackets(metric, text)], SEMICOLON)
        raise mistake("type", msg("`{code}` is not a label", code=text), hint, expr.span)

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
                return tuple(self.class_name(item).text for item in tree.items_of(expr))
            case "model":
                return ModelName(self._names.model(expr))
            case "condition":
                return self._rows.written(expr)
            case "quantity":
                if isinstance(expr, tree.String):
                    expr = tree.Name(expr.span, clean_label(expr.value), quoted=True)
                return self._rows.quantity(expr)
            case "file":
                if not isinstance(expr, tree.String) or not expr.value:
                    cause = msg("`{name}` takes the name of a file, in quotes", name=metric)
                    hint = msg("write {code}", code=f"{metric}({parameter.example})")
                    raise mistake("type", cause, hint, expr.span)
                return FileName(path_in(expr), expr.span)
            case "numbers":
                return tuple(to_float(self._constant_of(item) or 0) for item in tree.items_of(expr))
            case "columns":
                return tuple(map(self._column, tree.items_of(expr)))
            case "metric":
                return _of_single_rows(term_of(expr), expr, metric)
            case "range":
                return self._range(expr)
            case "cell":
                term = term_of(expr)
                if isinstance(term, Measure) and term.metric.picks is not None:
                    return term
                hint = msg(
                    "it takes {counts}; a slice goes after it: mistakes[night]",
                    counts=listing(self._names.registry.listed, 10, "or"),
                )
                raise mistake(
                    "type",
                    msg("`{code}` has no rows to list", code=expr.span.words),
                    hint,
                    expr.span,
                )
        return self._number(parameter, expr)

    def _column(self, expr: tree.Expr) -> ColumnName:
        if isinstance(expr, tree.String):
            return ColumnName(clean_label(expr.value), True, expr.span)
        if isinstance(expr, tree.Name):
            return ColumnName(expr.text, expr.quoted, expr.span)
        cause = msg("`{code}` is not a column", code=expr.span.words)
        raise mistake("type", cause, msg("name one"), expr.span)

    def _range(self, expr: tree.Expr) -> tuple[Fraction, Fraction]:
        hint = msg("write {code}", code="range = [1, 5]")  # code
        if not isinstance(expr, tree.List) or len(expr.items) != 2:
            cause = msg("`range` takes the lowest and the highest value")
            raise mistake("type", cause, hint, expr.span)
        low, high = map(self._constant_of, expr.items)
        if low is None or high is None:  # params that `lint` has no value for
            return -_WIDEST, _WIDEST
        if not -_WIDEST <= low < high <= _WIDEST:
            cause = msg("`range` takes two finite numbers, the lower one first")
            raise mistake("out-of-range", cause, hint, expr.span)
        return Fraction(low), Fraction(high)

    def _number(self, parameter: Parameter, expr: tree.Expr) -> object:
        known = self._constant_of(expr)
        if parameter is CAP and (known is None or known > _WIDEST_CAP):
            return _WIDEST_CAP  # which makes no limit unbreakable, and can still be squared
        value = Fraction(1) if known is None else Fraction(known)
        percent = any(number.percent for number in expr.find(tree.Number))
        too_many_bins = parameter.name == "bins" and value > _MOST_BINS
        if (
            not _ALLOWED[parameter.kind](value)
            or too_many_bins
            or (parameter.kind == "amount" and percent and value > 1)
        ):
            cause = (
                msg("`{name}` must be at most {most:,}", name=parameter.name, most=_MOST_BINS)
                if too_many_bins
                else _out_of_range(parameter)
            )
            forgot = parameter.kind == "share" and 1 < value <= 100 and not percent
            hint = (
                msg("did you mean {number}%?", number=expr.span.words)
                if forgot
                else msg("for example {example}", example=parameter.example)
            )
            raise mistake("out-of-range", cause, hint, expr.span)
        if parameter.kind == "amount":
            return Amount(value, share=percent or value < 1)
        return int(value) if parameter.kind == "whole" else value


def use_brackets(name: str, rows: str) -> Message:
    return msg("to pick rows, use square brackets: {code}", code=f"{name}[{rows}]")


def _of_single_rows(term: Term, expr: tree.Expr, view: str) -> Measure:
    if not (isinstance(term, Measure) and term.metric.has_weak_spots):
        cause = msg(
            "`{code}` is not a count, a proportion or an error of rows", code=expr.span.words
        )
        hint = msg("name one that is, as in {code}", code=f"{view}(FNR)")
        raise mistake("type", cause, hint, expr.span)
    if point_of(term) not in (None, THRESHOLD):
        cause = msg("`{code}` has another threshold in every slice", code=expr.span.words)
        hint = msg("give the threshold, as in {code}", code=f"{view}(FNR(threshold = 0.4))")  # code
        raise mistake("type", cause, hint, expr.span)
    return term


def _out_of_range(parameter: Parameter) -> Message:
    name = parameter.name
    return {
        "positive": msg("`{name}` must be above 0", name=name),
        "distance": msg("`{name}` must be 0 or more", name=name),
        "whole": msg("`{name}` must be a whole number from 1", name=name),
        "share": msg("`{name}` must be from 0% to 100%", name=name),
        "amount": msg("`{name}` must be whole rows or a share", name=name),
    }[parameter.kind]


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
    sliced = f"{declared.name}[{argument.span.words}]"
    hint = did_you_mean(nearest(key.text, known)) or (
        msg(
            "it takes {arguments}; to pick rows, write {code}",
            arguments=listing(known),
            code=sliced,
        )
        if known
        else msg("it takes none; to pick rows, write {code}", code=sliced)
    )
    if key.key == "k" and declared.name in ("precision", "recall"):
        hint = msg("for a ranking, write {code}", code=f"{declared.name}_at({argument.span.words})")
    cause = msg("`{name}` has no argument `{argument}`", name=declared.name, argument=key.text)
    return mistake("unknown-name", cause, hint, key.span)


def _too_many(declared: Metric | ViewDeclaration, name: tree.Name, extra: tree.Expr) -> SpecError:
    text = extra.span.words
    hint = use_brackets(name.text, text)
    if declared.parameters:
        hint = msg("write {code}", code=signature(name.text, declared.parameters))
    elif declared.one_class:
        hint = msg("name this argument, as in threshold = {value}", value=text)
    elif tree.label_in(extra) is not None:
        hint = joined([msg("for one class, write recall({label})", label=text), hint], SEMICOLON)
    return mistake(
        "type",
        msg("`{name}` has no place for `{code}`", name=name.text, code=text),
        hint,
        extra.span,
    )
