"""The YAML of docs/ci.md, and a way to run its commands."""

import os
import re
import shlex

import yaml

from tests.project import ROOT, evaldsl

PAGE = (ROOT / "docs" / "ci.md").read_text(encoding="utf-8")
TEXTS = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
GITHUB, GITLAB, PRE_COMMIT = map(yaml.safe_load, TEXTS)


def outcomes_of(lines):
    """Of those that run evaldsl, without where a shell would send their output."""
    commands = (line.partition(">>")[0] for line in lines if line.startswith("evaldsl "))
    return [evaldsl(*shlex.split(os.path.expandvars(each))[1:]) for each in commands]


def github_job(name):
    return outcomes_of(step.get("run", "") for step in GITHUB["jobs"][name]["steps"])
