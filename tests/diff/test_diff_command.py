"""`evaldsl diff` on files, folders and real git repositories."""

import os
import shutil
from pathlib import Path

import pytest

from tests.project import commit, evaldsl, git, write

pytestmark = pytest.mark.usefixtures("project")

HIGH, LOW = "require recall >= 90%\n", "require recall >= 80%\n"
INCLUDING = 'data = "a.csv"\ninclude "../policy/common.eval"\n'


def changes(*words):
    outcome = evaldsl("diff", *words, "--format", "json")
    report = outcome.json
    assert outcome.status == {"looser": 1, "unknown": 3}.get(report["comparison"], 0)
    return [(each["effect"], each["code"], each["spec"]) for each in report["changes"]]


def mistake(*words):
    outcome = evaldsl("diff", *words, "--format", "json")
    assert outcome.status == 2
    return outcome.json["diagnostics"][0]["code"]


def test_every_format():
    write({"old.eval": f"{HIGH}require FN <= 3", "new.eval": '\nrequire "A|b @c": recall >= 80%'})
    text, json, markdown, github = (
        evaldsl("diff", "old.eval", "new.eval", "--format", each)
        for each in ("text", "json", "markdown", "github")
    )
    assert text.out == (
        "LOOSER  2 changes can approve a model that old.eval did not.\n\n"
        "looser  A|b @c: the floor on `recall` fell from 90% to 80%\n"
        "        new.eval:2\n"
        "looser  `require FN <= 3` was removed\n"
        "        was at old.eval:2\n"
    )
    assert json.json["changes"][0] == {
        "effect": "looser",
        "code": "limit",
        "spec": "new.eval",
        "requirement": "A|b @c",
        "message": "the floor on `recall` fell from 90% to 80%",
        "old": {"file": "old.eval", "line": 1},
        "new": {"file": "new.eval", "line": 2},
    }
    assert r"| A\|b `@c`: the floor on `recall` fell from 90% to 80% | new.eval:2 |" in markdown.out
    assert github.out.startswith(text.out)
    assert "\n::error file=new.eval,line=2,title=looser%3A A|b @c::the floor" in github.out
    assert "\n::error file=new.eval,title=looser%3A FN <= 3::`require FN <= 3` was" in github.out


def test_a_long_list_is_cut_to_fit_a_comment_and_keeps_what_is_looser():
    many = "".join(f'require "{"长" * 400}": n > {at}\n' for at in range(60))
    write({"old.eval": HIGH, "new.eval": many + LOW})
    page = evaldsl("diff", "old.eval", "new.eval", "--format", "markdown").out
    assert len(page.encode()) < 65_536
    assert "fell from 90% to 80%" in page
    assert "The list is cut here" in page


def test_a_copy_in_another_folder_names_the_same_data():
    write({"old/a.eval": f'data = "a.csv"; {HIGH}', "new/a.eval": f'data = "a.csv"; {HIGH}'})
    assert changes("old/a.eval", os.path.abspath("new/a.eval")) == changes("old", "new") == []
    write({"new/a.eval": f'data = "b.csv"; {HIGH}', "old/b.eval": HIGH})
    assert changes("old", "new") == [
        ("looser", "spec", "old/b.eval"),
        ("unknown", "setting", "new/a.eval"),
    ]


def test_params_are_given_to_whichever_version_has_them():
    write({"old.eval": HIGH, "new.eval": "param floor; require recall >= floor"})
    assert changes("old.eval", "new.eval", "--set", "floor=90%") == []
    assert changes("old.eval", "new.eval", "--set", "floor=80%")[0][0] == "looser"
    assert mistake("old.eval", "new.eval") == "missing-setting"
    assert mistake("old.eval", "old.eval", "--set", "floor=1") == "unknown-name"


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("gate.eval", "usage"),
        ("gate.eval .", "usage"),
        ("gate.eval --against main", "usage"),
        ("gone.eval gate.eval", "file-not-found"),
        ("bad.eval gate.eval", "syntax"),
        ("gate.eval bad.eval", "syntax"),
        ("empty empty", "no-requirements"),
    ],
)
def test_wrong_calls(words, code, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(Path.cwd().parent))
    write({"bad.eval": "require (", "empty/names.eval": "let cost = FN"})
    assert mistake(*words.split()) == code


def test_includes_are_read_at_the_ref_too(monkeypatch):
    commit({"模型 a/a.eval": INCLUDING, "policy/common.eval": HIGH})
    assert changes(".", "--against", "main") == []
    write({"policy/common.eval": LOW})
    assert changes(".", "--against", "main") == [("looser", "limit", "./模型 a/a.eval")]
    monkeypatch.chdir("模型 a")
    assert changes("a.eval", "--against", "HEAD") == [("looser", "limit", "a.eval")]
    assert git("status", "--short") == "M ../policy/common.eval"


@pytest.mark.parametrize("path", ["gates", "gates/a.eval", "."])
def test_a_deleted_spec_is_looser(path):
    commit({"gates/a.eval": HIGH})
    shutil.rmtree("gates")
    assert [each[:2] for each in changes(path, "--against", "main")] == [("looser", "spec")]


def test_so_is_one_that_a_folder_no_longer_judges():
    commit({"gates/a.eval": HIGH})
    write({"gates/a.eval": "warn recall >= 90%"})
    assert changes("gates", "--against", "main") == [("looser", "spec", "gates/a.eval")]


def test_a_spec_may_be_added_or_renamed_but_not_loosened_on_the_way():
    commit({"gates/a.eval": HIGH})
    os.rename("gates/a.eval", "gates/b.eval")
    assert changes("gates", "--against", "main") == []
    write({"gates/b.eval": LOW})
    assert changes("gates", "--against", "main") == [
        ("looser", "spec", "gates/a.eval"),
        ("stricter", "spec", "gates/b.eval"),
    ]


def test_mending_a_broken_spec_is_unknown_and_breaking_one_an_error():
    commit({"gates/a.eval": "require ("})
    assert mistake("gates", "--against", "main") == "syntax"
    write({"gates/a.eval": HIGH})
    assert changes("gates", "--against", "main") == [("unknown", "spec", "gates/a.eval")]


@pytest.mark.parametrize("ref", ["mian", "HEAD~1", "", "--all", "HEAD:gate.eval"])
def test_a_bad_ref(ref):
    commit({})
    assert mistake("gate.eval", f"--against={ref}") == "bad-ref"


def test_a_path_that_is_in_neither_version_or_in_no_commit():
    commit({})
    write({"../outside.eval": HIGH})
    assert mistake("gate.eval", "gaet.eval", "--against", "main") == "file-not-found"
    assert mistake("gate.eval", "../outside.eval", "--against", "main") == "usage"
    commit({"gate.eval": 'include "../outside.eval"'})
    assert changes("gate.eval", "--against", "main") == [("unknown", "spec", "gate.eval")]


def test_links_lead_where_they_led_then():
    os.symlink("high", "policy")
    commit({"gates/a.eval": INCLUDING, "high/common.eval": HIGH, "low/common.eval": LOW})
    os.remove("policy")
    os.symlink("low", "policy")
    assert changes("gates", "--against", "main") == [("looser", "limit", "gates/a.eval")]


def test_a_submodule_is_read_at_the_commit_that_was_pinned():
    commit({"common.eval": HIGH}, "policy")
    commit({"gates/a.eval": INCLUDING})
    assert changes(".", "--against", "main") == []
    commit({"common.eval": LOW}, "policy")
    assert changes(".", "--against", "main") == [("looser", "limit", "./gates/a.eval")]


def test_a_change_to_a_metric_in_python_is_unknown():
    metric = (
        "import evaldsl\n\n@evaldsl.metric\ndef hits(truth, prediction):\n"
        "    return (truth == prediction).sum()"
    )
    commit({"own.py": metric, "gate.eval": "require hits >= 3"})
    call = ("gate.eval", "--against", "main", "--metrics", "own.py")
    assert changes(*call) == []
    write({"own.py": metric + " + 9"})
    assert changes(*call) == [("unknown", "metrics", "own.py")]


def test_a_setting_may_be_given_in_chinese():
    write({"old.eval": HIGH, "new.eval": LOW})
    assert changes("old.eval", "new.eval", "--set", "正类=1") == [("looser", "limit", "new.eval")]


def test_a_new_file_of_metrics_may_hide_a_built_in():
    commit({"gate.eval": HIGH})
    write({"own.py": "import evaldsl\n@evaldsl.metric\ndef recall(truth): return 1"})
    call = ("gate.eval", "--against", "main", "--metrics", "own.py")
    assert changes(*call) == [("unknown", "metrics", "own.py")]


def test_in_a_hook_of_git(monkeypatch):
    commit({"gates/a.eval": HIGH})
    write({"gates/a.eval": LOW})
    monkeypatch.setenv("GIT_DIR", os.path.abspath(".git"))
    assert changes("gates/a.eval", "--against", "main") == [("looser", "limit", "gates/a.eval")]


def test_a_folder_that_the_disk_finds_in_any_case():
    commit({"gates/a.eval": HIGH})
    write({"gates/a.eval": LOW})
    if not os.path.exists("Gates"):
        os.symlink("gates", "Gates")
    assert changes("Gates", "--against", "main") == [("looser", "limit", "Gates/a.eval")]


@pytest.mark.parametrize("format", ["text", "markdown", "github"])
def test_the_only_spec_of_a_folder_is_named_when_it_is_gone(format):
    commit({"gates/fraud.eval": HIGH})
    os.rename("gates/fraud.eval", "gates/fraud.txt")
    outcome = evaldsl("diff", "gates", "--against", "main", "--format", format)
    assert "gates/fraud.eval" in outcome.out
