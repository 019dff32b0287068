"""xls. calamine reads the values, and the records of [MS-XLS] tell the rest."""

import struct
from collections.abc import Iterator, Sequence
from typing import IO

from olefile import OleFileIO

from evaldsl.data.formats.workbook.calamine import CalamineBook, error_cell
from evaldsl.data.formats.workbook.grid import UNCALCULATED, Grid

_FORMULA, _END, _STALE, _CALCULATES_ON_SAVING, _SHEET = 0x06, 0x0A, 0x5E, 0x5F, 0x85
_BOOLEAN_OR_ERROR, _ROW, _BEGINNING = 0x205, 0x208, 0x809
_HIDDEN_ROW, _CALCULATE_ON_LOADING = 0x20, 0x02
# A formula's result is a float, unless it ends so. Then its first byte says what it is.
_NO_NUMBER, _ERROR, _EMPTY = b"\xff\xff", 2, 3


class XlsBook(CalamineBook):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        storage = OleFileIO(file)
        self._stream = storage.openstream(
            "Workbook" if storage.exists("Workbook") else "Book"
        ).read()
        starts = (
            int.from_bytes(body[:4], "little")
            for kind, body in _records(self._stream, 0)
            if kind == _SHEET
        )
        self._starts = dict(zip(self._book.sheet_names, starts, strict=True))

    def grids(self, titles: Sequence[str]) -> Iterator[Grid]:
        for grid in super().grids(titles):
            _add_faults_and_hidden_rows(grid, _records(self._stream, self._starts[grid.title]))
            yield grid


def _add_faults_and_hidden_rows(grid: Grid, records: Iterator[tuple[int, bytes]]) -> None:
    uncalculated = False
    for kind, body in records:
        if kind == _STALE or (kind == _CALCULATES_ON_SAVING and not body[0]):
            uncalculated = True
        elif kind == _ROW and body[12] & _HIDDEN_ROW:
            grid.hidden.add(int.from_bytes(body[:2], "little"))
        elif kind == _BOOLEAN_OR_ERROR:
            row, column, value, is_error = struct.unpack_from("<2H2xB?", body)
            if is_error:
                grid.put(row, column, error_cell(value))
        elif kind == _FORMULA:
            row, column, result, flags = struct.unpack_from("<2H2x8sH", body)
            sort = result[0] if result.endswith(_NO_NUMBER) else None
            if sort == _ERROR:
                grid.put(row, column, error_cell(result[2]))
            # A library that cannot calculate stores 0 or the empty text.
            elif (sort == _EMPTY or not any(result)) and (
                uncalculated or flags & _CALCULATE_ON_LOADING
            ):
                grid.put(row, column, UNCALCULATED)


def _records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """Of the sheet, or the workbook's head, that begins there. A chart in it has its own end."""
    depth = 0
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<2H", stream, at)
        depth += (kind == _BEGINNING) - (kind == _END)
        if not depth:
            return
        if depth == 1:
            yield kind, stream[at + 4 : at + 4 + size]
        at += 4 + size
