"""Collects specs as tests. Every pytest run loads this, so the rest waits for a spec."""

from pathlib import Path

import pytest


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix != ".eval":
        return None
    if not file_path.name.startswith("test_") and not parent.session.isinitpath(file_path):
        return None
    from evaldsl.pytest_plugin.items import SpecFile

    return SpecFile.from_parent(parent, path=file_path)
