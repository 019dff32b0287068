"""Rewriting blocks of JSON with NumPy into what Arrow's line reader accepts."""

from typing import NamedTuple

import numpy as np

from evaldsl.data import arrays
from evaldsl.data.arrays import Bytes, Mask, Rows, compute
from evaldsl.data.cells.shapes import shape_of

_SCALAR = r"^(-?9+(\.9+)?([eE][-+]?9+)?|true|false|null|NaN|-?Infinity)$"
_IS_BARE = bytes(byte not in b'{}[]:," \t\r\n' for byte in range(256))


class Objects(NamedTuple):
    """The outermost objects of a block. The last may lack its end."""

    starts: Rows
    ends: Rows


def _quotes(content: bytes) -> Mask:
    """The quotes that open and close strings."""
    if b"\\" in content:
        content = content.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    return np.equal(np.frombuffer(content, np.uint8), ord('"'))


def _in_strings(content: bytes) -> Mask:
    lengths = np.diff(np.flatnonzero(_quotes(content)), prepend=0, append=len(content))
    return np.repeat((np.arange(len(lengths)) & 1).astype(bool), lengths)


def find_objects(content: bytes) -> Objects:
    data = np.frombuffer(content, np.uint8)
    braces = np.flatnonzero((data == ord("{")) | (data == ord("}")))
    braces = braces[np.searchsorted(np.flatnonzero(_quotes(content)), braces) & 1 == 0]
    opening = data[braces] == ord("{")
    depth = np.cumsum(np.where(opening, 1, -1))
    if (depth < 0).any():
        balanced = int(np.argmax(depth < 0))
        braces, opening, depth = braces[:balanced], opening[:balanced], depth[:balanced]
    return Objects(braces[opening & (depth == 1)], braces[depth == 0] + 1)


def between(objects: Objects) -> Rows:
    """The positions outside the complete objects, up to the end of the last."""
    gap_starts = np.concatenate(([0], objects.ends))[: len(objects.ends)]
    widths = objects.starts[: len(objects.ends)] - gap_starts
    return arrays.ranges(gap_starts, widths)


def one_per_line(content: bytes, objects: Objects, gaps: Rows) -> bytes:
    """The complete objects, each on a line of its own."""
    data = np.frombuffer(content, np.uint8)[: objects.ends[-1]].copy()
    data[gaps] = ord(" ")
    data[(data == ord("\n")) | (data == ord("\r"))] = ord(" ")
    later = objects.starts[1 : len(objects.ends)]
    if (later == objects.ends[:-1]).any():
        return np.insert(data, later, ord("\n"))[objects.starts[0] :].tobytes()
    data[later - 1] = ord("\n")
    return data[objects.starts[0] :].tobytes()


def with_scalars_quoted(content: bytes) -> bytes | None:
    """Numbers and booleans as strings, so that a field may mix them. None if one is malformed."""
    data: Bytes = np.frombuffer(content, np.uint8)
    bare = np.frombuffer(content.translate(_IS_BARE), bool) & ~_in_strings(content)
    edges = np.flatnonzero(np.diff(bare, prepend=False, append=False))
    starts, ends = edges[::2], edges[1::2]
    offsets = arrays.offsets_of(ends - starts)
    shapes = arrays.from_buffers(offsets, shape_of(data[bare].tobytes())).unique()
    if not arrays.values_of(compute().match_substring_regex(shapes, _SCALAR)).all():
        return None
    first = data[starts]
    if len(not_numbers := starts[first == ord("N")]):
        data = data.copy()
        data[not_numbers[:, np.newaxis] + np.arange(3)] = ord(" ")
        # What is left of NaN is the empty string, which is missing.
        edges[1::2] = np.where(first == ord("N"), starts, ends)
    return np.insert(data, edges[np.repeat(first != ord("n"), 2)], ord('"')).tobytes()
