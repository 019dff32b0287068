"""The page that is signed, from real runs."""

import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import openpyxl
import pytest

import evaldsl
from evaldsl.cli.main import main
from evaldsl.messages import speaking
from evaldsl.render.html import render_html
from evaldsl.verdict.outlining import Thinnest
from tests.docs.pages import ROOT
from tests.helpers import run, write
from tests.render.readers import Page
from tests.render.test_html import CHROMIUM, RECORD

# 40 positives, of which 4 are missed, and 160 negatives, of which 8 are flagged. Site b has one
# positive, and site c one row.
ROWS = """truth,prediction,score,site,day
35× NG,NG,0.9,a,2026-03-09
4× NG,OK,0.4,a,2026-03-01
NG,NG,0.9,b,2026-03-02
8× OK,NG,0.6,a,2026-03-20
100× OK,OK,0.1,a,
51× OK,OK,0.1,b,2026-03-04
OK,OK,0.1,c,2026-03-05
"""
COVER = 'title = "Acceptance"; about { Vendor = "Acme" }; signers = ["Tested", "Approved"]'


@pytest.fixture(autouse=True)
def data(project):
    write("rows.csv", ROWS)


def html_of(spec, data="rows.csv", **options):
    findings = run(f'positive = "NG"\n{spec}', data, with_extents=True, **options)
    assert findings.verdict != "error", findings.diagnostics
    return render_html(findings, record=RECORD)


def first_of(html):
    return Page(re.search(r'(?s)<article class="first".*?</article>', html)[0])


def first(spec, *data, **options):
    return first_of(html_of(spec, *data, **options))


def words(text):
    return " ".join(text.split())


def table(page):
    return [[words(cell) for cell in row[1:]] for row in page.rows[1:]]


def tone(page):
    return page.find("div", "verdict")[0]["class"].removeprefix("verdict ")


def test_it_stands_alone_and_the_source_comes_last():
    spec = f'{COVER}; exclude site == "c"; require "Catches": recall >= 0.95; require FP <= 10'
    html = html_of(spec)
    page = first_of(html)
    parts = [
        *("Acceptance", "2026-01-02 03:04:05 UTC", "VendorAcme"),
        *("199 test rows, after 1 was excluded", 'Excludedsite == "c"'),
        "NG 40 (the positive class), OK 159",
        *("2026-03-01 to 2026-03-20", "Rejected", "“Catches” measures 90%, and must be ≥ 95%"),
        *("Limit", "TestedSignatureDate", "ApprovedSignatureDate"),
        "The denominator is the number of rows that are truly “NG”.",
    ]
    places = [words(page.text).index(part) for part in parts]
    assert places == sorted(places)
    assert table(page) == [
        ["Catches recall", "≥ 95%", "90% on 40 rows that are truly “NG”", "✗ fail"],
        ["FP", "≤ 10", "8 on 159 rows that are not truly “NG”", "✓ pass"],
    ]
    assert words(Page(html).text).endswith(spec)


@pytest.mark.parametrize(
    ("condition", "limit", "measured"),
    [
        ("precision >= 0.5", "≥ 50%", "81.8% on 44 rows predicted “NG”"),
        ("NPV >= 0.5", "≥ 50%", "97.4% on 156 rows not predicted “NG”"),
        ('recall("OK") >= 0.5', "≥ 50%", "95% on 160 rows that are truly “OK”"),
        ("F1 >= 0.5", "≥ 50%", "85.7% on 48 rows truly or predicted “NG”"),
        ("alerts <= 50", "≤ 50", "44 on 200 test rows"),
        ("positives >= 30", "≥ 30", "40"),
        ('errors[site == "b"] < 1', "< 1", '0 on 52 test rows in [site == "b"]'),
        ("85% <= recall", "≥ 85%", "90% on 40 rows that are truly “NG”"),
        ("recall >= 85.04%", "≥ 85.04%", "90% on 40 rows that are truly “NG”"),
        ("FPR <= 9.96%", "≤ 9.96%", "5% on 160 rows that are not truly “NG”"),
        ("FN <= 20.004", "≤ 20.004", "4 on 40 rows that are truly “NG”"),
        ("FN / 125 / 8 <= 0.4004%", "≤ 0.4004%", "0.4% on 40 rows that are truly “NG”"),
        ("1 <= FN <= 9", "≥ 1, ≤ 9", "4 on 40 rows that are truly “NG”"),
        ("10 * FN + FP <= 50", "≤ 50", "48 FN = 4, FP = 8"),
        ("accuracy > majority.accuracy", "> 80% majority.accuracy", "94% on 200 test rows"),
        ("FPR <= 9% for each site", "≤ 9%", "7.4% site = a, on 108 rows that are not truly “NG”"),
    ],
)
def test_the_limit_the_value_and_which_rows(condition, limit, measured):
    assert table(first(f"require {condition}"))[0][1:3] == [limit, measured]


def test_a_value_on_its_limit_has_as_many_digits():
    write("level.csv", "truth,prediction\n2351× NG,NG\n149× NG,OK\n")
    assert table(first("require recall >= 94.04%", "level.csv"))[0][1:] == [
        *("≥ 94.04%", "94.04% on 2,500 rows that are truly “NG”", "✓ pass")
    ]


def test_weights_are_owned_up_to():
    page = first("require recall(weight = score) >= 50%; require FPR <= 50%")
    assert [row[2].endswith("by weight") for row in table(page)] == [True, False]
    assert "denominator is the total weight of the rows that are truly “NG”." in page.text
    assert "denominator is the number of rows that are not truly “NG”." in page.text


def test_the_terms_of_fbeta_name_the_class():
    assert "the number of rows predicted “NG”." in first("require Fbeta(2) >= 0.5").text


def test_about_is_printed_as_written():
    assert "Lot`7` <b>" in first('about { Lot = "`7` <b>" }; require FN <= 9').text


def test_each_part_of_an_and_has_its_own_limit():
    rows = table(first("require FN <= 3 and FP <= 10"))
    assert [(row[0], row[1], row[3]) for row in rows[1:]] == [
        ("FN", "≤ 3", "✗ fail"),
        ("FP", "≤ 10", "✓ pass"),
    ]


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ('FN[site == "b"] <= 0', '1 row that is truly “NG” in [site == "b"]'),
        ('AUC[site == "b"] >= 0.9', '1 row that is truly “NG” in [site == "b"]'),
        ('Fbeta(2)[site == "b"] >= 0.9', '1 row that is truly “NG” in [site == "b"]'),
        ('MCC[site == "b"] >= 0.9', '1 row that is truly “NG” in [site == "b"]'),
        ('balanced_accuracy[site == "b"] >= 0.9', '1 row that is truly “NG” in [site == "b"]'),
        ("mean(score) <= 0.5 for each site", "1 test row (site = c)"),
        ("max(mean(score) for each site) <= 0.5", "1 test row (site = c)"),
        ('10 * FN[site == "b"] + FP <= 20', '1 row that is truly “NG” in [site == "b"]'),
    ],
)
def test_an_approval_on_one_row_is_not_plain_green(condition, rows):
    page = first(f"require recall >= 85%; require {condition}")
    assert tone(page) == "approved qualified"
    assert "Approved, on few rows" in page.text and f"rests on only {rows}" in page.text


@pytest.mark.parametrize("metric", ["mean(score) <= 1", "AUC >= 0.5", "macro_recall >= 0.5"])
def test_one_thin_group_among_many_is_found(metric):
    groups = "".join(f"40× NG,NG,0.9,s{at}\n40× OK,OK,0.1,s{at}\n" for at in range(40))
    thin = "NG,NG,0.9,z\n" + ("OK,OK,0.1,z\n" if "mean" in metric else "79× OK,OK,0.1,z\n")
    write("many.csv", f"truth,prediction,score,site\n{groups}{thin}")
    assert re.search(
        r"rests on only [12] .*\(site = z\)",
        first(f"require {metric} for each site", "many.csv").text,
    )


def test_many_groups_are_searched_for_few_rows_only_when_that_is_shown(monkeypatch):
    searched, add = [], Thinnest.add
    monkeypatch.setattr(Thinnest, "add", lambda *given: searched.append(add(*given)))
    groups = "".join(f"NG,NG,s{at}\n40× OK,OK,s{at}\n" for at in range(40))
    write("many.csv", f"truth,prediction,site\n{groups}")
    report = evaldsl.parse('positive = "NG"; require MCC >= 0.5 for each site').check("many.csv")
    assert report.to_dict() and str(report) and not searched
    report.save("r.html")
    assert "rests on only 1 row" in first_of(Path("r.html").read_text("utf-8")).text


@pytest.mark.parametrize(
    "more",
    [
        "require AUC >= 0.9; require MCC >= 0.5; require FN <= 5",
        'require n[site == "c"] >= 1',
        'require FPR[site == "c"] <= 99% at 95% confidence',
        'warn FN[site == "b"] <= 0',
    ],
)
def test_a_sound_approval_is_plain_green(more):
    page = first(f"require recall >= 85%; {more}")
    assert tone(page) == "approved" and "only" not in page.text.replace("only a warning", "")


def test_all_that_qualifies_the_verdict_is_there_without_hints_or_lines():
    spec = """
        require "A": recall >= 95%; waive "A" until "2999-01-31" because "ML-412"
        require "B": recall[site == "b"] >= 50%; accept "small-group" for "B" because "rare"
        require "C": recall[score > 0.2] >= 50%; warn "D": FP <= 1
    """
    html = html_of(spec)
    page = first_of(html)
    for part in (
        "Approved, with 1 waiver, 2 cautions and 1 accepted caution",
        "Waiver“A”: waived until 2999-01-31 because “ML-412”",
        "Caution“A”: its waiver sets no limit",
        "Caution“C”: the model's own output has a say",
        "“B” rests on only 1 row that is truly “NG”",
        "accepted because “rare”",
        "Warning“D” measures 8, and must be ≤ 1",
    ):
        assert part in words(page.text)
    assert not re.search(r"Help:|line \d|small-group", page.text)
    assert "Help:" in html and "small-group" in html


def test_a_reason_keeps_its_backticks():
    html = html_of('require "A": FN <= 0; waive "A" until "2999-01-31" because "see `a` or `b`"')
    assert "because “see `a` or `b`”" in first_of(html).text
    assert "<code>while</code>" in html


def test_many_waivers_do_not_hide_the_one_row():
    waived = 'require "{0}": FN <= 1; waive "{0}" until "2999-01-31" because "x" while FN <= 9'
    spec = "\n".join([*map(waived.format, "ABCDEFGHI"), 'require FN[site == "b"] <= 0'])
    text = first(spec).text
    assert "rests on only 1 row" in text and "and 4 more, in the details" in text


def test_each_term_is_defined_once_in_the_readers_language():
    spec = "let cost = FN + FP; require cost[b] <= 9; require FN <= 9; require 漏检率 <= 20%"
    with speaking("zh"):
        page = first(spec)
    terms = [text for parents, text in page.texts if parents[-1] == "dt" and "section" in parents]
    assert terms == ["假负例 / FN", "假正例 / FP", "漏检率", "cost", "b"]
    assert "分母是实际为“NG”的样本数。" in page.text and "假负例 + 假正例" in page.text


def test_models_stand_side_by_side_or_get_a_row_each():
    def models(count):
        declared = "".join(f"model m{at} {{ threshold = 0.{at + 4} }}\n" for at in range(count))
        judged = ", ".join(f"m{at}" for at in range(count))
        return first(f"{declared}judge {judged}; require FN <= 3; require n >= 9")

    assert table(models(2))[0] == [
        *("FN on 40 rows that are truly “NG”", "≤ 3", "✓ pass 0", "✗ fail 4")
    ]
    assert [(row[0], row[-1]) for row in table(models(5))[:2]] == [
        ("m0 threshold 0.4", "approved 2 of 2 met"),
        ("m1 threshold 0.5", "rejected 1 of 2 met"),
    ]


def test_a_folder_with_a_mistake_has_nothing_to_sign(project):
    write("gate.eval", f'{COVER}; data = "rows.csv"; require accuracy >= 90%')
    write("other.eval", 'data = "rows.csv"; require acuracy >= 90%')
    assert main(["check", ".", "--report", "r.html"]) == 2
    page = first_of((project / "r.html").read_text("utf-8"))
    assert "acuracy" in page.text and "Signature" not in page.text


@pytest.mark.parametrize(
    ("days", "dates"),
    [
        (["01/03/2026", "02/03/2026", "25/03/2026"], "2026-03-01 to 2026-03-25"),
        (["2026年3月1日", "2026年3月1日 23:59"], "Dates2026-03-01 (day)"),
        (["01/03/2026", "02/03/2026"], None),
        (["20260301", "20260302"], None),
    ],
)
def test_the_dates_never_stop_a_report(days, dates, project):
    rows = "".join(f"9000× 1.5,2,{day}\n" for day in days)
    write("days.csv", f"truth,prediction,day\n{rows}")
    report = evaldsl.parse("require MAE <= 1").check("days.csv")
    report.save("r.html")
    assert main(["check", "-e", "require MAE <= 1", "days.csv", "--report", "c.html"]) == 0
    for name in ("r.html", "c.html"):
        text = first_of((project / name).read_text("utf-8")).text
        assert "True values1.5" in text
        assert dates in text if dates else "Dates" not in text


def test_the_sheet_of_a_workbook_is_named():
    findings = run('sheet = "复测"; require n >= 1', str(ROOT / "specs/data/vendor_trial.xlsx"))
    assert "vendor_trial.xlsx (复测)" in first_of(render_html(findings)).text


def test_so_is_a_sheet_that_the_spec_does_not_name():
    book = openpyxl.Workbook()
    book.active.title = "三月"
    for row in (["truth", "prediction"], ["NG", "NG"], ["OK", "OK"]):
        book.active.append(row)
    book.save("one.xlsx")
    assert "one.xlsx (三月)" in first("require FN <= 1", "one.xlsx").text


def test_the_hash_is_of_the_file_without_it():
    html = html_of('title = "a\\"" </style>"; require FN <= 9')
    [digest] = set(re.findall(r"Report ([0-9a-f]{12})", html))
    assert hashlib.sha256(html.replace(digest, "").encode()).hexdigest().startswith(digest)
    assert html.count("</style>") == 1


def test_rows_that_give_way_are_counted_and_a_failure_stays():
    limits = [*range(10, 40), 1]
    page = first("\n".join(f"require FN <= {limit}" for limit in limits))
    assert table(page)[-1][-1] == "✗ fail"
    assert f"The details have {len(limits) - len(table(page))} more, which all pass." in page.text


@pytest.mark.parametrize(
    ("waiver", "result"),
    [("", "✗ fail"), ('; waive "r{0}" until "2999-01-31" because "x" while FN <= 9', "~ waived")],
)
def test_nothing_unmet_gives_way(waiver, result):
    unmet = (('require "r{0}": FN <= 1' + waiver).format(at) for at in range(25))
    page = first("\n".join([*unmet, "require FN <= 8; warn FP <= 1; warn FP <= 2"]))
    assert [row[-1] for row in table(page)] == [result] * 25
    assert "3 more, which pass but for 2 warnings." in page.text
    assert page.text.count("waived until") == (5 if waiver else 0)


def test_a_pass_with_skipped_groups_gives_way_last():
    rules = [f"require FN <= {limit}" for limit in range(5, 35)]
    page = first("\n".join([*rules, "require FP <= 99 for each site where n > 1"]))
    assert table(page)[-1][-1].endswith("1 skipped") and "The details have" in page.text


@pytest.mark.skipif(not (CHROMIUM and shutil.which("pdftotext")), reason="no chromium or poppler")
@pytest.mark.parametrize(("language", "signature"), [("en", "Signature"), ("zh", "签名")])
def test_a_crowded_page_is_signed_on_the_first_sheet(language, signature, project):
    rules = (
        f'require "第 {at} 项要求 with a longish title": recall[site != "x{at % 4}"] >= 5{at}%'
        for at in range(10)
    )
    spec = "\n".join([COVER, *rules, "require FPR <= 1% for each site; show rows(TN, limit = 60)"])
    with speaking(language):
        write("r.html", html := html_of(spec))
    command = [
        *(CHROMIUM, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
        *(f"--user-data-dir={project / 'profile'}", "--no-pdf-header-footer"),
        *("--print-to-pdf=r.pdf", (project / "r.html").as_uri()),
    ]
    subprocess.run(command, capture_output=True, timeout=120, check=True)
    text = subprocess.check_output(["pdftotext", "-enc", "UTF-8", "r.pdf", "-"], encoding="utf-8")
    sheets, digest = text.split("\f")[:-1], re.search(r" ([0-9a-f]{12})</title>", html)[1]
    assert sheets[0].count(signature) == 2 and len(sheets) > 2
    assert all("Acceptance" in sheet and digest in sheet for sheet in sheets)
