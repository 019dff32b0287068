"""Groups tokens into statements before any is parsed, so that one mistake never hides the next."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from evaldsl.syntax.keywords import Layout
from evaldsl.syntax.tokens import Token, tokenize

BRACKETS = {"(": 1, "[": 1, ")": -1, "]": -1}
_BRACES = {"{": 1, "}": -1}


class Piece(NamedTuple):
    """One statement's tokens, with the white space and the comments inside it."""

    tokens: tuple[Token, ...]
    unfinished: bool  # it stops in brackets or after an operator

    @property
    def start(self) -> int:
        return self.tokens[0].start

    @property
    def end(self) -> int:
        return self.tokens[-1].end

    @property
    def text(self) -> str:
        """In plain characters, each of which stands where it does in the spec."""
        return "".join(token.plain for token in self.tokens)

    @property
    def skeleton(self) -> str:
        """Like `text`, with every string as a run of double quotes."""
        return "".join(
            '"' * len(token.text) if token.kind == "string" else token.plain
            for token in self.tokens
        )

    def first(self, count: int) -> list[Token]:
        """Its first tokens that are not blank."""
        return list(islice((token for token in self.tokens if not token.is_blank), count))


def split(source: str) -> Iterator[Piece]:
    lines = _lines(source)
    held: list[Token] = []
    depth = braces = 0
    head: Token | None = None  # the first word of the innermost statement
    last: Token | None = None  # the last of `held` that is not blank

    def piece() -> Iterator[Piece]:
        if filled := [at for at, token in enumerate(held) if not token.is_blank]:
            unfinished = bool(depth or braces) or _joins(last, Layout.JOINS_BELOW, head)
            yield Piece(tuple(held[filled[0] : filled[-1] + 1]), unfinished)

    for line, below in zip(lines, [*lines[1:], []], strict=True):
        for token in line:
            ends = token.plain == ";" and not braces
            if token.kind == "newline":
                is_just_above = last is not None and last.start >= line[0].start
                first = next((each for each in below if not each.is_blank), None)
                goes_on = depth or _joins(last, Layout.JOINS_BELOW, head)
                goes_on = goes_on or (is_just_above and _joins(first, Layout.JOINS_ABOVE, head))
                is_braced = braces and _has(first, Layout.BRACED)
                ends = not (goes_on or braces) or (_starts_statement(below) and not is_braced)
                if not ends and not goes_on:
                    # Between braces, a line end separates settings.
                    held.append(token._replace(kind="sign", plain=";"))
                    continue
            if ends:
                yield from piece()
                held, depth, braces, head, last = [], 0, 0, None, None
                continue
            held.append(token)
            if not token.is_blank:
                is_braced = braces and _has(token, Layout.BRACED)
                head, last = token if is_braced else head or token, token
                depth = max(0, depth + BRACKETS.get(token.plain, 0))
                braces = max(0, braces + _BRACES.get(token.plain, 0))
    yield from piece()


def _lines(source: str) -> list[list[Token]]:
    lines: list[list[Token]] = [[]]
    for token in tokenize(source):
        lines[-1].append(token)
        if token.kind == "newline":
            lines.append([])
    return lines


def _has(token: Token | None, layout: Layout) -> bool:
    return token is not None and layout in token.keyword.layout


def _joins(token: Token | None, layout: Layout, head: Token | None) -> bool:
    """Whether it joins lines in the statement that starts with `head`."""
    if token is None or head is None or layout not in token.keyword.layout:
        return False
    return not token.keyword.within or head.keyword.terminal in token.keyword.within


def may_be_a_name(word: Token, after: Token | None = None) -> bool:
    """For a soft keyword: `accept >= 3` and `accept at 95% confidence` use it as one."""
    if after is None or not _has(word, Layout.SOFT):
        return _has(word, Layout.SOFT)
    if after.kind == "sign":
        return after.plain not in ("(", "{")
    joins = after.keyword.layout & (Layout.INFIX | Layout.JOINS_ABOVE)
    return bool(joins) or after.keyword.terminal == "CONTAINS"


def _starts_statement(line: Sequence[Token]) -> bool:
    """`model == "x"` and `warn and night` may well start a line inside brackets, and do not."""
    match list(islice((token for token in line if not token.is_blank), 3)):
        case [word, after, *rest] if _has(word, Layout.STARTS) and word.end < after.start:
            if [each.keyword.terminal for each in (after, *rest)] == ["NOT", "IN"]:
                return False
            if may_be_a_name(word, after):
                return False
            is_operand = after.kind != "sign" or after.plain in ("(", "{")
            return is_operand and not _has(after, Layout.INFIX)
    return False
