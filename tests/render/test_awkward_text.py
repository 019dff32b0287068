"""Users' text stays text, and any number can be printed, in every format."""

import json
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaldsl.base.report import Confidence, Limit, ShownValue, Table
from evaldsl.render import FORMATS, render
from evaldsl.render.csv_export import render_csv
from evaldsl.render.escaping import shortened, visible
from evaldsl.render.text import render_text
from tests.render import samples
from tests.render.readers import Page, read_markdown, workflow_commands

AWKWARD = [
    *("<b>", "</style><script>", '"><i x="', "&amp;", "]]>", "{{ 1 }}", "[red]", "=1+1"),
    *("a|b", "a\\|b", "\\", "`", "```", "*a*", "_a_", "~~a~~", "[a](b)", "![a](b)", "$x$"),
    *("`<b>`", " `a|b` ", "`a`.@b", "\\`<b>`", "`a\\`", "``<b>`", "(`@a`)"),
    *("# a", "- a", "1. a", "> a", "---", "/merge", "@someone", "#12", ":smile:", "http://a.b"),
    *("\x1b[31m", "\x9b2J", "\u202e", "\x00", "\uffff", "\udcff", "\u2028", "\x85", "\r", "\t"),
    *("\n::error::x", "::error::x", "\u3000::stop-commands::x", "##[error]x", "%0A", "需要", " "),
]
ACTING = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
MARKDOWN_TAGS = read_markdown(render(samples.saying("plain"), "markdown")).names
HTML_TAGS = Page(render(samples.saying("plain"), "html")).names


def stays_text(text):
    findings = samples.saying(text)
    reports = {format: render(findings, format) for format in FORMATS}
    for format, report in reports.items():
        assert not ACTING.search(report)
        # The verdict, a requirement twice for each of two models, an error and a note.
        assert len(workflow_commands(report)) == (7 if format == "github" else 0)
    painted = render_text(findings, colour=True, width=40)
    assert not workflow_commands(re.sub(r"\x1b\[[0-9;]*m", "", painted))

    shown = visible(text)
    assert json.loads(reports["json"])["models"][0]["results"][1]["group"] == {text: text}
    assert ElementTree.fromstring(reports["junit"].encode()).find("*/testcase").get("name") == shown
    page = Page(reports["html"])
    assert page.names <= HTML_TAGS and [shown, "1"] in page.rows

    margin = re.search(
        r'@bottom-left { content: "((?:[^\\"\n<]|\\[0-9a-f]{6} )*)"; }', reports["html"]
    )
    title = re.sub(r"\\(\w{6}) ", lambda code: chr(int(code[1], 16)), margin[1])
    assert title == shortened(shown, 70) or not text

    comment = read_markdown(reports["markdown"])
    assert comment.names <= MARKDOWN_TAGS
    if len(text) <= 80:
        assert [shown.strip(), "1"] in comment.rows
    assert not re.search(r"@|#\d|://|:smile:", comment.text_outside("code"))
    assert not re.search(r"^/", re.sub(r"(?s)(```+)text.*?\n\1\n", "", reports["markdown"]), re.M)
    render_csv(Table(text, (text,), ((text,),), ("text",)))


@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
def test_known_awkward_text(text):
    stays_text(text)


@settings(max_examples=settings().max_examples // 2)
@given(st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=5).map("".join))
def test_any_text(text):
    stays_text(text)


numbers = st.floats(allow_nan=False) | st.fractions() | st.integers() | st.just(10**400)


@settings(max_examples=settings().max_examples // 2)
@given(
    value=numbers,
    limit=numbers,
    operator=st.sampled_from(["<", "<=", ">", ">=", "==", "!="]),
    style=st.sampled_from(["number", "share"]),
    bounds=st.none() | st.lists(st.floats(allow_nan=False), min_size=2, max_size=2).map(sorted),
)
def test_any_number(value, limit, operator, style, bounds):
    result = {
        "status": "fail",
        "value": value,
        "style": style,
        "limits": (Limit(operator, limit),),
        "confidence": bounds and Confidence(0.95, tuple(bounds), "Clopper–Pearson", True),
    }
    table = Table("t", ("x",), ((value,), (limit,)), (style,))
    findings = samples.judged(
        "rejected",
        samples.requirement("x", 1, result),
        samples.requirement("x for each a", 2, {**result, "group": {"a": "b"}}),
        shown=(ShownValue("x", value, style=style), table),
    )
    for format in FORMATS:
        assert not re.search(r"(?i)\bnan\b", render(findings, format))
    render_csv(table)
