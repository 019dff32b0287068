"""Runs the manual's fenced blocks, page by page and in order.

python: executed.  eval: linted, and judged if its data is at hand.  sh: left alone.
console: each `$ evaldsl …` is run, and the lines under it must be in its output, in order.
Those after the prompt of the REPL are its input. A page `*.zh.md` is run in Chinese.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.pages import PAGES, blocks, evaldsl

# tests/repl drives that page through a real session.
RUN_PAGES = [page for page in PAGES if page.name != "repl.md"]
# These examples show settings that read a file rightly, so anything but approval is a misreading.
ALWAYS_APPROVED = {
    "json.md",
    "scores.md",
    "data.md",
    "excel.md",
    "tools.md",
    "multilabel.md",
    "entities.md",
}
PROMPT = "evaldsl> "
FILE_COMMANDS = {"cat", "cp", "echo", "mkdir", "mv", "printf", "sed", "ssh-keygen"}


def run_spec(text, must_approve):
    Path("example.eval").write_text(text, encoding="utf-8")
    status, output = evaldsl("lint", "example.eval")
    assert status == 0, output
    data = re.search(r'^(?:data|数据|model \w+) = "(.+?)"', text, re.MULTILINE)
    if data and (data[1].startswith("specs/") or Path(data[1]).exists() or must_approve):
        command = "check" if re.search(r"\b(require|要求)\b", text) else "show"
        status, output = evaldsl(command, "example.eval")
        assert status in ((0,) if must_approve else (0, 1, 3)), output


def run_command(line, last_status, typed=""):
    """None for a command that is not ours to run, such as a benchmark."""
    line = re.sub(r"^scripts/run ", "evaldsl ", line)
    program, *words = shlex.split(line, comments=True)
    needs_shell = re.search(r"[|<>;&$*]", re.sub(r"'[^']*'|\"[^\"]*\"", "", line))
    if program == "evaldsl" and not (needs_shell or typed):
        return evaldsl(*words)
    if program not in {"evaldsl", *FILE_COMMANDS} and "$?" not in line:
        return None
    prelude = f'evaldsl() {{ {shlex.quote(sys.executable)} -m evaldsl "$@"; }}'
    done = subprocess.run(
        ["bash", "-c", f"{prelude}; exec 2>&1; (exit {last_status}); {line}"],
        input=typed,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        env=os.environ | {"NO_COLOR": "1", "SSH_AUTH_SOCK": ""},
    )
    return done.returncode, done.stdout


def run_session(text):
    status = 0
    for step in re.split(r"^\$ ", text.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        command, *expected = step.splitlines()
        typed = "\n".join(line.removeprefix(PROMPT) for line in expected if line.startswith(PROMPT))
        expected = [line for line in expected if not line.startswith(PROMPT)]
        if (outcome := run_command(command, status, typed)) is None:
            continue
        status, output = outcome
        assert status != 2 or re.search(r"error|错误\[", step), f"$ {command}\n{output}"
        remaining = (" ".join(line.split()) for line in output.splitlines())
        for line in (" ".join(line.split()) for line in expected):
            if line not in ("", "…"):
                assert any(line in each for each in remaining), f"no {line!r} in:\n{output}"


@pytest.mark.parametrize("page", RUN_PAGES, ids=lambda page: page.name)
def test_the_examples_work(page, scratch, monkeypatch):
    if page.name.endswith(".zh.md"):
        monkeypatch.setenv("EVALDSL_LANG", "zh")
    names = {"__name__": "__main__"}
    for block in blocks(page):
        print(f"running {page.name}:{block.line}")
        if block.file:
            Path(block.file).parent.mkdir(parents=True, exist_ok=True)
            Path(block.file).write_text(block.text, encoding="utf-8")
        if block.language == "python":
            exec(compile("\n" * block.line + block.text, str(page), "exec"), names)
        elif block.language == "eval":
            run_spec(block.text, page.name in ALWAYS_APPROVED)
        elif block.language == "console":
            run_session(block.text)


def test_output_that_the_command_does_not_print_is_caught(scratch):
    with pytest.raises(AssertionError, match="REJECTED"):
        run_session("$ evaldsl check specs/night_shift.eval\nREJECTED\n")
