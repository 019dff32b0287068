"""The YAML that users paste parses, and its commands write the files that it goes on to use."""

import os
import re
import shlex

import pytest
import yaml

from tests.project import ROOT, ROWS, evaldsl, write

pytestmark = pytest.mark.usefixtures("project")

PAGE = (ROOT / "docs" / "ci.md").read_text(encoding="utf-8")
GITHUB, GITLAB, PRE_COMMIT = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL))


def run_the_check(lines):
    write({"predictions.csv": ROWS})
    [line] = [line for line in lines if line.startswith("evaldsl ")]
    assert evaldsl(*shlex.split(line)[1:]).status == 0


def test_github():
    steps = GITHUB["jobs"]["gate"]["steps"]
    run_the_check(step.get("run", "") for step in steps)
    assert all(map(os.path.exists, [*steps[-1]["with"]["path"].split(), "summary.md"]))


def test_gitlab():
    job = GITLAB["model-gate"]
    run_the_check(job["script"])
    kept = job["artifacts"]
    assert all(map(os.path.exists, [*kept["paths"], kept["reports"]["junit"]]))


def test_pre_commit():
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8"))
    assert PRE_COMMIT["repos"][0]["hooks"] == [{"id": hook["id"]}]
    write({"bad.eval": "require ("})
    command = hook["entry"].split()[1:]
    assert re.search(hook["files"], "gate.eval")
    assert evaldsl(*command, "gate.eval").status == 0
    assert evaldsl(*command, "gate.eval", "bad.eval").status == 2
