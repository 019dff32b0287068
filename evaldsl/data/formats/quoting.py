"""Where the quoted cells and the rows are in a block of delimited text, found with NumPy.

The rules are those of Arrow's parser, which reads the block afterwards but reports no positions
and lets a stray quote swallow rows.
"""

import re
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evaldsl.data.arrays import NO_ROWS, Bytes, Mask, Rows, byte_set, ranges, run_of

_QUOTE, _FEED, _RETURN, _SPACE = b'"\n\r '
_MOST_PADDING = 200


class Quotes(NamedTuple):
    edges: Rows  # a quoted stretch opens at each even entry and closes at the next
    stray: Rows  # the entries of `edges` that open a stretch which text follows directly
    padding: Rows  # spaces between a separator and an opening quote

    @property
    def unclosed(self) -> bool:
        return len(self.edges) % 2 == 1

    def inside(self, positions: Rows) -> Mask:
        return (np.searchsorted(self.edges, positions) & 1).astype(bool)


NO_QUOTES = Quotes(NO_ROWS, NO_ROWS, NO_ROWS)


def find_quotes(content: bytes, delimiter: bytes) -> Quotes:
    data = np.frombuffer(content, np.uint8)
    marks = np.flatnonzero(data == _QUOTE)
    # In well-formed text quotes take turns to open and close, each beside a boundary or a quote.
    # Clipping makes a quote at either end its own neighbour.
    before, after = data.take(marks[::2] - 1, mode="clip"), data.take(marks[1::2] + 1, mode="clip")
    if not (before.tobytes() + after.tobytes()).translate(None, delimiter + b'\r\n"'):
        return Quotes(marks, NO_ROWS, NO_ROWS)
    return _irregular_quotes(data, marks, delimiter)


def _irregular_quotes(data: Bytes, marks: Rows, delimiter: bytes) -> Quotes:
    """An even run of quotes changes nothing. An odd run at the start of a cell opens a stretch or
    closes the open one, and anywhere else it leaves none open, whatever came before.
    """
    firsts = np.flatnonzero(np.diff(marks, prepend=-2) > 1)
    starts, lengths = marks[firsts], np.diff(firsts, append=len(marks))
    previous, at_start = _past_spaces(data, starts - 1, -1, delimiter)
    odd = lengths % 2 == 1
    toggles = np.cumsum(odd & at_start)
    open_after = (toggles - np.maximum.accumulate(np.where(odd & ~at_start, toggles, 0))) % 2 == 1
    open_before = np.concatenate(([False], open_after[:-1]))
    edges = np.where(open_after, starts, starts + lengths - 1)[open_after != open_before]
    _, at_end = _past_spaces(data, edges[1::2] + 1, 1, delimiter)
    opening = at_start & ~open_before
    widths = (starts - previous - 1)[opening]
    padding = ranges(starts[opening] - widths, widths)
    return Quotes(edges, 2 * np.flatnonzero(~at_end), padding)


def _past_spaces(data: Bytes, positions: Rows, step: int, delimiter: bytes) -> tuple[Rows, Mask]:
    """The first position each way that holds no space, and whether a cell ends there."""
    moving = np.arange(len(positions) if delimiter != b" " else 0)
    for _ in range(_MOST_PADDING):
        at = positions[moving]
        moving = moving[(at >= 0) & (at < len(data)) & (data.take(at, mode="clip") == _SPACE)]
        if not len(moving):
            break
        positions[moving] += step
    boundary = byte_set(delimiter + b"\r\n")[data.take(positions, mode="clip")]
    return positions, boundary | (positions < 0) | (positions >= len(data))


class Records:
    """The rows of a block that starts at the start of one, blank rows included."""

    def __init__(self, content: bytes, delimiter: bytes, quoting: bool = True) -> None:
        self.content = content
        self.delimiter = delimiter
        self.quoting = quoting
        self.has_quotes = quoting and b'"' in content
        self.quotes = find_quotes(content, delimiter) if self.has_quotes else NO_QUOTES
        self.data = np.frombuffer(content, np.uint8)

    @cached_property
    def line_ends(self) -> Rows:
        """The last byte of each physical line end."""
        ends = self.data == _FEED
        if b"\r" in self.content:
            alone = self.data == _RETURN
            alone[:-1] &= ~ends[1:]
            ends |= alone
        return np.flatnonzero(ends)

    @cached_property
    def quoted_line_ends(self) -> Mask:
        return self.quotes.inside(self.line_ends)

    @cached_property
    def bounds(self) -> Rows:
        """Row `i` is `content[bounds[i]:bounds[i + 1]]`, with its line end."""
        bounds = np.concatenate(([0], self.line_ends[~self.quoted_line_ends] + 1))
        return bounds if bounds[-1] == len(self.content) else np.append(bounds, len(self.content))

    @cached_property
    def separators(self) -> Rows:
        """Every delimiter, quoted or not."""
        return np.flatnonzero(self.data == self.delimiter[0])

    @cached_property
    def widths(self) -> Rows:
        separators = self.separators
        if len(self.quotes.edges):
            separators = separators[~self.quotes.inside(separators)]
        return np.diff(np.searchsorted(separators, self.bounds)) + 1

    @cached_property
    def blank(self) -> Mask:
        """Rows of nothing but separators, spaces and empty quotes."""
        filler = byte_set(self.delimiter + b" \t\r\n\x1a" + b'"' * self.quoting)
        starts, ends = self.bounds[:-1], self.bounds[1:]
        blank = filler[self.data[starts]]
        for step in (1, 2):
            blank &= filler[self.data[np.minimum(starts + step, ends - 1)]]
        if not blank.any():
            return blank
        if not blank.all() and 4 * (ends - starts)[blank].sum() < len(self.data):
            likely = self.data[ranges(starts[blank], (ends - starts)[blank])].tobytes()
            # A row that ends in a lone \r must not join one that starts with \n.
            if len(found := Records(likely, self.delimiter, self.quoting).blank) == blank.sum():
                blank[blank.copy()] = found
                return blank
        filled = np.frombuffer(self.content.translate((~filler).tobytes()), bool).copy()
        if self.has_quotes:
            quote = self.data == _QUOTE
            filled[2:] |= quote[2:] & quote[1:-1] & quote[:-2]
            filled[self.separators[self.quotes.inside(self.separators)]] = True
        return ~np.logical_or.reduceat(filled, starts)

    @property
    def empty(self) -> Mask:
        """Rows of nothing but a line end, which Arrow skips by itself."""
        first = self.data[self.bounds[:-1]]
        return np.isin(first, (_FEED, _RETURN))

    def text(self, row: int) -> bytes:
        return self.content[self.bounds[row] : self.bounds[row + 1]].rstrip(b"\r\n")

    def cells(self, row: int, encoding: str) -> list[str]:
        """One row's cells, without quotes or outer spaces."""
        line, delimiter = self.text(row).decode(encoding, "replace"), self.delimiter.decode()
        if not self.quoting or '"' not in line:
            return [cell.strip() for cell in line.split(delimiter)]
        mark = re.escape(delimiter)
        found = re.findall(rf'(?: *"((?:[^"]|"")*+)")?([^{mark}]*){mark}', line + delimiter)
        return [(inner.replace('""', '"') + rest).strip() for inner, rest in found]

    def row_at(self, position: int) -> int:
        return int(np.searchsorted(self.bounds, position, "right")) - 1

    def column_at(self, position: int) -> int:
        """Counting from 1."""
        start = self.bounds[self.row_at(position)]
        earlier = self.separators[(self.separators >= start) & (self.separators < position)]
        return int(np.count_nonzero(~self.quotes.inside(earlier))) + 1

    def runaway_quote(self) -> int | None:
        """The first quote that takes in line ends and is then closed wrongly or not at all."""
        edges, stray = self.quotes.edges, self.quotes.stray
        if len(stray):
            opened, closed = (np.searchsorted(self.line_ends, edges[stray + k]) for k in (0, 1))
            if len(runaway := stray[opened != closed]):
                return int(edges[runaway[0]])
        return int(edges[-1]) if self.quotes.unclosed else None

    def swallowing(self, width: int) -> Rows:
        """The rows of several lines that would be as many whole rows without their quotes."""
        if not len(self.quotes.edges) or not self.quoted_line_ends.any():
            return NO_ROWS
        lines = Records(self.content, self.delimiter, quoting=False)
        rows = run_of(self.bounds, lines.bounds[:-1])
        whole = np.bincount(rows, lines.widths == width)
        broken = np.bincount(rows, (lines.widths != width) & ~lines.blank)
        return np.flatnonzero((whole > 1) & (broken == 0))

    def without(self, rows: Mask | None) -> bytes:
        """The content as Arrow can parse it: without these rows and the spaces before quotes."""
        if rows is None or not rows.any():
            if not len(self.quotes.padding):
                return self.content
            kept = np.ones(len(self.data), bool)
        else:
            kept = np.repeat(~rows, np.diff(self.bounds))
        kept[self.quotes.padding] = False
        return self.data[kept].tobytes()
