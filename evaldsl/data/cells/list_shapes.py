"""The structure of a printed list, from the kinds of its tokens alone: `[v,v]`, `[{v:v,v:v}]`.

`v` is a number, a constant or a quoted text, and `w` any other word.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from evaldsl.data.arrays import Rows

# An entry's name is the place of its key's token, or one of these, or `FIRST_PLACE - place`.
PLAIN, KEY, VALUE, FIRST_PLACE = -1, -2, -3, -4

_CLOSING = {"[": "]", "(": ")", "{": "}"}
_DEEPEST = 50


class Layout(NamedTuple):
    items: int
    entries: Rows  # for each value in order: its item, its name, and its first and last token


class _Value(NamedTuple):
    first: int
    last: int
    parts: "list[_Value] | None" = None
    keys: "list[_Value] | None" = None  # of a mapping, one for each part


@lru_cache(maxsize=4096)
def layout_of(shape: str) -> Layout | None:
    """None if the tokens are not one list or mapping."""
    try:
        whole, end = _value(shape, 0, 0)
    except (ValueError, IndexError):
        return None
    if end != len(shape) or whole.parts is None:
        return None
    entries = []
    for item, part in enumerate(whole.parts):
        if whole.keys:
            named = [(KEY, whole.keys[item]), (VALUE, part)]
        elif part.parts is None:
            named = [(PLAIN, part)]
        elif part.keys:
            named = [(key.first, each) for key, each in zip(part.keys, part.parts, strict=True)]
        else:
            named = [(FIRST_PLACE - place, each) for place, each in enumerate(part.parts)]
        entries += [(item, name, value.first, value.last) for name, value in named]
    return Layout(len(whole.parts), np.array(entries, np.intp).reshape(-1, 4))


def _value(shape: str, at: int, depth: int) -> tuple[_Value, int]:
    """The value that starts here, and the place after it."""
    if depth > _DEEPEST:
        raise ValueError
    if shape.startswith("w(", at):  # `np.float32(0.5)`, `array([1, 2], dtype=int8)`, `set()`
        call, end = _bracketed(shape, at + 1, depth)
        return (call.parts[0] if call.parts else call), end
    if shape[at] in _CLOSING:
        return _bracketed(shape, at, depth)
    if shape[at] not in "vw":
        raise ValueError
    return _Value(at, at), at + 1


def _bracketed(shape: str, start: int, depth: int) -> tuple[_Value, int]:
    parts: list[_Value] = []
    keys: list[_Value] = []
    at, commas, blanks = start + 1, False, False
    while shape[at] != _CLOSING[shape[start]]:
        part, at = _value(shape, at, depth + 1)
        if shape[at] == ":" and shape[start] == "{" and part.parts is None:
            keys.append(part)
            part, at = _value(shape, at + 1, depth + 1)
        parts.append(part)
        if shape[at] == ",":
            at, commas = at + 1, True
        elif shape[at] != _CLOSING[shape[start]]:
            blanks = True
    # NumPy parts items by blanks. `[New York]` and `[0,5 0,5]` may mean something else.
    has_words = any(shape[part.first] == "w" for part in parts)
    if (blanks and (commas or has_words)) or len(keys) not in (0, len(parts)):
        raise ValueError
    return _Value(start, at, parts, keys), at + 1
