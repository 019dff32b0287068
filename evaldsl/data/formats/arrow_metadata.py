"""What pyarrow does not offer of Arrow's own metadata, which is in FlatBuffers.

Polars writes integers of 128 bits, and Arrow then refuses the whole file. They are laid out as
binary values of 16 bytes are, so the file is shown to Arrow with that type in their place.
"""

import io
import struct
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import pyarrow as pa

from evaldsl.data import arrays
from evaldsl.data.arrays import Array

# Numbers from Arrow's Schema.fbs.
_INT, _FIXED_SIZE_BINARY = 2, 15


class _Table(NamedTuple):
    data: bytearray
    start: int

    def number(self, at: int, kind: str = "<i") -> int:
        try:
            return int(struct.unpack_from(kind, self.data, at)[0])
        except struct.error as cause:
            raise ValueError(str(cause)) from None

    def place(self, slot: int) -> int | None:
        slots = self.start - self.number(self.start)
        known = 4 + 2 * slot < self.number(slots, "<H")
        offset = self.number(slots + 4 + 2 * slot, "<H") if known else 0
        return self.start + offset if offset else None

    def table(self, slot: int) -> "_Table":
        at = self.place(slot) or 0
        return _Table(self.data, at + self.number(at))

    def vector(self, slot: int, size: int = 4) -> range:
        """Where its elements are."""
        if self.place(slot) is None:
            return range(0)
        start = self.table(slot).start
        return range(start + 4, start + 4 + size * self.number(start), size)

    def tables(self, slot: int) -> Iterator["_Table"]:
        return (_Table(self.data, at + self.number(at, "<I")) for at in self.vector(slot))


def _root(data: bytearray) -> _Table:
    return _Table(data, int.from_bytes(data[:4], "little"))


def end_of_batches(footer: bytes) -> int:
    """Where the last batch that a file's footer lists ends, or 0."""
    root = _root(bytearray(footer))
    return max(
        (
            root.number(at, "<q") + root.number(at + 8) + root.number(at + 16, "<q")
            for slot in (2, 3)
            for at in root.vector(slot, 24)
        ),
        default=0,
    )


def narrowed(metadata: bytes, is_footer: bool) -> tuple[bytes, dict[str, bool]]:
    """A footer or a schema's message with no wide integers, and whether each of them is signed."""
    data, wide = bytearray(metadata), {}
    pending = [(field, "") for field in _root(data).table(1 if is_footer else 2).tables(1)]
    while pending:
        field, prefix = pending.pop()
        name = prefix + bytes(data[at] for at in field.vector(0, 1)).decode()
        pending += [(child, f"{name}.") for child in field.tables(5)]
        if (kind := field.place(2)) and field.number(kind, "<B") == _INT:
            width, sign = field.table(3).place(0), field.table(3).place(1)
            if width and field.number(width) == 128:
                wide[name] = bool(sign and data[sign])
                data[kind], data[width] = _FIXED_SIZE_BINARY, 16
    return bytes(data), wide


def as_integers(array: Array, signed: bool) -> Array:
    cells = array.to_pylist()
    return arrays.from_strings(
        [c and str(int.from_bytes(c, "little", signed=signed)) for c in cells]
    )


class _Patched(io.RawIOBase):
    def __init__(self, file: Any, patches: Mapping[int, bytes]) -> None:
        self._file, self._patches = file, patches

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._file.seek(offset, whence)
        return self.tell()

    def tell(self) -> int:
        return int(self._file.tell())

    def read(self, size: int = -1) -> bytes:
        at = self.tell()
        content = bytearray(self._file.read(size))
        for start, patch in self._patches.items():
            first, last = max(at, start), min(at + len(content), start + len(patch))
            if first < last:
                content[first - at : last - at] = patch[first - start : last - start]
        return bytes(content)


def patched(file: Any, patches: Mapping[int, bytes]) -> Any:
    """The open file, with other bytes at these positions."""
    return pa.PythonFile(_Patched(file, patches), "r")
