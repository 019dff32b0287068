"""Views under `for each`: the same tables as for each group alone, from as few reads."""

import random
from itertools import product

import pytest

from evaldsl.counting.counter import Counter
from tests.helpers import run, write

CAMERAS = [f"cam{at}" for at in range(6)]
# With the scans that each takes beyond the run's one.
VIEWS = {
    "mistakes": 0,
    "mistakes(limit = 3)[night]": 0,
    "rows(FN)": 0,
    "rows(alerts(threshold = 0.8))": 0,
    "rows(FN(top = 30))": 1,
    "rows(FP(recall = 90%))": 1,
    "confusion": 0,
    "top_confusions(weight = age)": 0,
    "roc": 0,
    "pr_curve(weight = age)": 0,
    "sweep": 0,
    "calibration": 0,
    "calibration(bins = 4, weight = age)": 0,
    "residuals": 0,
    "summary": 0,
    "weak_spots": 1,
    "explanation": 1,
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    draw, lines = random.Random(0), ["truth,prediction,score,light,camera,age\n"]
    for at in range(900):
        # One camera is spelled in two ways, and scores tie.
        camera = draw.choice([*CAMERAS, *CAMERAS, "CAM0"])
        light = draw.choice(["day", "night"])
        score, age = draw.randrange(20) / 20, draw.randrange(18, 90)
        lines.append(f"{at % 2},{int(score > 0.4)},{score},{light},{camera},{age}\n")
    return write(tmp_path_factory.mktemp("views") / "p.csv", "".join(lines))


@pytest.fixture
def reads(monkeypatch):
    """The name of each read of the file: a scan, or a fetch of cells or of line numbers."""
    calls = []

    def watch(name):
        method = getattr(Counter, name)

        def watched(*arguments):
            calls.append(name)
            return method(*arguments)

        monkeypatch.setattr(Counter, name, watched)

    for name in ("_run", "cells", "locate"):
        watch(name)
    return calls


def tables(spec, data, **options):
    findings = run(spec, data, judging=False, partition_bytes=1 << 12, **options)
    assert findings.verdict is None, findings.diagnostics
    return findings.models[0].shown


OF_ONE_CLASS = [each for each in VIEWS if each.startswith(("rows", "roc", "pr_curve", "sweep"))]


@pytest.mark.parametrize(
    ("view", "grouping"),
    [*product(VIEWS, ["camera"]), *product(OF_ONE_CLASS, ["class", "camera, class"])],
)
def test_all_groups_share_each_read(view, grouping, data, reads):
    assert len(tables(f"show {view} for each {grouping}", data)) > 1
    assert reads.count("_run") == 1 + VIEWS[view]
    assert reads.count("cells") == reads.count("locate") == view.startswith(("mistakes", "rows"))


@pytest.mark.parametrize("view", [each for each in VIEWS if each.startswith(("mistakes", "rows"))])
def test_a_group_lists_the_rows_of_its_slice(view, data):
    grouped = tables(f"show {view} for each camera", data, jobs=2)
    alone = [tables(f'show {view}[camera == "{each}"]', data)[0] for each in CAMERAS]
    assert all(table.rows for table in alone)
    assert [table[1:] for table in grouped] == [table[1:] for table in alone]


def test_mistakes_of_a_group_are_those_of_a_plain_loop(data):
    with open(data, encoding="utf-8") as file:
        rows = [(line, *text.strip().split(",")) for line, text in enumerate(file, 1)][1:]
    grouped = tables("show mistakes(limit = 7) for each camera", data)
    for camera, table in zip(CAMERAS, grouped, strict=True):
        wrong = [row for row in rows if row[5].lower() == camera and row[1] != row[2]]
        wrong.sort(key=lambda row: float(row[3]) if row[1] == "1" else 1 - float(row[3]))
        assert list(table.rows) == wrong[:7]
        assert table.more == len(wrong) - 7


def test_a_sweep_tries_the_requirements_once_for_all_groups(data, reads):
    grouped = tables("threshold = 0.5; require recall >= 60%; show sweep for each camera", data)
    assert all("judged on all rows" in str(table.remarks[0]) for table in grouped)
    assert reads.count("_run") <= 2


def test_a_listed_group_without_rows_says_so(data):
    _, absent = tables('show mistakes for each camera in ["cam1", "cam9"]', data)
    assert (absent.rows, str(absent.remarks[0])) == ((), "There is no row in this group.")
