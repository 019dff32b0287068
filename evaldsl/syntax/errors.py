"""Says what is wrong with a statement that does not parse, and what to write instead."""

import re
import unicodedata
from collections.abc import Callable, Set

from evaldsl.base.diagnostics import Diagnostic, Span, error, nearest
from evaldsl.messages import Message, Text, listing, msg
from evaldsl.syntax.keywords import IN_ENGLISH, KEYWORDS, STATEMENT_WORDS, Layout
from evaldsl.syntax.spacing import lacking_space
from evaldsl.syntax.splitting import Piece
from evaldsl.syntax.tokens import Token

Locate = Callable[[int, int], Span]

_DATE = re.compile(
    r"(?<![\w.])(?:[12][0-9]{3}([-/.])[0-9]{1,2}\1[0-9]{1,2}"
    r"|[0-9]{1,2}([-/.])[0-9]{1,2}\2[12][0-9]{3}|[12][0-9]{3}[-/]0[1-9])(?![0-9.])"
)
_COMMA_NUMBER = re.compile(r"(?<![\w.])[0-9]+(?:,[0-9]+)+(?:\.[0-9]+)?")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
_FOREIGN = {"&&": "and", "||": "or", "=>": ">=", "=<": "<=", "<>": "!=", "===": "==", "//": "#"}
_FOREIGN |= {"&": "and", "|": "or", "!": "not", "~": "not", "> =": ">=", "< =": "<="}
_PICK_ROWS = msg("to pick rows, use square brackets: accuracy[night]")
_GROUPS = msg("groups are written `for each camera`")
_CONFIDENCE = msg("a confidence is written `at 95% confidence`")
# What people carry over from English, SQL and Python, where an operator or a clause should be.
_HABITS = {
    "in": _PICK_ROWS,
    "on": _PICK_ROWS,
    "if": msg("to pick rows, use square brackets: accuracy[night]; for groups, `for each … where`"),
    "when": _PICK_ROWS,
    "with": _CONFIDENCE,
    "置信度": _CONFIDENCE,
    "by": _GROUPS,
    "per": _GROUPS,
    "each": msg("a metric comes before `for each`: min(recall for each camera)"),
    "between": msg("write a chain: 18 <= age <= 65"),
    "@": msg("a cut-off is an argument: NDCG(k = 10), recall_at(k = 10)"),
    "^": msg("there are no powers; multiply, or use sqrt(…)"),
    ".": msg("remove the full stop; a model comes before its metric: baseline.recall[night]"),
    "%": msg("`%` only follows a number, as in 85%"),
    "‰": msg("`‰` only follows a number, as in 0.5‰"),
    ":": msg('a title is in quotes and comes first: require "Few misses": FN <= 3'),
}
_IN_WORDS = {
    "<=": "不超过|不大于|不高于|不多于|小于等于|最多|至多",
    ">=": "不低于|不小于|不少于|大于等于|至少",
    "<": "小于|低于|少于",
    ">": "大于|高于|多于|超过",
    "==": "等于",
    "!=": "不等于",
}
# What the Chinese reports call statements that have no Chinese keyword.
_ONLY_IN_ENGLISH = {"豁免": "waive", "接受": "accept", "参数": "param", "引入": "include"}
_WAIVER = 'waive "TITLE" for GROUPS until "YYYY-MM-DD" because "…" while CONDITION'  # code
_ABOUT = msg('write about {{ Vendor = "…"; "Model version" = "…" }}')
# Unlike `STATEMENT_WORDS`, with the Chinese ones.
_STARTING = [word for word, each in KEYWORDS.items() if Layout.STARTS in each.layout]
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "`": "`", "”": "”", "’": "’"}
_EXPECTED: dict[str, Text] = {
    "NUMBER": msg("a value"),
    "NAME": msg("a name"),
    "STRING": msg("text in quotes"),
    "EQUAL": "`=`",
    "LSQB": msg("a list in `[ ]`"),
    "EACH": "`each`",
    "THAT": "`that`",
    "MISSING": "`missing`",
    "CONFIDENCE": "`confidence`",
    "IN": "`in`",
    "ON": '`on "validation.csv"`',  # code
    "BECAUSE": '`because "…"`',  # code
    "UNTIL": '`until "YYYY-MM-DD"`',  # code
    "AS": '`as "LABEL"`',  # code
    "LPAR": "`(`",
}


def misread_literals(skeleton: str, at: Locate) -> list[Diagnostic]:
    """Dates and numbers that would parse, as something that was not meant."""
    found = [
        error("syntax", msg("a date needs quotes"), _date_hint(date), at(*date.span()))
        for date in _DATE.finditer(skeleton)
    ]
    for number in _COMMA_NUMBER.finditer(skeleton):
        text, start = number[0], number.start()
        before = skeleton[max(0, start - 40) : start].rstrip()[-1:]
        after = skeleton[number.end() : number.end() + 40].lstrip()[:1]
        # In a list, [100,200] is two numbers; after an operator it can only be one.
        operand = bool(before) and before in "<>=≤≥≠+*/"
        operand |= bool(after) and after in "<>=!≤≥≠" and before != ","
        # In [1,500, 2,500] the commas with a space are the ones that separate.
        spaced = skeleton.endswith(", ", 0, start) or skeleton.startswith(", ", number.end())
        if _THOUSANDS.fullmatch(text) and (operand or spaced or ",0" in text):
            hint = msg(
                "write {number}; between two numbers, put a space after the comma",
                number=text.replace(",", ""),
            )
            found.append(
                error("syntax", msg("numbers take no thousands comma"), hint, at(*number.span()))
            )
        elif before in tuple("<>=≤≥≠") and re.fullmatch("[0-9]+,[0-9]+", text) and after in "%])":
            hint = msg("write {code}", code=text.replace(",", "."))
            found.append(
                error("syntax", msg("numbers take a decimal point"), hint, at(*number.span()))
            )
    return found


def _date_hint(date: re.Match[str]) -> Message:
    if date[2]:
        return msg('write the year first, as in "2026-01-31"')
    return msg("write {code}", code=f'"{date[0]}"')


def cut_in_two(stray: Span) -> Diagnostic:
    message = msg("this belongs to the line above, but the statement ended with that line")
    hint = msg("join the two lines, or break after an operator, after a comma or inside brackets")
    return error("syntax", message, hint, stray)


def _stranded_clause(piece: Piece, at: Locate) -> Diagnostic | None:
    word, *rest = piece.first(2)
    is_clause = word.kind == "name" and Layout.JOINS_ABOVE in word.keyword.layout
    if not is_clause or (rest and rest[0].plain == "="):
        return None
    message = msg(
        "`{word}` continues a statement, but none ends on the line just above", word=word.plain
    )
    hint = msg("remove the blank line, comment line or `;` before it")
    if piece.start == 0:
        hint = msg("write the whole statement, with this at its end")
    return error("syntax", message, hint, at(0, len(word.text)))


def _leading_word(token: Token) -> str:
    """A name or a number up to its dot or its `%`."""
    return re.split("[. %]", token.plain)[0] if token.kind in ("name", "number") else ""


def not_a_statement(piece: Piece, at: Locate) -> Diagnostic:
    if stranded := _stranded_clause(piece, at):
        return stranded
    text, word = piece.text, _leading_word(piece.tokens[0])
    rest = text[len(word) :].lstrip()
    if word and rest.startswith("=="):
        hint = msg(
            "a setting takes one `=`; to test something, write `require {code}`", code=text[:60]
        )
    elif spaced := lacking_space(word):
        hint = spaced
    elif word in _ONLY_IN_ENGLISH:
        hint = msg("did you mean `{name}`?", name=_ONLY_IN_ENGLISH[word])
    elif close := nearest(word, _STARTING):
        hint = msg("did you mean `{name}`?", name=close[0])
    elif word and rest[:1] == ":":
        hint = msg("a setting takes `=`: {name} = {value}", name=word, value=rest[1:].strip())
    elif word and re.search("[<>≤≥]", text):
        hint = msg("write `require {code}`", code=at(0, len(text)).words[:60])
    else:
        hint = msg(
            "start with {keywords}, or write `NAME = VALUE`",
            keywords=listing(STATEMENT_WORDS, 10, "or"),
        )
    message = msg("a statement cannot start with `{word}`", word=word or text[0])
    return error("syntax", message, hint, at(0, max(len(word), 1)))


def unexpected(piece: Piece, token: Token | None, expected: Set[str], at: Locate) -> Diagnostic:
    """`token` is where parsing stopped, or None at the end."""
    # Where `show` is optional, a stranded clause has been tried as something to show.
    if stranded := _stranded_clause(piece, at):
        return stranded
    text, skeleton = piece.text, piece.skeleton
    position = (token or piece.tokens[-1]).start - piece.start
    opener = _unclosed(skeleton)
    # An open bracket swallows the lines below it, and they are not to blame.
    if opener is not None and (token is None or "\n" in skeleton[opener:position]):
        message = msg("this `{bracket}` is never closed", bracket=text[opener])
        hint = msg("add `{bracket}`", bracket=_CLOSERS[text[opener]])
        return error("syntax", message, hint, at(opener, opener + 1))
    if token is None:
        last = re.search(r"\w+$|[^\w\s]{1,2}$", text[-40:])
        word = last[0] if last else text[-1]
        message = msg("the statement stops after `{word}`", word=word)
        # Translators: {wanted} is code, or a phrase such as "a value".
        hint = msg("add {wanted}", wanted=_wanted(expected))
        return error("syntax", message, hint, at(len(text) - len(word), len(text)))
    word = _leading_word(token) or (token.plain[0] if token.kind == "number" else token.plain)
    place = at(position, position + len(word))
    if token.text in _QUOTES:
        hint = msg("close it with {quote} on the same line", quote=_QUOTES[token.text])
        if token.kind != "open":
            hint = msg('open it with “ or "')
        return error("syntax", msg("this quote has no partner"), hint, place)
    for written, meant in _FOREIGN.items():
        for start in range(position, max(position - len(written), -1), -1):
            if text.startswith(written, start) and not text.startswith("!=", start):
                message = msg("`{sign}` is not an operator", sign=written)
                hint = msg("write `{code}`", code=meant)
                return error("syntax", message, hint, at(start, start + len(written)))
    shown = place.text
    meant = '"' if token.kind == "string" else _in_english(word.lower()).partition(" ")[0] or word
    hint = _unspaced(piece, token) or _advice(_in_english(skeleton[:position]), meant, expected)
    if piece.tokens[0].keyword.terminal == "WAIVE" and opener is None:
        hint = msg("write {code}", code=_WAIVER)
    if piece.tokens[0].keyword.terminal == "ABOUT" and token.text != ",":
        hint = _ABOUT
    if not shown.isprintable():
        shown = unicodedata.name(token.plain[0], ascii(token.plain[0]))
        hint = msg("remove this invisible character")
    return error("syntax", msg("`{token}` cannot come here", token=shown[:40]), hint, place)


def _in_english(code: str) -> str:
    """So that the advice on a keyword holds for its Chinese spelling."""
    return re.sub(r"\w+", lambda word: IN_ENGLISH.get(word[0], word[0]), code)


def _unspaced(piece: Piece, token: Token) -> Message | None:
    """The word that swallowed a keyword is where parsing stopped, or the one before."""
    names = [each for each in piece.tokens if each.start <= token.start and not each.is_blank]
    fixes = (lacking_space(each.plain) for each in reversed(names[-2:]) if each.kind == "name")
    return next(filter(None, fixes), None)


def _advice(before: str, token: str, expected: Set[str]) -> Message:
    opener = _unclosed(before)
    if token in STATEMENT_WORDS and opener is None:
        return msg("start each statement on a new line, or put `;` between them")
    if token in (")", "]", "}"):
        if opener is None:
            return msg("remove it")
        if (closer := _CLOSERS[before[opener]]) != token:
            return msg("close the open bracket with `{bracket}`", bracket=closer)
    if token == "," and opener is not None and before[opener] == "{":
        return msg("between braces, separate settings with `;` or a new line")
    if token == "where" and "each" not in before.lower():
        return msg(
            "`where` only follows `for each`; to pick rows, use square brackets: accuracy[night]"
        )
    if token == "for" and re.search(r"\bsuch\b", before, re.IGNORECASE):
        return msg("fold the groups into one value: min(recall for each camera) >= 90%")
    habit = _habit(before.rstrip().lower()[-200:], token, expected)
    # Translators: {wanted} is code, or a phrase such as "a value".
    return habit or msg("write {wanted} here", wanted=_wanted(expected))


def _habit(before: str, token: str, expected: Set[str]) -> Message | None:
    if "MISSING" in expected:
        return msg("`is` only goes with `missing`; otherwise compare with ==, >= or <=")
    if "BECAUSE" in expected:
        return None
    if "AS" in expected:
        return msg("write {code}", code='relabel "OLD", "OLDER" as "NEW"')  # code
    if "EACH" in expected:
        return msg("write `for each COLUMN`; to pick rows, use square brackets: accuracy[night]")
    if token in ("＂", "＇", "「", "『"):
        return msg('quote text with "…" or “…”')
    if token == "*" and before.endswith("*"):
        return _HABITS["^"]
    if token[0] in "<>≤≥" and re.search(r"\b(and|or)$", before):
        return msg("name the metric again, or write a chain: 1 <= FN <= 3")
    if token == '"' and re.search(r"\beach$", before):
        return msg("a column goes without quotes, or in backticks if its name has spaces")
    if token == "and" and "COMPARE" not in expected and re.search(r"\beach\b", before):
        return msg("list columns with commas: for each light, camera; conditions come before `for`")
    if "NUMBER" in expected:
        return _HABITS[":"] if token == ":" else None
    if token in ("for", "where", "at"):
        return msg("clauses come once, in this order: `for each …`, `where …`, `at 95% confidence`")
    if token == "," and re.search(r'=\s*"+$', before) and not re.search("[=!<>]=", before):
        return msg('several values go in square brackets: ["a", "b"]')
    if token == ",":
        return msg("write one statement for each, or join conditions with `and`")
    if "COMPARE" not in expected:
        return None
    if re.fullmatch(r'\s*(require|warn|show)\s*"+', before) and token not in (":", "%"):
        return msg("put `:` after the title")
    if token in _HABITS:
        return _HABITS[token]
    for sign, words in _IN_WORDS.items():
        if re.fullmatch(rf"(?:{words})[\d.]*", token):
            return msg("write {wanted} here", wanted=f"`{sign}`")
    if before[-1:].isdigit():
        return msg("a number holds no spaces or units; if this is text, put it in quotes")
    return msg("an operator is missing; text with spaces needs quotes, and such a column backticks")


def _wanted(expected: Set[str]) -> Text:
    if expected == {"LBRACE"}:
        return "`{ … }`"
    for enough in ("AS", "NUMBER", "ON", "UNTIL"):
        if enough in expected:
            return _EXPECTED[enough]
    wanted = [words for name, words in _EXPECTED.items() if name in expected]
    return listing(wanted, last="or") if wanted else msg("the end of the statement")


def _unclosed(skeleton: str) -> int | None:
    open_at: list[int] = []
    for mark in re.finditer(r"[()\[\]{}]", skeleton):
        if mark[0] in _CLOSERS:
            open_at.append(mark.start())
        elif open_at:
            open_at.pop()
    return open_at[-1] if open_at else None
