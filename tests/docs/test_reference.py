"""The reference pages list what the code has, no more and no less."""

import ast
import re
import runpy

import pytest

from evaldsl.base.diagnostics import CAUTIONS
from evaldsl.checker.settings import SETTINGS
from evaldsl.cli import commands
from evaldsl.data.roles import ROLE_NAMES
from tests.docs.pages import FENCE, MANUAL, PAGES, ROOT, report

MAKERS = {"error", "note", "mistake", "problem", "remark", "Guard", "caution", "doubt"}
CODE = re.compile(r"[a-z]+(-[a-z]+)*")


def read(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def section(page, heading):
    return re.split(r"\n#+ ", read(page).partition(f"# {heading}\n")[2])[0]


def first_cells(page, heading):
    """The names in the first column of a table, or in the second if the first only groups rows."""
    cells = re.findall(r"^\|(?:[^|`]*\|)? (`.+?) \|", section(page, heading), re.MULTILINE)
    return {word for cell in cells for word in re.findall("`(.+?)`", cell)}


def codes_in_source():
    """The first plain word given to anything that makes a diagnostic."""
    codes = set()
    for path in (ROOT / "evaldsl").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] in MAKERS:
                first = node.args[2:3] if ast.unparse(node.func) == "Guard" else node.args[:1]
                texts = (each.value for each in first if isinstance(each, ast.Constant))
                codes.update(text for text in texts if CODE.fullmatch(text))
    return codes


def listed_cautions():
    headings = ("Cautions about the data", "Cautions about one requirement")
    return {code for heading in headings for code in first_cells("cautions.md", heading)}


def test_every_code_is_listed():
    listed = first_cells("language.md", "Errors") | first_cells("language.md", "Notes")
    assert listed | listed_cautions() == codes_in_source()


def test_every_caution_is_listed():
    assert listed_cautions() == codes_in_source() & CAUTIONS.keys()
    assert listed_cautions() == set(re.findall("`(.+?)`", section("language.md", "Cautions")))


def test_every_setting_is_listed():
    assert first_cells("language.md", "Settings") == set(SETTINGS)


def test_every_command_is_listed():
    listed = {usage.split()[0] for usage in first_cells("command-line.md", "Commands")}
    assert listed == set(commands.PURPOSES)


@pytest.mark.parametrize("command", commands.PURPOSES)
def test_every_option_is_listed_with_its_commands(command):
    rows = re.findall(r"^\| `(-[\w-]+).*?\|(.+?)\|", section("command-line.md", "Options"), re.M)
    listed = {option for option, takers in rows if f"`{command}`" in takers}
    assert listed == {each.name for each in commands.load(command).ARGUMENTS if each.name[0] == "-"}


def test_every_json_key_is_listed(scratch):
    spec = 'positive = "需要检查"; require FN <= 20; show n; show confusion'
    whole = report("check", "-e", spec, "specs/data/inspection.csv")
    (model,) = whole["models"]
    lists = (model["results"], model["shown"], model["reading"], whole["diagnostics"])
    assert all(lists)
    keys = {*whole, *model, *(key for entries in lists for entry in entries for key in entry)}
    assert first_cells("command-line.md", "The JSON report") == keys


@pytest.mark.parametrize("role", ROLE_NAMES)
def test_every_role_name_is_listed(role):
    (row,) = re.findall(rf"^\| {role} \| (.+)", read("data.md"), re.MULTILINE)
    assert {name for rank in ROLE_NAMES[role] for name in rank} <= set(re.findall("`(.+?)`", row))


def test_the_metric_reference_is_current():
    page = runpy.run_path(str(ROOT / "scripts" / "metric_reference.py"))["page"]()
    assert read("metrics.md") == page, "run scripts/metric_reference.py"


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`.*?`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in anchors, f"{path}#{anchor}"
