"""Cuts a spec into statements, in the plain characters that the grammar reads."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

STRING = r""""(?:[^"\n]|"")*+"|'(?:[^'\n]|'')*+'|“(?:[^“”\n]|””)*+”|‘(?:[^‘’\n]|’’)*+’|`[^`\n]*`"""
STATEMENT_WORDS = (
    "require", "warn", "let", "slice", "exclude", "param", "model", "judge", "include", "show",
)  # fmt: skip

_ASCII = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F) if chr(wide) not in "＂＇｀"}
_ASCII |= str.maketrans("、【】《》−–×÷。≦⩽≧⩾\ufeff\u200b", ",[]<>--*/.≤≤≥≥  ")
_STRING_OR_COMMENT = re.compile(f"({STRING})|[#＃].*")
_MARK = re.compile(r"[()\[\]{};\n]")
_ENDS_IN_OPERATOR = re.compile(r"(?:[-+*/<>=,:≤≥≠]|\b(?:and|or|not|in))$", re.IGNORECASE)
_GOES_ON = re.compile(r"[^\S\n]*(?:\{|(?:for|where|at|on|such|and|or)\b)", re.IGNORECASE)
# `model == "x"` and `warn and night` may well start a line inside brackets.
_NEW_STATEMENT = re.compile(
    rf"[^\S\n]*(?:{'|'.join(STATEMENT_WORDS)})[^\S\n]+(?!(?:and|or|in|is|not in|for)\b)[\w\"(]",
    re.IGNORECASE,
)


class Piece(NamedTuple):
    start: int
    text: str  # for the parser; each character stands where it does in the spec
    unfinished: bool  # it stops in brackets or after an operator


def plain(source: str) -> str:
    """The same length, without comments, and in ASCII punctuation outside strings."""
    return _outside_strings(source, blank_strings=False)


def skeleton(source: str) -> str:
    """Like `plain`, with every string as a run of double quotes."""
    return _outside_strings(source, blank_strings=True)


def _outside_strings(source: str, blank_strings: bool) -> str:
    parts = []
    position = 0
    for found in _STRING_OR_COMMENT.finditer(source):
        parts.append(source[position : found.start()].translate(_ASCII))
        size = len(found[0])
        parts.append(" " * size if not found[1] else '"' * size if blank_strings else found[0])
        position = found.end()
    return "".join(parts) + source[position:].translate(_ASCII)


def without_marks(text: str) -> str:
    """Combining marks, which Thai and Hindi names need, are not `\\w` to Python."""
    if text.isascii():
        return text
    marks = {ord(each): "_" for each in set(text) if unicodedata.category(each).startswith("M")}
    return text.translate(marks)


def split(source: str) -> Iterator[Piece]:
    text, bones = plain(source), skeleton(source)
    start = line_start = depth = braces = 0
    separators: list[int] = []
    after_operator = False

    def piece(end: int) -> Iterator[Piece]:
        characters = list(text[start:end])
        for position in separators:
            characters[position - start] = ";"
        whole = "".join(characters)
        if body := whole.strip():
            first = start + len(whole) - len(whole.lstrip())
            dangling = _ENDS_IN_OPERATOR.search(bones[start:end].rstrip()[-5:])
            yield Piece(first, body, bool(depth or braces or dangling))

    for found in _MARK.finditer(bones):
        mark, position = found[0], found.start()
        if mark in "([)]":
            depth = max(0, depth + (1 if mark in "([" else -1))
            continue
        if mark in "{}":
            braces = max(0, braces + (1 if mark == "{" else -1))
            continue
        if mark == ";" and braces:
            continue
        if mark == "\n":
            line = bones[max(line_start, start) : position].rstrip()
            line_start = position + 1
            if line:
                after_operator = bool(_ENDS_IN_OPERATOR.search(line[-5:]))
            if not _NEW_STATEMENT.match(bones, line_start):
                if depth or after_operator or (line and _GOES_ON.match(bones, line_start)):
                    continue
                if braces:
                    separators.append(position)
                    continue
        yield from piece(position)
        start, depth, braces, separators, after_operator = position + 1, 0, 0, [], False
    yield from piece(len(source))
