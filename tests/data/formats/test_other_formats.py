import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evaldsl.base.diagnostics import DataError
from evaldsl.data import problems
from evaldsl.data.formats import jsonfile
from tests.data.reading import cells, lines_of, look, read, scan
from tests.data.writers import Style, Table, write

NESTED = [{"a": 1, "m": {"x": "u", "y": {"z": 0.5}}}, {"a": 2, "m": None}]
FLAT = {"a": ["1", "2"], "m.x": ["u", None], "m.y.z": ["0.5", None]}


def refusal(data, size=1 << 22, **options):
    with pytest.raises(DataError) as caught:
        read(data, size=size, **options)
    return caught.value.diagnostics[0]


def test_nested_fields_are_dotted_columns(save, tmp_path, size):
    pq.write_table(pa.Table.from_pylist(NESTED), tmp_path / "p.parquet")
    for data in (
        save("\n".join(map(json.dumps, NESTED)), "lines"),
        save(json.dumps(NESTED, indent=1), "array"),
        save("\n".join(json.dumps(row, indent=1) for row in NESTED), "objects"),
        tmp_path / "p.parquet",
        NESTED,
        pa.Table.from_pylist(NESTED),
        pl.DataFrame(NESTED),
        pd.DataFrame(NESTED),
    ):
        found = read(data, size=size)
        # Where it is untyped, an object that some rows lack is a column too.
        assert {name: found[name] for name in found.keys() - {"m", "m.y"}} == FLAT


@pytest.mark.parametrize("compression", [None, "gz", "bz2", "zst"])
@pytest.mark.parametrize("name", ["csv", "jsonl", "json", "parquet", "arrow", "arrows", "xlsx"])
def test_every_format_is_known_by_its_content(tmp_path, name, compression):
    table = Table(["a", "b"], [["1", "x"], ["2", None]])
    path = write(table, Style(name, compression=compression), tmp_path).rename(tmp_path / "p.dat")
    assert read(path) == {"a": ["1", "2"], "b": ["x", None]}


def test_a_json_field_may_change_type(save, size):
    values = ["1", "1.0", '"1"', "true", "1.10", "NaN", "null", "12345678901234567890123", "[1]"]
    labels = ["1", "1", "1", "true", "1.10", None, None, "12345678901234567890123", "[1]"]
    for count in (2, 8, 9):
        path = save("".join(f'{{"a": {value}, "b": "\\"{{"}}\n' for value in values[:count]))
        assert read(path, size=size) == {"a": labels[:count], "b": ['"{'] * count}


def test_a_json_field_may_first_appear_in_the_last_row(save, monkeypatch):
    monkeypatch.setattr(jsonfile, "_SURVEYED_BYTES", 0)
    found = read(save('{"a": 1}\n' * 9000 + '{"a": 2, "late": "x"}\n'), size=20_000)
    assert found["late"] == [None] * 9000 + ["x"]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('{"a": 1}\n\n{"a": 2\n{"a": 3}\n', 3),
        ('{"a": 1}\nnull\n', 2),
        ('{"a": 1}\n{"a": tru}\n', 2),
        ('{"a": 1}\n{"a": 1, "a": 2}\n', 2),
        ('{"a": 1}\n{"a": 1}{"a": 2}\n', 2),
        ('{"a": 1}\n{"a": ' + "[" * 5000 + "]" * 5000 + "}\n", 2),
        ('[{"a": 1},\n{"a": 2}', 2),
        ('[{"a": 1},\n{"a": 2},\n{"a"', 3),
        ('[{"a": 1},\n7,\n{"a": 2}]', 2),
        ('[{"a": 1},\n{"a":\n oops}]', 3),
        ("[[1, 2], [3, 4]]", 1),
    ],
    ids=range(11),
)
def test_damaged_json(save, size, text, line):
    found = refusal(save(text), size)
    assert (found.code, found.line) == ("bad-row", line)


@pytest.mark.parametrize("text", ['{"a": [1, 0], "b": [1]}', '{"a": {"0": 1}, "b": {"1": 1}}'])
def test_json_that_is_not_rows(save, text):
    assert "one JSON object" in refusal(save(text)).message


@pytest.mark.parametrize("size", [256, 4096, 1 << 22])
def test_parquet_columns_stay_aligned_however_each_is_read(tmp_path, size):
    """Classes are read whole, floats ahead and ids page by page."""
    columns = {
        "class": [at % 3 for at in range(3000)],
        "score": [None if at % 7 == 0 else at / 8 for at in range(3000)],
        "id": [at * 7919 for at in range(3000)],
    }
    pq.write_table(pa.table(columns), tmp_path / "p", row_group_size=2000, data_page_size=512)
    assert read(tmp_path / "p", "numbers", size) == columns


def test_one_row_group_streams_and_its_reader_travels(tmp_path):
    pq.write_table(pa.table({"l": [[{"p": 1, "q": 2}]] * 5, "n": range(5)}), tmp_path / "p")
    assert look(tmp_path / "p", lambda s: scan(s, {}, lambda f: f.rows), 16) == [1, 2, 2]
    assert look(tmp_path / "p", lines_of, 64) == [1, 2, 3, 4, 5]
    sent = look(tmp_path / "p", lambda s: (s.reader({1: {"numbers"}}), next(s.partitions())))
    reader, partition = pickle.loads(pickle.dumps(sent))
    assert cells(next(reader(partition)), 1, "numbers") == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    "table",
    [
        {"a": np.array([1, 2]), "b": ["x", None]},
        {"a": [1.0, "2"], "b": np.array(["x", np.nan], object)},
        {"a": range(1, 3), "b": np.array(["x", ""])},
        [{"a": 1, "b": "x"}, {"a": 2}],
        pd.DataFrame({"a": [1, 2], "b": pd.Categorical(["x", None])}).set_index("a"),
        pd.DataFrame({"a": pd.array([1, 2], "Int64"), "b": ["x", pd.NA]}, index=[7, 3]),
        pl.LazyFrame({"a": [1, 2], "b": pl.Series(["x", None], dtype=pl.Categorical)}),
        pa.record_batch({"a": [0, 1, 2], "b": ["w", "x", None]})[1:],
    ],
)
def test_tables_in_memory(size, table):
    assert read(table, size=size) == {"a": ["1", "2"], "b": ["x", None]}


@pytest.mark.parametrize(
    ("table", "code"),
    [
        ({"a": [1], "b": [1, 2]}, "bad-row"),
        ({"a": []}, "no-rows"),
        ([], "no-rows"),
        (7, "bad-file"),
    ],
)
def test_what_is_not_a_table(table, code):
    assert refusal(table).code == code


def test_other_limits(save, tmp_path, monkeypatch):
    monkeypatch.setattr(problems, "MOST_ROW_BYTES", 1000)
    monkeypatch.setattr(problems, "MOST_COLUMNS", 10)
    pq.write_table(pa.table({"a": ["x" * 1001]}), tmp_path / "p")
    assert refusal(tmp_path / "p").code == "limit"
    assert refusal(save("".join(f'{{"m": {{"k{n}": 1}}}}\n' for n in range(11)))).code == "limit"


def test_clean_files_need_no_slow_imports(tmp_path):
    table = Table(["a", "b"], [["x", "1"]])
    paths = [write(table, Style(name, typed=True), tmp_path) for name in ("csv", "parquet")]
    script = (
        "import sys; from evaldsl.data.files import Files\n"
        "for source in map(Files(None).open, sys.argv[1:]):\n"
        "    read = source.reader({0: {'labels'}, 1: {'numbers'}})\n"
        "    [(f.labels(0), f.numbers(1)) for p in source.partitions() for f in read(p)]\n"
        "    assert str(source.description) == 'Parquet' or 'pyarrow.fs' not in sys.modules\n"
        "assert not {'pandas', 'pyarrow.compute', 'chardet'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, *paths], check=True)
