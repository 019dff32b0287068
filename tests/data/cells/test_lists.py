import json

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaldsl.base.labels import clean_label
from evaldsl.data.cells.lists import joined, lists_of
from tests.data.reading import BAD, look, scan


def rows_of(lists, field=""):
    codes, values = lists.labels(field)
    items = [values[code] for code in codes]
    return [
        BAD if bad else None if missing else items[start:end]
        for start, end, missing, bad in zip(
            lists.offsets[:-1], lists.offsets[1:], lists.missing, lists.bad, strict=True
        )
    ]


def parse(*cells):
    return lists_of(pa.array(cells), frozenset())


def read_lists(data, field=""):
    def job(source):
        at = source.columns.index("x")
        return joined(scan(source, {at: "lists"}, lambda frame: frame.lists(at)))

    return rows_of(look(data, job), field)


@pytest.mark.parametrize(
    ("cell", "items"),
    [
        ('["a", "b, c"]', ["a", "b, c"]),
        ("""["it's", 'say "no"', 'a\\'"b']""", ["it's", 'say "no"', "a'\"b"]),
        ('["\\u732b", "\\ud83d\\ude00", "a\\\\"]', ["猫", "😀", "a\\"]),
        ("['a' 'b'\n 'c']", ["a", "b", "c"]),
        ("[ 1.5 nan -2e-3]", ["1.5", None, "-2e-3"]),
        ("[np.int64(1), np.str_('a')]", ["1", "a"]),
        ("array([1, 2], dtype=int8)", ["1", "2"]),
        ("(1,)", ["1"]),
        ("{'a', 'b'}", ["a", "b"]),
        ("set()", []),
        ("[cat, dog]", ["cat", "dog"]),
        ("[None, 'None']", [None, "None"]),
        (" [] ", []),
        ("", None),
        (None, None),
        ("nan", None),
        *[
            (cell, BAD)
            for cell in (
                "cat", "7", "[1, 2", "[1, 2)", "[1,, 2]", "[1] [2]", "['a]", "[1 2 ... 9]", "'",
                "[New York]", "[0,5 0,5]", "[{'a': 1, 'a': 2}]", "{'a': 1, 'b'}", "[" * 5000,
            )
        ],
    ],
    ids=lambda value: ascii(value)[:30],
)  # fmt: skip
def test_a_printed_list_is_read_whatever_its_neighbours(cell, items):
    assert rows_of(parse("['x']", cell, '["y"]')) == [["x"], items, ["y"]]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.text("a猫 '\"\\,:[]{}\n\x07", max_size=4), max_size=3), min_size=1))
def test_json_and_python_give_back_what_was_printed(rows):
    expected = [[clean_label(item) or None for item in row] for row in rows]
    for printed in (json.dumps, repr):
        assert rows_of(parse(*map(printed, rows))) == expected


@pytest.mark.parametrize("printed", [json.dumps, repr, lambda cell: cell])
def test_objects_and_inner_lists_have_fields(printed):
    objects = parse(printed([{"type": "PER", "end": 2}, {"end": 5}]), printed([]))
    assert rows_of(objects, "type") == [["PER", None], []]
    assert objects.numbers("end").values.tolist() == [2, 5]
    inner = parse(printed([[0, 2], [4]]), printed([[7, 9]]))
    assert rows_of(inner, "1") == [["2", None], ["9"]]


def test_a_mapping_has_keys_and_values():
    stored = pa.array([[], None, [("a", 1), ("b", 2)]], pa.map_(pa.string(), pa.int8()))[1:]
    for lists in (lists_of(stored, frozenset()), parse("", "{'a': 1, 'b': 2}")):
        assert rows_of(lists, "key") == [None, ["a", "b"]]
        assert lists.numbers("value").values.tolist() == [1, 2]


def test_rows_are_taken_and_found_by_their_items():
    lists = parse("[1, 2]", "[]", "oops", "[3]")
    assert rows_of(lists.take(np.array([3, 2, 0]))) == [["3"], BAD, ["1", "2"]]
    assert lists.any(lists.numbers().values > 2).tolist() == [False, False, False, True]
    assert (lists.owners.tolist(), lists.places.tolist()) == ([0, 0, 3], [0, 1, 0])


def test_every_tool_and_format_gives_the_same_lists(tmp_path):
    rows = [["a", "b c"], [], None, ["猫"]]
    table = pa.table({"id": range(4), "x": rows})
    pandas, polars = pd.DataFrame({"id": range(4), "x": rows}), pl.from_arrow(table)
    pandas.to_csv(tmp_path / "pandas.csv")
    table.to_pandas().to_csv(tmp_path / "numpy.csv")
    pandas.to_json(tmp_path / "pandas.json", orient="records")
    polars.write_ndjson(tmp_path / "polars.jsonl")
    polars.write_parquet(tmp_path / "polars.parquet")
    polars.write_ipc(tmp_path / "polars.arrow")
    duckdb.from_arrow(table).write_parquet(str(tmp_path / "duckdb.parquet"))
    for data in (*tmp_path.iterdir(), table, pandas, polars, {"x": rows}):
        assert read_lists(data) == rows, data
    assert read_lists({"x": np.eye(2)}) == [["1", "0"], ["0", "1"]]


CELLS = ['[{"a": 1, "b": "x"}]', '[{"b": null}]', "[1, 2]", "[[3, 'y']]", "[]", "", None, "[1", "x"]


@given(st.lists(st.sampled_from(CELLS), max_size=8), st.sampled_from([1, 10, 30]))
def test_cells_parsed_in_runs_are_as_if_parsed_at_once(cells, size):
    def seen():
        lists = lists_of(pa.array(cells, pa.string()), frozenset())
        fields = {name: items.to_pylist() for name, items in lists.fields.items()}
        return fields, lists.offsets.tolist(), lists.missing.tolist(), lists.bad.tolist()

    at_once = seen()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("evaldsl.data.cells.list_text._RUN_BYTES", size)
        assert seen() == at_once


def test_some_rows_of_a_json_list_are_the_text_that_they_are_among_all(save):
    path = save('{"t": [1.10, 2]}\n\n{"t": null}\n{"t": [3e0]}\n{"t": []}\n', "p.jsonl")

    def texts(frame):
        return frame.text(0, [2, 1, 0]), frame.all_text(0).to_pylist()

    found = look(path, lambda source: scan(source, {0: "text"}, texts))
    assert found == [(["[3e0]", None, "[1.10, 2]"], ["[1.10, 2]", "", "[3e0]", "[]"])]
