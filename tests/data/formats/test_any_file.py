"""Properties: any way of saving a table reads the same, and damage never shortens one."""

import csv
import io
import tempfile
from pathlib import Path

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from evaldsl.base.diagnostics import DataError
from evaldsl.base.labels import LOOSELY, clean_label
from evaldsl.data import arrays
from evaldsl.data.cells import strings
from evaldsl.data.formats.quoting import Records
from tests.data.reading import lines_of, look, read
from tests.data.writers import Table, content, styles, write

PLAIN = ["0", "1", "007", "1.10", "0.25", "-3", "1790000000000000001", "cat", "NA", "None"]
AWKWARD = ["a,b", "a;b|c", '5" pipe', '"', 'say "no"', "two\nlines", "{x}", "back\\", "#1"]
SCRIPTS = [["需要检查", "正常", "夜间"], ["Zürich", "São Paulo", "Größe"], []]
SIZES = st.sampled_from([1, 7, 64, 1 << 22])


@st.composite
def tables(draw, words=PLAIN + AWKWARD):
    cell = st.sampled_from(words + draw(st.sampled_from(SCRIPTS)))
    names = ["truth", "prediction", "light", "age group"][: draw(st.integers(2, 4))]
    row = st.tuples(st.none() | cell, cell, *[st.none() | cell] * (len(names) - 2))
    return Table(names, draw(st.lists(row, min_size=1, max_size=9)))


def as_columns(table):
    return dict(zip(table.names, map(list, zip(*table.rows, strict=True)), strict=True))


@given(tables(), styles(), SIZES)
def test_every_way_of_saving_gives_the_table(table, style, size):
    with tempfile.TemporaryDirectory() as folder:
        path = write(table, style, Path(folder))
        assert read(path, size=size) == as_columns(table)
        assert len(look(path, lines_of, size)) == len(table.rows)


def read_or_refuse(written, size):
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "table").write_bytes(written)
        try:
            return read(Path(folder) / "table", size=size)
        except DataError as refusal:
            assert refusal.diagnostics[0].file
            return None


@given(tables(), styles(), SIZES, st.data())
def test_a_cut_off_file_is_refused_unless_what_is_left_is_whole(table, style, size, data):
    written = content(table, style)
    found = read_or_refuse(written[: data.draw(st.integers(0, len(written) - 1))], size)
    may_end_anywhere = style.format in ("csv", "jsonl") and not style.compression
    if found is not None and not may_end_anywhere:
        assert found == as_columns(table)


@given(tables(), styles(), SIZES, st.data())
def test_damaged_bytes_never_crash(table, style, size, data):
    written = bytearray(content(table, style))
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(written) - 1))
        junk = st.sampled_from([b"", b'"', b",", b"\n", b"\0", b"\xff", b"{", b"]", b"\\"])
        written[at : at + data.draw(st.integers(0, 1))] = data.draw(junk | st.binary(max_size=3))
    read_or_refuse(bytes(written), size)


@given(tables(PLAIN), st.sampled_from(",;\t|"), SIZES, st.data())
def test_one_stray_mark_never_loses_a_row(table, delimiter, size, data):
    header = delimiter.join(table.names) + "\n"
    body = "".join(delimiter.join(cell or "x" for cell in row) + "\n" for row in table.rows)
    at = data.draw(st.integers(0, len(body) - 1))
    body = body[:at] + data.draw(st.sampled_from(['"', delimiter, ""])) + body[at + 1 :]
    found = read_or_refuse((header + body).encode(), size)
    if found is not None:
        assert list(found) == table.names
        assert len(found["truth"]) == len(table.rows)


@given(st.integers(1, 3), st.sampled_from(",\t"), st.data())
def test_partitions_never_change_what_is_read(width, delimiter, data):
    cell = st.sampled_from(["x", "1", "", " ", '"q"', '""', '"', '"a', 'b"', ' "c"', '"m\nn"'])
    rows = data.draw(st.lists(st.lists(cell, min_size=width, max_size=width), max_size=5))
    written = "".join(delimiter.join(row) + "\n" for row in [["a", "b", "c"][:width], *rows])
    assert read_or_refuse(written.encode(), 1) == read_or_refuse(written.encode(), 1 << 22)


@given(st.text('a,"\n', max_size=30))
def test_rows_are_found_where_a_plain_parser_finds_them(text):
    expected = [max(len(row), 1) for row in csv.reader(io.StringIO(text))]
    assert Records(text.encode(), b",").widths.tolist() == expected


SPELLINGS = st.text(" \t\xa0\u3000\ufeff-01.０Ａae\u0301é夜ß", max_size=5) | st.just("TRUE")


@given(st.lists(SPELLINGS, min_size=1))
def test_many_labels_are_cleaned_like_few(texts):
    cleaned = strings.cleaned(arrays.from_strings(texts))
    assert cleaned.to_pylist() == [clean_label(text) for text in texts]


@given(st.lists(SPELLINGS, min_size=1), SPELLINGS)
def test_search_finds_exactly_the_keys_of_the_labels(texts, other):
    present = {LOOSELY.key(clean_label(text)) for text in texts} - {""}
    column = pa.array(texts + ["filler"] * 2000)
    for key in present | {LOOSELY.key(clean_label(other))} - {""}:
        assert strings.search(column, frozenset({key}), frozenset()) == {key} & present
