"""Checks what is said about one row, and lowers it to a `RowExpr`."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise

from evaldsl.base.bin_names import BinName
from evaldsl.base.diagnostics import Span, quoted
from evaldsl.base.formatting import to_float
from evaldsl.base.labels import clean_label, normalised
from evaldsl.base.values import MIRRORED
from evaldsl.checker.date_literals import Stretch, stretch_of
from evaldsl.checker.names import CLOCKS, FUNCTIONS, OF_A_ROW, PERIODS, Names, check_arity, mistake
from evaldsl.checker.row_errors import not_a_condition, not_a_date, not_a_number
from evaldsl.ir import rows
from evaldsl.messages import msg
from evaldsl.syntax import tree

# The value of an expression that names no column, or None where `lint` cannot know it.
ConstantOf = Callable[[tree.Expr], Fraction | float | None]

_NUMERAL = re.compile(r"[-+]?(\d{1,100}\.?\d{0,100}|\.\d{1,100})")
_EXACT_DIGITS = 15  # a float holds no more, so a longer number is an id


class RowChecker:
    def __init__(self, names: Names, constant_of: ConstantOf) -> None:
        self._names, self._constant_of = names, constant_of
        self._slices: dict[str, tuple[rows.Condition, int]] = {}

    def written(self, expr: tree.Expr) -> rows.Written:
        """A whole condition. A mistake in it is recorded, not raised."""
        with self._names.reporting():
            return rows.Written(self.condition(expr), expr.span)
        return rows.Written(rows.ALWAYS, expr.span)

    def condition(self, expr: tree.Expr) -> rows.Condition:
        with self._names.nested(expr.span):
            match tree.unbracketed(self._names.literal(expr)):
                case tree.Logic(word="not", operands=(inner,)):
                    return rows.Not(self.condition(inner))
                case tree.Logic(word=word, operands=operands):
                    parts = [self.written(operand).condition for operand in operands]
                    return rows.all_of(parts) if word == "and" else rows.any_of(parts)
                case tree.Comparison(operands=operands, signs=signs):
                    links = zip(signs, pairwise(map(self._names.literal, operands)), strict=True)
                    return rows.all_of(self._link(sign, *pair) for sign, pair in links)
                case tree.Membership(inner=inner, among=among, negated=negated):
                    values = tuple(map(self._names.literal, among.items))
                    found = self._equals_any(inner, values, among.span)
                    return rows.Not(found) if negated else found
                case tree.Contains(inner=inner, text=text):
                    sought = _sought(self._names.literal(text))
                    return rows.Contains(rows.AsLabel(self._column(inner)), sought)
                case tree.Missing(inner=inner, negated=negated):
                    missing = rows.IsMissing(
                        self._column(inner)
                        if self._is_column(inner)
                        else self._period(inner) or self.number(inner)
                    )
                    return rows.Not(missing) if negated else missing
                case tree.String(value=text, span=span):
                    return self._word(tree.Name(span, self._label(text, span)))
                case tree.Name() as name:
                    return self._word(name)
            raise not_a_condition(expr)

    def _word(self, name: tree.Name) -> rows.Condition:
        declared = None if name.quoted else self._names.get(name.key, tree.Slice)
        if self._names.get(name.key, tree.Broken):
            return rows.ALWAYS
        # In `slice night = night`, the second is the data's own word.
        if declared is None or self._names.is_expanding(declared):
            return rows.Word(name.text, name.span)
        return self.slice(declared, name.span)

    def slice(self, declared: tree.Slice, at: Span) -> rows.Condition:
        key = declared.name.key
        if key in self._slices:
            self._names.spend(self._slices[key][1], at)
        else:
            before = self._names.terms
            with self._names.expanding(declared, at):
                condition = self.written(declared.value).condition
            self._slices[key] = condition, self._names.terms - before
        return self._slices[key][0]

    def number(self, expr: tree.Expr) -> rows.NumberExpr:
        if isinstance(expr, tree.Number):
            return rows.Fixed(to_float(expr.value))
        if self.is_constant(expr):
            return rows.Fixed(to_float(self._constant_of(expr) or 0))
        with self._names.nested(expr.span):
            match tree.unbracketed(self._names.literal(expr)):
                case tree.Name():
                    return rows.AsNumber(self._column(expr))
                case tree.String(value=text) if _NUMERAL.fullmatch(text):
                    return rows.Fixed(float(text))
                case tree.Signed(sign=sign, inner=inner):
                    return -self.number(inner) if sign == "-" else self.number(inner)
                case tree.Arithmetic(operands=operands, signs=signs):
                    return self._arithmetic([self.number(each) for each in operands], signs)
                case tree.Call(name=name, arguments=arguments, each=None) if name.key in FUNCTIONS:
                    check_arity(name, len(arguments))
                    return rows.calculate(name.key, *map(self.number, arguments))
                case tree.Call(name=name, arguments=arguments, each=None) if name.key in OF_A_ROW:
                    check_arity(name, len(arguments))
                    return self._of_a_row(name.key, arguments[0])
            raise not_a_number(tree.unbracketed(expr), self._names.registry)

    def quantity(self, expr: tree.Expr) -> rows.NumberExpr:
        """What a metric or `bins` reads of each row."""
        number = self.number(expr)
        names = [each.text for each in expr.find(tree.Name) if self.is_constant(each)]
        if isinstance(number, rows.Fixed) and names:
            return rows.FixedByName(number.value, tuple(names), expr.span)
        return number

    def _of_a_row(self, function: str, argument: tree.Expr) -> rows.NumberExpr:
        if function in CLOCKS:
            return rows.Clock(rows.AsNumber(self._column(argument), dates=True), function)
        if function == "len":
            return rows.Size(self._column(argument))
        return rows.calculate(function, self.number(argument))

    def _arithmetic(
        self, operands: list[rows.NumberExpr], signs: tuple[str, ...]
    ) -> rows.NumberExpr:
        # Flat, so that a long sum is no deep tree.
        first, rest = operands[0], list(zip(signs, operands[1:], strict=True))
        if signs[0] == "-":
            # The difference of two columns is exact, however large their whole numbers are.
            first = first - rest.pop(0)[1]
        if not rest:
            return first
        if signs[0] in "+-":
            return rows.calculate(
                "+", first, *(each if sign == "+" else -each for sign, each in rest)
            )
        above = [first, *(each for sign, each in rest if sign == "*")]
        below = [each for sign, each in rest if sign == "/"]
        product = rows.calculate("*", *above) if above[1:] else first
        return rows.calculate("/", product, *below) if below else product

    def group_key(self, expr: tree.Expr) -> rows.LabelExpr:
        if isinstance(expr, tree.Name):
            return rows.AsLabel(rows.ColumnName(expr.text, expr.quoted, expr.span))
        if period := self._period(expr):
            return period
        match expr:
            case tree.Call(name=name, arguments=(value, tree.List() as edges)) if (
                name.key == "bins"
            ):
                return self._bins(self.quantity(value), edges)
            case tree.Call(name=name, arguments=(column,), each=None) if name.key in CLOCKS:
                return rows.Period(rows.AsNumber(self._column(column), dates=True), name.key)
        hint = msg(
            "write a column, bins(age, [18, 65]), "
            "or hour, weekday, day, week, month or year of a date column"
        )
        raise mistake(
            "type", msg("`{code}` does not make groups", code=expr.span.words), hint, expr.span
        )

    def _bins(self, number: rows.NumberExpr, edges: tree.List) -> rows.LabelExpr:
        known = [self._constant_of(edge) for edge in edges.items]
        values = tuple(to_float(value) for value in known if value is not None)
        if not known or any(low >= high for low, high in pairwise(values)):
            hint = msg("list them from low to high: bins(age, [18, 65])")
            raise mistake("type", msg("bins need edges that rise"), hint, edges.span)
        texts = [f"{value:.15g}" for value in values] or [""]
        middle = (BinName.between(low, high) for low, high in pairwise(texts))
        return rows.Bin(number, values, (f"< {texts[0]}", *middle, f">= {texts[-1]}"))

    def _period(self, expr: tree.Expr) -> rows.Period | None:
        match tree.unbracketed(expr):
            case tree.Call(name=name, arguments=(tree.Name() as column,)) if name.key in PERIODS:
                return rows.Period(rows.AsNumber(self._column(column), dates=True), name.key)
        return None

    def _link(self, sign: str, left: tree.Expr, right: tree.Expr) -> rows.Condition:
        sign = "==" if sign == "=" else sign
        if self._is_literal(left):
            if self._is_literal(right):
                hint = msg("a column goes without quotes, or in backticks if its name has spaces")
                raise mistake(
                    "type", msg("this compares no column"), hint, left.span.to(right.span)
                )
            sign, left, right = MIRRORED[sign], right, left
        if sign in ("==", "!="):
            equal = self._equals_any(left, (right,), right.span)
            return equal if sign == "==" else rows.Not(equal)
        if self._period(left) or (
            isinstance(right, tree.String) and not _NUMERAL.fullmatch(right.value)
        ):
            return self._dated(sign, left, right)
        return rows.holds(self.number(left), sign, self._limit(right))

    def _limit(self, expr: tree.Expr) -> rows.NumberExpr:
        number = self.number(expr)
        if isinstance(number, rows.Fixed) and 2**53 <= abs(number.value) < math.inf:
            exact = expr.value if isinstance(expr, tree.String) else self._constant_of(expr)
            if exact is not None and Fraction(exact).denominator == 1:
                return rows.Whole(int(Fraction(exact)))
        return number

    def _equals_any(
        self, left: tree.Expr, values: tuple[tree.Expr, ...], at: Span
    ) -> rows.Condition:
        if not values:
            raise mistake("type", msg("the list is empty"), msg('name the values: ["a", "b"]'), at)
        if self._period(left):
            return rows.any_of(self._dated("==", left, value) for value in values)
        if not self._is_column(left):
            number = self.number(left)
            return rows.any_of(rows.holds(number, "==", self.number(value)) for value in values)
        column = self._column(left)
        label, texts, numbers = rows.AsLabel(column), [], []
        parts: list[rows.Condition] = []
        for value in values:
            text = tree.label_in(value)
            if text is not None and (not self.is_constant(value) or _is_code(text)):
                text = self._label(text, value.span)
                if stretch := _spelled_date(text):
                    within = stretch.compared(rows.AsNumber(column, True, lenient=True), "==")
                    parts.append(rows.OneOf(label, (text,), value.span, within))
                else:
                    texts.append(text)
            elif self._is_column(value):
                parts.append(rows.SameLabel(label, rows.AsLabel(self._column(value))))
            elif code := self._long_id(value):
                texts.append(code)
            elif isinstance(number := self.number(value), rows.Fixed):
                numbers.append(number.value)
            else:
                parts.append(rows.holds(rows.AsNumber(column), "==", number))
        if texts:
            parts.append(rows.OneOf(label, tuple(texts), at))
        if numbers:
            parts.append(rows.OneOfNumbers(column, tuple(numbers), at))
        return rows.any_of(parts)

    def _long_id(self, expr: tree.Expr) -> str | None:
        """A param may hold an id that a float cannot tell from its neighbours."""
        if isinstance(expr, tree.Name) and (value := self._constant_of(expr)) is not None:
            return str(value) if _is_code(str(value)) else None
        return None

    def _dated(self, sign: str, left: tree.Expr, right: tree.Expr) -> rows.Condition:
        period = self._period(left)
        stretch = stretch_of(tree.label_in(right) or "")
        if stretch is None or (period and stretch.unit != period.unit):
            raise not_a_date(right, period.unit if period else None)
        dates = period.date if period else rows.AsNumber(self._column(left), dates=True)
        return stretch.compared(dates, sign)

    def _label(self, text: str, at: Span) -> str:
        if label := clean_label(text):
            return label
        raise mistake(
            "type", msg("an empty cell is missing, not a value"), msg("write `is missing`"), at
        )

    def _column(self, expr: tree.Expr) -> rows.ColumnName:
        name = tree.unbracketed(expr)
        if not isinstance(name, tree.Name):
            raise mistake(
                "type",
                msg("`{code}` is not a column", code=expr.span.words),
                msg("name one"),
                expr.span,
            )
        return rows.ColumnName(name.text, name.quoted, name.span)

    def _is_column(self, expr: tree.Expr) -> bool:
        return isinstance(tree.unbracketed(expr), tree.Name) and not self._is_literal(expr)

    def _is_literal(self, expr: tree.Expr) -> bool:
        return tree.label_in(self._names.literal(expr)) is not None or self.is_constant(expr)

    def is_constant(self, expr: tree.Expr) -> bool:
        """Numbers, params, and lets of those. Any other name is a column here."""
        match expr:
            case tree.Number():
                return True
            case tree.Name(quoted=False, key=key):
                declared = self._names.declared.get(key)
                if isinstance(declared, tree.Let) and not self._names.is_expanding(declared):
                    with self._names.expanding(declared, expr.span), self._names.nested(expr.span):
                        return self.is_constant(declared.value)
                return isinstance(declared, tree.Param) and not declared.is_text
            case tree.Bracketed(inner=inner) | tree.Signed(inner=inner):
                return self.is_constant(inner)
            case tree.Arithmetic(operands=operands):
                return all(self.is_constant(operand) for operand in operands)
            case tree.Call(name=name, arguments=arguments, each=None) if name.key in FUNCTIONS:
                return all(self.is_constant(argument) for argument in arguments)
        return False


def _sought(text: tree.Expr) -> str:
    if not isinstance(text, tree.String):
        fix = msg("write {code}", code=quoted(text.span.words))
        raise mistake("type", msg("`contains` takes text in quotes"), fix, text.span)
    if not text.value:
        cause = msg("every text contains the empty one")
        raise mistake("type", cause, msg("write `is not missing`"), text.span)
    return normalised(text.value)


def _spelled_date(text: str) -> Stretch | None:
    """Texts such as 2026 and 2026.1 are as likely a code or a version as a date."""
    stretch = stretch_of(text)
    return None if _NUMERAL.fullmatch(text) else stretch


def _is_code(number: str) -> bool:
    """007 and a 19-digit id are texts, though they are written without quotes."""
    digits = number.lstrip("-")
    return digits.isdigit() and (
        len(digits) > _EXACT_DIGITS or (digits[0] == "0" and digits != "0")
    )
