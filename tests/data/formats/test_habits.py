"""Headers, separators and escapes as other tools write them."""

import csv
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.data.formats.test_compression import SAMPLES
from tests.data.formats.test_delimited import PETS, refusal
from tests.data.reading import lines_of, look, notes, read

NAMES = ("truth", "prediction")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_doubled_returns_are_one_line_end(save, size, encoding):
    path = save("passed\r\r\n1\r\r\n\r\r\n0\r\r\n", encoding=encoding)
    assert read(path, size=size) == {"passed": ["1", None, "0"]}
    assert look(path, lines_of, size) == [2, 3, 4]


def test_doubled_returns_that_begin_late(save):
    assert None not in read(save("passed\n" + "1\n" * 20_000 + "0\r\r\n0\r\r\n"))["passed"]


@pytest.mark.parametrize("separator", ",;\t")
def test_no_header(save, size, separator):
    path = save(pl.DataFrame(PETS).write_csv(include_header=False, separator=separator))
    assert read(path, size=size, columns=NAMES) == PETS
    assert look(path, lines_of, size, columns=NAMES) == [1, 2]


@pytest.mark.parametrize(
    "text, says",
    [
        ("1,1,1\n0,0,0\n", "has 3 cells, but `columns` names 2"),
        ("1 1\n0 0\n", 'delimiter = " "'),
        ("Truth,Prediction\n1,1\n", "header = 1"),
        ("y_true,y_pred\n1,1\n", "header = 1"),
        ("1,1\ntruth,prediction\n0,0\n", "repeats the header"),
    ],
)
def test_columns_that_do_not_fit(save, text, says):
    found = refusal(save(text), columns=NAMES)
    assert says in f"{found.cause} {found.fix}"


@pytest.mark.parametrize(
    "text, doubted",
    [
        ("cat,dog\ncat,cat\ndog,dog\n", True),
        ("1,0.91\n0,0.65\n", True),
        ("img_1.jpg,2026-01-01,ok\nimg_2.jpg,2026-01-02,ok\n", True),
        (",0,1\n0,0.3,0.7\n1,0.6,0.4\n", False),
        ("p0,p1\n0.3,0.7\n", False),
        ("y,pred\ny,n\nn,y\n", False),
        ("id,0,1\n7,0.3,0.7\n", False),
    ],
)
def test_a_header_that_could_be_a_row(save, text, doubted):
    assert notes(save(text)) == ["no-header"] * doubted
    assert not look(save(text), lambda source: source.notes, header=(1,))


def test_a_header_on_a_given_line(save, size):
    path = save(
        '5" parts,"x\r\n' + "y_true,y_pred\r\n" * 98 + "truth;prediction\r\ncat;cat\r\ndog;cat"
    )
    assert read(path, size=size, header=(100,)) == PETS
    assert look(path, lines_of, size, header=(100,)) == [101, 102]


@pytest.mark.parametrize("lines", [(2,), (9,), (1, 2), (3, 9)])
def test_no_header_on_that_line(save, lines):
    assert "`header` names line" in str(refusal(save("a,b\n\nc,d\n1,2\n"), header=lines).cause)


def test_two_header_rows(save, size):
    path = save("日报\n编号,人工,,AI,备注\n,结果,人,结果,\n1,NG,王,OK,x\n", encoding="gb18030")
    assert read(path, size=size, header=(2, 3), encoding="gb18030") == {
        "编号": ["1"], "人工.结果": ["NG"], "人工.人": ["王"], "AI.结果": ["OK"], "备注": ["x"],
    }  # fmt: skip


def test_the_two_header_rows_of_pandas(save):
    table = pd.DataFrame({("a", "x"): [1], ("a", "y"): [2], ("b", "x"): [3]}).to_csv(index=False)
    assert read(save(table), header=(1, 2)) == {"a.x": ["1"], "a.y": ["2"], "b.x": ["3"]}
    assert "repeats the header" in str(refusal(save(table + "x,y,x\n"), header=(1, 2)).cause)


@pytest.mark.parametrize("delimiter", " ,\t")
@pytest.mark.parametrize("form", ["%.18e", "%8.2f"])
def test_numpy(tmp_path, size, delimiter, form):
    path, columns = tmp_path / "p.txt", {"y_true": [2, 30], "y_pred": [-2.5, 2]}
    header = "run 7 of the model\n" + delimiter.join(columns)
    np.savetxt(path, np.transpose([*columns.values()]), form, delimiter, header=header)
    assert read(path, "numbers", size, delimiter=delimiter) == columns
    named = read(path, "numbers", size, delimiter=delimiter, columns=("a", "b"))
    assert named == {"a": [2, 30], "b": [-2.5, 2]}


def test_runs_of_blanks(save, size):
    aligned = pd.DataFrame(PETS).to_string(index=False)
    assert read(save(aligned), size=size, delimiter=" ") == PETS
    quoted = save('\ufeff  a   b \n "x  y"  "1\n  2"\n')
    assert read(quoted, "text", size, delimiter=" ") == {"a": ["x  y"], "b": ["1\n  2"]}


def test_runs_of_blanks_that_begin_late(save):
    assert read(save("a b\n" + "10 1\n" * 9000 + " 9  2\n"), delimiter=" ")["b"][-1] == "2"


def test_single_blanks_keep_their_empty_cells(save, size):
    path = save("a b c\n1  3\n 2 3\n")
    assert read(path, size=size, delimiter=" ") == {
        "a": ["1", None], "b": [None, "2"], "c": ["3", "3"],
    }  # fmt: skip
    assert refusal(save("a  b  c\n1     3\n1  2  3\n"), delimiter=" ").code == "bad-row"


def test_spark(size):
    texts = ['a 5" nail, bent', "C:\\", 'say "hi"', "C:\\, D:\\", '\\"', "two\nlines", "a\\\\b"]
    assert read(SAMPLES / "spark.csv", "text", size, escape="\\")["text"] == texts
    assert 'escape = "\\"' in str(refusal(SAMPLES / "spark.csv", size).fix)


@settings(suppress_health_check=list(HealthCheck), max_examples=30)
@given(st.lists(st.text('a"\\,\n診', max_size=6).map("<{}>".format), min_size=1, max_size=4))
def test_any_escaped_text(save, texts):
    written = io.StringIO()
    writer = csv.writer(written, doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL)
    writer.writerows([("text", "n"), *((text, 1) for text in texts)])
    path = save(written.getvalue(), encoding="gb18030")
    assert read(path, "text", 3, escape="\\", encoding="gb18030")["text"] == texts


@pytest.mark.parametrize(
    "name, options, first",
    [
        ("r_tabs.tsv", {}, "a"),
        ("r_blanks.txt", {"delimiter": " "}, "a"),
        ("r_escaped.txt", {"delimiter": " ", "escape": "\\"}, '5" nail'),
    ],
)
def test_the_row_names_of_r(size, name, options, first):
    assert read(SAMPLES / name, size=size, **options) == {
        "column 1": ["1", "2", "3"],
        "obs": [first, "b c", "b c"],
        "pred": ["a", "a", "b c"],
        "p": ["0.9", "NA", "0.2"],
    }


@pytest.mark.parametrize("text", ['"a","b"\n"1",x,y\n"1",x,y\n', 'a,b\n"1",x,y\n"2",x,y\n'])
def test_a_header_that_only_lacks_a_name(save, text):
    assert refusal(save(text)).code == "bad-row"
