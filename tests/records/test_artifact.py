import hashlib
import os
from pathlib import Path

import pytest

from tests.project import APPROVING, ROWS, evaldsl, read_json, write
from tests.records.test_verify import changes, verify

pytestmark = pytest.mark.usefixtures("project")

# A folder of data would pass over all but the first.
MODEL = ["model/weights.bin", "model/weights.bin.bak", "model/_impl/__init__.py", "model/.env"]


@pytest.fixture(autouse=True)
def files(project):
    write({name: name for name in MODEL} | {"rows.csv": ROWS, "out/.keep": ""})
    write({"gates/g.eval": f'artifact = "../model"; data = "../rows.csv"; {APPROVING}'})


def artifacts(record):
    files = read_json(record)["record"]["files"]
    return {each["path"]: each["sha256"] for each in files if each["role"] == "artifact"}


def check(text, *words):
    return evaldsl("check", "-e", f"{text}; {APPROVING}", "rows.csv", *words, "--format", "json")


def test_every_file_of_the_folder_is_hashed():
    outcome = evaldsl("check", "gates/g.eval", "--report", "out/r.json")
    assert "artifact" in outcome.out
    assert artifacts("out/r.json") == {
        f"../{name}": hashlib.sha256(name.encode()).hexdigest() for name in MODEL
    }
    assert verify("out/r.json").status == 0


@pytest.mark.parametrize("name", MODEL)
def test_another_model_does_not_verify(name):
    evaldsl("check", "gates/g.eval", "--report", "r.json")
    write({name: "retrained"})
    assert changes(verify("r.json")) == [f"{name} has changed"]
    os.remove(name)
    assert changes(verify("r.json")) == [f"{name} is gone"]
    write({name: name, "model/.new": ""})
    assert changes(verify("r.json")) == ["model/.new was added to the artifact"]


@pytest.mark.parametrize("path", ["model/weights.bin", "model/_impl"])
def test_the_caller_may_give_it(path):
    assert check("positive = 1", "--set", f"artifact={path}", "--report", "out/r.json").status == 0
    assert len(artifacts("out/r.json")) == 1
    assert verify("out/r.json").status == 0


def test_each_model_may_have_its_own():
    models = 'model a = "rows.csv" { artifact = "model/.env" }; model b = "rows.csv"; judge a, b'
    found = check(f'artifact = "model/weights.bin"; {models}', "--report", "r.json").json["models"]
    assert [model["reading"][-1]["text"] for model in found] == ["model/.env", "model/weights.bin"]
    assert set(artifacts("r.json")) == {"model/.env", "model/weights.bin"}


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("modle", "file-not-found"),
        ("empty", "file-not-found"),
        ("-", "file-not-found"),
        ("model/*.bin", "file-not-found"),
        ("links", "bad-file"),
    ],
)
def test_nothing_is_approved_without_it(path, code):
    os.mkdir("empty")
    os.mkdir("links")
    os.symlink("nowhere", "links/weights.bin")
    [found] = check(f'artifact = "{path}"').json["diagnostics"]
    assert (found["severity"], found["code"], found["line"]) == ("error", code, 1)
    assert evaldsl("show", "-e", f'artifact = "{path}"; show n', "rows.csv").status == 0


@pytest.mark.parametrize("report", ["model/r.json", "model/_impl/config.json"])
def test_a_report_is_not_written_into_it(report):
    write({"model/_impl/config.json": "{}"})
    outcome = check('artifact = "model"', "--report", report)
    assert [each["code"] for each in outcome.json["diagnostics"]] == ["usage"]
    assert Path("model/_impl/config.json").read_text() == "{}"
