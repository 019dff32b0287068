"""Wording is data inside the package, but callers were promised strings."""

import json
import pickle
import re

import pytest

import evaldsl
from tests.project import ROOT

pytestmark = pytest.mark.usefixtures("project")

SPEC = """
    positive = 1
    require accuracy >= 90%
    require precision[prediction == "0"] >= 0.5
    require recall >= 10% at 95% confidence
    show confusion, mistakes, summary, 1 / (FN - FN)
    show accuracy for each id
"""
FIELDS = ("severity", "code", "message", "hint", "file", "line", "column", "excerpt", "length")
PLAIN = {str, int, float, bool, type(None)}


def types_in(value):
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple):
        return set().union(*map(types_in, value))
    return {type(value)}


def assert_plain(diagnostics):
    assert diagnostics
    assert types_in(diagnostics) <= PLAIN
    assert pickle.loads(pickle.dumps(diagnostics)) == diagnostics
    for each in diagnostics:
        assert tuple(each._asdict()) == FIELDS
        assert repr(each).startswith(f"Diagnostic(severity={each.severity!r}, code=")
        assert f"{each.severity}[{each.code}]: {each.message}" in str(each)


def test_a_report_holds_only_plain_values():
    report = evaldsl.check(SPEC, "data.csv", models={}, params={"truth": "truth"})
    assert_plain(report.diagnostics)
    assert types_in(report.to_dict()) <= PLAIN
    assert json.loads(json.dumps(report.to_dict())) == report.to_dict()
    assert any(result.reason for result in report.results)
    assert types_in([vars(result) for result in report.results]) <= PLAIN


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("specs/*.eval")))
def test_the_report_of_each_example_pickles(name):
    report = evaldsl.load(ROOT / "specs" / name).check()
    copy = pickle.loads(pickle.dumps(report))
    assert types_in(report.to_dict()) <= PLAIN
    assert (copy.results, copy.diagnostics) == (report.results, report.diagnostics)
    assert (copy.to_dict(), str(copy)) == (report.to_dict(), str(report))


def in_a_session(method, *arguments):
    with evaldsl.Session("data.csv") as session:
        return getattr(session, method)(*arguments)


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        (lambda: evaldsl.parse("require acuracy >= 1"), evaldsl.SpecError),
        (lambda: evaldsl.parse(f"require {'-(' * 500}1{')' * 500} > 0"), evaldsl.SpecError),
        (lambda: evaldsl.load("absent.eval"), evaldsl.Error),
        (lambda: evaldsl.load("gate.eval").check("absent.csv"), evaldsl.DataError),
        (lambda: evaldsl.check("require n[absent > 1] > 0", "data.csv"), evaldsl.SpecError),
        (lambda: evaldsl.check("require n > 0", params={"p": None}), evaldsl.SpecError),
        (lambda: evaldsl.Session("absent.csv"), evaldsl.DataError),
        (lambda: in_a_session("run", "acuracy"), evaldsl.SpecError),
        (lambda: in_a_session("value", "confusion"), evaldsl.SpecError),
        (lambda: in_a_session("check"), evaldsl.SpecError),
    ],
)
def test_an_error_holds_only_plain_values(call, kind):
    with pytest.raises(kind) as raised:
        call()
    mistake = raised.value
    assert_plain(mistake.diagnostics)
    assert re.match(r"(Spec|Data)Error\(Diagnostic\(severity='error'", repr(mistake))
    copy = pickle.loads(pickle.dumps(mistake))
    assert (type(copy), copy.args, str(copy)) == (type(mistake), mistake.args, str(mistake))


def test_undefined_gives_its_reason_as_a_string():
    value = in_a_session("value", "1 / (n - n)")
    assert type(value.reason) is str
    assert repr(pickle.loads(pickle.dumps(value))) == "Undefined('it divides by zero')"
