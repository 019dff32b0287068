"""Listed rows in the terminal: the columns that matter, with their cells wrapped."""

from collections.abc import Sequence
from itertools import zip_longest

from evaldsl.render.escaping import shortened
from evaldsl.render.tables import LONGEST_KEPT, Sheet
from evaldsl.render.terminal import GAP, aligned, clipped, column_widths, hanging, paint, wrapped

_NARROWEST = 20  # for a column that has to wrap
_MOST_LINES = 3  # of a cell that nobody asked for


def listing_lines(sheet: Sheet, width: int) -> tuple[list[str], Sheet]:
    """With the sheet of what is shown, whose remarks name the rest.

    A column that is never hidden, and finds no room beside the others, goes under each row.
    """
    assert sheet.focus
    natural = column_widths(
        [clipped(cell[:width], width) for cell in row] for row in (sheet.header, *sheet.rows)
    )
    widths = _widths([*sheet.focus.kept, *sheet.focus.others], natural, width)
    below = [at for at in sheet.kept if at not in widths]
    header = [wrapped(shortened(sheet.header[at], 60), size) for at, size in widths.items()]
    rule = [[paint("─" * size, "dim")] for size in widths.values()]
    right = [place for place, at in enumerate(widths) if sheet.numeric[at]]
    cells = [
        [_cell(row[at], size, at in sheet.kept) for at, size in widths.items()]
        for row in sheet.rows
    ]
    blocks = [list(zip_longest(*row, fillvalue="")) for row in (header, rule, *cells)]
    table = iter(aligned([line for block in blocks for line in block], right))
    indent = " " * min(next(iter(widths.values())), 6) + GAP
    lines: list[str] = []
    for block, row in zip(blocks, [None, None, *sheet.rows], strict=True):
        lines += (next(table) for _ in block)
        for at in below:
            if row and row[at]:
                label = indent + paint(clipped(sheet.header[at], _NARROWEST), "dim") + GAP
                lines += hanging(label, shortened(row[at], LONGEST_KEPT), width)
    return lines, sheet.only([*widths, *below])


def _widths(order: Sequence[int], natural: Sequence[int], width: int) -> dict[int, int]:
    """Of the columns that fit, in the table's order. The narrowest grows first."""
    widths: dict[int, int] = {}
    room = width + len(GAP)
    for at in order:
        if (size := min(natural[at], _NARROWEST)) + len(GAP) <= room:
            widths[at] = size
            room -= size + len(GAP)
    for _ in range(room):
        if short := [at for at, size in widths.items() if size < natural[at]]:
            widths[min(short, key=widths.__getitem__)] += 1
    return dict(sorted(widths.items()))


def _cell(text: str, width: int, is_kept: bool) -> list[str]:
    lines = wrapped(shortened(text, LONGEST_KEPT), width)
    if is_kept or len(lines) <= _MOST_LINES:
        return lines
    *first, last = lines[:_MOST_LINES]
    return [*first, clipped(last + "…", width)]
