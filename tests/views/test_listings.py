import json
from fractions import Fraction

import numpy as np
import pytest

from evaldsl.render import render
from evaldsl.render.terminal import finished, width_of
from evaldsl.render.text_shown import shown_lines
from tests.helpers import codes, in_english, run, shown, write

REMARK = "镜头有油污，图像模糊，已通知设备科更换并重新标定"
SCORED = {"id": [*"ABCDEF"], "truth": [1, 1, 1, 0, 0, 0], "score": [0.9, 0.4, 0.2, 0.7, 0.3, 0.1]}
WIDE = {
    "id": ["A", "B"],
    "truth": [1, 0],
    "prediction": [0, 1],
    **{f"sensor_{at}": [at + 0.25, at + 0.5] for at in range(120)},
}


def table(spec, *data, **options):
    findings = run(spec, *data, judging=False, **options)
    assert findings.verdict is None, findings.diagnostics
    return findings.models[0].shown[0]


def text(spec, data, width=80):
    lines = finished(shown_lines([table(spec, data)], width), colour=False)
    assert max(map(width_of, lines.splitlines())) <= width
    return lines


def ids(spec, data, **options):
    return [row[1] for row in shown(spec, data, **options)[0]]


@pytest.mark.parametrize("name", ["备注", "x"])
def test_peoples_words_come_before_numbers(name):
    data = dict(list(WIDE.items())[:40]) | {name: [REMARK, None]}
    assert REMARK[:9] in text("mistakes", data) and "重新标定" in text("mistakes", data)
    for format in ("html", "markdown"):
        assert REMARK in render(run("mistakes", data, judging=False), format)


@pytest.mark.parametrize("width", [40, 80])
def test_columns_that_are_asked_for_are_never_hidden(width):
    names = [f"sensor_{at}" for at in range(100, 120)]
    spec = f"mistakes(with = [{', '.join(names)}])"
    assert in_english(table(spec, WIDE)).columns == ("line", "id", "truth", "prediction", *names)
    pages = [render(run(spec, WIDE, judging=False), format) for format in ("html", "markdown")]
    for page in (text(spec, WIDE, width), *pages):
        assert all(f"{at}.25" in page for at in range(100, 120)) and "not shown" not in page


def test_with_names_a_missing_column():
    assert codes(run("rows(with = [sensr_1])", WIDE, judging=False)) == ["missing-column"]


@pytest.mark.parametrize(
    ("view", "wanted"),
    [
        ("rows(FP, threshold = 0.25)", "DE"),
        ("mistakes(threshold = 0.25)", "CDE"),
        ("rows(FN, threshold = 0.1)", ""),
    ],
)
def test_rows_at_another_threshold(view, wanted):
    assert "".join(sorted(ids(f"threshold = 0.5; {view}", SCORED))) == wanted


def test_any_rows_show_the_prediction_at_a_threshold():
    assert [row[3] for row in shown("rows(threshold = 0.35)", SCORED)[0]] == [*"110100"]


def test_a_threshold_that_cannot_apply_is_refused():
    measured = {"truth": [1.5, 2.5], "prediction": [1.5, 4.5]}
    for spec, data in [
        ("rows(FP(top = 2), threshold = 0.3)", SCORED),
        ("mistakes(threshold = 0.3)", measured),
        ("suspect_labels", measured),
    ]:
        assert codes(run(spec, data, judging=False)) == ["type"]


def test_one_class_against_the_rest():
    data = {"truth": [*"aaabbcc"], "prediction": [*"abbbcca"]}
    assert shown('confusion("b")', data) == [[("b", 1, 1), ("not b", 2, 3)]]
    assert "TP1FN1" in (lines := text('confusion("b")', data).replace(" ", ""))
    assert "FP2TN3" in lines and "TP" not in text("confusion", data)
    assert shown("confusion for each class", data)[1] == [("b", 1, 1), ("not b", 2, 3)]


def test_cells_are_named_by_the_positive_class_and_not_by_their_place():
    data = {"truth": [*"aaab"], "prediction": [*"aabb"]}
    assert "TP" not in text("confusion", data)
    assert "aTN2FP1" in text('classes=["a","b"]; positive="b"; confusion', data).replace(" ", "")


def test_rates_carry_their_counts_and_small_groups_are_marked():
    data = {"truth": [1] * 59, "prediction": [0] + [1] * 58, "site": ["x"] * 30 + ["y"] * 29}
    lines = text("accuracy, n for each site", data)
    assert "(29/30) " in lines and "(29/29)*" in lines and "fewer than 30" in lines
    assert "*" not in text('accuracy for each site in ["x"]', data)
    report = json.loads(render(run("accuracy for each site", data, judging=False), "json"))
    (found,) = report["models"][0]["shown"]
    assert found["rows"][1] == ["y", 1] and found["counts"][1] == [None, [29, 29]]
    crowded = text("accuracy, recall, precision, FNR for each site", data, width=50)
    assert "not shown" not in crowded and "%*" in crowded


def test_arithmetic_needs_no_data():
    assert shown("let f = 2 * 0.5 / 1.5; f, 1 + 1") == [Fraction(2, 3), 2]
    assert codes(run("1 + 1, n", judging=False)) == ["missing-setting"]


def noisy(seed, classes, share, rows=600):
    random = np.random.default_rng(seed)
    truth = random.integers(classes, size=rows)
    odds = np.exp(random.normal(size=(rows, classes)) + 4 * np.eye(classes)[truth])
    changed = random.random(rows) < share
    given = np.where(changed, (truth + random.integers(1, classes, rows)) % classes, truth)
    return given, odds / odds.sum(axis=1, keepdims=True), changed


def suspects_by_loops(given, scores):
    classes = range(scores.shape[1])
    means = [scores[given == label, label].mean() for label in classes]
    found = set()
    for label in classes:
        rows = np.flatnonzero(given == label)
        reached = [[at for at in classes if scores[row, at] >= means[at]] for row in rows]
        sure = [
            max(each, key=scores[row].__getitem__)
            for row, each in zip(rows, reached, strict=True)
            if each
        ]
        wrong = round(len(rows) * np.mean(np.array(sure) != label))
        worst = sorted(rows, key=lambda row: scores[row, label] - scores[row].max())[:wrong]
        found |= {row for row in worst if scores[row].argmax() != label}
    return found


@pytest.mark.parametrize("classes", [2, 5])
def test_suspect_labels_find_planted_noise(classes):
    given, scores, changed = noisy(classes, classes, 0.1)
    data = {"id": np.arange(600), "truth": given, "site": np.arange(600) % 2}
    data |= {f"p_{at}": scores[:, at] for at in range(classes)}
    spec = 'scores = "p_{class}"; suspect_labels(limit = 600)'
    (rows,) = shown(spec, data)
    listed = [int(row[1]) for row in rows]
    assert set(listed) == suspects_by_loops(given, scores)
    assert [int(row[3]) for row in rows] == scores[listed].argmax(axis=1).tolist()
    assert changed[listed].mean() > 0.9 and changed[listed].sum() > 0.8 * changed.sum()
    groups = shown(f"{spec} for each site", data)
    assert sorted(row for group in groups for row in group) == sorted(rows)


def test_suspect_labels_are_quiet_on_sound_data():
    data = {"truth": [1, 0] * 20, "score": [0.7, 0.1] * 20}
    assert in_english(table("suspect_labels", data)).remarks == (
        "The scores cast doubt on no label.",
    )


def test_suspect_labels_count_what_a_line_stands_for():
    data = {"id": [*"ABCD"], "truth": [1, 0, 0, 0], "score": [0.9, 0.1, 0.95, 0.6]}
    assert ids('count = "k"; suspect_labels', data | {"k": [50, 50, 3, 2]}) == ["C"]


@pytest.fixture
def training(project):
    lines = (f"T{at},{at % 2},Old,{at},{1 + at % 2 * 2},note {at}\n" for at in range(20))
    write("train.csv", "id,truth,device,heat,machine,text\n" + "".join(lines))


def test_unfamiliar(training):
    data = {
        "id": ["T1", "b", "c", "d", "e"],
        "truth": [1, 1, 0, 0, 2],
        "prediction": [1, 0, 1, 0, 2],
        "device": ["old", "fisheye", None, "old", "old"],
        "heat": [0, 19, 19.5, -1, None],
        "machine": [1, 3, 1, 2, 1],
        "text": [*"vwxyz"],
    }
    found = in_english(table('unfamiliar("train.csv")', data))
    assert found.rows == (
        ("device", "(missing) and fisheye", 2, 1, 0),
        ("heat", "outside 0 to 19", 2, Fraction(1, 2), Fraction(1, 3)),
        ("truth", "2", 1, 0, Fraction(1, 2)),
        ("machine", "2", 1, 0, Fraction(1, 2)),
    )
    assert '1 id is in both files: "T1"' in found.remarks[1] and "text" in found.remarks[2]
    assert shown('unfamiliar("train.csv")[heat < 0] for each device', data)[1][0][2] == 1
    assert "train.csv" in run('unfamiliar("train.csv")', data, judging=False).files


def test_familiar_rows_are_quiet(training):
    data = {"id": [*"ab"], "truth": [1, 0], "prediction": [0, 0], "heat": [0, 19]}
    found = in_english(table('unfamiliar("train.csv")', data))
    assert not found.rows and found.remarks[-1] == "No id is in both files."


def test_unfamiliar_in_a_regression(project):
    write("train.csv", "device\nold\n")
    data = {"truth": [1.5, 2.5], "prediction": [2.0, 5.5], "device": ["old", "new"]}
    assert shown('unfamiliar("train.csv")', data) == [[("device", "new", 1, 3, 0.5)]]


def test_a_training_file_that_is_of_no_use(project):
    write("other.csv", "a,b\n1,2\n")
    wanted = {'"other.csv"': "missing-column", '"no.csv"': "file-not-found", "train": "type"}
    for file, code in wanted.items():
        spec = f"threshold = 0.5; unfamiliar({file})"
        assert codes(run(spec, SCORED, judging=False)) == [code]
