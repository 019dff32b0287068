"""The SHA-256 of a table in memory, by its names and cells.

It is the same in any library, chunking or width of integers, since a table that is loaded a year
later has other ones. Records hold these hashes, so what is fed here must never change.
"""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evaldsl.data import arrays
from evaldsl.data.arrays import Array
from evaldsl.data.formats.memory import columns_in

_IS = pa.types


def table_digest(table: object) -> str:
    """Raises `DataError` for what is no table."""
    digest = hashlib.sha256()
    for name, column in columns_in(table)[1]:
        for piece in (name.encode(errors="surrogatepass"), *_pieces(column)):
            # With its length first, no piece can pass for the end of another.
            digest.update(memoryview(piece).nbytes.to_bytes(8, "little"))
            digest.update(piece)
    return digest.hexdigest()


def _pieces(column: Array) -> Iterator[Any]:
    """Where the cells are missing, and then the others."""
    cells = _plain(column)
    missing = pc.is_null(cells, nan_is_null=True)
    if _IS.is_large_string(cells.type):  # an empty text is judged as missing too
        missing = pc.or_kleene(missing, pc.equal(cells, ""))
    yield np.packbits(arrays.values_of(missing))
    yield len(cells).to_bytes(8, "little")
    cells = cells.filter(pc.invert(missing))
    kind = cells.type
    if not len(cells):
        return
    if _IS.is_floating(kind):
        # A float32's 0.7 is judged as 0.7, and the float64 that it widens to is not.
        yield b"float%d" % kind.bit_width
        yield arrays.values_of(cells.cast(pa.float64())).astype("<f8")
    elif _IS.is_struct(kind):
        yield b"fields%d" % kind.num_fields
        for field, values in zip(kind, cells.flatten(), strict=True):
            yield field.name.encode()
            yield from _pieces(values)
    elif _IS.is_nested(kind) and not _IS.is_union(kind):
        yield b"lists"
        yield arrays.values_of(pc.list_value_length(cells)).astype("<i8")
        yield from _pieces(cells.flatten())
    elif _IS.is_timestamp(kind) or _IS.is_duration(kind):
        per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[kind.unit]
        seconds, rest = np.divmod(arrays.values_of(cells.view(pa.int64())), per_second)
        yield f"time:{getattr(kind, 'tz', 'span')}".encode()
        yield seconds.astype("<i8")
        yield (rest * (10**9 // per_second)).astype("<i8")
    else:
        offsets, data = arrays.text_buffers(_as_text(cells))
        yield b"text"
        yield offsets.astype("<i8")
        yield data


def _plain(column: Array) -> Array:
    """In one piece, and without the encodings that only save memory."""
    kind = column.type
    if isinstance(kind, pa.BaseExtensionType):
        return _plain(arrays.whole(column).storage)
    if _IS.is_dictionary(kind):
        cells = arrays.whole(column)
        return _plain(cells.dictionary).take(cells.indices)
    if _IS.is_run_end_encoded(kind):
        return _plain(pc.run_end_decode(column))
    if _IS.is_map(kind):
        column = column.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
    elif "string" in str(kind) and not _IS.is_nested(kind):
        column = column.cast(pa.large_string())
    elif "binary" in str(kind) and not _IS.is_nested(kind):
        column = column.cast(pa.large_binary())
    return arrays.whole(column)


def _as_text(cells: Array) -> Array:
    """Integers and booleans too, which a list of Python objects gives as text."""
    if _IS.is_large_binary(cells.type):
        return cells.view(pa.large_string())
    try:
        return cells.cast(pa.large_string())
    except pa.ArrowNotImplementedError:
        return arrays.from_strings(list(map(str, cells.to_pylist())))
