import json

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.special import expit, softmax
from sklearn import metrics

from evaldsl.checker.overrides import Overrides
from tests.helpers import codes, run, shown, write

RANDOM = np.random.default_rng(3)
NAMES = ["dog", "cat", "猫"]
TRUTH = RANDOM.integers(0, 3, 60)
LOGITS = RANDOM.normal(size=(60, 3)) + np.eye(3)[TRUTH]
SCORES = softmax(LOGITS, axis=1)
LABELS = [NAMES[at] for at in TRUTH]
ASKED = "accuracy, log_loss, macro_AUC"
EXPECTED = pytest.approx(
    [
        metrics.accuracy_score(TRUTH, SCORES.argmax(axis=1)),
        metrics.log_loss(TRUTH, SCORES),
        metrics.roc_auc_score(TRUTH, SCORES, multi_class="ovr"),
    ]
)
ORDER = 'classes = ["dog", "cat", "猫"]; '


def ranked(row):
    return [{"label": NAMES[at], "score": float(row[at])} for at in np.argsort(-row)]


SHAPES = {
    "numbers": (ORDER, SCORES.tolist()),
    "objects": ("", list(map(ranked, SCORES))),
    "mapping": ("", [dict(zip(NAMES, row, strict=True)) for row in SCORES.tolist()]),
}
WRITERS = {
    "pandas.csv": lambda table, path: pd.DataFrame(table).to_csv(path),
    "pandas.parquet": lambda table, path: pd.DataFrame(table).to_parquet(path),
    "polars.jsonl": lambda table, path: pl.DataFrame(table).write_ndjson(path),
    "polars.arrow": lambda table, path: pl.DataFrame(table).write_ipc(path),
    "duckdb.csv": lambda table, path: duckdb.from_arrow(pa.table(table)).write_csv(path),
    "memory": None,
}


def lines(tmp_path, *outputs, truth="ab"):
    rows = ({"truth": truth[at % 2], "o": output} for at, output in enumerate(outputs))
    return write(tmp_path / "p.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_from_every_tool_agrees_with_scikit_learn(shape, writer, tmp_path):
    settings, cells = SHAPES[shape]
    data = {"truth": LABELS, "output": cells}
    if WRITERS[writer]:
        WRITERS[writer](data, data := str(tmp_path / writer))
    assert shown(f'{settings}scores = "output"; {ASKED}', data, partition_bytes=700) == EXPECTED


def test_a_matrix_in_python_is_for_the_classes_from_0():
    assert shown(f'scores = "y_proba"; {ASKED}', {"truth": TRUTH, "y_proba": SCORES}) == EXPECTED


def test_logits_are_turned_only_when_asked():
    table = {"truth": TRUTH, "z": LOGITS} | {f"z_{at}": LOGITS[:, at] for at in range(3)}
    for name in ("z", "z_{class}"):
        assert shown(f'scores = softmax("{name}"); {ASKED}', table) == EXPECTED
        assert "not-probability" in codes(run(f'scores = "{name}"; require log_loss < 9', table))
    assert shown(ASKED, table, given=Overrides({"scores": "softmax(z)"})) == EXPECTED


def test_softmax_takes_in_a_class_that_is_never_true():
    table = {"truth": ["a", "b"], "z_a": [0.5, 0.5], "z_b": [0.5, 0.5], "z_c": [0.5, 0.5]}
    assert shown('scores = softmax("z_{class}"); log_loss', table) == pytest.approx([np.log(3)])


def test_the_sigmoid_is_the_score_in_metrics_thresholds_and_slices():
    truth, logit = TRUTH == 0, LOGITS[:, 0]
    spec = 'score = sigmoid("z"); threshold = 0.5; log_loss, alerts, n[score > 0.7], n[z > 0.7]'
    expected = [metrics.log_loss(truth, expit(logit)), sum(logit >= 0)]
    expected += [sum(expit(logit) > 0.7), sum(logit > 0.7)]
    assert shown(spec, {"truth": truth, "z": logit}) == pytest.approx(expected)


def test_spark_vectors_may_be_dense_or_sparse(tmp_path):
    vectors = [
        {"type": 1, "size": None, "indices": None, "values": [0.5, 0.25, 0.25]},
        {"type": 0, "size": 3, "indices": [1, 2], "values": [0.2, 0.8]},
    ]
    pq.write_table(pa.table({"label": [0.0, 2.0], "probability": vectors}), tmp_path / "p.parquet")
    found = shown('scores = "probability"; accuracy, log_loss', tmp_path / "p.parquet")
    assert found == pytest.approx([1, -np.log(0.5 * 0.8) / 2])


def test_a_model_in_another_file_has_its_own_scores(tmp_path):
    ids = np.arange(60)
    theirs = pd.DataFrame({"id": ids, "z": LOGITS.tolist()})[::-1]
    theirs.to_csv(path := tmp_path / "old.csv")
    spec = f'scores = "p"; model old = "{path}" {{ scores = softmax("z") }}; '
    spec += 'model new { scores = "p" }; model both = average(old, new); '
    spec += "old.accuracy, old.log_loss, both.macro_AUC"
    assert shown(spec, {"id": ids, "truth": TRUTH, "p": SCORES}, partition_bytes=300) == EXPECTED


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        ([0.5], "bad-number"),
        ([0.2, 0.3, 0.5], "bad-number"),
        ([], "bad-number"),
        ([0.5, "x"], "bad-number"),
        ("timeout", "bad-number"),
        ([0.5, None], "missing-value"),
        (None, "missing-value"),
    ],
)
def test_a_row_without_all_its_scores_is_named(cell, code, tmp_path):
    data = lines(tmp_path, [0.9, 0.1], [0.2, 0.8], cell, [0.3, 0.7], truth=(0, 1))
    (problem,) = run('scores = "o"; require accuracy > 0', data).diagnostics
    assert (problem.code, problem.line) == (code, 3)


def test_a_column_of_logits_is_blamed_once():
    findings = run('scores = "z"; require log_loss < 9', {"truth": TRUTH, "z": LOGITS})
    assert sum("is no probability" in str(each.cause) for each in findings.diagnostics) == 1


def test_relabel_reaches_the_classes_in_a_cell(tmp_path):
    data = lines(
        tmp_path, [["LABEL_1", 0.2], ["LABEL_0", 0.8]], [["LABEL_1", 0.7], ["LABEL_0", 0.3]]
    )
    spec = 'scores = "o"; relabel "LABEL_0" as "a"; relabel "LABEL_1" as "b"; accuracy'
    assert shown(spec, data) == [1]


def test_rows_without_scores_can_be_excluded(tmp_path):
    data = lines(tmp_path, [0.9, 0.1], [0.2, 0.8], None, truth=(0, 1))
    assert shown('scores = "o"; exclude score is missing; accuracy, excluded', data) == [1, 1]


@pytest.mark.parametrize(
    ("settings", "cells", "code"),
    [
        ("", [[0.9, 0.1]] * 2, "missing-setting"),
        ("", [[{"label": "a", "score": 0.9}]] * 2, "missing-column"),
        ("", [[["x", 0.9], ["y", 0.1]]] * 2, "labels-differ"),
        ("", [[["a", 0.9], ["b", 0.1]], [["a", 0.9], ["a", 0.1]]], "bad-number"),
        ("", [[["a", 0.9], ["b", 0.1]], [["a", 0.9], ["c", 0.1]]], "bad-number"),
        ("", [[["a", 0.9], ["b", 0.1]], [0.9, 0.1]], "bad-number"),
        ('classes = ["a", "b"];', [[["a", 0.8], ["b", 0.1], ["c", 0.1]]] * 2, "unknown-class"),
        ('classes = ["a", "b"];', [[0.8, 0.1, 0.1]] * 2, "bad-number"),
    ],
)
def test_no_score_goes_to_a_class_by_a_guess(settings, cells, code, tmp_path):
    spec = f'{settings} scores = "o"; require accuracy > 0'
    assert codes(run(spec, lines(tmp_path, *cells))) == [code]


@pytest.mark.parametrize(
    "line", ['score = softmax("z")', 'truth = sigmoid("z")', 'scores = softmax(sigmoid("z"))']
)
def test_logits_are_only_for_scores(line):
    assert codes(run(f"{line}; require n > 0", {"z": [1]})) == ["type"]


@pytest.mark.parametrize(
    "header",
    [
        "y,prob_a,prob_b",
        "y,y_proba_a,y_proba_b",
        "y,y_probabilities_a,y_probabilities_b",
        "y,x,y_proba",
    ],
)
def test_usual_names_are_found(header, tmp_path):
    data = write(tmp_path / "p.csv", f"{header}\na,0.9,0.1\nb,0.2,0.8\n")
    assert shown('positive = "b"; AUC', data) == [1]
