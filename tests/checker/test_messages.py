"""Whole messages, as people see them. UPDATE_SNAPSHOTS=1 writes them instead."""

import os
from pathlib import Path

import pytest

from evaldsl.base.diagnostics import SpecError
from evaldsl.checker.statements import check
from evaldsl.render.diagnostics import render_diagnostics
from evaldsl.syntax.document import load_text

SNAPSHOTS = Path(__file__).parent / "snapshots"


@pytest.mark.parametrize("name", ["syntax", "meaning"])
def test_rendered_mistakes(name):
    text = (SNAPSHOTS / f"{name}.eval").read_text(encoding="utf-8")
    with pytest.raises(SpecError) as raised:
        check(load_text(text, "gate.eval"))
    rendered, path = render_diagnostics(raised.value.diagnostics), SNAPSHOTS / f"{name}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(rendered, encoding="utf-8", newline="\n")
    assert rendered == path.read_text(encoding="utf-8")
