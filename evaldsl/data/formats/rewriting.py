"""Habits of other writers, turned into plain CSV as the bytes stream by. Lines stay lines."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator

import numpy as np

from evaldsl.data.arrays import byte_set
from evaldsl.data.formats.quoting import find_quotes
from evaldsl.data.problems import MOST_ROW_BYTES

Chunks = Iterator[tuple[bytes, float]]
# Takes whole lines and whether they start inside quotes, and gives the same for what follows.
Rewrite = Callable[[bytes, bool], tuple[bytes, bool]]

_QUOTE, _BACKSLASH, _SPACE = b'"\\ '
_LINE_END = byte_set(b"\r\n")


def rewritten(chunks: Chunks, rewrite: Rewrite) -> Chunks:
    pending: list[bytes] = []
    held, is_open, share = 0, False, 0.0
    for chunk, share in chunks:
        # Returns at the end may be the start of a longer line end.
        filled = len(chunk.rstrip(b"\r"))
        end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r", 0, filled)) + 1
        if end or held > 2 * MOST_ROW_BYTES:
            lines, is_open = rewrite(b"".join([*pending, chunk[:end]]), is_open)
            pending, held = [], 0
            yield lines, share
        pending.append(chunk[end:])
        held += len(chunk) - end
    yield rewrite(b"".join(pending), is_open)[0], share


def single_returns(lines: bytes, is_open: bool) -> tuple[bytes, bool]:
    r"""Python's `csv` writes `\r\r\n` on Windows, unless the file was opened with `newline=""`."""
    return lines.replace(b"\r\r\n", b"\r\n"), is_open


def doubled_quotes(lines: bytes, is_open: bool) -> tuple[bytes, bool]:
    r"""Spark writes `\"` and `\\` in a quoted cell, and leaves the backslashes of others alone.

    Arrow's `escape_char` would join the cell `C:\` to the next one.
    """
    if b"\\" not in lines:
        return lines, is_open != (lines.count(b'"') % 2 == 1)
    data = np.frombuffer(bytearray(lines), np.uint8)
    slashes = np.flatnonzero(data == _BACKSLASH)
    run_starts = np.maximum.accumulate(np.where(np.diff(slashes, prepend=-2) > 1, slashes, 0))
    escapes = slashes[((slashes - run_starts) % 2 == 0) & (slashes + 1 < len(data))]
    escaped = data[escapes + 1]
    is_edge = data == _QUOTE
    is_edge[escapes + 1] = False
    edges = np.flatnonzero(is_edge)
    inside = (np.searchsorted(edges, escapes) + is_open) % 2 == 1
    data[escapes[inside & (escaped == _QUOTE)]] = _QUOTE
    dropped = escapes[escaped == np.where(inside, _BACKSLASH, _QUOTE)]
    return np.delete(data, dropped).tobytes(), is_open != (len(edges) % 2 == 1)


def tabs_as_blanks(lines: bytes, is_open: bool) -> tuple[bytes, bool]:
    return lines.replace(b"\t", b" "), is_open


def single_blanks(lines: bytes, is_open: bool) -> tuple[bytes, bool]:
    """Outside quotes, one blank is left of each run between cells, and none at a line's ends."""
    mark = BOM_UTF8 if lines.startswith(BOM_UTF8) else b""
    before = b'\n"\n' if is_open else b"\n"
    content = before + lines[len(mark) :] + b"\n"
    data, quotes = np.frombuffer(content, np.uint8), find_quotes(content, b" ")
    kept = data != _SPACE
    blanks = np.flatnonzero(~kept)
    kept[blanks[quotes.inside(blanks)]] = True
    starts, ends = np.flatnonzero(np.diff(kept)).reshape(-1, 2).T
    kept[ends[~_LINE_END[data[starts]] & ~_LINE_END[data[ends + 1]]]] = True
    return mark + data[kept][len(before) : -1].tobytes(), quotes.unclosed
