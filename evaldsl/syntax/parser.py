"""Text to statements. A mistake in one statement never hides those in the others."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate

from lark import UnexpectedCharacters, UnexpectedToken

from evaldsl.base.diagnostics import Diagnostic, Span, SpecError
from evaldsl.syntax import errors, limits, tree
from evaldsl.syntax.builder import Builder
from evaldsl.syntax.grammar import parser
from evaldsl.syntax.splitting import STATEMENT_WORDS, Piece, skeleton, split, without_marks

_KEYWORD = re.compile(rf"(?:{'|'.join(STATEMENT_WORDS)})\b(?!\.)", re.IGNORECASE)
_SETTING = re.compile(r"[^\W0-9]\w*\s*=(?!=)")
# Also `lett cost = …`, whose author meant to declare the name.
_DECLARED = re.compile(r"(?:let|slice|param|model)\s+(\w+)|\w+\s+(\w+)\s*=(?!=)", re.IGNORECASE)
_JOINT = re.compile(r"[-+*/<>≤≥,]|\b(?:and|or|not)\b", re.IGNORECASE)
# Whatever an editor shows as a new line is one, or a comment could hide the `require` below it.
_LINE_END = re.compile("\r\n|[\r\v\f\x85\u2028\u2029]")


def tidy(text: str) -> str:
    return _LINE_END.sub("\n", text.removeprefix("\ufeff"))


def parse(
    text: str, file: str | None = None, *, looking: bool = False
) -> tuple[list[tree.Statement], list[Diagnostic]]:
    """The statements and the mistakes. With `looking`, the word `show` may be left out."""
    if len(text) > limits.MOST_BYTES or len(text.encode(errors="replace")) > limits.MOST_BYTES:
        raise too_long(file)
    source = tidy(text)
    if len(_JOINT.findall(skeleton(source))) > limits.MOST_TERMS:
        raise limits.too_many_terms(None)
    statements: list[tree.Statement] = []
    mistakes: list[Diagnostic] = []
    for piece, gaps in _with_strays(split(source), source, looking):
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


def _with_strays(
    pieces: Iterable[Piece], source: str, looking: bool
) -> Iterator[tuple[Piece, list[tuple[int, int]]]]:
    """Joins a statement that was broken where no line may end, so that it is one mistake.

    Each piece comes with the place of the stray line, if it has one.
    """
    held: Piece | None = None
    for piece in pieces:
        if held and not looking and not _start_of(piece.text) and _start_of(held.text):
            gap = piece.start - held.start - len(held.text)
            whole = held._replace(text=held.text + " " * gap + piece.text)
            between = source[piece.start - gap : piece.start]
            if between.count("\n") == 1 and ";" not in between and _parses(whole, source):
                yield whole, [(piece.start, piece.start + len(piece.text))]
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
    if declared := _DECLARED.match(piece.text):
        name = declared[1] or declared[2]
        if declared[1] or not _KEYWORD.match(piece.text):
            span = Span(file, source, piece.start, piece.start + declared.end())
            yield tree.Broken(span, tree.Name(span, name))


def _start_of(text: str) -> str | None:
    """The grammar's rule for a statement that starts so."""
    return "setting" if _SETTING.match(text) else "statement" if _KEYWORD.match(text) else None


def too_long(file: str | None) -> limits.TooLarge:
    return limits.TooLarge(
        f"{file or 'the spec'} is larger than 1 MiB, the most that a spec may be",
        "if this is the data, name the spec first: evaldsl check SPEC DATA",
    )


def _statement(piece: Piece, file: str | None, source: str, looking: bool) -> tree.Statement:
    def at(start: int, end: int) -> Span:
        return Span(file, source, piece.start + start, piece.start + end)

    text, bones = without_marks(piece.text), skeleton(piece.text)
    steps = (1 if mark in "([" else -1 for mark in re.findall(r"[()\[\]]", bones))
    if max(accumulate(steps), default=0) > limits.MOST_DEPTH:
        raise limits.too_deep("brackets are nested", at(0, len(text)))
    start = _start_of(text) or ("looking" if looking else None)
    if start is None:
        raise SpecError(errors.not_a_statement(text, at))
    if misread := errors.misread_literals(bones, at):
        raise SpecError(*misread)
    try:
        parsed = parser().parse(text, start)
    except (UnexpectedToken, UnexpectedCharacters) as problem:
        if isinstance(problem, UnexpectedToken):
            position = None if problem.token.type == "$END" else problem.token.start_pos
        else:
            position = problem.pos_in_stream
        expected = problem.interactive_parser.accepts()  # type: ignore[no-untyped-call]
        raise SpecError(errors.unexpected(text, position, expected, at)) from None
    with limits.room_to_recurse():
        statement: tree.Statement = Builder(file, source, piece).build(parsed)
    return statement
