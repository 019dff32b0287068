"""Cautions: how they are counted, when they block, and how far an `accept` reaches."""

import json

import pytest

import evaldsl
from evaldsl.render import render
from tests.helpers import codes, run, statuses, write

FEW = {
    "truth": [1] * 11 + [0] * 50,
    "prediction": [1] * 11 + [0] * 50,
    "site": ["a"] * 60 + [None],
}
BLOCK = 'cautions = "block"\n'
ACCEPT = 'accept "small-group" for "R" because "only 11 exist"\n'
RECALL = 'require "R": recall >= 90%\n'
AT_A = 'require "{}": specificity[site == "a"] >= {}%\n'


def cautions(spec, data):
    findings = run(spec, data)
    assert findings.verdict != "error", findings.diagnostics
    return [each.code for each in findings.cautions if each.code != "trivial-model-passes"]


@pytest.mark.parametrize("format", ["text", "markdown", "html", "junit", "github"])
def test_every_headline_counts_them(format):
    findings = run(ACCEPT + RECALL + "require FNR <= 9%; require recall >= 80%", FEW)
    assert "approved, with 2 cautions and 1 accepted caution" in render(findings, format).lower()
    assert "only 11 exist" in render(findings, format)
    assert "with 0" not in render(run("require specificity >= 9%; require F1 > 0", FEW), format)


def test_json_and_python_tell_them_from_notes():
    report = evaldsl.check("let F1 = 1\n" + ACCEPT + RECALL + 'require "M": FNR <= 9%', FEW)
    whole = json.loads(json.dumps(report.to_dict()))
    assert (whole["cautions"], whole["accepted"]) == (1, 1)
    assert [
        (each["severity"], each["caution"], each["accepted"], each["requirements"])
        for each in whole["diagnostics"]
    ] == [
        ("note", True, None, ["M"]),
        ("note", False, "only 11 exist", ["R"]),
        ("note", False, None, []),
    ]
    assert report.cautions + report.accepted == report.diagnostics[:2]
    assert "note[small-group]" in str(report.cautions[0])


@pytest.mark.parametrize(
    ("spec", "plain", "strict"),
    [
        (RECALL, "approved", "undecided"),
        (BLOCK + RECALL, "undecided", "undecided"),
        (BLOCK + ACCEPT + RECALL, "approved", "approved"),
        (BLOCK + ACCEPT + RECALL + "warn FN >= 1", "approved", "rejected"),
        (BLOCK + "require F1 >= 90%; warn recall >= 90%", "approved", "undecided"),
        (BLOCK + 'require F1 >= 90%; show accuracy[site == "a"]', "approved", "approved"),
        (BLOCK + RECALL + "require FN >= 1", "rejected", "rejected"),
    ],
)
def test_what_blocks(spec, plain, strict):
    assert run(spec, FEW).verdict == plain
    assert run(spec, FEW, strict=True).verdict == strict


@pytest.mark.parametrize(
    ("spec", "standing"),
    [
        (ACCEPT + 'let r = recall; require "R": r >= 90%; require "S": r >= 80%', "small-group S"),
        (ACCEPT + 'require "R": recall >= 90% and FN <= 11', "cannot-fail R"),
        (
            'accept "missing-values" for "A" because "x"; require F1 > 0\n'
            + AT_A.format("A", 90)
            + AT_A.format("B", 80),
            "missing-values B",
        ),
        (
            'accept "missing-values" because "x"; require F1 > 0\n' + AT_A.format("A", 90),
            "missing-values A",
        ),
        (
            'exclude prediction == 7; accept "model-picks-rows" for "A" because "x"\n'
            'require "A": F1 > 0',
            "model-picks-rows",
        ),
    ],
)
def test_an_accept_silences_no_more_than_it_names(spec, standing):
    findings = run(BLOCK + spec, FEW)
    assert findings.verdict == "undecided"
    assert [" ".join([each.code, *each.requirements]) for each in findings.cautions] == [standing]


def test_an_accept_that_matches_nothing_is_pointed_out():
    findings = run(BLOCK + ACCEPT + 'require "R": F1 > 0', FEW)
    assert (findings.verdict, codes(findings)) == ("approved", ["accept-unused"])


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ('accept "encoding" because "x"', "unknown-name"),
        ('accept "small-group" because "x"', "missing-setting"),
        ('accept "small-group" for "Q" because "x"', "unknown-name"),
        ('accept "small-group" for "R" because " "', "type"),
        ('accept "small-group" for "R"', "syntax"),
        ('accept "duplicate-id" for "R" because "x"', "type"),
        (ACCEPT + ACCEPT, "duplicate"),
        (ACCEPT + 'warn "R": FN <= 1', "duplicate"),
        ('cautions = "yes"', "type"),
    ],
)
def test_mistakes(line, code):
    assert codes(run(RECALL + line, FEW)) == [code]


def test_the_new_words_stay_names_elsewhere():
    spec = (
        'let accept = 50%; let because = 50%\naccept "small-group"\n  for "R"\n  because "x"\n'
        'require "R": recall >= because\nrequire accuracy >=\n  accept at 95% confidence'
    )
    assert run(BLOCK + spec, FEW).verdict == "approved"
    assert run("let accept = n\naccept > 3", FEW, judging=False).models[0].shown[0].value == 1
    assert codes(run('require recall >= 90%\nbecause "x"', FEW)) == ["syntax"]


def test_a_session_blocks_too():
    session = evaldsl.Session(FEW)
    session.run(BLOCK)
    assert session.run(RECALL).verdict == "undecided"
    session.run(ACCEPT)
    assert session.check().verdict == "approved"


PARTS = "truth,prediction,type\n40× 1,1,crack\n40× 1,1,dent\n900× 0,0,\n"
SCORES = "truth,score,old\n40× 1,0.95,1\n200× 1,0.2,1\n300× 0,0.1,1\n"
CAMERAS = "truth,prediction,cam\n30× 1,1,a\n30× 0,0,a\n25× 1,0,b\n25× 1,0,c\n"
PETS = "truth,prediction\n40× cat,cat\n40× dog,dog\n"
BIRD = 'classes = ["cat", "dog", "bird"]; '
TASKS = "task,passed\n40× a,true\n20× a,\n"


@pytest.mark.parametrize(
    ("spec", "text", "expected"),
    [
        ('require FNR[type == "crack"] <= 5%', PARTS, None),
        ('require precision[type == "crack"] >= 5%', PARTS, None),
        ('require min(recall for each type)[type != "dent"] >= 5%', PARTS, None),
        ('require FNR[type == "crack"] <= 5%', PARTS + "1,0,\n", "missing-values"),
        ('require F1 > 0; require accuracy[type == "crack"] >= 5%', PARTS, "missing-values"),
        ("require FNR <= 5% for each type where positives > 0", PARTS, None),
        ("require recall >= 90% for each cam where n >= 30", CAMERAS, "mostly-skipped"),
        ("require min(recall for each cam where n >= 30) >= 90%", CAMERAS, "mostly-skipped"),
        ("require accuracy >= 90% for each cam where n >= 30", CAMERAS, None),
        ("require recall >= 9% for each class where positives < 50", CAMERAS, "mostly-skipped"),
        ("require recall >= 9% for each class where positives > 50", CAMERAS, None),
        (BIRD + "require macro_F1 >= 90%", PETS, "absent-class"),
        (BIRD + "require balanced_accuracy >= 90%", PETS + "cat,bird\n", "absent-class"),
        (BIRD + "require macro_F1 >= 60%", PETS + "cat,bird\n", None),
        (BIRD + "require accuracy >= 90%; show macro_F1", PETS, None),
        ("threshold = 0.5; require recall[score >= 0.9] >= 90%", SCORES, "model-picks-rows"),
        ("threshold = 0.5; require precision[score >= 0.9] >= 90%", SCORES, None),
        (
            "threshold = 0.5; require recall >= 90% for each prediction in [1]",
            SCORES,
            "model-picks-rows",
        ),
        ("threshold = 0.5; require precision >= 9% for each prediction in [1]", SCORES, None),
        ("threshold = 0.5; require recall[old >= 0.9] >= 9%", SCORES, None),
        ("exclude passed is missing; require share(passed) >= 90%", TASKS, "model-picks-rows"),
        ("require share(passed)[passed is not missing] >= 90%", TASKS, "model-picks-rows"),
        ("exclude passed is missing; require n >= 9; show share(passed)", TASKS, None),
    ],
)
def test_cautions_of_a_requirement(tmp_path, spec, text, expected):
    assert cautions(spec, write(tmp_path / "p.csv", text)) == ([expected] if expected else [])


def test_skipped_rows_are_counted_over_many_groups():
    cam = [f"c{at // 2}" for at in range(200)] + ["main"] * 40
    findings = run("require mean(x) >= 1 for each cam where n > 2", {"cam": cam, "x": [1] * 240})
    assert "skips 200 of the 240 rows" in findings.cautions[0].message


@pytest.mark.parametrize(
    ("condition", "way_out"),
    [
        ("FNR <= 5%", "where positives > 0"),
        ("FN <= 1", "where positives > 0"),
        ('recall("1")[truth != 2] >= 5%', 'where positives("1")[truth != 2] > 0'),
        ("FNR <= 5% and FP <= 1000", None),  # it would skip the false alarms too
        ("F1 >= 5%", None),
    ],
)
def test_the_way_out_of_a_group_without_positives(tmp_path, condition, way_out):
    data, spec = write(tmp_path / "p.csv", PARTS), f"require {condition} for each type "
    hints = {str(r.margin) for r in run(spec, data).models[0].results if r.status == "undefined"}
    assert hints == {f"to skip such groups, use `{way_out}`" if way_out else "None"}
    if way_out:
        assert statuses(run(spec + way_out, data)) == ["pass", "pass", "skipped"]
