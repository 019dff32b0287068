"""The settings, and what each may hold."""

import codecs
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from evaldsl.base.diagnostics import SpecError, nearest, quoted
from evaldsl.base.formatting import to_float
from evaldsl.base.labels import clean_label
from evaldsl.checker.expressions import ExpressionChecker
from evaldsl.checker.names import mistake
from evaldsl.messages import listing
from evaldsl.syntax import tree
from evaldsl.syntax.document import path_in

Holds = Literal["path", "column", "columns", "pattern", "label", "labels", "threshold", "text"]


class SettingDeclaration(NamedTuple):
    holds: Holds
    example: str
    help: str
    per_model: bool = True
    choices: tuple[str, ...] = ()


def _shared(holds: Holds, example: str, help: str, *choices: str) -> SettingDeclaration:
    return SettingDeclaration(holds, example, help, False, choices)


SETTINGS = {
    "data": _shared("path", '"predictions.csv"', "The prediction file, a folder or a glob."),
    "labels": _shared("path", '"truth.csv"', "A second file with the truth, joined by id."),
    "truth": SettingDeclaration("column", '"y_true"', "The column of true values."),
    "prediction": SettingDeclaration("column", '"y_pred"', "The column of predicted values."),
    "score": SettingDeclaration("column", '"probability"', "The positive class's score column."),
    "scores": SettingDeclaration("pattern", '"prob_{class}"', "One score column per class."),
    "id": SettingDeclaration("columns", '"sample_id"', "The column, or columns, that name a row."),
    "count": _shared("column", '"rows"', "A column that says how many rows each line stands for."),
    "weight": _shared("column", '"weight"', "A column of sample weights."),
    "subject": _shared("column", '"patient"', "Whom a row is about, where one can have several."),
    "positive": _shared("label", '"需要检查"', "The class of interest."),
    "classes": _shared("labels", '["甲", "乙", "丙"]', "The allowed classes, in display order."),
    "threshold": SettingDeclaration("threshold", "0.5", "Predict positive from this score up."),
    "unit": SettingDeclaration("text", '"°C"', "The unit of a regression's truth."),
    "missing": SettingDeclaration("labels", '["NA"]', "Texts that stand for a missing cell."),
    "case": _shared("text", '"ignore"', "Whether `a` and `A` are two labels.", "ignore", "keep"),
    "pair": SettingDeclaration("text", '"position"', "How rows pair up.", True, ("position", "id")),
    "encoding": SettingDeclaration("text", '"gb18030"', "The text encoding of the data."),
    "delimiter": SettingDeclaration("text", '";"', "The character between cells."),
    "sheet": SettingDeclaration("text", '"Sheet1"', "The sheet of a workbook."),
}  # fmt: skip


def declaration_of(name: tree.Name) -> SettingDeclaration:
    if name.key in SETTINGS:
        return SETTINGS[name.key]
    close = nearest(name.text, SETTINGS, alike=0.7)
    hint = f"for a name of your own, write `let {name.text} = …` or `slice {name.text} = …`"
    hint = f"did you mean `{close[0]}`?" if close else hint
    raise mistake("unknown-name", f"there is no setting `{name.text}`", hint, name.span)


def value_of(
    setting: tree.Setting, expressions: ExpressionChecker, choice_of: Callable[[tree.Choice], Any]
) -> Any:
    declared, expr = declaration_of(setting.name), setting.value
    if declared.holds == "threshold":
        if isinstance(expr, tree.Choice):
            return choice_of(expr)
        return to_float(expressions.constant_of(expr) or 0)
    if declared.holds in ("labels", "columns"):
        items = expr.items if isinstance(expr, tree.List) else (expr,)
        texts = tuple(_text(setting, item) for item in items)
        if not texts and setting.name.key != "missing":
            raise _wrong(setting, expr, "an empty list")
        return texts
    text = _text(setting, expr)
    if declared.holds == "path" and isinstance(expr, tree.String):
        return path_in(expr)
    if declared.holds == "pattern" and text.casefold().count("{class}") != 1:
        raise _wrong(setting, expr, "a pattern without one {class}")
    if declared.choices and text.lower() not in declared.choices:
        hint = f"write {listing(map(quoted, declared.choices), last='or')}"
        raise mistake("type", f"`{setting.name.key}` cannot be {quoted(text)}", hint, expr.span)
    if setting.name.key == "encoding" and not _is_text_encoding(text):
        raise _wrong(setting, expr, "the name of no encoding")
    if setting.name.key == "delimiter":
        text = "\t" if text.lower() in ("\\t", "tab") else text
        if len(text) != 1 or text in '"\0':
            raise _wrong(setting, expr, 'anything but one character, or "tab"')
    return text.lower() if declared.choices else text


def _text(setting: tree.Setting, expr: tree.Expr) -> str:
    holds = SETTINGS[setting.name.key].holds
    text = tree.label_in(expr)
    if holds in ("column", "columns") and isinstance(expr, tree.Name) and expr.quoted:
        text = expr.text
    if text is None or (holds == "path" and not isinstance(expr, tree.String)):
        words = expr.span.words
        if isinstance(expr, tree.List | tree.Choice):
            raise _wrong(setting, expr, f"`{words}`")
        message = f"`{setting.name.key}` takes text in quotes"
        raise mistake("type", message, f"write {quoted(words)}", expr.span)
    text = text if holds in ("path", "text") else clean_label(text)
    if not text and setting.name.key != "missing":
        raise _wrong(setting, expr, "empty")
    return text


def _is_text_encoding(name: str) -> bool:
    try:
        "".encode(codecs.lookup(name).name)
    except (LookupError, ValueError):
        return False
    return True


def _wrong(setting: tree.Setting, expr: tree.Expr, what: str) -> SpecError:
    key = setting.name.key
    hint = f"for example: {key} = {SETTINGS[key].example}"
    return mistake("type", f"`{key}` cannot be {what}", hint, expr.span)
