from fractions import Fraction

import pytest

import evaldsl as api
from evaldsl.checker.overrides import Overrides
from tests import project as cli
from tests.helpers import codes, run, statuses, write

POLICY = 'param floor = 95%\nparam market = "EU"\nrequire recall[region == market] >= floor\n'
EU, APAC = Fraction(45, 50), Fraction(36, 50)


@pytest.fixture
def data(project):
    cli.write({"policy.eval": POLICY, "outer.eval": 'include "policy.eval"'})
    return write(
        "data.csv",
        "truth,prediction,region,day\n45× 1,1,EU,2026-01-01\n5× 1,0,EU,2026-01-01\n"
        "36× 1,1,APAC,2026-03-01\n14× 1,0,APAC,2026-03-01\n200× 0,0,EU,2026-01-01\n",
    )


def judged(spec, data, **values):
    findings = run(spec, data, given=Overrides(values))
    assert findings.models, findings.diagnostics
    result = findings.models[0].results[0]
    return result.value, result.limits[0].value


@pytest.mark.parametrize(
    ("spec", "value", "limit"),
    [
        ('include "policy.eval"', EU, 95),
        ('include "policy.eval" { floor = 70%; market = "APAC" }', APAC, 70),
        ('include "outer.eval"\n{\n  floor = 80%\n}', EU, 80),
        ('include "outer.eval"; include "policy.eval" { floor = 80% }', EU, 80),
        ('include "outer.eval" { floor = 0.8 }; include "policy.eval" { floor = 80% }', EU, 80),
        ('include "policy.eval" { floor = base - 5% }; param base = 90%', EU, 85),
        ('include "policy.eval" { market = home }; param home = "APAC"', APAC, 95),
    ],
)
def test_an_include_gives_params(data, spec, value, limit):
    assert judged(spec, data) == (value, Fraction(limit, 100))


def test_the_caller_cannot_overrule_an_include(data):
    spec = 'include "policy.eval" { floor = 90% }'
    assert codes(run(spec, data, given=Overrides({"floor": "50%"}))) == ["duplicate"]
    assert judged(spec, data, floor="0.9", market="APAC") == (APAC, Fraction(9, 10))
    cli.write({"gate.eval": spec})
    session = cli.evaldsl("repl", data, "--set", "floor=50%", stdin=":read gate.eval\n:check\n")
    assert session.status == 2 and "duplicate" in session.err


@pytest.mark.parametrize(
    ("spec", "code"),
    [
        ('include "policy.eval" { flor = 90% }', "unknown-name"),
        ('param own = 1; include "policy.eval" { own = 2 }', "unknown-name"),
        ('include "policy.eval" { floor = 90%; floor = 80% }', "duplicate"),
        (
            'include "outer.eval" { floor = 90% }; include "policy.eval" { floor = 80% }',
            "duplicate",
        ),
        ('include "policy.eval" { floor = "high" }', "type"),
        ('include "policy.eval" { floor = precision }', "type"),
        ('include "policy.eval" { floor = floor }', "type"),
        ('include "policy.eval" { market = market }', "type"),
        ('include "policy.eval" { market = APAC }', "type"),
        ('include "policy.eval" { relabel 1 as 0 }', "type"),
        ('include "policy.eval" { floor = 90 }', "out-of-range"),
        ('param m = "EU"; require recall >= m', "type"),
        ('param m = "EU"; require recall[m == m] >= 1%', "type"),
        ("require recall[region contains EU] >= 1%", "type"),
    ],
)
def test_mistakes(data, spec, code):
    assert set(codes(run(spec, data))) == {code}


@pytest.mark.parametrize(
    ("use", "text"),
    [
        ("recall[region == it]", "APAC"),
        ("recall[it == region]", '"APAC"'),
        ("recall[it]", "APAC"),
        ('recall[region in [it, "US"]]', "APAC"),
        ("recall[region != it]", "EU"),
        ("recall[region contains it]", "PA"),
        ("recall[day >= it]", "2026-02-01"),
        ("recall(it)[APAC]", "1"),
        ("min(recall for each region in [it])", "APAC"),
    ],
)
def test_text_stands_where_a_string_could(data, use, text):
    assert judged(f'param it = "0"; require {use} >= 50%', data, it=text)[0] == APAC


def test_text_names_the_positive_class_and_a_waived_group(data):
    assert judged('param it = "1"; positive = it; require TP >= 1', data, it="0")[0] == 200
    spec = 'param it = "APAC"; require "R": recall >= 80% for each region\n'
    spec += 'waive "R" for region == it until "2999-01-01" because "x"'
    assert statuses(run(spec, data)) == ["waived", "pass"]


def test_the_report_says_what_a_text_param_was(data):
    findings = run('include "policy.eval" { market = "APAC" }', data)
    assert ("param market", '"APAC"') in findings.models[0].reading


def test_a_number_stays_a_number(data):
    findings = run("param k = 3; require FN <= k", data, given=Overrides({"k": "EU"}))
    assert codes(findings) == ["type"]


def test_from_python_and_in_a_record(data):
    assert api.load("policy.eval").check(data, params={"market": "APAC"}).results[0].value == 0.72
    words = ("--set", "market=APAC", "--set", "floor=70%", "--report", "new/folder/r.json")
    assert cli.evaldsl("check", "policy.eval", data, *words).status == 0
    assert cli.evaldsl("verify", "new/folder/r.json").status == 0


def test_a_session_saves_the_include_with_its_values(data, project):
    typed = 'include "policy.eval" { floor = 99% }\ninclude "policy.eval" { floor = 85% }\n'
    assert cli.evaldsl("repl", data, stdin=typed + ":save new.eval\n").status == 0
    assert 'include "policy.eval" { floor = 85% }' in (project / "new.eval").read_text()
    assert cli.evaldsl("check", "new.eval").status == 0


def test_an_include_gives_a_param_that_is_named_like_a_chinese_setting(data):
    cli.write({"中文.eval": "param 阈值 = 95%; param threshold = 1%; require recall >= 阈值"})
    assert judged('include "中文.eval" { 阈值 = 70% }', data)[1] == Fraction(7, 10)


@pytest.mark.parametrize(
    "spec",
    [
        "param latency = 200; require mean(latency) <= latency",
        "let Latency = 200; require quantile(latency / 1000, 95%) <= 1",
        "param 延迟 = 200; require 均值(延迟) <= 延迟",
        "param score = 0.5; require mean(score) >= score",
        "param latency = 200; require recall(weight = latency) >= 50%",
        "param latency = 200; require recall >= 50% for each bins(latency, [600])",
    ],
)
def test_a_number_of_the_spec_cannot_stand_in_for_the_column_that_it_hides(project, spec):
    data = write(
        "data.csv", "truth,prediction,prob,latency,延迟\n1,1,0.1,500,500\n1,0,0.1,900,900\n"
    )
    assert codes(run(spec, data)) == ["ambiguous-column"]


def test_a_param_may_be_summed_or_share_a_name_with_a_column_in_backticks(project):
    data = write("data.csv", "latency\n500\n900\n")
    assert judged("param cost = 3; require sum(cost) <= 7", data) == (6, 7)
    assert judged("param latency = 200; require mean(`latency`) <= latency", data) == (700, 200)
