"""Reads the columns that questions are likely to need in one pass, instead of one for each."""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from evaldsl.base.diagnostics import Error
from evaldsl.base.labels import LOOSELY
from evaldsl.base.parallel import Executor
from evaldsl.base.progress import reading
from evaldsl.binding.models import Model
from evaldsl.data.column_cache import ColumnCache
from evaldsl.data.source import Form, Frame, Partition, Source, Wanted
from evaldsl.ir import rows as ir

# Past these, columns are read when a question needs them.
_MOST_BYTES = 1 << 30
_MOST_COLUMNS = 64
_MOST_VALUES = 1_000


class _Contents(NamedTuple):
    """What a bare word could be found in."""

    words: dict[int, set[str]]  # every value of each column that has few
    wordless: set[int]  # columns with a number or a date in every cell


class _Piece(NamedTuple):
    contents: _Contents
    size: int
    progress: float


class Loadable(ColumnCache):
    """Once loaded, it also finds a bare word without going back to the file."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.was_tried = False
        self._contents: _Contents | None = None

    def reader(self, wanted: Wanted) -> Callable[[Partition], Iterator[Frame]]:
        read, contents = super().reader(wanted), self._contents
        if contents is None or not any("search" in forms for forms in wanted.values()):
            return read
        return lambda partition: (
            cast(Frame, _Searched(each, contents)) for each in read(partition)
        )

    def load(self, wanted: Wanted, executor: Executor) -> None:
        whole, size = _Contents({}, set(wanted)), 0
        task = partial(_take_in, super().reader(wanted), wanted)
        pieces: Any = executor.map(task, self.partitions())
        with closing(pieces), reading(self.name) as advance:
            for piece in pieces:
                size += piece.size
                if size > _MOST_BYTES * (piece.progress or 1):
                    return
                for column, words in piece.contents.words.items():
                    whole.words.setdefault(column, set()).update(words)
                whole.wordless.intersection_update(piece.contents.wordless)
                advance(piece.progress)
        self._contents = whole


class _Searched:
    def __init__(self, frame: Frame, contents: _Contents) -> None:
        self._frame, self._contents = frame, contents

    def __getattr__(self, name: str) -> Any:
        return getattr(self._frame, name)

    def search(self, column: int, keys: frozenset[str]) -> frozenset[str]:
        """For the whole file, which is all that a search is asked about."""
        if column in self._contents.words:
            return keys & self._contents.words[column]
        if column in self._contents.wordless and all(map(_is_no_number, keys)):
            return frozenset()
        return self._frame.search(column, keys)


def _is_no_number(key: str) -> bool:
    return key[:1].isalpha()


def _take_in(
    read: Callable[[Partition], Iterator[Frame]], wanted: Wanted, partition: Partition
) -> _Piece:
    contents, size = _Contents({}, set()), 0
    contents.wordless.update(column for column, forms in wanted.items() if forms != {"labels"})
    for frame in read(partition):
        for column, forms in wanted.items():
            if "labels" in forms:
                codes, values = frame.labels(column)
                used = (values[at] for at in np.bincount(codes).nonzero()[0].tolist())
                contents.words.setdefault(column, set()).update(
                    map(LOOSELY.key, filter(None, used))
                )
                size += codes.nbytes
            if forms != {"labels"}:
                cells = (frame.dates if "dates" in forms else frame.numbers)(column).values
                size += cells.nbytes
                if not np.isfinite(cells).all():
                    contents.wordless.discard(column)
    return _Piece(contents, size, partition.progress)


def load_columns(model: Model) -> None:
    """A fault in a column is left for the first question that needs it, since none may."""
    counter = model.schema.counter
    source = counter.source
    if isinstance(source, Loadable) and not source.was_tried:
        with suppress(Error):
            source.load(_worth_loading(model), counter.executor)
        source.was_tried = True


def _worth_loading(model: Model) -> Wanted:
    schema = model.schema
    ids = {at for file in schema.inputs.files for at in file.named_like("id")}
    columns = [at for at in range(len(schema.inputs.source.columns)) if at not in ids]
    columns = columns[:_MOST_COLUMNS]
    labels = [ir.AsLabel(ir.Column(at)) for at in columns]
    first = schema.counter.first_values(labels)
    wanted = {}
    for column, label, numeric, dated in zip(
        columns,
        labels,
        schema.seems_to_hold(columns),
        schema.seems_to_hold(columns, dates=True),
        strict=True,
    ):
        forms: set[Form] = {"numbers"} if numeric else {"dates"} if dated else set()
        if len(first.labels(label).values) <= _MOST_VALUES:
            forms.add("labels")
        if forms:
            wanted[column] = frozenset(forms)
    return wanted
