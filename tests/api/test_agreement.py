"""Every way in gives the same results on every example."""

import shutil
from pathlib import Path

import pytest

import evaldsl as api
from tests.project import ROOT, evaldsl, read_json, run_pytest

pytestmark = pytest.mark.usefixtures("project")

SPECS = sorted(path.name for path in (ROOT / "specs").glob("*.eval"))


@pytest.fixture(params=SPECS)
def spec(request, project):
    shutil.copytree(ROOT / "specs", project, dirs_exist_ok=True)
    return request.param


def results_in(report):
    keys = ("name", "level", "group", "status", "value", "exact", "bounds")
    return [
        (model["name"], *map(result.get, keys))
        for model in report["models"]
        for result in model["results"]
    ]


def test_there_are_examples():
    assert SPECS


def test_the_interfaces_agree(spec):
    checked = evaldsl("check", spec, "--format", "json", "--report", "r.json")
    report = checked.json
    assert report["verdict"] != "error"

    assert read_json("r.json").items() > report.items()
    verified = evaldsl("verify", "r.json", "--format", "json")
    assert (verified.status, results_in(verified.json)) == (checked.status, results_in(report))

    assert api.load(spec).check().to_dict() == report

    results = [result for model in report["models"] for result in model["results"]]
    places = list(dict.fromkeys((each["name"], each["level"]) for each in results))
    red = {each["name"] for each in results if each["status"] not in ("pass", "skipped")}
    assert list(run_pytest(spec).outcomes.values()) == [
        "failed" if level == "require" and name in red else "passed" for name, level in places
    ]

    typed = Path(spec).read_text(encoding="utf-8")
    assert evaldsl("repl", stdin=typed + "\n:save saved.eval\n").status == checked.status
    saved = evaldsl("check", "saved.eval", "--format", "json")
    assert results_in(saved.json) == results_in(report)
