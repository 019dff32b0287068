"""Every word of the language has an entry, so that none lacks completion or help."""

from evaldsl.checker import names
from evaldsl.syntax.keywords import KEYWORDS, STATEMENT_WORDS
from evaldsl.syntax.reference import CLAUSES, FUNCTIONS, GROUPINGS, STATEMENTS


def test_every_keyword_is_explained():
    words = {word for name in (*STATEMENTS, *CLAUSES) for word in name.split()} - {"95%"}
    explained = {KEYWORDS[word].terminal for word in words}
    english = (each for word, each in KEYWORDS.items() if word.isalpha() and word.isascii())
    assert explained == {each.terminal for each in english}
    assert set(STATEMENTS) == set(STATEMENT_WORDS)


def test_every_function_is_explained():
    # The others have their help as metrics.
    assert {*names.FUNCTIONS, *names.FOLDS} - {"mean", "median", "std"} <= set(FUNCTIONS)
    assert set(names.PERIODS) <= set(GROUPINGS)
