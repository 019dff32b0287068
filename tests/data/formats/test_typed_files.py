import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evaldsl.data.formats.parquet import ParquetReader
from tests.data.reading import notes, read
from tests.helpers import run, shown

TABLE = pl.DataFrame({"truth": ["a", "b"], "prediction": ["a", "a"]})
WRITERS = [pl.DataFrame.write_parquet, pl.DataFrame.write_ipc, pl.DataFrame.write_ipc_stream]


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_delta_encoded_text_is_read(encoding, tmp_path):
    path, table = tmp_path / "p.parquet", pa.table({"x": ["ab", None, "abc"]})
    pq.write_table(table, path, use_dictionary=False, column_encoding=encoding)
    assert read(path) == table.to_pydict()


def test_version_2_of_duckdb_is_read(tmp_path):
    path = tmp_path / "p.parquet"
    duckdb.sql(f"copy (select 'r' || range x from range(99)) to '{path}' (parquet_version v2)")
    assert read(path) == {"x": [f"r{at}" for at in range(99)]}


@pytest.mark.parametrize("write", WRITERS)
def test_integers_of_128_bits_do_not_spoil_the_file(write, tmp_path):
    write(
        TABLE.select(pl.Series("x", [-(2**100), None], dtype=pl.Int128), pl.all()), tmp_path / "p"
    )
    assert shown("correct", tmp_path / "p") == [1]
    if write is pl.DataFrame.write_parquet:
        assert read(tmp_path / "p") == TABLE.to_dict(as_series=False)
        assert notes(tmp_path / "p") == ["unsupported-column"]
    else:
        assert read(tmp_path / "p")["x"] == [str(-(2**100)), None]


@pytest.mark.parametrize("copies", [1, 2, 500])
@pytest.mark.parametrize("write", WRITERS)
def test_files_put_end_to_end_are_refused(write, copies, tmp_path):
    write(pl.concat([TABLE] * 2), tmp_path / "a")
    write(pl.concat([TABLE] * copies), tmp_path / "b")
    (tmp_path / "p").write_bytes((tmp_path / "a").read_bytes() + (tmp_path / "b").read_bytes())
    (problem,) = run("require n > 0", tmp_path / "p").diagnostics
    assert "end to end" in str(problem.cause)


@pytest.mark.parametrize(("name", "start"), [("p.parquet", b"PARE"), ("p.feather", b"FEA1")])
def test_what_cannot_be_read_is_called_unsupported(name, start, tmp_path):
    (tmp_path / name).write_bytes(start + bytes(99) + start)
    (problem,) = run("require n > 0", tmp_path / name).diagnostics
    assert "unsupported" in str(problem.cause)


def test_the_parquet_reader_is_the_one_that_pyarrow_exports():
    assert ParquetReader is pq.ParquetReader
