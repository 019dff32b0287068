"""xlsb. calamine reads the values, and the records of [MS-XLSB] tell the rest."""

import struct
from collections.abc import Iterator, Sequence
from typing import IO

from evaldsl.data import problems
from evaldsl.data.formats.workbook.calamine import CalamineBook, error_cell
from evaldsl.data.formats.workbook.grid import MOST_CELLS, UNCALCULATED, Area, Grid
from evaldsl.data.formats.workbook.package import Package

_ROW, _ERROR, _FORMULA_NUMBER, _FORMULA_ERROR = 0, 3, 9, 11
_SHEET, _CALCULATION, _MERGED = 156, 157, 176
_FILLED = range(2, 12)
_HIDDEN_ROW = 0x10
_FULL_CALCULATION_ON_LOADING, _CALCULATES_ON_SAVING = 0x01, 0x20


class XlsbBook(CalamineBook):
    def __init__(self, name: str, file: IO[bytes], package: Package, workbook: str) -> None:
        super().__init__(file)
        self._name, self._package = name, package
        self._members, self._uncalculated = {}, False
        links = package.links(workbook)
        for kind, body in _records(package.read(workbook)):
            if kind == _SHEET:
                link, rest = _string(body[8:])
                if link in links:
                    self._members[_string(rest)[0]] = links[link].member
            elif kind == _CALCULATION:
                flags = body[24] & (_FULL_CALCULATION_ON_LOADING | _CALCULATES_ON_SAVING)
                self._uncalculated = flags != _CALCULATES_ON_SAVING

    def grids(self, titles: Sequence[str]) -> Iterator[Grid]:
        found = [self._beside_values(title) for title in titles]
        for grid, values in zip(found, super().grids(titles), strict=True):
            for row, cells in values.rows.items():
                grid.rows[row] = cells | grid.rows.get(row, {})
            yield grid

    def _beside_values(self, title: str) -> Grid:
        grid = Grid(title)
        row = height = width = 0
        for kind, body in _records(self._package.read(self._members[title])):
            if kind == _ROW:
                row = int.from_bytes(body[:4], "little")
                if body[11] & _HIDDEN_ROW:
                    grid.hidden.add(row)
            elif kind in _FILLED:
                column = int.from_bytes(body[:4], "little")
                height, width = max(height, row + 1), max(width, column + 1)
                if kind in (_ERROR, _FORMULA_ERROR):
                    grid.put(row, column, error_cell(body[8]))
                elif kind == _FORMULA_NUMBER and self._uncalculated and not any(body[8:16]):
                    grid.put(row, column, UNCALCULATED)
            elif kind == _MERGED:
                top, bottom, left, right = struct.unpack_from("<4I", body)
                grid.merged.append(Area.between((top, left), (bottom, right)))
        if height * width > MOST_CELLS:
            raise problems.too_big_unpacked(self._name)
        return grid


def _records(content: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(content):
        kind, at = _varint(content, at)
        size, at = _varint(content, at)
        yield kind, content[at : at + size]
        at += size


def _varint(content: bytes, at: int) -> tuple[int, int]:
    number = 0
    for length, byte in enumerate(content[at : at + 4]):
        number |= (byte & 0x7F) << 7 * length
        if byte < 0x80:
            break
    return number, at + length + 1


def _string(body: bytes) -> tuple[str, bytes]:
    """The text that the bytes begin with, and the rest of them."""
    end = 4 + 2 * max(0, int.from_bytes(body[:4], "little", signed=True))
    return body[4:end].decode("utf-16-le"), body[end:]
