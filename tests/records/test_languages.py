"""A record made in one language verifies in another."""

import shutil

import pytest

from evaldsl.messages import speaking
from tests.messages import pseudo
from tests.project import APPROVING, ROOT, ROWS, evaldsl, read_json

pytestmark = pytest.mark.usefixtures("project")

EXAMPLES = sorted(path.name for path in ROOT.glob("specs/*.eval"))


def assert_verifies_in_the_other_language(*words, stdin=""):
    english, other = {}, pseudo.language()
    for made_in, verified_in, name in ((english, other, "a.json"), (other, english, "b.json")):
        with speaking(made_in):
            made = evaldsl("check", *words, "--report", name, stdin=stdin)
        assert made.status != 2, made.err
        with speaking(verified_in):
            verified = evaldsl("verify", name, "--format", "json", stdin=stdin)
        assert verified.status == made.status
        assert verified.json["diagnostics"][-1]["code"] in ("verified", "not-approved")
    assert read_json("a.json")["models"] != read_json("b.json")["models"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example(name):
    shutil.copytree(ROOT / "specs", "specs")
    assert_verifies_in_the_other_language(f"specs/{name}")


def test_views_and_standard_input():
    views = "positive = 1; show summary, confusion, mistakes, 1 / (n - n); show n for each id"
    assert_verifies_in_the_other_language("-e", f"{APPROVING}; {views}", "-", stdin=ROWS)


def test_a_format_1_record():
    with speaking(pseudo.language()):
        assert evaldsl("verify", ROOT / "tests/records/format_1/out/approval.json").status == 0
