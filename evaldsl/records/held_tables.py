"""Tables in memory, kept as a check read them, so that a record is never of other cells."""

import zlib
from typing import Any

import pyarrow as pa

from evaldsl.data.formats.memory import Columns, KeptTable


class HeldTable(KeptTable):
    """Arrow shares the memory of NumPy and pandas, so an edit in place reaches what is kept.

    A checksum notices that, at a fifth of the cost of the hash that few reports ever need.
    """

    def convert(self) -> Columns:
        columns = super().convert()
        self._checksum = _checksum(columns)
        return columns

    @property
    def has_changed(self) -> bool:
        return _checksum(self.columns) != self._checksum


def _checksum(columns: Columns) -> int:
    """Arrow's stream has the cells of any type, and leaves out the rest of what was sliced."""
    sink = _Checksum()
    for _, cells in columns[1]:
        table = pa.table([cells], names=[""])
        with pa.ipc.new_stream(pa.PythonFile(sink, "w"), table.schema) as stream:
            stream.write_table(table)
    return sink.value


class _Checksum:
    closed, value = False, 0

    def write(self, data: Any) -> None:
        self.value = zlib.crc32(data, self.value)
