import os
import subprocess
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import pytest

from evaldsl.engine.run import Engine
from tests.project import APPROVING, ROOT, ROWS, run_pytest, write

pytestmark = pytest.mark.usefixtures("project")

DATA = 'data = "data.csv"; positive = 1\n'


def test_a_test_for_each_requirement_from_one_run(monkeypatch):
    runs = []
    monkeypatch.setattr(Engine, "run", lambda *both, run=Engine.run: runs.append(1) or run(*both))
    spec = """
        require "same::name": accuracy >= 75%
        require "same::name": recall >= 90%
        require precision[prediction == "0"] > 0
        require accuracy >= 70% at 95% confidence
        warn FN == 0
    """
    write({"test_gate.eval": DATA + spec})
    run = run_pytest()
    assert run.outcomes == {
        "same: :name": "passed",
        "same: :name (2)": "failed",
        'precision[prediction == "0"] > 0': "failed",
        "accuracy >= 70% at 95% confidence": "failed",
        "warn FN == 0": "passed",
    }
    assert (run.status, len(runs)) == (1, 1)
    assert "1/2 = 50%" in run.out
    assert "test_gate.eval:7: UserWarning" in run.out
    assert "items.py" not in run.out
    assert run_pytest("test_gate.eval::same: :name").status == 0


def test_a_warning_fails_where_warnings_are_errors():
    write({"test_gate.eval": f"{DATA}{APPROVING}; warn FN == 0"})
    run = run_pytest("-W", "error")
    assert (run.outcomes["warn FN == 0"], "items.py" in run.out) == ("failed", False)


def test_other_specs_only_when_named():
    write({"gate.eval": DATA + APPROVING})
    assert run_pytest().status == pytest.ExitCode.NO_TESTS_COLLECTED
    assert run_pytest("gate.eval").outcomes == {"accuracy >= 75%": "passed"}


def test_every_judged_model_must_pass():
    write({"worse.csv": ROWS.replace("a,1,1", "a,1,0")})
    models = 'model a = "data.csv"; model b = "worse.csv"; judge a, b\n'
    write({"test_gate.eval": models + APPROVING})
    run = run_pytest()
    assert (run.status, "Model b" in run.out, "Model a" in run.out) == (1, True, False)


@pytest.mark.parametrize(
    ("spec", "code"),
    [
        ("", "no-requirements"),
        (DATA + "warn accuracy > 0", "no-requirements"),
        (DATA + "require accuracy > 0; require (", "syntax"),
        (DATA + "param p; require accuracy > p", "missing-setting"),
        ('data = "absent.csv"; require accuracy > 0; warn accuracy > 0', "file-not-found"),
    ],
)
def test_a_mistake_never_looks_green(spec, code):
    write({"test_gate.eval": spec})
    run = run_pytest()
    assert run.status in (pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.INTERRUPTED)
    assert "passed" not in run.outcomes.values()
    assert f"error[{code}]" in run.out


def test_without_specs_nothing_else_is_imported():
    test = "import sys\ndef test(): print(*sys.modules, file=open('modules', 'w'))"
    write({"test_plain.py": test})
    command = [sys.executable, "-m", "pytest", "-p", "evaldsl.pytest_plugin"]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    subprocess.run(command, env=environment, check=True, capture_output=True)
    loaded = Path("modules").read_text().split()
    ours = {name for name in loaded if name.startswith(("evaldsl", "numpy", "lark"))}
    assert ours == {"evaldsl", "evaldsl.version", "evaldsl.pytest_plugin"}


def test_the_entry_point_leads_to_the_plugin():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert import_module(project["entry-points"]["pytest11"]["evaldsl"]).pytest_collect_file
