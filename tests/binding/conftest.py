import pytest

from tests.helpers import write


@pytest.fixture
def csv(tmp_path, monkeypatch):
    """Writes a file into the current folder. Spaces separate its lines: `3×a,b` is three."""
    monkeypatch.chdir(tmp_path)

    def written(lines, name="data.csv"):
        return write(name, "".join(f"{line}\n" for line in lines.split()).replace("×", "× "))

    return written
