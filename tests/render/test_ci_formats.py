from xml.etree import ElementTree

import pytest

from evaldsl.base.diagnostics import Diagnostic, error
from evaldsl.base.report import Findings
from evaldsl.render import render
from evaldsl.render.markdown import MOST_BYTES
from tests.helpers import run, write
from tests.project import evaldsl
from tests.render import samples
from tests.render.readers import read_markdown, workflow_commands
from tests.render.samples import accuracy, judged, requirement


def junit(findings):
    return ElementTree.fromstring(render(findings, "junit").encode())


def outcomes(findings):
    tags = ("failure", "error", "skipped")
    return {
        case.get("name"): next((child.tag for child in case if child.tag in tags), "pass")
        for case in junit(findings).iter("testcase")
    }


@pytest.mark.parametrize("findings", [*samples.ALL.values(), Findings("error")])
def test_junit_is_green_only_when_approved(findings):
    root = junit(findings)
    red = root.findall(".//failure") + root.findall(".//error")
    assert bool(red) == (findings.verdict not in ("approved", None))
    for parent in (root, *root):
        tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
        for total, tag in tags.items():
            assert int(parent.get(total)) == len(parent.findall(f".//{tag}"))


def test_junit_has_a_case_per_result_and_skips_only_what_where_left_out():
    found = outcomes(samples.REJECTED)
    assert len(found) == len(samples.REJECTED.models[0].results)
    assert found[samples.CONFIDENT.name] == found[samples.FOG.name] == "failure"
    assert [name for name, outcome in found.items() if outcome == "skipped"] == [
        f"{samples.CAMERAS.name} [camera = d]",
        f"{samples.CAMERAS.name} [camera = (missing)]",
    ]


def test_junit_fails_a_warning_only_under_strict():
    assert outcomes(samples.APPROVED)["warn cost <= 40"] == "pass"
    assert outcomes(samples.STRICT_WARNING)["warn cost <= 40"] == "failure"


def test_junit_says_which_note_withholds_approval():
    assert "small-group" in junit(samples.STRICT_NOTE).find(".//failure").text


def test_junit_names_do_not_depend_on_what_was_measured():
    old, new = (judged("approved", requirement("a >= 85%", 1, accuracy(n, 100))) for n in (90, 95))
    assert outcomes(old) == outcomes(new)


def test_junit_names_are_unique():
    twins = [samples.NIGHT._replace(name=name) for name in ("a", "a (2)", "a", "a")]
    model = samples.model("rejected", *twins)
    cases = junit(Findings("rejected", (model, model))).iter("testcase")
    assert len({(case.get("classname"), case.get("name")) for case in cases}) == 8


@pytest.mark.parametrize("room", [150_000, 30_000, 5_000])
def test_junit_folds_groups_to_stay_small_and_says_so(room, tmp_path, monkeypatch):
    monkeypatch.setattr("evaldsl.render.junit.MOST_BYTES", room)
    rows = "".join(f"1,{int(at >= 100)},店{at}\n0,0,店{at}\n" for at in range(2100))
    path = write(tmp_path / "rows.csv", f"truth,prediction,shop\n{rows}")
    findings = run('require "All": accuracy > 60% for each shop; require "Any": n > 9', path)
    assert len(render(findings, "junit").encode()) <= room
    root, found = junit(findings), outcomes(findings)
    assert found["Any"] == found["All [folded: pass]"] == "pass"
    assert "folded to keep this report under 30 MB" in root.find(".//system-err").text
    failures = [each.get("message") for each in root.findall(".//failure")]
    folded = [int(each.split()[1]) for each in failures if "folded" in each]
    assert len(failures) - len(folded) + sum(folded) == 100
    assert ("All [shop = 店0]" in found) == (room > 5_000)


def test_annotations_name_files_from_the_root_of_the_workspace(project, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(project.parent))
    write("gate.eval", "require accuracy > 99%")
    printed = evaldsl("check", "./gate.eval", "data.csv", "--format", "github").out
    assert "::error file=project/gate.eval,line=1," in printed


def test_markdown(snapshot):
    markdown = render(samples.REJECTED, "markdown")
    snapshot("rejected.md", markdown)
    assert ["需要检查", "18", "2", "20"] in read_markdown(markdown).rows


def test_markdown_puts_models_side_by_side():
    rows = read_markdown(render(samples.SEVERAL, "markdown")).rows
    assert rows[:2] == [["Requirement", "old", "新模型"], ["Verdict", "❌ rejected", "✅ approved"]]


def test_markdown_fits_a_comment_and_keeps_the_failures():
    long = samples.FEW_MISSES._replace(name="长" * 400, text="短" * 400)
    markdown = render(judged("rejected", *[long] * 500, samples.FOG), "markdown")
    assert len(markdown.encode()) <= MOST_BYTES
    page = read_markdown(markdown)
    assert page.rows[1][1] == samples.FOG.text
    assert "The report is cut here" in page.text_outside("table")


def test_annotations_stand_on_the_lines_of_the_spec():
    commands = workflow_commands(render(samples.REJECTED, "github"))
    assert [(kind, properties.get("line")) for kind, properties, _ in commands] == [
        ("error", None),
        *[("error", line) for line in "3475"],
        ("warning", "8"),
        ("notice", "5"),
    ]
    assert commands[1][2].startswith("accuracy[night] >= 0.85\n60/100 = 60%")


def test_annotations_give_columns_only_in_a_spec():
    in_data = Diagnostic("error", "bad-number", "wrong", None, "C:\\a,b%0A.csv", 7, 3)
    findings = Findings("error", diagnostics=(samples.MISSPELT, in_data, error("syntax", "wrong")))
    _, spec, data, nowhere = (each[1] for each in workflow_commands(render(findings, "github")))
    assert (spec["col"], spec["endColumn"]) == ("17", "21")
    assert data == {"file": "C:\\a,b%0A.csv", "line": "7", "title": "error[bad-number]"}
    assert nowhere == {"title": "error[syntax]"}


def test_annotations_beyond_the_cap_are_counted():
    commands = workflow_commands(render(judged("rejected", *[samples.NIGHT] * 30), "github"))
    assert len(commands) == 9
    assert commands[-1][2] == "23 more errors are in the log of this step."


@pytest.mark.parametrize("name", samples.ALL)
def test_annotations_have_an_error_unless_approved(name):
    findings = samples.ALL[name]
    kinds = {kind for kind, _, _ in workflow_commands(render(findings, "github"))}
    assert ("error" in kinds) == (findings.verdict not in ("approved", None))
