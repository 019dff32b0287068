"""Whole columns of a source in memory, for the side of a join that is read out of order."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from evaldsl.base.parallel import Executor
from evaldsl.data.cells import lists
from evaldsl.data.cells.label_lists import joined, narrowed
from evaldsl.data.passes import over_partitions
from evaldsl.data.source import Evidence, MergedNumbers, Partition, Source, Wanted

_Question = tuple[int, str]


class Lookup:
    """Reads a column when it is first asked for, along with the others that a scan expects."""

    def __init__(self, source: Source, executor: Executor) -> None:
        self.source = source
        self._executor = executor
        self._expected: Wanted = {}
        self._columns: dict[_Question, tuple[Any, Evidence]] = {}
        self._found: dict[tuple[int, frozenset[str]], frozenset[str]] = {}
        self._lock = threading.Lock()

    def expect(self, wanted: Wanted) -> None:
        self._expected = wanted

    def column(self, column: int, form: str) -> tuple[Any, Evidence]:
        """Labels; lists; an Arrow array of text; or values, a mask of the bad rows and `as_names`.

        The last two may be None.
        """
        with self._lock:
            if (column, form) not in self._columns:
                # Text is large and is seldom looked at, so it is read only on demand.
                expected = [
                    (at, other)
                    for at, forms in self._expected.items()
                    for other in forms - {"search", "text"}
                    if (at, other) not in self._columns
                ]
                self._load(list({(column, form), *expected}))
            return self._columns[column, form]

    def search(self, column: int, keys: frozenset[str]) -> frozenset[str]:
        with self._lock:
            if (column, keys) not in self._found:
                columns = {
                    column,
                    *(at for at, forms in self._expected.items() if "search" in forms),
                }
                wanted: Wanted = dict.fromkeys(columns, frozenset({"search"}))
                found = self._scan(wanted, lambda f: {at: f.search(at, keys) for at in columns})
                for at in columns:
                    self._found[at, keys] = frozenset().union(*(frame[at] for frame in found))
            return self._found[column, keys]

    def _scan(self, wanted: Wanted, ask: Callable[[Any], Any]) -> list[Any]:
        read = self.source.reader(wanted)

        def answers(partition: Partition) -> list[Any]:
            return [ask(frame) for frame in read(partition)]

        return [a for found in over_partitions(self.source, answers, self._executor) for a in found]

    def _load(self, questions: Sequence[_Question]) -> None:
        wanted: dict[int, frozenset[Any]] = {}
        for column, form in questions:
            wanted[column] = wanted.get(column, frozenset()) | {"text" if form == "ids" else form}
        frames = self._scan(wanted, lambda frame: {q: _answer(frame, *q) for q in questions})
        for question in questions:
            pieces, evidence = zip(*(frame.pop(question) for frame in frames), strict=True)
            self._columns[question] = _whole(question[1], pieces), frozenset().union(*evidence)


def _answer(frame: Any, column: int, form: str) -> tuple[Any, Evidence]:
    before = frame.evidence()
    answer = getattr(frame, "all_text" if form == "text" else form)(column)
    return (narrowed(answer) if form == "labels" else answer), frame.evidence() - before


def _whole(form: str, pieces: Sequence[Any]) -> Any:
    if form == "labels":
        return narrowed(joined(pieces))
    if form == "lists":
        return lists.joined(pieces)
    if form in ("text", "ids"):
        return pa.concat_arrays([piece.cast(pa.large_string()) for piece in pieces])
    values = np.concatenate([piece.values for piece in pieces])
    as_names = None
    if any(isinstance(piece, MergedNumbers) for piece in pieces):
        as_names = np.concatenate([getattr(piece, "as_names", piece.values) for piece in pieces])
    if not any(len(piece.bad) for piece in pieces):
        return values, None, as_names
    bad, start = np.zeros(len(values), bool), 0
    for piece in pieces:
        bad[start + piece.bad] = True
        start += len(piece.values)
    return values, bad, as_names
