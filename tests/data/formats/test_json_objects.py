import gzip
import json

import pandas as pd
import pytest

from tests.data.reading import lines_of, look, read
from tests.helpers import codes, run, shown, statuses, write

TABLE = pd.DataFrame({"truth": ["a", "b", "b"], "prediction": ["a", "b", "a"], "x": [1, 2, 3]})
ROWS = TABLE.to_dict("records")


def saved(tmp_path, value, name="p.json"):
    return write(tmp_path / name, json.dumps(value, indent=1))


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
def test_every_layout_of_pandas_is_the_same_table(orient, indent, tmp_path):
    TABLE.to_json(path := tmp_path / "p.json", orient=orient, indent=indent)
    assert shown("n, correct, sum(x)", path) == [3, 2, 6]


@pytest.mark.parametrize(
    "value",
    [
        TABLE.to_dict("list"),
        {"model": "m", **TABLE.to_dict("list")},
        {"run": "r7", "classes": ["a", "b"], "results": {"outputs": ROWS}},
        {"outputs": ROWS, "warnings": []},
    ],
)
def test_one_table_is_found_by_itself(value, tmp_path):
    assert shown("n, correct", saved(tmp_path, value)) == [3, 2]


def test_of_several_lists_the_hint_names_each(tmp_path):
    path = saved(tmp_path, {"run": 1, "r": {"prompts": [{"raw": "a"}], "results": ROWS}})
    (problem,) = run("require n > 0", path).diagnostics
    assert problem.code == "missing-setting" and 'records = "r.results"' in str(problem.fix)
    assert shown('records = "r.results"; n, correct', path) == [3, 2]
    assert codes(run('records = "r.result"; require n > 0', path)) == ["missing-setting"]


def test_records_may_name_a_table_by_columns(tmp_path):
    path = saved(tmp_path, {"run": 1, "test": TABLE.to_dict("list")})
    assert shown('records = "test"; correct', path) == [2]


def test_the_spec_says_whether_the_object_is_the_row(tmp_path):
    path = saved(tmp_path, {"x": 10, "per_class": ROWS, "folds": {"mean": 4}})
    assert shown("n, sum(x), mean(folds.mean)", path) == [1, 10, 4]
    assert shown("n, correct", path) == [3, 2]


def test_wrapped_rows_keep_their_lines(tmp_path):
    text = '{"名": "甲",\r\n"rows": [\r\n{"a": "猫"},\r\n\r\n{"a": 2}],\n"z": 1}'
    (path := tmp_path / "p.json").write_bytes(text.encode("utf-16"))
    assert (read(path), look(path, lines_of)) == ({"a": ["猫", "2"]}, [3, 5])


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('{"truth": [1, 0], "prediction": [1]}', "bad-file"),
        ('{"truth": {"0": 1, "1": 0}, "prediction": {"0": 1}}', "bad-file"),
        ('{"columns": ["a", "b"], "data": [[1, 2], [1]]}', "bad-row"),
        ('{"rows": [{"a": 1}, null, {"a": 2}]}', "bad-row"),
        ('{"rows": [{"a": 1}, {"a": 2}', "bad-row"),
        ('{"rows": [{"a": 1}], "rows": [{"a": 2}]}', "bad-row"),
        ('[{"a": 1}][{"a": 2}]', "bad-row"),
    ],
)
def test_no_row_of_a_broken_table_is_dropped(text, code, tmp_path):
    assert codes(run("require n > 0", write(tmp_path / "p.json", text))) == [code]


@pytest.mark.parametrize("early", [{}, {"error": None}, {"error": ""}])
@pytest.mark.parametrize("late", ["timeout", {"code": 500}])
def test_a_field_is_there_however_late_and_whatever_it_holds(early, late, tmp_path):
    rows = [{"truth": 1, "prediction": 1} | early] * 3000 + [{"truth": 1, "error": late}]
    (path := tmp_path / "p.jsonl.gz").write_bytes(
        gzip.compress("\n".join(map(json.dumps, rows)).encode())
    )
    for data in (path, rows):
        assert shown("n[error is not missing]", data, partition_bytes=1 << 14) == [1]


def test_an_object_that_a_late_row_lacks_is_a_column(tmp_path):
    path = write(tmp_path / "p.jsonl", '20000× {"a": 1, "reply": {"text": "x"}}\n{"a": 1}\n')
    assert statuses(run("require n[reply is missing] <= 0", path)) == ["fail"]


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("p.json", {"truth": ["a"], "scores": {"a": 0.9, "b": 0.1}}),
        ("p.jsonl", {"truth": ["a"], "scores": {"a": 0.9, "b": 0.1}}),
        ("p.jsonl", {"truth": ["a"], "prediction": ["a", "b"]}),
        ("p.jsonl", {"truth": ["a", "b"], "prediction": ["b", "a"], "id": 7}),
        ("p.ndjson", {"truth": ["a", "b"], "prediction": ["b", "a"], "about": {"site": "x"}}),
    ],
)
def test_a_lone_row_may_hold_lists(name, row, tmp_path):
    path = write(tmp_path / name, json.dumps(row))
    spec = 'multilabel = true; classes = ["a", "b"]; require positives("a") == 1; require n == 1'
    assert statuses(run(spec, path)) == ["pass"] * 2


def test_the_list_in_a_part_of_one_row_is_not_taken_for_its_rows(tmp_path):
    steps = [{"truth": 1, "score": 0.9}] * 2
    write(tmp_path / "0.jsonl", '2× {"truth": 0, "score": 0.1, "steps": []}\n')
    write(tmp_path / "1.jsonl", json.dumps({"truth": 1, "score": 0.1, "steps": steps}))
    assert shown("n, recall(threshold = 0.5)", tmp_path) == [3, 0]


@pytest.mark.parametrize("orient", ["columns", "split", "table"])
def test_a_bare_table_is_one_under_any_name(orient, tmp_path):
    TABLE.to_json(path := tmp_path / "p.jsonl", orient=orient)
    assert shown("n, correct", path) == [3, 2]
