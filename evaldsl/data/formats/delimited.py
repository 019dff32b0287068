"""CSV and TSV. Arrow parses each block; `DamageCheck` looks closer where something is odd."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from evaldsl.base.decoding import encoding_name
from evaldsl.base.diagnostics import Diagnostic, quoted
from evaldsl.data import arrays, problems
from evaldsl.data.arrays import Array, Mask
from evaldsl.data.cells.conventions import Marks
from evaldsl.data.cells.numbers import has_huge
from evaldsl.data.formats import doubts, encodings, rewriting
from evaldsl.data.formats.damage import DamageCheck
from evaldsl.data.formats.delimited_text import BLANK_RUNS, DOUBLED_RETURNS, UNQUOTED, DelimitedText
from evaldsl.data.formats.dialect import FIRST_LOOK_BYTES, Dialect, find_dialect
from evaldsl.data.formats.encodings import Encoding
from evaldsl.data.formats.part import ReadContext, column_names
from evaldsl.data.formats.quoting import Records
from evaldsl.data.formats.textfile import Block, TextFile
from evaldsl.data.frame import Batch
from evaldsl.data.source import Form, Wanted
from evaldsl.messages import Message, Text, joined, msg

_CODED = pa.dictionary(pa.int32(), pa.binary())


def open_delimited(file: TextFile, encoding: Encoding, context: ReadContext) -> "Delimited | None":
    dialect = None
    # Cells are decoded after parsing where that is safe, since few of them are distinct.
    if encoding.transparent and not (context.options.escape and encoding.name == "gb18030"):
        plain, dialect = _as_plain_csv(file, encoding.start, encoding.name, context)
    if dialect is None or (encoding.name == "gb18030" and dialect.delimiter not in b",;\t "):
        plain, dialect = _as_plain_csv(*encoding.recoding(file), "utf-8", context)
    file = plain
    if dialect is None:
        return None
    part = Delimited(file, encoding, dialect, context, column_names(file.name, dialect.names))
    if encodings.first_undecodable(dialect.header, part.cell_encoding) is not None:
        raise problems.wrong_encoding(
            file.name, encoding.name, file.lines_at([dialect.start - 1])[0]
        )
    return part


def _as_plain_csv(
    file: TextFile, start: int, encoding: str, context: ReadContext
) -> tuple[TextFile, Dialect | None]:
    options, settled = context.options, context.settled
    quoting = (UNQUOTED, file.location) not in settled
    head = file.head(FIRST_LOOK_BYTES, start)
    if DOUBLED_RETURNS in settled or b"\r\r\n" in head:
        file = file.rewritten(rewriting.single_returns)
    if options.escape:
        file = file.rewritten(rewriting.doubled_quotes)
    if options.layout == "trec":  # any white space parts its cells, and none is quoted
        quoting, options = False, options._replace(delimiter=" " if b" " in head else "\t")
        if b" " in head and b"\t" in head:
            file = file.rewritten(rewriting.tabs_as_blanks)
    dialect = find_dialect(file, start, encoding, options, quoting)
    if dialect and dialect.delimiter == b" ":
        aligned = file.rewritten(rewriting.single_blanks)
        is_known = (BLANK_RUNS, file.location) in settled
        if is_known or aligned.head(len(head), start) != file.head(len(head), start):
            squeezed = find_dialect(aligned, start, encoding, options, quoting)
            if squeezed and (is_known or squeezed.uneven <= dialect.uneven):
                return aligned, squeezed
    return file, dialect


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
        if self.context.options.layout == "trec":
            words[0] = "TREC"
        elif rewriting.single_blanks in self.file.rewrites:
            words.append(msg("separated by runs of blanks"))
        elif delimiter not in ",\t":
            words.append(msg("separated by {delimiter}", delimiter=quoted(delimiter)))
        return joined(words)

    @property
    def notes(self) -> Sequence[Diagnostic]:
        notes = [*self.encoding.notes, *self.dialect.notes, *doubts.doubts(self._text)]
        if not self.dialect.quoting and self.context.options.layout != "trec":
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
        return self._text.blocks()

    def read(self, piece: Block | None, wanted: Wanted) -> Iterator[Batch]:
        for block in self._text.blocks_of(piece):
            records = self._text.records(block)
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
        for block in self._text.blocks_of(piece):
            records = self._text.records(block)
            starts.append(block.start + records.bounds[:-1][~self._text.skipped(block, records)])
        return self.file.lines_at(np.concatenate(starts)[list(rows)].tolist())

    @property
    def _text(self) -> DelimitedText:
        return DelimitedText(self.file, self.dialect, self.context, self.cell_encoding)

    def _batch(self, block: Block, records: Records, wanted: Wanted) -> Batch:
        dialect, damage = self.dialect, DamageCheck(self._text)
        types = {at: self._type_for(at, forms) for at, forms in wanted.items()}
        spare = range(dialect.width - dialect.spare, dialect.width)
        checked = (types or {0: pa.binary()}) | dict.fromkeys(spare, _CODED)
        columns = None
        if dialect.width > 1 and damage.quotes_are_sound(records):
            columns = self._parse(records.without(None), records.has_quotes, checked)
        if columns is None or damage.may_be_damaged(block, records, columns):
            damage.check(block, records)
            skipped = self._text.skipped(block, records)
            if dialect.width > 1 and skipped.any():
                doubts.watch_empty_rows(self._text, block, records)
            if skipped.all():
                return Batch(0, {})
            columns = self._without_skipped(records, skipped, columns, checked)
            if columns is None or _rows_in(columns) != np.count_nonzero(~skipped):
                line = self._text.line(block, records, 0)
                cause = msg("line {line} starts rows that cannot be told apart", line=line)
                excerpt = self._text.excerpt(records, 0)
                raise problems.problem("bad-row", cause, None, self.name, line, None, excerpt)
        doubts.watch_quotes(self._text, block, records, _rows_in(columns))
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
            return self._parse(records.without(skipped), records.has_quotes, types)
        if kept.all():
            return parsed
        return {at: cells.filter(arrays.from_numpy(kept)) for at, cells in parsed.items()}

    def _type_for(self, column: int, forms: frozenset[Form]) -> Any:
        if forms == {"numbers"} and column in self.dialect.numeric:
            return pa.float64()
        return _CODED if "labels" in forms or "dates" in forms else pa.binary()

    def _parse(
        self, content: bytes, has_quotes: bool, types: dict[int, Any]
    ) -> dict[int, Array] | None:
        """None if some row has too few or too many cells."""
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
            return None if as_text == types else self._parse(content, has_quotes, as_text)
        columns = dict(zip(types, map(arrays.whole, table.columns), strict=True))
        if huge := [at for at, cells in columns.items() if _loses_digits(cells)]:
            return self._parse(content, has_quotes, types | dict.fromkeys(huge, pa.binary()))
        return columns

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


def _loses_digits(cells: Array) -> bool:
    """From 2⁵³ up, only the text tells one whole number from the next."""
    return pa.types.is_floating(cells.type) and has_huge(arrays.values_of(cells))


def _rows_in(columns: dict[int, Array]) -> int:
    return len(next(iter(columns.values())))
