"""Fills in a translation. Chinese has spaces around Latin words, but none between its own."""

import re
from collections.abc import Container, Mapping
from string import Formatter

CHINESE = "\u3400-\u9fff"
PUNCTUATION = "，。、；：？！（）【】《》“”"
_BY_PUNCTUATION = re.compile(f"[{PUNCTUATION}] .|. [{PUNCTUATION}]")
_IN_WORDING = re.compile(f"[{CHINESE}] [{CHINESE}]|{_BY_PUNCTUATION.pattern}")


def filled(template: str, arguments: Mapping[str, object], wording: Container[str]) -> str:
    """A translator cannot know how an argument will start and end.

    Those not named in `wording` are users' text, which stays set off from the words around it.
    """
    text = ""
    edges: dict[int, re.Pattern[str]] = {}
    for literal, name, spec, _ in Formatter().parse(template):
        text += literal
        if name is not None:
            value = format(arguments[name], spec or "")
            needless = _IN_WORDING if name in wording else _BY_PUNCTUATION
            edges |= dict.fromkeys([len(text) - 1, len(text) + len(value)], needless)
            text += value
    for at in sorted(edges, reverse=True):
        if at > 0 and edges[at].fullmatch(text, at - 1, at + 2):
            text = text[:at] + text[at + 1 :]
    return text
