import csv
import errno
import json
import os
from pathlib import Path
from xml.etree import ElementTree

import pytest

from evaldsl.output.saving import input_at
from tests.project import APPROVING, evaldsl, evaldsl_process, read_json, write
from tests.render.readers import Page, read_markdown, workflow_commands

pytestmark = pytest.mark.usefixtures("project")

NAMES = ["r.json", "r.xml", "r.md", "r.html"]
EVERY_REPORT = [word for name in NAMES for word in ("--report", name)]
JSON_ROWS = '[{"id": "a", "truth": 1, "prediction": 1, "score": 0.5}]'


def text_of(name):
    return Path(name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "words",
    [
        ["check", "gate.eval", "absent.csv"],
        ["check", "absent.eval", "data.csv"],
        ["check", "-e", "require (", "data.csv"],
        ["check", "gate.eval", "data.csv", "--no-such-option"],
        ["chek", "gate.eval", "data.csv"],
        ["lint", "absent.eval"],
    ],
)
def test_an_error_replaces_an_earlier_approval(words):
    assert evaldsl("check", "gate.eval", "data.csv", *EVERY_REPORT).status == 0
    assert all("approved" in text_of(name).lower() for name in ("r.json", "r.md", "r.html"))
    assert evaldsl(*words, *EVERY_REPORT).status == 2
    assert read_json("r.json")["verdict"] == "error"
    assert ElementTree.parse("r.xml").getroot().get("errors") == "1"
    assert "approved" not in (text_of("r.md") + Page(text_of("r.html")).text).lower()
    assert sorted(os.listdir()) == sorted(["data.csv", "gate.eval", *NAMES])


NAMING_IT = [
    'data = "in.json"',
    'labels = "in.json"',
    'model old = "in.json"',
    'threshold = maximize F1 on "in.json"',
    'data = "*.json"',
    'include "in.json"',
    'include "more/names.eval"',
]


@pytest.mark.parametrize("naming", NAMING_IT)
@pytest.mark.parametrize(
    ("mistake", "more"), [("", []), ("require (", []), ("", ["--no-such-option"])]
)
def test_never_over_a_file_that_the_spec_names(naming, mistake, more):
    spec = f"{APPROVING}\n{naming}\n{mistake}"
    write({"in.json": JSON_ROWS, "gate.eval": spec, "more/names.eval": 'data = "../in.json"'})
    for source in (["gate.eval"], ["-e", spec]):
        outcome = evaldsl("check", *source, "absent.csv", *more, "--report", "in.json")
        assert outcome.status == 2
        assert "the report in.json" in outcome.err
        assert text_of("in.json") == JSON_ROWS


@pytest.mark.parametrize("line", ['data = "in.json', "data = in.json", "dta = “in.json”"])
def test_never_over_a_file_that_a_broken_line_names(line):
    write({"in.json": JSON_ROWS, "gate.eval": line})
    for command in ("check", "show", "lint"):
        assert evaldsl(command, "gate.eval", "--report", "in.json").status == 2
        assert text_of("in.json") == JSON_ROWS


@pytest.mark.parametrize("more", [[], ["--no-such-option"]])
@pytest.mark.parametrize(
    ("words", "report"),
    [
        (["check", "gate.eval", "parts/in.json"], "./parts/../parts/in.json"),
        (["check", "gate.eval", "parts"], "parts/in.json"),
        (["check", "gate.eval", "parts"], "parts/new.json"),
        (["check", "gate.eval", "p*/*.json"], "parts/new.json"),
        (["check", "gate.eval", "parts"], "soft.json"),
        (["check", "gate.eval", "parts"], "hard.json"),
        (["check", "gate.eval", "soft.json"], "parts/in.json"),
        (["check", "gate.eval", "--set", "data=parts"], "parts/in.json"),
        (["check", "-e", f"model m; {APPROVING}", "data.csv", "--model=m=parts"], "hard.json"),
        (["verify", "parts/in.json"], "parts/in.json"),
    ],
)
def test_never_over_an_input_under_any_name(words, report, more):
    write({"parts/in.json": JSON_ROWS})
    os.symlink("parts/in.json", "soft.json")
    os.link("parts/in.json", "hard.json")
    outcome = evaldsl(*words, *more, "--report", report)
    assert (outcome.status, f"the report {report}" in outcome.err) == (2, True)
    assert text_of("soft.json") == text_of("hard.json") == JSON_ROWS
    assert os.listdir("parts") == ["in.json"]


def test_never_over_standard_input():
    write({"in.json": JSON_ROWS})
    with open("in.json") as stdin:
        outcome = evaldsl_process("check", "gate.eval", "-", "--report", "in.json", stdin=stdin)
    assert (outcome.status, text_of("in.json")) == (2, JSON_ROWS)


def test_a_name_that_is_only_mentioned_is_no_input():
    write({"gate.eval": '# --report "out/r.json"\nrequire "out": accuracy > 0', "out/r.json": ""})
    assert evaldsl("check", "gate.eval", "*.csv", "--report=out/r.json").status == 0


@pytest.mark.parametrize("name", ["r.txt", "folder.json", "data.csv/r.json"])
def test_a_report_that_cannot_be_written_fails_the_run(name):
    os.mkdir("folder.json")
    words = ["--report", "r.json", "--report", name, "--format", "json"]
    outcome = evaldsl("check", "gate.eval", "data.csv", *words)
    assert outcome.status == 2
    assert outcome.json["verdict"] == read_json("r.json")["verdict"] == "error"
    assert [name in each["message"] for each in outcome.json["diagnostics"]] == [True]


def test_a_full_disk_leaves_no_part_of_a_report(monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    evaldsl("check", "gate.eval", "data.csv", *EVERY_REPORT)
    monkeypatch.setattr(os, "fsync", fail)
    outcome = evaldsl("check", "gate.eval", "data.csv", *EVERY_REPORT)
    assert (outcome.status, outcome.out) == (2, "")
    assert "r.json cannot be written: no space left" in outcome.err
    assert sorted(os.listdir()) == ["data.csv", "gate.eval"]


def test_a_report_keeps_its_link_and_its_permissions():
    write({"kept/r.json": "old"})
    os.chmod("kept/r.json", 0o600)
    os.symlink("kept/r.json", "latest.json")
    assert evaldsl("check", "gate.eval", "data.csv", "--report", "latest.json").status == 0
    assert os.path.islink("latest.json")
    assert os.stat("kept/r.json").st_mode & 0o777 == 0o600
    assert evaldsl("verify", "latest.json").status == 0


def test_labels_stay_text_in_every_format():
    labels = ["<b>", "a|b", "[red]", "=1+1", "x\n::error::boom", "需要检查"]
    with open("data.csv", "w", encoding="utf-8", newline="") as file:
        rows = [[label, "=1+1", label] for label in labels]
        csv.writer(file).writerows([["truth", "prediction", "site"], *rows])
    write({"gate.eval": 'require "<i>*|": accuracy >= 1 for each site\nshow confusion'})
    outcome = evaldsl("check", "gate.eval", "data.csv", *EVERY_REPORT, "--format", "github")
    assert outcome.status == 1

    [model] = json.loads(text_of("r.json"))["models"]
    sites = [result["group"]["site"] for result in model["results"]]
    assert [site.split() for site in sorted(sites)] == [label.split() for label in sorted(labels)]
    shown = [site.replace("\n", "\\n") for site in sites]

    cases = [case.get("name") for case in ElementTree.parse("r.xml").iter("testcase")]
    assert cases == [f"<i>*| [site = {site}]" for site in shown]

    for page in (read_markdown(text_of("r.md")), Page(text_of("r.html"))):
        assert not {"b", "i", "script"} & page.names
        assert set(shown) <= {cell.strip() for row in page.rows for cell in row}

    commands = workflow_commands(outcome.out)
    assert all(properties["title"] for _, properties, _ in commands)
    assert sum(name == "error" for name, _, _ in commands) == 2  # the verdict and the requirement

    plain = evaldsl("check", "gate.eval", "data.csv")
    assert all(site in plain.out for site in shown)
    for text in (plain.out, plain.err, *map(text_of, NAMES)):
        assert workflow_commands(text) == []
    assert evaldsl("verify", "r.json").status == 1


@pytest.mark.parametrize(("part", "joins"), [("a.json", True), ("a.csv", False)])
def test_an_underscore_does_not_hide_a_report_among_parts_of_its_kind(tmp_path, part, joins):
    (tmp_path / part).touch()
    assert bool(input_at(str(tmp_path / "_report.json"), [str(tmp_path)])) == joins
