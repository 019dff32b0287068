"""A folder of small files to work in, and the REPL on a pipe or on a pseudo-terminal."""

import io
import os
import re
import select
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from evaldsl.cli.main import main

ROOT = Path(__file__).parents[2]
NEW_PROMPT = "\x1b[?2004h"
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]|\r")
PATIENCE = 60


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copy(ROOT / "specs/data/line_audit.csv", tmp_path / "audit.csv")
    lines = ["真实标签,预测标签,光照", *["需要检查,需要检查,白天"] * 3, "需要检查,正常,夜间"]
    (tmp_path / "检查.csv").write_text("\n".join([*lines, "正常,正常,夜间\n"]), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path


@pytest.fixture
def evaldsl(monkeypatch, capsys):
    def run(*words, stdin=""):
        raw = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(raw)))
        return Ran(main(words), *capsys.readouterr())

    return run


@pytest.fixture
def piped(evaldsl):
    def run(text, data="audit.csv"):
        start = 'positive = "defect"\n' * (data == "audit.csv")
        return evaldsl("repl", data, stdin=start + text)

    return run


class Terminal:
    def __init__(self, words, environment):
        termios = pytest.importorskip("termios")
        self._master, slave = os.openpty()
        termios.tcsetwinsize(slave, (50, 120))
        self.process = subprocess.Popen(
            [sys.executable, "-m", "evaldsl", *words],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=os.environ | {"TERM": "xterm", "PYTHONUTF8": "1", "NO_COLOR": ""} | environment,
            start_new_session=True,
        )
        os.close(slave)
        self.raw = ""
        self._bytes, self._answered = b"", 0
        self.banner = self._until(lambda new: NEW_PROMPT in new)

    def enter(self, line):
        """What is printed between this input and the next prompt."""
        return self.press(line + "\r", lambda new: NEW_PROMPT in new)

    def type(self, keys, until):
        return self.press(keys, lambda new: until in ESCAPES.sub("", new))

    def press(self, keys, is_enough):
        os.write(self._master, keys.encode())
        return self._until(is_enough)

    def sees(self, text):
        """Waits for it on the present prompt."""
        self._until(lambda _: text in ESCAPES.sub("", self.raw.rpartition(NEW_PROMPT)[2]))

    def leave(self, keys="\x04"):
        self.press(keys, lambda _: False)
        assert "Traceback" not in self.raw
        return self.process.wait(PATIENCE)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._master)

    def _until(self, is_enough):
        start = len(self.raw)
        while not is_enough(self.raw[start:]):
            assert select.select([self._master], [], [], PATIENCE)[0], self.raw[start:]
            try:
                chunk = os.read(self._master, 1 << 16)
            except OSError:  # how Linux says that the other side has closed
                chunk = b""
            if not chunk:
                break
            self._bytes += chunk
            self.raw = self._bytes.decode(errors="ignore")
            # The toolbar is drawn only once the terminal has said where the cursor is.
            while self._answered < self.raw.count("\x1b[6n"):
                os.write(self._master, b"\x1b[1;1R")
                self._answered += 1
        return ESCAPES.sub("", self.raw[start:])


@pytest.fixture
def terminal():
    opened = []

    def start(*words, **environment):
        opened.append(Terminal(words, environment))
        return opened[-1]

    yield start
    for each in opened:
        each.close()
