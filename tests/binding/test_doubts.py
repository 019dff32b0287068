"""Both sides of each doubt about labels and columns."""

import pytest

from evaldsl.binding.spellings import misspelt
from tests.helpers import codes, run, shown, write

PAIRS = "truth,prediction\n40× NG,NG\n100× OK,OK\n"
GATE = 'positive = "NG"; require FNR <= 1%'


@pytest.fixture
def judged(tmp_path):
    return lambda spec, rows, **more: run(spec, write(tmp_path / "p.csv", rows), **more)


def cautions(findings):
    assert findings.verdict != "error", findings.diagnostics
    return {each.code for each in findings.diagnostics if each.caution}


@pytest.mark.parametrize(
    "label", ["NG（划伤）", "ng (dent)", "NG[2]", "NG|dirt", "dirt; NG", "脏污、NG", "NG(a)/dirt"]
)
def test_a_decorated_positive_is_no_negative(judged, label):
    rows = f"{PAIRS}10× {label},OK\n"
    for spec in (GATE, 'require recall("NG") > 0.9', 'require FN < 1 for each class in ["NG"]'):
        assert codes(judged(spec, rows)) == ["labels-differ"]
    assert judged(f'classes = ["NG", "OK", "{label}"]; {GATE}', rows).verdict == "approved"
    assert judged(GATE, f"{rows}{label},{label}\n").verdict == "approved"
    assert judged('positive = "NG"; require accuracy > 0.9', rows).verdict == "approved"


def test_so_it_is_beside_a_score(judged):
    rows = "truth,score\n40× NG,0.9\n40× OK,0.1\n10× NG（划伤）,0.05\n"
    assert codes(judged('positive = "NG"; require AUC >= 0.7', rows)) == ["labels-differ"]


@pytest.mark.parametrize("label", ["non-NG", "OK (not NG)", "NGO", "-100", "不合格"])
def test_any_other_label_that_is_never_predicted_is_a_caution(judged, label):
    rows = f"{PAIRS}10× {label},OK\n"
    assert cautions(judged(GATE, rows)) == {"never-predicted"}
    assert not cautions(judged(f'exclude truth == "{label}"; {GATE}', rows))
    assert not cautions(judged(GATE, f"{rows}40× third,third\n"))
    assert not cautions(judged('require accuracy >= 0.9; show recall("NG")', rows))


@pytest.mark.parametrize(("label", "found"), [("-100", {"never-predicted"}), ("dog", set())])
def test_beside_a_score_only_a_placeholder_is(judged, label, found):
    rows = f"truth,score\n40× NG,0.9\n40× OK,0.1\n40× {label},0.2\n"
    assert cautions(judged('positive = "NG"; require AUC >= 0.9', rows)) == found


@pytest.mark.parametrize(
    ("spec", "rows"),
    [
        ("require accuracy > 0.9", "truth,prediction\n??,??\n????,????\n"),
        ("require accuracy > 0.9", "truth,prediction\n甲,?\n乙,?\n"),
        ("require accuracy > 0.9 for each site", "truth,prediction,site\n1,1,??\n0,0,??\n"),
        ('require errors[site == "北京"] < 1', "truth,prediction,site\n1,1,??\n0,0,??\n"),
    ],
)
def test_text_that_a_pipe_lost(judged, spec, rows):
    assert "bad-file" in codes(judged(spec, rows))


def test_some_question_marks_are_a_value(judged):
    rows = "truth,prediction,site\n40× 1,1,?\n40× 0,0,north\n"
    assert judged("require accuracy > 0.9 for each site", rows).verdict == "approved"


@pytest.mark.parametrize("odd", ["line\xa01", "line\u30001", "li\u200bne 1", "\u202aline 1"])
@pytest.mark.parametrize("others", [0, 400])
def test_what_cannot_be_seen_makes_no_group(odd, others):
    data = {"site": ["line 1", odd, *map(str, range(others))]}
    groups, named = shown('n for each site; n[site == "line 1"]', data)
    assert (len(groups), named) == (1 + others, 2)


def test_nor_a_class(judged):
    assert judged(GATE, PAIRS + "N\u200bG,OK\n").verdict == "rejected"


def scored(header="Churn,Label,Score", times=25, more=""):
    rows = ("1,1,0.9", "1,0,0.2", "0,0,0.1", "0,1,0.6")
    return f"{header}\n" + "".join(f"{times}× {row}\n" for row in rows) + more


@pytest.mark.parametrize(
    ("settings", "rows", "doubted"),
    [
        ("", scored(), True),
        ('truth = "Label";', scored(), False),
        ("", scored(times=24), False),
        ("", scored(more="1,1,0.4\n"), False),
        ("", scored(more="2,1,0.9\n"), False),
        ("", scored("Churn,truth,Score"), False),
        ("", "copy,label,score\n60× 1,1,0.9\n60× 0,0,0.1\n", False),
    ],
)
def test_too_good(judged, settings, rows, doubted):
    assert ("too-good" in cautions(judged(f"{settings} require AUC >= 0.9", rows))) == doubted


@pytest.mark.parametrize(
    ("spec", "rows", "doubted"),
    [
        ("", "truth,prediction,Freq\na,a,5\na,b,9\nb,b,1\n", True),
        ('count = "freq";', "truth,prediction,freq\na,a,5\na,b,9\nb,b,1\n", False),
        ("show mean(freq);", "truth,prediction,freq\na,a,5\na,b,9\nb,b,1\n", False),
        ("", "truth,prediction,freq\na,a,5\na,a,9\nb,b,1\n", False),
        ("", "truth,prediction,freq\na,a,0.5\na,b,9\nb,b,1\n", False),
        ("", "truth,prediction,count\na,a,1\na,b,1\nb,b,1\n", False),
        ("", "id,truth,prediction,count\n1,a,a,5\n2,a,b,9\n3,b,b,1\n", False),
    ],
)
def test_count_ignored(judged, spec, rows, doubted):
    found = cautions(judged(f"{spec} require accuracy >= 0.5", rows))
    assert ("count-ignored" in found) == doubted


@pytest.mark.parametrize(
    "pair",
    [
        *("unsfae/unsafe", "timout/timeout", "time out/time_out", "fail/failed", "refuzal/refusal"),
        *("timeout/Timeout: 30 s", "超时/已超时", "cam 1/cam1", "error/errors"),
    ],
)
def test_slips(pair):
    text, label = pair.split("/")
    assert misspelt(text, [label, "other"]) == label


@pytest.mark.parametrize(
    "pair",
    [
        *("unsafe/safe", "不合格/合格", "atypical/typical", "cam12/cam13", "line_a/line_b", "-1/1"),
        *("高风险/低风险", "夜班/白班", "A+/A", "error/no error", "female/male", "1.5/15"),
        *("三号生产线/二号生产线", "timeout/fine", "cat/car", "v1/v11"),
    ],
)
def test_other_words(pair):
    text, label = pair.split("/")
    assert misspelt(text, [label]) is None and misspelt(label, [text]) is None


@pytest.mark.parametrize(
    ("held", "asked", "doubted"),
    [("false", "yes", True), ("是", "no", True), ("no", "yes", False), ("no", "maybe", False)],
)
def test_yes_and_no_in_other_words(judged, held, asked, doubted):
    findings = judged(f'require share(flag == "{asked}") <= 1%', f"flag,k\n40× {held},1\n")
    assert "unknown-value" in codes(findings)
    assert ("unknown-value" in cautions(findings)) == doubted


def test_the_close_spelling_may_come_late(judged):
    rows = "error,k\n9000× none,1\ntime-out,1\n"
    findings = judged('require n[error == "timeout"] <= 0', rows, partition_bytes=1 << 12)
    assert "unknown-value" in cautions(findings)


def test_a_baseline_that_is_the_candidate(tmp_path):
    path = write(tmp_path / "p.csv", "id,truth,prediction,old\na,1,1,0\nb,0,0,0\n")
    for braces, rule, doubted in [
        ("", "accuracy >= old.accuracy", True),
        ('{ id = "id" }', "accuracy >= old.accuracy", True),
        ('{ prediction = "old" }', "accuracy >= old.accuracy", False),
        ("", "accuracy >= 0.9", False),
    ]:
        findings = run(f'model old = "{path}" {braces}; require {rule}', path)
        assert ("same-model" in cautions(findings)) == doubted
