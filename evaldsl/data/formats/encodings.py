"""The encoding of a data file: presumed from its start, and detected if the rest disagrees."""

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
from evaldsl.messages import msg

_SURVEY = "encoding"  # the fact, in a Reread, that UTF-8 was presumed wrongly
_SAMPLE_BYTES = 1 << 16
_CELLS_COMPARED = 1000
# In these, a byte that looks like a line end, a quote, a comma, a semicolon or a tab is one.
_TRANSPARENT = ("utf-8", "gb18030", "cp1252", "iso8859-1", "iso8859-15", "ascii")
# What people call GBK or GB2312 often holds characters that only GB18030 has.
_WIDER = {"gbk": "gb18030", "gb2312": "gb18030", "utf-8-sig": "utf-8"}


class MixedEncodings(ValueError):
    """Its argument is a UTF-8 cell that the file also spells in another encoding."""


class Encoding(NamedTuple):
    name: str
    start: int  # after the byte-order mark
    certain: bool  # if not, bytes further on may still show that it is another
    notes: tuple[Diagnostic, ...] = ()
    attested: bool = False  # whether text outside ASCII has been seen to fit it
    utf8_twins: frozenset[bytes] = frozenset()  # see `decoding.Detected`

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
    if marked:
        return Encoding(marked, start, certain=True)
    given = context.options.encoding and _known(context.options.encoding, file.name)
    if given and given not in ("utf-16", "utf-32"):
        return Encoding(given, 0, certain=True)
    try:
        wide = decoding.wide_encoding(head)
    except ValueError:
        if not given:
            cause = msg("{file} is not a table", file=file.name)
            fix = msg("save the rows as CSV, JSON Lines, Parquet, Arrow or xlsx")
            raise problems.problem("bad-file", cause, fix, file.name) from None
        wide = None
    if wide or given:
        return Encoding(wide or f"{given}-le", 0, certain=True)
    lines = head[: last_line_end(head)] if len(head) >= _SAMPLE_BYTES else head
    if _SURVEY not in context.settled and arrays.is_utf8(lines):
        return Encoding("utf-8", 0, certain=False, attested=not lines.isascii())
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


def _known(given: str, file: str) -> str:
    try:
        name = codecs.lookup(given).name
        "a".encode(name)
    except (LookupError, ValueError):
        cause = msg("there is no encoding {encoding}", encoding=quoted(given))
        fix = msg('use one such as "utf-8", "gb18030", "cp1252" or "shift_jis"')
        raise problems.problem("bad-file", cause, fix, file) from None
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
        foreign = b"".join(line for line in content.splitlines(True) if not line.isascii())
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
        name, twins = decoding.legacy_encoding(valid + b"\n" + invalid)
    except ValueError as fault:
        line = file.lines_at([first_invalid])[0]
        cause = msg(
            "{file} cannot be decoded from line {line} on: {reason}",
            file=file.name,
            line=line,
            reason=fault.args[0],
        )
        raise problems.problem(
            "bad-file", cause, problems.NAME_THE_ENCODING, file.name, line
        ) from None
    cause = msg(
        "{file} is not UTF-8, and was read as {encoding}",
        file=file.name,
        encoding=decoding.encoding_name(name),
    )
    fix = msg('if its text looks wrong, name the encoding: encoding = "shift_jis"')
    note = problems.remark("encoding", cause, fix, file.name)
    return Encoding(name, 0, certain=True, notes=(note,), utf8_twins=twins)


def first_undecodable(content: bytes, encoding: str) -> int | None:
    try:
        content.decode(encoding)
    except UnicodeDecodeError as cause:
        return cause.start
    return None


def decoded(cells: Array, encoding: str, utf8_twins: frozenset[bytes]) -> Array:
    """Binary cells as text. ValueError if they are not in this encoding."""
    if isinstance(cells, pa.DictionaryArray):
        values = decoded(cells.dictionary, encoding, utf8_twins)
        return pa.DictionaryArray.from_arrays(cells.indices, values, safe=False)
    offsets, data = arrays.text_buffers(cells)
    if data.max(initial=0) < 128:
        return cells.view(pa.string())
    if encoding == "utf-8":
        texts = cells.view(pa.string())
        texts.validate(full=True)
        return texts
    if twins := utf8_twins.intersection(cells[:_CELLS_COMPARED].to_pylist()):
        raise MixedEncodings(min(twins))
    if not data.all():
        return arrays.from_strings([cell.decode(encoding) for cell in cells.to_pylist()])
    recoded = np.insert(data, offsets[1:], 0).tobytes().decode(encoding).encode()
    ends = np.flatnonzero(np.frombuffer(recoded, np.uint8) == 0) - np.arange(len(cells))
    return arrays.from_buffers(np.concatenate(([0], ends)), recoded.replace(b"\0", b""))
