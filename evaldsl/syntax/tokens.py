"""Cuts any text into tokens, losing nothing. Splitting, parsing and the REPL all read these."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

from evaldsl.syntax.keywords import KEYWORDS, NOT_A_KEYWORD, Keyword

# A "string" may be a name in backticks, "open" is a quote with no partner, and a "sign" is any
# other character, whether or not the language knows it.
Kind = Literal["space", "newline", "comment", "string", "open", "number", "name", "sign"]

_DIGITS = "[0-9]+(?:_[0-9]+)*"
_TOKEN = re.compile(
    r"(?P<space>[^\S\n]+)"
    r"|(?P<newline>\n)"
    r"|(?P<comment>#.*)"
    r"""|(?P<string>"(?:[^"\n]|"")*"|'(?:[^'\n]|'')*'|`(?:[^`\n]|``)*`"""
    r"|“(?:[^“”\n]|””)*”|‘(?:[^‘’\n]|’’)*’)"
    r"""|(?P<open>["'`“‘])"""
    rf"|(?P<number>(?:{_DIGITS}(?:\.{_DIGITS})?|\.{_DIGITS})(?:[eE][-+]?[0-9]+)?"
    r"(?: *(?:[%‰]|(?i:ppm)\b))?)"
    r"|(?P<name>\w+(?:\.\w+)*)"
    r"|(?P<sign>[<>=!]=|.)"
)
# What Chinese keyboards and word processors type. One character for one, so positions hold.
_ASCII = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F) if chr(wide) not in "＂＇｀"}
_ASCII |= str.maketrans("、【】《》−–×÷。≦⩽≧⩾\ufeff\u200b", ",[]<>--*/.≤≤≥≥  ")


class Token(NamedTuple):
    kind: Kind
    text: str  # as written
    start: int
    plain: str  # as long as `text`: in ASCII punctuation unless a string, and blank if a comment

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def key(self) -> str:
        """The same for every letter case and keyboard."""
        return self.plain.casefold()

    @property
    def keyword(self) -> Keyword:
        return KEYWORDS.get(self.plain.casefold(), NOT_A_KEYWORD)

    @property
    def is_blank(self) -> bool:
        return self.kind in ("space", "newline", "comment")


def tokenize(source: str, offset: int = 0) -> Iterator[Token]:
    """Tokens whose texts add up to `source`, which is taken to start at `offset`."""
    narrow = source.translate(_ASCII)
    for found in _TOKEN.finditer(without_marks(narrow)):
        kind, (start, end) = cast(Kind, found.lastgroup), found.span()
        text = plain = source[start:end]
        if kind != "string":
            plain = " " * len(text) if kind == "comment" else narrow[start:end]
        yield Token(kind, text, offset + start, plain)


def half_typed(source: str) -> list[Token]:
    """The tokens of text that is still being typed, without white space.

    An open quote takes the rest of its line, and a name or a number the dot just after it.
    """
    found: list[Token] = []
    for token in tokenize(source):
        last = found[-1] if found and found[-1].end == token.start else None
        if last and (
            (last.kind == "open" and token.kind != "newline")
            or (last.kind in ("name", "number") and token.text == ".")
        ):
            found[-1] = last._replace(text=last.text + token.text, plain=last.plain + token.text)
        elif token.kind not in ("space", "newline"):
            found.append(token)
    return found


def without_marks(text: str) -> str:
    """Combining marks, which Thai and Hindi names need, are not `\\w` to Python."""
    if text.isascii():
        return text
    marks = {ord(each): "_" for each in set(text) if unicodedata.category(each).startswith("M")}
    return text.translate(marks)
