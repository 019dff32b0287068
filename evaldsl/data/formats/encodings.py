"""The encoding of a data file: guessed from its start, and put right by the whole of it."""

import codecs
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from evaldsl.base import decoding
from evaldsl.base.diagnostics import Diagnostic, quoted
from evaldsl.data import arrays, problems
from evaldsl.data.arrays import Array
from evaldsl.data.formats.part import ReadContext
from evaldsl.data.formats.textfile import TextFile, last_line_end

_SURVEY = "survey the encoding"
_SAMPLE_BYTES = 1 << 16
# In these, a byte that looks like a line end, a quote, a comma, a semicolon or a tab is one.
_TRANSPARENT = ("utf-8", "gb18030", "cp1252", "iso8859-1", "iso8859-15", "ascii")
# What people call GBK or GB2312 often holds characters that only GB18030 has.
_WIDER = {"gbk": "gb18030", "gb2312": "gb18030", "utf-8-sig": "utf-8"}


class Encoding(NamedTuple):
    name: str
    start: int  # after the byte-order mark
    certain: bool  # if not, bytes further on may still show that it is another
    notes: tuple[Diagnostic, ...] = ()

    @property
    def transparent(self) -> bool:
        return self.name in _TRANSPARENT

    def recoding(self, file: TextFile) -> tuple[TextFile, int]:
        """The file as UTF-8, and where its text starts."""
        if self.name == "utf-8":
            return file, self.start
        return file._replace(recoded_from=self.name), len(codecs.BOM_UTF8) if self.start else 0


def find_encoding(file: TextFile, head: bytes, context: ReadContext) -> Encoding:
    marked, start = decoding.marked_encoding(head)
    given = context.options.encoding
    if marked and (start or not given):
        return Encoding(marked, start, certain=True)
    if given:
        return Encoding(_known(given, file.name, marked), 0, certain=True)
    if decoding.is_binary(head):
        hint = "save the rows as CSV, JSON Lines, Parquet, Arrow or xlsx"
        raise problems.problem("bad-file", f"{file.name} is not a table", hint, file.name)
    lines = head[: last_line_end(head)] if len(head) >= _SAMPLE_BYTES else head
    if decoding.is_surely_utf8(lines):
        return Encoding("utf-8", 0, certain=True)
    if _SURVEY not in context.settled and arrays.is_utf8(lines):
        return Encoding("utf-8", 0, certain=False)
    return _surveyed(file)


def check_guess(
    content: bytes, context: ReadContext, decoded_columns: Iterable[Array] = ()
) -> None:
    """For a block of a file that is only presumed to be UTF-8."""
    if content.isascii() or _only_in_labels(content, decoded_columns):
        return
    if not arrays.is_utf8(content):
        raise context.reread(_SURVEY)


def _only_in_labels(content: bytes, columns: Iterable[Array]) -> bool:
    """Whether labels that have decoded hold every byte outside ASCII. Counting beats validating."""
    accounted = 0
    for cells in columns:
        if isinstance(cells, pa.DictionaryArray):
            offsets, data = arrays.text_buffers(cells.dictionary)
            per_label = np.diff(np.append(0, np.cumsum(data > 127))[offsets])
            if per_label.any():
                accounted += int(per_label.take(arrays.values_of(cells.indices)).sum())
    return accounted > 0 and accounted == np.count_nonzero(np.frombuffer(content, np.int8) < 0)


def _known(given: str, file: str, marked: str | None) -> str:
    try:
        name = codecs.lookup(given).name
        "a".encode(name)
    except (LookupError, ValueError):
        hint = 'use one such as "utf-8", "gb18030", "cp1252" or "shift_jis"'
        message = f"there is no encoding {quoted(given)}"
        raise problems.problem("bad-file", message, hint, file) from None
    if name in ("utf-16", "utf-32"):
        return marked or f"{name}-le"
    return _WIDER.get(name, name)


def _surveyed(file: TextFile) -> Encoding:
    """Read on until there is enough text outside ASCII to judge, some of it not UTF-8."""
    valid, invalid, first_invalid = b"", b"", None
    for block, _ in file.blocks(0, _SAMPLE_BYTES * 4, last_line_end):
        content = file.content(block)
        if content.isascii():
            continue
        is_valid = arrays.is_utf8(content)
        if is_valid and len(valid) > _SAMPLE_BYTES:
            continue
        foreign = b"\n".join(line for line in content.splitlines() if not line.isascii()) + b"\n"
        if is_valid:
            valid += foreign
            continue
        invalid += foreign
        if first_invalid is None:
            first_invalid = block.start + (first_undecodable(content, "utf-8") or 0)
        if len(invalid) > _SAMPLE_BYTES:
            break
    if first_invalid is None:
        return Encoding("utf-8", 0, certain=True)
    try:
        name = decoding.legacy_encoding(invalid + valid)
    except ValueError as cause:
        line = file.lines_at([first_invalid])[0]
        message = f"{file.name} cannot be decoded from line {line} on: {cause}"
        hint = 'save the whole file as UTF-8, or name its encoding: encoding = "shift_jis"'
        raise problems.problem("bad-file", message, hint, file.name, line) from None
    message = f"{file.name} is not UTF-8, and was read as {decoding.encoding_name(name)}"
    hint = 'if its text looks wrong, name the encoding: encoding = "shift_jis"'
    return Encoding(name, 0, True, (problems.remark("encoding", message, hint, file.name),))


def first_undecodable(content: bytes, encoding: str) -> int | None:
    try:
        content.decode(encoding)
    except UnicodeDecodeError as cause:
        return cause.start
    return None


def decoded(cells: Array, encoding: str) -> Array:
    """Binary cells as text. ValueError if they are not in this encoding."""
    if isinstance(cells, pa.DictionaryArray):
        values = decoded(cells.dictionary, encoding)
        return pa.DictionaryArray.from_arrays(cells.indices, values, safe=False)
    offsets, data = arrays.text_buffers(cells)
    if data.max(initial=0) < 128:
        return cells.view(pa.string())
    if encoding == "utf-8":
        texts = cells.view(pa.string())
        texts.validate(full=True)
        return texts
    if any(map(decoding.is_surely_utf8, cells[:20].to_pylist())):
        raise ValueError("some cells are UTF-8")
    if not data.all():
        return arrays.from_strings([cell.decode(encoding) for cell in cells.to_pylist()])
    joined = np.insert(data, offsets[1:], 0).tobytes().decode(encoding).encode()
    ends = np.flatnonzero(np.frombuffer(joined, np.uint8) == 0) - np.arange(len(cells))
    return arrays.from_buffers(np.concatenate(([0], ends)), joined.replace(b"\0", b""))
