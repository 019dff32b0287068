"""Completion, highlighting and the toolbar, as plain functions."""

import dataclasses

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldsl.metrics import BUILT_IN
from evaldsl.render.terminal import width_of
from evaldsl.repl.completion import complete
from evaldsl.repl.help import help_lines
from evaldsl.repl.highlighting import highlighted
from evaldsl.repl.toolbar import toolbar
from evaldsl.repl.vocabulary import Vocabulary
from evaldsl.session.draft import Draft
from evaldsl.session.survey import Column, Survey
from evaldsl.session.workspace import State, Workspace

KNOWN = Vocabulary(
    columns=(
        Column("y_true", "truth", "text", ("正常", "需要检查")),
        Column("光照", "", "text", ("夜间", "白天")),
        Column("camera", "", "text", ("Cam 1", "east", 'say "hi"', "\x1b[2Jwipe")),
        Column("site", "", "text", ("east", "west")),
        Column("age group", "", "numbers", ("1", "2")),
    ),
    classes=(("需要检查", 20), ("正常", 80)),
    values=(("cost", "let cost = FN"),),
    slices=(("elderly", "slice elderly = site == '\x1b[2J'"),),
    models=(("baseline", 'model baseline = "old.csv"'),),
)


def test_a_value_that_starts_with_a_digit_gets_its_quotes():
    known = Vocabulary(columns=(Column("线", "", "text", ("3号线", "30", "4号线")),))
    for head in ("recall[", "recall[线 == ", "recall[线 in ["):
        for typed in ("3", "3号", "3号线"):
            (found,) = complete(head + typed, known)
            assert (found.text, found.replaces) == ('"3号线"', len(typed))
    assert not complete("require FN <= 3", known)


def test_contains_takes_the_values_of_its_column():
    assert [each.text for each in complete('n[truth contains "需', KNOWN)] == ['"需要检查"']


@pytest.mark.parametrize("score", ["score", "bm25"])
def test_the_roles_of_a_ranking_are_columns_of_its_file(score):
    table = {"qid": [1, 1, 2, 2], score: [1, 2, 3, 4], "ltr": [4, 3, 2, 1], "label": [0, 1, 1, 0]}
    workspace = Workspace()
    workspace.start(table)
    workspace.run('query = "qid"')
    known = Vocabulary.of(workspace.survey(), workspace.draft)
    assert [each.text for each in complete('score = "', known)] == [f'"{it}"' for it in table]
    assert not complete("MRR[lt", known)


def completed(text):
    return [text[: len(text) - each.replaces] + each.text for each in complete(text, KNOWN)]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("req", "require "),
        ("REC", "recall"),
        ("n; posit", "n; positives"),
        ("thres", "threshold = "),
        ("召", "召回率"),
        ("weak", "weak_spots"),
        ("require cos", "require cost"),
        ('require "Few": FN', 'require "Few": FN'),
        ("require recall >= bas", "require recall >= baseline."),
        ("baseline.rec", "baseline.recall"),
        ("recall[", "recall[elderly"),
        ("recall[夜", "recall[夜间"),
        ("recall【光", "recall【光照"),
        ("recall[cam", "recall[camera"),
        ('recall["Ca', 'recall["Cam 1"'),
        ("recall[eas", 'recall[camera == "east"'),
        ("recall[age", "recall[`age group`"),
        ("recall[`a", "recall[`age group`"),
        ("recall[`age group` == ", "recall[`age group` == 1"),
        ("recall[光照 == ", 'recall[光照 == "夜间"'),
        ("recall[光照 ＝ “白", 'recall[光照 ＝ "白天"'),
        ('recall[camera != "say', 'recall[camera != "say ""hi"""'),
        ('recall[site not in ["east", w', 'recall[site not in ["east", "west"'),
        ("recall[truth == 正", 'recall[truth == "正常"'),
        ("recall[site is ", "recall[site is missing"),
        ("recall[west a", "recall[west and "),
        ("recall[west and\n  eld", "recall[west and\n  elderly"),
        ("recall(", 'recall("需要检查"'),
        ("mistakes(with = [site, cam", "mistakes(with = [site, camera"),
        ("recall(thr", "recall(threshold = "),
        ("FN(weight = ag", "FN(weight = `age group`"),
        ('confused("正常", 需', 'confused("正常", "需要检查"'),
        ("broke(", "broke(baseline"),
        ("rows(fn", "rows(FN"),
        ("share(wes", "share(west"),
        ("mean(sit", "mean(site"),
        ("recall f", "recall for each "),
        ("recall\nfor e", "recall\nfor each "),
        ("recall for each si", "recall for each site"),
        ("recall for each site, 光", "recall for each site, 光照"),
        ("recall for each site w", "recall for each site where "),
        ("recall for each site where posi", "recall for each site where positives"),
        ("recall for each class in [正", 'recall for each class in ["正常"'),
        ("gap(recall for each ca", "gap(recall for each camera"),
        ("require recall >= 90% at 99% ", "require recall >= 90% at 99% confidence"),
        ("slice s = si", "slice s = site"),
        ("exclude site == w", 'exclude site == "west"'),
        ("positive = 检", 'positive = "需要检查"'),
        ("truth = ", 'truth = "y_true"'),
        ("case = k", 'case = "keep"'),
        ("judge bas", "judge baseline"),
        ("model m = any(bas", "model m = any(baseline"),
        ('labels = "a" { colu', 'labels = "a" { columns = '),
        ("model m { pre", "model m { prediction = "),
        ('model m { prediction = "si', 'model m { prediction = "site"'),
        ('model m = "au', 'model m = "audit.csv"'),
        ("threshold = max", "threshold = maximize "),
        ('threshold = maximize F1 on "au', 'threshold = maximize F1 on "audit.csv"'),
        ("data = 检", 'data = "检查.csv"'),
        (":lo", ":load "),
        (":load 检", ":load 检查.csv"),
        (":help weak", ":help weak_spots"),
    ],
)
def test_the_first_suggestion(text, first):
    assert completed(text)[0] == first


@pytest.mark.parametrize("text", ["# rec", "let rec", "require FN <= 3", ":quit a", ":read au"])
def test_nothing_fits(text):
    assert not completed(text)


def test_only_what_fits_the_place():
    assert "require confusion" not in completed("require conf")
    assert "recall[recall" not in completed("recall[rec")
    assert not completed("model m { posi")
    assert not completed('labels = "a" { thresh')


def test_a_waiver_is_completed_clause_by_clause():
    known = KNOWN._replace(titles=(("Few misses", "FN <= 3"),))
    steps = [
        ('waive "Fe', '"Few misses"'),
        ('waive "R" f', "for "),
        ('waive "R" for camera == "a" u', "until "),
        ('waive "R" until "2027-01-31" ', "because "),
        ('waive "R" until "2027-01-31" because "x" ', "while "),
        ('waive "R" until "2027-01-31" because "x" while recal', "recall"),
    ]
    assert [complete(text, known)[0].text for text, _ in steps] == [first for _, first in steps]


def test_metrics_come_with_their_help():
    assert "positives" in complete("recal", KNOWN)[0].help


def test_a_metric_of_the_session_is_completed_highlighted_and_explained():
    twin = dataclasses.replace(BUILT_IN.metrics["share"], name="portion", aliases=())
    known = KNOWN._replace(registry=BUILT_IN.extended(twin))
    assert complete("porti", known)[0].text == "portion("
    assert complete("portion(wes", known)[0].text == "west"
    assert highlighted("portion", known.registry) == [("metric", "portion")]
    assert "portion(passed)" in help_lines("portion", 80, known.registry)[0]
    assert highlighted("portion", BUILT_IN) == [("", "portion")]


def test_paths_go_into_folders(folder):
    (folder / "my specs").mkdir()
    (folder / "my specs/gate.eval").touch()
    assert completed(":read my") == [":read my specs/"]
    assert completed(":read my specs/") == [":read my specs/gate.eval"]
    assert completed('include "my') == ['include "my specs/']


PARTS = [
    *"[](){};,=\"'`#\n :.“夜",
    "for each ",
    "model ",
    "recall",
    "threshold = ",
    "in ",
    "camera",
]


@given(st.lists(st.sampled_from(PARTS) | st.text(max_size=2), max_size=10).map("".join))
def test_any_text_is_safe(text):
    for end in range(len(text) + 1):
        for each in complete(text[:end], KNOWN):
            assert each.replaces <= end
            assert "\x1b" not in each.text + each.help
    for line in text.split("\n"):
        assert "".join(part for _, part in highlighted(line, BUILT_IN)) == line


def test_highlighting():
    styles = {
        text: style for style, text in highlighted('require recall[n == "x"] > 9% # why', BUILT_IN)
    }
    assert [styles[each] for each in ("require", "recall", "n", '"x"', "9%", "# why")] == [
        "keyword", "metric", "", "string", "number", "comment",
    ]  # fmt: skip


@pytest.mark.parametrize("width", [30, 60, 200])
def test_the_toolbar_fits_and_stays_text(width):
    survey = Survey("很长的名字" * 9, rows=5, classes=(("a", 1),), positive="\x1b[2J")
    text = "".join(part for _, part in toolbar(survey, State(Draft()), width))
    assert width_of(text) <= width
    assert "\x1b" not in text
    assert "no requirements" in text
