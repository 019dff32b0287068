import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldsl.syntax.grammar import grammar_text, parser
from evaldsl.syntax.keywords import KEYWORDS
from evaldsl.syntax.parser import parse
from evaldsl.syntax.splitting import split
from evaldsl.syntax.tokens import half_typed, tokenize

ROOT = Path(__file__).parents[2]
SPECS = sorted([*(ROOT / "specs").rglob("*.eval"), *(ROOT / "tests").rglob("*.eval")])


def assert_lossless(source):
    tokens = list(tokenize(source))
    assert "".join(token.text for token in tokens) == source
    assert all(source[token.start : token.end] == token.text for token in tokens)
    assert all(len(token.plain) == len(token.text) > 0 for token in tokens)


@pytest.mark.parametrize("path", SPECS, ids=lambda path: path.name)
def test_the_tokens_reproduce_every_example_spec(path):
    assert_lossless(path.read_text(encoding="utf-8"))


@given(st.text() | st.text("\"'`“”#＃\n a1.%（\u0301"))
def test_the_tokens_reproduce_any_text(source):
    assert_lossless(source)


def test_kinds():
    tokens = tokenize("ＦＮ【a.b == \"#，\"】 ≥ 85 % ＃ it's\n'")
    assert [(each.kind, each.key.strip()) for each in tokens if each.kind != "space"] == [
        ("name", "fn"), ("sign", "["), ("name", "a.b"), ("sign", "=="), ("string", '"#，"'),
        ("sign", "]"), ("sign", "≥"), ("number", "85 %"), ("comment", ""), ("newline", ""),
        ("open", "'"),
    ]  # fmt: skip


def test_half_typed_text():
    tokens = half_typed('old. x == "a # b\nn')
    assert [each.text for each in tokens] == ["old.", "x", "==", '"a # b', "n"]


def test_a_statement_keeps_the_comments_inside_it():
    first, second = split("require FN <= # why\n 3\n\nshow n")
    assert "".join(token.text for token in first.tokens) == "require FN <= # why\n 3"
    assert second.text == "show n"


def test_the_keyword_table_and_the_grammar_agree():
    declared = " ".join(re.findall("^%declare (.*)", grammar_text(), re.MULTILINE)).split()
    signs = {each.pattern.value: each.name for each in parser().terminals}
    assert {KEYWORDS[sign].terminal for sign in signs} == set(signs.values())
    spelled = {each.terminal for each in KEYWORDS.values()}
    assert {*declared, *signs.values()} == spelled | {"NAME", "QUOTED_NAME", "NUMBER", "STRING"}


@pytest.mark.parametrize("word", [word for word in KEYWORDS if word.isalpha() and word != "not"])
def test_a_keyword_is_a_name_elsewhere(word):
    statements, mistakes = parse(f"slice {word} = ({word} > 1)")
    assert not mistakes
    assert statements[0].name.text == statements[0].value.inner.operands[0].text == word


def test_a_number_may_touch_a_keyword():
    (statement,), _ = parse("require n[at.95 > 1] > 0 at.95 confidence")
    assert statement.confidence.text == ".95"
    assert statement.condition.operands[0].rows.items[0].operands[0].text == "at.95"
