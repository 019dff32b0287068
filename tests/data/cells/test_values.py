import datetime
import math
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evaldsl.base.diagnostics import DataError
from tests.data.reading import BAD, cells, look, read, scan


@pytest.fixture
def column(save, size):
    def read_as(form, *texts, **options):
        path = save("n;x\n" + "".join(f"{n};{text}\n" for n, text in enumerate(texts)))
        return read(path, form, size, **options)["x"]

    return read_as


def test_labels(column):
    written = [" 1.0", "007", "1.10", "Ａ１", "e\u0301", "NA", "", "?"]
    assert column("labels", *written, missing=("?",)) == [
        *("1", "007", "1.10", "A1", "é", "NA", None, None)
    ]


@pytest.mark.parametrize(
    ("written", "numbers"),
    [
        (["1e-3", " .5 ", "+2", "-inf", "TRUE", "false"], [0.001, 0.5, 2, -math.inf, 1, 0]),
        (["", "NA", "NaN", "null", "#N/A", "1"], [None] * 5 + [1]),
        (["high", "1-2", "0x10", "1_0", "-", ".", "1,2,3", "5²", "e"], [BAD] * 9),
        (["85.3%", "7 %", "−2", "１２.５"], [0.853, 0.07, -2, 12.5]),
        (["1,234", "1.234", "0,5"], [1.234, 1234, 0.5]),
        (["1,234", "1.234", "0.5"], [1234, 1.234, 0.5]),
        (["1,234", "0,125"], [1.234, 0.125]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234,5", "1 234,5", "1'234", "1,5E-3"], [1234.5, 1234.5, 1234, 0.0015]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["0.5", "0,5"], [0.5, 0.5]),
    ],
)
def test_numbers(column, written, numbers):
    assert column("numbers", *written) == numbers


def numbers_in(path, size, *columns):
    def job(source):
        wanted = dict.fromkeys(columns, "numbers")
        frames = scan(source, wanted, lambda f: [cells(f, at, "numbers") for at in columns])
        return [number for frame in frames for number in frame[0]]

    return look(path, job, size)


@pytest.mark.parametrize(
    ("text", "columns", "last"),
    [
        ("a;b\n1.234,5;1.200\n2.000,0;2.100\n", [1, 0], 2100),
        ("a;b\n950;0,5\n1.200;0,25\n", [0], 1200),
        ("a;b\n1,200;0,5\n", [0], 1.2),
        ("a;b\n" + "1;1\n" * 70 + "1.200;0,5\n", [0, 1], 1200),
        ("a;b\n0.850;0,5\n1.200;0,5\n", [0, 1], 1.2),
        ("a;b\n1.200;1.900\n", [0, 1], 1.2),
        ("a;b\n1.100;1,2\n1.200;1,2,3\n", [0], 1.2),
    ],
    ids=range(7),
)
def test_other_columns_settle_the_decimal_mark(save, size, text, columns, last):
    assert numbers_in(save(text), size, *columns)[-1] == last


@pytest.mark.parametrize(
    "text", ["a\tb\n1.200\t0,5\n", 'a,b\n1.200,"0,5"\n', "a;b;c\n1.200;0,5;0.5\n"]
)
def test_other_columns_cast_doubt_on_the_decimal_mark(save, size, text):
    with pytest.raises(DataError) as caught:
        numbers_in(save(text), size, 0)
    assert caught.value.diagnostics[0].code == "bad-number"


def test_whole_labels_with_a_decimal_comma(column, save):
    assert column("labels", "1,0", "-0,0", "2,00", "1,000", "1,05") == [
        "1",
        "0",
        "2",
        "1,000",
        "1,05",
    ]
    assert read(save('a,b\n"1,0",1\n'))["a"] == ["1,0"]
    search = lambda s: scan(s, {0: "search"}, lambda f: f.search(0, frozenset("1")))  # noqa: E731
    assert look(save("a;b\n1,0;1\n"), search) == [{"1"}]


def test_numbers_declared_missing(column):
    assert column("numbers", "-999", "-999.0", "?", "1", missing=("-999", "?")) == [None] * 3 + [1]


@pytest.mark.parametrize(
    ("form", "written"),
    [
        ("numbers", ["5", "1,234"]),
        ("numbers", ["0.5", "1.234", "0,5"]),
        ("dates", ["01/01/2026", "01/02/2026", "03/01/2026"]),
        ("dates", ["13/01/2026", "01/02/2026", "01/13/2026"]),
    ],
)
def test_what_the_column_does_not_settle(column, form, written):
    with pytest.raises(DataError) as caught:
        column(form, *written)
    found = caught.value.diagnostics[0]
    assert (found.code, found.line, found.column) == (f"bad-{form[:-1]}", 3, 2)


@pytest.mark.parametrize(
    "written",
    [
        *("2026-01-31", "2026/1/31", "2026年1月31日", "31 Jan 2026", "31.01.2026", "1/31/2026"),
        *("31/1/2026", "Sat, 31-JAN-2026", "January 31st, 2026", "20260131", "2026.01.31"),
    ],
)
def test_dates(column, written):
    assert column("dates", written, "", "NA", "soon") == ["2026-01-31", None, None, BAD]


@pytest.mark.parametrize(
    "written",
    [
        "2026-01-31T23:05:00+08:00",
        "2026年1月31日23:05",
        "1/31/2026 11:05 PM",
        "2026-01-31 23:05:00.0Z",
    ],
)
def test_times_keep_their_clock(column, written):
    assert column("dates", written) == ["2026-01-31 23:05:00"]


@pytest.mark.parametrize("written", ["2026-02-30", "2026-13-01", "12345678", "2026"])
def test_not_a_date(column, written):
    assert column("dates", written) == [BAD]


@pytest.mark.parametrize("written", ["2026-03", "2026/3", "2026年3月", "03/2026", "Mar 2026"])
def test_a_month_is_its_first_day(column, written):
    assert column("dates", written, "2026-13", "2026.03") == ["2026-03-01", BAD, BAD]


def test_the_last_row_settles_day_against_month(column):
    assert column("dates", "01/02/2026", "13/02/2026") == ["2026-02-01", "2026-02-13"]
    assert column("dates", "01/02/2026", "02/13/2026") == ["2026-01-02", "2026-02-13"]


DAY = datetime.datetime(2026, 1, 31)
STORED = [
    (pa.array([1, None, 2**63 - 1]), ["1", None, str(2**63 - 1)]),
    (pa.array([3, 2**64 - 1], pa.uint64()), ["3", str(2**64 - 1)]),
    (pa.array([-128, -1], pa.int8()), ["-128", "-1"]),
    (pa.array([1.0, 0.1, math.nan, -0.0, 1e15]), ["1", "0.1", None, "0", "1" + "0" * 15]),
    (pa.array([0.7, 1], pa.float32()), ["0.7", "1"]),
    (pa.array(np.array([0.5, 0.1, 32768], np.float16)), ["0.5", "0.1", "32768"]),
    (pa.array([1500, None], pa.duration("ms")), ["1.5", None]),
    (pa.array([True, False, None]), ["true", "false", None]),
    (pa.array([DAY.date(), None]), ["2026-01-31", None]),
    (pa.array([DAY, DAY.replace(hour=9)]), ["2026-01-31", "2026-01-31 09:00:00"]),
    (pa.array([Decimal("1.50"), Decimal("10.00")]), ["1.5", "10"]),
    (pa.array([" a", None, "a"]).dictionary_encode(), ["a", None, "a"]),
    (pa.array(["a", None], pa.large_string()), ["a", None]),
    (pa.array(["a", None], pa.string_view()), ["a", None]),
    (pa.array([b"a", b"\xff"]), ["a", "\\xff"]),
    (pa.array([[1, 2], None]), ["[1, 2]", None]),
    (pa.nulls(2), [None, None]),
]


@pytest.mark.parametrize(("stored", "labels"), STORED, ids=[str(a.type) for a, _ in STORED])
def test_every_stored_type(tmp_path, size, stored, labels):
    table = pa.table({"x": stored})
    pq.write_table(table, tmp_path / "p")
    keys = frozenset({"a", "1", "0.7", "2026-01-31", "night"})
    present = keys & {"1" if label == "true" else label for label in labels}
    for data in (table, tmp_path / "p"):
        assert read(data, size=size) == {"x": labels}
        for form in ("numbers", "dates", "text"):
            assert len(read(data, form, size)["x"]) == len(labels)
        found = look(data, lambda s: scan(s, {0: "search"}, lambda f: f.search(0, keys)), size)
        assert frozenset().union(*found) == present


def test_float32_stays_float32():
    table = {"x": np.array([0.7], np.float32)}
    found = look(table, lambda s: scan(s, {0: "numbers"}, lambda f: f.numbers(0).values.dtype))
    assert found == [np.float32]


def test_a_stored_zone_keeps_its_clock():
    stamps = pa.array([DAY.replace(hour=20)], pa.timestamp("s", "Asia/Shanghai"))
    assert read({"x": stamps}, "dates") == {"x": ["2026-02-01 04:00:00"]}


def test_unused_categories_are_not_found():
    table = {"x": pa.DictionaryArray.from_arrays([0, 0], ["day", "night"])}
    keys = frozenset({"day", "night"})
    assert look(table, lambda s: scan(s, {0: "search"}, lambda f: f.search(0, keys))) == [{"day"}]
