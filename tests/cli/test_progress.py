"""Each kind of long work is a stage, which a terminal shows as a bar."""

from contextlib import contextmanager

import pytest

from evaldsl.base.progress import watched_by
from tests.project import APPROVING, ROOT, ROWS, evaldsl, write

pytestmark = pytest.mark.usefixtures("project")


def stages_of(*words):
    """The shares that each stage has reported."""
    shares, still_open = {}, []

    @contextmanager
    def watcher(doing):
        still_open.append(doing)
        try:
            yield shares.setdefault(str(doing), []).append
        finally:
            still_open.remove(doing)

    with watched_by(watcher):
        assert evaldsl(*words).status == 0
    assert not still_open
    return shares


def test_a_folder_of_specs():
    write({f"gates/{name}.eval": APPROVING for name in "ab"})
    shares = stages_of("check", "gates", "data.csv")
    assert shares["reading the specs"] == shares["judging the specs"] == [0, 0.5]
    assert shares["reading data.csv"][-1] == 1


def test_a_ranking_and_a_join():
    shares = stages_of("check", ROOT / "specs/search.eval")
    assert "ranking the items" in shares
    assert any(done for doing, done in shares.items() if doing.endswith("search_grades.csv"))
    write({"old.csv": ROWS})
    joined = stages_of("show", "-e", 'model old = "old.csv"; old.accuracy', "data.csv")
    assert joined["reading old.csv"][-1] == 1


def test_records_and_artifacts():
    write({"model.onnx": "weights"})
    words = "gate.eval", "data.csv", "--set", "artifact=model.onnx", "--report", "records/1.json"
    write({"records/.keep": ""})
    for shares in stages_of("check", *words), stages_of("verify", "records/1.json"):
        assert [done for doing, done in shares.items() if doing.endswith("model.onnx")] == [[1]]
        assert shares["hashing the files"] == [0, 1 / 3, 2 / 3]
    assert stages_of("history", "records") == {"reading the records": [0]}


def test_thumbnails():
    shares = stages_of("show", "-e", 'images = "{id}.png"; rows', "data.csv", "--report", "r.html")
    assert shares["making thumbnails"] == [0.25, 0.5, 0.75, 1]
