"""Between Arrow and NumPy through buffers, because `pa.array` and `to_numpy` import pandas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Array = Any  # pyarrow ships no types
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]
Bytes = NDArray[np.uint8]

NO_ROWS: Rows = np.empty(0, np.intp)
TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
# For the readers that grow their arrays bit by bit. jemalloc does so in place, and in less memory.
LEAN_POOL = pa.jemalloc_memory_pool() if "jemalloc" in pa.supported_memory_backends() else None


def compute() -> Any:
    """`pyarrow.compute`, whose import is too slow for runs that do not need it."""
    import pyarrow.compute

    return pyarrow.compute


def whole(column: Array) -> Array:
    """A chunked column as one array."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 0:
        return pa.nulls(0, column.type)
    return column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays(column.chunks)


def values_of(array: Array) -> NDArray[Any]:
    """A view of numbers or booleans. What it holds where the array is null is arbitrary."""
    kind = array.type
    if pa.types.is_boolean(kind):
        return _bits(array, 1)
    letter = "f" if pa.types.is_floating(kind) else "i"
    letter = "u" if pa.types.is_unsigned_integer(kind) else letter
    size = kind.bit_width // 8
    if not len(array):
        return np.empty(0, f"{letter}{size}")
    return np.frombuffer(array.buffers()[1], f"{letter}{size}", len(array), array.offset * size)


def nulls_of(array: Array) -> Mask:
    if array.null_count in (0, len(array)):
        return np.full(len(array), array.null_count > 0)
    return ~_bits(array, 0)


def _bits(array: Array, buffer: int) -> Mask:
    if not len(array):
        return np.empty(0, bool)
    first, skipped = divmod(array.offset, 8)
    packed = np.frombuffer(array.buffers()[buffer], np.uint8)[first:]
    return np.unpackbits(packed, count=skipped + len(array), bitorder="little")[skipped:].view(bool)


def _validity(nulls: Mask | None) -> Any:
    if nulls is None or not nulls.any():
        return None
    return pa.py_buffer(np.packbits(~nulls, bitorder="little"))


def from_numpy(values: NDArray[Any], nulls: Mask | None = None) -> Array:
    data = np.packbits(values, bitorder="little") if values.dtype == bool else values
    buffers = [_validity(nulls), pa.py_buffer(np.ascontiguousarray(data))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def take(array: Array, rows: NDArray[np.integer[Any]] | Sequence[int]) -> Array:
    return array.take(from_numpy(np.asarray(rows, np.intp)))


def is_text(kind: Any) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def text_buffers(texts: Array) -> tuple[NDArray[np.signedinteger[Any]], Bytes]:
    """Cell `i` is `data[offsets[i]:offsets[i + 1]]`, and `offsets` starts at 0."""
    if not len(texts):
        return np.zeros(1, np.int32), np.empty(0, np.uint8)
    _, ends, content = texts.buffers()
    size = 8 if texts.type in (pa.large_string(), pa.large_binary()) else 4
    offsets = np.frombuffer(ends, f"i{size}", len(texts) + 1, texts.offset * size)
    data = np.frombuffer(content or b"", np.uint8)[offsets[0] : offsets[-1]]
    return (offsets - offsets[0] if offsets[0] else offsets), data


def text_sizes(array: Array) -> NDArray[Any]:
    """In bytes."""
    return np.diff(text_buffers(array)[0])


def from_buffers(offsets: NDArray[Any], data: Bytes | bytes, nulls: Mask | None = None) -> Array:
    kind = pa.large_string() if offsets.itemsize == 8 else pa.string()
    buffers = [_validity(nulls), pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(kind, len(offsets) - 1, buffers)


def from_strings(cells: Sequence[str | None]) -> Array:
    encoded = [cell.encode(errors="replace") if cell else b"" for cell in cells]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return from_buffers(offsets, b"".join(encoded))


def to_strings(texts: Array) -> list[str]:
    """The cells of a text array that has no nulls."""
    offsets, data = text_buffers(texts)
    if len(texts) < 200 or not data.all():
        return list(texts.to_pylist())
    return np.insert(data, offsets[1:-1], 0).tobytes().decode().split("\0")


def repeated(text: str | None, rows: int) -> Array:
    codes = from_numpy(np.zeros(rows, np.int8))
    return pa.DictionaryArray.from_arrays(codes, from_strings([text]), safe=False)


def ranges(starts: Rows, lengths: Rows) -> Rows:
    """`range(start, start + length)` for each pair, one after another."""
    indices: Rows = np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
    indices += np.arange(len(indices))
    return indices


def offsets_of(lengths: Rows) -> Rows:
    """Where runs of these lengths start when they lie end to end, and then where they end."""
    return np.concatenate(([0], np.cumsum(lengths)))


def run_of(offsets: Rows | Sequence[int], items: Rows | Sequence[int]) -> Rows:
    """The run that holds each item."""
    return np.searchsorted(offsets, items, "right") - 1


def byte_set(members: bytes) -> Mask:
    """A table that says of each byte whether it is among `members`."""
    table = np.zeros(256, bool)
    table[list(members)] = True
    return table


def is_utf8(content: bytes) -> bool:
    """Several times faster than decoding, and other threads run meanwhile."""
    try:
        from_buffers(np.array([0, len(content)], np.int64), content).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
