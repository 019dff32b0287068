"""Runs that are killed, or that run out of something."""

import errno
import gzip
import io
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.data.storage import Spool, spool
from evaldsl.messages import msg
from tests.project import COMMAND, ROWS, evaldsl, evaldsl_process, read_json

pytestmark = pytest.mark.usefixtures("project")

NAMES = ["r.json", "r.xml", "r.md", "r.html"]
CHECK = ["check", "gate.eval", "data.csv", *(f"--report={name}" for name in NAMES)]
ON_IMPORT = """
import os, signal, sys
def stop(event, arguments):
    if event == "import" and arguments[0] in {modules}:
        os.kill(os.getpid(), signal.{signal})
sys.addaudithook(stop)
from evaldsl.cli import run
run()
"""


@pytest.mark.parametrize(
    ("name", "modules"),
    [("SIGKILL", ["numpy", "pyarrow", "lark"]), ("SIGTERM", ["evaldsl.cli.main"])],
)
def test_an_early_signal_leaves_no_old_approval(name, modules):
    assert evaldsl(*CHECK).status == 0
    program = ON_IMPORT.format(modules=modules, signal=name)
    done = subprocess.run([sys.executable, "-c", program, *CHECK], capture_output=True)
    assert (done.returncode, done.stderr) == (-getattr(signal, name), b"")
    assert sorted(os.listdir()) == ["data.csv", "gate.eval"]


def test_asking_for_help_keeps_the_report():
    evaldsl(*CHECK)
    with pytest.raises(SystemExit):
        evaldsl(*CHECK, "--help")
    assert read_json("r.json")["verdict"] == "approved"


def test_sigterm_removes_temporary_files():
    os.mkdir("tmp")
    environment = os.environ | {"TMPDIR": os.path.abspath("tmp")}
    words = [*COMMAND, "check", "gate.eval", "-"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, env=environment) as process:
        while not list(Path("tmp").glob("evaldsl-*")):
            assert process.poll() is None
            time.sleep(0.05)
        time.sleep(0.05)
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert os.listdir("tmp") == []


def test_a_spool_that_is_dropped_removes_its_files():
    copy = Spool().write([b"a"])
    assert not copy.kind()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_output_that_is_lost_takes_the_approval_with_it():
    with open("/dev/full", "w") as full:
        outcome = evaldsl_process(*CHECK, stdout=full)
    assert (outcome.status, outcome.err.count("could not be written")) == (2, 1)
    assert read_json("r.json")["verdict"] == "error"
    assert "record" not in read_json("r.json")


def raising(failure):
    def fail(*_, **__):
        raise failure

    return fail


def test_a_renderer_that_fails_leaves_no_approval(monkeypatch):
    monkeypatch.setattr("evaldsl.render.html.render_html", raising(MemoryError()))
    assert evaldsl(*CHECK).status == 2
    assert read_json("r.json")["verdict"] == "error"


def test_a_failure_is_told_even_without_a_renderer(monkeypatch):
    monkeypatch.setattr("evaldsl.render.text.render_text", raising(MemoryError()))
    outcome = evaldsl(*CHECK)
    assert (outcome.status, outcome.err.count("ran out of memory")) == (2, 1)
    assert read_json("r.json")["verdict"] == "error"


@pytest.mark.parametrize(
    "failure",
    [
        pa.ArrowMemoryError("malloc of size 64 failed"),
        OSError(errno.ENOMEM, "No room"),
        RuntimeError("can't start new thread"),
    ],
)
def test_no_memory_is_not_damage(monkeypatch, failure):
    pq.write_table(pa.table({"truth": [1], "prediction": [1]}), "data.parquet")
    monkeypatch.setattr("evaldsl.data.formats.parquet.ParquetReader", raising(failure))
    outcome = evaldsl("check", "gate.eval", "data.parquet")
    assert (outcome.status, "the machine ran out of memory" in outcome.err) == (2, True)


@pytest.mark.parametrize("data", ["-", "data.parquet.gz"])
def test_no_temporary_space_is_named(monkeypatch, data):
    class Full(io.FileIO):
        writelines = raising(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))

    pq.write_table(pa.table({"truth": [1], "prediction": [1]}), "data.parquet")
    Path("data.parquet.gz").write_bytes(gzip.compress(Path("data.parquet").read_bytes()))
    os.mkdir("tmp")
    monkeypatch.setattr(tempfile, "tempdir", os.path.abspath("tmp"))
    monkeypatch.setattr(spool, "open", Full, raising=False)
    outcome = evaldsl("check", "gate.eval", data, stdin=ROWS)
    assert "error[limit]: there is no temporary space" in outcome.err
    assert (outcome.status, os.listdir("tmp")) == (2, [])


def test_an_error_is_told_once():
    said = error("usage", msg("remove one"))
    assert SpecError(said, said).diagnostics == (said,)
