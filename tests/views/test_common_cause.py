"""`weak_spots` for a metric, and the cause with which a failed requirement begins."""

import gzip
import json
import re

import numpy as np
import pytest

from evaldsl.render.terminal import width_of
from evaldsl.render.text_shown import table_lines
from evaldsl.views import common_cause
from tests.helpers import in_english, run, shown
from tests.project import evaldsl

ROWS = 3000
PAIR = 'line == "3" and shift == "night"'


def factory(rows=ROWS, faulty=True):
    """Line 3 misses defects at night, and line 2 raises false alarms."""
    random = np.random.default_rng(1)
    line, shift = random.choice(list("123"), rows), random.choice(["day", "night"], rows)
    truth = random.random(rows) < 0.15
    blind, jumpy = (line == "3") & (shift == "night") & faulty, (line == "2") & faulty
    rate = np.where(truth, np.where(blind, 0.4, 0.02), np.where(jumpy, 0.12, 0.02))
    flagged = truth ^ (random.random(rows) < rate)
    return {
        "line": line,
        "shift": shift,
        "defect": np.where(truth, random.choice(["dent", "scratch"], rows), ""),
        "seen": np.where(flagged, random.choice(["dent", "scratch"], rows), ""),
        "truth": truth.astype(int),
        "prediction": flagged.astype(int),
    }


def as_csv(table):
    lines = [table, *zip(*table.values(), strict=True)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def view(text, table):
    findings = run(f"show {text}", table, judging=False)
    assert findings.verdict is None, findings.diagnostics
    return in_english(findings.models[0].shown[-1])


def cause(spec, *data, **options):
    findings = run(spec, *data, **options)
    assert findings.models, findings.diagnostics
    found = findings.models[0].requirements[0].cause
    return found and str(found.finding)


@pytest.mark.parametrize(
    ("metric", "first", "among", "wrong"),
    [
        ("FNR", PAIR, "TP + FN", "FN"),
        ("recall", PAIR, "TP + FN", "FN"),
        ("FN", PAIR, "TP + FN", "FN"),
        ("TP", PAIR, "TP + FN", "FN"),
        ('confused("1", "0")', PAIR, "TP + FN", "FN"),
        ('FNR("0")', 'line == "2"', "TN + FP", "FP"),
        ("FPR", 'line == "2"', "TN + FP", "FP"),
        ("precision", 'line == "2"', "TP + FP", "FP"),
        ("NPV", PAIR, "TN + FN", "FN"),
        ("accuracy", 'line == "2"', "n", "errors"),
        ("errors", 'line == "2"', "n", "errors"),
        ("share(truth != prediction)", 'line == "2"', "n", "errors"),
    ],
)
def test_a_metrics_weak_spots_count_its_own_rows(metric, first, among, wrong):
    table = factory()
    spots = view(f"weak_spots({metric})", table).rows
    assert first in [spot[0] for spot in spots]
    for text, rows, errors, *_ in spots:
        assert shown(f"show ({among})[{text}], {wrong}[{text}]", table) == [rows, errors]


@pytest.mark.parametrize(
    "text",
    [
        'weak_spots(FNR[shift == "night"])',
        'weak_spots(FNR)[shift == "night"]',
        'weak_spots(FNR[defect == "dent"])[shift == "night"]',
        "weak_spots(FNR) for each shift",
    ],
)
def test_the_suggested_gate_has_the_same_rows(text):
    table = factory()
    found = view(text, table)
    gate = re.search(r"require (.*) <= …", found.remarks[-1])[1]
    assert shown(f"show {gate}", table) == [found.rows[0][3]]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("weak_spots", "columns defect and seen are"),
        ("weak_spots(FNR)", "column seen is"),
        ("weak_spots(precision)", "column defect is"),
        ("explanation", "columns defect and seen are"),
    ],
)
def test_columns_that_restate_an_answer_are_left_out_and_named(text, named):
    assert any(f"The {named} left out" in each for each in view(text, factory()).remarks)


def test_a_score_under_another_name_restates_the_output_and_a_mere_correlate_does_not():
    table = factory()
    noise = np.random.default_rng(0).random(ROWS)
    table |= {"sureness": table["prediction"] + noise, "size": table["truth"] + 2 * noise}
    del table["defect"], table["seen"]
    assert view("weak_spots", table).remarks[0].startswith("The column sureness is left out")


@pytest.mark.parametrize(
    ("name", "marks"),
    [
        ("是否正确", lambda wrong, noise: np.where(wrong, "否", "是")),
        ("isHit", lambda wrong, noise: ~wrong),
        ("error_reason", lambda wrong, noise: np.where(wrong, np.where(noise > 0.5, "a", "b"), "")),
        ("loss", lambda wrong, noise: wrong + noise),
        ("备注", lambda wrong, noise: np.where(wrong, "漏检", "")),
    ],
)
def test_a_column_that_marks_the_errors_is_not_their_cause(name, marks):
    table = factory()
    table[name] = marks(
        table["truth"] != table["prediction"], np.random.default_rng(0).random(ROWS)
    )
    assert PAIR in cause("require FN <= 3", table)
    for text in ("weak_spots", "weak_spots(FNR)"):
        found = view(text, table)
        assert name in found.remarks[0] and not any(name in row[0] for row in found.rows)


def test_a_residual_is_not_the_cause_of_large_errors():
    line = factory()["line"]
    truth, noise = np.random.default_rng(0).normal(size=(2, ROWS))
    residual = noise * np.where(line == "1", 4, 1)
    table = {"line": line, "truth": truth, "prediction": truth + residual, "residual": residual}
    assert 'have line == "1",' in cause("require MAE <= 0.1", table)


def test_a_cause_of_every_error_stays_and_so_does_a_name_alone():
    table = factory()
    wrong = table["truth"] != table["prediction"]
    assert 'have camera == "right",' in cause(
        "require errors <= 3", table | {"camera": np.where(wrong, "right", "left")}
    )
    table["error_code"] = table.pop("line")
    assert 'error_code == "3"' in cause("require FN <= 3", table)


@pytest.mark.parametrize("value", ["3", "a long remark " * 9 + "that ends here"])
def test_a_long_slice_keeps_its_figures_at_80_columns(value):
    table = factory()
    table["line"] = np.where(table["line"] == "3", value, table["line"])
    found = view("weak_spots(FNR)", table)
    lines = table_lines(found, 80)
    condition, rows, errors, *_ = found.rows[0]
    assert f"{condition} {rows} {errors} " in " ".join(" ".join(lines).split())
    assert lines[1].endswith(" p") and max(map(width_of, lines)) <= 80


def test_among_and_except_pick_the_columns():
    table = factory()
    assert view("weak_spots(FNR, except = [shift])", table).rows[0][0] == 'line == "3"'
    assert view('weak_spots(FNR, among = "shift")', table).rows[0][0] == 'shift == "night"'
    assert view("weak_spots(FNR, among = [seen])", table).rows[0][0] == "seen is missing"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("F1", "type"),
        ("AUC", "type"),
        ("n", "type"),
        ("FN / n", "type"),
        ("recall(top = 5)", "type"),
        ("among = [truth]", "type"),
        ("among = [1]", "type"),
        ("except = [shfit]", "missing-column"),
    ],
)
def test_what_is_refused(arguments, code):
    findings = run(f"show weak_spots({arguments})", factory(), judging=False)
    assert [each.code for each in findings.diagnostics] == [code]


@pytest.mark.parametrize("condition", ["FN <= 3", "recall >= 99%", "F1 >= 99%", "1% >= FNR"])
def test_the_figures_of_a_cause(condition):
    table = factory()
    some, every, inside, positives = shown(
        f"show FN[{PAIR}], FN, positives[{PAIR}], positives", table
    )
    assert cause(f"require {condition}", table) == (
        f"{some} of the {every} misses have {PAIR}, "
        f"against {100 * inside / positives:.0f}% of all positives"
    )


def test_the_worst_group_has_the_cause():
    found = cause("require recall >= 99.9% for each shift", factory())
    assert re.match(r'for shift = night, \d+ of the \d+ misses have line == "3", ', found)


def test_a_regressions_cause_and_weak_spots():
    table = factory()
    noise = np.random.default_rng(0).normal(size=(2, ROWS))
    table["truth"] = noise[0]
    table["prediction"] = noise[0] + noise[1] * np.where(table["line"] == "1", 4, 1)
    assert 'of the 300 largest errors have line == "1"' in cause("require MAE <= 0.1", table)
    assert 'line == "1"' in cause("require within(3) >= 99%", table)
    assert view("weak_spots(RMSE)", table).rows[0][0] == 'line == "1"'


def test_lines_that_stand_for_several_rows():
    table = {"site": list("aabb"), "truth": [1] * 4, "prediction": [1, 0, 1, 0]}
    table |= {"times": [60, 40, 295, 5]}
    assert cause('count = "times"; require FN <= 3', table) == (
        '40 of the 45 misses have site == "a", against 25% of all positives'
    )


def test_there_is_none_in_noise_or_where_the_model_is_too_good():
    assert cause("require FN <= 0", factory(faulty=False)) is None
    assert cause("require recall <= 5%", factory()) is None


def test_a_run_that_passes_does_not_search(monkeypatch):
    monkeypatch.setattr(common_cause, "with_causes", None)
    assert run("require recall >= 80%; warn FN <= 3", factory()).verdict == "approved"


def test_a_defect_in_the_search_leaves_the_verdict(monkeypatch):
    monkeypatch.setattr(common_cause, "weak_spots", None)
    with pytest.warns(common_cause.SearchFailed):
        assert run("require FN <= 3", factory()).verdict == "rejected"


@pytest.mark.parametrize("name", ["big.csv", "big.csv.gz"])
def test_a_sample_does_not_depend_on_the_workers(name, tmp_path, monkeypatch):
    monkeypatch.setattr(common_cause, "_CELLS_READ", 36_000)
    content, path = as_csv(factory(30_000)).encode(), tmp_path / name
    path.write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    (found,) = {
        cause("require FN <= 3", str(path), partition_bytes=8192, jobs=jobs) for jobs in (1, 3)
    }
    assert PAIR in found
    assert found.endswith("(in a sample)")
    misses = int(re.search(r"of the (\d+)", found)[1])
    assert 0.1 < misses / shown("show FN", str(path))[0] < 0.3


def test_every_report_has_it_and_verify_ignores_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.csv").write_text(as_csv(factory()))
    (tmp_path / "s.eval").write_text("require FN <= 3")
    for format in ("text", "json", "markdown", "junit", "github"):
        assert "misses have line" in evaldsl("check", "s.eval", "p.csv", "--format", format).out
    evaldsl("check", "s.eval", "p.csv", "--report", "r.json", "--report", "r.html")
    assert "misses have line" in (tmp_path / "r.html").read_text(encoding="utf-8")
    record = json.loads((tmp_path / "r.json").read_text())
    assert PAIR in record["models"][0]["results"][0]["cause"]
    monkeypatch.setattr(common_cause, "weak_spots", lambda *_: ([], 0))
    assert "every result are as recorded" in " ".join(evaldsl("verify", "r.json").err.split())


def test_weak_spots_where_many_rows_tie_for_the_largest_error():
    table = {"truth": [3.5, 4.5] * 100, "prediction": [4.5, 3.5] * 25 + [3.5, 4.5] * 75}
    found = view("weak_spots(MAE)", table | {"line": ["a"] * 50 + ["b", "c"] * 75})
    assert found.rows[0][:3] == ('line == "a"', 50, 50)


@pytest.mark.parametrize("metric", ["brier", "log_loss"])
def test_weak_spots_of_a_mean_that_is_better_lower(metric):
    table = {"truth": [1, 0] * 100, "score": [0.0, 0.6] + [0.4, 0.6] * 24 + [0.9, 0.1] * 75}
    found = view(f"weak_spots({metric})", table | {"line": ["a"] * 50 + ["b"] * 75 + ["c"] * 75})
    assert found.rows[0][:3] == ('line == "a"', 50, 50)
