import pytest
from rich.cells import cell_len

from evaldsl.base.diagnostics import Diagnostic, Span, error
from evaldsl.render.diagnostics import render_diagnostics
from tests.render import samples
from tests.render.samples import span


def test_whole_messages(snapshot):
    long_line = "require " + "FN + " * 60 + "fp_rate" + " + FP" * 60 + " <= 3"
    found = [
        samples.MISSPELT,
        error("syntax", "`1,000` is not a number", "write 1000", span("1,000", "n > 1,000", None)),
        error("syntax", "the line ends too early", at=Span("gate.eval", "require FN <=", 13, 13)),
        error("unknown-name", "there is no `fp_rate`", at=span("fp_rate", "\n" * 11 + long_line)),
        Diagnostic("error", "bad-number", "“高” is not a number", None, "p.csv", 7, 3, "1,1,高"),
        error("file-not-found", "there is no file p.csv", "did you mean q.csv?"),
        samples.SMALL_GROUP,
    ]
    snapshot("diagnostics.txt", render_diagnostics(found))


@pytest.mark.parametrize(
    "before", ["", "\t", "需要\t检查 ", "e\u0301 ", "\x1b[2J", "##[", "长" * 300]
)
@pytest.mark.parametrize("after", ["", " <= 3", "尾" * 300])
def test_the_underline_is_under_the_mistake(before, after):
    mistake = error("syntax", "wrong", at=span("漏报", f"{before}漏报{after}"))
    *_, quote, underline = render_diagnostics([mistake], width=60).splitlines()
    assert underline.index("^") == cell_len(quote[: quote.index("漏报")])
    assert underline.count("^") == 4
    assert cell_len(quote) <= 60


def test_a_mistake_longer_than_the_line_is_cut():
    mistake = error("syntax", "wrong", at=span("x" * 500, "let a = " + "x" * 500))
    *_, quote, underline = render_diagnostics([mistake], width=60).splitlines()
    assert quote.startswith("1 | let a = xxx") and len(quote) == len(underline) == 60


def test_no_diagnostics():
    assert render_diagnostics([]) == ""
