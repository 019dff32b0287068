"""Says why an expression cannot stand where one row is meant, and what to write instead."""

from evaldsl.base.diagnostics import SpecError, nearest, quoted
from evaldsl.checker.names import FUNCTIONS, OF_A_ROW, PERIODS, did_you_mean, mistake
from evaldsl.messages import listing, msg
from evaldsl.metrics import Registry
from evaldsl.syntax import tree


def not_a_condition(expr: tree.Expr) -> SpecError:
    text = expr.span.words
    hint = msg("compare it with something, as in {code} > 0", code=text)
    if isinstance(expr, tree.Number):
        hint = msg(
            "name the column, as in fold == {number}, or quote the value: {text}",
            number=text,
            text=quoted(text),
        )
    elif isinstance(expr, tree.Arithmetic) and " " not in text:
        hint = msg("if this is one value, quote it: {text}", text=quoted(text))
    return mistake("type", msg("`{code}` is not a condition on a row", code=text), hint, expr.span)


def not_a_number(expr: tree.Expr, registry: Registry) -> SpecError:
    text, known = expr.span.words, [*FUNCTIONS, *OF_A_ROW, *PERIODS]
    if isinstance(expr, tree.Call) and expr.name.key not in known:
        if not registry.find_metric(expr.name.key):
            cause = msg("there is no function `{name}`", name=expr.name.text)
            hint = did_you_mean(nearest(expr.name.text, known)) or msg(
                "rows have {functions}", functions=listing(known, 20)
            )
            return mistake("unknown-name", cause, hint, expr.name.span)
        cause = msg("`{code}` is about many rows, not one", code=text)
        hint = msg(
            "a condition on rows reads columns; to pick groups by a metric, use `for each … where`"
        )
        return mistake("type", cause, hint, expr.span)
    hint = msg("use a column or a number")
    if isinstance(
        expr, tree.Comparison | tree.Logic | tree.Membership | tree.Missing | tree.Contains
    ):
        hint = msg("to count the rows where it holds, write share({code}) or n[{code}]", code=text)
    elif isinstance(expr, tree.String):
        hint = msg("a column goes without quotes, or in backticks: `{name}`", name=expr.value)
    return mistake("type", msg("`{code}` is not a number of one row", code=text), hint, expr.span)


def not_a_date(expr: tree.Expr, period: str | None) -> SpecError:
    text = expr.span.words
    cause, example = {
        None: (msg("{text} is no number or date", text=text), "2026-01-31"),
        "day": (msg("{text} is no day", text=text), "2026-01-31"),
        "week": (msg("{text} is no week", text=text), "2026-W05"),
        "month": (msg("{text} is no month", text=text), "2026-01"),
        "year": (msg("{text} is no year", text=text), "2026"),
    }[period]
    hint = msg(
        'write the year first, as in "{example}"; other text takes ==, != or in', example=example
    )
    return mistake("type", cause, hint, expr.span)
