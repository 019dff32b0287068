"""Text to statements. A mistake in one statement never hides those in the others."""

import re
from itertools import accumulate

from lark import UnexpectedCharacters, UnexpectedToken

from evaldsl.diagnostics import Diagnostic, Span, SpecError
from evaldsl.language import limits, syntax_errors, tree
from evaldsl.language.building import Builder
from evaldsl.language.grammar import parser
from evaldsl.language.splitting import STATEMENT_WORDS, Piece, skeleton, split, without_marks

_KEYWORD = re.compile(rf"(?:{'|'.join(STATEMENT_WORDS)})\b(?!\.)", re.IGNORECASE)
_SETTING = re.compile(r"[^\W0-9]\w*\s*=(?!=)")
_DECLARED = re.compile(r"(?:let|slice|param|model)\s+(\w+)", re.IGNORECASE)
_JOINT = re.compile(r"[-+*/<>≤≥]|\b(?:and|or)\b")


def tidy(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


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
    for piece in split(source):
        try:
            statements.append(_statement(piece, file, source, looking))
        except SpecError as problem:
            mistakes += problem.diagnostics
            if declared := _DECLARED.match(piece.text):
                span = Span(file, source, piece.start, piece.start + declared.end())
                statements.append(tree.Broken(span, tree.Name(span, declared[1])))
    return statements, mistakes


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
    if _SETTING.match(text):
        start = "setting"
    elif _KEYWORD.match(text):
        start = "statement"
    elif looking:
        start = "looking"
    else:
        raise SpecError(syntax_errors.not_a_statement(text, at))
    if misread := syntax_errors.misread_literals(bones, at):
        raise SpecError(*misread)
    try:
        parsed = parser().parse(text, start)
    except (UnexpectedToken, UnexpectedCharacters) as problem:
        if isinstance(problem, UnexpectedToken):
            position = None if problem.token.type == "$END" else problem.token.start_pos
        else:
            position = problem.pos_in_stream
        expected = problem.interactive_parser.accepts()  # type: ignore[no-untyped-call]
        raise SpecError(syntax_errors.unexpected(text, position, expected, at)) from None
    statement: tree.Statement = Builder(file, source, piece).build(parsed)
    return statement
