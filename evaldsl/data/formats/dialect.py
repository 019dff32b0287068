"""What the start of a delimited file says about the rest: its separator, header and width."""

import re
from collections import Counter
from functools import partial
from typing import NamedTuple

from evaldsl.base.diagnostics import DataError, Diagnostic, quoted
from evaldsl.data import problems
from evaldsl.data.cells.conventions import Marks
from evaldsl.data.cells.numbers import marks_proved
from evaldsl.data.formats.header import SAMPLE_ROWS, extent, title_notes
from evaldsl.data.formats.layout import header_doubts, looks_like_a_row, no_header_on
from evaldsl.data.formats.quoting import Records
from evaldsl.data.formats.sample import Sample, sample_of
from evaldsl.data.formats.textfile import TextFile, last_line_end
from evaldsl.data.source import ReadOptions
from evaldsl.messages import msg

DELIMITERS = (b"\t", b";", b",", b"|")
_BY_NAME = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
_SEP_LINE = re.compile(rb'"?sep=([^\r\n])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
FIRST_LOOK_BYTES = 1 << 15
PLAIN_NUMBER = re.compile(r"|[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


class Dialect(NamedTuple):
    delimiter: bytes
    quoting: bool
    names: tuple[str, ...]
    header: bytes  # its last line; with `columns`, the line that they would make
    written: tuple[str, ...]  # that line's cell for each name
    start: int  # where the rows begin
    width: int  # cells in a row, which a trailing separator makes more than the names
    spare: int  # how many of those cells the header lacks; they must be empty
    uneven: int  # how many of the first rows differ in width from the header
    has_rows: bool  # whether any were seen
    multiline: bool  # whether quoted line ends were seen
    numeric: frozenset[int]  # the columns that began with plain numbers
    marks: Marks
    notes: tuple[Diagnostic, ...]


def find_dialect(
    file: TextFile, start: int, encoding: str, options: ReadOptions, quoting: bool
) -> Dialect | None:
    """None if the file holds nothing but blank lines."""
    given, declared = options.delimiter, None
    if sep := _SEP_LINE.match(file.head(FIRST_LOOK_BYTES, start)):
        declared = sep[1].decode("latin-1")
    chosen = given or declared
    delimiters = (_given(chosen, file.name),) if chosen else DELIMITERS
    if options.header:
        if (at := file.start_of(options.header[0], start)) is None:
            raise no_header_on(file.name, options.header[0])
        start = at
    elif sep:
        start += sep.end()
    size = FIRST_LOOK_BYTES
    while True:
        head = file.head(size, start)
        complete = len(head) < size or size > problems.MOST_ROW_BYTES
        if len(head) > problems.MOST_ROW_BYTES and not last_line_end(head):
            raise problems.row_too_long(file.name, file.lines_at([start])[0])
        head = head if len(head) < size else head[: last_line_end(head)]
        present = [delimiter for delimiter in delimiters if delimiter in head]
        tried = [Records(head, mark, quoting) for mark in present or _lone_column(delimiters)]
        if complete or (
            head.strip() and all(len(records.bounds) > SAMPLE_ROWS for records in tried)
        ):
            break
        size = min(size * 8, problems.MOST_ROW_BYTES + 2)
    read = partial(sample_of, file.name, encoding=encoding, options=options)
    samples = list(filter(None, map(read, tried)))
    if not samples:
        if len(head) < problems.MOST_ROW_BYTES:
            return None
        raise problems.row_too_long(file.name, 1)
    best = max(samples, key=Sample.merit)
    if not given and len(best.names) == 1:
        commas = all(re.fullmatch(r"[-+]?\d+(,\d+)?%?", ",".join(row)) for row in best.body)
        mark = b";" if commas and b"," in head else best.records.delimiter
        best = read(Records(head, mark, quoting)) or best
    return _dialect(file, best, start, encoding, options)


def _lone_column(delimiters: tuple[bytes, ...]) -> tuple[bytes, ...]:
    return delimiters if len(delimiters) == 1 else (b",",)


def _given(delimiter: str, file: str) -> bytes:
    mark = _BY_NAME.get(delimiter.lower(), delimiter)
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0':
        cause = msg("cells cannot be separated by {delimiter}", delimiter=quoted(delimiter))
        fix = msg('give one ASCII character, such as delimiter = ";", or delimiter = "tab"')
        raise problems.problem("bad-file", cause, fix, file)
    return mark.encode()


def _dialect(
    file: TextFile, sample: Sample, start: int, encoding: str, options: ReadOptions
) -> Dialect:
    records, names, body = sample.records, sample.names, sample.body
    named = len(names) if sample.has_row_names else extent(names)
    widths = Counter(len(row) for row in body if len(row) >= named >= extent(row))
    width = len(names)
    if widths and 2 * widths.total() >= len(body):
        width = widths.most_common(1)[0][0]
    used = max([named, *(extent(row) for row in body if len(row) == len(names) == width)])
    whole_rows = [row for row in body if len(row) == width]
    rows_start = int(records.bounds[sample.first])
    runaway = records.runaway_quote()
    if runaway is not None and runaway < rows_start:
        line = file.lines_at([start + runaway])[0]
        fault = problems.unclosed_quote(file.name, line, records.column_at(runaway), None)
        raise name_escape(fault, records.text(records.row_at(runaway)), options)
    marks = _marks(records, whole_rows)
    # Beside decimal commas, `1.200` must be looked at before it is parsed.
    plain = range(0 if "comma" in marks.proved else used)
    if sample.header is None:
        header, written = records.delimiter.decode().join(names).encode(encoding, "ignore"), names
    else:
        header, written = records.text(sample.header), sample.rows[sample.header]
    return Dialect(
        delimiter=records.delimiter,
        quoting=records.quoting,
        names=tuple(names[:used]),
        header=header,
        written=(*written, *[""] * used)[:used],
        start=start + rows_start,
        width=width,
        spare=max(0, width - len(names)),
        uneven=sum(len(row) != len(names) for row in body),
        has_rows=bool(body),
        multiline=bool(records.quoted_line_ends.any()),
        numeric=frozenset(
            at for at in plain if all(PLAIN_NUMBER.fullmatch(r[at]) for r in whole_rows)
        ),
        marks=marks,
        notes=_notes(file, sample, start, options),
    )


def _notes(
    file: TextFile, sample: Sample, start: int, options: ReadOptions
) -> tuple[Diagnostic, ...]:
    if options.header:
        return ()
    if sample.header is None:
        return title_notes(file.name, sample.rows[: sample.first])
    notes = title_notes(file.name, sample.rows[: sample.header])
    if not looks_like_a_row(sample.names, sample.body):
        return notes
    line = file.lines_at([start + int(sample.records.bounds[sample.header])])[0]
    return *notes, *header_doubts(file.name, sample.names, sample.body, line)


def name_escape(fault: DataError, row: bytes, options: ReadOptions) -> DataError:
    """With the likelier fix, for a row that breaks at a backslash and a quote."""
    if options.escape or b'\\"' not in b"".join(row.splitlines()[:SAMPLE_ROWS]):
        return fault
    fix = msg('if `\\"` stands for a quote, as Spark writes it, add `escape = "\\"`')
    return DataError(fault.diagnostics[0]._replace(fix=fix))


def _marks(records: Records, rows: list[list[str]]) -> Marks:
    semicolons = records.delimiter == b";"
    if not semicolons and not any("," in "".join(row) for row in rows):
        return Marks()
    return Marks(frozenset().union(*map(marks_proved, zip(*rows, strict=True))), semicolons)
