"""`title`, `about`, `signers` and the title of a `show`, from the spec to each report."""

import json
from xml.etree import ElementTree

import pytest

import evaldsl
from evaldsl.base.report import Cover, Fact
from evaldsl.checker.overrides import Overrides
from evaldsl.checker.statements import check
from evaldsl.diff.specs import changes_between
from evaldsl.render import render
from evaldsl.syntax.document import load_text
from tests.helpers import codes, run, shown, write
from tests.render.readers import read_markdown, workflow_commands

ROWS = {"truth": [1, 1, 0, 0], "prediction": [1, 0, 0, 0], "title": [*"aabb"], "about": [*"xyxy"]}
COVER = 'title = "验收 <1>"; about { 供应商 = "甲*"; "Model version" = "V2.3" }; signers = ["编制"]'
ABOUT = {"供应商": "甲*", "Model version": "V2.3"}


def cover(text, **values):
    return check(load_text(text), Overrides(values)).cover


@pytest.mark.parametrize(
    "text",
    [
        COVER,
        '标题 = “验收 <1>”\n基本信息 ｛\n  供应商 = “甲*”  # 乙\n\n  `Model version` = "V2.3"\n｝\n'
        '签批人 = "编制"',
        'about\n{ 供应商 = "甲*" }\nTITLE = "验收 <1>"; signers = ["编制",]\n'
        'About { "Model version" = "V2.3"; }',
    ],
)
def test_the_ways_to_write_it(text):
    assert cover(text) == Cover("验收 <1>", tuple(Fact(*each) for each in ABOUT.items()), ("编制",))


def test_an_entry_may_be_named_like_a_keyword_and_hold_a_number_as_written():
    about = cover('about {\n model = 2.30\n show = 007\n require = "x"\n data = 5%\n}').about
    assert dict(about) == {"model": "2.30", "show": "007", "require": "x", "data": "5%"}


def test_the_caller_gives_an_entry_through_a_param():
    found = cover('param v = "?"; about { Version = v }', v="V3", title="Nightly", signers="A,B")
    assert found == Cover("Nightly", (Fact("Version", "V3"),), ("A", "B"))


@pytest.mark.parametrize(
    ("text", "code", "fix"),
    [
        ('about { a = "1"; A = "2" }', "duplicate", "remove one"),
        ('about { a = "1" }; about { a = "1" }', "duplicate", "remove one"),
        ("about { Vendor = Acme }", "type", '"Acme"'),
        ('about { "" = "x" }', "type", "Vendor"),
        ('about { Model version = "x" }', "syntax", '"Model version"'),
        ('about { a = "1", b = "2" }', "syntax", "`;`"),
        ("about { day = 2026-03-01 }", "syntax", '"2026-03-01"'),
        ('about = "x"', "syntax", "about {"),
        ("about", "syntax", "{ … }"),
        ('title = " "', "type", "for example"),
        ('model m { title = "x" }', "type", "out of the braces"),
        ('show "Night" recall', "syntax", "`:`"),
    ],
)
def test_mistakes(text, code, fix):
    [mistake] = run(f"require FN <= 1; {text}", ROWS).diagnostics
    assert mistake.code == code and fix in mistake.hint


def test_the_words_stay_free_as_names_and_columns():
    spec = "let title = FN; let about = FP + 2; param signers = 3\n"
    asked = 'title\nabout\nabout - signers\nn[title == "a" and about == "x"]\nabout[title == "b"]'
    assert shown(spec + asked, ROWS) == [1, 2, -1, 1, 2]
    assert run(spec + "require title <=\n about\nwarn n > 0 for each about", ROWS).verdict


def test_a_title_names_what_is_shown():
    spec = """
        show "Missed": FN; show "Both": FN, FP; "Sum": 1 + 1
        show "By kind": n, FN for each title; show "Matrix":
            confusion for each title in ["a"]
    """
    items = run(spec, ROWS, judging=False).models[0].shown
    names = ["Missed", "Both: FN", "Both: FP", "Sum", "By kind", "Matrix for title = a"]
    assert [str(each.name) for each in items] == names
    assert items[4].columns == ("title", "n", "FN")


def test_every_report_has_it():
    findings = run(f"{COVER}; require FN <= 1", ROWS)
    assert render(findings, "text").startswith("验收 <1>\n供应商")
    assert "验收 <1>" in (markdown := read_markdown(render(findings, "markdown")).text)
    assert "供应商: 甲*" in markdown
    report = json.loads(render(findings, "json"))
    assert (report["title"], report["about"], report["signers"]) == ("验收 <1>", ABOUT, ["编制"])
    properties = ElementTree.fromstring(render(findings, "junit")).iter("property")
    assert {it.get("name"): it.get("value") for it in properties} == {"title": "验收 <1>", **ABOUT}
    assert workflow_commands(render(findings, "github"))[0][1]["title"] == "验收 <1>: approved"


def test_a_session_replaces_it_and_keeps_it_out_of_single_answers(tmp_path):
    with evaldsl.Session(ROWS) as session:
        session.run('title = "Old"; about { Gone = "x" }')
        session.run(COVER)
        assert session.run("require FN <= 1").title is None
        report = session.check()
        report.save(tmp_path / "r.json")
    assert (report.title, report.about, report.signers) == ("验收 <1>", ABOUT, ("编制",))
    assert json.loads((tmp_path / "r.json").read_text("utf-8"))["about"] == ABOUT


def test_a_folder_says_what_all_of_its_specs_say(project):
    for name, signer in ("a", "QA"), ("b", "Legal"):
        about = f'about {{ Site = "X"; Line = "{name}" }}'
        spec = f'title = "{name}"; {about}; signers = ["{signer}"]; data = "data.csv"'
        write(f"{name}.eval", f"{spec}; require n >= 1")
    (project / "gate.eval").unlink()
    from evaldsl.cli.main import main

    assert main(["check", ".", "--report", "r.json"]) == 0
    report = json.loads((project / "r.json").read_text("utf-8"))
    assert (report["title"], report["about"]) == (None, {"Site": "X"})
    assert report["signers"] == ["QA", "Legal"]
    assert [each["about"]["Line"] for each in report["models"]] == ["a", "b"]


def test_it_is_no_change_to_the_gate():
    old = 'param v = "1"; signers = ["编制"]; require FN <= 1; show FN'
    new = f'param v = "2"; {COVER}; about {{ V = v }}; require FN <= 1; show "Missed": FN'
    assert changes_between(check(load_text(old)), check(load_text(new))) == []
    assert codes(run(new, ROWS)) == codes(run(old, ROWS))
