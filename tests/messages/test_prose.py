import pytest

from tests.messages import prose
from tests.project import ROOT


def test_no_sentence_in_the_package_bypasses_the_catalogue():
    assert prose.report(ROOT / "evaldsl") == []


@pytest.mark.parametrize(
    ("source", "is_fault"),
    [
        ('say("no rows are left")', True),
        ('say(f"{n} rows are left")', True),
        ('msg(f"{n} rows")', True),
        ('msg("it has {what}", what="no rows")', True),
        ('plural(n, "{count} row", many)', True),
        ('msg("no rows are left")', False),
        ('plural(n, "{count} row is left", "{count} rows are left")', False),
        ('"""What it is for."""', False),
        ('say("for each class")', False),
        ('say("pip install")  # code', False),
    ],
)
def test_what_counts_as_a_fault(source, is_fault, tmp_path):
    path = tmp_path / "module.py"
    path.write_text(source, encoding="utf-8")
    assert bool(prose.faults(path)) == is_fault
