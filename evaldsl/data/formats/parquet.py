"""Parquet, a row group or a few small ones at a time."""

import base64
import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, compress, pairwise
from typing import Any, NamedTuple

import pyarrow as pa

# `pyarrow.parquet` exports this very class, but loads every file system first. Those 20 ms are a
# twentieth of a run on 10 million rows.
from pyarrow._parquet import ParquetReader

from evaldsl.base.diagnostics import Diagnostic
from evaldsl.data import arrays, problems
from evaldsl.data.arrays import Array
from evaldsl.data.cells.conventions import NO_MARKS
from evaldsl.data.cells.logical_types import meant, meant_type
from evaldsl.data.formats import footers
from evaldsl.data.formats.part import ReadContext, column_names
from evaldsl.data.formats.structs import descend, leaves
from evaldsl.data.frame import Batch, Deferred
from evaldsl.data.source import Wanted
from evaldsl.data.storage import Location
from evaldsl.messages import listing, msg

_MARK = b"PAR1"
_FRAME_BYTES = 32 << 20
_BUFFER_BYTES = 1 << 18
_DICTIONARY_BYTES = _PAGE_BYTES = 1 << 20


class _Groups(NamedTuple):
    numbers: range
    first_row: int
    rows: int


class Parquet:
    description = "Parquet"
    notes: Sequence[Diagnostic] = ()
    sparse = False
    local_because = None
    marks = NO_MARKS

    def __init__(self, name: str, location: Location, context: ReadContext) -> None:
        self.name = name
        self._location = location
        self._frame_rows = context.frame_rows
        self._patches: dict[int, bytes] = {}
        wide: Collection[str] = ()
        with self._damage_reported():
            try:
                reader = self._reader(None, [])
            except pa.ArrowNotImplementedError:
                wide = self._narrow_integers()
                reader = self._reader(None, [])
            self._metadata = reader.metadata
            found = list(leaves(reader.schema_arrow))
            self._check_alone()
        # The file numbers the columns of plain values, and a list or map may take several.
        stored = pairwise(accumulate((_plain_columns(leaf.type) for leaf in found), initial=0))
        kept = [leaf.name not in wide for leaf in found]
        self._stored = [range(*ends) for ends in compress(stored, kept)]
        self._leaves = list(compress(found, kept))
        self.columns = column_names(name, (leaf.name for leaf in self._leaves))
        if not all(kept):
            self.notes = [_left_out(name, wide)]

    def __getstate__(self) -> dict[str, Any]:
        """The footer describes every row group, too much to send along with each of them."""
        return self.__dict__ | {"_metadata": None}

    def _narrow_integers(self) -> Collection[str]:
        """Arrow's schema is in the footer as base64 text, which begins with four bytes of 255."""
        from evaldsl.data.formats.arrow_metadata import narrowed

        with self._location.open() as file:
            place = footers.footer_of(file, _MARK)
            footer = file.read_at(len(place), place.start)
        if found := re.search(
            rb"(?s)ARROW:schema.{1,6}?(/////(?:[\w+/]{3})(?:[\w+/=]{4})+)", footer
        ):
            message = base64.b64decode(found[1])
            schema, wide = narrowed(message[8:], is_footer=False)
            # The last letters may be no part of the text, and stay as they are.
            patch = base64.b64encode(message[:8] + schema).rstrip(b"=")[:-4]
            self._patches[place.start + found.start(1)] = patch
            return wide
        return ()

    def _check_alone(self) -> None:
        if not self._metadata.num_row_groups:
            return
        last = self._metadata.row_group(self._metadata.num_row_groups - 1)
        if last.num_columns:
            chunk = last.column(last.num_columns - 1)
            end = (
                chunk.dictionary_page_offset or chunk.data_page_offset
            ) + chunk.total_compressed_size
            with self._location.open() as file:
                unlisted = footers.footer_of(file, _MARK).start - end
                footers.check_alone(self.name, file, unlisted, 2 * _MARK + b"\x15")

    def has_rows(self) -> bool:
        return any(self.pieces())

    def pieces(self) -> Iterator[tuple[_Groups, float]]:
        metadata = self._metadata
        first = done = rows = 0
        for number in range(metadata.num_row_groups):
            rows += metadata.row_group(number).num_rows
            # Joining row groups hashes their dictionaries again, so it is only for small ones.
            if rows and (4 * rows >= self._frame_rows or number == metadata.num_row_groups - 1):
                share = (done + rows) / max(metadata.num_rows, 1)
                yield _Groups(range(first, number + 1), done, rows), share
                first, done, rows = number + 1, done + rows, 0
        if done != metadata.num_rows:
            raise problems.damaged(self.name, "Parquet", msg("its row counts disagree"))

    def read(self, piece: _Groups, wanted: Wanted) -> Iterator[Batch]:
        with self._damage_reported():
            if self._metadata is None:
                self._metadata = self._reader(None, []).metadata
            groups = [self._metadata.row_group(number) for number in piece.numbers]
            coded = [self._stored[at].start for at in wanted if self._is_coded(groups, at)]
            compact = {at: self._is_compact(groups, at) for at in wanted}
            readers = {
                is_compact: self._reader(self._metadata, coded, buffered=not is_compact)
                for is_compact in set(compact.values())
            }
        # Frames are the same whatever is wanted, so that sums are added up in one order.
        fitting = _FRAME_BYTES * piece.rows // max(sum(g.total_byte_size for g in groups), 1)
        # Decoding is so quick that the fixed cost of a frame shows, so these are longer.
        size = max(1, min(2 * self._frame_rows, fitting))
        # The file's first frame is small, because it is also read alone, as a sample.
        first = size if piece.first_row else max(size // 16, 1)
        frames = list(pairwise([0, *range(first, piece.rows, size), piece.rows]))
        cursors = {}
        for at in wanted:
            in_batches = partial(self._arrays, readers[compact[at]], piece, at)
            if size < piece.rows and _fits_a_page(self._leaves[at].type, piece.rows):
                whole = partial(in_batches, piece.rows, piece.rows)
                cursors[at] = _Cursor(partial(_read_ahead, whole, frames))
            else:
                cursors[at] = _Cursor(partial(in_batches, first, size))
        for start, end in frames:
            rows = end - start
            columns = {
                at: Deferred(
                    meant_type(self._leaves[at].type, self._leaves[at].special),
                    partial(cursor.take, start, rows),
                )
                if wanted[at] == {"search"}
                else cursor.take(start, rows)
                for at, cursor in cursors.items()
            }
            yield Batch(rows, columns)

    def lines(self, piece: _Groups, rows: Sequence[int]) -> list[int]:
        return [piece.first_row + row + 1 for row in rows]

    def _is_coded(self, groups: Sequence[Any], column: int) -> bool:
        """Whether to keep the file's dictionary. Ids overflow it, and then it grows with them."""
        if not arrays.is_text(self._leaves[column].type):
            return False
        chunks = [group.column(self._stored[column].start) for group in groups]
        # Arrow cannot make a dictionary of delta-encoded text.
        if any("DELTA" in encoding for chunk in chunks for encoding in chunk.encodings):
            return False
        rows = sum(group.num_rows for group in groups)
        if sum(chunk.total_uncompressed_size for chunk in chunks) < 4 * rows + _DICTIONARY_BYTES:
            return True
        # A few long texts, repeated, would fill the memory if each row got its own copy.
        return all(
            chunk.has_dictionary_page
            and chunk.dictionary_page_offset + chunk.total_compressed_size - chunk.data_page_offset
            < chunk.num_values // 4
            for chunk in chunks
        )

    def _is_compact(self, groups: Sequence[Any], column: int) -> bool:
        """Whether it takes at most a byte for each row, as classes do. It is then read whole.

        For each page under 16 KB, Arrow's buffer grows and is copied, which takes quadratic time.
        """
        return all(
            group.column(at).total_compressed_size <= group.num_rows
            for group in groups
            for at in self._stored[column]
        )

    def _arrays(
        self, reader: Any, piece: _Groups, column: int, first: int, size: int
    ) -> Iterator[Array]:
        stored, leaf = list(self._stored[column]), self._leaves[column]
        with self._damage_reported():
            for batch in reader.iter_batches(first, list(piece.numbers), stored, use_threads=False):
                array = descend(batch.column(0), [0] * (len(leaf.route) - 1))
                _validate(array)
                if _longest_cell(array) > problems.MOST_ROW_BYTES:
                    raise problems.cell_too_long(self.name, self.columns[column])
                yield meant(array, leaf.special)
                reader.set_batch_size(size)
            raise ValueError(msg("column {column} has too few rows", column=self.columns[column]))

    def _reader(self, metadata: Any, coded: list[int], buffered: bool = True) -> Any:
        """It closes its file when the last frame that may still need it is gone."""
        reader, file = ParquetReader(arrays.LEAN_POOL), self._location.open()
        if self._patches:
            from evaldsl.data.formats.arrow_metadata import patched

            file = patched(file, self._patches)
        reader.open(
            file,
            metadata=metadata,
            read_dictionary=coded,
            buffer_size=_BUFFER_BYTES if buffered else 0,
            pre_buffer=False,
            coerce_int96_timestamp_unit="us",
            page_checksum_verification=True,
        )
        return reader

    @contextmanager
    def _damage_reported(self) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, PermissionError) as cause:
            raise problems.unreadable(self.name, cause) from None
        except (pa.ArrowException, OSError, ValueError) as cause:
            raise footers.refusal(self.name, "Parquet", cause) from None


class _Cursor:
    """Rows of one column, read no further than someone asks."""

    def __init__(self, begin: "partial[Iterator[Array]]") -> None:
        self._begin = begin
        self._arrays = begin()
        self._start = 0
        self._held: Array = ()

    def take(self, start: int, rows: int) -> Array:
        if start < self._start:
            self._arrays, self._start, self._held = self._begin(), 0, ()
        while self._start + len(self._held) <= start:
            self._start += len(self._held)
            self._held = next(self._arrays)
        held, self._start = [self._held.slice(start - self._start)], start
        while sum(map(len, held)) < rows:
            held.append(next(self._arrays))
        self._held = held[0] if len(held) == 1 else pa.concat_arrays(held)
        return self._held.slice(0, rows)


def _fits_a_page(kind: Any, rows: int) -> bool:
    return bool(pa.types.is_floating(kind) and rows * kind.byte_width <= _PAGE_BYTES)


def _read_ahead(
    whole: "partial[Iterator[Array]]", frames: Sequence[tuple[int, int]]
) -> Iterator[Array]:
    """An open column holds its page several times over, and a wide file has thousands.

    NumPy holds each frame's floats, so that what a scan keeps can take their place.
    """
    floats = _Cursor(whole).take(0, frames[-1][1])
    values, nulls = arrays.values_of(floats), arrays.nulls_of(floats) if floats.null_count else None
    ahead = deque(values[start:end].copy() for start, end in frames)
    del floats, values
    for start, end in frames:
        yield arrays.from_numpy(ahead.popleft(), None if nulls is None else nulls[start:end])


def _left_out(file: str, columns: Collection[str]) -> Diagnostic:
    """Parquet has no such type, so nothing says in which order their bytes are."""
    cause = msg(
        "integers of 128 bits are unsupported in Parquet, so {file} is read without {columns}",
        file=file,
        columns=listing(f"`{column}`" for column in columns),
    )
    fix = msg("to use such a column, save it as text or with 64 bits")
    return problems.remark("unsupported-column", cause, fix, file)


def _validate(array: Array) -> None:
    """Arrow trusts the file's text to be UTF-8, and its codes to be in the dictionary."""
    if not isinstance(array, pa.DictionaryArray):
        array.validate(full=arrays.is_text(array.type))
        return
    array.dictionary.validate(full=True)
    codes = arrays.values_of(array.indices)
    if codes.view(f"u{codes.itemsize}").max(initial=0) >= len(array.dictionary):
        array.validate(full=True)


def _longest_cell(array: Array) -> int:
    texts = array.dictionary if isinstance(array, pa.DictionaryArray) else array
    if not arrays.is_text(texts.type) or texts.get_total_buffer_size() <= problems.MOST_ROW_BYTES:
        return 0
    return int(arrays.text_sizes(texts).max(initial=0))


def _plain_columns(kind: Any) -> int:
    kind = getattr(kind, "storage_type", kind)
    return sum(_plain_columns(kind.field(at).type) for at in range(kind.num_fields)) or 1
