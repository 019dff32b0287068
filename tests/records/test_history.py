import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.helpers import write as write_rows
from tests.project import evaldsl, read_json, write
from tests.records.test_verify import FORMAT_1, edit

pytestmark = pytest.mark.usefixtures("project")


def record(spec, *words, found=45, name=None):
    """The next day's record. Of 50 positives in each region, EU finds 48 and APAC `found`."""
    day = len(list(Path().glob("records/*.json"))) + 1
    rows = f"48× 1,1,EU\n2× 1,0,EU\n{found}× 1,1,APAC\n{50 - found}× 1,0,APAC\n90× 0,0,EU\n"
    write_rows("p.csv", "truth,prediction,region\n" + rows)
    write({"gate.eval": spec, "records/.keep": ""})
    path = f"records/{name or day}.json"
    assert evaldsl("check", "gate.eval", "p.csv", *words, "--report", path).status != 2
    edit(path, lambda report: report["record"].update(time=f"2026-01-{day:02}T09:00:00Z"))
    return path


def as_first_released(report):
    for result in report["models"][0]["results"]:
        for key in ("condition", "measured", "limits", "percent", "waiver"):
            del result[key]
    for file in report["record"]["files"]:
        del file["role"]


def history(*words):
    outcome = evaldsl("history", *(words or ["records"]), "--format", "json")
    assert outcome.status == 0, outcome.out
    return outcome.json["history"]


def series(timeline, *keys):
    return [
        [tuple(point[key] for key in keys) for point in each["points"]]
        for each in timeline["requirements"]
    ]


def changed(timeline):
    return [{k: v for k, v in run["changed"].items() if v} for run in timeline["records"]]


@pytest.mark.parametrize("is_old", [False, True])
def test_a_slide_and_a_lowered_limit(is_old):
    paths = [
        record("require recall >= 90%", found=47, name="c"),
        record("require recall >= 90%", found=40, name="b"),
        record('require "Finds": recall >= 85%', found=40, name="a"),
    ]
    for path in paths[:2] if is_old else ():
        edit(path, as_first_released)
    [timeline] = history()
    assert series(timeline, "value", "limits", "status") == [
        [(0.95, {">=": 0.9}, "pass"), (0.88, {">=": 0.9}, "fail"), (0.88, {">=": 0.85}, "pass")]
    ]
    assert changed(timeline) == [{}, {"data": ["p.csv"]}, {"spec": ["gate.eval"]}]
    lines = [" ".join(line.split()) for line in evaldsl("history", *paths).out.splitlines()]
    assert "█▁▁ from 95% to 88%" in lines
    assert "2026-01-03 09:00 88% >= 85% ✓ pass was `recall >= 90%`; new spec" in lines


def test_a_record_of_the_first_release():
    [timeline] = history(FORMAT_1 / "out")
    assert timeline["spec"] == "specs/gate.eval"
    assert [points[0] for points in series(timeline, "value", "limits")] == [
        (1, {"<=": 2}),
        (5 / 6, {">=": 0.5}),
        (5 / 6, {">=": 0.6}),
        (5 / 6, {">=": 0.6}),
        (0.8, {}),
        (33 / 35, {">=": 0.99}),
    ]


def test_the_same_run_in_both_releases_shows_no_change():
    shutil.copytree(FORMAT_1, ".", dirs_exist_ok=True)
    words = ["--model", "baseline=data/old.csv", "--set", "misses=2", "--report", "new.json"]
    evaldsl("check", "specs/gate.eval", "data/parts", *words)
    [timeline] = history("out", "new.json")
    assert changed(timeline) == [{}, {}]
    assert [len(points) for points in series(timeline)] == [2] * 6


@pytest.mark.parametrize(
    ("condition", "new", "old"),
    [
        ("90% <= recall", (0.93, {">=": 0.9}), (None, {">=": 0.9})),
        ("floor <= recall", (0.93, {">=": 0.5}), (None, {">=": 0.5})),
        ("1 < FN <= 9", (7, {">": 1, "<=": 9}), (7, {">": 1, "<=": 9})),
        ("FN = 7", (7, {"==": 7}), (7, {"==": 7})),
        ("FP - FN >= -8", (-7, {">=": -8}), (-7, {">=": -8})),
        ("FN <= 2 * 4", (7, {"<=": 8}), (7, {})),
        ("FN <= 9 or FP <= 1", (None, {}), (None, {})),
    ],
)
def test_what_is_measured_and_what_is_the_limit(condition, new, old):
    spec = f'param floor = 1%\nrequire "R": {condition}\nrequire recall >= floor'
    record(spec, "--set", "floor=50%")
    edit(record(spec, "--set", "floor=50%"), as_first_released)
    assert series(history()[0], "value", "limits")[0] == [new, old]
    assert evaldsl("history", "records", "--format", "html").status == 0


def test_requirements_on_one_quantity_stay_apart():
    record("require recall >= 80%; warn recall >= 99%; require FN <= 9")
    record("warn recall >= 98%; require recall >= 70%; warn FN <= 9")
    assert series(history()[0], "level", "limits") == [
        [("warn", {">=": 0.99}), ("warn", {">=": 0.98})],
        [("require", {">=": 0.8}), ("require", {">=": 0.7})],
        [("require", {"<=": 9}), ("warn", {"<=": 9})],
    ]
    assert "`require` became `warn`" in evaldsl("history", "records").out


def test_a_title_on_another_quantity_is_another_requirement():
    record('require "Good": recall >= 80%')
    record('require "Good": FN <= 9')
    assert series(history()[0], "value") == [[(7,)], [(0.93,)]]
    assert "not judged" in evaldsl("history", "records").out
    assert "not been judged since 2026-01-02" in evaldsl("history", "records", "--format=html").out


def test_groups_and_waivers():
    rule = 'require "Regions": recall >= 80% for each region\n'
    record(rule, found=49)
    record(rule + 'waive "Regions" until "2999-01-31" because "ML-412"', found=36)
    waiver = {"until": "2999-01-31", "reason": "ML-412"}
    assert series(history()[0], "status", "waiver") == [
        [("pass", None), ("waived", waiver)],
        [("pass", None), ("pass", None)],
    ]
    for format in ("text", "html"):
        assert "waived until 2999-01-31" in evaldsl("history", "records", "--format", format).out
    rows = [it for it in evaldsl("history", "records").out.splitlines() if ">= 80%  " in it]
    assert ["region = EU" in rows[0], "region = APAC" in rows[1]] == [True, True]


def test_what_counts_as_a_change():
    spec = 'include "policy.eval"; param floor; require recall >= floor'
    write({"policy.eval": "positive = 1", "a.onnx": "1", "b.onnx": "1", "c.onnx": "2"})
    record(spec, "--set=floor=80%", "--set=artifact=a.onnx")
    record(spec, "--set=floor=80%", "--set=artifact=b.onnx")
    record(spec, "--set=floor=70%", "--set=artifact=c.onnx")
    write({"policy.eval": "positive = 0"})
    record(spec, "--set=floor=70%", "--strict")
    assert changed(history()[0])[1:] == [
        {},
        {"spec": ["--set floor"], "artifact": ["c.onnx"]},
        {"spec": ["policy.eval", "--strict"], "artifact": ["c.onnx"]},
    ]


def test_each_spec_has_its_own_history():
    record("require recall >= 80%")
    write({"other.eval": "require recall >= 70%", "records/deep/.keep": ""})
    evaldsl("check", "other.eval", "p.csv", "--report", "records/deep/other.json")
    assert [each["spec"] for each in history()] == ["gate.eval", "other.eval"]
    [both] = history("records", "records/1.json", "--one-spec")
    assert [len(points) for points in series(both)] == [2]


def test_the_specs_of_a_folder(monkeypatch):
    record("require recall >= 80%")
    spec = 'data = "../p.csv"; include "policy.eval" {{ floor = {}% }}'.format
    write({"gates/a.eval": spec(80), "gates/b.eval": spec(90)})
    write({"gates/policy.eval": "param floor; require recall >= floor"})
    assert evaldsl("check", "gates", "--report", "all/1.json").status == 0
    assert evaldsl("check", "gates/a.eval", "--report", "all/2.json").status == 0
    write({"gates/b.eval": spec(95)})
    monkeypatch.chdir("gates")
    assert evaldsl("check", ".", "--report", "../all/3.json").status == 1
    a, b = history("../all")
    assert (a["spec"], changed(a)) == ("gates/a.eval", [{}, {}, {}])
    assert (b["spec"], changed(b)) == ("gates/b.eval", [{}, {"spec": ["gates/b.eval"]}])
    assert [each["records"][-1]["verdict"] for each in (a, b)] == ["approved", "rejected"]
    assert series(a, "limits") == [[({">=": 0.8},)] * 3]
    assert series(b, "limits") == [[({">=": 0.9},), ({">=": 0.95},)]]


def result_with(**keys):
    return lambda report: report["models"][0]["results"][0].update(keys)


@pytest.mark.parametrize(
    "damage",
    [
        lambda report: report.pop("record"),
        lambda report: report.update(format=2),
        lambda report: report.update(verdict="error"),
        lambda report: report.update(verdict="rejected"),
        lambda report: report.update(models=[]),
        lambda report: report["record"].update(time="yesterday"),
        lambda report: report["record"]["files"][0].update(role=[]),
        lambda report: report["models"][0].update(results=[]),
        result_with(status="fine"),
        result_with(value=True),
        result_with(measured=float("nan")),
        result_with(measured=10**400),
        result_with(limits={"~": 1}),
        result_with(group={"a": []}),
        result_with(waiver={"until": 1}),
        result_with(name=None),
    ],
)
def test_a_damaged_record_is_named_and_the_rest_is_shown(damage):
    record("require recall >= 80%")
    edit(record("require recall >= 80%", name="bad"), damage)
    outcome = evaldsl("history", "records", "--report", "h.json", "--report", "h.html")
    assert outcome.status == 2
    assert "records/bad.json" in outcome.err
    assert "1 file is left out" in outcome.out
    assert "records/bad.json" in Path("h.html").read_text(encoding="utf-8")
    saved = read_json("h.json")
    assert [(it["code"], it["file"]) for it in saved["diagnostics"]] == [
        ("bad-record", "records/bad.json")
    ]
    assert (saved["verdict"], len(saved["history"][0]["records"])) == ("error", 1)


def test_names_that_lead_to_no_record():
    write({"cut.json": '{"format": 1, "ver', "empty/notes.txt": ""})
    outcome = evaldsl("history", "cut.json", "empty", "gone.json", "--format", "json")
    assert outcome.status == 2
    assert {it["file"] for it in outcome.json["diagnostics"]} == {"cut.json", "empty", "gone.json"}


@pytest.mark.parametrize("report", ["records/1.json", "records/history.json", "h.xml"])
def test_a_report_never_lands_among_the_records(report):
    before = Path(record("require recall >= 80%")).read_bytes()
    assert "error[usage]" in evaldsl("history", "records", "--report", report).err
    assert [path.read_bytes() for path in Path("records").glob("*.json")] == [before]
    assert evaldsl("history", "records", "--report", "records/index.html").status == 0


def test_the_page_plots_each_value_on_its_side_of_the_limit():
    for found in (47, 30):
        record('require "<b>&": recall >= 90%', found=found)
    page = evaldsl("history", "records", "--format", "html").out
    assert "<b>" not in page
    plot = ElementTree.fromstring(page[page.index("<figure>") : page.index("</figure>") + 9])
    limit = float(plot.find(".//path[@class='limit']").get("d").split()[1].partition("H")[0])
    passed, failed = (float(dot.get("cy")) for dot in plot.iter("circle"))
    assert (failed - limit) / (limit - passed) == pytest.approx((90 - 78) / (95 - 90), rel=0.01)


def test_many_records_stay_brief_and_keep_their_turns():
    passing, failing = (read_json(record("require recall >= 90%", found=n)) for n in (47, 30))
    for day in range(100):
        report = failing if day == 40 else passing
        report["record"]["time"] = f"{1900 + day}-01-01T00:00:00Z"
        write({f"many/{day}.json": json.dumps(report)})
    lines = evaldsl("history", "many").out.splitlines()
    assert len(lines) < 45
    assert any("1940-01-01" in line and "✗ fail" in line for line in lines)
    unlisted = [int(line.split()[1]) for line in lines if "not listed" in line]
    assert sum(unlisted) + sum("-01-01 00:00" in line for line in lines) == 2 * 100
    assert len(series(history("many")[0])[0]) == 100
