"""Running the command line, in this process or in its own."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest

from evaldsl.cli.main import main

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "evaldsl"]
ROWS = "id,truth,prediction\na,1,1\nb,1,0\nc,0,0\nd,0,0\n"
APPROVING = "require accuracy >= 75%"
REJECTING = "require accuracy > 75%"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def evaldsl(*words, stdin=""):
    out, err = io.StringIO(), io.StringIO()
    piped = io.TextIOWrapper(io.BytesIO(stdin.encode()), encoding="utf-8")
    with redirect_stdout(out), redirect_stderr(err), mock.patch("sys.stdin", piped):
        status = main([os.fspath(word) for word in words])
    return Outcome(status, out.getvalue(), err.getvalue())


def evaldsl_process(*words, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    done = subprocess.run([*COMMAND, *words], encoding="utf-8", timeout=120, **options)
    return Outcome(done.returncode, done.stdout, done.stderr)


class PytestRun:
    """A plugin that notes how each test ended."""

    def __init__(self):
        self.outcomes, self.status, self.out = {}, None, ""

    def pytest_runtest_logreport(self, report):
        if report.when == "call":
            self.outcomes[report.nodeid.partition("::")[2]] = report.outcome


def run_pytest(*words):
    run, out = PytestRun(), io.StringIO()
    alone = ["-c", os.devnull, "--rootdir=.", "--confcutdir=.", "--capture=sys", "--assert=plain"]
    plugins = ["-p", "evaldsl.pytest_plugin", "-p", "no:cacheprovider", "-p", "no:faulthandler"]
    with redirect_stdout(out), mock.patch.dict(os.environ, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"):
        run.status = pytest.main([*alone, *plugins, *words], plugins=[run])
    run.out = out.getvalue()
    return run


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def git(*words, folder="."):
    """Without the machine's own configuration."""
    own = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    someone = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(
        ["git", "-C", folder, *someone, *words],
        env=os.environ | own,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(files, folder="."):
    write({os.path.join(folder, name): text for name, text in files.items()})
    git("init", "--initial-branch=main", folder=folder)
    git("add", "--all", folder=folder)
    git("commit", "--allow-empty", "--message=Change", folder=folder)
