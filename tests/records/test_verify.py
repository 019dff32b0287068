import hashlib
import json
import os
import shutil
import threading
from pathlib import Path

import pytest

from evaldsl.engine.run import Engine
from tests.project import APPROVING, REJECTING, ROWS, evaldsl, read_json, write

pytestmark = pytest.mark.usefixtures("project")

FORMAT_1 = Path(__file__).parent / "format_1"
SPEC = "specs/gate.eval"


@pytest.fixture
def record(project):
    """A fresh record of the files that the format 1 record was made from."""
    shutil.copytree(FORMAT_1, project, dirs_exist_ok=True)
    words = ["--model", "baseline=data/old.csv", "--set", "misses=2"]
    assert evaldsl("check", SPEC, "data/parts", *words, "--report", "out/r.json").status == 0
    return Path("out/r.json")


def changes(outcome):
    assert outcome.status == 1
    assert outcome.json["verdict"] == "rejected"
    return [each["message"] for each in outcome.json["diagnostics"]]


def verify(path, **options):
    return evaldsl("verify", path, "--format", "json", **options)


def edit(path, change):
    report = read_json(path)
    change(report)
    Path(path).write_text(json.dumps(report))


def test_a_format_1_record_still_verifies():
    """Never make this record again: users keep theirs for years."""
    outcome = evaldsl("verify", FORMAT_1 / "out" / "approval.json")
    assert outcome.status == 0
    assert "note[verified]" in outcome.err


def test_the_record_has_every_file_by_relative_path(record):
    files = read_json(record)["record"]["files"]
    on_disk = [path for folder in ("specs", "data") for path in Path(folder).rglob("*.*")]
    assert {each["path"]: each["sha256"] for each in files} == {
        f"../{path.as_posix()}": hashlib.sha256(path.read_bytes()).hexdigest() for path in on_disk
    }


@pytest.mark.parametrize(
    "name",
    [
        SPEC,
        "specs/common.eval",
        "data/parts/2.csv",
        "data/old.csv",
        "data/truth.csv",
        "data/validation.csv",
    ],
)
@pytest.mark.parametrize("added", ["\n", '\n("'])
def test_a_changed_file_is_named(record, name, added):
    with open(name, "a") as file:
        file.write(added)
    assert changes(verify(record)) == [f"../{name} has changed"]
    os.remove(name)
    assert changes(verify(record)) == [f"../{name} is gone"]


def test_an_added_part_is_named(record):
    write({"data/parts/3.csv": "anything"})
    assert changes(verify(record)) == ["../data/parts/3.csv is read now, but is not in the record"]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda r: r.update(verdict="undecided"), "the verdict of the run"),
        (lambda r: r["models"].clear(), "the number of models"),
        (lambda r: r["models"][0].update(name="other"), "the name of the model"),
        (lambda r: r["models"][0].update(rows=1000), "the rows of the model"),
        (lambda r: r["models"][0].update(threshold=0.1), "the threshold of the model"),
        (lambda r: r["models"][0]["results"].pop(), "the length of `results`"),
        (lambda r: r["models"][0]["results"][0].update(value=True), "the value of “Few misses”"),
        (lambda r: r["models"][0]["results"][0].update(value=10**400), "the value of"),
        (lambda r: r["models"][0]["results"][1].update(bounds=[0.9, 1]), "the bounds of"),
        (lambda r: r["models"][0]["results"][2].pop("status"), "the status of"),
        (lambda r: r["models"][0]["shown"][0].update(value=1), "the value of “recall”"),
        (lambda r: r["models"][0]["shown"][1]["rows"].pop(), "the table “confusion”"),
        (lambda r: r["record"]["spec"].update(text="require 1 > 0"), "the spec's text"),
        (lambda r: r["record"]["options"].update(set={"misses": "0"}), "the verdict of the run"),
        (lambda r: r["record"]["options"].update(strict=True), "the verdict of the run"),
        (lambda r: r["record"]["files"].clear(), "is not in the record"),
    ],
)
def test_an_edit_is_named(record, change, named):
    edit(record, change)
    assert named in changes(verify(record))[0]


@pytest.mark.parametrize(
    "forged",
    [{"limits": {">=": 0.999}}, {"measured": 0.999}, {"condition": "FN <= 0"}],
    ids=str,
)
def test_what_a_history_shows_of_a_result_is_compared(record, forged):
    edit(record, lambda report: report["models"][0]["results"][0].update(forged))
    assert f"the {next(iter(forged))} of" in changes(verify(record))[0]


def test_a_record_cannot_be_relabelled_for_another_model(record):
    edit(record, lambda report: report.update(about={"model": "v2"}))
    assert "the about of the run" in changes(verify(record))[0]


def test_only_what_is_promised_is_compared(record):
    def reword(report):
        report["diagnostics"], report["more"] = [], 1
        report["record"] |= {"version": "0.0.1", "more": 1}
        report["models"][0] |= {"reading": [], "shown": []}
        for result in report["models"][0]["results"]:
            result |= {"working": "?", "margin": "?", "reason": "?", "more": 1}

    edit(record, reword)
    assert verify(record).status == 0


def test_a_true_record_of_a_rejection_is_no_approval():
    evaldsl("check", "-e", REJECTING, "data.csv", "--report", "r.json")
    assert "is no approval" in changes(verify("r.json"))[-1]
    Path("r.json").write_text(Path("r.json").read_text().replace('"rejected"', '"approved"'))
    assert "the verdict of the run" in changes(verify("r.json"))[0]
    evaldsl("check", "gate.eval", "data.csv", "--strict", "--report", "r.json")
    assert verify("r.json").status == 3


@pytest.mark.parametrize("report", ["r.json", "out/deep/r.json", "linked/r.json"])
@pytest.mark.parametrize(
    "words",
    [
        ["gate.eval", "data.csv"],
        ["{here}/gate.eval", "{here}/data.csv"],
        ["gate.eval", "a/x.csv", "b/x.csv"],
        ["gate.eval", "[a]/*.csv"],
        ["gate.eval", "--set", "data=data.csv"],
        ["gate.eval", "--set", 'data="data.csv"'],
        ["linked/../../gate.eval", "data.csv"],
        ["-e", 'include "gate.eval"; data = "data.csv"'],
        ["-e", "param p; model m; require accuracy >= m.accuracy - p", "data.csv"],
    ],
)
def test_it_verifies_after_a_move_and_from_anywhere(project, monkeypatch, words, report):
    write({"a/x.csv": ROWS, "b/x.csv": ROWS, "out/deep/keep": ""})
    os.symlink("out/deep", "linked")
    words = [word.replace("{here}", str(project)) for word in words]
    words += ["--set", "p=1%", "--model", "m=a/x.csv"] if "param" in words[1] else []
    assert evaldsl("check", *words, "--report", report).status == 0
    assert str(project) not in json.dumps(read_json(report)["record"])
    monkeypatch.chdir(project.parent)
    project.rename("moved [1]")
    assert verify(f"moved [1]/{report}").status == 0
    assert os.getcwd() == str(project.parent)
    for name in ("data.csv", "a/x.csv"):
        write({f"moved [1]/{name}": ROWS + "e,1,1\n"})
    assert "has changed" in changes(verify(f"moved [1]/{report}"))[0]


def test_a_link_that_leads_elsewhere_is_a_change():
    write({"other.csv": ROWS + "e,1,1\n"})
    os.symlink("data.csv", "latest.csv")
    evaldsl("check", "gate.eval", "latest.csv", "--report", "r.json")
    os.remove("latest.csv")
    os.symlink("other.csv", "latest.csv")
    assert changes(verify("r.json")) == ["latest.csv has changed"]


def test_standard_input_is_given_again():
    assert evaldsl("check", "gate.eval", "-", "--report", "r.json", stdin=ROWS).status == 0
    assert verify("r.json", stdin=ROWS).status == 0
    for other in (ROWS.replace("a,", "z,"), ""):
        assert "standard input" in changes(verify("r.json", stdin=other))[0]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize(
    ("words", "text", "status"),
    [(["pipe", "data.csv"], APPROVING, 0), (["gate.eval", "pipe"], ROWS, 2)],
)
def test_a_piped_spec_is_kept_but_piped_data_is_not(words, text, status):
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_text, args=[text], daemon=True).start()
    assert evaldsl("check", *words, "--report", "r.json").status == 0
    assert verify("r.json").status == status


@pytest.mark.parametrize("name", ["gate.eval", "parts/1.csv", "parts/2.csv"])
def test_a_file_that_changes_during_the_run_leaves_no_approval(monkeypatch, name):
    def run_and_change(*arguments, run=Engine.run):
        findings = run(*arguments)
        write({name: "changed"})
        return findings

    write({"parts/1.csv": ROWS})
    monkeypatch.setattr(Engine, "run", run_and_change)
    outcome = evaldsl("check", "gate.eval", "parts", "--report", "r.json")
    assert (outcome.status, read_json("r.json")["verdict"]) == (2, "error")
    assert f"{name} changed during the run" in outcome.err


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text[:200], "is not JSON"),
        (lambda text: "[" * 100_000, "is not JSON"),
        (lambda text: text.replace("{", '{"verdict": "rejected",', 1), "given twice"),
        (lambda text: "[1]", "not a report of evaldsl"),
        (lambda text: '{"name": "a package"}', "not a report of evaldsl"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "upgrade evaldsl"),
        (lambda text: text.replace('"record"', '"other"'), "without a record"),
        (lambda text: text.replace('"sha256"', '"md5"'), "`record.files[0].sha256`"),
        (lambda text: text.replace('"approved"', '"fine"'), "`verdict`"),
        (lambda text: text.replace('"approved"', '"error"'), "a run that failed"),
    ],
)
def test_a_damaged_or_foreign_file_is_an_error(damage, said):
    evaldsl("check", "gate.eval", "data.csv", "--report", "r.json")
    write({"r.json": damage(Path("r.json").read_text())})
    outcome = evaldsl("verify", "r.json")
    assert (outcome.status, outcome.out) == (2, "")
    assert said in outcome.err


def test_an_accepted_caution_is_on_record():
    accept = 'accept "small-group" for "R" because "only one exists"'
    spec = f'cautions = "block"; require "R": recall >= 90%; {accept}'
    write({"few.eval": spec, "few.csv": "truth,prediction\n1,1\n0,0\n"})
    assert evaldsl("check", "few.eval", "few.csv", "--report", "r.json").status == 0
    assert read_json("r.json")["diagnostics"][0]["accepted"] == "only one exists"
    assert verify("r.json").status == 0
    edit("r.json", lambda report: report.update(accepted=0))
    assert "the number of accepted cautions" in changes(verify("r.json"))[0]
