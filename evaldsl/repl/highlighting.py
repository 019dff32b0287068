"""The style of each stretch of a line."""

import re

from evaldsl.base.chinese_names import setting_key
from evaldsl.checker.settings import SETTINGS
from evaldsl.metrics import Registry
from evaldsl.syntax.keywords import IN_ENGLISH, KEYWORDS, STATEMENT_WORDS
from evaldsl.syntax.reference import CLAUSES, FUNCTIONS
from evaldsl.syntax.tokens import Token, half_typed

STYLES = {
    "keyword": "ansimagenta bold",  # code
    "setting": "ansiblue bold",  # code
    "metric": "ansicyan",
    "string": "ansigreen",
    "open": "ansigreen",
    "number": "ansiyellow",
    "comment": "ansibrightblack",
}

_COMMAND = re.compile(r"(\s*[:：]\S*)(.*)")
# Inside brackets any other keyword is the name of a column or a value.
_IN_ROWS = {
    word for name, each in CLAUSES.items() if "row" in each.follows for word in name.split()
}


def highlighted(line: str, registry: Registry) -> list[tuple[str, str]]:
    """Pairs of a key of `STYLES`, or nothing, and text. Their texts add up to the line."""
    if command := _COMMAND.fullmatch(line):
        return [("keyword", command[1]), ("", command[2])]
    tokens = half_typed(line)
    parts, done, depth = [], 0, 0
    for at, token in enumerate(tokens):
        depth = max(0, depth + (token.key == "[") - (token.key == "]"))
        starts = at == 0 or tokens[at - 1].key in (";", "{")
        assigned = any(each.key == "=" for each in tokens[at + 1 : at + 2])
        parts += [
            ("", line[done : token.start]),
            (_style(token, starts, assigned, depth, registry), token.text),
        ]
        done = token.end
    return [part for part in (*parts, ("", line[done:])) if part[1]]


def _style(token: Token, starts: bool, assigned: bool, depth: int, registry: Registry) -> str:
    if token.kind != "name":
        return token.kind if token.kind in STYLES and not token.text.startswith("`") else ""
    key = IN_ENGLISH.get(token.key, token.key).partition(" ")[0]
    if depth:
        return "keyword" if key in _IN_ROWS else ""
    if starts and assigned and setting_key(key) in SETTINGS:
        return "setting"
    if key in KEYWORDS and (starts or key not in STATEMENT_WORDS):
        return "keyword"
    name = key.rpartition(".")[2]
    return "metric" if registry.find(name) or name in FUNCTIONS else ""
