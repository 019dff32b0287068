"""`evaldsl init --output`."""

from pathlib import Path

import pytest

from tests.docs.pages import evaldsl
from tests.helpers import write


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("数据", "gates/line", "parts"):
        Path(name).mkdir(parents=True)
    Path("link").symlink_to("gates/line")
    write("数据/p.csv", "id,score\nx,0.9\nz,0.1\n")
    write("数据/gold.csv", "id,truth\nx,不良\nz,良品\n")
    write("数据/val.csv", "id,truth,score\nu,不良,0.8\nv,良品,0.3\n")
    write("parts/1.csv", "y,pred\n1,1\n0,0\n")


@pytest.mark.parametrize("spec", ["gate.eval", "gates/line/gate.eval", "link/gate.eval"])
def test_paths_are_right_from_where_the_spec_is_saved(spec):
    given = ["labels=数据/gold.csv", "positive=不良", 'threshold=maximize F1 on "数据/val.csv"']
    sets = [word for each in given for word in ("--set", each)]
    assert evaldsl("init", "数据/p.csv", "--output", spec, *sets)[0] == 0
    assert 'positive = "不良"' in Path(spec).read_text(encoding="utf-8")
    status, output = evaldsl("show", spec)
    assert status == 0, output


def test_nothing_is_overwritten():
    write("gate.eval", "mine")
    status, output = evaldsl("init", "parts", "--output", "gate.eval")
    assert (status, Path("gate.eval").read_text()) == (2, "mine")
    assert "exists already" in output


@pytest.mark.parametrize(
    ("data", "spec"),
    [("parts", "parts/a.eval"), ("parts", "a.csv"), ("parts", "no/a.eval"), ("no.csv", "a.eval")],
)
def test_a_failure_leaves_no_file(data, spec):
    assert evaldsl("init", data, "--output", spec)[0] == 2
    assert not Path(spec).exists()
