"""Collects specs as tests. Every pytest run loads this, so the rest waits for a spec."""

from pathlib import Path

import pytest

# pytest 6 has no `file_path`, and would not start with a hook that asks for it.
if hasattr(pytest, "version_tuple"):

    def pytest_addoption(parser: pytest.Parser) -> None:
        about = "Python file with metrics for .eval specs"  # code
        parser.addoption("--evaldsl-metrics", action="append", metavar="FILE.py", help=about)
        parser.addini("evaldsl_metrics", about, type="linelist")

    def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if file_path.suffix != ".eval":
            return None
        if not file_path.name.startswith("test_") and not parent.session.isinitpath(file_path):
            return None
        if _is_another_tools(file_path):
            return None
        from evaldsl.pytest_plugin.items import SpecFile

        return SpecFile.from_parent(parent, path=file_path)


def _is_another_tools(path: Path) -> bool:
    """A binary file, such as a zipped log. A damaged spec is not, since it must not go unseen."""
    from evaldsl.base.decoding import marked_encoding

    try:
        with path.open("rb") as file:
            head = file.read(4096)
    except OSError:
        return False
    if head.startswith(b"PK\x03\x04"):
        return True
    if b"\0" not in head or marked_encoding(head)[0]:
        return False
    # Zeros alone are what UTF-16, or a crash while saving, leaves in a text.
    return any(0 < byte < 9 for byte in head) and b"require" not in head.replace(b"\0", b"")
