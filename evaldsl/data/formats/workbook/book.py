"""Opens a workbook, and chooses its sheets."""

from collections.abc import Sequence
from typing import IO

from evaldsl.base.diagnostics import Diagnostic, Error, quoted
from evaldsl.base.limits import check_sheets
from evaldsl.data import problems
from evaldsl.data.formats.part import ReadContext
from evaldsl.data.formats.workbook.grid import Book, Grid
from evaldsl.data.formats.workbook.outline import header_names
from evaldsl.data.formats.workbook.package import Package
from evaldsl.data.formats.workbook.sheet import Sheet
from evaldsl.data.storage import Location
from evaldsl.messages import listing, msg


def open_sheets(name: str, location: Location, context: ReadContext) -> list[Sheet]:
    wanted = context.options.sheet
    asked = [wanted] if isinstance(wanted, str) else wanted or ()
    try:
        with location.open() as file:
            book = _book(name, file)
            titles = [_title(name, book, each) for each in asked]
            shown = [title for title, visible in book.sheets.items() if visible]
            chosen = list(dict.fromkeys(titles or shown or book.sheets))
            check_sheets(name, len(chosen))
            grids = list(book.grids(chosen))
    except (Error, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as cause:  # calamine can panic, and a panic is no Exception
        if "password" in str(cause).lower():
            raise problems.encrypted(name) from None
        raise problems.damaged(name, msg("a workbook"), cause) from None
    if isinstance(wanted, tuple):
        return [_listed(name, grid, context) for grid in grids]
    filled = [grid for grid in grids if grid.rows]
    if not filled:
        return []
    grid, notes = _only_table(name, filled)
    return [Sheet(name, grid, context, notes)]


def _book(name: str, file: IO[bytes]) -> Book:
    if file.read(2) != b"PK":
        from evaldsl.data.formats.workbook.xls import XlsBook

        return XlsBook(file)
    package = Package(name, file)
    workbook = package.workbook()
    if workbook and workbook.lower().endswith(".bin"):
        from evaldsl.data.formats.workbook.xlsb import XlsbBook

        return XlsbBook(name, file, package, workbook)
    if workbook or "xl/workbook.xml" in package:
        from evaldsl.data.formats.workbook.xlsx import XlsxBook

        return XlsxBook(name, package, workbook or "xl/workbook.xml")
    if "content.xml" in package:
        from evaldsl.data.formats.workbook.ods import OdsBook

        return OdsBook(name, package)
    if "encrypted-package" in package:
        raise problems.encrypted(name)
    cause = msg("{file} is a zip archive, not a table", file=name)
    raise problems.problem("bad-file", cause, msg("unzip it first"), name)


def _title(name: str, book: Book, wanted: str) -> str:
    if wanted in book.sheets:
        return wanted
    titles = list(book.sheets)
    alike = [title for title in titles if title.strip().casefold() == wanted.strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    cause = msg(
        "{file} has no sheet {sheet}, only {sheets}",
        file=name,
        sheet=quoted(wanted),
        sheets=listing(map(quoted, titles)),
    )
    raise problems.problem("missing-setting", cause, msg("set `sheet` to what the tab says"), name)


def _listed(name: str, grid: Grid, context: ReadContext) -> Sheet:
    """One of several sheets. An empty one would vanish from `for each sheet`, so it is an error."""
    called = f"{name}[{grid.title}]"
    if not grid.rows or not (sheet := Sheet(called, grid, context, titled=True)).has_rows():
        raise problems.no_rows(called)
    return sheet


def _only_table(name: str, filled: Sequence[Grid]) -> tuple[Grid, list[Diagnostic]]:
    tables = [grid for grid in filled if _is_table(grid)] or filled
    first = tables[0]
    if len(tables) > 1:
        sheets = listing(quoted(grid.title) for grid in tables)
        cause = msg("{file} has data on the sheets {sheets}", file=name, sheets=sheets)
        headers = {grid.title: header_names(grid) for grid in tables}
        kin = ([title for title in headers if headers[title] == own] for own in headers.values())
        if len(alike := max(kin, key=len)) > 1:
            fix = msg(
                "say which to read; those with the same columns make one table: sheet = [{sheets}]",
                sheets=", ".join(map(quoted, alike)),
            )
            chosen = f"[{', '.join(map(quoted, alike))}]"
        else:
            longest = max(tables, key=lambda grid: len(grid.rows))
            chosen = quoted(longest.title)
            fix = msg("say which to read: sheet = {sheet}", sheet=chosen)
        raise problems.needs(f"sheet = {chosen}", cause, fix, name)
    if len(filled) < 2:
        return first, []
    cause = msg(
        "read the sheet {sheet} of {file}, the only one with a table",
        sheet=quoted(first.title),
        file=name,
    )
    return first, [problems.remark("sheet", cause, msg("set `sheet` to read another"), name)]


def _is_table(grid: Grid) -> bool:
    return len(grid.rows) > 1 and any(len(cells) > 1 for cells in grid.rows.values())
