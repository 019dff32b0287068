import re
import subprocess
import sys
from fractions import Fraction

import pytest
from rich.cells import cell_len

from evaldsl.base.report import Fact, Findings, Limit, Plot, Table
from evaldsl.render import FORMATS, render
from evaldsl.render.terminal import finished
from evaldsl.render.text import render_reading, render_requirement, render_text
from evaldsl.render.text_shown import shown_lines
from tests.render import samples
from tests.render.samples import accuracy, count, judged, requirement


def render_shown(item):
    return finished(shown_lines([item], 100), colour=False)


@pytest.mark.parametrize("name", ["rejected", "several", "strict-warning", "strict-note"])
def test_whole_report(name, snapshot):
    snapshot(f"{name}.txt", render(samples.ALL[name], "text"))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", samples.ALL)
def test_every_format_ends_in_one_newline_and_has_no_colour(name, format):
    report = render(samples.ALL[name], format)
    assert report.endswith("\n") and not report.endswith("\n\n")
    assert "\x1b" not in report


def test_an_unknown_format_names_the_known_ones():
    with pytest.raises(ValueError, match="junit"):
        render(samples.APPROVED, "xml")


def test_nothing_to_say():
    assert render_text(samples.BROKEN) == render_text(Findings(None)) == ""


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("approved", "APPROVED  The requirement is met. There is 1 warning.\n"),
        ("undecided", "UNDECIDED  2 of 3 requirements cannot be decided on this data: “recall"),
    ],
)
def test_leads_with_the_verdict(name, start):
    assert render_text(samples.ALL[name]).startswith(start)


@pytest.mark.parametrize("name", samples.ALL)
def test_colour_adds_nothing_but_colour(name):
    painted = re.sub(r"\x1b\[[0-9;]*m", "", render_text(samples.ALL[name], colour=True))
    assert painted == render_text(samples.ALL[name])


@pytest.mark.parametrize("width", [40, 60, 80, 120])
@pytest.mark.parametrize(
    "findings",
    [samples.REJECTED, samples.SEVERAL, samples.saying("很长的 label " * 30)],
    ids=["one", "several", "long"],
)
def test_keeps_to_the_width(findings, width):
    assert max(map(cell_len, render_text(findings, width=width).splitlines())) <= width


def test_many_groups_fold_with_the_worst_first():
    lines = render_text(samples.many_groups(5000)).splitlines()
    assert len(lines) < 25
    assert "5,000 groups: 500 fail, 4,500 pass" in lines[3]
    assert "shop = s4999" in lines[4]
    assert lines[14].endswith("fail  and 490 more")


def test_the_closest_call_under_an_upper_limit_is_the_largest():
    groups = [count(value, 9, group={"site": f"s{value}"}) for value in (1, 8, 3)]
    text = render_requirement(requirement("FN <= 9 for each site", 1, *groups))
    assert "3 groups; closest is site = s8: 8" in text


def test_the_closest_call_under_confidence_has_the_closest_bound():
    def group(name, correct, rows, lower):
        bounds = samples.CONFIDENT.results[0].confidence._replace(bounds=(lower, 1.0))
        return accuracy(correct, rows, group={"site": name}, confidence=bounds)

    both = requirement("accuracy >= 85%", 1, group("a", 900, 1000, 0.88), group("b", 20, 20, 0.86))
    assert "closest is site = b" in render_requirement(both)


def test_no_group_left():
    nothing = {"status": "undefined", "reason": "no group is left"}
    text = render_requirement(requirement("x for each camera", 1, samples.skipped("a"), nothing))
    assert "UNDEFINED" in text and "no group is left" in text and "skipped  camera = a" in text


def test_a_value_is_told_apart_from_its_limit():
    close = {"value": Fraction(84999, 100000), "style": "share", "limits": samples.AT_LEAST_85}
    assert "84.999%" in render_requirement(requirement("x >= 85%", 1, {"status": "fail", **close}))


@pytest.mark.parametrize(
    ("condition", "said"),
    [("n <= 1_000", False), ("n <= 1000.0", False), ("n <= limit", True), ("n <= p1000", True)],
)
def test_a_limit_is_given_unless_the_condition_spells_it_out(condition, said):
    result = {"status": "pass", "value": 5, "limits": (Limit("<=", 1000),)}
    assert (
        "must be at most 1,000" in render_requirement(requirement(condition, 1, result))
    ) == said


def test_an_included_requirement_names_its_file():
    findings = judged("rejected", samples.NIGHT._replace(file="common.eval"))
    assert "(common.eval:3)" in render_text(findings)


def test_models_wrap_into_bands():
    models = [samples.model("rejected", samples.NIGHT, name=f"{at}" * 30) for at in range(6)]
    lines = render_text(Findings("rejected", tuple(models))).splitlines()
    assert sum(line.count("REJECTED") for line in lines if line.startswith("verdict")) == 6
    assert max(map(cell_len, lines)) <= 100


def test_a_large_matrix_keeps_its_mistakes_and_its_totals():
    text = render_shown(samples.large_matrix(300))
    assert re.search(r"c299 .* 7 +5 +0 +12\n", text)
    assert re.search(r"total .* 1,507\n", text)
    assert "Of 300 classes" in text


def test_a_long_and_wide_table_says_what_is_left_out():
    columns = tuple(f"column {at}" for at in range(30))
    rows = (("长" * 200, *range(1000, 1029)),) * 80
    text = render_shown(Table("t", columns, rows, ("text", *["number"] * 29), more=20))
    assert "50 more rows not shown." in text
    assert "21 more columns not shown: column 9," in text
    assert "长…" in text


def test_an_empty_table_says_so():
    assert render_shown(Table("mistakes", ("line",), (), ("number",))) == "mistakes\n  No rows.\n"


@pytest.mark.parametrize(
    "points",
    [(), ((1, 1),), ((0, 5), (0, 5)), ((-1e308, 1e-320), (1e308, 0)), ((1e9, 0), (1e9 + 1, 1))],
)
@pytest.mark.parametrize("format", ["text", "html"])
def test_a_degenerate_plot_is_drawn(points, format):
    table = samples.ROC._replace(plot=Plot("x", "y", {"s": points}, joined=False))
    assert not re.search(r"\bnan\b", render(samples.showing(table), format))


def test_the_reading_names_rows_and_threshold():
    model = samples.model(None, reading=())._replace(threshold=0.42)
    assert render_reading(model) == "rows       1,000\nthreshold  0.42\n"


def test_the_rows_are_given_even_if_as_many_were_excluded():
    model = samples.model(None, reading=(Fact("excluded", "1,000 rows, where test"),))
    assert render_reading(model).startswith("rows      1,000\n")


def test_text_and_json_import_nothing_heavy():
    code = (
        "import sys, evaldsl.render.text, evaldsl.render.json_report;"
        "print(*{'jinja2', 'rich.console', 'numpy', 'dataclasses'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
