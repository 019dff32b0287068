import os
from pathlib import Path

import pytest


@pytest.fixture
def snapshot():
    """Compares with a file in snapshots/. UPDATE_SNAPSHOTS=1 writes it instead."""

    def compare(name, text):
        path = Path(__file__).parent / "snapshots" / name
        if os.environ.get("UPDATE_SNAPSHOTS"):
            path.write_text(text, encoding="utf-8", newline="\n")
        assert text == path.read_text(encoding="utf-8")

    return compare
