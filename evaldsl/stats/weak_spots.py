"""Find the slices in which a model makes significantly more errors than elsewhere."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.stats.features import Feature, Test
from evaldsl.stats.fisher import fisher_p, log_table_chance
from evaldsl.stats.holm import holm_adjusted
from evaldsl.stats.overlap import Suspect, distinct_suspects, packed
from evaldsl.stats.slices import Counts, Slices, fewest_rows, joint_counts, slices_of

ALPHA = 0.05
MOST_SPOTS = 10
_FEWEST_COLUMNS_IN_PAIRS, _MOST_COLUMNS_IN_PAIRS = 20, 30
_ROW_VISITS_FOR_PAIRS = 3 * 10**8
_SHORTLIST_PER_TABLE = 50
_SHORTLIST = 2000


class WeakSpot(NamedTuple):
    """`excess` is the errors beyond the whole file's rate; `p_value` is Holm-adjusted."""

    tests: tuple[Test, ...]
    rows: int
    errors: int
    rest_rows: int
    rest_errors: int
    excess: float
    p_value: float


def weak_spots(
    features: Sequence[Feature],
    wrong: NDArray[np.bool_],
    alpha: float = ALPHA,
    most_paired: int = _MOST_COLUMNS_IN_PAIRS,
) -> tuple[list[WeakSpot], int]:
    """Up to ten spots, those with the most excess errors first, and how many slices were tried."""
    search = _Search(features, np.asarray(wrong, dtype=bool), alpha, most_paired)
    return sorted(search.spots(), key=lambda spot: -spot.excess), search.tried


class _Table(NamedTuple):
    """The slices of one column, or of two: an axis for each, and an entry for each test."""

    columns: tuple[int, ...]
    rows: Counts
    errors: Counts


class _Candidate(NamedTuple):
    # The log chance of its counts: it orders slices whose p-values all round to 0.
    log_chance: float
    columns: tuple[int, ...]
    tests: tuple[int, ...]
    rows: int
    errors: int


class _Hopeful(NamedTuple):
    """The slices of a table that may be significant. Each has a row in `tests`."""

    columns: tuple[int, ...]
    tests: Counts
    rows: Counts
    errors: Counts
    log_chance: NDArray[np.float64]

    def only(self, kept: NDArray[np.bool_]) -> "_Hopeful":
        _, tests, rows, errors, log_chance = self
        return _Hopeful(self.columns, tests[kept], rows[kept], errors[kept], log_chance[kept])

    def strongest(self) -> Iterator[_Candidate]:
        for i in np.argsort(self.log_chance, kind="stable")[:_SHORTLIST_PER_TABLE]:
            tests, rows, errors = self.tests[i].tolist(), int(self.rows[i]), int(self.errors[i])
            yield _Candidate(self.log_chance[i], self.columns, tuple(tests), rows, errors)


class _Search:
    def __init__(
        self, features: Sequence[Feature], wrong: NDArray[np.bool_], alpha: float, most_paired: int
    ) -> None:
        self._wrong, self._alpha = wrong, alpha
        self._rows, self._errors = len(wrong), int(np.count_nonzero(wrong))
        self._columns = [found for found in map(slices_of, features) if found is not None]
        self._singles = [
            _Table((index,), column.counts(), column.within(wrong).counts())
            for index, column in enumerate(self._columns)
        ]
        paired = self._columns_to_pair(most_paired)
        self._tables = [*self._singles, *self._pair_tables(paired)]
        self.tried = sum(int(self._is_tried(table).sum()) for table in self._tables)
        # Columns are picked for pairing by their errors, so the pairs passed over count as tests.
        passed_over = _pair_count(self._columns) - _pair_count([self._columns[i] for i in paired])
        self._tests = self.tried + passed_over

    def spots(self) -> list[WeakSpot]:
        hopeful = [found for table in self._tables if len((found := self._hopeful(table)).rows)]
        # Parents that are not significant themselves must not silence a pair that is.
        return [*self._among(map(self._improving, hopeful))] or [*self._among(hopeful)]

    def _among(self, tables: Iterable[_Hopeful]) -> Iterator[WeakSpot]:
        shortlist = sorted(found for table in tables for found in table.strongest())
        del shortlist[_SHORTLIST:]
        if not shortlist:
            return
        rows, errors = [each.rows for each in shortlist], [each.errors for each in shortlist]
        p_values = holm_adjusted(fisher_p(errors, rows, self._errors, self._rows), self._tests)
        significant = np.flatnonzero(p_values <= self._alpha)
        suspects = (self._suspect(int(index), shortlist[index]) for index in significant)
        for kept in distinct_suspects(suspects, self._wrong, self._alpha / self._tests, MOST_SPOTS):
            yield self._spot(shortlist[kept.key], float(p_values[kept.key]))

    def _is_tried(self, table: _Table) -> NDArray[np.bool_]:
        return (table.rows >= fewest_rows(self._rows)) & (table.rows < self._rows)

    def _columns_to_pair(self, most_paired: int) -> list[int]:
        """All columns, or where there are too many, those with the weakest slices of their own."""
        affordable = math.isqrt(2 * _ROW_VISITS_FOR_PAIRS // max(self._rows, 1))
        most = min(max(affordable, _FEWEST_COLUMNS_IN_PAIRS), most_paired)
        rate = self._errors / max(self._rows, 1)

        def weakness(index: int) -> float:
            _, rows, errors = self._singles[index]
            return float(((errors - rate * rows) / np.sqrt(rows * (self._rows - rows) + 1.0)).max())

        return sorted(sorted(range(len(self._columns)), key=weakness, reverse=True)[:most])

    def _pair_tables(self, paired: Sequence[int]) -> Iterator[_Table]:
        every = {index: self._columns[index].for_pairs() for index in paired}
        erring = {index: column.within(self._wrong) for index, column in every.items()}
        for a, b in combinations(paired, 2):
            yield _Table(
                (a, b), joint_counts(every[a], every[b]), joint_counts(erring[a], erring[b])
            )

    def _hopeful(self, table: _Table) -> _Hopeful:
        """Leaving the table's other slices at p = 1 only makes Holm stricter."""
        worse = table.errors * self._rows > table.rows * self._errors
        tests = np.array(np.nonzero(self._is_tried(table) & worse))
        rows, errors = table.rows[tuple(tests)], table.errors[tuple(tests)]
        log_chance = _log_chance(errors, rows, self._errors, self._rows)
        # A table's own chance is less than its p-value, and much quicker to find.
        limit = math.log(self._alpha / max(self._tests - _SHORTLIST, 1))
        return _Hopeful(table.columns, tests.T, rows, errors, log_chance).only(log_chance <= limit)

    def _improving(self, found: _Hopeful) -> _Hopeful:
        """Of pairs, those that say more than each of their parents."""
        level = self._alpha / sum(len(column.tests) for column in self._columns)
        for side in (0, 1) if found.columns[1:] else ():
            parent, own = self._singles[found.columns[side]], found.tests[:, side]
            errors, rows = parent.errors[own], parent.rows[own]
            # The best of the other column's ways to split a parent gains this much by luck.
            luck = math.log(len(self._columns[found.columns[1 - side]].tests))
            kept = found.log_chance < _log_chance(errors, rows, self._errors, self._rows) - luck
            # A weaker pair may be a fault inside a fault, if it beats the rest of its parent.
            inside = np.array([found.errors, found.rows, errors, rows])
            rest = np.flatnonzero(~kept & (_log_chance(*inside) <= math.log(level)))
            kept[rest] = fisher_p(*inside[:, rest]) <= level
            found = found.only(kept)
        return found

    def _suspect(self, key: int, candidate: _Candidate) -> Suspect:
        parts = zip(candidate.columns, candidate.tests, strict=True)
        masks = [packed(self._columns[column].rows_of(test)) for column, test in parts]
        return Suspect(key, candidate.columns, masks[0] & masks[-1])

    def _spot(self, candidate: _Candidate, p_value: float) -> WeakSpot:
        parts = zip(candidate.columns, candidate.tests, strict=True)
        return WeakSpot(
            tests=tuple(self._columns[column].tests[test] for column, test in parts),
            rows=candidate.rows,
            errors=candidate.errors,
            rest_rows=self._rows - candidate.rows,
            rest_errors=self._errors - candidate.errors,
            excess=candidate.errors - candidate.rows * self._errors / self._rows,
            p_value=p_value,
        )


def _pair_count(columns: Sequence[Slices]) -> int:
    sizes = [column.paired for column in columns]
    return (sum(sizes) ** 2 - sum(size**2 for size in sizes)) // 2


def _log_chance(
    errors: Counts, rows: Counts, all_errors: Counts | int, all_rows: Counts | int
) -> NDArray[np.float64]:
    wrong, right = errors.astype(np.float64), (rows - errors).astype(np.float64)
    return log_table_chance(wrong, right, all_errors - wrong, all_rows - all_errors - right)
