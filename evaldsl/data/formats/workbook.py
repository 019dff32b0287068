"""One sheet of an Excel or OpenDocument workbook, held in memory."""

import datetime
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from evaldsl.base.diagnostics import DataError, Diagnostic, Error, nearest, quoted
from evaldsl.data import arrays, problems
from evaldsl.data.arrays import Array
from evaldsl.data.formats.header import SAMPLE_ROWS, find_header, is_total, title_notes
from evaldsl.data.formats.memory import Table
from evaldsl.data.formats.part import ReadContext
from evaldsl.data.formats.sheetxml import Cell, Unread, inspect_sheets
from evaldsl.data.frame import Batch
from evaldsl.data.source import Wanted
from evaldsl.data.storage import Location
from evaldsl.messages import listing, msg

_BARE_FORMULA = "=…"


def open_workbook(name: str, location: Location, context: ReadContext) -> "Sheet | None":
    try:
        with location.open() as file:
            unread = inspect_sheets(name, file) if file.read(2) == b"PK" else {}
            file.seek(0)
            sheet, notes = _choose(
                name, CalamineWorkbook.from_filelike(file), context.options.sheet
            )
            rows = sheet.to_python(skip_empty_area=False) if sheet else []
    except (Error, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as cause:  # calamine can panic, and a panic is no Exception
        if "password" in str(cause).lower():
            encrypted = msg("{file} is encrypted", file=name)
            fix = msg("save a copy without the password")
            raise problems.problem("bad-file", encrypted, fix, name) from None
        raise problems.damaged(name, msg("a workbook"), cause) from None
    if not rows:
        return None
    faults = _restore(rows, unread.get(sheet.name, Unread({}, set())))
    filled = [at for at, row in enumerate(rows) if any(map(_spelt, row))]
    if not filled:
        return None
    return Sheet(name, sheet.name, rows, filled, faults, notes, context)


def _choose(name: str, book: Any, wanted: str | None) -> tuple[Any, list[Diagnostic]]:
    listed = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    titles = [sheet.name for sheet in listed]
    if wanted is not None:
        alike = [title for title in titles if title.strip().casefold() == wanted.strip().casefold()]
        if wanted in titles or len(alike) == 1:
            return book.get_sheet_by_name(wanted if wanted in titles else alike[0]), []
        cause = msg(
            "{file} has no sheet {sheet}, only {sheets}",
            file=name,
            sheet=quoted(wanted),
            sheets=listing(map(quoted, titles)),
        )
        closest = [*nearest(wanted, titles), *titles, wanted][0]
        fix = msg("write sheet = {sheet}", sheet=quoted(closest))
        raise problems.problem("missing-setting", cause, fix, name)
    shown = [sheet.name for sheet in listed if sheet.visible == SheetVisibleEnum.Visible]
    filled = [sheet for sheet in map(book.get_sheet_by_name, shown or titles) if sheet.start]
    tables = [sheet for sheet in filled if sheet.height > 1 and sheet.width > 1] or filled
    if len(tables) > 1:
        sheets = listing(quoted(sheet.name) for sheet in tables)
        cause = msg("{file} has data on the sheets {sheets}", file=name, sheets=sheets)
        fix = msg("say which to read: sheet = {sheet}", sheet=quoted(tables[0].name))
        raise problems.problem("missing-setting", cause, fix, name)
    if len(filled) < 2:
        return (tables[0] if tables else None), []
    cause = msg(
        "read the sheet {sheet} of {file}, the only one with a table",
        sheet=quoted(tables[0].name),
        file=name,
    )
    return tables[0], [problems.remark("sheet", cause, msg("set `sheet` to read another"), name)]


def _restore(rows: list[list[Any]], unread: Unread) -> dict[Cell, str]:
    """Put back what calamine left empty, and return those cells that are no values."""
    faults = unread.errors | dict.fromkeys(unread.formulas, _BARE_FORMULA)
    height = max([len(rows), *(row + 1 for row, _ in faults)])
    width = max([len(rows[0]), *(column + 1 for _, column in faults)])
    rows += [[] for _ in range(height - len(rows))]
    for cells in rows:
        cells += [""] * (width - len(cells))
    for (row, column), text in faults.items():
        rows[row][column] = text
    return {cell: text for cell, text in faults.items() if text != "#N/A"}


class Sheet(Table):
    # Translators: completes "… cannot be spread over a cluster".
    local_because = msg("a workbook")

    def __init__(
        self,
        name: str,
        title: str,
        rows: list[list[Any]],
        filled: list[int],
        faults: dict[Cell, str],
        notes: list[Diagnostic],
        context: ReadContext,
    ) -> None:
        left = min(next(at for at, cell in enumerate(rows[row]) if _spelt(cell)) for row in filled)
        top, bottom = filled[0], filled[:SAMPLE_ROWS][-1]
        sample = [list(map(_spelt, row[left:])) for row in rows[top : bottom + 1]]
        header = top + (find_header(sample) or 0)
        self._lines = [at for at in filled if at > header]
        columns = list(zip(rows[header], *(rows[at] for at in self._lines), strict=True))
        self._places = [at for at, cells in enumerate(columns) if any(map(_spelt, cells))]
        if len(self._places) == 1 and self._lines:
            # With one column, an empty row between others is a missing value.
            self._lines = list(range(header + 1, filled[-1] + 1))
            columns = list(zip(*rows[header : filled[-1] + 1], strict=True))
        named = [(_spelt(columns[at][0]), _array(columns[at][1:])) for at in self._places]
        super().__init__(name, msg("workbook, sheet {sheet}", sheet=quoted(title)), named, context)
        self.notes = (*notes, *title_notes(name, sample[: header - top]))
        self._faults = sorted(item for item in faults.items() if item[0][0] > header)
        self._missing = context.options.missing
        self._refuse_other_rows(rows, header)

    def read(self, piece: range, wanted: Wanted) -> Iterator[Batch]:
        used = {self._places[at]: at for at, forms in wanted.items() if forms - {"search", "text"}}
        first, last = self._lines[piece.start], self._lines[piece.stop - 1]
        for (row, column), text in self._faults:
            if column in used and first <= row <= last and text not in self._missing:
                raise self._fault(row + 1, column + 1, self.columns[used[column]], text)
        return super().read(piece, wanted)

    def lines(self, piece: range, rows: Sequence[int]) -> list[int]:
        return [self._lines[piece.start + row] + 1 for row in rows]

    def _fault(self, line: int, column: int, name: str, text: str) -> DataError:
        if text == _BARE_FORMULA:
            cause = msg(
                "line {line}, column `{column}`, holds a formula whose value was never stored",
                line=line,
                column=name,
            )
            fix = msg("open the workbook in Excel or LibreOffice and save it again")
        else:
            cause = msg(
                "line {line}, column `{column}`, holds the error {error}",
                line=line,
                column=name,
                error=text,
            )
            fix = msg("mend the formula, or set missing = [{error}]", error=quoted(text))
        return problems.problem("bad-row", cause, fix, self.name, line, column)

    def _refuse_other_rows(self, rows: list[list[Any]], header: int) -> None:
        if len(self._places) < 2 or not self._lines:
            return
        for at in self._lines:
            if rows[at] == rows[header] and any(
                isinstance(cell, str) and cell for cell in rows[at]
            ):
                cause, fix = problems.repeated_header(at + 1), msg("keep one table on the sheet")
                raise problems.problem("bad-row", cause, fix, self.name, at + 1)

        def recurs(word: str) -> bool:
            return sum(_spelt(rows[at][self._places[0]]) == word for at in self._lines) > 1

        # A remark is a lone cell; it must also be set apart, or it may be a row with gaps.
        for previous, at in reversed(list(zip([header, *self._lines], self._lines, strict=False))):
            cells = [_spelt(rows[at][place]) for place in self._places]
            alone = not any(cells[1:])
            if is_total(cells, recurs) or (alone and at > previous + 1 and previous > header):
                raise problems.footer(self.name, at + 1, " ".join(cells).strip())
            if not alone:
                break


def _array(cells: Sequence[Any]) -> Array:
    if all(type(cell) is float or cell == "" for cell in cells):
        return arrays.from_numpy(np.array([np.nan if c == "" else c for c in cells], np.float64))
    return arrays.from_strings(list(map(_spelt, cells)))


def _spelt(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**63:
        return str(int(cell))
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime.date) else str(cell)
