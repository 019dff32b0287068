"""The Chinese catalogue, the reader of its files, and the script that keeps them."""

import gettext
import io

import pytest
from babel.messages import mofile, pofile

from evaldsl.messages import PAUSE, SPACE, joined, listing, msg, plural, speaking, verbatim
from evaldsl.messages.catalogue import catalogue_of, read_po
from scripts import messages
from scripts.extraction import Use, uses


def use(package, *templates, context=""):
    return Use(messages.PACKAGE / package / "module.py", 7, templates, context=context)


def fill(folder, found, *translations):
    entries = messages.entries_of(found)
    lines = [f"{each.id} {text}" for each, text in zip(entries, translations, strict=True)]
    return messages.fill(entries, lines, folder)


@pytest.fixture(scope="module")
def entries():
    return messages.entries_of(uses())


@pytest.fixture(scope="module")
def stored():
    return messages.stored_in(messages.FOLDER)


def test_every_message_is_translated(entries, stored):
    missing = [each.templates[0] for each in entries if each.key not in stored]
    assert missing == [], "run scripts/messages.py missing; see docs/translating.md"


def test_every_translation_has_the_arguments_of_its_message(entries, stored):
    assert messages.mismatches(entries, stored) == []


def test_the_product_reads_the_catalogue_as_babel_does(stored):
    assert catalogue_of("zh") == {key: each.translation for key, each in stored.items()}


def test_ids_are_distinct(entries):
    assert len({each.id for each in entries}) == len(entries)


@pytest.mark.parametrize("width", [0, 20])
def test_the_reader_agrees_with_gettext(tmp_path, width):
    awkward = 'say "a"\nor \\n, at some length, and\tmore "'
    found = [
        use("cli", awkward),
        use("cli", "a", context="b"),
        use("cli", "{count} c", "{count} cs"),
    ]
    assert fill(tmp_path, found, r'"说\"甲\"\n或 \\n\t\""', '" 乙 "', "{count} 丙") == []
    catalogue = pofile.read_po(io.BytesIO((tmp_path / "cli.po").read_bytes()))
    catalogue.add("untranslated")
    text, compiled = io.BytesIO(), io.BytesIO()
    pofile.write_po(text, catalogue, width=width)
    mofile.write_mo(compiled, catalogue)
    oracle = gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))
    with speaking(read_po(text.getvalue().decode())):
        assert str(msg(awkward)) == oracle.gettext(awkward) == '说"甲"\n或 \\n\t"'
        assert str(msg("a", context="b")) == oracle.pgettext("b", "a") == " 乙 "
        assert [str(msg(each)) for each in ("a", "untranslated")] == ["a", "untranslated"]
        assert [str(plural(n, "{count} c", "{count} cs")) for n in (1, 2)] == ["1 丙", "2 丙"]


@pytest.mark.parametrize(
    ("translation", "fault"),
    [("{file} 有 {n:,} 行", None), ("{n:,} 行", "lacks {file}"),
     ("{file} {n} 行", "lacks {n:,}, has no argument {n}"),
     ("{file} {n:,} {行}", "has no argument {行}"), ("{file} {n:,} }", "Single '}'")],
)  # fmt: skip
def test_a_mismatched_translation_is_not_stored(tmp_path, translation, fault):
    faults = fill(tmp_path, [use("cli", "{n:,} rows in {file}")], translation)
    assert [fault in each for each in faults] == ([True] if fault else [])
    assert len(messages.stored_in(tmp_path)) == (not fault)


@pytest.mark.parametrize(
    ("what", "text"),
    [(msg("b"), "缺少真实列的值"), (msg("c"), "缺少“甲”的值"), (msg("id"), "缺少 id 的值"),
     (msg("d"), "缺少 F1 分数的值"), ("甲 乙", "缺少 甲 乙 的值"),
     ("“甲”", "缺少“甲”的值"),
     (joined(["甲", verbatim("乙")], " = "), "缺少 甲 = 乙 的值"),
     (joined([msg("b")]), "缺少真实列的值")],
)  # fmt: skip
def test_spaces_stay_only_beside_latin_words_and_users_text(what, text):
    said = {"a {what}": "缺少 {what} 的值", "b": "真实列", "c": "“甲”", "d": "F1 分数"}
    with speaking({("", english): chinese for english, chinese in said.items()}):
        assert str(msg("a {what}", what=what)) == text


def test_what_is_joined_is_punctuated_as_chinese_is():
    with speaking(catalogue_of("zh")):
        assert str(joined(["甲。", "乙。"], SPACE)) == "甲。乙。"
        assert str(joined(["甲", listing("乙丙丁")], PAUSE)) == "甲，乙、丙 和 丁"


def test_a_translation_moves_with_its_message_and_goes_with_it(tmp_path):
    fill(tmp_path, [use("cli", "a"), use("cli", "b"), use("data", "c")], "甲", "乙", "丙")
    moved = messages.entries_of([use("cli", "a"), use("repl", "a"), use("data", "d")])
    messages.renew(moved, ["cli"], {}, tmp_path)
    assert messages.stored_in(tmp_path) == {("", "a"): ("common", "甲"), ("", "c"): ("data", "丙")}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["common.po", "data.po"]
