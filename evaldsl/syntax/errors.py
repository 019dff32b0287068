"""Says what is wrong with a statement that does not parse, and what to write instead."""

import re
import unicodedata
from collections.abc import Callable, Set

from evaldsl.base.diagnostics import Diagnostic, Span, error, nearest
from evaldsl.messages import listing
from evaldsl.syntax.splitting import STATEMENT_WORDS, skeleton

Locate = Callable[[int, int], Span]

_DATE = re.compile(
    r"(?<![\w.])(?:[12][0-9]{3}([-/.])[0-9]{1,2}\1[0-9]{1,2}"
    r"|[0-9]{1,2}([-/.])[0-9]{1,2}\2[12][0-9]{3}|[12][0-9]{3}[-/]0[1-9])(?![0-9.])"
)
_COMMA_NUMBER = re.compile(r"(?<![\w.])[0-9]+(?:,[0-9]+)+(?:\.[0-9]+)?")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
_FOREIGN = {"&&": "and", "||": "or", "=>": ">=", "=<": "<=", "<>": "!=", "===": "==", "//": "#"}
_FOREIGN |= {"&": "and", "|": "or", "!": "not", "~": "not", "> =": ">=", "< =": "<="}
# What people carry over from English, SQL and Python, where an operator or a clause should be.
_HABITS = {
    "in": "to pick rows, use square brackets: accuracy[night]",
    "on": "to pick rows, use square brackets: accuracy[night]",
    "if": "to pick rows, use square brackets: accuracy[night]; for groups, `for each … where`",
    "when": "to pick rows, use square brackets: accuracy[night]",
    "with": "a confidence is written `at 95% confidence`",
    "by": "groups are written `for each camera`",
    "per": "groups are written `for each camera`",
    "each": "a metric comes before `for each`: min(recall for each camera)",
    "between": "write a chain: 18 <= age <= 65",
    "^": "there are no powers; multiply, or use sqrt(…)",
    ".": "remove the full stop; a model comes before its metric: baseline.recall[night]",
    "%": "`%` only follows a number, as in 85%",
    ":": 'a title is in quotes and comes first: require "Few misses": FN <= 3',
}
_CLAUSE = re.compile(r"(?:for|where|at|on|such|and|or)\b(?!\s*=(?!=))", re.IGNORECASE)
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
        error("syntax", "a date needs quotes", _date_hint(date), at(*date.span()))
        for date in _DATE.finditer(bones)
    ]
    for number in _COMMA_NUMBER.finditer(bones):
        text, start = number[0], number.start()
        before = bones[max(0, start - 40) : start].rstrip()[-1:]
        after = bones[number.end() : number.end() + 40].lstrip()[:1]
        # In a list, [100,200] is two numbers; after an operator it can only be one.
        operand = bool(before) and before in "<>=≤≥≠+*/"
        operand |= bool(after) and after in "<>=!≤≥≠" and before != ","
        # In [1,500, 2,500] the commas with a space are the ones that separate.
        spaced = bones.endswith(", ", 0, start) or bones.startswith(", ", number.end())
        if _THOUSANDS.fullmatch(text) and (operand or spaced or ",0" in text):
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


def _date_hint(date: re.Match[str]) -> str:
    return 'write the year first, as in "2026-01-31"' if date[2] else f'write "{date[0]}"'


def cut_in_two(stray: Span) -> Diagnostic:
    message = "this belongs to the line above, but the statement ended with that line"
    hint = "join the two lines, or break after an operator, after a comma or inside brackets"
    return error("syntax", message, hint, stray)


def _dangling(text: str, at: Locate) -> Diagnostic | None:
    if not (clause := _CLAUSE.match(text)):
        return None
    message = f"`{clause[0]}` continues a statement, but none ends on the line just above"
    hint = "remove the blank line, comment line or `;` before it"
    if at(0, 0).start == 0:
        hint = "write the whole statement, with this at its end"
    return error("syntax", message, hint, at(*clause.span()))


def not_a_statement(text: str, at: Locate) -> Diagnostic:
    if dangling := _dangling(text, at):
        return dangling
    word = re.match(r"\w*", text)[0]  # type: ignore[index]
    place = at(0, max(len(word), 1))
    rest = text[len(word) :].lstrip()
    if word and rest.startswith("=="):
        hint = f"a setting takes one `=`; to test something, write `require {text[:60]}`"
    elif close := nearest(word, STATEMENT_WORDS):
        hint = f"did you mean `{close[0]}`?"
    elif word and rest[:1] == ":":
        hint = f"a setting takes `=`: {word} = {rest[1:].strip()}"
    elif word and re.search("[<>≤≥]", text):
        hint = f"write `require {at(0, len(text)).words[:60]}`"
    else:
        hint = f"start with {listing(STATEMENT_WORDS, 10, 'or')}, or write `NAME = VALUE`"
    return error("syntax", f"a statement cannot start with `{word or text[0]}`", hint, place)


def unexpected(text: str, position: int | None, expected: Set[str], at: Locate) -> Diagnostic:
    """`position` is where parsing stopped, or None at the end."""
    if dangling := _dangling(text, at):  # where looks are allowed, it was tried as one
        return dangling
    bones = skeleton(text)
    opener = _unclosed(bones)
    # An open bracket swallows the lines below it, and they are not to blame.
    if opener is not None and (position is None or "\n" in bones[opener:position]):
        message = f"this `{text[opener]}` is never closed"
        return error("syntax", message, f"add `{_CLOSERS[text[opener]]}`", at(opener, opener + 1))
    if position is None:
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
    token = re.match(r'"+|[<>=!]=|\w+|.', bones[position:], re.DOTALL)[0]  # type: ignore[index]
    place = at(position, position + len(token))
    shown = place.text if place.text.isprintable() else unicodedata.name(rest[0], ascii(rest[0]))
    hint = _advice(bones[:position], token.lower(), expected)
    if not place.text.isprintable():
        hint = "remove this invisible character"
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
    if token == "," and opener is not None and before[opener] == "{":
        return "between braces, separate settings with `;` or a new line"
    if token == "where" and "each" not in before.lower():
        return "`where` only follows `for each`; to pick rows, use square brackets: accuracy[night]"
    if token == "for" and re.search(r"\bsuch\b", before, re.IGNORECASE):
        return "fold the groups into one value: min(recall for each camera) >= 90%"
    return _habit(before.rstrip().lower()[-200:], token, expected) or (
        f"write {_wanted(expected)} here"
    )


def _habit(before: str, token: str, expected: Set[str]) -> str | None:
    if "MISSING" in expected:
        return "`is` only goes with `missing`; otherwise compare with ==, >= or <="
    if "EACH" in expected:
        return "write `for each COLUMN`; to pick rows, use square brackets: accuracy[night]"
    if token in ("＂", "＇", "「", "『"):
        return 'quote text with "…" or “…”'
    if token == "*" and before.endswith("*"):
        return _HABITS["^"]
    if token[0] in "<>≤≥" and re.search(r"\b(and|or)$", before):
        return "name the metric again, or write a chain: 1 <= FN <= 3"
    if token[0] == '"' and re.search(r"\beach$", before):
        return "a column goes without quotes, or in backticks if its name has spaces"
    if token == "and" and "COMPARE" not in expected and re.search(r"\beach\b", before):
        return "list columns with commas: for each light, camera; conditions come before `for`"
    if "NUMBER" in expected:
        return _HABITS[":"] if token == ":" else None
    if token in ("for", "where", "at"):
        return "clauses come once, in this order: `for each …`, `where …`, `at 95% confidence`"
    if token == ",":
        return "write one statement for each, or join conditions with `and`"
    if "COMPARE" not in expected:
        return None
    if re.fullmatch(r'\s*(require|warn)\s*"+', before) and token not in (":", "%"):
        return "put `:` after the title"
    if token in _HABITS:
        return _HABITS[token]
    if before[-1:].isdigit():
        return "a number holds no spaces or units; if this is text, put it in quotes"
    return "an operator is missing; text with spaces needs quotes, and such a column backticks"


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
