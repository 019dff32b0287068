import csv
import io
import os
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas
import polars
import pyarrow
import pytest

import evaldsl
from tests.project import APPROVING, REJECTING, ROWS, write
from tests.render.readers import Page

pytestmark = pytest.mark.usefixtures("project")

RECORDS = list(csv.DictReader(io.StringIO(ROWS)))
COLUMNS = {"id": list("abcd"), "truth": [1, 1, 0, 0], "prediction": [1, 0, 0, 0]}


def test_importing_loads_nothing_heavy():
    script = "import sys, evaldsl; evaldsl.Error; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "lark", "pyarrow", "rich"} & set(loaded)


def test_the_public_names():
    """A name may be added here, and never removed."""
    promised = "DataError Error Report Result Session Spec SpecError Undefined check load"
    assert evaldsl.__all__ == [*promised.split(), "metric", "parse", "verify"]
    assert all(getattr(evaldsl, name).__doc__ for name in evaldsl.__all__)
    assert set(evaldsl.__all__) < set(dir(evaldsl))
    assert not hasattr(evaldsl, "Engine")


@pytest.mark.parametrize(
    "make",
    [
        lambda: "data.csv",
        lambda: Path("data.csv"),
        lambda: dict(COLUMNS),
        lambda: {name: np.array(values) for name, values in COLUMNS.items()},
        lambda: list(RECORDS),
        lambda: pandas.DataFrame(COLUMNS),
        lambda: polars.DataFrame(COLUMNS),
        lambda: pyarrow.table(COLUMNS),
    ],
)
def test_every_kind_of_table(make):
    spec = evaldsl.parse("model Old; require accuracy >= old.accuracy; require old.accuracy < 1")
    report = spec.check(make(), models={"OLD": make()})
    assert report.approved
    assert [result.exact for result in report.results] == ["3/4", "3/4"]


def test_a_result_has_the_keys_of_the_json_report():
    report = evaldsl.check("require accuracy > 0.1 for each id at 90% confidence", COLUMNS)
    entries = report.to_dict()["models"][0]["results"]
    for result, entry in zip(report.results, entries, strict=True):
        expected = entry | {"model": "candidate", "bounds": tuple(entry["bounds"])}
        assert vars(result).items() <= expected.items()
        assert bool(result) == (entry["status"] == "pass")


def test_only_an_approval_is_true():
    approved = evaldsl.check(APPROVING, COLUMNS)
    assert approved
    approved.assert_approved()
    assert approved.diagnostics[0].code == "small-group"
    undecided = evaldsl.check(APPROVING, COLUMNS, strict=True)
    for report, verdict in (
        (evaldsl.check(REJECTING, COLUMNS), "rejected"),
        (undecided, "undecided"),
    ):
        assert (bool(report), report.approved, report.verdict) == (False, False, verdict)
        with pytest.raises(AssertionError, match=f"(?s){verdict.upper()}.*3/4 = 75%"):
            report.assert_approved()


@pytest.mark.parametrize(
    "value", [0.1, np.float64(0.1), np.float32(0.1), Fraction(1, 10), Decimal("0.1"), "10%", 1e-1]
)
def test_a_param_is_the_number_that_was_written(value):
    report = evaldsl.check("param p; require accuracy * p == 0.075", COLUMNS, params={"p": value})
    assert report.approved


@pytest.mark.parametrize("value", [None, True, float("nan"), float("inf"), [1], {}, "0; warn 1"])
def test_a_param_must_be_a_number(value):
    with pytest.raises(evaldsl.SpecError):
        evaldsl.check("param p = 0; require accuracy > p", COLUMNS, params={"p": value})


def test_params_give_settings_too():
    data = {"truth": ['a,"b', "c"], "prediction": ["c", "c"]}
    params = {"classes": ['a,"b', "c"], "positive": 'a,"b'}
    assert evaldsl.check("require FN == 1", data, params=params)
    assert evaldsl.check(APPROVING, params={"data": Path("data.csv")})


def test_mistakes_raise_with_diagnostics():
    with pytest.raises(evaldsl.SpecError) as caught:
        evaldsl.parse("require acuracy > 0\nrequire (")
    found = [(each.code, each.line) for each in caught.value.diagnostics]
    assert found == [("unknown-name", 1), ("syntax", 2)]
    with pytest.raises(evaldsl.DataError):
        evaldsl.load("gate.eval").check("absent.csv")
    with pytest.raises(evaldsl.SpecError, match="no-requirements"):
        evaldsl.check("show accuracy", COLUMNS)
    with pytest.raises(evaldsl.SpecError, match=r"evaldsl\.load"):
        evaldsl.check("gate.eval", COLUMNS)
    with pytest.raises(evaldsl.Error):
        evaldsl.check(f"model old; {APPROVING}", COLUMNS, models={"old": None})


def test_a_loaded_spec_survives_a_change_of_folder(monkeypatch):
    write({"specs/a.eval": 'include "../gate.eval"\ndata = "../data.csv"'})
    write({"other/data.csv": "truth,prediction\n1,0\n0,1\n", "other/specs/a.eval": REJECTING})
    spec = evaldsl.load("specs/a.eval")
    os.remove("gate.eval")
    monkeypatch.chdir("other")
    assert spec.check().approved
    assert spec.check("data.csv").verdict == "rejected"


def test_a_table_that_changes_is_read_again():
    spec, data = evaldsl.parse(APPROVING), dict(COLUMNS)
    assert spec.check(data)
    data["prediction"] = [0, 0, 1, 1]
    assert not spec.check(data)


def test_a_notebook_gets_html():
    page = Page(evaldsl.check('require "<b>": accuracy > 0', COLUMNS)._repr_html_())
    assert "<b>" in page.text
    assert not {"b", "html", "script"} & page.names
