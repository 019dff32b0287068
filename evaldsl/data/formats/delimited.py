"""CSV and TSV. Arrow parses each block; `Records` looks closer only where something is odd."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from evaldsl.base.decoding import encoding_name
from evaldsl.base.diagnostics import DataError, Diagnostic, quoted
from evaldsl.data import arrays, problems
from evaldsl.data.arrays import Array, Mask
from evaldsl.data.cells.conventions import Marks
from evaldsl.data.formats import encodings
from evaldsl.data.formats.dialect import Dialect, find_dialect
from evaldsl.data.formats.encodings import Encoding
from evaldsl.data.formats.header import is_total
from evaldsl.data.formats.part import ReadContext, column_names
from evaldsl.data.formats.quoting import Records
from evaldsl.data.formats.textfile import Block, TextFile, last_line_end
from evaldsl.data.frame import Batch
from evaldsl.data.source import Form, Wanted
from evaldsl.messages import Message, Text, joined, msg, plural

_MULTILINE = "multiline"
_UNQUOTED = "unquoted"
_CODED = pa.dictionary(pa.int32(), pa.binary())
_LEADING_BLANK = arrays.byte_set(b" \t\r\n\x1a")


def open_delimited(file: TextFile, encoding: Encoding, context: ReadContext) -> "Delimited | None":
    given, quoting = context.options.delimiter, (_UNQUOTED, file.location) not in context.settled
    dialect = None
    # Cells are decoded after parsing where that is safe, since few of them are distinct.
    if encoding.transparent:
        dialect = find_dialect(file, encoding.start, encoding.name, given, quoting)
    if dialect is None or (encoding.name == "gb18030" and dialect.delimiter not in b",;\t "):
        file, start = encoding.recoding(file)
        dialect = find_dialect(file, start, "utf-8", given, quoting)
    if dialect is None:
        return None
    part = Delimited(file, encoding, dialect, context, column_names(file.name, dialect.names))
    if encodings.first_undecodable(dialect.header, part.cell_encoding) is not None:
        raise problems.wrong_encoding(
            file.name, encoding.name, file.lines_at([dialect.start - 1])[0]
        )
    return part


class Delimited(NamedTuple):
    file: TextFile
    encoding: Encoding
    dialect: Dialect
    context: ReadContext
    columns: tuple[str, ...]
    sparse: bool = False
    local_because: None = None

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def cell_encoding(self) -> str:
        return "utf-8" if self.file.recoded_from else self.encoding.name

    @property
    def description(self) -> Message:
        delimiter = self.dialect.delimiter.decode()
        words: list[Text] = ["TSV" if delimiter == "\t" else "CSV"]
        words += [self.file.compression] if self.file.compression else []
        words += [encoding_name(self.encoding.name)] if self.encoding.name != "utf-8" else []
        if delimiter not in ",\t":
            words.append(msg("separated by {delimiter}", delimiter=quoted(delimiter)))
        return joined(words)

    @property
    def notes(self) -> Sequence[Diagnostic]:
        notes = [*self.encoding.notes, *self.dialect.notes]
        if not self.dialect.quoting:
            cause = msg(
                "quotes in {file} were read as plain text, or they would swallow rows",
                file=self.name,
            )
            notes.append(problems.remark("stray-quotes", cause, None, self.name))
        return notes

    @property
    def marks(self) -> Marks:
        return self.dialect.marks

    def has_rows(self) -> bool:
        filler = b" \t\r\n\x1a" + (self.dialect.delimiter + b'"') * (self.dialect.width > 1)
        chunks = self.file.chunks(self.dialect.start, 1 << 12)
        return self.dialect.has_rows or any(chunk.translate(None, filler) for chunk, _ in chunks)

    def pieces(self) -> Iterator[tuple[Block | None, float]]:
        """None stands for the whole file, which a worker then unpacks by itself."""
        if self.context.several and not self.file.seekable:
            return iter([(None, 1.0)])
        return self._blocks()

    def read(self, piece: Block | None, wanted: Wanted) -> Iterator[Batch]:
        for block in self._blocks_of(piece):
            records = self._records(block)
            batch = None
            try:
                batch = self._batch(block, records, wanted)
            finally:
                # A wrong encoding explains any other fault, so it is what gets raised.
                if not self.encoding.certain and not (batch and self.encoding.attested):
                    cells = batch.columns.values() if batch else ()
                    encodings.check_guess(records.content, self.context, cells)
            yield batch

    def lines(self, piece: Block | None, rows: Sequence[int]) -> list[int]:
        starts = []
        for block in self._blocks_of(piece):
            records = self._records(block)
            starts.append(block.start + records.bounds[:-1][~self._skipped(block, records)])
        return self.file.lines_at(np.concatenate(starts)[list(rows)].tolist())

    @property
    def _cuts_anywhere(self) -> bool:
        """Whether to presume that every line end ends a row. Each block's reader checks that."""
        multiline = self.dialect.multiline or _MULTILINE in self.context.settled
        return self.file.seekable and self.dialect.width > 1 and not multiline

    def _blocks(self) -> Iterator[tuple[Block, float]]:
        start, size = self.dialect.start, self.context.partition_bytes
        if self._cuts_anywhere:
            return self.file.blocks_at_line_ends(start, size)
        return self.file.blocks(start, size, self._last_row_end)

    def _blocks_of(self, piece: Block | None) -> Iterator[Block]:
        return iter([piece]) if piece else (block for block, _ in self._blocks())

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

    def _records(self, block: Block) -> Records:
        return Records(self.file.content(block), self.dialect.delimiter, self.dialect.quoting)

    def _skipped(self, block: Block, records: Records) -> Mask:
        if self.dialect.width > 1:
            return records.blank
        # With one column, a blank line between rows is how many tools write a missing value.
        rows = records.content.rstrip(b" \t\r\n\x1a") if block.last else records.content
        return records.bounds[:-1] >= len(rows)

    def _batch(self, block: Block, records: Records, wanted: Wanted) -> Batch:
        dialect = self.dialect
        types = {at: self._type_for(at, forms) for at, forms in wanted.items()}
        spare = range(dialect.width - dialect.spare, dialect.width)
        checked = (types or {0: pa.binary()}) | dict.fromkeys(spare, _CODED)
        columns = None
        if dialect.width > 1 and self._quotes_are_sound(records):
            columns = self._parse(records.without(None), checked)
        if columns is None or self._may_be_damaged(block, records, columns):
            self._check(block, records)
            skipped = self._skipped(block, records)
            if skipped.all():
                return Batch(0, {})
            columns = self._without_skipped(records, skipped, columns, checked)
            if columns is None or _rows_in(columns) != np.count_nonzero(~skipped):
                line = self._line(block, records, 0)
                cause = msg("line {line} starts rows that cannot be told apart", line=line)
                excerpt = self._excerpt(records, 0)
                raise problems.problem("bad-row", cause, None, self.name, line, None, excerpt)
        decoded = {at: self._decoded(block, records, columns[at]) for at in types}
        return Batch(_rows_in(columns), decoded, True, dialect.delimiter != b",")

    def _without_skipped(
        self,
        records: Records,
        skipped: Mask,
        parsed: dict[int, Array] | None,
        types: dict[int, Any],
    ) -> dict[int, Array] | None:
        kept = ~skipped[~records.empty]
        if parsed is None or _rows_in(parsed) != len(kept):
            return self._parse(records.without(skipped), types)
        if kept.all():
            return parsed
        return {at: cells.filter(arrays.from_numpy(kept)) for at, cells in parsed.items()}

    def _type_for(self, column: int, forms: frozenset[Form]) -> Any:
        if forms == {"numbers"} and column in self.dialect.numeric:
            return pa.float64()
        return _CODED if "labels" in forms or "dates" in forms else pa.binary()

    def _quotes_are_sound(self, records: Records) -> bool:
        if records.runaway_quote() is not None:
            return False
        return not (records.delimiter == b"\t" and records.swallows_whole_rows(self.dialect.width))

    def _parse(self, content: bytes, types: dict[int, Any]) -> dict[int, Array] | None:
        """None if some row has too few or too many cells."""
        has_quotes = self.dialect.quoting and b'"' in content
        # Arrow drops one byte-order mark from the start of any block, so give it a spare one.
        marked = BOM_UTF8 + content if content.startswith(BOM_UTF8) else content
        try:
            table = csv.read_csv(
                pa.BufferReader(marked),
                csv.ReadOptions(
                    use_threads=False,
                    block_size=len(marked) + 1,
                    column_names=list(map(str, range(self.dialect.width))),
                ),
                csv.ParseOptions(
                    delimiter=self.dialect.delimiter.decode(),
                    quote_char='"' if has_quotes else False,
                    newlines_in_values=has_quotes,
                    ignore_empty_lines=self.dialect.width > 1,
                ),
                csv.ConvertOptions(
                    column_types={str(at): kind for at, kind in types.items()},
                    include_columns=list(map(str, types)),
                    null_values=[""],
                ),
            )
        except (pa.ArrowInvalid, UnicodeDecodeError):
            as_text = {at: pa.binary() if t == pa.float64() else t for at, t in types.items()}
            return None if as_text == types else self._parse(content, as_text)
        return dict(zip(types, map(arrays.whole, table.columns), strict=True))

    def _may_be_damaged(self, block: Block, records: Records, columns: dict[int, Array]) -> bool:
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

    def _may_repeat_header(self, columns: dict[int, Array]) -> bool:
        for at, cells in columns.items():
            if pa.types.is_floating(cells.type) and self.dialect.names[at][:1].isalpha():
                return False
            if isinstance(cells, pa.DictionaryArray):
                values = arrays.text_buffers(cells.dictionary)[1].tobytes()
                if self.dialect.names[at].encode(self.cell_encoding, "ignore") not in values:
                    return False
        return True

    def _ends_in_total(self, records: Records) -> bool:
        tail = records.content[-4096:].rstrip(b" \r\n\x1a" + records.delimiter)
        start = len(records.content) - len(records.content[-4096:]) + last_line_end(tail)
        line = Records(records.content[start:], records.delimiter, records.quoting)
        cells = line.cells(0, self.cell_encoding)[: len(self.columns)] if tail else []
        return is_total(cells, self._starts_several_rows)

    def _starts_several_rows(self, word: str) -> bool:
        written = re.escape(word.encode(self.cell_encoding, "replace"))
        cell = re.compile(written + rb'[ "]*' + re.escape(self.dialect.delimiter))
        seen = 0
        for block, _ in self._blocks():
            records = self._records(block)
            for row in {records.row_at(found.start()) for found in cell.finditer(records.content)}:
                seen += records.cells(row, self.cell_encoding)[0] == word
                if seen > 1:
                    return True
        return False

    def _check(self, block: Block, records: Records) -> None:
        """Raise for the block's first damaged row, or for a guess that it contradicts."""
        if not records.content:
            return
        dialect, sizes = self.dialect, np.diff(records.bounds)
        runaway = records.runaway_quote()
        sound = len(sizes) if runaway is None else records.row_at(runaway)
        cut_in_cell = records.quotes.unclosed and not block.last and self._cuts_anywhere
        ragged = (records.widths != dialect.width) & ~self._skipped(block, records)
        if dialect.spare:
            ragged |= self._overflowing(records)
        faults = ragged | (sizes > problems.MOST_ROW_BYTES) | self._repeated_headers(records)
        first = int(np.argmax(faults[:sound])) if faults[:sound].any() else None
        if cut_in_cell and first is None:
            raise self.context.reread(_MULTILINE)
        if dialect.delimiter == b"\t" and self._quotes_are_text(records, runaway, first):
            raise self.context.reread((_UNQUOTED, self.file.location))
        if first is not None:
            raise self._fault(block, records, first, bool(ragged[first]))
        if runaway is not None:
            line = self.file.lines_at([block.start + runaway])[0]
            excerpt = self._excerpt(records, sound)
            raise problems.unclosed_quote(self.name, line, records.column_at(runaway), excerpt)
        if block.last and self._ends_in_total(records):
            last = int((~records.blank).nonzero()[0][-1])
            line = self._line(block, records, last)
            raise problems.footer(self.name, line, self._excerpt(records, last))

    def _quotes_are_text(self, records: Records, runaway: int | None, fault: int | None) -> bool:
        """Many tools write TSV with no quoting, and a cell may then begin with a quote."""
        if not records.quoting or records.swallows_whole_rows(self.dialect.width):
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
        if len(self.columns) > 1 and re.search(rb"[A-Za-z\x80-\xff]", self.dialect.header):
            if self.dialect.header not in records.content:
                return repeated
            header = re.escape(self.dialect.header)
            for found in re.finditer(header + rb"(?![^\r\n])", records.content):
                row = records.row_at(found.start())
                repeated[row] = records.text(row).removeprefix(BOM_UTF8) == found[0]
        return repeated

    def _fault(self, block: Block, records: Records, row: int, ragged: bool) -> DataError:
        line, excerpt = self._line(block, records, row), self._excerpt(records, row)
        if records.bounds[row + 1] - records.bounds[row] > problems.MOST_ROW_BYTES:
            return problems.row_too_long(self.name, line)
        if not ragged:
            cause = problems.repeated_header(line)
            fix = msg("delete it; to read several files as one, give their folder or a glob")
            return problems.problem("bad-row", cause, fix, self.name, line, None, excerpt)
        found, width = int(records.widths[row]), self.dialect.width
        named = width - self.dialect.spare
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
        return problems.problem("bad-row", cause, fix, self.name, line, column, excerpt)

    def _line(self, block: Block, records: Records, row: int) -> int:
        return self.file.lines_at([block.start + int(records.bounds[row])])[0]

    def _excerpt(self, records: Records, row: int) -> str:
        return records.text(row)[:1000].decode(self.cell_encoding, "replace")

    def _decoded(self, block: Block, records: Records, cells: Array) -> Array:
        if pa.types.is_floating(cells.type):
            return cells
        try:
            return encodings.decoded(cells, self.cell_encoding, self.encoding.utf8_twins)
        except encodings.MixedEncodings as mixed:
            position = max(0, records.content.find(mixed.args[0]))
        except ValueError:
            position = encodings.first_undecodable(records.content, self.cell_encoding) or 0
        line = self.file.lines_at([block.start + position])[0]
        raise problems.wrong_encoding(
            self.name, self.encoding.name, line, records.column_at(position)
        )


def _rows_in(columns: dict[int, Array]) -> int:
    return len(next(iter(columns.values())))


def _may_have_blank(cells: Array) -> bool:
    if pa.types.is_floating(cells.type):
        return bool(cells.null_count)
    values = cells.dictionary if isinstance(cells, pa.DictionaryArray) else cells
    offsets, data = arrays.text_buffers(values)
    if not np.diff(offsets).all():
        return True
    padded = _LEADING_BLANK.take(data.take(offsets[:-1]))
    return bool(padded.any() and (padded & _LEADING_BLANK.take(data.take(offsets[1:] - 1))).any())
