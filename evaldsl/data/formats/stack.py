"""Small CSV files under one header, parsed together, since a call to Arrow outweighs their rows.

A file joins a stack only where its bytes prove that, opened alone, it would get the dialect of an
earlier part, and no note or error. Any other file is opened in the usual way.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evaldsl.data import arrays
from evaldsl.data.cells.conventions import NO_MARKS
from evaldsl.data.formats.delimited import Delimited
from evaldsl.data.formats.dialect import DELIMITERS
from evaldsl.data.formats.header import is_rule, is_total_word
from evaldsl.data.formats.part import Part
from evaldsl.data.formats.textfile import Block, TextFile
from evaldsl.data.frame import Batch
from evaldsl.data.roles import ROLE_NAMES, named_like
from evaldsl.data.source import Place, ReadOptions, Wanted
from evaldsl.messages import Message

_FIRST_ROW_LINE = 2


class Layer(NamedTuple):
    file: TextFile
    size: int
    rows: int  # one for each line under the header


class Template:
    """What the files after a part must look like to be stacked."""

    def __init__(self, part: Delimited, header: bytes) -> None:
        self.part, self._header = part, header
        self._line_end = b"\r\n" if header.endswith(b"\r\n") else b"\n"
        delimiter = part.dialect.delimiter
        self._empty_row = delimiter * (part.dialect.width - 1) + self._line_end
        # A comma in a cell may be a decimal mark, and a zero byte tells of another encoding.
        self._plain_bytes = bytes(range(256)).translate(None, delimiter + b',"\r\n\0\x1a')
        self._blanks = b" \t".replace(delimiter, b"")
        self._words = [name.encode() for name in part.dialect.names if re.fullmatch(r"\D+", name)]

    @classmethod
    def of(cls, part: Part) -> "Template | None":
        """None unless its first line is the header whatever rows follow."""
        if not isinstance(part, Delimited) or not part.file.seekable:
            return None
        options, dialect = part.context.options, part.dialect
        header, names = part.file.head(dialect.start), dialect.names
        is_plain = (
            options == ReadOptions(options.encoding, options.delimiter, missing=options.missing)
            and part.encoding.name == "utf-8"
            and dialect.delimiter in b",\t"
            and header[part.encoding.start :] in (dialect.header + b"\n", dialect.header + b"\r\n")
            and [mark for mark in DELIMITERS if mark in header] == [dialect.delimiter]
            and not re.search(rb"[\r\n]|^\W*(#|//)", dialect.header)
            and dialect.width == len(names) > sum(not name for name in names) + 1
            and names[-1]
            and any(named_like(role, names) for role in ROLE_NAMES)
        )
        return cls(part, header) if is_plain else None

    def layer(self, file: TextFile, size: int) -> Layer | None:
        if size > self.part.context.partition_bytes // 16:
            return None
        with file.location.open() as opened:
            content: bytes = opened.read(size)
        if len(content) < size or not content.startswith(self._header):
            return None
        body = self._ended(content[len(self._header) :])
        rows = body.count(self._line_end)
        is_plain = (
            body.translate(None, self._plain_bytes) == self._empty_row * rows
            and (body.isascii() or arrays.is_utf8(body))
            # Else the header may be repeated, or look like one of the rows.
            and any(word not in body for word in self._words)
            and self._are_all_data(body)
        )
        return Layer(file, size, rows) if is_plain else None

    def body(self, layer: Layer) -> bytes:
        return self._ended(layer.file.content(Block(len(self._header), layer.size, True)))

    def _ended(self, body: bytes) -> bytes:
        return body if body.endswith(self._line_end) else body + self._line_end

    def _are_all_data(self, body: bytes) -> bool:
        """No row is blank, the first underlines nothing, and the last sums up nothing."""
        first = self._cells(body[: body.index(b"\n")])
        last = self._cells(body[body.rfind(b"\n", 0, -1) + 1 :])
        return (
            any(first)
            and b"\n" + self._empty_row not in body.translate(None, self._blanks)
            and not is_rule(first, self.part.dialect.names, piped=False)
            and not is_total_word(next(filter(None, last), ""))
        )

    def _cells(self, line: bytes) -> list[str]:
        return [cell.strip() for cell in line.decode().split(self.part.dialect.delimiter.decode())]


class Stack:
    """One piece, which is at most a partition."""

    notes = ()
    sparse = False
    local_because = None
    marks = NO_MARKS

    def __init__(self, template: Template, first: Layer) -> None:
        self._template, self._layers, self._size = template, [first], first.size
        self.name, self.columns = first.file.name, template.part.columns
        self.starts = [0]  # each file's first row

    def add(self, layer: Layer) -> bool:
        """False if there is no room."""
        if self._size + layer.size > self._template.part.context.partition_bytes:
            return False
        self.starts.append(self.starts[-1] + self._layers[-1].rows)
        self._layers.append(layer)
        self._size += layer.size
        return True

    @property
    def description(self) -> Message:
        return self._template.part.description

    def has_rows(self) -> bool:
        return True

    def pieces(self) -> Iterator[tuple[None, float]]:
        yield None, 1.0

    def read(self, piece: None, wanted: Wanted) -> Iterator[Batch]:
        content = b"".join(map(self._template.body, self._layers))
        return self._template.part.read(Block(0, len(content), False, content), wanted)

    def lines(self, piece: None, rows: Sequence[int]) -> list[int]:
        return [place.line for place in self.places(rows, None)]

    def places(self, rows: Sequence[int], column: int | None) -> list[Place]:
        layers = arrays.run_of(self.starts, rows).tolist()
        return [
            Place(self._layers[at].file.name, row - self.starts[at] + _FIRST_ROW_LINE, column)
            for row, at in zip(rows, layers, strict=True)
        ]
