import os

import pytest
from hypothesis import HealthCheck, settings

from tests.data.storage.server import s3, s3_server  # noqa: F401
from tests.project import APPROVING, ROWS, write

# Whatever the developer's locale, in this process and in those that it starts.
os.environ["EVALDSL_LANG"] = "en"

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=2000)
settings.load_profile("quick")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The current folder, with a spec that approves its data."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.delenv("EVALDSL_TRACEBACK", raising=False)
    write({"gate.eval": APPROVING, "data.csv": ROWS})
    return folder
