"""What calamine does not tell of an xlsx sheet. Patterns find it far sooner than a parser would."""

import re
from functools import cache

from evaldsl.data import problems
from evaldsl.data.formats.workbook.grid import MOST_CELLS, UNCALCULATED, Area, Fault, Grid, address

_TAG = rb"<(?:\w+:)?"
_PLACE = rb"([A-Z]{1,3})(\d{1,9})"
_CELL = _TAG + rb'c\s(?=[^>]*?\br="' + _PLACE + rb'")'
_FORMULA = rb"\s*" + _TAG + rb"f\b([^>]*?)(?:/>|>[^<]*</[^>]*>)"
_VALUE = rb"\s*(?:" + _TAG + rb"(v|is)\b[^>]*?(?:/>|>([^<]*)))?"

_UNADDRESSED = re.compile(_TAG + rb'(?:c|row)(?=[\s/>])(?![^>]*?\sr=")')
_ROW_OR_CELL = re.compile(rb"(" + _TAG + rb"(c|row))(?=[\s/>])([^>]*)>")
_REFERENCE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d+)["']""")
_FILLED = re.compile(_CELL + rb"[^>]*[^/>]>")
_ERROR = re.compile(_CELL + rb"""[^>]*\bt=["']e["'][^>]*(?<!/)>(?:%b)?%b""" % (_FORMULA, _VALUE))
_CALCULATED = re.compile(_CELL + rb"([^>]*)>" + _FORMULA + _VALUE)
_HAS_FORMULA = re.compile(rb"[<:]f[\s/>]")
_AREA = rb"""\bref=["']""" + _PLACE + b":" + _PLACE
_MERGED = re.compile(rb"mergeCell\s[^>]*?" + _AREA)
_HIDDEN = re.compile(rb"""row\s(?=[^>]*\bhidden=["'](?:1|true))[^>]*?\br="(\d+)""")
_SMALL_RECTANGLE = 1 << 20


def addressed(xml: bytes) -> bytes:
    """With the reference of every row and cell, which is optional for one that follows the last."""
    if not _UNADDRESSED.search(xml):
        return xml
    row = column = -1

    def placed(tag: re.Match[bytes]) -> bytes:
        nonlocal row, column
        opening, kind, attributes = tag.groups()
        given = _REFERENCE.search(attributes)
        if kind == b"row":
            row, column = int(given[2]) - 1 if given else row + 1, -1
            reference = str(row + 1)
        else:
            row, column = _place(given[1].upper(), given[2]) if given else (row, column + 1)
            reference = address(row, column)
        return b'%b r="%b"%b>' % (opening, reference.encode(), _REFERENCE.sub(b"", attributes))

    return _ROW_OR_CELL.sub(placed, xml)


def beside_values(title: str, xml: bytes, uncalculated: bool) -> Grid:
    """The faults, merged areas and hidden rows. With `uncalculated`, a formula's 0 is a fault."""
    grid = Grid(title, merged=[_area(*found) for found in _MERGED.findall(xml)])
    if b"hidden=" in xml:
        grid.hidden = {int(number) - 1 for number in _HIDDEN.findall(xml)}
    if _HAS_FORMULA.search(xml):
        for letters, number, cell, formula, holder, value in _CALCULATED.findall(xml):
            # A formula may rightly give the empty text, and then its type says so.
            stored = value.strip() or holder == b"is" or re.search(rb"""\bt=["']str""", cell)
            if stored and not (uncalculated and value == b"0"):
                continue
            grid.put(*_place(letters, number), UNCALCULATED)
            if b"array" in formula and (spilled := re.search(_AREA, formula)):
                # The other cells of an array formula hold bare zeros; one in each column stops it.
                rows, columns = _area(*spilled.groups())
                for column in columns:
                    grid.put(rows.start, column, UNCALCULATED)
    if b't="e"' in xml or b"t='e'" in xml:
        for letters, number, _, _, error in _ERROR.findall(xml):
            grid.put(*_place(letters, number), Fault(error.decode()) if error else UNCALCULATED)
    return grid


def compacted(name: str, xml: bytes) -> tuple[bytes, list[int], list[int]]:
    """Without the empty rows and columns, if they are most of what calamine would have to hold.

    Also gives the places that the remaining ones had, or nothing if none has moved.
    """
    if _is_dense(xml):
        return xml, [], []
    letters: set[bytes] = set()
    numbers: set[bytes] = set()
    for found in _FILLED.finditer(xml):
        letters.add(found[1])
        numbers.add(found[2])
    rows, columns = sorted({int(each) - 1 for each in numbers}), sorted(map(_column, letters))
    needed = len(rows) * len(columns)
    if needed > MOST_CELLS:
        raise problems.too_big_unpacked(name)
    new_row, new_column = ({old: new for new, old in enumerate(each)} for each in (rows, columns))

    def moved(tag: re.Match[bytes]) -> bytes:
        row, column = _place(tag[1], tag[2])
        reference = address(new_row[row], new_column[column]).encode()
        return _REFERENCE.sub(b' r="%b"' % reference, tag[0])

    return _FILLED.sub(moved, xml), rows, columns


def _is_dense(xml: bytes) -> bool:
    """By all the cells that are written, filled or only styled, which is quick to tell."""
    letters = re.findall(rb'r="([A-Z]{1,3})\d', xml)
    width = max(map(_column, set(letters)), default=0) + 1
    height = max(map(int, set(re.findall(rb'r="[A-Z]{1,3}(\d{1,9})', xml))), default=0)
    return height * width <= min(MOST_CELLS, max(_SMALL_RECTANGLE, 4 * len(letters)))


def _area(left: bytes, top: bytes, right: bytes, bottom: bytes) -> Area:
    return Area.between(_place(left, top), _place(right, bottom))


def _place(letters: bytes, number: bytes) -> tuple[int, int]:
    return int(number) - 1, _column(letters)


@cache
def _column(letters: bytes) -> int:
    column = 0
    for letter in letters:
        column = column * 26 + letter - ord("A") + 1
    return column - 1
