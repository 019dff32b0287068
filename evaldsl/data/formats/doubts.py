"""Rows of delimited text that may have been lost: left empty, or swallowed by a quote."""

import numpy as np

from evaldsl.base.diagnostics import Diagnostic
from evaldsl.data import problems
from evaldsl.data.arrays import Mask
from evaldsl.data.formats.delimited_text import DelimitedText
from evaldsl.data.formats.dialect import PLAIN_NUMBER
from evaldsl.data.formats.quoting import Records
from evaldsl.data.formats.textfile import Block
from evaldsl.messages import msg

# Facts that a Reread settles, so that a source knows its notes when it is opened.
_EMPTY_ROWS = "empty-rows"
_SWALLOWED = "swallowed"


def watch_empty_rows(text: DelimitedText, block: Block, records: Records) -> None:
    if _EMPTY_ROWS in text.context.settled:
        return
    empty = _empty_rows(records)
    if block.last and not records.blank.all():
        empty = empty[: np.flatnonzero(~records.blank)[-1]]
    if empty.any():
        raise text.context.reread(_EMPTY_ROWS)


def watch_quotes(text: DelimitedText, block: Block, records: Records, rows: int) -> None:
    """`rows` is how many the block gave."""
    if not len(records.quotes.edges) or _SWALLOWED in text.context.settled:
        return
    lines = np.count_nonzero(records.data == ord("\n")) + (not records.content.endswith(b"\n"))
    if lines == rows > 1:
        return
    for row in records.swallowing(text.dialect.width).tolist():
        if _holds_rows(text, records.text(row)):
            found = text.file.name, text.line(block, records, row)
            raise text.context.reread(_SWALLOWED, found)


def doubts(text: DelimitedText) -> list[Diagnostic]:
    name, settled = text.file.name, text.context.settled
    found = _between_rows(text) if _EMPTY_ROWS in settled else []
    file, line = settled.get(_SWALLOWED, (None, None))
    if file == name:
        cause = msg(
            "a quoted cell that starts on line {line} of {file} takes in lines that look like rows",
            line=line,
            file=name,
        )
        fix = msg('if its quote is part of the text, write the cell as "5"" pipe"')
        found.append(problems.doubt("stray-quotes", cause, fix, name, line))
    return found


def _empty_rows(records: Records) -> Mask:
    """A blank line has no cells, and so stands for nothing."""
    return records.blank & (records.widths > 1)


def _between_rows(text: DelimitedText) -> list[Diagnostic]:
    count, waiting, first, begun = 0, 0, None, False
    for block, _ in text.blocks():
        records = text.records(block)
        filled, empty = np.flatnonzero(~records.blank), np.flatnonzero(_empty_rows(records))
        if not begun:
            if not len(filled):
                continue
            begun, empty = True, empty[empty > filled[0]]
        if first is None and len(empty):
            first = block.start + int(records.bounds[empty[0]])
        waiting += len(empty)
        if len(filled):
            trailing = int(np.count_nonzero(empty > filled[-1]))
            count, waiting = count + waiting - trailing, trailing
    if not count or first is None:
        return []
    return [problems.empty_rows(text.file.name, count, text.file.lines_at([first])[0])]


def _holds_rows(text: DelimitedText, row: bytes) -> bool:
    """Prose has a space after its commas, and words where a column has numbers."""
    dialect, spaced = text.dialect, text.dialect.delimiter + b" "
    lines = row.splitlines()
    if spaced not in dialect.header and all(spaced in line for line in lines[1:] if line):
        return False
    rows = [line.decode("latin-1").split(dialect.delimiter.decode()) for line in lines]
    fitting = [
        all(PLAIN_NUMBER.fullmatch(cells[at].strip('" ')) for at in dialect.numeric)
        for cells in rows
        if len(cells) == dialect.width
    ]
    return sum(fitting) > 1
