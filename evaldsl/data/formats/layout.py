"""A table's names and first row, as `columns` and `header` give them, in text and in workbooks."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from evaldsl.base.diagnostics import DataError, Diagnostic
from evaldsl.data.formats.header import NUMBER, Row, names_roles
from evaldsl.data.problems import SET_BLANKS, doubt, problem
from evaldsl.data.roles import squeezed
from evaldsl.data.source import ReadOptions
from evaldsl.messages import msg, plural

_DIGITS = re.compile("[0-9]+")


class Layout(NamedTuple):
    names: Row
    first: int  # the index of the row where the data begins


def given_layout(file: str, rows: Sequence[Row], options: ReadOptions) -> Layout | None:
    """None where the file decides. `rows` starts at line 1, and reaches past the header."""
    if options.columns:
        _refuse_a_header(file, rows, options.columns)
        return Layout(options.columns, 0)
    if not options.header:
        return None
    for line in options.header:
        if line > len(rows) or not any(rows[line - 1]):
            raise no_header_on(file, line)
    return Layout(joined_names([rows[line - 1] for line in options.header]), options.header[-1])


def _refuse_a_header(file: str, rows: Sequence[Row], names: Row) -> None:
    """It would count as a row. A model's file may have one, and inherits `columns`."""
    at = next((at for at, row in enumerate(rows) if any(row)), None)
    if at is None:
        return
    row, beneath = rows[at], rows[at + 1 :]
    is_spelled = list(map(squeezed, row)) == list(map(squeezed, names))
    if (is_spelled and list(row) not in map(list, beneath)) or names_roles(row, beneath):
        cause = msg(
            "line {line} of {file} is a header, but `columns` says that it has none",
            line=at + 1,
            file=file,
        )
        fix = msg("write `header = {line}` for this file in place of `columns`", line=at + 1)
        raise problem("bad-row", cause, fix, file, at + 1)


def joined_names(rows: Sequence[Row]) -> list[str]:
    """An upper name also stands over the blanks to its right, as a merged cell leaves them."""
    names: list[str] = []
    left: list[str] = []
    for cells in map(list, zip_longest(*rows, fillvalue="")):
        own = next((level for level, cell in enumerate(cells) if cell), 0)
        if any(left[own:]) and len(set(left)) > 1:
            cells[:own] = left[:own]
        names.append(".".join(dict.fromkeys(filter(None, cells))))
        left = cells
    return names


def no_header_on(file: str, line: int) -> DataError:
    cause = msg(
        "`header` names line {line} of {file}, where no row of names starts", line=line, file=file
    )
    return problem("bad-file", cause, msg("count the lines from 1, blank ones too"), file, line)


def other_width(
    file: str, line: int, cells: int, named: int, excerpt: str | None = None
) -> DataError:
    cause = plural(
        cells,
        "line {line} has {count:,} cell, but `columns` names {named}",
        "line {line} has {count:,} cells, but `columns` names {named}",
        line=line,
        named=named,
    )
    fix = msg("give `columns` one name for each cell")
    if cells == 1 and len((excerpt or "").split()) == named:
        fix = SET_BLANKS
    return problem("bad-row", cause, fix, file, line, None, excerpt)


def header_doubts(file: str, names: Row, body: Sequence[Row], line: int) -> tuple[Diagnostic, ...]:
    """For a header that was found, not given. `body` holds the first rows under it."""
    if not looks_like_a_row(names, body):
        return ()
    cause = msg(
        "line {line} of {file} was taken for the header, but it looks like the rows under it",
        line=line,
        file=file,
    )
    fix = msg(
        "if it is a row, name the columns with `columns = […]`; if not, write `header = {line}`",
        line=line,
    )
    return (doubt("no-header", cause, fix, file, line),)


def looks_like_a_row(names: Row, body: Sequence[Row]) -> bool:
    columns = ([row[at] for row in body if at < len(row)] for at in range(len(names)))
    return any(names) and bool(body) and all(map(_could_be_among, names, columns))


def _could_be_among(name: str, cells: Sequence[str]) -> bool:
    if name in cells:
        return True
    filled = [cell for cell in cells if cell]
    if not name or not filled:
        return False
    if NUMBER.fullmatch(name):
        return 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in filled) > len(filled)
    # An id or a date: `img_001.jpg` above `img_002.jpg`.
    shape = _DIGITS.sub("0", name)
    return "0" in shape and any(_DIGITS.sub("0", cell) == shape for cell in filled)
