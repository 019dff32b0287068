"""Files that change in mid-run."""

import os
from pathlib import Path

import pytest

import evaldsl as api
from evaldsl.data.formats.delimited import open_delimited
from evaldsl.data.formats.textfile import TextFile
from evaldsl.engine import run
from evaldsl.records import record
from tests.project import evaldsl, read_json, write

pytestmark = pytest.mark.usefixtures("project")

SCORES = "id,score\na,0.9\nb,0.8\nc,0.2\nd,0.1\n"
FILES = {
    "parts/1.csv": SCORES[:21],
    "parts/2.csv": SCORES[:9] + SCORES[21:],
    "labels.csv": "id,truth\na,1\nb,1\nc,0\nd,0\n",
    "old.csv": SCORES,
    "val.csv": "id,truth,score\ne,1,0.7\nf,0,0.3\n",
}
SPEC = """
labels = "labels.csv"; positive = 1; model old = "old.csv"
threshold = maximize F1 on "val.csv"
require accuracy >= 50%; require AUC >= old.AUC
"""


@pytest.fixture(autouse=True)
def inputs(project):
    write(FILES | {"gate.eval": SPEC})


def swap(name, text=None):
    """By rename, with the same size and date."""
    write({"new": Path(name).read_text() if text is None else text})
    found = os.stat(name)
    os.utime("new", ns=(found.st_atime_ns, found.st_mtime_ns))
    os.replace("new", name)


def once_before(monkeypatch, module, name, mishap):
    usual, pending = getattr(module, name), [mishap]

    def patched(*arguments):
        if pending:
            pending.pop()()
        return usual(*arguments)

    monkeypatch.setattr(module, name, patched)


MISHAPS = {
    **{name: lambda name=name: swap(name) for name in FILES},
    "parts/3.csv": lambda: write({"parts/3.csv": "id,score\nz,0.5\n"}),
    "2.csv": lambda: os.remove("parts/2.csv"),
    "1.csv": lambda: write({"parts/1.csv": 'id,score\n"a'}),
}


@pytest.mark.parametrize("more", [[], ["--report", "r.json"]])
@pytest.mark.parametrize("name", MISHAPS)
def test_the_command_line(monkeypatch, name, more):
    assert evaldsl("check", "gate.eval", "parts", *more).status == 0
    once_before(monkeypatch, run, "prepare", MISHAPS[name])
    outcome = evaldsl("check", "gate.eval", "parts", "--format", "json", *more)
    [said] = outcome.json["diagnostics"]
    assert (outcome.status, said["code"], name in said["message"]) == (2, "changed", True)
    assert not more or read_json("r.json")["verdict"] == "error"


def test_a_file_that_goes_while_it_is_opened(monkeypatch):
    once_before(monkeypatch, TextFile, "head", lambda: os.remove("val.csv"))
    assert "error[changed]" in evaldsl("show", "val.csv").err


def test_a_swap_is_not_forgotten_when_the_file_is_read_again(monkeypatch):
    def reread(file, encoding, context):
        if not context.settled:
            swap("val.csv")
            raise context.reread("a guess", "wrong")
        return open_delimited(file, encoding, context)

    monkeypatch.setattr("evaldsl.data.formats.delimited.open_delimited", reread)
    assert "error[changed]" in evaldsl("show", "val.csv").err


def test_a_part_that_comes_just_before_the_record_is_not_in_it(monkeypatch):
    once_before(monkeypatch, record, "record_for", MISHAPS["parts/3.csv"])
    outcome = evaldsl("check", "gate.eval", "parts", "--report", "r.json")
    assert (outcome.status, read_json("r.json")["diagnostics"][0]["code"]) == (2, "changed")


def test_python(monkeypatch):
    once_before(monkeypatch, run, "prepare", lambda: swap("labels.csv"))
    with pytest.raises(api.DataError, match=r"labels\.csv changed during the run"):
        api.load("gate.eval").check("parts/*.csv")


def test_the_repl(monkeypatch):
    once_before(monkeypatch, run, "prepare", lambda: swap("data.csv"))
    outcome = evaldsl("repl", "data.csv", stdin="accuracy\n")
    assert (outcome.status, "data.csv changed" in outcome.out + outcome.err) == (2, True)


def test_a_session_goes_on_with_the_new_file(monkeypatch):
    session = api.Session("data.csv")
    once_before(monkeypatch, run, "prepare", lambda: swap("data.csv", "truth,prediction\n1,1\n"))
    with pytest.raises(api.DataError, match="changed"):
        session.run("require n == 4")
    assert session.run("require n == 1").approved


def test_other_files_may_change(monkeypatch):
    once_before(monkeypatch, run, "prepare", lambda: write({"parts/_SUCCESS": "", "data.csv": ""}))
    assert evaldsl("check", "gate.eval", "parts").status == 0
