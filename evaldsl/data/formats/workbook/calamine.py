"""The values of Excel's formats, which calamine reads. It gives error cells as empty."""

from collections.abc import Iterator, Sequence
from typing import IO

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from evaldsl.data.formats.workbook.grid import Area, Cells, Fault, Grid

_ERRORS = {
    0x00: "#NULL!", 0x07: "#DIV/0!", 0x0F: "#VALUE!", 0x17: "#REF!",
    0x1D: "#NAME?", 0x24: "#NUM!", 0x2A: "#N/A", 0x2B: "#GETTING_DATA",
}  # fmt: skip


class CalamineBook:
    """What the two binary formats have in common."""

    def __init__(self, file: IO[bytes]) -> None:
        file.seek(0)
        self._book = CalamineWorkbook.from_filelike(file)
        self.sheets = {
            sheet.name: sheet.visible == SheetVisibleEnum.Visible
            for sheet in self._book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        }

    def grids(self, titles: Sequence[str]) -> Iterator[Grid]:
        for title in titles:
            sheet = self._book.get_sheet_by_name(title, load_merged_cells=True)
            merged = [Area.between(*corners) for corners in sheet.merged_cell_ranges or ()]
            yield Grid(title, filled_cells(sheet), merged)


def error_cell(code: int) -> Fault:
    return Fault(_ERRORS.get(code, "#VALUE!"))


def filled_cells(sheet: CalamineSheet) -> dict[int, Cells]:
    top, left = sheet.start or (0, 0)
    rows = {}
    for row, values in enumerate(sheet.to_python(), top):
        if cells := {
            column: cell
            for column, value in enumerate(values, left)
            if (cell := value.strip() if type(value) is str else value) != ""
        }:
            rows[row] = cells
    return rows
