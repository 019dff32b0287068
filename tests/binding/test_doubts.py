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
    assert bool(cautions(judged(GATE, f"{rows}40× third,third\n"))) == (label == "-100")
    assert not cautions(judged('require accuracy >= 0.9; show recall("NG")', rows))


@pytest.mark.parametrize(
    ("positive", "strays", "classes"),
    [
        ("NG", ["-100", "/", "待复判", "NG?", "NG-划伤", "疑似NG", "NG2"], ["dog", "非NG", "NGO"]),
        ("spam", ["sapm", "probably spam", "[spam]"], ["spam-free", "not a spam", "non-spam"]),
        ("缺陷", ["严重缺陷", "缺陷。", "缺陷A"], ["无缺陷", "划伤"]),
        ("1", ["1?", "1 - edge", "-1", "yes"], ["1.5", "11", "2", "1-2"]),
        ("A", ["A?"], ["A+", "A-", "B"]),
    ],
)
def test_among_many_classes_only_a_placeholder_or_a_variant_is(judged, positive, strays, classes):
    spec = f'positive = "{positive}"; require FNR <= 1%'
    for label in strays + classes:
        scored = f"truth,score\n40× {positive},0.9\n40× OK,0.1\n9× {label},0.2\n"
        many = f"truth,prediction\n40× {positive},{positive}\n40× OK,OK\n9× x,x\n9× {label},OK\n"
        found = [cautions(judged(f"threshold = 0.5; {spec}", scored)), cautions(judged(spec, many))]
        assert found == [{"never-predicted"} if label in strays else set()] * 2, label


@pytest.mark.parametrize(("label", "found"), [("NG.", {"unseen-prediction"}), ("rust", set())])
def test_a_false_alarm_in_another_spelling(judged, label, found):
    rows = f"{PAIRS}40× dent,dent\n10× OK,{label}\n"
    assert cautions(judged('positive = "NG"; require precision >= 99%', rows)) == found


@pytest.mark.parametrize("filler", ["/", "—", "-100", "未检"])
def test_a_filler_in_both_columns_is_no_right_answer(judged, filler):
    rows, spec = f"{PAIRS}20× NG,OK\n900× {filler},{filler}\n", "require accuracy >= 95%"
    assert cautions(judged(spec, rows)) == {"looks-missing"}
    assert judged(f'exclude truth in ["{filler}"]; {spec}', rows).verdict == "rejected"
    assert not cautions(judged(spec, f"{rows}40× +,+\n"))
    assert not cautions(judged(f'classes = ["NG", "OK", "{filler}"]; {spec}', rows))


@pytest.mark.parametrize("name", ["count(1)", "count_star()", "计数项:编号", "Count of id"])
def test_counts_as_other_tools_name_them(judged, name):
    rows = f"truth,prediction,{name}\na,a,1\na,b,200\nb,a,300\nb,b,2\n"
    assert "count-ignored" in cautions(judged("require accuracy >= 50%", rows))


@pytest.mark.parametrize("free_text", [0, 5000])
@pytest.mark.parametrize(
    ("cell", "is_doubted"),
    [("Unsafe.", True), ("unsafe。", True), ("unsafe!!", True), ("unsafe.png", False)],
)
def test_a_value_that_ends_as_a_sentence(judged, free_text, cell, is_doubted):
    rows = f"verdict,ms\n40× safe,1\nunsafe,1\n3× {cell},1\n"
    rows += "".join(f"skipped {at},1\n" for at in range(free_text))
    found = judged('require n[verdict == "unsafe"] <= 1', rows)
    assert [each.code for each in found.cautions] == ["remarked-value"] * is_doubted


@pytest.mark.parametrize("free_text", [0, 5000])
def test_a_remark_after_a_value(judged, free_text):
    rows = "status,ms\n40× done,1\ntimeout,1\n3× Timeout: 30 s,1\n2× timeouts,1\n"
    rows += "".join(f"done at 9:{at},1\n" for at in range(free_text))
    for spec in ('require n[status == "timeout"] <= 1', "require n[timeout] <= 1"):
        [said] = judged(spec, rows).cautions
        assert (said.code, said.message[:6]) == ("remarked-value", "3 rows")
    for spec in (
        'require n[status in ["timeout", "timeout: 30 s"]] == 4',
        'require n[status == "done"] == 40; show n[status == "timeout"]',
        'require n[timeout] <= 1; require n[status == "timeout: 30 s"] <= 3',
        'require "T": n[timeout] <= 1; accept "remarked-value" for "T" because "they were retried"',
    ):
        assert judged(f'cautions = "block"; {spec}', rows).verdict == "approved", spec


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
        ("warn mean(freq) > 1;", "truth,prediction,freq\na,a,5\na,b,9\nb,b,1\n", False),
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
