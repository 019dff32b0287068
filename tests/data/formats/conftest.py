import pytest
from pyarrow.fs import LocalFileSystem, SubTreeFileSystem

from tests.data import reading


@pytest.fixture(autouse=True, params=["local", "pyarrow.fs"])
def filesystem(request, monkeypatch):
    """Every test of a reader runs on both."""
    if request.param != "local":
        monkeypatch.setattr(reading, "FILESYSTEM", SubTreeFileSystem("/", LocalFileSystem()))
