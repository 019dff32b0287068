"""Checks expressions on metrics, and lowers them to terms.

Slices, models and groups are pushed down through brackets and `let`s until they reach a metric.
"""

import math
import re
from collections.abc import Iterator
from fractions import Fraction

from evaldsl.base.diagnostics import Span, SpecError, nearest
from evaldsl.base.formatting import to_float
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import ARITHMETIC, OPERATIONS, Value
from evaldsl.checker.arguments import ArgumentChecker
from evaldsl.checker.conditions import RowChecker, check_arity
from evaldsl.checker.names import FOLDS, FUNCTIONS, Names, mistake
from evaldsl.ir import terms
from evaldsl.ir.terms import Context, Term
from evaldsl.metrics import METRICS, VIEWS, find_metric
from evaldsl.syntax import tree

_ELSEWHERE = {
    "f1_score": "F1", "f_score": "F1", "acc": "accuracy", "auroc": "AUC", "auprc": "AP",
    "pr_auc": "AP", "count": "n", "support": "positives", "micro_f1": "accuracy",
    "confusion_matrix": "confusion", "median": "quantile", "avg": "mean",
}  # fmt: skip
_STARTS_LIKE_A_SETTING = re.compile(r" *=(?!=)")


class ExpressionChecker:
    def __init__(self, names: Names) -> None:
        self._names = names
        self.rows = RowChecker(names, self.constant_of)
        self.arguments = ArgumentChecker(names, self.rows, self.constant_of)
        self._lets: dict[tuple[str, Context], tuple[Term, int]] = {}

    def term(self, expr: tree.Expr, context: Context) -> Term:
        """Any kind of term. A mistake in it is recorded, not raised."""
        with self._names.reporting(), self._names.nested(expr.span):
            return self._lower(expr, context)
        return terms.Unknown(expr.span)

    def value(self, expr: tree.Expr, context: Context) -> Term:
        """A number or a condition."""
        term = self.term(expr, context)
        if isinstance(term, terms.View):
            hint = f"look at it with `show {expr.span.words}`"
            return self._refuse(f"`{term.name}` is a view, not a value", hint, expr.span)
        return term

    def number(self, expr: tree.Expr, context: Context) -> Term:
        term = self.value(expr, context)
        if terms.is_condition(term):
            hint = "join conditions with `and` or `or`"
            return self._refuse(
                f"`{expr.span.words}` is a condition, not a number", hint, expr.span
            )
        return term

    def condition(self, expr: tree.Expr, context: Context) -> Term:
        term = self.value(expr, context)
        if terms.is_condition(term) or isinstance(term, terms.Unknown):
            return term
        text = expr.span.words
        metric = METRICS[term.name] if isinstance(term, terms.Measure) else None
        sign = "<=" if metric and metric.better == "lower" else ">="
        hint = f"compare it with a limit: {text} {sign} …"
        return self._refuse(f"`{text}` is a number, not a condition", hint, expr.span)

    def constant_of(self, expr: tree.Expr) -> Fraction | float | None:
        return self.fold_constant(self.number(expr, Context()))

    def fold_constant(self, term: Term) -> Fraction | float | None:
        if not terms.is_constant(term):
            hint = "write a number or a param"
            raise mistake("type", f"`{term.span.words}` depends on the data", hint, term.span)
        return term.value if isinstance(term, terms.Constant) else None

    def _refuse(self, message: str, hint: str, at: Span) -> Term:
        self._names.report(*mistake("type", message, hint, at).diagnostics)
        return terms.Unknown(at)

    def _lower(self, expr: tree.Expr, context: Context) -> Term:
        span = expr.span
        match expr:
            case tree.Number(value=value, percent=percent):
                return terms.Constant(span, value, percent)
            case tree.Bracketed(inner=inner):
                return self.term(inner, context).replace(span=span)
            case tree.Signed(sign=sign, inner=inner):
                zero = terms.Constant(span, Fraction(0), percent=True)
                return _simplified(
                    terms.Arithmetic(span, (zero, self.number(inner, context)), (sign,))
                )
            case tree.Arithmetic(operands=operands, signs=signs):
                numbers = tuple([self.number(operand, context) for operand in operands])
                return _simplified(terms.Arithmetic(span, numbers, signs))
            case tree.Comparison(operands=operands, signs=signs):
                numbers = tuple([self.number(operand, context) for operand in operands])
                return terms.Comparison(
                    span, numbers, tuple("==" if s == "=" else s for s in signs)
                )
            case tree.Logic(word=word, operands=operands):
                conditions = tuple([self.condition(operand, context) for operand in operands])
                return terms.Operation(span, word, conditions)
            case tree.Sliced(inner=inner, rows=picked):
                if not picked.items:
                    hint = "say which rows, as in [night], or remove the brackets"
                    raise mistake("syntax", "the square brackets are empty", hint, picked.span)
                rows = (*context.rows, *[self.rows.written(item) for item in picked.items])
                return self._about_rows(self.term(inner, context.replace(rows=rows)), span)
            case tree.OfModel(model=model, inner=inner):
                of_model = context.replace(model=self._names.model(model))
                return self._about_rows(self.term(inner, of_model), span)
            case tree.Name():
                return self._named(expr, None, context)
            case tree.Call(name=name):
                return self._named(name, expr, context)
        raise _not_a_value(expr)

    def _about_rows(self, term: Term, span: Span) -> Term:
        if isinstance(term, terms.Constant):
            hint = "a slice or a model goes with a metric: accuracy[night] >= 0.85"
            raise mistake("type", f"`{term.span.words}` is the same for any rows", hint, span)
        return term.replace(span=span)

    def _named(self, name: tree.Name, call: tree.Call | None, context: Context) -> Term:
        span = call.span if call else name.span
        if "." in name.text and not name.quoted:
            model, _, rest = name.text.partition(".")
            cut = name.span.start + len(model)
            key = self._names.model(tree.Name(name.span._replace(end=cut), model))
            name = tree.Name(name.span._replace(start=cut + 1), rest)
            context = context.replace(model=key)
        declared = self._names.declared.get(name.key)
        if isinstance(declared, tree.Broken):
            return terms.Unknown(span)
        built_in_call = name.key in (*FUNCTIONS, *FOLDS, "overall") and call is not None
        if isinstance(declared, tree.Let | tree.Param) and not built_in_call:
            if call:
                hint = f"to pick rows, use square brackets: {name.text}[…]"
                raise mistake("type", f"`{name.text}` takes no arguments", hint, span)
            return self.declared(declared, context, span).replace(span=span)
        if call and (function := self._function(name, call, context)):
            return function
        found = find_metric(name.key) or VIEWS.get(name.key)
        if found is None and self._names.may_be_meant(name.key):
            return terms.Unknown(span)
        if found is None:
            raise self._unknown(name)
        positive, arguments = self.arguments.check(
            found, name, call.arguments if call else (), lambda expr: self.number(expr, context)
        )
        label = (name.span.to(span) if call else name.span).words
        label = f"{self._model_name(context.model)}.{label}" if context.model else label
        if context.rows:
            label += f"[{', '.join(row.span.words for row in context.rows)}]"
        kind = terms.View if found.name in VIEWS else terms.Measure
        return kind(span, found.name, arguments, positive, context, label)

    def _model_name(self, key: str) -> str:
        return declared.name.text if (declared := self._names.get(key, tree.Model)) else key

    def declared(self, declared: tree.Let | tree.Param, context: Context, at: Span) -> Term:
        key = declared.name.key
        if isinstance(declared, tree.Param):
            if key not in self._names.params:
                default = declared.default
                with self._names.expanding(declared, at):
                    term = self.number(default, Context()) if default else terms.Unknown(at)
                self.fold_constant(term)
                self._names.params[key] = term
            term = self._names.params[key]
            # After `param FN = 3`, `require FN <= 3` is no check on the caller but a slip.
            is_open = isinstance(term, terms.Constant) and not find_metric(key)
            return term.replace(param=True) if is_open else term
        if (key, context) in self._lets:
            self._names.spend(self._lets[key, context][1], at)
        else:
            before = self._names.terms
            with self._names.expanding(declared, at):
                term = self.value(declared.value, context)
            self._lets[key, context] = term, self._names.terms - before
        return self._lets[key, context][0]

    def _function(self, name: tree.Name, call: tree.Call, context: Context) -> Term | None:
        if call.each is not None:
            if name.key not in FOLDS:
                hint = "groups fold with min, max, mean, gap or ratio"
                raise mistake("type", f"`{name.text}` takes no `for each`", hint, name.span)
            each, inside = self.each(call.each, context)
            body = self.number(call.arguments[0], inside)
            self.check_classes_matter(body, each)
            return terms.Fold(call.span, name.key, body, each)
        if name.key in FUNCTIONS:
            check_arity(name, len(call.arguments))
            operands = tuple([self.number(argument, context) for argument in call.arguments])
            return _simplified(terms.Operation(call.span, name.key, operands))
        if name.key == "overall":
            if len(call.arguments) != 1:
                raise mistake(
                    "type", "`overall` takes one value", "write overall(recall)", name.span
                )
            # Under `for each class` alone, the class is all there is to leave.
            outside = (
                context.replace(groups=()) if context.groups else context.replace(classes=None)
            )
            term = self.number(call.arguments[0], outside).replace(span=call.span)
            return (
                term.replace(label=f"overall({term.label})")
                if isinstance(term, terms.Use)
                else term
            )
        if name.key in ("gap", "ratio"):
            hint = f"write {name.key}(recall for each camera)"
            raise mistake("type", f"`{name.text}` compares groups", hint, call.span)
        return None

    def each(self, each: tree.Each, context: Context) -> tuple[terms.Each, Context]:
        """The groups, and the context inside them."""
        groupings = tuple(self._groupings(each, context))
        classes = next(
            (grouping for grouping in groupings if grouping.key is None), context.classes
        )
        groups = (*context.groups, *(grouping for grouping in groupings if grouping.key))
        inside = context.replace(groups=groups, classes=classes)
        where = self.condition(each.where, inside) if each.where else None
        lowered = terms.Each(groupings, context, where)
        if where:
            self.check_classes_matter(where, lowered)
        return lowered, inside

    def _groupings(self, each: tree.Each, context: Context) -> Iterator[terms.Grouping]:
        seen = set()
        for grouping in each.groupings:
            with self._names.reporting():
                key = grouping.key
                name = key.text if isinstance(key, tree.Name) else key.span.words
                is_class = isinstance(key, tree.Name) and key.key == "class" and not key.quoted
                if name.casefold() in seen:
                    raise mistake("duplicate", f"`{name}` is listed twice", "remove one", key.span)
                seen.add(name.casefold())
                listed = None
                if grouping.among is not None:
                    listed = tuple(self.arguments.class_name(item) for item in grouping.among.items)
                    if not listed:
                        hint = 'name the groups: ["a", "b"]'
                        raise mistake("type", "the list is empty", hint, grouping.among.span)
                yield terms.Grouping(
                    "class" if is_class else name,
                    None if is_class else self.rows.group_key(key),
                    context.model,
                    listed,
                    grouping.negated,
                    key.span,
                )

    def check_classes_matter(self, term: Term, each: terms.Each) -> None:
        classes = next((grouping for grouping in each.groupings if grouping.key is None), None)
        if classes is None or term.has(terms.Unknown) or follows_class(term, classes):
            return
        self._refuse(
            f"`{term.span.words}` is the same for each class, since a class is not a slice",
            "use a metric of one class, such as `recall` or `positives`, "
            "or group the rows with `for each truth`",
            term.span,
        )

    def _unknown(self, name: tree.Name) -> SpecError:
        text = name.text
        if name.key in (*FUNCTIONS, *FOLDS, "overall"):
            return mistake("type", f"`{text}` is a function", f"write {text}(…)", name.span)
        if self._names.get(name.key, tree.Slice):
            hint = f"a slice goes in square brackets: accuracy[{text}], or share({text})"
            return mistake("type", f"`{text}` is a slice, not a value", hint, name.span)
        if self._names.is_model(name.key):
            hint = f"ask for one of its metrics: {text}.recall"
            return mistake("type", f"`{text}` is a model, not a value", hint, name.span)
        known = [word for each in METRICS.values() for word in (each.name, *each.aliases)]
        known += [*VIEWS, *FUNCTIONS, *FOLDS, "overall", *self._names.of_kind(tree.Let, tree.Param)]
        close = (
            [_ELSEWHERE[name.key]] if name.key in _ELSEWHERE else nearest(text, known, alike=0.7)
        )
        hint = f"for a column, write mean({text}) or share({text}); your own needs `let {text} = …`"
        if _STARTS_LIKE_A_SETTING.match(name.span.source, name.span.end) and _starts_line(
            name.span
        ):
            hint = "if this is a setting, the statement above it stops too early"
        elif close:
            hint = f"did you mean `{close[0]}`?"
        elif self._names.inside_let:
            hint = f"`let` works on metrics, such as mean({text}); a condition on rows is a `slice`"
        return mistake("unknown-name", f"there is no metric `{text}`", hint, name.span)


def _starts_line(span: Span) -> bool:
    return span.source.endswith("\n", 0, span.start)


def follows_class(term: Term, classes: terms.Grouping) -> bool:
    return any(
        use.context.classes == classes
        and use.positive is None
        and (METRICS.get(use.name) or VIEWS[use.name]).one_class
        for use in term.find(terms.Use)
    )


def _simplified(term: terms.Arithmetic | terms.Operation) -> Term:
    """The term's value, if all its operands are constants."""
    constants = [operand for operand in term.operands if isinstance(operand, terms.Constant)]
    if len(constants) < len(term.operands):
        return term
    value: Value = constants[0].value
    if isinstance(term, terms.Operation):
        value = OPERATIONS[term.name]([constant.value for constant in constants])
    else:
        for sign, constant in zip(term.signs, constants[1:], strict=True):
            value = ARITHMETIC[sign](value, constant.value)
    if isinstance(value, Undefined):
        raise mistake("type", f"this has no value: {value.reason}", "change the numbers", term.span)
    if not math.isfinite(to_float(value)):
        raise mistake("limit", "this number is beyond ±1e308", "change the numbers", term.span)
    percent = all(constant.percent for constant in constants)
    return terms.Constant(term.span, value, percent, any(constant.param for constant in constants))


def _not_a_value(expr: tree.Expr) -> SpecError:
    text = expr.span.words
    if isinstance(expr, tree.String):
        hint = "a number or a metric goes without quotes, and a title ends in `:`"
        return mistake("type", f"{text} is text, not a value", hint, expr.span)
    hint = (
        "a condition on rows goes in square brackets after a metric, "
        f"or in share({text.strip('[]')})"
    )
    return mistake("type", f"`{text}` is about rows, not a value", hint, expr.span)
