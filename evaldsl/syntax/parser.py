"""Text to statements. A mistake in one statement never hides those in the others."""

import re
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from itertools import accumulate
from typing import Any

import lark

from evaldsl.base.diagnostics import Diagnostic, Span, SpecError
from evaldsl.messages import msg
from evaldsl.syntax import errors, limits, tree
from evaldsl.syntax.builder import Builder
from evaldsl.syntax.grammar import parser
from evaldsl.syntax.keywords import Layout
from evaldsl.syntax.splitting import BRACKETS, Piece, may_be_a_name, split
from evaldsl.syntax.tokens import Token, tokenize

_DECLARING = ("LET", "SLICE", "PARAM", "MODEL")
_OPERATORS = ("PLUS_MINUS", "TIMES_OVER", "COMPARE", "COMMA", "AND", "OR", "NOT")
# Whatever an editor shows as a new line is one, or a comment could hide the `require` below it.
_LINE_END = re.compile("\r\n|[\r\v\f\x85\u2028\u2029]")


def tidy(text: str) -> str:
    return _LINE_END.sub("\n", text.removeprefix("\ufeff"))


def parse(
    text: str, file: str | None = None, *, looking: bool = False
) -> tuple[list[tree.Statement], list[Diagnostic]]:
    """The statements and the mistakes. With `looking`, the word `show` may be left out."""
    if len(text) > limits.MOST_BYTES or len(text.encode(errors="replace")) > limits.MOST_BYTES:
        raise limits.too_long(file)
    source = tidy(text)
    pieces = list(split(source))
    terminals = (token.keyword.terminal for piece in pieces for token in piece.tokens)
    if sum(terminal in _OPERATORS for terminal in terminals) > limits.MOST_TERMS:
        raise limits.too_many_terms(None)
    statements: list[tree.Statement] = []
    mistakes: list[Diagnostic] = []
    for piece, gaps in _rejoined(pieces, source, looking):
        try:
            statements.append(_statement(piece, file, source, looking))
        except SpecError as problem:
            mistakes += problem.diagnostics
            statements += _broken(piece, file, source)
        mistakes += (errors.cut_in_two(Span(file, source, *gap)) for gap in gaps)
        if len(mistakes) > limits.MOST_MISTAKES:
            raise SpecError(
                *mistakes[: limits.MOST_MISTAKES], *limits.too_many_mistakes().diagnostics
            )
    return statements, mistakes


def _rejoined(
    pieces: Iterable[Piece], source: str, looking: bool
) -> Iterator[tuple[Piece, list[tuple[int, int]]]]:
    """Rejoins a statement that an illegal line break cut in two, so that it is one mistake.

    Each piece comes with the start and end of its second line, if it was rejoined.
    """
    held: Piece | None = None
    for piece in pieces:
        if held and not looking and not _start_rule(piece) and _start_rule(held):
            between = source[held.end : piece.start]
            one_line = held.text + " " * len(between) + piece.text
            whole = held._replace(tokens=tuple(tokenize(one_line, held.start)))
            if between.count("\n") == 1 and ";" not in between and _parses(whole, source):
                yield whole, [(piece.start, piece.end)]
                held = None
                continue
        if held:
            yield held, []
        held = piece
    if held:
        yield held, []


def _parses(piece: Piece, source: str) -> bool:
    with suppress(SpecError):
        return bool(_statement(piece, None, source, looking=False))
    return False


def _broken(piece: Piece, file: str | None, source: str) -> Iterator[tree.Broken]:
    """The name that a statement was meant to declare, even by `lett cost = …`."""
    match piece.first(3):
        case [Token(kind="name") as word, Token(kind="name") as name, *rest]:
            text = name.plain.partition(".")[0]
            if word.keyword.terminal in _DECLARING:
                end = name.start + len(text)
            elif rest and rest[0].plain == "=" and Layout.STARTS not in word.keyword.layout:
                end = rest[0].end
            else:
                return
            span = Span(file, source, piece.start, end)
            yield tree.Broken(span, tree.Name(span, text))


def _start_rule(piece: Piece) -> str | None:
    """The grammar's rule for a statement that starts as this one does."""
    word, *rest = piece.first(2)
    if word.kind == "name" and "." not in word.plain and rest and rest[0].plain == "=":
        return "setting"
    names_a_model = rest and rest[0].start == word.end and rest[0].plain == "."  # show.(…)
    return "statement" if Layout.STARTS in word.keyword.layout and not names_a_model else None


def _statement(piece: Piece, file: str | None, source: str, looking: bool) -> tree.Statement:
    def at(start: int, end: int) -> Span:
        return Span(file, source, piece.start + start, piece.start + end)

    if max(accumulate(BRACKETS.get(token.plain, 0) for token in piece.tokens)) > limits.MOST_DEPTH:
        cause = msg("brackets are nested more than {most:,} deep", most=limits.MOST_DEPTH)
        raise limits.too_deep(cause, Span(file, source, piece.start, piece.end))
    rule = _start_rule(piece) or ("looking" if looking else None)
    if looking and rule == "statement" and may_be_a_name(*piece.first(2)):
        # `relabel - 1` subtracts, and `relabel -1 as 1` has a word that only its statement takes.
        word = piece.tokens[0].keyword.terminal
        rule = rule if any(word in each.keyword.within for each in piece.tokens) else "looking"
    if rule is None:
        raise SpecError(errors.not_a_statement(piece, at))
    if misread := errors.misread_literals(piece.skeleton, at):
        raise SpecError(*misread)
    parsed = _parsed(piece, rule, at)
    with limits.room_to_recurse():
        statement: tree.Statement = Builder(file, source).build(parsed)
    return statement


def _parsed(piece: Piece, rule: str, at: errors.Locate) -> lark.Tree[lark.Token]:
    # Lark leaves this part of its interface without annotations.
    state: Any = parser().parse_interactive(start=rule)
    pending = [token for token in reversed(piece.tokens) if not token.is_blank]
    token: Token | None = None
    try:
        while pending:
            token, expected = pending.pop(), state.choices()
            word, dot, rest = token.text.partition(".")
            if dot and token.kind == "name":
                # Where `at` is expected, `at.95` is no name but a keyword and a number.
                head = next(tokenize(word, token.start))
                if head.keyword.terminal in expected:
                    pending += reversed(list(tokenize(dot + rest, head.end)))
                    token = head
            terminal = _terminal(token, expected)
            state.feed_token(lark.Token(terminal, token.plain, token.start, end_pos=token.end))
        token = None
        parsed: lark.Tree[lark.Token] = state.feed_token(lark.Token("$END", ""))
    except lark.UnexpectedToken:
        raise SpecError(errors.unexpected(piece, token, state.accepts(), at)) from None
    return parsed


def _terminal(token: Token, expected: Container[str]) -> str:
    """What the token is to the grammar. A word is a keyword only where one is expected."""
    match token.kind:
        case "name" if token.keyword.terminal not in expected:
            return "NAME"
        case "number":
            return "NUMBER"
        case "string" if token.text != "``":
            return "QUOTED_NAME" if token.text[0] == "`" else "STRING"
    return token.keyword.terminal
