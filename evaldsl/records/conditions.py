"""What a recorded spec's own text tells of its requirements. No file is opened.

The first release recorded neither conditions nor limits with its results, so they come from here.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from evaldsl.base.diagnostics import Span, SpecError
from evaldsl.base.formatting import to_float
from evaldsl.base.report import Limit
from evaldsl.base.values import MIRRORED
from evaldsl.syntax import tree
from evaldsl.syntax.parser import parse, tidy
from evaldsl.syntax.splitting import split


class Condition(NamedTuple):
    text: str
    quantity: str  # what is measured and in which groups, which a new limit leaves alone
    limits: tuple[Limit, ...] = ()  # those that are plain numbers
    percent: bool = False
    has_limit_first: bool = False


class RecordedSpec:
    def __init__(self, text: str, given: Mapping[str, str]) -> None:
        """`given` has the values of `--set`."""
        self._written: dict[tuple[int, str], str] = {}
        self._names: dict[str, tree.Expr | None] = {}
        for line, statement in _one_by_one(text):
            match statement:
                case tree.Requirement(title=title, written=written):
                    self._written[line, title or written.words] = written.words
                case tree.Param(name=name, default=value) | tree.Let(name=name, value=value):
                    self._names[name.key] = value
        for key, typed in given.items():
            match _statements(f"x = {typed}"):
                case [tree.Setting(value=value)]:
                    self._names[key.casefold()] = value
        self._conditions: dict[str, Condition | None] = {}

    def text_of(self, name: str, line: int) -> str:
        """Of an included requirement only the name is known: its condition, or else its title."""
        return self._written.get((line, name), name)

    def condition(self, text: str) -> Condition | None:
        if text not in self._conditions:
            self._conditions[text] = self._read(text)
        return self._conditions[text]

    def _read(self, text: str) -> Condition | None:
        match _statements(f"require {text}"):  # code
            case [tree.Requirement(condition=condition, each=each, title=None)]:
                groups = _squeezed(each.span.words) if each else ""
                condition = tree.unbracketed(condition)
            case _:
                return None
        if isinstance(condition, tree.Logic):
            return Condition(text, _squeezed(condition.span.words) + groups)
        if not isinstance(condition, tree.Comparison):
            return None  # a title of one word parses too
        sides = condition.operands
        signs = ["==" if sign == "=" else sign for sign in condition.signs]
        at = int(len(sides) > 2 or self._number(sides[0]) is not None)
        held = [(MIRRORED[signs[0]], sides[0])] if at else []
        held += zip(signs[at:], sides[at + 1 : at + 2], strict=False)
        numbers = [(sign, found) for sign, side in held if (found := self._number(side))]
        return Condition(
            text,
            _squeezed(sides[at].span.words) + groups,
            tuple(Limit(sign, value) for sign, (value, _) in numbers),
            any(percent for _, (_, percent) in numbers),
            bool(at) and len(sides) == 2,
        )

    def _number(
        self, expr: tree.Expr | None, passed: tuple[str, ...] = ()
    ) -> tuple[float, bool] | None:
        """With whether it is written in percent."""
        match expr and tree.unbracketed(expr):
            case tree.Number(value=value, percent=percent):
                return to_float(value), percent
            case tree.Signed(sign=sign, inner=inner) if found := self._number(inner, passed):
                return (-found[0] if sign == "-" else found[0]), found[1]
            case tree.Name() as name if name.key not in passed:
                return self._number(self._names.get(name.key), (*passed, name.key))
        return None


def _one_by_one(text: str) -> Iterator[tuple[int, tree.Statement]]:
    """With their lines. Versions of a spec share most statements, which are parsed once."""
    source = tidy(text)
    for piece in split(source):
        span = Span(None, source, piece.start, piece.end)
        yield from ((span.line, each) for each in _statements(span.text))


@lru_cache(maxsize=16_384)
def _statements(text: str) -> list[tree.Statement]:
    with suppress(SpecError):
        return parse(text)[0]
    return []


def _squeezed(code: str) -> str:
    return "".join(code.split())
