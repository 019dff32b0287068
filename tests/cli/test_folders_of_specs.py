import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests import helpers
from tests.project import evaldsl, read_json, write

DATA = 'data = "../rows.csv"\n'
SPECS = {
    0: f'{DATA}include "policy.eval" {{ floor = 80% }}',
    1: f'{DATA}include "policy.eval" {{ floor = 95% }}',
    2: 'data = "absent.csv"; require recall >= 50%',
    3: f"{DATA}require recall >= 89% at 95% confidence",
}


def rows(name, hits):
    return helpers.write(name, f"truth,prediction\n{hits}× 1,1\n{50 - hits}× 1,0\n100× 0,0\n")


@pytest.fixture(autouse=True)
def gates(project):
    rows("rows.csv", 45)
    write({"gates/policy.eval": "param floor\nrequire recall >= floor", "gates/a.eval": SPECS[0]})


def judged(*words):
    outcome = evaldsl("check", "gates", *words, "--format", "json")
    models = outcome.json["models"]
    return outcome.status, {Path(each["spec"]).stem: each["verdict"] for each in models}


@pytest.mark.parametrize(("others", "status"), [([], 0), ([3], 3), ([3, 1], 1), ([1, 2, 3], 2)])
def test_the_worst_status_wins_and_every_spec_is_judged(others, status):
    write({f"gates/{each}.eval": SPECS[each] for each in others})
    verdicts = {"1": "rejected", "3": "undecided"}
    expected = {name: verdicts[name] for name in map(str, others) if name in verdicts}
    assert judged() == judged("--report", "r.json") == (status, {**expected, "a": "approved"})


def test_a_spec_with_its_own_data_is_judged_although_it_is_included():
    write({"gates/deep/er.eval": 'include "../a.eval"; require FN <= 1'})
    assert judged() == (1, {"a": "approved", "er": "rejected"})


def test_the_others_are_listed():
    write({"gates/look.eval": f"{DATA}warn FN <= 1"})
    outcome = evaldsl("check", "gates")
    assert outcome.status == 0
    assert "policy.eval names no `data`" in outcome.err
    assert "look.eval has no `require`" in outcome.err


@pytest.mark.parametrize("text", ["requier FN <= 1", 'include "gone.eval"', "require FN <= 1"])
def test_a_spec_that_cannot_be_judged_is_never_passed_over(text):
    write({"gates/b.eval": text})
    outcome = evaldsl("check", "gates", "--report", "r.json")
    assert outcome.status == 2 and "b.eval" in outcome.err
    assert "record" not in read_json("r.json")


def test_judging_nothing_is_an_error():
    os.mkdir("empty")
    write({"looks/a.eval": "show recall"})
    for folder in ("empty", "looks"):
        assert "no-requirements" in evaldsl("check", folder).err
    assert evaldsl("lint", "empty").status == 2


def test_values_go_to_the_specs_that_declare_them():
    write({"gates/b.eval": f"{DATA}param most = 9; require FN <= most"})
    assert judged("--set", "most=1") == (1, {"a": "approved", "b": "rejected"})
    assert judged("--set", "positive=1")[0] == 0
    outcome = evaldsl("check", "gates", "--set", "mots=1")
    assert outcome.status == 2 and "unknown-name" in outcome.err


def test_a_param_takes_no_setting_away_from_the_other_specs():
    write({"gates/a.eval": f"{SPECS[0]}; require FN <= 5000"})
    write({"gates/b.eval": f'{DATA}param cautions = "x"; require recall >= 50%'})
    assert judged("--set", "cautions=block") == (3, {"a": "undecided", "b": "approved"})


def test_specs_behind_a_link_are_not_passed_over_in_silence():
    write({"team/b.eval": SPECS[1], "data/rows.csv": ""})
    for name in ("team", "data", "gates"):
        os.symlink(f"../{name}", f"gates/{name}")
    said = evaldsl("check", "gates").err
    assert "gates/team is a link" in said and said.count("is a link") == 1


def test_given_data_serves_every_spec():
    write({"gates/b.eval": "require FN <= 9"})
    assert judged(rows("poor.csv", 20)) == (1, {"a": "rejected", "b": "rejected"})
    piped = evaldsl("check", "gates", "-", stdin=Path("rows.csv").read_text())
    assert piped.status == 0, piped.err


def test_lint_checks_a_fragment_where_it_is_included():
    write({"gates/part.eval": "require cost <= 9"})
    assert evaldsl("lint", "gates").status == 2
    write({"gates/b.eval": 'let cost = FN; include "part.eval"'})
    assert evaldsl("lint", "gates", "--report", "gates/lint.json").status == 0


@pytest.mark.parametrize(
    "change",
    [
        lambda: write({"gates/new.eval": SPECS[0]}),
        lambda: write({"gates/policy.eval": "param floor\nrequire recall >= floor - 1%"}),
        lambda: os.remove("gates/b.eval"),
        lambda: os.rename("gates/b.eval", "gates/c.eval"),
        lambda: shutil.rmtree("gates"),
        lambda: rows("rows.csv", 46),
    ],
)
def test_one_record_verifies_until_anything_changes(change):
    write({"gates/b.eval": SPECS[0]})
    assert evaldsl("check", "gates", "--report", "out/r.json").status == 0
    assert evaldsl("verify", "out/r.json").status == 0
    change()
    assert evaldsl("verify", "out/r.json").status == 1


def test_the_record_says_which_specs_read_a_file():
    write({"gates/b.eval": f"{DATA}require FN <= 9"})
    evaldsl("check", "gates", "--report", "out/r.json")
    report = read_json("out/r.json")
    a, b = (model["spec"] for model in report["models"])
    readers = {Path(each["path"]).name: each["specs"] for each in report["record"]["files"]}
    assert readers == {"a.eval": [a], "b.eval": [b], "policy.eval": [a], "rows.csv": [a, b]}


def test_the_history_follows_each_spec():
    write({"gates/b.eval": f"{DATA}require FN <= 9"})
    evaldsl("check", "gates", "--report", "out/1.json")
    evaldsl("check", "./gates/b.eval", "--report", "out/2.json")
    outcome = evaldsl("history", "out/1.json", "out/2.json")
    assert outcome.out.count("gates/a.eval") == outcome.out.count("gates/b.eval") == 1


def test_a_report_below_the_folder_is_replaced_also_after_a_mistake():
    os.remove("gate.eval")
    assert evaldsl("check", ".", "--report", "out/r.json").status == 0
    assert evaldsl("verify", "out/r.json").status == 0
    for mistake in (["--strct"], ["--set", "x=1"]):
        evaldsl("check", ".", "--report", "out/r.json")
        assert evaldsl("check", ".", "--report", "out/r.json", *mistake).status == 2
        assert read_json("out/r.json")["verdict"] == "error"


@pytest.mark.parametrize("rest", ["require FN <= 1", "requier FN <= 1"])
def test_a_report_never_replaces_the_data_of_any_spec(rest):
    write({"gates/b.eval": f'data = "b.json"\n{rest}', "gates/b.json": "[]"})
    assert evaldsl("check", "gates", "--report", "gates/b.json").status == 2
    assert Path("gates/b.json").read_text() == "[]"


def test_every_report_tells_the_specs_apart():
    write({"gates/b.eval": SPECS[1]})
    names = ["r.md", "r.html", "r.xml"]
    log = evaldsl("check", "gates", "--format", "github", *(f"--report={name}" for name in names))
    for text in (log.out, *(Path(name).read_text() for name in names)):
        assert "gates/a.eval" in text and "gates/b.eval" in text
    assert "title=gates/b.eval%3A fail" in log.out
    suites = {
        each.get("name"): each.get("failures") for each in ElementTree.parse("r.xml").getroot()
    }
    assert suites == {"gates/a.eval: candidate": "0", "gates/b.eval: candidate": "1"}


@pytest.mark.parametrize("format", ["text", "markdown"])
@pytest.mark.parametrize("requirements", [1, 9])
def test_many_models_take_one_row_each(format, requirements):
    files = [rows(f"m{hits}.csv", hits) for hits in range(38, 50)]
    spec = "".join(f"require FN <= {5 + extra}; " for extra in range(requirements))
    spec += 'require "R": recall >= 80%; waive "R" until "2999-01-01" because "ML-1" while FN <= 11'
    outcome = evaldsl("check", "-e", spec, *files, "--format", format)
    lines = outcome.out.splitlines()
    assert len(lines) < 45 and "ML-1" in outcome.out
    for hits in range(38, 50):
        [row] = [line for line in lines[2:] if f" m{hits} " in line]
        assert ("approved" if hits >= 45 else "rejected") in row.lower()


def test_a_note_of_many_models_is_said_once():
    files = [rows(f"m{hits}.csv", hits) for hits in range(40, 47)]
    outcome = evaldsl("check", "-e", "require FN <= 99; require TP >= 1", *files, "--format=json")
    [said] = [each for each in outcome.json["diagnostics"] if each["code"] == "cannot-fail"]
    assert said["message"].startswith("all 7: ")
