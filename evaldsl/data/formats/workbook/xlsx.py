"""xlsx and xlsm. calamine reads the values from a tidied copy, and the XML tells the rest."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from html import escape
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook

from evaldsl.data.formats.workbook import sheetxml
from evaldsl.data.formats.workbook.calamine import filled_cells
from evaldsl.data.formats.workbook.grid import Grid
from evaldsl.data.formats.workbook.package import Package

_KINDS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
_YES = ("1", "true")


class XlsxBook:
    def __init__(self, name: str, package: Package, workbook: str) -> None:
        self._name, self._package = name, package
        self._workbook = package.read(workbook)
        self._links = package.links(workbook)
        root = ElementTree.fromstring(self._workbook)
        self.sheets: dict[str, bool] = {}
        self._ids: dict[str, str] = {}
        for sheet in root.iterfind("{*}sheets/{*}sheet"):
            link = next((value for key, value in sheet.items() if key.endswith("}id")), "")
            if link and self._links[link].kind == "worksheet":
                title = sheet.get("name", "")
                self._ids[title] = link
                self.sheets[title] = sheet.get("state", "visible") == "visible"
        # A library that cannot calculate stores 0 for each formula, and leaves the work to Excel.
        self._uncalculated = any(
            each.get("fullCalcOnLoad") in _YES or each.get("calcOnSave", "1") not in _YES
            for each in root.iterfind("{*}calcPr")
        )

    def grids(self, titles: Sequence[str]) -> Iterator[Grid]:
        places = {link: f"worksheets/{at}.xml" for at, link in enumerate(self._links)}
        found = []
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as archive:
            self._copy_shared_members(archive, places)
            for title in titles:
                link = self._ids[title]
                xml = sheetxml.addressed(self._package.read(self._links[link].member))
                grid = sheetxml.beside_values(title, xml, self._uncalculated)
                xml, rows, columns = sheetxml.compacted(self._name, xml)
                archive.writestr(f"xl/{places[link]}", xml)
                found.append((grid, rows, columns))
        copy.seek(0)
        book = CalamineWorkbook.from_filelike(copy)
        for grid, rows, columns in found:
            values = filled_cells(book.get_sheet_by_name(grid.title, load_merged_cells=False))
            if rows:
                values = {
                    rows[row]: {columns[at]: cell for at, cell in cells.items()}
                    for row, cells in values.items()
                }
            for row, faults in grid.rows.items():
                values.setdefault(row, {}).update(faults)
            grid.rows = values
            yield grid

    def _copy_shared_members(self, archive: zipfile.ZipFile, places: dict[str, str]) -> None:
        """Under their usual names: calamine would take strings kept elsewhere for none at all."""
        archive.writestr("_rels/.rels", _links("officeDocument", {"book": "xl/workbook.xml"}))
        archive.writestr("xl/workbook.xml", self._workbook)
        archive.writestr("xl/_rels/workbook.xml.rels", _links("worksheet", places))
        for kind in ("sharedStrings", "styles"):
            usual = f"xl/{kind}.xml"
            named = [link.member for link in self._links.values() if link.kind == kind]
            if member := next(filter(self._package.__contains__, (*named, usual)), None):
                archive.writestr(usual, self._package.read(member))


def _links(kind: str, targets: dict[str, str]) -> str:
    links = (
        f'<Relationship Id="{escape(link)}" Type="{_KINDS}{kind}" Target="{target}"/>'  # code
        for link, target in targets.items()
    )
    return f"<Relationships>{''.join(links)}</Relationships>"  # code
