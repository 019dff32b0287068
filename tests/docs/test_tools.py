"""The recipes show the very files that the tools wrote."""

import pytest

from tests.docs.pages import ROOT, blocks
from tests.scaffold.test_first_spec import assert_sound, init

SHOWN = {block.file: block.text for block in blocks(ROOT / "docs/tools.md")}
SAMPLES = sorted((ROOT / "specs/tools").iterdir())
SAMPLES += [ROOT / "tests/data/formats/samples/r_blanks.txt"]


def test_the_page_shows_them_unchanged():
    for path in [*SAMPLES, ROOT / "tests/data/formats/samples/spark.csv"]:
        if path.suffix != ".parquet":
            assert SHOWN[path.name] == path.read_text(encoding="utf-8")


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_init_drafts_a_spec_for_each(path):
    assert_sound(init(path))
