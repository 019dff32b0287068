"""The YAML that users paste parses, and its commands write the files that it goes on to use."""

import os
import re
import shutil
import subprocess

import pytest
import yaml

from tests.docs.recipes import GITHUB, GITLAB, PRE_COMMIT, TEXTS, github_job, outcomes_of
from tests.project import APPROVING, ROOT, commit, evaldsl, git, write

pytestmark = pytest.mark.usefixtures("project")

GATE = f'data = "../data.csv"\n{APPROVING}'
LOOSER = GATE.replace("75%", "70%")


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_actionlint_finds_nothing():
    done = subprocess.run(["actionlint", "-"], input=TEXTS[0], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_github(project, monkeypatch):
    commit({"gates/a.eval": GATE})
    git("switch", "--create", "change")
    commit({"gates/a.eval": LOOSER})
    git("switch", "main")
    commit({"gates/later.eval": GATE})
    git("merge", "--no-ff", "--no-edit", "change")
    depth = GITHUB["jobs"]["diff"]["steps"][0]["with"]["fetch-depth"]
    git("clone", f"--depth={depth}", project.as_uri(), "../runner")
    monkeypatch.chdir("../runner")
    summary, annotated = github_job("diff")
    assert "1 change can approve" in summary.out
    assert annotated.status == 1
    assert [each.status for each in github_job("check")] == [0]
    kept = GITHUB["jobs"]["check"]["steps"][-1]["with"]["path"].split()
    assert all(map(os.path.exists, [*kept, "summary.md"]))


def test_gitlab(monkeypatch):
    commit({"gates/a.eval": GATE})
    monkeypatch.setenv("CI_MERGE_REQUEST_DIFF_BASE_SHA", git("rev-parse", "HEAD"))
    commit({"gates/a.eval": LOOSER})
    assert [each.status for each in outcomes_of(GITLAB["diff"]["script"])] == [1]
    assert [each.status for each in outcomes_of(GITLAB["check"]["script"])] == [0]
    kept = GITLAB["check"]["artifacts"]
    assert all(map(os.path.exists, [*kept["paths"], kept["reports"]["junit"]]))


def test_pre_commit():
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8"))
    assert PRE_COMMIT["repos"][0]["hooks"] == [{"id": hook["id"]}]
    write({"bad.eval": "require ("})
    command = hook["entry"].split()[1:]
    assert re.search(hook["files"], "gate.eval")
    assert evaldsl(*command, "gate.eval").status == 0
    assert evaldsl(*command, "gate.eval", "bad.eval").status == 2
