"""Under a pseudo-language, all that is left in Latin letters is code or users' own text."""

import re
import shutil
from pathlib import Path

import pytest

from evaldsl.base.diagnostics import CAUTIONS
from evaldsl.checker.settings import SETTINGS
from evaldsl.cli.commands import PURPOSES
from evaldsl.cli.main import main
from evaldsl.messages import speaking
from evaldsl.metrics import BUILT_IN
from evaldsl.render import FORMATS, render
from evaldsl.repl.reference import COMMANDS
from evaldsl.syntax import reference
from tests.helpers import run
from tests.messages import runs
from tests.messages.english import (
    assert_no_english,
    code_words,
    english,
    read_by_people,
    without_comments,
)
from tests.messages.pseudo import disguised, language
from tests.project import ROOT, evaldsl, write

_PLACEHOLDER = re.compile(r"\b[A-Z]{3,}\b")


def assert_told_in_both(findings, *typed):
    """The run was in English and is over, so whatever it rendered early stays English."""
    codes = [each.code for each in findings.diagnostics]
    for format in FORMATS:
        before = render(findings, format)
        with speaking(language()):
            translated = render(findings, format)
        assert_no_english(read_by_people(translated, format), *typed, *codes)
        assert render(findings, format) == before


def assert_translated(*arguments, stdin="", code=""):
    with speaking(language()):
        outcome = evaldsl(*arguments, stdin=stdin)
    assert re.search("[а-я]", outcome.out + outcome.err)
    assert_no_english(outcome.out + outcome.err, *arguments, stdin, code)
    return outcome


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EVALDSL_TRACEBACK", raising=False)


@pytest.fixture
def audit():
    return Path(shutil.copy(ROOT / "specs/data/line_audit.csv", "audit.csv")).name


def test_the_test_sees_english_and_only_that():
    line = f"{disguised('the recall')} recall on 3 cameras at night, --strict"
    assert english(line, "n[night]") == f"['cameras'] in: {line}"


@pytest.mark.parametrize("path", sorted(ROOT.glob("specs/*.eval")), ids=lambda path: path.stem)
def test_example_specs(path):
    spec = without_comments(path.read_text(encoding="utf-8"))
    Path("data").mkdir()
    for name in set(re.findall(r'"(data/.*?)"', spec)):
        shutil.copy(path.parent / name, name)
    findings = run(spec)
    assert findings.verdict != "error"
    assert_told_in_both(findings, spec)


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("tests/checker/*/*.eval")), ids=lambda path: path.stem
)
def test_the_checkers_cases(path):
    shutil.copy(ROOT / "tests/checker/cases/rows.csv", "rows.csv")
    for case in path.read_text(encoding="utf-8").split("#---"):
        spec = without_comments("#" + case)
        findings = run(spec, "rows.csv")
        with speaking(language()):
            assert_no_english(render(findings, "text"), spec, runs.IN_HINTS)


@pytest.mark.parametrize("name", runs.RESULTS)
def test_results(name, audit):
    spec = f'positive = "defect"\n{runs.RESULTS[name]}'
    findings = run(spec, audit, strict=True)
    assert findings.verdict != "error", findings.diagnostics
    assert_told_in_both(findings, spec)


@pytest.mark.parametrize("view", BUILT_IN.views)
def test_views(view):
    data, spec = runs.VIEWS.get(view, ("line_audit.csv", f'positive = "defect"; show {view}'))
    shutil.copy(ROOT / "specs/data" / data, data)
    findings = run(spec, data, judging=False)
    assert findings.models[0].shown
    assert_told_in_both(findings, spec)


@pytest.mark.parametrize("name", runs.BAD_DATA)
def test_data_errors(name):
    spec, files = runs.BAD_DATA[name]
    for path, content in files.items():
        Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())
    findings = run(spec, next(iter(files), "无.csv"))
    assert findings.verdict == "error"
    assert_told_in_both(findings, spec, runs.IN_HINTS, runs.FROM_LIBRARIES)


def test_doubts_about_a_folder():
    spec, parts = runs.DOUBTFUL
    write({f"戊/{name}": rows for name, rows in parts.items()})
    findings = run(spec, "戊")
    expected = {"copied-part", "empty-part", "looks-missing", "remarked-value"}
    assert expected <= {each.code for each in findings.cautions}
    assert_told_in_both(findings, spec, *parts)


@pytest.mark.parametrize("data", ["line_audit.csv", "temperatures.csv", "plants.csv"])
def test_init(data):
    shutil.copy(ROOT / "specs/data" / data, data)
    assert assert_translated("init", data, code="kg").status == 0


def test_reports_and_verify(audit):
    write({"gate.eval": 'positive = "defect"; require recall >= 80%'})
    Path("out").mkdir()
    reports = ["--report", "out/r.html", "--report", "out/r.json"]
    assert assert_translated("check", "gate.eval", audit, *reports).status == 0
    page = read_by_people(Path("out/r.html").read_text(encoding="utf-8"), "html")
    assert_no_english(page, "UTC")
    assert evaldsl("verify", "out/r.json").status == 0
    assert assert_translated("verify", "out/r.json").status == 0
    write({"gate.eval": 'positive = "defect"; require recall >= 99%'})
    assert assert_translated("verify", "out/r.json").status == 1
    assert assert_translated("verify", "gate.eval", code=runs.FROM_LIBRARIES).status == 2


def test_history_and_artifacts(audit):
    specs = [
        'require "甲": recall >= 80% for each camera; require FN <= 99; require n > 1 or FP < 1',
        'require "甲": recall >= 100% for each camera; warn FN <= 99; artifact = "audit.csv"\n'
        'waive "甲" until "2999-01-01" because "乙"',
    ]
    for at, spec in enumerate(specs):
        write({"gate.eval": f'positive = "defect"; {spec}'})
        evaldsl("check", "gate.eval", audit, "--report", f"out/{at}.json")
    words = ["out", "gate.eval", "--report", "out/h.html"]
    assert assert_translated("history", *words, code=f"UTC {runs.FROM_LIBRARIES}").status == 2
    page = read_by_people(Path("out/h.html").read_text(encoding="utf-8"), "html")
    assert_no_english(page, "UTC", *words, runs.FROM_LIBRARIES)
    assert assert_translated("check", "-e", 'artifact = "无"; require n > 1', audit).status == 2


@pytest.mark.parametrize("command", [[], *([name] for name in PURPOSES)], ids=" ".join)
def test_help(command, capsys):
    with speaking(language()), pytest.raises(SystemExit):
        main([*command, "--help"])
    printed = capsys.readouterr().out
    assert disguised("usage") in printed
    assert_no_english(_PLACEHOLDER.sub("", printed), "predictions.csv")


@pytest.mark.parametrize("line", runs.WRONG_CALLS)
def test_wrong_calls(line, audit):
    write({"gate.eval": "require accuracy >= 80%"})
    assert assert_translated(*line.split(), code=runs.IN_HINTS).status == 2


@pytest.mark.parametrize("format", ["text", "markdown", "github"])
def test_a_diff(format):
    write({"甲/乙.eval": runs.OLD_SPEC, "丙/乙.eval": runs.NEW_SPEC, "甲/丁.eval": runs.OLD_SPEC})
    for pair in ("甲丙", "丙甲"):
        with speaking(language()):
            printed = evaldsl("diff", *pair, "--format", format).out
        assert re.search("[а-я]", printed)
        assert_no_english(read_by_people(printed, format), *CAUTIONS)


def test_a_plan():
    claims = ("recall >= 90%", "FPR <= 1% for each 甲", "NPV >= 90%", "F1 >= 0.9")
    rules = "".join(f"require {claim} at 95% confidence\n" for claim in claims)
    write({"gate.eval": f"attempts = 3\n{rules}"})
    expected = ["--expect", "recall=95%", "--expect", "FPR=0.1%"]
    assert assert_translated("plan", "gate.eval", *expected).status == 0


def test_a_session_in_the_repl(audit):
    assert_translated("repl", audit, stdin=runs.SESSION, code=runs.IN_HINTS)


def test_all_help_in_the_repl(audit):
    topics = ["", "metrics", "views", "settings", "statements", *sorted(code_words())]
    tables = (reference.STATEMENTS, reference.FUNCTIONS, reference.GROUPINGS, reference.CLAUSES)
    examples = [each.example for table in (*tables, SETTINGS, COMMANDS) for each in table.values()]
    asked = "".join(f":help {topic}\n" for topic in topics)
    assert_translated("repl", audit, stdin=asked, code=" ".join([*examples, runs.IN_HINTS]))
