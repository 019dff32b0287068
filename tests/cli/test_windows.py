"""Windows, by simulation."""

import ctypes
import errno
import hashlib
import io
import os
import runpy
import subprocess
import zoneinfo
from pathlib import Path
from unittest import mock

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from evaldsl.base.diagnostics import DataError
from evaldsl.data.cells.zones import on_the_clock
from evaldsl.data.storage import Location, location
from evaldsl.output import console, windows
from evaldsl.output.saving import input_at
from evaldsl.records.input_hashes import differs_in_line_ends
from tests.project import ROOT, ROWS, evaldsl, write

pytestmark = pytest.mark.usefixtures("project")


@pytest.fixture
def kernel32(monkeypatch):
    system = mock.Mock()
    system.GetStdHandle.side_effect = abs
    system.GetConsoleMode.return_value = 0
    monkeypatch.setattr(console, "ON_WINDOWS", True)
    monkeypatch.setattr(windows, "kernel32", lambda: system)
    return system


@pytest.mark.parametrize(
    ("typed", "status", "rows"),
    [("m/*.csv", 1, [1, 4]), ('"m/*.csv"', 0, [5]), ("m/[b].csv", 0, [4]), ("n/*.csv", 2, [])],
)
def test_globs_are_expanded_as_a_shell_would(kernel32, typed, status, rows):
    kernel32.GetCommandLineW.return_value = f"evaldsl check {typed}"
    spec = "require n >= 4"
    write({"m/a.csv": "truth,prediction\n1,0\n", "m/b.csv": "truth,prediction" + "\n1,1\n0,0" * 2})
    outcome = evaldsl("check", "-e", spec, typed.strip('"'), "--format", "json")
    assert (outcome.status, [model["rows"] for model in outcome.json["models"]]) == (status, rows)


def test_colours_are_turned_on_only_where_there_is_a_console(kernel32):
    def get_mode(handle, mode):
        ctypes.cast(mode, ctypes.POINTER(ctypes.c_ulong))[0] = 3
        return handle.value == 11

    kernel32.GetConsoleMode.side_effect = get_mode
    evaldsl("lint", "gate.eval")
    [(handle, mode)] = (call.args for call in kernel32.SetConsoleMode.call_args_list)
    assert (handle.value, mode) == (11, 7)


@pytest.mark.parametrize("on_windows", [True, False])
def test_einval_is_a_closed_pipe(monkeypatch, on_windows):
    class Closed(io.FileIO):
        def write(self, _):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(console, "ON_WINDOWS", on_windows)
    with Closed("out", "w") as stream:
        assert console.write(stream, "APPROVED") == on_windows


def test_files_without_inodes_are_told_apart(monkeypatch):
    def without_inode(stat):
        return lambda *given, **more: os.stat_result((stat(*given, **more).st_mode, *[0] * 9))

    write({"r.json": ROWS})
    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", without_inode(os.stat))
        patch.setattr(os, "fstat", without_inode(os.fstat))
        found = input_at("r.json", ["data.csv", "-"]), input_at("r.json", ["./r.json"])
    assert found == (None, "./r.json")


@pytest.fixture
def no_system_zones():
    zoneinfo.reset_tzpath([])
    zoneinfo.ZoneInfo.clear_cache()
    yield
    zoneinfo.reset_tzpath()


@pytest.mark.parametrize("unit", ["s", "ns"])
@pytest.mark.parametrize("zone", ["Asia/Shanghai", "Europe/Rome", "Australia/Lord_Howe", "-03:30"])
def test_time_zones_agree_with_arrow(no_system_zones, zone, unit):
    random = np.random.default_rng(0)
    around_a_change = 1711846800 + np.arange(-2, 3)
    seconds = np.r_[random.integers(0, 17 * 10**8, 3000), around_a_change]
    ticks = [None, *(seconds * (10**9 if unit == "ns" else 1)).tolist()]
    stamps = pa.array([0, *ticks], pa.timestamp(unit, zone))[1:]
    assert on_the_clock(stamps) == pc.local_timestamp(stamps)


def test_an_unknown_time_zone():
    with pytest.raises(DataError, match='time zone "Mars/Olympus"'):
        on_the_clock(pa.array([0], pa.timestamp("s", "Mars/Olympus")))


@pytest.mark.parametrize("name", ["data.csv", "gate.eval"])
@pytest.mark.parametrize(("was", "now"), [("\n", "\r\n"), ("\r\n", "\n"), ("\n", "\n\n")])
def test_verify_says_when_only_line_ends_differ(name, was, now):
    text = Path(name).read_text().rstrip() + "\n"
    Path(name).write_bytes(text.replace("\n", was).encode())
    evaldsl("check", "gate.eval", "data.csv", "--report", "r.json")
    Path(name).write_bytes(text.replace("\n", now).encode())
    outcome = evaldsl("verify", "r.json")
    assert (outcome.status, "only in its line ends" in outcome.err) == (1, now != "\n\n")


def test_a_line_end_across_two_chunks(monkeypatch):
    monkeypatch.setattr(location, "_CHUNK_BYTES", 1)
    Path("a").write_bytes(b"a\r\nb\r")
    assert differs_in_line_ends(Location("a"), hashlib.sha256(b"a\nb\r").hexdigest())


def test_the_script_sets_up_once_and_passes_on_words_and_status(monkeypatch, project):
    write({"scripts/windows.py": (ROOT / "scripts/windows.py").read_text(), "pyproject.toml": ""})
    script = runpy.run_path("scripts/windows.py")
    install, call = mock.Mock(), mock.Mock(return_value=3)
    monkeypatch.setattr("venv.create", lambda *_, **__: write({script["PYTHON"]: ""}))
    monkeypatch.setattr(subprocess, "run", install)
    monkeypatch.setattr(subprocess, "call", call)
    assert [script["main"]("run", "-e", "n>=3") for _ in range(2)] == [3, 3]
    assert (install.call_count, call.call_args.args[0][1:]) == (1, ["-m", "evaldsl", "-e", "n>=3"])
    install.side_effect = subprocess.CalledProcessError(1, "pip")
    assert script["main"]("test") == 2
