"""The rows behind each kind of result."""

import dataclasses

import pytest

from evaldsl.metrics import BUILT_IN, declared_in, retrieval, sets
from evaldsl.session import Workspace

METRICS, VIEWS = BUILT_IN.metrics, BUILT_IN.views
ROWS = [
    ("a", 1, 1, 0.9, 1, "x", 10),
    ("b", 1, 0, 0.4, 1, "x", 20),
    ("c", 0, 0, 0.3, 1, "x", 30),
    ("d", 1, 0, 0.1, 0, "y", 40),
    ("e", 0, 1, 0.7, 0, "y", 50),
    ("f", 0, 0, 0.2, 0, None, 60),
]
OF_SETS = [(row[0], f"{row[1]}|2", f"2|{row[2]}", *row[3:]) for row in ROWS]
OF_QUERIES = [
    (row[0], int(at % 2 == 0), *row[2:5], "xyz"[at // 2], 1) for at, row in enumerate(ROWS)
]
NAMES = ("id", "truth", "prediction", "score", "old", "site", "cost")
ARGUMENTS = {
    "share": "(cost > 10)", "sum": "(cost)", "mean": "(cost)", "quantile": "(cost, 50%)",
    "Fbeta": "(beta = 2)", "confused": "(1, 0)", "top_k_accuracy": "(k = 1)", "rows": "(FN)",
    "median": "(cost)", "min": "(cost)", "max": "(cost)", "std": "(cost)", "pass_at": "(k = 1)",
    **dict.fromkeys(["precision_at", "recall_at", "hit_rate", "judged"], "(k = 1)"),
    "error_quantile": "(50%)", "within": "(0.5)", "broke": "(old)", "fixed": "(old)",
    "agreement": "(old)",
}  # fmt: skip
NEEDS = {"quadratic_kappa": "classes = [0, 1]", "pass_at": 'subject = "cost"'}


def asked(text, rows=ROWS, registry=BUILT_IN, head=None):
    workspace = Workspace(registry=registry)
    workspace.start([dict(zip(NAMES, row, strict=True)) for row in rows])
    workspace.run('query = "site"' if rows is OF_QUERIES else 'model old { prediction = "old" }')
    if head:
        workspace.run(head)
    if rows is OF_SETS:
        workspace.run('multilabel = "|"')
    return workspace.why(workspace.run(text))


def rows_for(name):
    if METRICS.get(name) in declared_in(sets):
        return OF_SETS
    if METRICS.get(name) in declared_in(retrieval):
        return OF_QUERIES
    of_numbers = name == "residuals" or (name in METRICS and METRICS[name].reads == "numbers")
    return [(row[0], row[3] + 1, *row[2:]) for row in ROWS] if of_numbers else ROWS


def ids(found):
    return " ".join(
        "".join(row[table.columns.index("id")] for row in table.rows) for table in found.tables
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("require recall >= 90%", "db"),
        ("require recall[x] >= 90%", "b"),
        ("require 90% <= precision", "e"),
        ("require TP >= 3", "db"),
        ("TP", "a"),
        ("recall(0)", "e"),
        ("recall(threshold = 0.35)", "d"),
        ("require accuracy >= 90%", "deb"),
        ("require recall >= old.recall", "db"),
        ("old.recall", "d"),
        ("require broke(old) <= 0", "eb"),
        ("let loss = 10 * FN + FP; require loss <= 1", "db e"),
        ("require FN <= 2 and FP <= 0", "e"),
        ("require FP <= 0; require FN <= 2", "e"),
        ("require accuracy >= 90% for each site", "de"),
        ("require overall(accuracy) <= accuracy for each site where n > 1", "de"),
        ("require n >= 2 for each site", "f"),
        ("require recall >= 50% for each class", "db"),
        ("require accuracy >= 90% for each bins(cost, [35])", "de"),
        ("require min(accuracy for each site) >= 50%", "de"),
        ("require gap(error_rate for each site) <= 5%", "de"),
        ("n, accuracy for each site", "de"),
        ("require share(cost > 20) >= 90%", "ab"),
        ("require share(cost > 40) <= 10%", "ef"),
        ("require mean(cost)[x] <= 1", "cba"),
        ("require 30 <= mean(cost)[x] <= 90", "abc"),
        ("log_loss[y]", "de"),
        ("exclude cost > 50; excluded", "f"),
        ("confusion[x]", "b"),
        ("judge candidate, old; require FP[x] <= 0", "c"),
    ],
)
def test_the_rows(text, expected):
    assert ids(asked(text)) == expected


@pytest.mark.parametrize("text", ["require recall >= 99%", "FN", "confusion"])
def test_it_begins_with_what_the_wrong_rows_share(text):
    rows = [
        (f"r{at}", 1, int(at >= 8), 0.5, 1, "x" if at < 10 else "y", 1) for at in range(100)
    ] + ROWS[2:3]
    (remark,) = asked(text, rows).remarks
    assert str(remark).startswith("8 of the 8")
    assert 'have site == "x"' in str(remark)


def test_a_ranking_starts_with_the_most_misplaced():
    assert ids(asked("AUC")).startswith("de")


@pytest.mark.parametrize(
    "text",
    [
        "require recall[cost > 99] >= 50%",
        "1 + 1",
        "roc",
        "require FN <= 1 for each site where n > 9",
    ],
)
def test_it_says_why_there_are_none(text):
    found = asked(text)
    assert found.remarks
    assert not found.tables


@pytest.mark.parametrize("name", [*METRICS, *sorted(VIEWS.keys() - {"explanation", "unfamiliar"})])
def test_every_metric_and_view_has_an_answer(name):
    found = asked(name + ARGUMENTS.get(name, ""), rows_for(name), head=NEEDS.get(name))
    assert found.tables if name in METRICS else found.tables or found.remarks


@pytest.mark.parametrize("name", METRICS)
def test_a_metric_under_another_name_has_the_same_rows(name):
    registry = BUILT_IN.extended(dataclasses.replace(METRICS[name], name="twin", aliases=()))
    floor = "1" if METRICS[name].unit == "count" else "90%"
    own, twin = (
        asked(
            f"require {each}{ARGUMENTS.get(name, '')} >= {floor}",
            rows_for(name),
            registry,
            NEEDS.get(name),
        )
        for each in (name, "twin")
    )
    assert own.tables
    assert [each.rows for each in twin.tables] == [each.rows for each in own.tables]
