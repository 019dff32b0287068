"""Cuts text that may be half typed into tokens, for completion and highlighting."""

import re
from typing import Literal, NamedTuple, cast

from evaldsl.syntax.splitting import STRING, plain, without_marks

Kind = Literal["string", "open", "comment", "number", "name", "sign"]

_TOKEN = re.compile(
    rf"(?P<string>{STRING})"
    r"|(?P<open>[\"'“‘`].*)"
    r"|(?P<comment>[#＃].*)"
    r"|(?P<number>\.?\d[\d_.]*(?:[eE][-+]?\d+)?[%％]?)"
    r"|(?P<name>\w[\w.]*)"
    r"|(?P<sign>[<>=!＜＞＝！][=＝]|\S)"
)


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def key(self) -> str:
        """As the language reads it, whatever its letter case and keyboard."""
        return plain(self.text).casefold()


def tokens_of(text: str) -> list[Token]:
    return [
        Token(cast(Kind, found.lastgroup), text[found.start() : found.end()], found.start())
        for found in _TOKEN.finditer(without_marks(text))
    ]
