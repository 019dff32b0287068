"""What the start of a delimited file says about the rest: its separator, header and width."""

import re
from collections import Counter
from typing import NamedTuple

from evaldsl.base.diagnostics import Diagnostic, quoted
from evaldsl.data import problems
from evaldsl.data.cells.conventions import Marks
from evaldsl.data.cells.numbers import marks_proved
from evaldsl.data.formats.header import SAMPLE_ROWS, extent, find_header, is_rule, title_notes
from evaldsl.data.formats.quoting import Records
from evaldsl.data.formats.textfile import TextFile, last_line_end
from evaldsl.messages import msg

_DELIMITERS = (b"\t", b";", b",", b"|")
_BY_NAME = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
_FIRST_LOOK_BYTES = 1 << 15
_PLAIN_NUMBER = re.compile(r"|[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


class Dialect(NamedTuple):
    delimiter: bytes
    quoting: bool
    names: tuple[str, ...]
    header: bytes
    start: int  # where the rows begin
    width: int  # cells in a row, which a trailing separator makes more than the names
    spare: int  # how many of those cells the header lacks; they must be empty
    has_rows: bool  # whether any were seen
    multiline: bool  # whether quoted line ends were seen
    numeric: frozenset[int]  # the columns that began with plain numbers
    marks: Marks
    notes: tuple[Diagnostic, ...]


class _Reading(NamedTuple):
    """The first rows under one delimiter."""

    records: Records
    rows: list[list[str]]
    header: int

    @property
    def first(self) -> int:
        """Where the rows begin: under the header, and under the dashes that underline it."""
        names, *under = self.rows[self.header : self.header + 2]
        ruled = bool(under) and is_rule(under[0], names, self.records.delimiter == b"|")
        return self.header + 1 + ruled

    @property
    def body(self) -> list[list[str]]:
        return [row for row in self.rows[self.first :] if any(row)]

    def merit(self) -> tuple[bool, float, bool, int, int]:
        """The right delimiter splits the header, and the rows like it, with no need of titles."""
        names = self.rows[self.header]
        fits = [len(row) in (len(names), extent(names), len(names) + 1) for row in self.body]
        share = round(sum(fits) / max(len(fits), 1), 1)
        return extent(names) > 1, share, fits[:1] == [True], -self.header, extent(names)


def find_dialect(
    file: TextFile, start: int, encoding: str, given: str | None, quoting: bool
) -> Dialect | None:
    """None if the file holds nothing but blank lines."""
    delimiters = (_given(given, file.name),) if given else _DELIMITERS
    size = _FIRST_LOOK_BYTES
    while True:
        head = file.head(size, start)
        complete = len(head) < size or size > problems.MOST_ROW_BYTES
        if declared := re.match(rb'"?sep=([^\r\n])"?[,;\t]*(?:\r\n?|\n)', head, re.IGNORECASE):
            delimiters = (
                delimiters if given else (_given(declared[1].decode("latin-1"), file.name),)
            )
            start += declared.end()
            continue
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
    readings = [reading for records in tried if (reading := _reading(file, records, encoding))]
    if not readings:
        if len(head) < problems.MOST_ROW_BYTES:
            return None
        raise problems.row_too_long(file.name, 1)
    best = max(readings, key=_Reading.merit)
    if not given and not declared and len(best.rows[best.header]) == 1:
        commas = all(re.fullmatch(r"[-+]?\d+(,\d+)?%?", ",".join(row)) for row in best.body)
        mark = b";" if commas and b"," in head else best.records.delimiter
        best = _reading(file, Records(head, mark, quoting), encoding) or best
    return _dialect(file, best, start)


def _lone_column(delimiters: tuple[bytes, ...]) -> tuple[bytes, ...]:
    return delimiters if len(delimiters) == 1 else (b",",)


def _given(delimiter: str, file: str) -> bytes:
    mark = _BY_NAME.get(delimiter.lower(), delimiter)
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0':
        cause = msg("cells cannot be separated by {delimiter}", delimiter=quoted(delimiter))
        fix = msg('give one ASCII character, such as delimiter = ";", or delimiter = "tab"')
        raise problems.problem("bad-file", cause, fix, file)
    return mark.encode()


def _reading(file: TextFile, records: Records, encoding: str) -> _Reading | None:
    filled = (~records.blank).nonzero()[0]
    if not len(filled):
        return None
    problems.check_width(file.name, int(records.widths[filled[0]]) - 1)
    sample = filled[: max(2, min(SAMPLE_ROWS, 200_000 // int(records.widths.max())))].tolist()
    rows: list[list[str]] = [[]] * (sample[-1] + 1)
    for at in sample:
        rows[at] = records.cells(at, encoding)
    header = find_header(rows)
    return None if header is None else _Reading(records, rows, header)


def _dialect(file: TextFile, reading: _Reading, start: int) -> Dialect:
    records, names, body = reading.records, reading.rows[reading.header], reading.body
    named = extent(names)
    widths = Counter(len(row) for row in body if len(row) >= named >= extent(row))
    width = len(names)
    if widths and 2 * widths.total() >= len(body):
        width = widths.most_common(1)[0][0]
    used = max([named, *(extent(row) for row in body if len(row) == len(names) == width)])
    whole_rows = [row for row in body if len(row) == width]
    rows_start = int(records.bounds[reading.first])
    runaway = records.runaway_quote()
    if runaway is not None and runaway < rows_start:
        line = file.lines_at([start + runaway])[0]
        raise problems.unclosed_quote(file.name, line, records.column_at(runaway), None)
    marks = _marks(records, whole_rows)
    # Beside decimal commas, `1.200` must be looked at before it is parsed.
    plain = range(0 if "comma" in marks.proved else used)
    return Dialect(
        delimiter=records.delimiter,
        quoting=records.quoting,
        names=tuple(names[:used]),
        header=records.text(reading.header),
        start=start + rows_start,
        width=width,
        spare=max(0, width - len(names)),
        has_rows=bool(body),
        multiline=bool(records.quoted_line_ends.any()),
        numeric=frozenset(
            at for at in plain if all(_PLAIN_NUMBER.fullmatch(r[at]) for r in whole_rows)
        ),
        marks=marks,
        notes=title_notes(file.name, reading.rows[: reading.header]),
    )


def _marks(records: Records, rows: list[list[str]]) -> Marks:
    semicolons = records.delimiter == b";"
    if not semicolons and not any("," in "".join(row) for row in rows):
        return Marks()
    return Marks(frozenset().union(*map(marks_proved, zip(*rows, strict=True))), semicolons)
