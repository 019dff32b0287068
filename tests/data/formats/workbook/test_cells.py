"""What each format's cells mean, in files that real programs wrote."""

import datetime
import re
import struct
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow

import evaldsl
from evaldsl.base.diagnostics import DataError
from evaldsl.data import problems
from tests.data.reading import column, look, notes, read, refusal

SAMPLES = Path(__file__).parent / "samples"


def rezipped(path, rename=str, rewrite=bytes):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(rename(name), rewrite(content))
    return path


@pytest.fixture
def written(tmp_path):
    """By XlsxWriter. A tuple is a formula and its stored value."""

    def saved(rows, mode="auto"):
        with xlsxwriter.Workbook(tmp_path / "p.xlsx") as book:
            book.set_calc_mode(mode)
            sheet = book.add_worksheet()
            for row, cells in enumerate(rows):
                for at, cell in enumerate(cells):
                    formula = isinstance(cell, tuple)
                    sheet.write(row, at, *((cell[0], None, cell[1]) if formula else (cell,)))
        return tmp_path / "p.xlsx"

    return saved


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_what_libreoffice_saves(kind, size):
    path = SAMPLES / f"libreoffice.{kind}"
    assert column(path, "light", size=size) == ["night", "night", "day", "day"]
    assert column(path, "line", size=size) == ["2", "2", "1", "1"]
    assert column(path, "line", "numbers", size) == [2, None, 1, 1]
    assert column(path, "prediction", "numbers") == [1, 0, 0, 0]
    assert column(path, "remark")[:2] == [None, "two  blanks"]
    found = refusal(path)
    assert (found.code, found.line, found.column) == ("bad-row", 4, 6)
    assert "#DIV/0!" in found.message
    assert notes(path, missing=("#DIV/0!",)) == ["hidden-rows", "merged-cells"]


def test_what_xlwt_saves(tmp_path):
    book, path = xlwt.Workbook(), tmp_path / "p.xls"
    for title in ("错误", "公式"):
        sheet = book.add_sheet(title)
        for row, cells in enumerate([["passed", "gap"], [True, 0], [False]]):
            for at, cell in enumerate(cells):
                sheet.write(row, at, cell)
    book.get_sheet("公式").write(2, 1, xlwt.Formula("B2+9"))
    book.get_sheet("错误").row(2).set_cell_error(1, "#REF!")
    book.save(path)
    for title, said in [("公式", "never stored"), ("错误", "#REF!")]:
        with pytest.raises(evaldsl.DataError, match=f"line 3, column `gap`.*{said}"):
            evaldsl.check(f'sheet = "{title}"; require n[gap > 1] <= 0', path)
        assert evaldsl.check(f'sheet = "{title}"; require share(passed) == 50%', path).approved


@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_a_pandas_index_names_all_of_its_rows(tmp_path, kind):
    table = pd.DataFrame(
        {
            "light": ["night"] * 4 + ["day"] * 2,
            "line": [2, 2, 2, 1, 1, 1],
            "day": [datetime.date(2026, 1, 31)] * 6,
            "sample": range(6),
            "truth": [1] * 6,
            "prediction": [1, 0, 0, 0, 1, 1],
        }
    )
    table.set_index(["light", "line", "day", "sample"]).to_excel(path := tmp_path / f"p.{kind}")
    assert read(path) == read(table)
    assert column(path, "day", "dates") == ["2026-01-31"] * 6
    spec = "require n[night] == 4 and n[line == 2] == 3 and n[line != 2] == 3"
    assert evaldsl.check(spec, path).approved


@pytest.mark.parametrize(
    "spec",
    [
        "require sum(cost) >= 10",
        'weight = "cost"; require accuracy >= 0.5',
        'count = "cost"; require n >= 10',
    ],
)
def test_a_merged_amount_is_not_repeated(workbook, spec):
    rows = [["cost", "truth", "prediction"], [5, 1, 1], [None, 0, 0], [2, 1, 0]]
    with pytest.raises(evaldsl.Error) as caught:
        evaldsl.check(spec, workbook(one=rows, merged=["A2:A3"]))
    assert caught.value.diagnostics[0].code == "missing-value"
    assert "unmerge" in caught.value.diagnostics[0].hint


def test_a_cell_merged_sideways_fills_only_columns_that_know_its_value(workbook):
    rows = [["id", "truth", "prediction"], [1, "OK", "OK"], [2, "OK"], [3, "not inspected"]]
    assert column(workbook(one=rows, merged=["B3:C3", "B4:C4"]), "prediction") == ["OK", "OK", None]


def test_rows_that_are_two_lines_tall_are_neither_doubled_nor_empty(workbook):
    rows = [["ok", "ms"], ["yes", 1], [], ["no", 2]]
    path = workbook(one=rows, merged=["A2:A3", "B2:B3"])
    assert (read(path)["ok"], notes(path)) == (["yes", "no"], [])
    assert (
        notes(workbook(one=rows, merged=["A2:A3"])) == notes(workbook(one=rows)) == ["empty-rows"]
    )


@pytest.mark.parametrize("mode", ["auto", "manual"])
@pytest.mark.parametrize("formula", ["=A2", "{=A2}"])
def test_the_zeros_of_xlsxwriter_are_no_values(written, mode, formula):
    path = written([["a", "b"], [1, 1], [2, formula]], mode)
    found = refusal(path)
    assert (found.line, found.column, "never stored" in found.message) == (3, 2, True)
    assert column(path, "a") == ["1", "2"]


def test_stored_values_are_read(written):
    rows = [["a", "b"], [1, ("=A2/2", 0.5)], [2, ("=A3>1", True)], [3, ('="NG"', "NG")]]
    assert column(written(rows), "b") == ["0.5", "true", "NG"]
    calculated = rezipped(
        written([["a", "b"], [1, "=A2-1"]]), rewrite=lambda xml: xml.replace(b"fullCalc", b"x")
    )
    assert column(calculated, "b") == ["0"]


@pytest.mark.parametrize("dropped", [rb'(?<=<c) r="\w+"', rb' r="\w+"', rb' r="B3"'])
def test_an_error_cell_needs_no_reference(workbook, dropped):
    path = workbook(one=[["a", "b"], [1, 1], [2, "#REF!"]])
    found = refusal(rezipped(path, rewrite=lambda xml: re.sub(dropped, b"", xml)))
    assert (found.line, found.column, "#REF!" in found.message) == (3, 2, True)


@pytest.mark.parametrize(
    ("old", "new", "rename"),
    [
        ("/", "\\", True),
        ("xl/", "/XL/", True),
        ("sheet1.xml", "表 1.xml", False),
        ("sharedStrings.xml", "texts.xml", False),
        ("workbook.xml", "workbook2.xml", False),
        ("xl/", "book/", False),
    ],
)
def test_members_may_have_any_names(written, old, new, rename):
    path = rezipped(
        written([["a", "b"], ["x", ("=1/0", "#DIV/0!")]]),
        lambda name: name.replace(old, new),
        bytes if rename else lambda xml: xml.replace(old.encode(), new.encode()),
    )
    assert column(path, "a") == ["x"]
    assert "#DIV/0!" in refusal(path).message


def test_ods_repeats_and_a_formula_that_was_never_calculated(tmp_path):
    table = Table(name="one")
    for times, cells in [
        (1, [{"valuetype": "string", "stringvalue": name} for name in "abc"]),
        (3, [{"valuetype": "float", "value": 7, "numbercolumnsrepeated": 3}]),
        (1, [{"valuetype": "time", "timevalue": "PT08H30M"}, {}, {"formula": "of:=[.A2]"}]),
        (1_000_000, [{"numbercolumnsrepeated": 16384}]),
    ]:
        table.addElement(row := TableRow(numberrowsrepeated=times))
        for cell in cells:
            row.addElement(TableCell(**cell))
    book = OpenDocumentSpreadsheet()
    book.spreadsheet.addElement(table)
    book.save(path := tmp_path / "p.ods")
    assert column(path, "a") == ["7", "7", "7", "08:30:00"]
    assert (refusal(path).line, "never stored" in refusal(path).message) == (5, True)


def record(kind, body=b""):
    opening = [kind] if kind < 128 else [kind & 127 | 128, kind >> 7]
    return bytes([*opening, len(body)]) + body


def wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def binary_workbook(path, last=0x07, calculation=0x6A):
    """No free program writes merged cells in this format."""
    cells = [["light", "ratio"], ["night", "1"], [None, last]]
    sheet = record(129) + record(148, struct.pack("<4I", 0, 2, 0, 1)) + record(145)
    for row, values in enumerate(cells):
        sheet += record(0, struct.pack("<IIH3BI", row, 0, 300, 0, 0x10 * (row == 2), 0, 0))
        for at, value in enumerate(values):
            place = struct.pack("<II", at, 0)
            if isinstance(value, str):
                sheet += record(6, place + wide(value))
            elif isinstance(value, float):
                tokens = struct.pack("<BH", 0x1E, 9)
                formula = struct.pack("<dHI", value, 0, len(tokens)) + tokens + bytes(4)
                sheet += record(9, place + formula)
            elif value:
                sheet += record(3, place + bytes([value]))
    sheet += record(146) + record(177, struct.pack("<I", 1))
    sheet += record(176, struct.pack("<4I", 1, 2, 0, 0)) + record(178) + record(130)
    listed = record(156, struct.pack("<II", 0, 1) + wide("rId1") + wide("one"))
    settings = struct.pack("<24xH", calculation)
    book = record(131) + record(143) + listed + record(144) + record(157, settings) + record(132)
    site = "http://schemas.openxmlformats.org"
    links = (
        f'<Relationships xmlns="{site}/package/2006/relationships"><Relationship Id="rId1" '
        f'Type="{site}/officeDocument/2006/relationships/%s" Target="%s"/></Relationships>'
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("_rels/.rels", links % ("officeDocument", "xl/workbook.bin"))
        archive.writestr("xl/_rels/workbook.bin.rels", links % ("worksheet", "worksheets/s.bin"))
        archive.writestr("xl/workbook.bin", book)
        archive.writestr("xl/worksheets/s.bin", sheet)
    return path


def test_xlsb(tmp_path):
    path = binary_workbook(tmp_path / "p.xlsb")
    assert column(path, "light") == ["night", "night"]
    assert (refusal(path).line, "#DIV/0!" in refusal(path).message) == (3, True)
    assert look(path, lambda source: source.notes[0].code) == "hidden-rows"


@pytest.mark.parametrize("calculation", [0x6B, 0x4A], ids=["on loading", "not on saving"])
def test_formulas_in_xlsb(tmp_path, calculation):
    assert column(binary_workbook(tmp_path / "a.xlsb", 0.0), "ratio") == ["1", "0"]
    assert column(binary_workbook(tmp_path / "b.xlsb", 9.0, calculation), "ratio") == ["1", "9"]
    assert "never stored" in refusal(binary_workbook(tmp_path / "c.xlsb", 0.0, calculation)).message


def test_a_workbook_that_would_fill_the_memory(workbook, monkeypatch):
    diagonal = {f"{chr(65 + at // 26)}{chr(65 + at % 26)}{at + 1}": 1 for at in range(100)}
    monkeypatch.setattr("evaldsl.data.formats.workbook.sheetxml.MOST_CELLS", 5000)
    assert refusal(workbook(one=[], cells=diagonal)).code == "limit"
    monkeypatch.setattr(problems, "MOST_UNPACKED_BYTES", 1000)
    assert refusal(workbook(one=[["a"], [1]])).code == "limit"


def test_a_zip_that_is_no_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "p.zip", "w") as archive:
        archive.writestr("p.csv", "a\n1\n")
    assert "unzip" in refusal(tmp_path / "p.zip").hint


def test_merged_cells_in_a_file_of_labels(workbook, save):
    rows = [["line", "id", "truth"], [2, "a", 1], [None, "b", None], [1, "c", 0]]
    labels = workbook(one=rows, merged=["A2:A3", "C2:C3"]).as_posix()
    spec = f'labels = "{labels}"; require n[line == 2] == 2 and FN == 1'
    assert evaldsl.check(spec, save("id,prediction\nc,0\nb,0\na,1\n")).approved


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
@given(st.data())
def test_a_cut_workbook_is_never_a_shorter_table(tmp_path_factory, kind, data):
    content = bytearray((SAMPLES / f"libreoffice.{kind}").read_bytes())
    del content[data.draw(st.integers(8, len(content) - 1)) :]
    (path := tmp_path_factory.getbasetemp() / f"cut.{kind}").write_bytes(content)
    try:
        assert column(path, "light") == ["night", "night", "day", "day"]
    except DataError as refused:
        assert refused.diagnostics[0].code == "bad-file"
