"""Checks expressions on metrics, and lowers them to terms.

Slices, models and groups are pushed down through brackets and `let`s until they reach a metric.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

from evaldsl.base.chinese_names import built_in_key
from evaldsl.base.diagnostics import Span, note
from evaldsl.base.formatting import to_float
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import ARITHMETIC, OPERATIONS, Value
from evaldsl.checker.arguments import ArgumentChecker, use_brackets
from evaldsl.checker.conditions import RowChecker
from evaldsl.checker.names import FOLDS, FUNCTIONS, Names, check_arity, mistake
from evaldsl.checker.value_errors import not_a_value, unknown_name
from evaldsl.ir import terms
from evaldsl.ir.rows import ColumnName, PythonArgument
from evaldsl.ir.terms import Context, Term
from evaldsl.messages import Message, msg
from evaldsl.metrics import Metric
from evaldsl.metrics.parameters import column_argument
from evaldsl.syntax import tree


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
            hint = msg("look at it with `show {code}`", code=expr.span.words)
            return self._refuse(
                msg("`{name}` is a view, not a value", name=term.name), hint, expr.span
            )
        return term

    def number(self, expr: tree.Expr, context: Context) -> Term:
        term = self.value(expr, context)
        if terms.is_condition(term):
            hint = msg("join conditions with `and` or `or`")
            return self._refuse(
                msg("`{code}` is a condition, not a number", code=expr.span.words), hint, expr.span
            )
        return term

    def condition(self, expr: tree.Expr, context: Context) -> Term:
        term = self.value(expr, context)
        if terms.is_condition(term) or isinstance(term, terms.Unknown):
            return term
        text = expr.span.words
        sign = "<=" if isinstance(term, terms.Measure) and term.metric.better == "lower" else ">="
        hint = msg("compare it with a limit: {code} {sign} …", code=text, sign=sign)
        return self._refuse(
            msg("`{code}` is a number, not a condition", code=text), hint, expr.span
        )

    def constant_of(self, expr: tree.Expr) -> Fraction | float | None:
        return self.fold_constant(self.number(expr, Context()))

    def fold_constant(self, term: Term) -> Fraction | float | None:
        if not terms.is_constant(term):
            hint = msg("write a number or a param")
            raise mistake(
                "type", msg("`{code}` depends on the data", code=term.span.words), hint, term.span
            )
        return term.value if isinstance(term, terms.Constant) else None

    def _refuse(self, message: Message, hint: Message, at: Span) -> Term:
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
                    hint = msg("say which rows, as in [night], or remove the brackets")
                    raise mistake("syntax", msg("the square brackets are empty"), hint, picked.span)
                rows = (*context.rows, *[self.rows.written(item) for item in picked.items])
                return self._about_rows(self.term(inner, context.replace(rows=rows)), span)
            case tree.OfModel(model=model, inner=inner):
                of_model = context.replace(model=self._names.model(model))
                return self._about_rows(self.term(inner, of_model), span)
            case tree.Name():
                return self._named(expr, None, context)
            case tree.Call(name=name):
                return self._named(name, expr, context)
        raise not_a_value(expr)

    def _about_rows(self, term: Term, span: Span) -> Term:
        if isinstance(term, terms.Constant):
            hint = msg("a slice or a model goes with a metric: accuracy[night] >= 0.85")
            raise mistake(
                "type", msg("`{code}` is the same for any rows", code=term.span.words), hint, span
            )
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
        built_in_call = (
            built_in_key(name.key) in (*FUNCTIONS, *FOLDS, "overall") and call is not None
        )
        if isinstance(declared, tree.Let | tree.Param) and not built_in_call:
            if call:
                hint = use_brackets(name.text, "…")
                raise mistake(
                    "type", msg("`{name}` takes no arguments", name=name.text), hint, span
                )
            return self.declared(declared, context, span).replace(span=span)
        if call and (function := self._function(_in_english(name), call, context)):
            return function
        found = self._names.registry.find(name.key)
        if found is None and self._names.may_be_meant(name.key):
            return terms.Unknown(span)
        if found is None:
            raise unknown_name(name, self._names)
        positive, arguments = self.arguments.check(
            found, name, call.arguments if call else (), lambda expr: self.number(expr, context)
        )
        if isinstance(found, Metric) and found.columns:
            arguments = self._columns_of(found, name)
        label = (name.span.to(span) if call else name.span).words
        label = f"{self._model_name(context.model)}.{label}" if context.model else label
        if context.rows:
            label += f"[{', '.join(row.span.words for row in context.rows)}]"
        kind = terms.Measure if isinstance(found, Metric) else terms.View
        return kind(span, found, arguments, positive, context, label)

    def _columns_of(self, metric: Metric, name: tree.Name) -> tuple[tuple[str, object], ...]:
        if self._names.registry.hides_a_built_in(metric.name):
            cause = msg("`{name}` is the metric in Python, and not the built-in", name=metric.name)
            self._names.report(
                note("hides-builtin", cause, msg("rename it to use both"), name.span)
            )
        return tuple(
            (column_argument(column), PythonArgument(ColumnName(column, False, name.span)))
            for column in metric.columns
        )

    def _model_name(self, key: str) -> str:
        return declared.name.text if (declared := self._names.get(key, tree.Model)) else key

    def declared(self, declared: tree.Let | tree.Param, context: Context, at: Span) -> Term:
        key = declared.name.key
        if isinstance(declared, tree.Param):
            if declared.is_text:
                cause = msg("the param `{name}` is text, not a value", name=declared.name.text)
                hint = msg(
                    "it goes in a condition on rows, or names a class: recall[region == {name}]",
                    name=declared.name.text,
                )
                raise mistake("type", cause, hint, at)
            if key not in self._names.params:
                default = self._names.value_of(declared)
                with self._names.expanding(declared, at):
                    term = self.number(default, Context()) if default else terms.Unknown(at)
                self.fold_constant(term)
                self._names.params[key] = term
            term = self._names.params[key]
            # After `param FN = 3`, `require FN <= 3` is a mistake, not a check on the caller.
            is_open = isinstance(term, terms.Constant) and not self._names.registry.find_metric(key)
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
                hint = msg("groups fold with min, max, mean, median, std, gap or ratio")
                raise mistake(
                    "type", msg("`{name}` takes no `for each`", name=name.text), hint, name.span
                )
            each, inside = self.each(call.each, context)
            body = self.number(call.arguments[0], inside)
            self.check_classes_matter(body, each)
            return terms.Fold(call.span, name.key, body, each)
        if name.key in ("min", "max") and self._is_of_a_column(call):
            return None
        if name.key in FUNCTIONS:
            check_arity(name, len(call.arguments))
            operands = tuple([self.number(argument, context) for argument in call.arguments])
            return _simplified(terms.Operation(call.span, name.key, operands))
        if name.key == "overall":
            if len(call.arguments) != 1:
                raise mistake(
                    "type",
                    msg("`{name}` takes one value", name="overall"),
                    msg("write {code}", code="overall(recall)"),
                    name.span,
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
            hint = msg("write {name}(recall for each camera)", name=name.key)
            raise mistake("type", msg("`{name}` compares groups", name=name.text), hint, call.span)
        return None

    def _is_of_a_column(self, call: tree.Call) -> bool:
        """`max(latency)`, as against `max(recall, precision)` or a mistaken `max(3)`."""
        return len(call.arguments) == 1 and not self.rows.is_constant(call.arguments[0])

    def each(self, each: tree.Each, context: Context) -> tuple[terms.Each, Context]:
        """The groups, and the context inside them."""
        groupings = tuple(self._groupings(each, context))
        inside = terms.Each(groupings, context, None).inside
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
                    raise mistake(
                        "duplicate",
                        msg("`{name}` is listed twice", name=name),
                        msg("remove one"),
                        key.span,
                    )
                seen.add(name.casefold())
                listed = None
                if grouping.among is not None:
                    listed = tuple(self.arguments.class_name(item) for item in grouping.among.items)
                    if not listed:
                        hint = msg('name the groups: ["a", "b"]')
                        raise mistake("type", msg("the list is empty"), hint, grouping.among.span)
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
            msg(
                "`{code}` is the same for each class, since a class is not a slice",
                code=term.span.words,
            ),
            msg(
                "use a metric of one class, such as `recall` or `positives`, "
                "or group the rows with `for each truth`"
            ),
            term.span,
        )


def follows_class(term: Term, classes: terms.Grouping) -> bool:
    return any(
        use.context.classes == classes and use.positive is None and use.declared.one_class
        for use in term.find(terms.Use)
    )


def _in_english(name: tree.Name) -> tree.Name:
    """最大值 is `max` also where that is a function."""
    return name if name.key.isascii() else name.replace(text=built_in_key(name.key))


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
        raise mistake(
            "type",
            msg("this has no value: {reason}", reason=value.cause),
            msg("change the numbers"),
            term.span,
        )
    if not math.isfinite(to_float(value)):
        raise mistake(
            "limit", msg("this number is beyond ±1e308"), msg("change the numbers"), term.span
        )
    percent = all(constant.percent for constant in constants)
    return terms.Constant(term.span, value, percent, any(constant.param for constant in constants))
