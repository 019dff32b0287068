"""Labels that are printed lists, such as `["540"]` and `[1, 2]`. `[UNK]` is none."""

import ast
import json
import re
from contextlib import suppress

from evaldsl.base.labels import clean_label

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_VALUE = rf"{_QUOTED}|-?\d+\.?\d*(?:[eE][-+]?\d+)?|[Tt]rue|[Ff]alse"
_ITEM = rf"(?:np\.\w+\()?({_VALUE})\)?"
# Left to the cache of `re`, since most runs meet no bracket.
_ONE = rf"\[\s*{_ITEM}\s*\]"
_ANY = rf"(?s)\[\s*(?:(?:{_ITEM}(?=[\s,\]])|[\[{{]|[^,\[\]]+,).*)?\]"


def is_list(label: str) -> bool:
    return label.startswith("[") and re.fullmatch(_ANY, label) is not None


def unlisted(label: str) -> str:
    """The value in a list of one, and any other label as it is."""
    if not label.startswith("[") or not (found := re.fullmatch(_ONE, label)):
        return label
    value = found[1]
    if value[0] in "\"'":
        value = _unquoted(value)
    return clean_label(value) or label


def _unquoted(text: str) -> str:
    if "\\" in text:
        with suppress(ValueError, SyntaxError):
            return str(json.loads(text) if text[0] == '"' else ast.literal_eval(text))
    return text[1:-1]
