"""Delimited text cut into blocks of whole rows."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evaldsl.data.arrays import Mask
from evaldsl.data.formats.dialect import Dialect
from evaldsl.data.formats.part import ReadContext
from evaldsl.data.formats.quoting import Records
from evaldsl.data.formats.textfile import Block, TextFile, last_line_end

# Facts that a Reread settles: cells hold line ends, a file's quotes are plain text,
# its lines end in two returns, and its cells are set apart by runs of blanks.
MULTILINE = "multiline"
UNQUOTED = "unquoted"
DOUBLED_RETURNS = "doubled-returns"
BLANK_RUNS = "blank-runs"


class DelimitedText(NamedTuple):
    file: TextFile
    dialect: Dialect
    context: ReadContext
    cell_encoding: str

    @property
    def cuts_anywhere(self) -> bool:
        """Whether to presume that every line end ends a row. Each block's reader checks that."""
        multiline = self.dialect.multiline or MULTILINE in self.context.settled
        return self.file.seekable and self.dialect.width > 1 and not multiline

    def blocks(self) -> Iterator[tuple[Block, float]]:
        start, size = self.dialect.start, self.context.partition_bytes
        if self.cuts_anywhere:
            return self.file.blocks_at_line_ends(start, size)
        return self.file.blocks(start, size, self._last_row_end)

    def blocks_of(self, piece: Block | None) -> Iterator[Block]:
        return iter([piece]) if piece else (block for block, _ in self.blocks())

    def _last_row_end(self, content: bytes) -> int:
        end = last_line_end(content)
        if self.dialect.width == 1:
            # Blank lines wait for the next block: only those at the very end are not rows.
            filled = len(content[:end].rstrip())
            line_end = re.compile(rb"\r\n?|\n").search(content, filled, end)
            end = line_end.end() if filled and line_end else 0
        if not self.dialect.quoting or b'"' not in content:
            return end
        records = Records(content[:end], self.dialect.delimiter)
        return int(records.bounds[-2]) if records.quotes.unclosed else end

    def records(self, block: Block) -> Records:
        return Records(self.file.content(block), self.dialect.delimiter, self.dialect.quoting)

    def skipped(self, block: Block, records: Records) -> Mask:
        if self.dialect.width > 1:
            return records.blank
        # With one column, a blank line between rows is how many tools write a missing value.
        rows = records.content.rstrip(b" \t\r\n\x1a") if block.last else records.content
        return records.bounds[:-1] >= len(rows)

    def line(self, block: Block, records: Records, row: int) -> int:
        return self.file.lines_at([block.start + int(records.bounds[row])])[0]

    def excerpt(self, records: Records, row: int) -> str:
        return records.text(row)[:1000].decode(self.cell_encoding, "replace")
