"""Rows by subject. A subject is known by a 64-bit hash, since merging millions of names is slow."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.counting.id_samples import hashes_of_ids
from evaldsl.counting.numbering import renumbered
from evaldsl.counting.reduction import Batch, Reduction
from evaldsl.counting.row_values import TRUE
from evaldsl.counting.runs import Runs, merged_runs, runs_of
from evaldsl.data import arrays
from evaldsl.data.source import Form
from evaldsl.ir import queries
from evaldsl.ir.queries import Query

Array = NDArray[Any]

_BLOCK = 1 << 16
_GLANCE = 2048  # lines, which tell whether a frame's subjects repeat enough to be added up at once


class SubjectRuns(NamedTuple):
    """One run for each key. An entry has a subject, a number of rows, and the reducer's numbers.

    A subject may have several entries in one run.
    """

    runs: Runs
    hashes: Array | None  # of each subject, once the entries have numbers in place of hashes
    has_nameless: bool  # each such line is a subject of its own


class Subjecting(Reduction[SubjectRuns]):
    reducer: queries.PerSubject
    keeps_rows = True

    def forms(self) -> Iterable[tuple[int, Form]]:
        return ((column, "text") for column in self.reducer.ids)

    def partial(self, job: Query, batch: Batch) -> SubjectRuns:
        values, reducer = batch.values, self.reducer
        lines = np.flatnonzero(values.truth(job.where) == TRUE)
        hashes, nameless = np.zeros(len(lines), np.uint64), lines[:0]
        if reducer.ids:
            hashes, named = hashes_of_ids([batch.frame.ids(column) for column in reducer.ids])
            hashes, nameless = hashes[lines], np.flatnonzero(~named[lines])
            hashes[nameless] = batch.places(lines[nameless])
        rows = values.numbers(job.times)[lines] if job.times else np.ones(len(lines), np.uint8)
        numbers = [values.numbers(each)[lines] for each in reducer.numbers]
        cells = renumbered([values.key(key) for key in job.keys], lines, len(lines))
        if reducer.adds_up:
            with np.errstate(all="ignore"):
                numbers = [np.multiply(each, rows, dtype=float) for each in numbers]
        if reducer.adds_up and 2 * len(np.unique(hashes[:_GLANCE])) < _GLANCE:
            subjects, hashes = _numbered(hashes)
            runs = _added_up(runs_of(cells, [subjects, rows, *numbers]), len(hashes))
            runs = runs._replace(columns=(hashes[runs.columns[0]], *runs.columns[1:]))
        else:
            runs = runs_of(cells, [hashes, rows, *numbers])
        return SubjectRuns(runs, None, bool(len(nameless)))

    def merge(self, parts: list[SubjectRuns]) -> SubjectRuns:
        has_nameless, pieces = any(part.has_nameless for part in parts), [p.runs for p in parts]
        parts.clear()
        runs = merged_runs(pieces)
        subjects, hashes = _numbered(runs.columns[0])
        runs = runs._replace(columns=(subjects, *runs.columns[1:]))
        if self.reducer.adds_up:
            runs = _added_up(runs, len(hashes))
        return SubjectRuns(runs, hashes, has_nameless)


def _numbered(hashes: Array) -> tuple[Array, Array]:
    """The place of each among the distinct ones, and those."""
    if not len(hashes):
        return np.empty(0, np.int32), hashes
    coded = arrays.from_numpy(hashes).dictionary_encode()
    return arrays.values_of(coded.indices), arrays.values_of(coded.dictionary)


def _sums(places: Array, numbers: Array, space: int) -> Array:
    """As `bincount`, which would first copy both arrays to 64 bits."""
    sums = np.zeros(space)
    with np.errstate(all="ignore"):
        for start in range(0, len(places), _BLOCK):
            some = slice(start, start + _BLOCK)
            np.add.at(sums, places[some], numbers[some].astype(float))
    return sums


def _added_up(runs: Runs, subjects: int) -> Runs:
    """With one entry for each subject of a run, where that is sure to make fewer."""
    own, *columns = runs.columns
    if runs.size * subjects >= len(own):
        return runs
    firsts = (np.arange(runs.size) * subjects).astype(np.int32 if len(own) < 2**31 else np.int64)
    places = np.repeat(firsts, runs.cells.rows) + own
    is_used = np.zeros(runs.size * subjects, bool)
    is_used[places] = True
    used = np.flatnonzero(is_used)
    sums = [_sums(places, column, len(is_used))[used] for column in columns]
    if columns[0].dtype.kind == "u":  # counted lines, of which most subjects have few
        sums[0] = sums[0].astype(np.min_scalar_type(int(sums[0].max())))
    cells = runs.cells._replace(rows=np.bincount(used // subjects))
    return Runs(cells, ((used % subjects).astype(np.int32), *sums))
