from datetime import date
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evaldsl as api
from evaldsl.base import clock
from tests import project as cli
from tests.helpers import codes, run, statuses, write

# Recall is 72% in APAC, 90% in EU and 60% in US.
ROWS = (
    "truth,prediction,region,day\n"
    "36× 1,1,APAC,2026-01-05\n14× 1,0,APAC,2026-01-05\n"
    "45× 1,1,EU,2026-02-05\n5× 1,0,EU,2026-02-05\n"
    "30× 1,1,US,2026-02-05\n20× 1,0,US,2026-02-05\n900× 0,0,EU,2026-02-05\n"
)
RULE = 'require "R": recall >= 80% for each region\n'
TERMS = 'until "2027-01-31" because "ML-412"'
WAIVED = f'{RULE}waive "R" {TERMS} while recall >= 50%\n'


@pytest.fixture(autouse=True)
def set_day(monkeypatch):
    def to(day):
        monkeypatch.setattr(clock, "today", lambda: date.fromisoformat(day))

    to("2027-01-01")
    return to


@pytest.fixture
def data(project):
    cli.write({"gate.eval": f'data = "data.csv"\n{WAIVED}'})
    return write("data.csv", ROWS)


@pytest.mark.parametrize(
    ("groups", "apac", "us"),
    [
        ('region == "APAC"', "waived", "fail"),
        ('"apac" == Region', "waived", "fail"),
        ('region != "APAC"', "fail", "waived"),
        ('region in ["US", "APAC"]', "waived", "waived"),
        ('region not in ["US"]', "waived", "fail"),
        ('not (region == "US" or region == "EU")', "waived", "fail"),
        ('region == "US" and region == "APAC"', "fail", "fail"),
        ("region is missing", "fail", "fail"),
    ],
)
def test_it_excuses_only_the_groups_that_it_names(data, groups, apac, us):
    findings = run(f'{RULE}waive "R" for {groups} {TERMS}', data)
    assert statuses(findings) == [apac, "pass", us]
    assert findings.verdict == ("approved" if apac == us == "waived" else "rejected")


@pytest.mark.parametrize(
    ("each", "groups", "expected"),
    [
        ("class", "class == 1", ["waived", "pass"]),
        ("month(day)", 'month( day ) == "2026-01"', ["waived", "fail"]),
        ("truth, region where positives > 0", 'region == "US" and truth == true', None),
    ],
)
def test_any_kind_of_group_can_be_named(data, each, groups, expected):
    spec = f'require "R": recall >= 80% for each {each}\nwaive "R" for {groups} {TERMS}'
    assert statuses(run(spec, data)) == (expected or ["skipped", "fail", "pass", "waived"])


def test_while_is_judged_in_each_group_and_says_why_it_failed(data):
    findings = run(f'{RULE}waive "R"\n  {TERMS}\n  while recall >= 70%', data)
    assert statuses(findings) == ["waived", "pass", "fail"]
    assert "needs recall >= 70% (30/50 = 60%)" in str(findings.models[0].results[2].reason)
    assert codes(findings) == []


@pytest.mark.parametrize("condition", ["FPR <= 5%", "recall >= 70% at 95% confidence"])
def test_a_while_that_is_undefined_or_inconclusive_excuses_nothing(data, condition):
    assert "waived" not in statuses(run(f'{RULE}waive "R" {TERMS} while {condition}', data))


def test_it_excuses_what_is_inconclusive(data):
    rule = 'require "R": recall >= 73% at 95% confidence\n'
    assert statuses(run(rule, data)) == ["inconclusive"]
    waiver = f'waive "R" {TERMS} while recall >= 60% at 95% confidence'
    assert statuses(run(rule + waiver, data)) == ["waived"]


def test_it_never_excuses_what_is_undefined(data):
    findings = run(f'require "R": FPR <= 5% for each region; waive "R" {TERMS}', data)
    assert (findings.verdict, codes(findings)) == ("undecided", ["waiver-unused"])
    assert "undefined" in findings.diagnostics[0].message


def test_it_holds_through_its_last_day(data, set_day):
    set_day("2027-01-31")
    assert run(WAIVED, data).verdict == "approved"
    set_day("2027-02-01")
    findings = run(WAIVED, data)
    assert (findings.verdict, codes(findings)) == ("rejected", ["waiver-expired"])
    assert "waiver-expired" in cli.evaldsl("lint", "gate.eval").err


def test_without_while_it_is_a_caution_that_can_block_or_be_accepted(data):
    spec = f'{RULE}waive "R" {TERMS}\n'
    assert [each.code for each in run(spec, data).cautions] == ["open-waiver"]
    assert run(spec, data, strict=True).verdict == "undecided"
    assert run(WAIVED, data, strict=True).verdict == "approved"
    accept = 'accept "open-waiver" for "R" because "a pilot"'
    assert run(spec + accept, data, strict=True).verdict == "approved"


def test_a_while_on_few_rows_is_a_caution(project):
    data = write("few.csv", "truth,prediction,site\n60× 1,1,a\n40× 1,0,a\n200× 0,0,a\n3× 0,0,b\n")
    findings = run(f'require "R": recall >= 80%; waive "R" {TERMS} while FPR[b] <= 5%', data)
    assert [(each.code, each.requirements) for each in findings.cautions] == [
        ("small-group", ("R",))
    ]


@pytest.mark.parametrize(("region", "said"), [("EU", "not needed"), ("APAK", "has no group")])
def test_one_that_is_not_needed_gets_a_note(data, region, said):
    findings = run(f'{RULE}waive "R" for region == "{region}" {TERMS}', data)
    assert (codes(findings), findings.waivers) == (["waiver-unused"], ())
    assert said in findings.diagnostics[0].message


def test_each_model_has_to_meet_the_while_and_one_that_needs_it_is_enough(project):
    files = [
        write(f"{hits}.csv", f"truth,prediction\n{hits}× 1,1\n{50 - hits}× 1,0\n50× 0,0\n")
        for hits in (45, 36, 20)
    ]
    findings = run(f'require "R": recall >= 80%; waive "R" {TERMS} while recall >= 70%', *files)
    assert (statuses(findings), codes(findings)) == (["pass", "waived", "fail"], [])


def test_a_result_rests_on_the_waiver_that_lasts_longest(data):
    later = 'waive "R" for region == "US" until "2027-06-30" because "later" while recall >= 50%'
    results = run(WAIVED + later, data).models[0].results
    assert [each.waiver and each.waiver.reason for each in results] == ["ML-412", None, "later"]


@given(
    st.lists(st.integers(0, 4), min_size=1, max_size=70), st.sets(st.integers(0, 69), min_size=1)
)
def test_many_groups_fare_as_each_would_alone(hits, named):
    table = {
        "truth": [1] * 4 * len(hits),
        "prediction": [int(row < found) for found in hits for row in range(4)],
        "site": [site for site in range(len(hits)) for _ in range(4)],
    }
    table = {name: [*cells, 0] for name, cells in table.items()}  # both classes occur
    listed = ", ".join(map(str, named))
    spec = 'require "R": recall >= 75% for each site\n'
    spec += f'waive "R" for site in [{listed}] {TERMS} while recall >= 50%'
    assert statuses(run(spec, table)) == [
        "pass" if found >= 3 else "waived" if found == 2 and site in named else "fail"
        for site, found in enumerate(hits)
    ]


@pytest.mark.parametrize(
    ("spec", "code"),
    [
        (f'waive "S" {TERMS}', "unknown-name"),
        (f'{RULE}waive "R" {TERMS}', "duplicate"),
        (f'warn "W": FN <= 1; waive "W" {TERMS}', "unknown-name"),
        (f'waive "R" for day == "2026-01-05" {TERMS}', "unknown-name"),
        (f'require "S": FN <= 1; waive "S" for region == "EU" {TERMS}', "unknown-name"),
        (f'waive "R" for APAC {TERMS}', "type"),
        (f'waive "R" for region == APAC {TERMS}', "type"),
        (f'waive "R" for region > 3 {TERMS}', "type"),
        ('waive "R" because "x"', "syntax"),
        ('waive "R" until "2027-01-31"', "syntax"),
        ('waive "R" until 2027-01-31 because "x"', "syntax"),
        ('waive "R" until "2027-02-30" because "x"', "type"),
        ('waive "R" until "2027" because "x"', "type"),
        ('waive "R" until "2027-01-31" because " "', "type"),
        (f'waive "R" {TERMS} while recall', "type"),
        (f'waive "R" {TERMS} while recall >= 0', "out-of-range"),
        (f'waive "R" {TERMS} while recall[nght] >= 50%', "unknown-slice"),
    ],
)
def test_mistakes(data, spec, code):
    assert codes(run(RULE + spec, data)) == [code]


def test_its_words_are_still_names():
    table = {"truth": [1, 0], "prediction": [1, 0], "until": [1, 2], "while": [1, 1]}
    spec = "let waive = n[until >= 1 and\nwhile == 1]\nrequire (\nwaive >= 2) for each while"
    assert statuses(run(spec, table)) == ["pass"]


@pytest.mark.parametrize("format", ["text", "json", "junit", "markdown", "github", "html"])
def test_every_report_has_the_day_and_the_reason(data, project, format):
    how = ["--report", "r.html"] if format == "html" else ["--format", format]
    outcome = cli.evaldsl("check", "gate.eval", *how)
    text = (project / "r.html").read_text() if format == "html" else outcome.out
    assert outcome.status == 0
    assert "ML-412" in text and "2027-01-31" in text
    assert format == "json" or "with 1 waiver" in text
    assert "::error" not in text


def test_junit_and_pytest_skip_it(data):
    suites = ElementTree.fromstring(cli.evaldsl("check", "gate.eval", "--format", "junit").out)
    assert (suites.get("skipped"), suites.get("failures")) == ("2", "0")
    tests = cli.run_pytest("gate.eval", "-rs")
    assert (tests.status, tests.outcomes) == (0, {"R": "skipped"})
    assert "R: waived until 2027-01-31 because “ML-412”" in tests.out
    cli.write({"gate.eval": f'data = "data.csv"\n{RULE}waive "R" for region == "US" {TERMS}'})
    assert cli.run_pytest("gate.eval").outcomes == {"R": "failed"}


def test_python(data):
    report = api.check(WAIVED, data)
    assert report.approved
    assert [(each.until, each.reason) for each in report.waivers] == [(date(2027, 1, 31), "ML-412")]
    assert [bool(each) for each in report.results] == [False, True, False]


def test_a_session_judges_again_and_saves_it(data, project):
    typed = (
        f'{RULE}waive "R" until "2020-01-01" because "old"\n{WAIVED}:check\n:why\n:save new.eval\n'
    )
    outcome = cli.evaldsl("repl", data, stdin=typed)
    assert outcome.status == 0, outcome.err
    assert "groups that are waived" in outcome.out
    assert (project / "new.eval").read_text().count("waive") == 1
    assert cli.evaldsl("check", "new.eval").status == 0


def test_a_session_says_why_a_new_waiver_does_not_hold(data):
    outcome = cli.evaldsl("repl", data, stdin=f'{RULE}waive "R" {TERMS} while recall >= 75%\n')
    assert outcome.status == 1 and "not waived" in outcome.out


def test_an_approval_ends_with_its_waiver(data, set_day):
    assert cli.evaldsl("check", "gate.eval", "--report", "r.json").status == 0
    set_day("2027-01-31")
    assert cli.evaldsl("verify", "r.json").status == 0
    set_day("2027-02-01")
    outcome = cli.evaldsl("verify", "r.json")
    assert outcome.status == 1
    assert "waiver-expired" in outcome.err and "ML-412" in outcome.err


@pytest.mark.parametrize(("old", "new"), [('"until": "2027', '"until": "2099'), ("waivers", "x")])
def test_editing_the_record_does_not_renew_it(data, project, set_day, old, new):
    cli.evaldsl("check", "gate.eval", "--report", "r.json")
    record = project / "r.json"
    record.write_text(record.read_text().replace(old, new))
    assert cli.evaldsl("verify", "r.json").status == 1
    set_day("2027-02-01")
    assert cli.evaldsl("verify", "r.json").status == 1


def test_an_approval_outlives_a_waiver_that_it_did_not_need(data, set_day):
    cli.write({"gate.eval": f'require "R": recall >= 50%; waive "R" {TERMS}'})
    cli.evaldsl("check", "gate.eval", data, "--report", "r.json")
    set_day("2027-02-01")
    assert cli.evaldsl("verify", "r.json").status == 0


@pytest.mark.parametrize(
    ("head", "metric"), [('correct = "passed"', "accuracy"), ("", "mean(passed)")]
)
def test_groups_are_waived_where_there_are_no_classes(project, head, metric):
    data = write("data.csv", "passed,region\n30× 1,EU\n30× 1,US\n10× 0,US\n")
    spec = f'{head}\nrequire "R": {metric} >= 0.9 for each region\n'
    spec += f'waive "R" for region == "US" {TERMS} while {metric} >= 0.5'
    assert statuses(run(spec, data)) == ["pass", "waived"]


@pytest.mark.parametrize(
    ("groups", "verdict"),
    [
        ('region != "EUR"', "undecided"),
        ('region not in ["EU", "USA"]', "undecided"),
        ('not (region == "Europe")', "undecided"),
        ('region != "eu"', "approved"),
        ('region in ["US", "APAC", "Mars"]', "approved"),
        ('not (region not in ["US", "APAC", "Mars"])', "approved"),
        ("region is not missing", "approved"),
    ],
)
def test_leaving_out_a_group_that_does_not_exist_is_a_caution(data, groups, verdict):
    spec = f'{RULE}waive "R" for {groups} {TERMS} while recall >= 50%\n'
    findings = run(spec, data, strict=True)
    assert findings.verdict == verdict
    assert codes(findings) == ["unknown-value"] * (verdict == "undecided")
    accept = 'accept "unknown-value" for "R" because "it comes later"'
    assert run(spec + accept, data, strict=True).verdict == "approved"


@pytest.mark.parametrize(
    ("required", "proviso", "is_open"),
    [
        ("recall >= 80%", "positives >= 30", True),
        ("recall >= 80%", "majority.accuracy >= 50%", True),
        ("recall >= 80%", "positives >= 30 and FN <= 50", False),
        ("recall >= 80%", "n[prediction == 1] >= 100", False),
        ("recall >= 80%", "candidate.recall >= 50%", False),
        ("n >= 2000", "n >= 1000", False),
    ],
)
def test_a_while_that_does_not_measure_the_model_is_as_good_as_none(
    data, required, proviso, is_open
):
    findings = run(f'require "R": {required}; waive "R" {TERMS} while {proviso}', data)
    assert statuses(findings) == ["waived"]
    assert codes(findings) == ["open-waiver"] * is_open
