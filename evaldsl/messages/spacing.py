"""Fills in a translation. Chinese has spaces around Latin words, but none between its own."""

import re
from collections.abc import Container, Mapping
from string import Formatter

CHINESE = "\u3400-\u9fff"
PUNCTUATION = "，。、；：？！（）【】《》“”"
_NEEDLESS = re.compile(f"[{CHINESE}] [{CHINESE}]|[{PUNCTUATION}] .|. [{PUNCTUATION}]")


def filled(template: str, arguments: Mapping[str, object], wording: Container[str]) -> str:
    """A translator cannot know how the arguments named in `wording` will start and end."""
    text, edges = "", set()
    for literal, name, spec, _ in Formatter().parse(template):
        text += literal
        if name is not None:
            value = format(arguments[name], spec or "")
            if name in wording:
                edges |= {len(text) - 1, len(text) + len(value)}
            text += value
    for at in sorted(edges, reverse=True):
        if at > 0 and _NEEDLESS.fullmatch(text, at - 1, at + 2):
            text = text[:at] + text[at + 1 :]
    return text
