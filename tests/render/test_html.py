import json
import os
import re
import shutil
import subprocess

import pytest

from evaldsl.base.report import Limit
from evaldsl.render.html import render_fragment, render_html
from evaldsl.render.html_figures import gauges
from tests.render import samples
from tests.render.readers import Page

RECORD = {
    "version": "9.9",
    "time": "2026-01-02T03:04:05Z",
    "files": [{"path": "数据.csv", "sha256": "ab" * 32}],
}
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.mark.parametrize("name", samples.ALL)
def test_one_file_without_scripts_or_addresses(name):
    html = render_html(samples.ALL[name])
    page = Page(html)
    assert "script" not in page.names
    assert not any({"src", "href"} & attributes.keys() for _, attributes in page.tags)
    assert not re.search(r"url\(|@import", html)


def test_has_all_that_someone_signs():
    page = Page(render_html(samples.REJECTED, record=RECORD))
    for text in (
        "Rejected",
        "25 more correct rows needed",
        "Clopper–Pearson, exact",
        "only a warning",
        samples.SMALL_GROUP.message,
        'require "漏报要少": FN <= 3',
        "2026-01-02 03:04:05 UTC · evaldsl 9.9",
        "Signature",
    ):
        assert text in page.text
    assert ["数据.csv", "ab" * 32] in page.rows
    assert ["东门", "40", "✗ fail"] in [row[:3] for row in page.rows]
    assert len(page.find("svg", "gauge")) == 9
    assert len(page.find("svg", "plot")) == 1


@pytest.mark.parametrize("name", ["broken", "shown"])
def test_nothing_to_sign_without_a_verdict(name):
    assert "Signature" not in Page(render_html(samples.ALL[name])).text


@pytest.mark.parametrize("shown", [(), (samples.CONFUSION,)])
def test_the_confusion_matrix_is_drawn_once_whether_shown_or_not(shown):
    model = samples.model("approved", samples.FEW_MISSES, shown=shown, confusion=samples.CONFUSION)
    page = Page(render_html(samples.APPROVED._replace(models=(model,))))
    assert len(page.find("table", "matrix")) == 1
    assert len(page.find("td", "right")) == len(page.find("td", "wrong")) == 2


def test_many_groups_are_cut_and_counted():
    page = Page(render_html(samples.many_groups(5000)))
    assert next(row[0] for row in page.rows if row[0][1:].isdigit()) == "s4999"
    assert "fail: 450 more groups not listed" in page.text


def test_a_gauge_puts_the_value_on_the_side_that_its_status_says():
    for result in samples.REJECTED.models[0].results:
        if result.status in ("pass", "fail"):
            [gauge] = gauges([result])
            start, end = gauge.allowed
            assert (start <= gauge.value[0] <= end) == (result.status == "pass")


def test_a_gauge_draws_a_difference_where_the_bounds_are_of_one():
    [gauge] = gauges(samples.NO_WORSE.results)
    assert (gauge.value[1], gauge.limits[0][1]) == ("40%", "-1%")
    assert gauge.limits[0][0] < gauge.bounds[0] < gauge.value[0] < gauge.bounds[1]


def test_a_gauge_allows_the_middle_of_a_chain():
    chain = samples.COST.results[0]._replace(limits=(Limit(">=", 10), Limit("<=", 40)))
    [gauge] = gauges([chain])
    assert 0 < gauge.allowed[0] < gauge.allowed[1] < gauge.value[0]


@pytest.mark.parametrize("item", [samples.SEVERAL, samples.RECALL, samples.CONFUSION, samples.ROC])
def test_a_fragment_keeps_its_styles_to_itself(item):
    page = Page(render_fragment(item))
    assert page.tags[0] == ("div", {"class": "evaldsl"}) and "html" not in page.names
    css = "".join(text for parents, text in page.texts if "style" in parents)
    selectors = re.findall(r"([^{}]+)\{", re.sub(r"/\*.*?\*/|@media[^{]*\{", "", css))
    assert all(s.strip().startswith(".evaldsl") for group in selectors for s in group.split(","))


MEASURE = """
<iframe src="wide.html" width="1000"></iframe><iframe src="wide.html" width="380"></iframe>
<iframe src="long.html" width="700"></iframe>
<script>
onload = () => document.body.textContent = JSON.stringify([...Array(3).keys()].map(at => {
  const page = frames[at].document, root = page.documentElement;
  const box = selector => page.querySelector(selector).getBoundingClientRect();
  return {
    overflow: root.scrollWidth - root.clientWidth,
    verdict: frames[at].getComputedStyle(page.querySelector(".verdict strong")).color,
    shortfall: box(".fail > .gauge line.limit").x - box(".fail > .gauge circle").right,
    scripts: page.scripts.length,
  };
}));
</script>
"""


@pytest.mark.skipif(CHROMIUM is None, reason="no chromium on PATH")
def test_in_a_real_browser(tmp_path):
    pages = {
        "wide.html": render_html(samples.REJECTED, record=RECORD),
        "long.html": render_html(samples.saying("<script>1</script>" + "long_name" * 30)),
        "measure.html": MEASURE,
    }
    for name, html in pages.items():
        (tmp_path / name).write_text(html, encoding="utf-8")
    command = [
        *(CHROMIUM, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        *("--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}"),
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
        *("--dump-dom", (tmp_path / "measure.html").as_uri()),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    wide, phone, long = json.loads(Page(dom).text)
    for measured in (wide, phone, long):
        assert (measured["overflow"], measured["scripts"]) == (0, 0)
        assert measured["verdict"] == "rgb(179, 38, 30)"
    assert wide["shortfall"] > 50
