import runpy
import zipfile
from pathlib import Path

import pytest

from evaldsl import pytest_plugin
from tests.project import APPROVING, run_pytest, write

pytestmark = pytest.mark.usefixtures("project")

SPEC = f'data = "data.csv"; {APPROVING}'


def test_pytest_6_is_offered_no_hook(monkeypatch):
    monkeypatch.delattr(pytest, "version_tuple")
    assert not [name for name in runpy.run_path(pytest_plugin.__file__) if name[:7] == "pytest_"]


def test_binary_files_of_other_tools_are_passed_over():
    with zipfile.ZipFile("test_log.eval", "w") as log:
        log.writestr("header.json", '{"require": 1}')
    Path("test_model.eval").write_bytes(bytes(range(256)))
    write({"test_gate.eval": SPEC})
    run = run_pytest()
    assert (run.status, list(run.outcomes.values())) == (0, ["passed"])


@pytest.mark.parametrize(
    ("content", "status"),
    [(SPEC.encode("utf-16"), 0), (bytes(99), 2), (SPEC.encode() + b"\0\1", 2)],
)
def test_a_spec_with_zeros_in_it_is_not(content, status):
    Path("test_gate.eval").write_bytes(content)
    assert run_pytest().status == status


@pytest.mark.parametrize(("setting", "status"), [("note", 0), ("block", 1)])
def test_a_caution_fails_only_a_spec_that_lets_it_block(setting, status):
    spec = f'data = "few.csv"; cautions = "{setting}"; require recall >= 90%'
    write({"test_gate.eval": spec, "few.csv": "truth,prediction\n1,1\n0,0\n"})
    assert run_pytest("-W", "error::UserWarning").status == status
