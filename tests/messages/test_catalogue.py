"""The messages that are extracted from the source, and whether a translator can work from them."""

from collections import defaultdict
from string import Formatter

import pytest

from evaldsl.metrics import BUILT_IN
from scripts import extraction


@pytest.fixture(scope="module")
def uses():
    return extraction.uses()


def fields(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


def test_every_template_is_given_just_the_arguments_that_it_names(uses):
    def matches(use):
        named = set().union(*map(fields, use.templates)) - (
            {"count"} if use.templates[1:] else set()
        )
        given = set(use.arguments)
        return named >= given - {None} if None in given else named == given

    assert [use for use in uses if not matches(use)] == []


def test_arguments_have_plain_names(uses):
    named = ((use, name) for use in uses for each in use.templates for name in fields(each))
    assert [use for use, name in named if not name.isidentifier()] == []


def test_a_template_has_one_plural_wherever_it_is_used(uses):
    """A catalogue has one entry for it."""
    forms = defaultdict(set)
    for use in uses:
        forms[use.key].add(use.templates)
    assert [each for each in forms.values() if len(each) > 1] == []


def test_no_template_is_empty(uses):
    """Under that key a catalogue keeps its header."""
    assert [use for use in uses if not all(use.templates)] == []


def test_messages_are_found_inside_arguments_with_their_comments(tmp_path):
    path = tmp_path / "module.py"
    path.write_text(
        "# Translators: a remark\n# on two lines.\n"
        'outer = msg("a {x}", x=joined([\n'
        '    plural(size["k"], "b" "c", "bcs"), f"{msg(\'d\', context=\'e\')}"]))\n',
        encoding="utf-8",
    )
    assert [use[1:] for use in extraction.in_python(path)] == [
        (3, ("a {x}",), ("x",), "a remark on two lines.", ""),
        (4, ("bc", "bcs"), (), "", ""),
        (4, ("d",), (), "", "e"),
    ]


def test_pages_and_help_are_extracted_too(uses):
    found = {use.templates[0]: use for use in uses}
    assert found["en"].path.suffix == ".html"
    assert "zh-Hans" in found["en"].comment
    for declared in (BUILT_IN.metrics["recall"], BUILT_IN.views["confusion"]):
        assert str(declared.help) in found
