"""Arrow IPC (Feather), as a file or as a stream such as Hugging Face datasets writes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import pyarrow as pa

from evaldsl.base.diagnostics import Diagnostic
from evaldsl.data.arrays import Array
from evaldsl.data.cells.conventions import NO_MARKS
from evaldsl.data.cells.logical_types import meant
from evaldsl.data.formats import footers
from evaldsl.data.formats.arrow_metadata import as_integers, end_of_batches, narrowed, patched
from evaldsl.data.formats.part import ReadContext, column_names
from evaldsl.data.formats.structs import descend, leaves
from evaldsl.data.frame import Batch
from evaldsl.data.source import Wanted
from evaldsl.data.storage import Location
from evaldsl.messages import msg

_MARK = b"ARROW1"
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


class _Batches(NamedTuple):
    numbers: range | None  # None for a stream, which can only be read from its start
    first_row: int


class ArrowFile:
    description = "Arrow"
    notes: Sequence[Diagnostic] = ()
    sparse = False
    local_because = None
    marks = NO_MARKS

    def __init__(self, name: str, location: Location, context: ReadContext) -> None:
        self.name = name
        self._location = location
        self._frame_rows = context.frame_rows
        self._patches: dict[int, bytes] = {}
        self._wide: dict[str, bool] = {}
        with self._opened() as file:
            if file.read_at(4, 0) == b"FEA1":
                raise footers.unsupported(name, "Arrow", msg("version 1 of Feather"))
            self._is_stream = file.read_at(6, 0) != _MARK
            # A stream that is cut off between batches would otherwise look whole.
            if self._is_stream and file.read_at(8, max(file.size() - 8, 0)) != _END_OF_STREAM:
                raise ValueError(msg("the mark that ends a stream is missing"))
            place = _first_message(file) if self._is_stream else footers.footer_of(file, _MARK)
            try:
                schema = self._reader(file, None).schema
            except pa.ArrowNotImplementedError:
                metadata = file.read_at(len(place), place.start)
                self._patches[place.start], self._wide = narrowed(metadata, not self._is_stream)
                schema = self._reader(file, None).schema
            if not self._is_stream:
                unlisted = place.start - end_of_batches(file.read_at(len(place), place.start))
                footers.check_alone(name, file, unlisted, 2 * _MARK + b"\0\0")
            self._leaves = list(leaves(schema))
        self.columns = column_names(name, (leaf.name for leaf in self._leaves))

    def has_rows(self) -> bool:
        return bool(self.columns) and any(batch.num_rows for batch in self._batches(None, [0]))

    def pieces(self) -> Iterator[tuple[_Batches, float]]:
        if self._is_stream:
            yield _Batches(None, 0), 1.0
            return
        with self._opened() as file:
            reader = self._reader(file, [0])
            first = done = rows = 0
            for end in range(1, reader.num_record_batches + 1):
                rows += reader.get_batch(end - 1).num_rows
                if 2 * rows >= self._frame_rows or end == reader.num_record_batches:
                    yield _Batches(range(first, end), done), end / reader.num_record_batches
                    first, done, rows = end, done + rows, 0

    def read(self, piece: _Batches, wanted: Wanted) -> Iterator[Batch]:
        routes = {at: self._leaves[at].route for at in wanted}
        fields = sorted({route[0] for route in routes.values()}) or [0]
        for batch in self._joined(self._batches(piece.numbers, fields)):
            for start in range(0, batch.num_rows, self._frame_rows):
                cut = batch.slice(start, self._frame_rows)
                columns = {
                    at: self._meant(descend(cut.column(fields.index(route[0])), route[1:]), at)
                    for at, route in routes.items()
                }
                yield Batch(cut.num_rows, columns)

    def _meant(self, array: Array, column: int) -> Array:
        leaf = self._leaves[column]
        if leaf.name in self._wide:
            return as_integers(array, self._wide[leaf.name])
        return meant(array, leaf.special)

    def lines(self, piece: _Batches, rows: Sequence[int]) -> list[int]:
        return [piece.first_row + row + 1 for row in rows]

    def _batches(self, numbers: range | None, fields: list[int]) -> Iterator[Any]:
        with self._opened() as file:
            batches = reader = self._reader(file, fields)
            if not self._is_stream:
                batches = map(reader.get_batch, numbers or range(reader.num_record_batches))
            for batch in batches:
                batch.validate(full=True)
                yield batch
            if self._is_stream and file.tell() < file.size():
                raise footers.joined_files(self.name)

    def _joined(self, batches: Iterator[Any]) -> Iterator[Any]:
        """Small batches as larger ones, since each frame has a fixed cost."""
        held: list[Any] = []
        rows = 0
        for batch in batches:
            held.append(batch)
            rows += batch.num_rows
            if 2 * rows >= self._frame_rows:
                yield from pa.Table.from_batches(held).combine_chunks().to_batches()
                held, rows = [], 0
        if held:
            yield from pa.Table.from_batches(held).combine_chunks().to_batches()

    def _reader(self, file: Any, fields: list[int] | None) -> Any:
        file.seek(0)
        options = pa.ipc.IpcReadOptions(use_threads=False, included_fields=fields)
        opener = pa.ipc.open_stream if self._is_stream else pa.ipc.open_file
        try:
            return opener(patched(file, self._patches) if self._patches else file, options=options)
        except TypeError as cause:  # once imported, pandas fails on its own categories of intervals
            raise pa.ArrowInvalid(str(cause)) from None

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        with self._location.open() as file:
            try:
                yield file
            except (pa.ArrowException, OSError, ValueError) as cause:
                raise footers.refusal(self.name, "Arrow", cause) from None


def _first_message(stream: Any) -> range:
    return range(8, 8 + int.from_bytes(stream.read_at(4, 4), "little"))
