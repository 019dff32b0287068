import pytest

from tests.interfaces.running import APPROVING, ROWS, write


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The current folder, with a spec that approves its data."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.delenv("EVALDSL_TRACEBACK", raising=False)
    write({"gate.eval": APPROVING, "data.csv": ROWS})
    return folder
