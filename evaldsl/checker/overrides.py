"""What the caller gives with `--set` and `--model`, as statements of the spec."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from evaldsl.base.chinese_names import setting_key
from evaldsl.base.diagnostics import Span, nearest, quoted
from evaldsl.checker.names import Names, did_you_mean, mistake, where_is
from evaldsl.checker.settings import SETTINGS
from evaldsl.messages import listing, msg
from evaldsl.syntax import tree
from evaldsl.syntax.document import Document
from evaldsl.syntax.parser import parse


class Overrides(NamedTuple):
    values: Mapping[str, str] = {}  # params and settings, as typed
    models: Mapping[str, str] = {}  # each model's file


def shared_among(
    documents: Iterable[Document], given: Overrides
) -> Callable[[Document], Overrides]:
    """What each of several specs gets: the settings, and the params and models that it declares.

    A name that none declares goes to all, whose checking then refuses it.
    """
    every = [statement for document in documents for statement in document.statements]
    params, models = _declared(every, tree.Param), _declared(every, tree.Model)
    # Or one spec's `param cautions` would take `--set cautions=block` away from the others.
    params = {key for key in params if setting_key(key) not in SETTINGS}

    def share_of(document: Document) -> Overrides:
        return Overrides(
            _without(given.values, params - _declared(document.statements, tree.Param)),
            _without(given.models, models - _declared(document.statements, tree.Model)),
        )

    return share_of


def _declared(statements: Iterable[tree.Statement], kind: type[tree.Declaration]) -> set[str]:
    return {each.name.key for each in statements if isinstance(each, kind)}


def _without(given: Mapping[str, str], keys: set[str]) -> dict[str, str]:
    return {name: text for name, text in given.items() if name.casefold() not in keys}


def param_value(param: tree.Param, text: str) -> tree.Expr:
    name, value = param.name.text, _parsed(param.name.span.words, text)
    if param.is_text and isinstance(value, tree.String):
        return value
    if param.is_text:  # a shell strips quotes, so plain text is taken as it stands
        return tree.String(Span("--set", quoted(text), 0, len(quoted(text))), text)
    if value is None or value.has(tree.Name) or not value.has(tree.Number):
        hint = msg("write --set {name}=3, or 0.85, or 85%", name=name)
        raise mistake(
            "type",
            msg("the param `{name}` takes a number, not {text}", name=name, text=quoted(text)),
            hint,
            None,
        )
    return value


def setting(name: str, text: str, names: Names, in_spec: Mapping[str, Span | None]) -> tree.Setting:
    key = setting_key(name)
    if key not in SETTINGS:
        params = names.of_kind(tree.Param)
        hint = did_you_mean(nearest(name, [*params, *SETTINGS])) or (
            msg("the spec's params are {params}", params=listing(params))
            if params
            else msg("declare it: param {name}", name=name)
        )
        raise mistake(
            "unknown-name",
            msg("--set {name}: there is no such param or setting", name=name),
            hint,
            None,
        )
    if key in in_spec:
        message = msg(
            "--set {name} cannot override the setting on {place}",
            name=name,
            place=where_is(in_spec[key], None),
        )
        hint = msg("remove the setting from the spec, so that the caller may give it")
        raise mistake("duplicate", message, hint, in_spec[key])
    holds = "labels" if key == "sheet" and text.startswith("[") else SETTINGS[key].holds
    # A shell strips quotes, so plain text is taken as it stands.
    call = re.fullmatch(r'(softmax|sigmoid)\("?(.+?)"?\)', text)
    if call and key in ("score", "scores"):
        text = f"{call[1]}({quoted(call[2])})"
    elif holds in ("labels", "columns", "lines") and not text.startswith("["):
        text = f"[{', '.join(quoted(part.strip(chr(34))) for part in text.split(','))}]"
    elif holds not in (
        "labels",
        "columns",
        "lines",
        "threshold",
        "whole",
        "positive",
    ) and not text.startswith(('"', "“")):
        text = quoted(text)
    if (value := _parsed(key, text)) is None:
        hint = msg("for example: --set {name}={example}", name=key, example=SETTINGS[key].example)
        raise mistake(
            "syntax", msg("--set {name} cannot be {text}", name=name, text=text), hint, None
        )
    return tree.Setting(value.span, tree.Name(value.span, key), value)


def _parsed(name: str, text: str) -> tree.Expr | None:
    match parse(f"{name} = {text}", "--set"):
        case [tree.Setting(value=value, settings=())], []:
            return value
    return None
