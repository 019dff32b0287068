"""JSON Lines, and JSON arrays of objects.

Each block is tried three ways, slowest last: by Arrow with the types seen so far, by Arrow with
every scalar as text, and by Python, which finds new fields and names the damaged row.
"""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.json

from evaldsl.base.decoding import encoding_name
from evaldsl.base.diagnostics import DataError
from evaldsl.data import arrays, problems
from evaldsl.data.arrays import Array, Rows
from evaldsl.data.cells.conventions import NO_MARKS
from evaldsl.data.formats import encodings, jsontext
from evaldsl.data.formats.encodings import Encoding
from evaldsl.data.formats.json_columns import (
    column_at,
    is_faithful,
    is_listed,
    is_typed_enough,
    lacks_objects,
)
from evaldsl.data.formats.jsonfields import (
    AS_ROWS,
    ROW_FAULTS,
    Field,
    explain_fault,
    parse_row,
    text_at,
)
from evaldsl.data.formats.part import ALL_FIELDS, Part, ReadContext, column_names
from evaldsl.data.formats.quoting import Records
from evaldsl.data.formats.textfile import Block, TextFile, last_line_end
from evaldsl.data.frame import Batch, Deferred
from evaldsl.data.source import ONE_ROW, Wanted
from evaldsl.data.storage import Spool
from evaldsl.messages import Text, joined, msg

Layout = Literal["lines", "array", "objects"]
_Fault = tuple[int, Literal["cut", "stray"]]  # a position, and what is wrong there

_SAMPLE_BYTES = 1 << 15
# A file up to this size is read through when it is opened, so that all its fields are known.
_SURVEYED_BYTES = 8 << 20
_BETWEEN_OBJECTS = arrays.byte_set(b" \t\r\n,")


class _Rows(NamedTuple):
    lines: bytes  # one object a line
    starts: Rows  # of each object in the block
    ends: Rows
    fault: _Fault | None = None  # after them


def open_json(file: TextFile, encoding: Encoding, context: ReadContext, spool: Spool) -> Part:
    file, start = encoding.recoding(file)
    head = file.head(_SAMPLE_BYTES, start)
    if bracket := re.match(rb"\s*\[", head):
        return JsonFile(file, start + bracket.end(), "array", encoding, context)
    if context.options.records != ONE_ROW and len(jsontext.find_objects(head).starts) == 1:
        from evaldsl.data.formats.json_object import open_object

        if part := open_object(file, start, encoding, context, spool):
            return part
    first_line = re.split(rb"[\r\n]", head.lstrip(), maxsplit=1)[0]
    spread = first_line.rstrip().endswith((b"{", b",", b"["))
    rows = JsonFile(file, start, "objects" if spread else "lines", encoding, context)
    if context.options.records in rows.columns:
        cause = msg(
            "`records` takes the rows out of one object, and {file} has several", file=file.name
        )
        raise problems.problem("bad-file", cause, AS_ROWS, file.name)
    return rows


class JsonFile:
    sparse = True
    local_because = None
    marks = NO_MARKS

    def __init__(
        self, file: TextFile, start: int, layout: Layout, encoding: Encoding, context: ReadContext
    ) -> None:
        self.name = file.name
        self.notes = encoding.notes
        words = ["JSON Lines" if layout == "lines" else "JSON", file.compression]  # code
        words += [encoding_name(encoding.name)] if encoding.name != "utf-8" else []
        self.description: Text = joined(filter(None, words))
        self._file, self._start, self._layout = file, start, layout
        self._encoding, self._context = encoding, context
        self._root = Field()
        self._width = 0
        self.is_sampled = not self._find_fields()
        self._leaves = list(self._root.leaves())
        self.columns = column_names(self.name, (".".join(route) for route, _ in self._leaves))

    def has_rows(self) -> bool:
        return bool(self.columns)

    def pieces(self) -> Iterator[tuple[Block | None, float]]:
        """None stands for the whole file, which a worker then unpacks by itself."""
        if self._context.several and not self._file.seekable:
            return iter([(None, 1.0)])
        return self._blocks(self._context.partition_bytes)

    def read(self, piece: Block | None, wanted: Wanted) -> Iterator[Batch]:
        # Only Python gives a list as text, and a listing asks for that in just a few rows.
        listed = [at for at in wanted if is_listed(self._leaves[at][1], wanted[at])]
        typed: Wanted = {**wanted, **dict.fromkeys(listed, frozenset({"lists"}))}
        for block in self._blocks_of(piece):
            rows = self._rows(block)
            columns = self._by_arrow(rows, typed) if len(rows.starts) else {}
            if columns is None:
                columns = self._by_python(block, rows, wanted)
            elif columns:
                for at in listed:
                    written = partial(self._written, block, rows, at)
                    columns[at] = Deferred(
                        columns[at].type, partial(arrays.whole, columns[at]), written
                    )
            self._raise_fault(block, rows)
            yield Batch(len(rows.starts), columns)

    def lines(self, piece: Block | None, rows: Sequence[int]) -> list[int]:
        starts = [block.start + self._rows(block).starts for block in self._blocks_of(piece)]
        return self._file.lines_at(np.concatenate(starts)[list(rows)].tolist())

    def _blocks(self, size: int) -> Iterator[tuple[Block, float]]:
        if self._layout != "lines":
            return self._file.blocks(self._start, size, _last_object_end)
        if self._file.seekable:
            return self._file.blocks_at_line_ends(self._start, size)
        return self._file.blocks(self._start, size, last_line_end)

    def _blocks_of(self, piece: Block | None) -> Iterator[Block]:
        size = self._context.partition_bytes
        return iter([piece]) if piece else (block for block, _ in self._blocks(size))

    def _find_fields(self) -> bool:
        """Learn the fields of the first rows, or of all. Says whether it saw them all."""
        # Of many parts, or of a packed file, the size on disk says too little.
        alone = self._file.compression is None and not self._context.several
        small = alone and self._file.location.stamp().size <= _SURVEYED_BYTES
        thorough = small or ALL_FIELDS in self._context.settled
        seen = 0
        for block, _ in self._blocks(_SAMPLE_BYTES * (8 if thorough else 1)):
            try:
                rows = self._rows(block)
                if not seen or not self._is_known(rows):
                    self._learn(block, rows)
                self._raise_fault(block, rows)
            except DataError:
                # The scan will say so in its turn, after any mistake in an earlier row.
                if self._root.fields:
                    return True
                raise
            seen += len(rows.starts)
            if seen and not thorough and not block.last:
                return False
        return True

    def _is_known(self, rows: _Rows) -> bool:
        """Whether these rows add no column."""
        table = next(self._tables(rows), None)
        if table is None or not any(field.fields for field in self._root.fields.values()):
            return table is not None
        columns = {route for route, _ in self._root.leaves()}
        return not lacks_objects(arrays.whole(table.to_struct_array()), self._root, (), columns)

    def _learn(self, block: Block, rows: _Rows) -> None:
        for _ in self._objects(block, rows, self._root):
            pass
        self._width = sum(1 for _ in self._root.leaves())
        if self._width > problems.MOST_COLUMNS:
            self._root = Field()
            problems.check_width(self.name, self._width)

    def _rows(self, block: Block) -> _Rows:
        content = self._file.content(block)
        if not self._encoding.certain:
            encodings.check_guess(content, self._context)
        if self._layout == "lines":
            lines = Records(content, b" ", quoting=False)
            filled = ~lines.blank
            return _Rows(content, lines.bounds[:-1][filled], lines.bounds[1:][filled])
        objects = jsontext.find_objects(content)
        gaps = jsontext.between(objects)
        end = int(objects.ends[-1]) if len(objects.ends) else 0
        fault = self._fault_after(block, content, end)
        if len(strays := gaps[~_BETWEEN_OBJECTS[np.frombuffer(content, np.uint8)[gaps]]]):
            fault = int(strays[0]), "stray"
            objects = objects._replace(ends=objects.ends[objects.ends <= strays[0]])
            gaps = jsontext.between(objects)
        rewritten = jsontext.one_per_line(content, objects, gaps) if len(objects.ends) else b""
        return _Rows(rewritten, objects.starts[: len(objects.ends)], objects.ends, fault)

    def _fault_after(self, block: Block, content: bytes, end: int) -> _Fault | None:
        rest = content[end:].lstrip(b" \t\r\n,")
        if rest.rstrip() == (b"]" if block.last and self._layout == "array" else b""):
            return None
        if not block.last:
            return None  # a row that is too long, which the next block reports
        if not rest or rest.startswith(b"{"):
            return len(content.rstrip()) - len(rest.rstrip()), "cut"
        return len(content) - len(rest), "stray"

    def _raise_fault(self, block: Block, rows: _Rows) -> None:
        if not rows.fault:
            return
        line = self._line(block.start + rows.fault[0])
        if rows.fault[1] == "cut":
            cause = msg("line {line} is where the JSON is cut off or broken", line=line)
            raise problems.problem("bad-row", cause, problems.SAVE_AGAIN, self.name, line)
        cause = msg("line {line} has something other than an object for a row", line=line)
        raise problems.problem("bad-row", cause, AS_ROWS, self.name, line)

    def _line(self, position: int) -> int:
        return self._file.lines_at([position])[0]

    def _by_arrow(self, rows: _Rows, wanted: Wanted) -> dict[int, Array] | None:
        leaves = {at: self._leaves[at] for at in wanted}
        if not all(is_typed_enough(field, wanted[at]) for at, (_, field) in leaves.items()):
            return None
        for table in self._tables(rows):
            columns = {at: column_at(table, route) for at, (route, _) in leaves.items()}
            if all(is_faithful(columns[at], forms) for at, forms in wanted.items()):
                return columns
        return None

    def _tables(self, rows: _Rows) -> Iterator[Any]:
        """The rows as Arrow reads them, in each way that works."""
        if (rows.ends - rows.starts).max(initial=0) > problems.MOST_ROW_BYTES:
            return
        # Arrow gives every row a cell in every column, however few of them the row has.
        if len(rows.starts) * self._width > 4 * len(rows.lines):
            return
        # Some versions of Arrow crash on a line that holds only null.
        if self._layout == "lines" and not _all_objects(rows):
            return
        for as_text in (False, True)[self._root.is_mixed() :]:
            lines = jsontext.with_scalars_quoted(rows.lines) if as_text else rows.lines
            table = self._parse(lines, as_text) if lines else None
            if table is not None and table.num_rows == len(rows.starts):
                yield table

    def _parse(self, lines: bytes, as_text: bool) -> Any:
        # Under a guessed encoding the block has been validated already.
        is_text = not self._encoding.certain or lines.isascii() or arrays.is_utf8(lines)
        if not self._root.fields or not is_text:
            return None
        schema = pa.schema(list(self._root.arrow_type(as_text)))
        try:
            return pyarrow.json.read_json(
                pa.BufferReader(lines),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines) + 1),
                pyarrow.json.ParseOptions(schema, unexpected_field_behavior="error"),
                arrays.LEAN_POOL,
            )
        except (pa.ArrowException, UnicodeDecodeError):
            return None

    def _by_python(self, block: Block, rows: _Rows, wanted: Wanted) -> dict[int, Array]:
        found = Field()
        objects = list(self._objects(block, rows, found))
        known = {route for route, _ in self._leaves}
        if self.is_sampled and any(f.kinds and r not in known for r, f in found.leaves()):
            raise self._context.reread(ALL_FIELDS)
        return {
            at: arrays.from_strings([text_at(row, self._leaves[at][0]) for row in objects])
            for at in wanted
        }

    def _written(
        self, block: Block, rows: _Rows, column: int, chosen: Sequence[int] | None
    ) -> Array:
        if chosen is not None:
            rows = rows._replace(starts=rows.starts[list(chosen)], ends=rows.ends[list(chosen)])
        return self._by_python(block, rows, {column: frozenset({"text"})})[column]

    def _objects(self, block: Block, rows: _Rows, fields: Field) -> Iterator[dict[str, Any]]:
        """Each row by itself, with its fields added to `fields`."""
        content = self._file.content(block)
        for start, end in zip(rows.starts.tolist(), rows.ends.tolist(), strict=True):
            position = block.start + start
            if end - start > problems.MOST_ROW_BYTES:
                raise problems.row_too_long(self.name, self._line(position))
            try:
                text = content[start:end].decode().lstrip("\ufeff")
                row = parse_row(text)
                fields.add(row)
            except UnicodeDecodeError as fault:
                line = self._line(position + fault.start)
                raise problems.wrong_encoding(self.name, "utf-8", line) from None
            except ROW_FAULTS as fault:
                if isinstance(fault, json.JSONDecodeError):
                    position += len(text[: min(fault.pos, len(text.rstrip()))].encode())
                line = self._line(position)
                cause, fix = explain_fault(fault, line)
                raise problems.problem("bad-row", cause, fix, self.name, line, None, text) from None
            yield row


def _last_object_end(content: bytes) -> int:
    ends = jsontext.find_objects(content).ends
    return int(ends[-1]) if len(ends) else 0


def _all_objects(rows: _Rows) -> bool:
    first = np.frombuffer(rows.lines, np.uint8)[rows.starts]
    return bool((first == ord("{")).all()) or not re.search(
        rb"[\r\n][ \t]*[^\s{]", b"\n" + rows.lines
    )
