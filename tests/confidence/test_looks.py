import pytest
from scipy import stats

from evaldsl.checker.overrides import Overrides
from tests.helpers import codes, run, statuses, write

AT = "at 95% confidence"
GATE = f"require accuracy >= 90% {AT}"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows(right, wrong=0, name="p.csv"):
    return write(name, f"truth,prediction\n1,1\n{right - 1}× 0,0\n{wrong}× 0,1\n")


def scored(name="p.csv", shift=0):
    lines = (f"{at % 2},{(at + shift + at % 2 * 500) / 2000},{at % 7}\n" for at in range(600))
    return write(name, "truth,score,x\n" + "".join(lines))


def first(findings):
    assert findings.verdict != "error", findings.diagnostics
    return findings.models[0].results[0]


@pytest.mark.parametrize(
    "claim",
    [
        "recall >= 50%",
        "F1 >= 0.5",
        "MCC >= 0.5",
        "AUC >= 0.9",
        "median(score) <= 0.3",
        "accuracy >= majority.accuracy",
        "mean(score, range = [0, 1]) <= 0.3",
    ],
)
def test_attempts_divide_alpha_for_every_method(claim):
    spec = f"threshold = 0.28; require {claim}"
    shared = first(run(f"attempts = 10; {spec} {AT}", scored())).confidence
    assert shared.bounds == first(run(f"{spec} at 99.5% confidence", scored())).confidence.bounds
    assert "allowing for 10 attempts" in str(shared.method)


def test_attempts_widen_what_is_shown():
    findings = run(f"attempts = 5; show accuracy {AT}", rows(90, 10), judging=False)
    expected = stats.binomtest(90, 100).proportion_ci(0.99)
    assert findings.models[0].shown[0].confidence.bounds == pytest.approx(tuple(expected))


def test_attempts_apply_to_holm():
    spec = f"{GATE}; require accuracy >= 1% {AT}"
    data = rows(82, 18)  # p = 0.010, and 0.020 after Holm
    assert statuses(run(f"attempts = 2; {spec}", data)) == ["fail", "pass"]
    assert statuses(run(f"attempts = 4; {spec}", data)) == ["inconclusive", "pass"]
    assert statuses(run(f"attempts = 4; {GATE}", data)) == ["fail"]


def test_attempts_apply_to_subjects():
    spec = 'threshold = 0.28; subject = "x"; require recall >= 50%'
    shared = first(run(f"attempts = 10; {spec} {AT}", scored())).confidence
    assert shared.bounds == first(run(f"{spec} at 99.5% confidence", scored())).confidence.bounds


@pytest.mark.parametrize("constraint", ["recall >= 90%", "precision >= 50%"])
def test_attempts_apply_to_a_threshold(constraint):
    scored("v.csv", shift=1)
    aim = "specificity" if "recall" in constraint else "recall - FPR / 9"

    def chosen(settings, level):
        choice = f'maximize {aim} on "v.csv" such that {constraint} at {level} confidence'
        findings = run(f"{settings}\nthreshold = {choice}\nrequire n > 0", scored())
        return findings.models[0].threshold

    assert chosen("attempts = 1000", "95%") == chosen("", "99.995%")
    if "recall" in constraint:
        assert chosen("attempts = 1000", "95%") < chosen("", "95%")


def test_several_models_need_attempts():
    files = [rows(90, name=name) for name in ("a.csv", "b.csv", "c.csv")]
    assert "best-of-many" in codes(run(GATE, *files))
    assert codes(run(f"attempts = 2; {GATE}", *files)) == ["out-of-range"]
    assert "best-of-many" not in codes(run(f"attempts = 3; {GATE}", *files))
    assert "best-of-many" not in codes(run(GATE, files[0]))
    assert "best-of-many" not in codes(run("require accuracy >= 90%", *files))
    judged = f'model a = "a.csv"; model b = "b.csv"; judge a, b; {GATE}'
    assert codes(run(f"attempts = 1; {judged}", files[2])) == ["out-of-range"]


@pytest.mark.parametrize(
    "setting", ["attempts = 0", "attempts = 2.5", 'attempts = "3"', "attempts = n", "anytime = yes"]
)
def test_a_wrong_value_is_refused(setting):
    assert codes(run(f"{setting}; {GATE}", rows(50))) == ["type"]


@pytest.mark.parametrize("values", [{"attempts": "30"}, {"anytime": "true"}])
def test_the_caller_may_set_them(values):
    assert statuses(run(GATE, rows(40))) == ["pass"]
    assert statuses(run(GATE, rows(40), given=Overrides(values))) == ["inconclusive"]


@pytest.mark.parametrize("claim", ["accuracy >= 90%", "error_rate <= 10%", "9 <= 10 * accuracy"])
def test_anytime_takes_43_flawless_rows(claim):
    spec = f"anytime = true; require {claim} {AT}"
    short = first(run(spec, rows(42)))
    assert short.status == "inconclusive"
    assert "at best 1 more row" in str(short.margin)
    assert "fresh sample of 43 rows" in str(short.margin)
    assert statuses(run(spec, rows(43))) == ["pass"]
    assert statuses(run(spec, rows(50, 50))) == ["fail"]
    assert statuses(run(spec.replace("true", "false"), rows(29))) == ["pass"]


@pytest.mark.parametrize(
    "spec",
    [
        f"require F1 >= 0.5 {AT}",
        f"require AUC >= 0.5 {AT}",
        f"require median(x) <= 5 {AT}",
        f"require recall >= precision {AT}",
        f"require majority.accuracy >= 40% {AT}",
        f"require min(recall for each x) >= 40% {AT}",
        f"require n > 0; show MCC {AT}",
        f'subject = "x"; {GATE}',
        f'weight = "x"; {GATE}',
    ],
)
def test_anytime_refuses_what_it_does_not_cover(spec):
    findings = run(f"anytime = true; threshold = 0.3; {spec}", scored())
    assert codes(findings) == ["no-confidence"]
    assert "attempts" in str(findings.diagnostics[0].fix)


def test_anytime_refuses_a_constraint_with_confidence():
    choice = f'maximize precision on "v.csv" such that recall >= 90% {AT}'
    assert codes(run(f"anytime = true; threshold = {choice}; {GATE}", scored())) == [
        "no-confidence"
    ]


def test_anytime_refuses_an_item_seen_again():
    data = write("p.csv", "id,passed\n" + "".join(f"9× q{at},true\n" for at in range(9)))
    spec = f"anytime = true; require share(passed) >= 90% {AT}"
    assert codes(run(spec, data)) == ["no-confidence"]
