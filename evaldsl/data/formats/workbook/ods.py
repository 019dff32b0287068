"""OpenDocument sheets. calamine would give neither their errors nor their merged cells."""

import datetime
import re
from collections.abc import Iterator, Sequence
from typing import Any
from xml.etree.ElementTree import Element, iterparse

from evaldsl.data import problems
from evaldsl.data.formats.workbook.grid import MOST_CELLS, UNCALCULATED, Area, Cells, Fault, Grid
from evaldsl.data.formats.workbook.package import Package

_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{space}:1.0}}"
    for space in ("office", "table", "text", "style")
)
_CALC_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_ERROR = re.compile(r"#(?:N/A|NAME\?|(?:NULL|DIV/0|VALUE|REF|NUM)!)|Err:\d+")
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_BLANKS = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_LONGEST_GAP = 1 << 15


class OdsBook:
    def __init__(self, name: str, package: Package) -> None:
        if "META-INF/manifest.xml" in package and b"encryption-data" in package.read(
            "META-INF/manifest.xml"
        ):
            raise problems.encrypted(name)
        self.sheets: dict[str, bool] = {}
        self._name = name
        self._grids: dict[str, Grid] = {}
        self._cells = 0
        hiding_styles = set()
        grid, row = Grid(""), 0
        with package.open("content.xml") as content:
            for _, element in iterparse(content):
                if element.tag == f"{_TABLE}table-row":
                    row = self._add_rows(grid, row, element)
                    element.clear()
                elif element.tag == f"{_TABLE}table":
                    if (title := element.get(f"{_TABLE}name")) is not None:
                        grid.title, self._grids[title] = title, grid
                        self.sheets[title] = element.get(f"{_TABLE}style-name") not in hiding_styles
                    grid, row = Grid(""), 0
                elif element.tag == f"{_STYLE}style" and any(
                    each.get(f"{_TABLE}display") == "false" for each in element
                ):
                    hiding_styles.add(element.get(f"{_STYLE}name"))

    def grids(self, titles: Sequence[str]) -> Iterator[Grid]:
        return map(self._grids.__getitem__, titles)

    def _add_rows(self, grid: Grid, top: int, row: Element) -> int:
        """Equal neighbours are written once, with their number. Gives the next row's place."""
        rows = _run(top, row, "rows-repeated")
        cells: Cells = {}
        left = 0
        for cell in row:
            columns = _run(left, cell, "columns-repeated")
            left = columns.stop
            if (value := _value(cell)) == "":
                continue
            self._cells += len(rows) * len(columns)
            if self._cells > MOST_CELLS:
                raise problems.too_big_unpacked(self._name)
            cells |= dict.fromkeys(columns, value)
            if cell.get(f"{_TABLE}number-rows-spanned", "1") != "1" or (
                cell.get(f"{_TABLE}number-columns-spanned", "1") != "1"
            ):
                wide = _run(columns.start, cell, "columns-spanned")
                grid.merged += [Area(_run(at, cell, "rows-spanned"), wide) for at in rows]
        if cells:
            grid.rows.update((at, dict(cells)) for at in rows)
            if row.get(f"{_TABLE}visibility", "visible") != "visible":
                grid.hidden.update(rows)
        return rows.stop


def _run(start: int, element: Element, of: str) -> range:
    return range(start, start + int(element.get(f"{_TABLE}number-{of}", 1)))


def _value(cell: Element) -> Any:
    kind = cell.get(f"{_OFFICE}value-type")
    if f"{_TABLE}formula" in cell.attrib or cell.get(_CALC_TYPE) == "error":
        shown = _shown(cell)
        if cell.get(_CALC_TYPE) == "error" or _ERROR.fullmatch(shown):
            return Fault(shown or "#VALUE!")
        if kind is None and not len(cell):
            return UNCALCULATED
    match kind:
        case "float" | "percentage" | "currency":
            number = cell.get(f"{_OFFICE}value")
            return UNCALCULATED if number is None else float(number)
        case "boolean":
            return cell.get(f"{_OFFICE}boolean-value", "").lower() in ("true", "1")
        case "date":
            return cell.get(f"{_OFFICE}date-value", "").replace("T", " ").removesuffix(" 00:00:00")
        case "time" if found := _DURATION.fullmatch(cell.get(f"{_OFFICE}time-value", "")):
            days, hours, minutes, seconds = (float(part or 0) for part in found.groups()[1:])
            span = datetime.timedelta(days, seconds, minutes=minutes, hours=hours)
            # As in Excel's formats, less than a day is a time of day.
            if found[1] or span.days:
                return -span if found[1] else span
            return (datetime.datetime.min + span).time()
    return cell.get(f"{_OFFICE}string-value", "").strip() or _shown(cell)


def _shown(cell: Element) -> str:
    return "\n".join("".join(_text(line)) for line in cell if line.tag == f"{_TEXT}p").strip()


def _text(element: Element) -> Iterator[str]:
    if element.tag in _BLANKS:
        yield _BLANKS[element.tag] * min(int(element.get(f"{_TEXT}c", 1)), _LONGEST_GAP)
    yield element.text or ""
    for inner in element:
        if inner.tag != f"{_OFFICE}annotation":
            yield from _text(inner)
        yield inner.tail or ""
