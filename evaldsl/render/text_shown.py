"""Shown values, tables and the confusion matrix in the terminal."""

import re
from collections.abc import Iterable
from itertools import accumulate, groupby

from evaldsl.base.report import ShownValue, Table
from evaldsl.render import tables
from evaldsl.render.escaping import visible
from evaldsl.render.explaining import shown_text
from evaldsl.render.tables import Sheet
from evaldsl.render.terminal import (
    GAP,
    aligned,
    clipped,
    column_widths,
    hanging,
    indented,
    labelled,
    paint,
    paragraphs,
    width_of,
    wrapped,
)
from evaldsl.render.text_listing import listing_lines
from evaldsl.render.text_plot import plot_lines

_MOST_ROWS = 50
_MOST_PLOTTED_ROWS = 12
_MOST_CLASSES = 20
_WIDEST_CLASS = 16
_NARROWEST_TEXT = 16
_DECIMAL = re.compile(r"-?[\d,]+(\.\d+)?")


def shown_lines(items: Iterable[ShownValue | Table], width: int) -> list[str]:
    """Values that follow one another line up as one block."""
    blocks = []
    for _, run in groupby(items, type):
        alike = list(run)
        values = [(item.name, shown_text(item)) for item in alike if isinstance(item, ShownValue)]
        blocks.append(labelled(values, width, "bold"))
        blocks += [table_lines(item, width) for item in alike if isinstance(item, Table)]
    return paragraphs(blocks)


def table_lines(table: Table, width: int) -> list[str]:
    inner = width - len(GAP)
    if table.kind == "matrix" and table.rows:
        body = _matrix_lines(table, inner)
    elif table.plot:
        sheet = tables.sheet_of(table, _MOST_PLOTTED_ROWS)
        body = paragraphs([plot_lines(table.plot, inner), _sheet_lines(sheet, inner)])
    elif table.focus and table.rows:
        lines, sheet = listing_lines(tables.sheet_of(table, _MOST_ROWS), inner)
        body = lines + _remark_lines(sheet, inner)
    else:
        sheet = tables.sheet_of(table, _MOST_ROWS)
        if table.counts and len(_widths(sheet, inner)) < len(sheet.header):
            sheet = tables.sheet_of(table, _MOST_ROWS, with_counts=False)
        body = _sheet_lines(sheet, inner)
    return hanging("", table.name, width, "bold") + indented(body)


def _sheet_lines(sheet: Sheet, width: int) -> list[str]:
    if not sheet.rows:
        return _remark_lines(sheet, width)
    sheet = sheet._replace(rows=_points_aligned(sheet))
    widths = _widths(sheet, width)
    if 0 in sheet.unclipped and len(widths) < len(sheet.header):
        return _under_conditions(sheet, width)
    return _grid_lines(sheet, widths, width)


def _under_conditions(sheet: Sheet, width: int) -> list[str]:
    """A condition that would push its figures off the screen stands on a line above them."""
    bare = sheet._replace(rows=[["", *row[1:]] for row in sheet.rows])
    first, *others = _widths(bare, width)
    room = width - sum(size + len(GAP) for size in others)
    fits = [width_of(visible(row[0])) <= room for row in sheet.rows]
    rows = [row if does else ["", *row[1:]] for row, does in zip(sheet.rows, fits, strict=True)]
    header, rule, *rest = _grid_lines(sheet._replace(rows=rows), [max(first, room), *others], width)
    lines = [header, rule]
    for row, does, line in zip(sheet.rows, fits, rest, strict=False):
        lines += [line] if does else [*wrapped(row[0], width), line]
    return lines + rest[len(rows) :]


def _grid_lines(sheet: Sheet, widths: list[int], width: int) -> list[str]:
    sheet = sheet.first_columns(len(widths))
    header, *rows = (
        [clipped(cell, size) for cell, size in zip(row, widths, strict=True)]
        for row in (sheet.header, *sheet.rows)
    )
    rule = [paint("─" * size, "dim") for size in widths]
    right = [at for at, numeric in enumerate(sheet.numeric) if numeric]
    return aligned([header, rule, *rows], right) + _remark_lines(sheet, width)


def _widths(sheet: Sheet, width: int) -> list[int]:
    natural = [[clipped(cell, width) for cell in row] for row in (sheet.header, *sheet.rows)]
    whole = [numeric or at in sheet.unclipped for at, numeric in enumerate(sheet.numeric)]
    return _shrunk(column_widths(natural), natural[1:], whole, width)


def _shrunk(natural: list[int], rows: list[list[str]], kept: list[bool], room: int) -> list[int]:
    """Widths for those that fit. Text that is not `kept` is clipped before a column goes."""
    least = [
        max(min(whole, _NARROWEST_TEXT), cells if is_kept else 0)
        for whole, cells, is_kept in zip(natural, column_widths(rows), kept, strict=True)
    ]
    ends = accumulate(size + len(GAP) for size in least)
    widths = least[: max(1, sum(end - len(GAP) <= room for end in ends))]
    for _ in range(room - sum(widths) - len(GAP) * (len(widths) - 1)):
        short = [at for at, size in enumerate(widths) if size < natural[at]]
        if not short:
            break
        widths[min(short, key=widths.__getitem__)] += 1
    return widths


def _points_aligned(sheet: Sheet) -> list[list[str]]:
    columns = []
    for cells, numeric in zip(zip(*sheet.rows, strict=True), sheet.numeric, strict=True):
        numbers = (_DECIMAL.fullmatch(cell) for cell in cells if numeric)
        tails = {number[0]: len(number[1] or "") for number in numbers if number}
        longest = max(tails.values(), default=0)
        columns.append([cell + " " * (longest - tails.get(cell, longest)) for cell in cells])
    return [list(row) for row in zip(*columns, strict=True)]


def _matrix_lines(table: Table, width: int) -> list[str]:
    most, widest = (
        _MOST_CLASSES,
        min(_WIDEST_CLASS, max(width // 4, width_of(str(tables.TRUE_AXIS)))),
    )
    while True:
        matrix = tables.matrix_of(table, most)
        sheet = matrix.sheet()
        header, *rows = ([clipped(row[0], widest), *row[1:]] for row in (sheet.header, *sheet.rows))
        header = [clipped(name, widest) for name in header]
        widths = column_widths([header, *rows])
        needed = sum(widths) + len(GAP) * (len(widths) - 1)
        classes = min(most, max(len(matrix.true), len(matrix.predicted)))
        if needed <= width or classes <= 2:
            break
        most = max(2, min(classes - 1, classes * width // needed))
    for true, row in zip(matrix.true, rows, strict=False):
        for at, predicted in enumerate(matrix.predicted, 1):
            right = true == predicted and not (matrix.lumped and at == len(matrix.predicted))
            row[at] = paint(row[at], "dim" if row[at] == "0" else "green" if right else "plain")
    header[0] = paint(header[0], "dim")
    rule = [paint("─" * size, "dim") for size in widths]
    lines = aligned([header, rule, *rows[:-1], rule, rows[-1]], range(1, len(header)))
    above = " " * (widths[0] + len(GAP)) + paint(tables.PREDICTED_AXIS, "dim")
    return [above, *lines, *_remark_lines(sheet, width)]


def _remark_lines(sheet: Sheet, width: int) -> list[str]:
    return [line for remark in sheet.remarks for line in hanging("", remark, width)]
