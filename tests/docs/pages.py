"""Reads the fenced blocks of the manual, and runs the command line in this process."""

import io
import json
import re
import textwrap
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from evaldsl.cli.main import main

ROOT = Path(__file__).resolve().parents[2]
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "README.zh.md", *MANUAL]
FENCE = re.compile(r"^ *```(\w*)(?: file=(\S+))?\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    language: str
    file: str | None  # from "```csv file=NAME": the examples below it read this file
    text: str
    line: int


def blocks(page):
    text = page.read_text(encoding="utf-8")
    return [
        Block(found[1], found[2], textwrap.dedent(found[3]), text.count("\n", 0, found.start()) + 1)
        for found in FENCE.finditer(text)
    ]


def evaldsl(*words):
    """The exit status, and all that a terminal would show."""
    output = io.StringIO()
    with redirect_stdout(output), redirect_stderr(output):
        status = main([str(word) for word in words])
    return status, output.getvalue()


def report(*words):
    return json.loads(evaldsl(*words, "--format", "json")[1])
