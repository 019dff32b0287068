"""Says what is wrong with a statement that does not parse, and what to write instead."""

import re
import unicodedata
from collections.abc import Callable, Set

from evaldsl.diagnostics import Diagnostic, Span, error, listing, nearest
from evaldsl.language.splitting import STATEMENT_WORDS, skeleton

Locate = Callable[[int, int], Span]

_DATE = re.compile(r"(?<![\w.])[12][0-9]{3}([-/])[0-9]{1,2}\1[0-9]{1,2}(?![0-9.])")
_COMMA_NUMBER = re.compile(r"(?<![\w.])[0-9]+(?:,[0-9]+)+(?:\.[0-9]+)?")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
_FOREIGN = {"&&": "and", "||": "or", "=>": ">=", "=<": "<=", "<>": "!=", "===": "==", "//": "#"}
_FOREIGN |= {"&": "and", "|": "or", "!": "not", "~": "not", "> =": ">=", "< =": "<="}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "`": "`", "”": "”", "’": "’"}
_EXPECTED = {
    "NUMBER": "a value",
    "NAME": "a name",
    "STRING": "text in quotes",
    "EQUAL": "`=`",
    "LSQB": "a list in `[ ]`",
    "EACH": "`each`",
    "THAT": "`that`",
    "MISSING": "`missing`",
    "CONFIDENCE": "`confidence`",
    "IN": "`in`",
    "ON": '`on "validation.csv"`',
    "LPAR": "`(`",
}


def misread_literals(bones: str, at: Locate) -> list[Diagnostic]:
    """Dates and numbers that would parse, as something that was not meant."""
    found = [
        error("syntax", "a date needs quotes", f'write "{date[0]}"', at(*date.span()))
        for date in _DATE.finditer(bones)
    ]
    for number in _COMMA_NUMBER.finditer(bones):
        text, start = number[0], number.start()
        before = bones[max(0, start - 40) : start].rstrip()[-1:]
        after = bones[number.end() : number.end() + 40].lstrip()[:1]
        # In a list, [100,200] is two numbers; after an operator it can only be one.
        operand = bool(before) and before in "<>=≤≥≠+*/"
        operand |= bool(after) and after in "<>=!≤≥≠" and before != ","
        if _THOUSANDS.fullmatch(text) and (operand or ",0" in text):
            hint = (
                f"write {text.replace(',', '')}; between two numbers, put a space after the comma"
            )
            found.append(
                error("syntax", "numbers take no thousands comma", hint, at(*number.span()))
            )
        elif before in tuple("<>=≤≥≠") and re.fullmatch("[0-9]+,[0-9]+", text) and after in "%])":
            hint = f"write {text.replace(',', '.')}"
            found.append(error("syntax", "numbers take a decimal point", hint, at(*number.span())))
    return found


def not_a_statement(text: str, at: Locate) -> Diagnostic:
    word = re.match(r"\w*", text)[0]  # type: ignore[index]
    place = at(0, max(len(word), 1))
    if word.lower() in ("for", "where", "at", "on", "such", "and", "or"):
        return error(
            "syntax",
            f"`{word}` continues a statement, but none ends on the line just above",
            "remove the blank line, comment line or `;` before it",
            place,
        )
    rest = text[len(word) :].lstrip()
    if close := nearest(word, STATEMENT_WORDS):
        hint = f"did you mean `{close[0]}`?"
    elif word and rest[:1] == ":":
        hint = f"a setting takes `=`: {word} = {rest[1:].strip()}"
    elif re.search("[<>≤≥]", text):
        hint = f"write `require {at(0, len(text)).words[:60]}`"
    else:
        hint = f"start with {listing(STATEMENT_WORDS, 10, 'or')}, or write `NAME = VALUE`"
    return error("syntax", f"a statement cannot start with `{word or text[0]}`", hint, place)


def unexpected(text: str, position: int | None, expected: Set[str], at: Locate) -> Diagnostic:
    """`position` is where parsing stopped, or None at the end."""
    bones = skeleton(text)
    if position is None:
        if (opener := _unclosed(bones)) is not None:
            message = f"this `{text[opener]}` is never closed"
            return error(
                "syntax", message, f"add `{_CLOSERS[text[opener]]}`", at(opener, opener + 1)
            )
        last = re.search(r"\w+$|[^\w\s]{1,2}$", text[-40:])
        word = last[0] if last else text[-1]
        message = f"the statement stops after `{word}`"
        return error(
            "syntax", message, f"add {_wanted(expected)}", at(len(text) - len(word), len(text))
        )
    rest = text[position:]
    if rest[0] in _QUOTES and (bones[position] != '"' or not bones.startswith('""', position)):
        hint = f"close it with {_QUOTES[rest[0]]} on the same line"
        if rest[0] in "”’":
            hint = 'open it with “ or "'
        return error("syntax", "this quote has no partner", hint, at(position, position + 1))
    for written, meant in _FOREIGN.items():
        for start in range(position, max(position - len(written), -1), -1):
            if text.startswith(written, start) and not text.startswith("!=", start):
                place = at(start, start + len(written))
                return error("syntax", f"`{written}` is not an operator", f"write `{meant}`", place)
    token = re.match(r'"+|\w+|.', bones[position:], re.DOTALL)[0]  # type: ignore[index]
    place = at(position, position + len(token))
    shown = place.text if place.text.isprintable() else unicodedata.name(rest[0], ascii(rest[0]))
    hint = _advice(bones[:position], token.lower(), expected)
    return error("syntax", f"`{shown[:40]}` cannot come here", hint, place)


def _advice(before: str, token: str, expected: Set[str]) -> str:
    opener = _unclosed(before)
    if token in STATEMENT_WORDS and opener is None:
        return "start each statement on a new line, or put `;` between them"
    if token in (")", "]", "}") and (opener is None or _CLOSERS[before[opener]] != token):
        return (
            "remove it"
            if opener is None
            else f"close the open bracket with `{_CLOSERS[before[opener]]}`"
        )
    if token == "where" and "each" not in before.lower():
        return "`where` only follows `for each`; to pick rows, use square brackets: accuracy[night]"
    if token == "for" and re.search(r"\bsuch\b", before, re.IGNORECASE):
        return "fold the groups into one value: min(recall for each camera) >= 90%"
    if token in ("for", "where", "at") and "NUMBER" not in expected:
        return "clauses come once, in this order: `for each …`, `where …`, `at 95% confidence`"
    if token == "%":
        return "`%` only follows a number, as in 85%"
    if token == ":":
        return 'a title is in quotes and comes first: require "Few misses": FN <= 3'
    if token == ",":
        return "write one statement for each, or join conditions with `and`"
    if "COMPARE" in expected and "NUMBER" not in expected:
        if re.fullmatch(r'\s*(require|warn)\s*"+\s*', before, re.IGNORECASE):
            return "put `:` after the title"
        return "an operator is missing; text with spaces needs quotes, and such a column backticks"
    return f"write {_wanted(expected)} here"


def _wanted(expected: Set[str]) -> str:
    if "NUMBER" in expected:
        return "a value"
    if "ON" in expected:
        return _EXPECTED["ON"]
    wanted = [words for name, words in _EXPECTED.items() if name in expected]
    return listing(wanted, last="or") or "the end of the statement"


def _unclosed(bones: str) -> int | None:
    open_at: list[int] = []
    for mark in re.finditer(r"[()\[\]{}]", bones):
        if mark[0] in _CLOSERS:
            open_at.append(mark.start())
        elif open_at:
            open_at.pop()
    return open_at[-1] if open_at else None
