"""Reads the value of one setting, as its declaration says."""

import math
import re
from collections.abc import Callable
from typing import Any

from evaldsl.base.diagnostics import SpecError, quoted
from evaldsl.base.formatting import to_float
from evaldsl.base.labels import clean_label
from evaldsl.checker.expressions import ExpressionChecker
from evaldsl.checker.images import image_pattern
from evaldsl.checker.names import mistake
from evaldsl.checker.settings import SETTINGS, declaration_of
from evaldsl.ir.spec import Logits
from evaldsl.messages import Message, listing, msg
from evaldsl.syntax import tree
from evaldsl.syntax.document import path_in

_MOST_WHOLE = 1_000_000_000
_OF_LOGITS = {"softmax": ("scores",), "sigmoid": ("score", "scores")}


def value_of(
    setting: tree.Setting, expressions: ExpressionChecker, choice_of: Callable[[tree.Choice], Any]
) -> Any:
    key, declared, expr = setting.name.key, declaration_of(setting.name), setting.value
    if declared.holds == "threshold":
        if isinstance(expr, tree.Choice):
            return choice_of(expr)
        return to_float(expressions.constant_of(expr) or 0)
    if declared.holds == "whole":
        return _whole(setting, expressions)
    if declared.holds == "positive":
        return _positive(setting, expressions)
    if declared.holds == "separator":
        return _separator(setting)
    if declared.holds == "flag":
        return _flag(setting)
    if isinstance(expr, tree.Call) and expr.name.key in _OF_LOGITS:
        _check_logits(setting, expr)
        logits = Logits(value_of(setting.replace(value=expr.arguments[0]), expressions, choice_of))
        logits.function = expr.name.key
        return logits
    if declared.holds == "lines":
        return _lines(setting)
    if declared.holds in ("labels", "columns") or (key == "sheet" and isinstance(expr, tree.List)):
        items = tree.items_of(expr)
        texts = tuple(_text(setting, item) for item in items)
        if not texts and not declared.may_be_empty:
            raise _wrong(
                setting, expr, msg("`{setting}` cannot be an empty list", setting=setting.name.text)
            )
        return texts
    text = _text(setting, expr)
    if declared.holds == "path" and isinstance(expr, tree.String):
        return image_pattern(expr) if key == "images" else path_in(expr)
    if declared.choices and text.lower() not in declared.choices:
        cause = msg("`{setting}` cannot be {text}", setting=setting.name.text, text=quoted(text))
        hint = msg("write {code}", code=listing(map(quoted, declared.choices), last="or"))
        raise mistake("type", cause, hint, expr.span)
    if declared.rule:
        if (value := declared.rule.read(text)) is None:
            raise _wrong(setting, expr, declared.rule.refusal)
        return value
    return text.lower() if declared.choices else text


def _whole(setting: tree.Setting, expressions: ExpressionChecker) -> int | None:
    """None for a param that `lint` has no value for."""
    number = expressions.constant_of(setting.value)
    if number is not None and not (1 <= number <= _MOST_WHOLE and number == int(number)):
        cause = msg(
            "`{setting}` takes a whole number from 1 to {most:,}",
            setting=setting.name.text,
            most=_MOST_WHOLE,
        )
        raise _wrong(setting, setting.value, cause)
    return None if number is None else int(number)


def _positive(setting: tree.Setting, expressions: ExpressionChecker) -> float | None:
    number = expressions.constant_of(setting.value)
    if number is not None and not 0 < to_float(number) < math.inf:
        cause = msg("`{setting}` takes a number above 0", setting=setting.name.text)
        raise _wrong(setting, setting.value, cause)
    return None if number is None else to_float(number)


def _flag(setting: tree.Setting) -> bool:
    word = (tree.label_in(setting.value) or "").lower()
    if word not in ("true", "false"):
        cause = msg("`{setting}` takes `true` or `false`", setting=setting.name.text)
        raise _wrong(setting, setting.value, cause)
    return word == "true"


def _separator(setting: tree.Setting) -> bool | str:
    text = setting.value.value if isinstance(setting.value, tree.String) else ""
    if (tree.label_in(setting.value) or "").lower() in ("true", "false"):
        return _flag(setting)
    if not text or text.isalnum():
        cause = msg('`multilabel` takes `true`, or a separator such as "|"')
        raise _wrong(setting, setting.value, cause)
    return "\t" if text == "\\t" else text


def _check_logits(setting: tree.Setting, call: tree.Call) -> None:
    fits = setting.name.key in _OF_LOGITS[call.name.key] and not call.each
    if not fits or len(call.arguments) != 1 or call.arguments[0].has(tree.Call):
        cause = msg(
            "`{setting}` cannot be `{code}`", setting=setting.name.text, code=call.span.words
        )
        hint = msg('write scores = softmax("logits"), or score = sigmoid("logit")')
        raise mistake("type", cause, hint, call.span)


def _lines(setting: tree.Setting) -> tuple[int, ...]:
    expr = setting.value
    items = tree.items_of(expr)
    written = [tree.label_in(item) or "" for item in items]
    lines = [int(text) for text in written if re.fullmatch("[1-9][0-9]{0,5}", text)]
    if not lines or len(lines) < len(items) or lines != sorted(set(lines)):
        cause = msg("`header` takes line numbers, counted from 1 and in rising order")
        hint = msg(
            "write header = 3 or header = [3, 4]; for a file with no header, "
            'write columns = ["truth", "score"]'
        )
        raise mistake("type", cause, hint, expr.span)
    return tuple(lines)


def _text(setting: tree.Setting, expr: tree.Expr) -> str:
    key, declared = setting.name.key, declaration_of(setting.name)
    holds = declared.holds
    text = tree.label_in(expr)
    if holds in ("column", "columns") and isinstance(expr, tree.Name) and expr.quoted:
        text = expr.text
    if text is None or (holds == "path" and not isinstance(expr, tree.String)):
        words = expr.span.words
        if isinstance(expr, tree.List | tree.Choice):
            raise _wrong(
                setting,
                expr,
                msg("`{setting}` cannot be `{code}`", setting=setting.name.text, code=words),
            )
        message = msg("`{setting}` takes text in quotes", setting=setting.name.text)
        raise mistake("type", message, msg("write {code}", code=quoted(words)), expr.span)
    text = text.strip() if key == "title" else text
    text = text if holds in ("path", "text") else clean_label(text)
    if not text and not declared.may_be_empty:
        raise _wrong(setting, expr, msg("`{setting}` cannot be empty", setting=setting.name.text))
    return text


def _wrong(setting: tree.Setting, expr: tree.Expr, cause: Message) -> SpecError:
    name, example = setting.name.text, SETTINGS[setting.name.key].example
    hint = msg("for example: {setting} = {example}", setting=name, example=example)
    return mistake("type", cause, hint, expr.span)
