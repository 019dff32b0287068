"""docs/repl.md, run from the page itself."""

import re
import shutil
from pathlib import Path

import pytest

from evaldsl.repl.reference import COMMANDS

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/repl.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def data(folder):
    (folder / "specs/data").mkdir(parents=True)
    shutil.copy(folder / "audit.csv", folder / "specs/data/line_audit.csv")


def test_the_walk_through(terminal, evaldsl):
    transcript = "".join(re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL))
    steps = re.findall(r"^(\$|evaldsl>) (.*)\n((?:(?!\$ |evaldsl> ).*\n)*)", transcript, re.M)
    assert len(steps) > 10
    for prompt, line, expected in steps:
        if line.startswith("evaldsl repl"):
            repl = terminal(*line.split()[1:])
            printed = repl.banner
        elif line == ":quit":
            assert repl.leave(line + "\r") == 0
        elif prompt == "evaldsl>":
            printed = repl.enter(line)
        elif line.startswith("cat"):
            printed = Path(line.split()[1]).read_text(encoding="utf-8")
        else:
            printed = evaldsl(*line.split()[1:]).out
        assert "error[" not in printed
        rest = " ".join(printed.split())
        for stretch in re.split(r"^…\n", expected, flags=re.M):
            words = " ".join(stretch.split())
            assert words in rest, printed
            rest = rest[rest.index(words) + len(words) :]


def test_every_command_is_on_the_page():
    assert all(f"| `{each.example}` |" in PAGE for each in COMMANDS.values())
