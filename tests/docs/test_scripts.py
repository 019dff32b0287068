"""scripts/run sets up only when it must. A stand-in for Python keeps pip off the network."""

import os
import shutil
import subprocess

import pytest

from tests.docs.pages import ROOT

FAKE_PYTHON = """#!/usr/bin/env bash
case "$*" in
*_base_executable*) echo "$0" ;;
"-m venv "*) mkdir -p "$3/bin" && cp "$0" "$3/bin/python" && echo venv >>"$LOG" ;;
*" install "*)
    echo install >>"$LOG"
    cat >/dev/null
    [[ -z ${PIP_FAILS-} ]] || exit 1
    printf '#!/bin/sh\\necho "$PWD $*"; cat; exit 3' >.venv/bin/evaldsl
    chmod +x .venv/bin/evaldsl ;;
esac
"""


@pytest.fixture
def checkout(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "my clone" / "scripts")
    (tmp_path / "my clone" / "pyproject.toml").write_text("first")
    (tmp_path / "python3").write_text(FAKE_PYTHON)
    (tmp_path / "python3").chmod(0o755)
    return tmp_path / "my clone"


def run(checkout, **variables):
    """The finished process, and the steps of setting up that it took."""
    outside, log = checkout.parent, checkout.parent / "log"
    log.write_text("")
    variables |= {"PATH": f"{outside}{os.pathsep}{os.environ['PATH']}", "LOG": str(log)}
    command = [checkout / "scripts" / "run", "check", "-"]
    done = subprocess.run(
        command, cwd=outside, env=variables, input="rows", capture_output=True, text=True
    )
    return done, log.read_text().split()


def test_it_sets_up_once_and_passes_everything_through(checkout):
    for steps in (["venv", "install"], []):
        done, taken = run(checkout)
        assert (done.returncode, taken) == (3, steps)
        assert done.stdout == f"{checkout.parent} check -\nrows"
    assert done.stderr == ""


def test_changed_dependencies_are_installed(checkout):
    run(checkout)
    (checkout / "pyproject.toml").write_text("second")
    assert run(checkout)[1] == ["install"]


def test_a_failed_set_up_is_no_rejection_and_starts_afresh(checkout):
    assert run(checkout, PIP_FAILS="1")[0].returncode == 2
    assert run(checkout)[1] == ["venv", "install"]


def test_a_moved_checkout_starts_afresh(checkout):
    run(checkout)
    assert run(checkout.rename(checkout.with_name("moved")))[1] == ["venv", "install"]
