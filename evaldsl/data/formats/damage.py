"""Rows of delimited text that are no data: ragged, cut off, totals and repeated headers."""

import re
from codecs import BOM_UTF8

import numpy as np
import pyarrow as pa

from evaldsl.base.diagnostics import DataError, quoted
from evaldsl.data import arrays, problems
from evaldsl.data.arrays import Array, Mask
from evaldsl.data.formats.delimited_text import (
    BLANK_RUNS,
    DOUBLED_RETURNS,
    MULTILINE,
    UNQUOTED,
    DelimitedText,
)
from evaldsl.data.formats.dialect import name_escape
from evaldsl.data.formats.header import is_total
from evaldsl.data.formats.layout import other_width
from evaldsl.data.formats.quoting import Records
from evaldsl.data.formats.rewriting import single_blanks, single_returns
from evaldsl.data.formats.textfile import Block, last_line_end
from evaldsl.messages import msg, plural

_LEADING_BLANK = arrays.byte_set(b" \t\r\n\x1a")


class DamageCheck:
    def __init__(self, text: DelimitedText) -> None:
        self.text, self.dialect = text, text.dialect

    def quotes_are_sound(self, records: Records) -> bool:
        if records.runaway_quote() is not None:
            return False
        return not (records.delimiter == b"\t" and len(records.swallowing(self.dialect.width)))

    def may_be_damaged(self, block: Block, records: Records, columns: dict[int, Array]) -> bool:
        """Whether the parsed cells leave room for a row that is blank, too long or no data."""
        named = {at: cells for at, cells in columns.items() if at < len(self.dialect.names)}
        spare = [cells for at, cells in columns.items() if at not in named]
        return (
            len(records.content) > problems.MOST_ROW_BYTES
            or all(map(_may_have_blank, named.values()))
            or any(value.strip() for cells in spare for value in cells.dictionary.to_pylist())
            or (self._may_repeat_header(named) and self.dialect.header in records.content)
            or (block.last and self._ends_in_total(records))
        )

    def check(self, block: Block, records: Records) -> None:
        """Raise for the block's first damaged row, or for a guess that it contradicts."""
        if not records.content:
            return
        dialect, sizes = self.dialect, np.diff(records.bounds)
        # Elsewhere the second return makes a blank line, which does no harm.
        is_exposed = dialect.width == 1 and single_returns not in self.text.file.rewrites
        if is_exposed and b"\r\r\n" in records.content:
            raise self.text.context.reread(DOUBLED_RETURNS)
        runaway = records.runaway_quote()
        sound = len(sizes) if runaway is None else records.row_at(runaway)
        cut_in_cell = records.quotes.unclosed and not block.last and self.text.cuts_anywhere
        ragged = (records.widths != dialect.width) & ~self.text.skipped(block, records)
        if dialect.spare:
            ragged |= self._overflowing(records)
        faults = ragged | (sizes > problems.MOST_ROW_BYTES) | self._repeated_headers(records)
        first = int(np.argmax(faults[:sound])) if faults[:sound].any() else None
        if cut_in_cell and first is None:
            raise self.text.context.reread(MULTILINE)
        if dialect.delimiter == b"\t" and self._quotes_are_text(records, runaway, first):
            raise self.text.context.reread((UNQUOTED, self.text.file.location))
        if first is not None:
            if ragged[first] and self._is_aligned(records.text(first)):
                raise self.text.context.reread((BLANK_RUNS, self.text.file.location))
            fault = self._fault(block, records, first, bool(ragged[first]))
            raise name_escape(fault, records.text(first), self.text.context.options)
        if runaway is not None:
            line = self.text.file.lines_at([block.start + runaway])[0]
            excerpt = self.text.excerpt(records, sound)
            fault = problems.unclosed_quote(
                self.text.file.name, line, records.column_at(runaway), excerpt
            )
            raise name_escape(fault, records.text(sound), self.text.context.options)
        if block.last and self._ends_in_total(records):
            last = int((~records.blank).nonzero()[0][-1])
            line = self.text.line(block, records, last)
            raise problems.footer(self.text.file.name, line, self.text.excerpt(records, last))

    def _is_aligned(self, row: bytes) -> bool:
        """Whether the row is whole once its runs of blanks count as one."""
        if self.dialect.delimiter != b" " or single_blanks in self.text.file.rewrites:
            return False
        cells = Records(single_blanks(row, False)[0], b" ").widths
        return len(cells) == 1 and int(cells[0]) == len(self.dialect.names)

    def _may_repeat_header(self, columns: dict[int, Array]) -> bool:
        for at, cells in columns.items():
            if pa.types.is_floating(cells.type) and self.dialect.written[at][:1].isalpha():
                return False
            if isinstance(cells, pa.DictionaryArray):
                values = arrays.text_buffers(cells.dictionary)[1].tobytes()
                if self.dialect.written[at].encode(self.text.cell_encoding, "ignore") not in values:
                    return False
        return True

    def _ends_in_total(self, records: Records) -> bool:
        if self.text.context.options.matrix:  # which checks its own totals
            return False
        tail = records.content[-4096:].rstrip(b" \r\n\x1a" + records.delimiter)
        start = len(records.content) - len(records.content[-4096:]) + last_line_end(tail)
        line = Records(records.content[start:], records.delimiter, records.quoting)
        cells = line.cells(0, self.text.cell_encoding)[: len(self.dialect.names)] if tail else []
        return is_total(cells, self._starts_several_rows)

    def _starts_several_rows(self, word: str) -> bool:
        written = re.escape(word.encode(self.text.cell_encoding, "replace"))
        cell = re.compile(written + rb'[ "]*' + re.escape(self.dialect.delimiter))
        seen = 0
        for block, _ in self.text.blocks():
            records = self.text.records(block)
            for row in {records.row_at(found.start()) for found in cell.finditer(records.content)}:
                seen += records.cells(row, self.text.cell_encoding)[0] == word
                if seen > 1:
                    return True
        return False

    def _quotes_are_text(self, records: Records, runaway: int | None, fault: int | None) -> bool:
        """Many tools write TSV with no quoting, and a cell may then begin with a quote."""
        if not records.quoting or len(records.swallowing(self.dialect.width)):
            return records.quoting
        row = fault if fault is not None or runaway is None else records.row_at(runaway)
        if row is None or b'"' not in records.text(row):
            return False
        return records.text(row).splitlines()[0].count(b"\t") == self.dialect.width - 1

    def _overflowing(self, records: Records) -> Mask:
        """Rows that hold something after the separator that should end them."""
        ends = records.bounds[1:] - 1
        filled = np.flatnonzero(~arrays.byte_set(b' \r\n"' + records.delimiter).take(records.data))
        last_filled = np.concatenate(([-1], filled))[np.searchsorted(filled, ends, "right")]
        separators = records.separators
        after = np.searchsorted(separators, ends, "right") - np.searchsorted(
            separators, last_filled
        )
        return (after < self.dialect.spare) & ~records.blank

    def _repeated_headers(self, records: Records) -> Mask:
        repeated = np.zeros(len(records.bounds) - 1, bool)
        # A row of numbers, or a lone word, may well equal the header by chance.
        if len(self.dialect.names) > 1 and re.search(rb"[A-Za-z\x80-\xff]", self.dialect.header):
            if self.dialect.header not in records.content:
                return repeated
            header = re.escape(self.dialect.header)
            for found in re.finditer(header + rb"(?![^\r\n])", records.content):
                row = records.row_at(found.start())
                repeated[row] = records.text(row).removeprefix(BOM_UTF8) == found[0]
        return repeated

    def _fault(self, block: Block, records: Records, row: int, ragged: bool) -> DataError:
        line, excerpt = self.text.line(block, records, row), self.text.excerpt(records, row)
        if records.bounds[row + 1] - records.bounds[row] > problems.MOST_ROW_BYTES:
            return problems.row_too_long(self.text.file.name, line)
        if not ragged:
            cause = problems.repeated_header(line)
            fix = msg("delete it; to read several files as one, give their folder or a glob")
            return problems.problem("bad-row", cause, fix, self.text.file.name, line, None, excerpt)
        found, width = int(records.widths[row]), self.dialect.width
        named = width - self.dialect.spare
        if self.text.context.options.columns and found != named:
            return other_width(self.text.file.name, line, found, named, excerpt)
        cause = plural(
            found,
            "line {line} has {count:,} cell, but the header has {named}",
            "line {line} has {count:,} cells, but the header has {named}",
            line=line,
            named=named,
        )
        if found == named:
            cause = msg("line {line} lacks the separator that ends the other rows", line=line)
        if found < width:
            fix = msg(
                "complete the row, or delete it if it is a footer or the file was cut off there"
            )
        else:
            fix = msg(
                "put quotes around a cell that holds {delimiter}, "
                "name every column in the header, or set `delimiter`",
                delimiter=quoted(records.delimiter.decode()),
            )
        column = min(found, named) + 1
        return problems.problem("bad-row", cause, fix, self.text.file.name, line, column, excerpt)


def _may_have_blank(cells: Array) -> bool:
    if pa.types.is_floating(cells.type):
        return bool(cells.null_count)
    values = cells.dictionary if isinstance(cells, pa.DictionaryArray) else cells
    offsets, data = arrays.text_buffers(values)
    if not np.diff(offsets).all():
        return True
    if data.min(initial=255) > ord(" "):
        return False
    padded = _LEADING_BLANK.take(data.take(offsets[:-1]))
    return bool(padded.any() and (padded & _LEADING_BLANK.take(data.take(offsets[1:] - 1))).any())
