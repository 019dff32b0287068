"""The table on one sheet, held in memory."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from evaldsl.base.diagnostics import DataError, Diagnostic, quoted
from evaldsl.data import arrays, problems
from evaldsl.data.arrays import Array, Mask
from evaldsl.data.formats.memory import Table
from evaldsl.data.formats.part import ReadContext
from evaldsl.data.formats.workbook import footers
from evaldsl.data.formats.workbook.grid import UNCALCULATED, Fault, Grid, spelt
from evaldsl.data.formats.workbook.outline import Outline, outline_of
from evaldsl.data.frame import Batch
from evaldsl.data.source import Wanted
from evaldsl.messages import listing, msg, plural


class Sheet(Table):
    # Translators: completes "… cannot be spread over a cluster".
    local_because = msg("a workbook")

    def __init__(
        self,
        name: str,
        grid: Grid,
        context: ReadContext,
        notes: Sequence[Diagnostic] = (),
        titled: bool = False,
    ) -> None:
        """`titled` adds the column `sheet`."""
        table = outline_of(name, grid, context.options)
        _refuse_repeated_header(name, grid, table)
        # A matrix checks its own totals.
        is_matrix = context.options.matrix
        footer = footers.Footer([], {}) if is_matrix else footers.footer_of(name, grid, table)
        self._lines = table.rows[: len(table.rows) - len(footer.rows)]
        if len(table.columns) == 1 and self._lines:
            # With one column, an empty row between others is a missing value.
            top = table.header + 1 if table.header >= 0 else self._lines[0]
            self._lines = list(range(top, self._lines[-1] + 1))
        rows = [grid.rows.get(line, {}) for line in self._lines]
        columns = [[cells.get(at, "") for cells in rows] for at in table.columns]
        self._repeats = _spread_merged(grid, self._lines, table.columns, columns)
        named = list(zip(table.names, map(_array, columns), strict=True))
        if titled and "sheet" not in map(str.casefold, table.names):
            named.append(("sheet", arrays.repeated(grid.title, len(rows))))
        if titled:
            sheets = listing([quoted(title) for title in context.options.sheet or ()])
            description = msg("workbook, sheets {sheets}", sheets=sheets)
        else:
            description = msg("workbook, sheet {sheet}", sheet=quoted(grid.title))
        super().__init__(name, description, named, context)
        self.sheet = grid.title

        # What stops a run only if it reads the column.
        self._refusals = {
            table.columns.index(column): footers.refusal(name, grid, row)
            for column, row in footer.doubtful.items()
        }
        passed = {"#N/A", *context.options.missing}
        for at, cells in enumerate(columns):
            if Fault not in map(type, cells):
                continue
            faults = (row for row, cell in enumerate(cells) if type(cell) is Fault)
            if (row := next((row for row in faults if cells[row] not in passed), None)) is not None:
                self._refusals[at] = self._fault(row, at, table.columns[at], cells[row])
        found = [*notes, *table.notes, *self._hidden_note(grid), *self._merged_note(columns)]
        if footer.rows:
            found.append(footers.footer_note(name, grid, footer.rows))
        if gaps := _empty_rows(grid, self._lines):
            found.append(problems.empty_rows(name, sum(map(len, gaps)), gaps[0].start + 1))
        self.notes = tuple(found)

    def read(self, piece: range, wanted: Wanted) -> Iterator[Batch]:
        for at, refusal in self._refusals.items():
            if wanted.get(at, frozenset()) - {"search", "text"}:
                raise DataError(*refusal.diagnostics)
        repeats = {at: mask[piece.start : piece.stop] for at, mask in self._repeats.items()}
        return (batch._replace(repeats=repeats) for batch in super().read(piece, wanted))

    def lines(self, piece: range, rows: Sequence[int]) -> list[int]:
        return [self._lines[piece.start + row] + 1 for row in rows]

    def _fault(self, row: int, at: int, column: int, fault: Fault) -> DataError:
        line = self._lines[row] + 1
        if fault is UNCALCULATED:
            cause = msg(
                "line {line}, column `{column}`, holds a formula whose value was never stored",
                line=line,
                column=self.columns[at],
            )
            # LibreOffice keeps the stored zeros unless it is told to calculate.
            fix = msg(
                "open the workbook in Excel and save it again; "
                "in LibreOffice or WPS, recalculate every formula first"
            )
        else:
            cause = msg(
                "line {line}, column `{column}`, holds the error {error}",
                line=line,
                column=self.columns[at],
                error=str(fault),
            )
            fix = msg("mend the formula, or set missing = [{error}]", error=quoted(fault))
        return problems.problem("bad-row", cause, fix, self.name, line, column + 1)

    def _hidden_note(self, grid: Grid) -> Iterator[Diagnostic]:
        if hidden := grid.hidden.intersection(self._lines):
            cause = plural(
                len(hidden),
                "{count:,} row of {file} is hidden or filtered out, and was read all the same",
                "{count:,} rows of {file} are hidden or filtered out, and were read all the same",
                file=self.name,
            )
            fix = msg("to leave rows out, say which with `exclude`")
            yield problems.remark("hidden-rows", cause, fix, self.name)

    def _merged_note(self, columns: Sequence[Sequence[Any]]) -> Iterator[Diagnostic]:
        numeric = [
            f"`{self.columns[at]}`"
            for at, mask in self._repeats.items()
            if any(type(columns[at][row]) in (int, float) for row in np.flatnonzero(mask).tolist())
        ]
        if numeric:
            cause = msg(
                "{file} has merged numbers in {columns}; each is a label for all of its rows, "
                "but an amount only for the first",
                file=self.name,
                columns=listing(numeric, 3),
            )
            fix = msg("if every row has that amount, unmerge the cells and fill them in")
            yield problems.remark("merged-cells", cause, fix, self.name)


def _spread_merged(
    grid: Grid, lines: list[int], places: list[int], columns: list[list[Any]]
) -> dict[int, Mask]:
    """Fills the merged areas, and marks the cells of each column that only repeat another."""
    repeats: dict[int, Mask] = {}
    own_values: dict[int, set[Any]] = {}
    for area in grid.merged:
        rows, across = _within(lines, area.rows), _within(places, area.columns)
        if not rows or lines[rows.start] != area.rows.start or (value := grid.corner(area)) == "":
            continue
        for at in across:
            beside = places[at] != area.columns.start
            if beside and at not in own_values:
                own_values[at] = {grid.get(line, places[at]) for line in lines}
            # A remark across the truth and the prediction must not become a right answer.
            if beside and value not in own_values[at]:
                continue
            columns[at][rows.start : rows.stop] = [value] * len(rows)
            if covered := rows if beside else rows[1:]:
                if at not in repeats:
                    repeats[at] = np.zeros(len(lines), bool)
                repeats[at][covered.start : covered.stop] = True
    return repeats


def _within(places: list[int], span: range) -> range:
    return range(bisect_left(places, span.start), bisect_left(places, span.stop))


def _empty_rows(grid: Grid, lines: list[int]) -> list[range]:
    """The gaps between rows, but for those where every cell is merged with the one above."""
    reach = {(area.rows.start, area.columns.start): area.rows.stop for area in grid.merged}
    gaps = []
    for above, below in pairwise(lines):
        if below > above + 1:
            start = min(reach.get((above, at), above + 1) for at in grid.rows[above])
            gaps += [range(start, below)] if start < below else []
    return gaps


def _refuse_repeated_header(name: str, grid: Grid, table: Outline) -> None:
    header = grid.rows.get(table.header, {})
    if len(table.columns) > 1 and any(isinstance(cell, str) for cell in header.values()):
        for row in table.rows:
            if grid.rows[row] == header:
                cause, fix = problems.repeated_header(row + 1), msg("keep one table on the sheet")
                raise problems.problem("bad-row", cause, fix, name, row + 1)


def _array(cells: Sequence[Any]) -> Array:
    if all(type(cell) is float or cell == "" for cell in cells):
        return arrays.from_numpy(np.array([np.nan if c == "" else c for c in cells], np.float64))
    return arrays.from_strings(list(map(spelt, cells)))
