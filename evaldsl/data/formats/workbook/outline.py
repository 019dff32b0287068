"""Where on a sheet the table is: its names, its columns and its rows."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from evaldsl.base.diagnostics import Diagnostic
from evaldsl.data import problems
from evaldsl.data.formats import layout
from evaldsl.data.formats.header import SAMPLE_ROWS, find_header, title_notes
from evaldsl.data.formats.workbook.grid import Grid, address, spelt
from evaldsl.data.source import ReadOptions
from evaldsl.messages import listing, msg, plural

# A lone cell beyond so many empty columns, or rows, is no part of the table.
_FAR_RIGHT, _FAR_BELOW = 20, 100


class Outline(NamedTuple):
    names: Sequence[str]
    columns: list[int]
    rows: list[int]  # the filled ones under the header
    header: int  # its last row, which is -1 where there is none
    notes: tuple[Diagnostic, ...]


def header_names(grid: Grid) -> frozenset[str]:
    columns = sorted(set(chain.from_iterable(grid.rows.values())))
    return frozenset(filter(None, grid.texts(_find_header(grid, columns), columns)))


def outline_of(name: str, grid: Grid, options: ReadOptions) -> Outline:
    """Takes the stray cells out of the grid."""
    strays = _take_far_cells(grid)
    columns = sorted(set(chain.from_iterable(grid.rows.values())))
    notes: tuple[Diagnostic, ...] = ()
    if options.columns:
        header, names = -1, _given_names(name, grid, columns, options.columns)
    elif options.header:
        header, names = options.header[-1] - 1, _names_on(name, grid, columns, options.header)
    else:
        header = _find_header(grid, columns)
        if not options.matrix:
            _refuse_second_header(name, grid, header)
        names = dict(zip(columns, _heading(grid, header, columns, across=False), strict=True))
        above = [grid.texts(row, columns) for row in sorted(grid.rows) if row < header]
        notes = title_notes(name, above)
    strays += _take_side_remarks(grid, header, [at for at in names if names[at]])
    rows = sorted(row for row in grid.rows if row > header)
    used = set(chain.from_iterable(map(grid.rows.__getitem__, rows)))
    columns = [at for at in names if names[at] or at in used]
    if not (options.columns or options.header):
        body = [grid.texts(row, columns) for row in rows[:SAMPLE_ROWS]]
        notes += layout.header_doubts(name, [names[at] for at in columns], body, header + 1)
    if strays:
        notes += (_strays_note(name, sorted(strays)),)
    return Outline([names[at] for at in columns], columns, rows, header, notes)


def _find_header(grid: Grid, columns: Sequence[int]) -> int:
    filled = sorted(grid.rows)[:SAMPLE_ROWS]
    # One empty row stands for each gap, since a gap sets a title apart.
    sample = sorted({*filled, *(row + 1 for row in filled[:-1])})
    return sample[find_header([grid.texts(row, columns) for row in sample]) or 0]


def _heading(grid: Grid, row: int, columns: Sequence[int], across: bool) -> list[str]:
    """With the names that reach this row from above, and if `across`, from the left."""
    names = dict(zip(columns, grid.texts(row, columns), strict=True))
    for area in grid.merged:
        if row in area.rows:
            covered = area.columns if across else area.columns[:1]
            names |= {at: spelt(grid.corner(area)) for at in columns if at in covered}
    return list(names.values())


def _names_on(name: str, grid: Grid, columns: list[int], lines: Sequence[int]) -> dict[int, str]:
    levels = [_heading(grid, line - 1, columns, across=line < lines[-1]) for line in lines]
    for line, level in zip(lines, levels, strict=True):
        if not any(level):
            raise layout.no_header_on(name, line)
    return dict(zip(columns, layout.joined_names(levels), strict=True))


def _given_names(name: str, grid: Grid, filled: list[int], names: Sequence[str]) -> dict[int, str]:
    """An empty column has a name too, if the names are enough for that."""
    for columns in (filled, range(filled[0], filled[-1] + 1)):
        if len(columns) == len(names):
            return dict(zip(columns, names, strict=True))
    widest = max(sorted(grid.rows), key=lambda row: len(grid.rows[row]))
    raise layout.other_width(name, widest + 1, len(filled), len(names))


def _refuse_second_header(name: str, grid: Grid, header: int) -> None:
    """Under merged headings, the lower names would be judged as a row."""
    below = grid.rows.get(header + 1, {})
    headings = [area for area in grid.merged if area.rows.start == header]
    reach_down = any(len(area.rows) > 1 for area in headings)
    divided = any(sum(at in area.columns for at in below) > 1 for area in headings)
    if not below or not (reach_down or (divided and _are_names(grid, header + 1))):
        return
    last = max(header + 2, *(area.rows.stop for area in headings))
    cause = msg(
        "the header of {file} has merged cells, and goes on below line {line}",
        file=name,
        line=header + 1,
    )
    lines = str(list(range(header + 1, last + 1)))
    fix = msg("write header = {lines}, which joins a column's names with a dot", lines=lines)
    raise problems.needs(f"header = {lines}", cause, fix, name, header + 1)


def _are_names(grid: Grid, row: int) -> bool:
    later = [cells for at, cells in grid.rows.items() if at > row]
    return bool(later) and all(
        isinstance(cell, str) and all(cells.get(at) != cell for cells in later)
        for at, cell in grid.rows[row].items()
    )


def _take_far_cells(grid: Grid) -> list[tuple[int, int]]:
    heights = Counter(chain.from_iterable(grid.rows.values()))
    far = {
        column
        for before, column in pairwise(sorted(heights))
        if column - before > _FAR_RIGHT and heights[column] == 1
    }
    strays = _take_columns(grid, far, -1)
    rows = sorted(grid.rows)
    # In a table of one column, every row is a lone cell.
    if any(len(cells) > 1 for cells in grid.rows.values()):
        while rows[1:] and rows[-1] - rows[-2] > _FAR_BELOW and len(grid.rows[rows[-1]]) == 1:
            row = rows.pop()
            strays += [(row, column) for column in grid.rows.pop(row)]
    return strays


def _take_side_remarks(grid: Grid, header: int, named: list[int]) -> list[tuple[int, int]]:
    """Lone cells under no name, beyond an empty column. They must not make rows of their own."""
    if not named:
        return []
    heights = Counter(chain.from_iterable(c for row, c in grid.rows.items() if row > header))
    edge = max(named)
    while edge + 1 in heights:
        edge += 1
    return _take_columns(grid, {at for at in heights if at > edge and heights[at] == 1}, header)


def _take_columns(grid: Grid, columns: set[int], below: int) -> list[tuple[int, int]]:
    rows = [row for row in grid.rows if row > below] if columns else []
    taken = [(row, at) for row in rows for at in grid.rows[row].keys() & columns]
    for row, at in taken:
        del grid.rows[row][at]
        if not grid.rows[row]:
            del grid.rows[row]
    return taken


def _strays_note(name: str, strays: Sequence[tuple[int, int]]) -> Diagnostic:
    cause = plural(
        len(strays),
        "skipped {count:,} cell that lies apart from the table in {file}: {cells}",
        "skipped {count:,} cells that lie apart from the table in {file}: {cells}",
        file=name,
        cells=listing([address(*place) for place in strays], 3),
    )
    return problems.remark("stray-cells", cause, None, name)
