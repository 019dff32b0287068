"""The answer to a query by subject, as arrays: a million subjects never become Python objects."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.counting.numbering import spelled_out
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import PerSubject, Query
from evaldsl.metrics.inputs import Key

if TYPE_CHECKING:
    from evaldsl.counting.by_subject import SubjectRuns

Array = NDArray[Any]
Subject = tuple[int, ...]  # the columns that name one


class Entries(NamedTuple):
    """Each is some rows of one subject in one cell."""

    cells: Array  # places among the keys that were asked for
    subjects: Array  # places among `hashes`
    rows: Array
    numbers: tuple[Array, ...]
    hashes: Array  # of the subjects' names; some may have no entry

    def by_subject(self, numbers: Array | None) -> Array:
        return np.bincount(self.subjects, numbers, len(self.hashes))


def adding_up(query: Query, *numbers: ir.NumberExpr) -> Query:
    """For entries with the sums of these numbers."""
    return query.replace(reducer=PerSubject((), numbers, True))


def keeping(query: Query, *numbers: ir.NumberExpr) -> Query:
    """For one entry a line, with these numbers."""
    return query.replace(reducer=PerSubject((), numbers, False))


def by_subject(query: Query, subject: Subject) -> Query:
    return query.replace(reducer=query.reducer.replace(ids=subject))


def unless_pending(query: Query) -> list[Query]:
    """One that follows a threshold yet to be chosen is asked for later, at each tested one."""
    return [] if query.has(ir.Pending) else [query]


def entries_of(tallies: Tallies, query: Query, cells: Sequence[Key]) -> Entries:
    if (key := (Entries, query)) not in tallies.memory:
        whole = tallies.whole(query)
        tallies.memory[key] = whole, _runs_by_cell(tallies, query, whole)
    answer, runs = tallies.memory[key]
    found = [(at, run) for at, cell in enumerate(cells) for run in runs.get(cell, ())]
    found.sort(key=lambda each: each[1].start)
    subjects, rows, *numbers = (
        _taken(column, [run for _, run in found]) for column in answer.runs.columns
    )
    places = np.array([at for at, _ in found], np.min_scalar_type(len(cells)))
    of_cell, hashes = np.repeat(places, [run.stop - run.start for _, run in found]), answer.hashes
    if len(subjects) < len(hashes):  # one group of many
        used, subjects = np.unique(subjects, return_inverse=True)
        hashes = hashes[used]
    return Entries(of_cell, subjects, rows, tuple(numbers), hashes)


def _taken(column: Array, runs: Sequence[slice]) -> Array:
    if runs and all(one.stop == other.start for one, other in pairwise(runs)):
        return column[runs[0].start : runs[-1].stop]  # no copy, as where there are no groups
    return np.concatenate([column[:0], *(column[run] for run in runs)])


def _runs_by_cell(tallies: Tallies, query: Query, answer: "SubjectRuns") -> dict[Key, list[slice]]:
    """With the spellings of one class, or of one group, merged."""
    runs, respellings = answer.runs, list(map(tallies.schema.respelling, query.keys))
    found: dict[Key, list[slice]] = {}
    spans = map(slice, runs.starts.tolist(), runs.ends.tolist())
    for cell, span in zip(spelled_out(runs.keys, runs.size), spans, strict=True):
        pairs = zip(respellings, cell, strict=True)
        spelled = tuple(respell(value) if respell and value else value for respell, value in pairs)
        found.setdefault(spelled, []).append(span)
    return found
