"""Tests written in the language.

A comment `#! code` expects that error on its line, and any other error fails. A line `#---` starts
a new spec. Specs without errors run on rows.csv, where every requirement must pass, except that
`#= status` expects other results.
"""

import re
from pathlib import Path

import pytest

from evaldsl.base.diagnostics import SpecError
from evaldsl.checker.statements import check
from evaldsl.syntax.document import load_text
from tests.helpers import run

CASES = Path(__file__).parent / "cases"


def specs():
    for path in sorted(CASES.glob("*.eval")):
        above = 0
        for text in path.read_text(encoding="utf-8").split("#---"):
            yield pytest.param("\n" * above + "#" + text, id=f"{path.stem}:{above + 1}")
            above += text.count("\n")


def marked(text, sign):
    found = (re.search(f"#{sign} (.*)", line) for line in text.split("\n"))
    return {line: mark[1].split() for line, mark in enumerate(found, 1) if mark}


def by_line(pairs):
    grouped = {}
    for line, word in pairs:
        grouped.setdefault(line, []).append(word)
    return grouped


@pytest.mark.parametrize("text", list(specs()))
def test_case(text):
    try:
        check(load_text(text))
    except SpecError as problem:
        diagnostics, results = problem.diagnostics, []
    else:
        findings = run(text, str(CASES / "rows.csv"))
        diagnostics = findings.diagnostics
        results = [
            (requirement.line, result.status)
            for model in findings.models
            for requirement in model.requirements
            for result in requirement.results
        ]
    errors = [each for each in diagnostics if each.severity == "error"]
    assert by_line((each.line, each.code) for each in errors) == marked(text, "!"), errors
    assert all(each.hint for each in errors)
    not_passing = {at: each for at, each in by_line(results).items() if set(each) != {"pass"}}
    assert not_passing == marked(text, "=")
