"""Reading from an S3 server of the tests' own."""

import gzip
from pathlib import Path

import pytest

from evaldsl.engine import run
from tests.data.reading import read
from tests.data.storage.server import KEY, SECRET
from tests.data.writers import Style, Table, content
from tests.engine.test_changed import FILES, SPEC, once_before
from tests.project import APPROVING, ROWS, evaldsl, read_json, write

pytestmark = pytest.mark.usefixtures("project")


def check(*words):
    outcome = evaldsl("check", *words, "--format", "json")
    assert KEY not in outcome.out + outcome.err
    assert SECRET not in outcome.out + outcome.err
    return outcome


def refusal(outcome):
    [said] = outcome.json["diagnostics"]
    assert (outcome.status, outcome.json["models"]) == (2, [])
    return said["code"], said["message"]


TABLE = Table(["truth", "prediction"], [["好", "坏"], ["坏", "坏"]])
FORMATS = ["csv", "jsonl", "parquet", "arrow", "xlsx"]


def saved(format):
    return content(TABLE, Style(format))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("format", FORMATS)
def test_every_format_reads_as_from_disk(s3, format, pack):
    Path("local").write_bytes(pack(saved(format)))
    s3.put({"夜 班/a+b": pack(saved(format))})
    assert read("s3://runs/夜 班/a+b") == read("local")


@pytest.mark.parametrize("path", ["", "/", "/out", "/out/", "/out/*/*.csv", "/**/p?.csv"])
def test_folders_and_globs(s3, path):
    s3.put({"out/site=a/p1.csv": "x\n1\n", "out/site=b/p2.csv": "x\n2\n", "out/_SUCCESS": ""})
    assert read(f"s3://runs{path}") == {"x": ["1", "2"], "site": ["a", "b"]}


def test_a_large_object_is_read_in_ranges(s3):
    s3.put({"big.csv": "truth,prediction\n" + "yes,yes\n" * 1_500_000})
    assert check("-e", "require n == 1500000", "s3://runs/big.csv").status == 0
    spans = [map(int, each.removeprefix("bytes=").split("-")) for each in s3.ranges]
    assert max(last - first for first, last in spans) < 6_000_000


def test_every_kind_of_input_and_its_record(s3):
    s3.put(FILES)
    write(
        {"specs/gate.eval": SPEC.replace('= "', '= "s3://runs/').replace('on "', 'on "s3://runs/')}
    )
    assert check("specs/gate.eval", "s3://runs/parts", "--report", "r.json").status == 0
    recorded = {each["path"] for each in read_json("r.json")["record"]["files"]}
    assert recorded == {"specs/gate.eval", *(f"s3://runs/{name}" for name in FILES)}
    assert KEY not in Path("r.json").read_text()
    assert evaldsl("verify", "r.json").status == 0
    s3.put({"old.csv": FILES["old.csv"].replace("9", "7")})
    assert "s3://runs/old.csv has changed" in evaldsl("verify", "r.json").err
    s3.fault = "refuse"
    assert evaldsl("verify", "r.json").status == 2


def test_a_copy_of_the_judged_data_is_no_validation_data(s3):
    s3.put({"val.csv": FILES["val.csv"]})
    write(FILES)
    spec = f'positive = 1; threshold = maximize F1 on "s3://runs/val.csv"; {APPROVING}'
    assert "holds the same rows" in refusal(check("-e", spec, "val.csv"))[1]


@pytest.mark.parametrize("path", ["runs/b.csv", "runs/b*.csv", "absent/b.csv", "absent"])
def test_missing(s3, path):
    assert refusal(check("gate.eval", f"s3://{path}"))[0] == "file-not-found"


@pytest.mark.parametrize(
    ("fault", "path"), [("refuse", "out/a"), ("refuse reads", "out/a"), ("refuse reads", "out/*")]
)
def test_refused(s3, fault, path):
    s3.put({"out/a": ROWS * 9})  # Arrow reads the refusal into a buffer of the object's size
    s3.fault = fault
    code, message = refusal(check("gate.eval", f"s3://runs/{path}", "--report", "r.json"))
    assert (code, "ACCESS_DENIED" in message, "s3://runs/out" in message) == (
        "bad-file",
        True,
        True,
    )


@pytest.mark.parametrize(
    ("fault", "format"), [("drop", "csv"), *(("refuse reads", each) for each in FORMATS[:4])]
)
def test_a_failure_in_mid_run_is_neither_damage_nor_a_shorter_table(s3, monkeypatch, fault, format):
    s3.put({"a": saved(format)})
    once_before(monkeypatch, run, "prepare", lambda: setattr(s3, "fault", fault))
    code, message = refusal(check("-e", "require accuracy > 0", "s3://runs/a"))
    assert (code, message.startswith("s3://runs/a cannot be read: ")) == ("bad-file", True)


@pytest.mark.parametrize("key", ["out/a.csv", "out/b.csv"])
def test_a_change_within_a_second_and_of_the_same_size(s3, monkeypatch, key):
    s3.put({"out/a.csv": ROWS})
    once_before(monkeypatch, run, "prepare", lambda: s3.put({key: ROWS.replace("1,0", "1,1")}))
    said = f"s3://runs/{key} changed during the run"
    assert refusal(check("gate.eval", "s3://runs/out")) == ("changed", said)


def test_an_object_does_not_hide_a_folder(s3):
    s3.put({"out/a": ROWS, "out/a/b": ROWS})
    assert "both a file and a folder" in refusal(check("gate.eval", "s3://runs/out"))[1]


@pytest.mark.parametrize(
    "address", [f"s3://{KEY}:{SECRET}@runs/a", f"s3://{KEY}@runs/a", f"s3://runs/a?token={SECRET}"]
)
def test_credentials_in_an_address_are_not_repeated(s3, address):
    assert refusal(check("gate.eval", address, "--report", "r.json"))[0] == "usage"
    assert refusal(check("-e", f'data = "{address}"; {APPROVING}'))[0] == "usage"
