"""Every keyword and sign: the grammar's terminal for it, and what it does at a line break.

Keywords are contextual. Where the grammar does not expect one, the same word is a name.
"""

from enum import IntFlag, auto
from typing import NamedTuple


class Layout(IntFlag):
    NONE = 0
    STARTS = auto()  # it starts a statement, even below a bracket that was left open
    JOINS_ABOVE = auto()  # first on a line, it continues the line above
    JOINS_BELOW = auto()  # last on a line, the next line continues it
    INFIX = auto()  # the word before it is a name, as in `model in ["a"]`, and starts nothing
    # Older specs use it as a name, so where a name could stand it starts a statement only
    # before what never follows a name.
    SOFT = auto()
    BRACED = auto()  # its statement may also stand between braces


class Keyword(NamedTuple):
    terminal: str
    layout: Layout = Layout.NONE
    within: tuple[str, ...] = ()  # it joins lines only in statements that start with these


def _spelled(
    spellings: str, terminal: str, layout: Layout = Layout.NONE, within: tuple[str, ...] = ()
) -> dict[str, Keyword]:
    return dict.fromkeys(spellings.split(), Keyword(terminal, layout, within))


_JOINS = Layout.JOINS_ABOVE | Layout.JOINS_BELOW
_CONNECTIVE = _JOINS | Layout.INFIX

# By `Token.key`.
KEYWORDS = {
    **_spelled("require", "REQUIRE", Layout.STARTS),
    **_spelled("warn", "WARN", Layout.STARTS),
    **_spelled("let", "LET", Layout.STARTS),
    **_spelled("slice", "SLICE", Layout.STARTS),
    **_spelled("exclude", "EXCLUDE", Layout.STARTS),
    **_spelled("param", "PARAM", Layout.STARTS),
    **_spelled("model", "MODEL", Layout.STARTS),
    **_spelled("judge", "JUDGE", Layout.STARTS),
    **_spelled("include", "INCLUDE", Layout.STARTS),
    **_spelled("show", "SHOW", Layout.STARTS),
    **_spelled("accept", "ACCEPT", Layout.STARTS | Layout.SOFT),
    **_spelled("because", "BECAUSE", _JOINS, within=("ACCEPT", "WAIVE")),
    **_spelled("waive", "WAIVE", Layout.STARTS | Layout.SOFT),
    **_spelled("until", "UNTIL", _JOINS, within=("WAIVE",)),
    **_spelled("while", "WHILE", _JOINS, within=("WAIVE",)),
    **_spelled("relabel", "RELABEL", Layout.STARTS | Layout.SOFT | Layout.BRACED),
    **_spelled("as", "AS", _JOINS, within=("RELABEL",)),
    **_spelled("about", "ABOUT", Layout.STARTS | Layout.SOFT),
    **_spelled("for", "FOR", Layout.JOINS_ABOVE | Layout.INFIX),
    **_spelled("each", "EACH"),
    **_spelled("where", "WHERE", Layout.JOINS_ABOVE),
    **_spelled("at", "AT", Layout.JOINS_ABOVE),
    **_spelled("confidence", "CONFIDENCE"),
    **_spelled("maximize maximise", "MAXIMIZE"),  # code
    **_spelled("minimize minimise", "MINIMIZE"),  # code
    **_spelled("on", "ON", Layout.JOINS_ABOVE),
    **_spelled("such", "SUCH", Layout.JOINS_ABOVE),
    **_spelled("that", "THAT"),
    **_spelled("and", "AND", _CONNECTIVE),
    **_spelled("or", "OR", _CONNECTIVE),
    **_spelled("not", "NOT", Layout.JOINS_BELOW),
    **_spelled("in", "IN", Layout.JOINS_BELOW | Layout.INFIX),
    **_spelled("is", "IS", Layout.INFIX),
    **_spelled("contains", "CONTAINS"),
    **_spelled("missing", "MISSING"),
    **_spelled("< <= ≤ > >= ≥ == != ≠", "COMPARE", Layout.JOINS_BELOW),
    **_spelled("+ -", "PLUS_MINUS", Layout.JOINS_BELOW),
    **_spelled("* /", "TIMES_OVER", Layout.JOINS_BELOW),
    **_spelled("=", "EQUAL", Layout.JOINS_BELOW),
    **_spelled(",", "COMMA", Layout.JOINS_BELOW),
    **_spelled(":", "COLON", Layout.JOINS_BELOW),
    **_spelled(";", "SEMICOLON"),
    **_spelled(".", "DOT"),
    **_spelled("(", "LPAR"),
    **_spelled(")", "RPAR"),
    **_spelled("[", "LSQB"),
    **_spelled("]", "RSQB"),
    **_spelled("{", "LBRACE", Layout.JOINS_ABOVE),
    **_spelled("}", "RBRACE"),
}
NOT_A_KEYWORD = Keyword("")
STATEMENT_WORDS = tuple(word for word, each in KEYWORDS.items() if Layout.STARTS in each.layout)

IN_ENGLISH = {
    "要求": "require",
    "警告": "warn",
    "显示": "show",
    "排除": "exclude",
    "定义": "let",
    "切片": "slice",
    "模型": "model",
    "评判": "judge",
    "基本信息": "about",
    "对每个": "for each",
    "其中": "where",
    "置信水平": "at",
    "且": "and",
    "或": "or",
}
# Where the English takes two words, the Chinese is a terminal of its own.
_OWN_TERMINALS = {"对每个": "FOR_EACH", "置信水平": "CONFIDENCE_LEVEL"}


def _in_chinese(word: str) -> Keyword:
    terminal, layout, within = KEYWORDS[IN_ENGLISH[word].split()[0]]
    layout |= Layout.SOFT if Layout.STARTS in layout else Layout.NONE
    return Keyword(_OWN_TERMINALS.get(word, terminal), layout, within)


KEYWORDS |= {word: _in_chinese(word) for word in IN_ENGLISH}
