import shutil

import pytest

from tests.docs.pages import ROOT


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The current folder, holding a copy of specs/."""
    shutil.copytree(ROOT / "specs", tmp_path / "specs")
    monkeypatch.chdir(tmp_path)
    return tmp_path
