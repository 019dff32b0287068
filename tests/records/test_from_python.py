import datetime
import os
import pickle
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evaldsl
from evaldsl.records.table_hashes import table_digest
from tests import project
from tests.project import APPROVING, REJECTING, ROWS, read_json, write

pytestmark = pytest.mark.usefixtures("project")


def table(**changes):
    columns = {"id": list("abcd"), "truth": [1, 1, 0, 0], "prediction": [1, 0, 0, 0]}
    return columns | {"note": ["甲", None, "", "x"], "cost": [0.5, None, 2.0, 1e-9]} | changes


def codes(problem):
    return [each.code for each in getattr(problem, "value", problem).diagnostics]


@pytest.mark.parametrize("suffix", ["json", "xml", "md", "html"])
def test_it_writes_what_the_command_line_does(suffix, monkeypatch):
    for module in ("record", "origin"):
        monkeypatch.setattr(f"evaldsl.records.{module}.now", lambda: "2026-01-01T00:00:00Z")
    write({"g.eval": APPROVING, "p.csv": ROWS, "out/.keep": ""})
    project.evaldsl("check", "g.eval", "p.csv", "--report", f"out/a.{suffix}")
    evaldsl.load("g.eval").check(Path("p.csv")).save(Path(f"out/b.{suffix}"))
    assert Path(f"out/b.{suffix}").read_bytes() == Path(f"out/a.{suffix}").read_bytes()


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_a_table_verifies_in_any_library(kind):
    evaldsl.check(APPROVING, pd.DataFrame(table())).save("r.json")
    assert codes(report := evaldsl.verify("r.json", kind(table())))[-1] == "verified"
    assert report.approved
    other = evaldsl.verify("r.json", kind(table(note=["乙", None, "", "x"])))
    assert (other.verdict, codes(other)) == ("rejected", ["changed"])


def test_a_rejection_stays_one():
    evaldsl.check(REJECTING, table()).save("r.json")
    assert codes(evaldsl.verify("r.json", table()))[-1] == "not-approved"
    Path("r.json").write_text(Path("r.json").read_text().replace("rejected", "approved"))
    assert not evaldsl.verify("r.json", table())


def test_models_files_and_functions_together():
    @evaldsl.metric
    def rows(truth):
        return len(truth)

    write({"m.onnx": "1", "out/.keep": "", "elsewhere/.keep": ""})
    spec = (
        'artifact = "m.onnx"; model Old; param k; require accuracy >= Old.accuracy\nwarn rows > k'
    )
    given = {"models": {"Old": table()}, "metrics": [rows]}
    report = evaldsl.check(spec, table(), params={"k": 1}, **given)
    os.chdir("elsewhere")
    report.save("../out/r.json")
    report.save("r.html")
    assert table_digest(table()) in Path("r.html").read_text(encoding="utf-8")
    assert evaldsl.verify("../out/r.json", table(), **given)
    assert not evaldsl.verify(
        "../out/r.json", table(), **given | {"models": {"old": table(x=[1] * 4)}}
    )
    refusal = project.evaldsl("verify", "../out/r.json", "--format", "json")
    assert 'data, models={"old": …}, metrics=[rows])' in refusal.json["diagnostics"][0]["hint"]
    write({"../m.onnx": "2"})
    assert not evaldsl.verify("../out/r.json", table(), **given)


def test_the_current_folder_is_neither_changed_nor_read(monkeypatch):
    files = {
        "g.eval": 'data = "parts/*.csv"; artifact = "model"; include "policy\\floor.eval"',
        "policy/floor.eval": APPROVING,
        "parts/p.csv": ROWS,
        "model/weights": "1",
    }
    write(files | {f"decoys/{name}": "?" for name in (*files, "parts/q.csv", "policy\\floor.eval")})
    report = evaldsl.load("g.eval").check()
    os.chdir("decoys")
    with monkeypatch.context() as patch:
        patch.delattr(os, "chdir")
        report.save("../r.json")
        assert evaldsl.verify("../r.json")
        write({"../parts/q.csv": ROWS})
        (added,) = evaldsl.verify("../r.json").diagnostics
    assert added.message == "parts/q.csv is read now, but is not in the record"


def test_data_that_the_record_does_not_take_is_never_ignored():
    write({"p.csv": ROWS})
    evaldsl.check(APPROVING, "p.csv").save("r.json")
    assert evaldsl.verify("r.json")
    for data in (table(), "p.csv"):
        with pytest.raises(evaldsl.Error) as problem:
            evaldsl.verify("r.json", data)
        assert codes(problem) == ["usage"]


@pytest.mark.parametrize("changed", ["table", "g.eval", "l.csv", "m.onnx"])
def test_what_changed_after_the_check_is_not_recorded(changed):
    write({"g.eval": f'artifact = "m.onnx"; labels = "l.csv"; {APPROVING}', "m.onnx": "1"})
    write({"l.csv": "id,truth\na,1\nb,1\nc,0\nd,0\n"})
    data = {"id": list("abcd"), "prediction": np.array([1, 0, 0, 0])}
    report = evaldsl.load("g.eval").check(data)
    report.save("r.json")
    if changed == "table":
        data["prediction"][0] = 0
    else:
        write({changed: Path(changed).read_text() + "\n"})
    with pytest.raises(evaldsl.DataError, match=f"{changed} changed after the check"):
        report.save("r.json")
    assert not os.path.exists("r.json")


@pytest.mark.parametrize("in_session", [False, True])
@pytest.mark.parametrize("kind", [dict, lambda it: pd.DataFrame(it, copy=False), pa.table])
def test_an_edit_that_leaves_every_result_alone_is_not_recorded_either(kind, in_session):
    predictions = np.array([1, 0, 0, 0])
    data = kind(table(prediction=predictions))
    if in_session:
        session = evaldsl.Session(data)
        session.run(APPROVING)
    report = session.check() if in_session else evaldsl.check(APPROVING, data)
    predictions[:2] = 0, 1
    with pytest.raises(evaldsl.DataError, match="table changed after the check"):
        report.save("r.json")


@pytest.mark.parametrize("kind", [dict, pd.DataFrame])
def test_a_record_is_of_the_columns_that_were_judged(kind):
    report = evaldsl.check(APPROVING, data := kind(table()))
    data["prediction"] = [0, 1, 0, 0]
    report.save("r.json")
    assert evaldsl.verify("r.json", table())
    assert not evaldsl.verify("r.json", data)


def test_a_stream_is_read_once():
    evaldsl.check(APPROVING, pa.table(table()).to_reader()).save("r.json")
    assert evaldsl.verify("r.json", pa.table(table()).to_reader())


@pytest.mark.parametrize("data", ["p.csv", table()])
def test_a_session(data):
    write({"p.csv": ROWS})
    with evaldsl.Session(data) as session:
        partial = session.run(APPROVING)
        session.run("positive = 1")
        report = session.check()
    report.save("r.json")
    assert evaldsl.verify("r.json", None if data == "p.csv" else data)
    for unrecorded in (partial, pickle.loads(pickle.dumps(report))):
        unrecorded.save("r.html")
        with pytest.raises(evaldsl.SpecError, match="straight from `check`"):
            unrecorded.save("r.json")


@pytest.mark.parametrize("name", ["p.json", "r.txt", "folder.json"])
def test_where_a_report_cannot_go(name):
    write({"p.json": '[{"truth": 1, "prediction": 1}]', "folder.json/a": ""})
    with pytest.raises(evaldsl.SpecError):
        evaldsl.check(APPROVING, "p.json").save(name)
    assert read_json("p.json") == [{"truth": 1, "prediction": 1}]


DAY = datetime.datetime(2026, 1, 5)
KINDS = [
    (pa.int8(), [1, None, 2]),
    (pa.bool_(), [True, None, False]),
    (pa.float32(), [0.7, None, 0.1]),
    (pa.float64(), [0.7, None, 0.1]),
    (pa.string_view(), ["a", None, " "]),
    (pa.binary(), [b"\xff", None, b""]),
    (pa.decimal128(5, 2), [Decimal("1.5"), None, Decimal(2)]),
    (pa.date32(), [DAY.date(), None, datetime.date.min]),
    (pa.timestamp("ms"), [DAY, None, DAY.replace(microsecond=1000)]),
    (pa.duration("s"), [1, None, 2]),
    (pa.list_(pa.string()), [["a", "b"], None, ["ab"]]),
    (pa.list_(pa.float32(), 2), [[1, 2], None, [2, 1]]),
    (pa.list_(pa.struct({"a": pa.int8()})), [[{"a": 1}], None, [{"a": 2}, None]]),
    (pa.map_(pa.string(), pa.int8()), [[("a", 1)], None, [("a", 2)]]),
    (pa.dictionary(pa.int8(), pa.string()), ["a", None, "b"]),
]


@pytest.mark.parametrize(("kind", "cells"), KINDS, ids=lambda each: str(each)[:20])
@settings(max_examples=15, derandomize=True, deadline=None)
@given(*[st.lists(st.integers(0, 2), min_size=1, max_size=3)] * 2, st.integers(0, 3))
def test_tables_hash_alike_exactly_where_their_cells_are(kind, cells, one, other, cut):
    def column(picks):
        return pa.array([cells[at] for at in picks], kind)

    pieces = pa.chunked_array([column([2, *other[:cut]])[1:], column(other[cut:])])
    assert (table_digest({"c": column(one)}) == table_digest({"c": pieces})) == (one == other)
    assert table_digest({"c": column(other)}) == table_digest({"c": pieces})


@pytest.mark.parametrize(("kind", "cells"), KINDS, ids=lambda each: str(each)[:20])
def test_any_column_can_be_recorded(kind, cells):
    data = table(other=pa.array(cells * 2, kind)[1:5])
    evaldsl.check(APPROVING, data).save("r.json")
    assert evaldsl.verify("r.json", data)


def test_the_hash_of_a_table_never_changes():
    """Stored records hold these."""
    every = {str(at): pa.array(cells, kind) for at, (kind, cells) in enumerate(KINDS)}
    assert table_digest(every) == "90a2a4ceddbb5750f2ed72e3e6011ddb8c6832a0ac9fd5ad60a82af5fab8b58e"
    assert len({table_digest({"t": pa.array([DAY], pa.timestamp(it))}) for it in ("s", "ns")}) == 1
    assert table_digest({"a": [1], "b": [2]}) != table_digest({"b": [1], "a": [2]})
