"""Answers queries about one source, with as few scans as it can."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import reduce
from typing import Any

import numpy as np

from evaldsl.base.diagnostics import DataError, error
from evaldsl.base.parallel import Executor
from evaldsl.base.progress import reading
from evaldsl.counting.jobs import Dimensions, NotCovered, plan
from evaldsl.counting.presorting import presort
from evaldsl.counting.reducers import keyed_reduction_of, reduction_of
from evaldsl.counting.reduction import Keyed
from evaldsl.counting.row_values import TRUE, RowValues
from evaldsl.counting.runs import Runs
from evaldsl.counting.scan import Accumulator, Scanned, Task, run_jobs
from evaldsl.counting.vocabularies import Vocabularies
from evaldsl.counting.wanted import columns_read, wanted_by
from evaldsl.data.arrays import Mask
from evaldsl.data.source import Evidence, Frame, Partition, Place, Source, Wanted
from evaldsl.ir.queries import Keep, Pick, Query, Reducer
from evaldsl.ir.rows import Condition, LabelExpr, RowExpr
from evaldsl.messages import msg

_SEARCHED_JOBS = 32
_FEW_ROWS = 10_000  # a first frame of more may be followed by others of its partition


class UnplannedScan(ResourceWarning):
    """A query that planning missed. Users only wait longer, and the tests fail."""


class TooManyKeys(Exception):
    def __init__(self, query: Query) -> None:
        self.query = query


class _Table:
    """A job's result, from which queries are answered."""

    def __init__(self, job: Query, result: Keyed) -> None:
        self.job, self._result = job, result
        self.dimensions = Dimensions(job.keys)
        self._values = RowValues(result.size)
        numbers = job.reducer.numbers if type(job.reducer) is Keep else ()
        self._columns = {number: at for at, number in enumerate(numbers)}
        for dimension, key in zip(job.keys, result.keys, strict=True):
            self._values.know(dimension, key)

    def covers(self, query: Query) -> bool:
        if query.times != self.job.times or self._reduced(query.reducer) is None:
            return False
        try:
            for expr in (query.where, *query.keys):
                self.dimensions.expressed(expr)
        except NotCovered:
            return False
        return True

    def _reduced(self, reducer: Reducer) -> Keyed | None:
        """The result as that reducer would have made it."""
        result = self._result
        if type(reducer) is Keep and isinstance(result, Runs) and self._columns:
            if not all(each in self._columns for each in reducer.numbers):
                return None
            columns = (result.columns[self._columns[each]] for each in reducer.numbers)
            return result._replace(columns=tuple(columns))
        return result if reducer == self.job.reducer else None

    def _entries(self, query: Query) -> Mask:
        meets: Mask = self._values.truth(self.dimensions.expressed(query.where)) == TRUE
        return meets

    def presort(self, queries: Iterable[Query], threads: Executor) -> None:
        # Several columns have to stay aligned.
        if isinstance(runs := self._result, Runs) and len(runs.columns) == 1:
            read = reduce(np.logical_or, map(self._entries, queries))
            presort(runs.columns[0], runs.starts[read], runs.ends[read], threads)

    def answer(self, query: Query) -> Keyed:
        only = self._entries(query)
        keys = [self._values.key(self.dimensions.expressed(key)) for key in query.keys]
        answer = keyed_reduction_of(query).regroup(self._reduced(query.reducer), keys, only)
        if query.most is not None and answer.size > query.most:
            raise TooManyKeys(query)
        return answer


class Counter:
    def __init__(self, source: Source, threads: Executor, cluster: Executor | None = None) -> None:
        """A `cluster` does the scans. What they keep is always worked on here."""
        self.source, self.threads, self.executor = source, threads, cluster or threads
        self.scans = 0
        self._first = FirstRows(source)
        self._tables: list[_Table] = []
        self._homes: dict[Query, _Table] = {}
        self._answers: dict[Query, Any] = {}

    def __getitem__(self, query: Query) -> Any:
        """A `Tally`, or what the query's reducer keeps. It should have been fetched."""
        if query not in self._answers:
            if not self._is_ready(query):
                warnings.warn(UnplannedScan(query), stacklevel=2)
                self.fetch([query])
            if query in self._homes:
                self._answers[query] = self._homes[query].answer(query)
        return self._answers[query]

    def total(self, query: Query) -> int:
        return int(self[query].rows.sum())

    def ask(self, query: Query) -> Any:
        """The answer to a query that no plan could foresee, in a scan of its own if need be."""
        self.fetch([query])
        return self[query]

    def count(self, query: Query) -> int:
        """As `ask`, for its number of rows."""
        return int(self.ask(query).rows.sum())

    def fetch(self, queries: Iterable[Query]) -> None:
        """Makes all of them ready, in one scan or none."""
        missing = [query for query in dict.fromkeys(queries) if not self._is_ready(query)]
        if not missing:
            return
        job_of = plan(missing, self._sizes, self._first.rows)
        jobs = tuple(dict.fromkeys(job_of.values()))
        results = dict(zip(jobs, self._run(jobs, job_of), strict=True))
        tables = {job: _Table(job, results[job]) for job in jobs if reduction_of(job).is_shared}
        for job, table in tables.items():
            table.presort((query for query in job_of if job_of[query] == job), self.threads)
        self._tables += tables.values()
        for query, job in job_of.items():
            if job in tables:
                self._homes[query] = tables[job]
            else:
                self._answers[query] = results[job]

    def _is_ready(self, query: Query) -> bool:
        if query in self._answers or query in self._homes:
            return True
        for table in self._tables[:_SEARCHED_JOBS]:
            if table.covers(query):
                self._homes[query] = table
                return True
        return False

    def _sizes(self, labels: list[RowExpr]) -> list[int]:
        values = self.first_values(labels)
        return [len(values.key(label).values) for label in labels]

    def first_values(self, exprs: Sequence[RowExpr]) -> RowValues:
        """The first rows only: good for a guess or a hint, never for a verdict."""
        frame = self._first.frame(
            {at: frozenset(forms) for at, forms in columns_read(exprs).items()}
        )
        return RowValues(frame.rows, frame)

    def first_cells(self, columns: Sequence[int], most: int) -> list[list[str | None]]:
        """For each column, the text of at most so many of the first rows, evenly spread."""
        frame = self._first.frame(dict.fromkeys(columns, frozenset({"text"})))
        step = -(-frame.rows // most)
        return [frame.text(at, range(0, frame.rows, step)) for at in columns]

    def is_among_first(self, condition: Condition) -> bool:
        """Whether an early row meets it, which spares a scan the search for one."""
        return bool((self.first_values([condition]).truth(condition) == TRUE).any())

    def _run(self, jobs: tuple[Query, ...], job_of: dict[Query, Query]) -> list[Any]:
        self.scans += 1
        accumulators = [Accumulator(job) for job in jobs]
        checked = dict.fromkeys(jobs, 0)
        evidence: Evidence = frozenset()
        task, vocabularies = Task(self.source.reader(wanted_by(jobs)), jobs), Vocabularies(jobs)
        outcomes: Any = self.executor.map(task, self.source.partitions())
        with closing(outcomes), reading(self.source.name) as advance:
            scanned: Scanned
            for scanned in outcomes:
                vocabularies.recode(scanned.parts)
                for job, accumulator, parts in zip(jobs, accumulators, scanned.parts, strict=True):
                    for so_far in filter(None, map(accumulator.add, parts)):
                        if so_far.size > 2 * checked[job]:
                            checked[job] = so_far.size
                            _check_limits(_Table(job, so_far), job_of)
                    parts.clear()  # or the last partition's numbers would outlive their merging
                evidence |= scanned.evidence
                advance(scanned.progress)
        self.source.review(evidence)
        if not accumulators[0].parts:
            raise no_rows(self.source)
        return [accumulator.result() for accumulator in accumulators]

    def earliest(self, condition: Condition) -> list[tuple[int, int]]:
        """The first row that meets it, if any. Its columns must have been through a whole scan."""
        self.scans += 1
        job = Query(condition, reducer=Pick(1))
        task = Task(self.source.reader(wanted_by([job])), (job,))
        outcomes: Any = self.executor.map(task, self.source.partitions())
        with closing(outcomes):
            found = (picks.places for scanned in outcomes for picks in scanned.parts[0])
            return next(filter(None, found), [])

    def locate(self, places: Sequence[tuple[int, int]], column: int | None = None) -> list[Place]:
        found = {}
        for partition, rows in _by_partition(places).items():
            located = self.source.locate(partition, rows, column)
            found.update({(partition, row): at for row, at in zip(rows, located, strict=True)})
        return [found[place] for place in places]

    def cells(
        self, places: Sequence[tuple[int, int]], columns: Sequence[int | LabelExpr]
    ) -> list[list[str | None]]:
        """These rows as they are written. A column may also be a label that is worked out."""
        wanted = _by_partition(places)
        forms = columns_read(each for each in columns if isinstance(each, LabelExpr))
        for column in (each for each in columns if isinstance(each, int)):
            forms.setdefault(column, set()).add("text")
        read = self.source.reader({column: frozenset(each) for column, each in forms.items()})
        found = {}
        for partition in _numbered(self.source, set(wanted)):
            for frame in read(partition):
                rows = [
                    row for row in wanted[partition.number] if 0 <= row - frame.offset < frame.rows
                ]
                texts = [
                    _texts(frame, at, [row - frame.offset for row in rows])
                    for at in columns
                    if rows
                ]
                for index, row in enumerate(rows):
                    found[partition.number, row] = [column[index] for column in texts]
        return [found[place] for place in places]

    def rehearsal(self) -> "Rehearsal":
        return Rehearsal(self)


class Rehearsal(Counter):
    """Answers from the first rows alone, and remembers what it was asked."""

    def __init__(self, whole: Counter) -> None:
        super().__init__(whole.source, whole.threads)
        self._first = whole._first
        self.asked: dict[Query, None] = {}

    @property
    def is_partial(self) -> bool:
        return self._first.is_partial

    def fetch(self, queries: Iterable[Query]) -> None:
        queries = dict.fromkeys(queries)
        self.asked |= queries
        super().fetch(queries)

    def _sizes(self, labels: list[RowExpr]) -> list[int]:
        return [1] * len(labels)

    def _run(self, jobs: tuple[Query, ...], job_of: dict[Query, Query]) -> list[Any]:
        frame = self._first.frame(wanted_by(jobs))
        accumulators = [Accumulator(job) for job in jobs]
        for accumulator, part in zip(accumulators, run_jobs(jobs, frame, 0), strict=True):
            accumulator.add(part)
        return [accumulator.result() for accumulator in accumulators]


class FirstRows:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._frames: list[tuple[Wanted, Frame]] = []
        self.rows, self.is_partial = 0, True

    def frame(self, wanted: Wanted) -> Frame:
        for held, frame in self._frames:
            if all(forms <= held.get(column, frozenset()) for column, forms in wanted.items()):
                return frame
        # The next question is often about both, and a wide frame is dear to read again.
        for held, _ in self._frames:
            if 8 * len(held) < len(wanted):
                wanted = {**wanted} | {at: held[at].union(wanted.get(at, ())) for at in held}
        read = self._source.reader(wanted)
        for partition in self._source.partitions():
            for frame in read(partition):
                if frame.rows:
                    self._frames = [*self._frames[-2:], (wanted, frame)]
                    self.rows = frame.rows
                    self.is_partial = partition.progress < 1 or frame.rows > _FEW_ROWS
                    return frame
        raise no_rows(self._source)


def _texts(frame: Frame, column: int | LabelExpr, rows: list[int]) -> list[str | None]:
    if isinstance(column, int):
        return frame.text(column, rows)
    codes, values = RowValues(frame.rows, frame).labels(column)
    return [values[code] for code in codes[rows]]


def no_rows(source: Source) -> DataError:
    cause = msg("{file} has no rows", file=source.name)
    fix = msg("check that the predictions were written to it")
    return DataError(error("no-rows", cause, fix)._replace(file=source.name))


def _check_limits(table: _Table, job_of: dict[Query, Query]) -> None:
    for query, job in job_of.items():
        if job == table.job and query.most is not None:
            table.answer(query)


def _by_partition(places: Iterable[tuple[int, int]]) -> dict[int, list[int]]:
    rows: dict[int, list[int]] = {}
    for partition, row in sorted(places):
        rows.setdefault(partition, []).append(row)
    return rows


def _numbered(source: Source, numbers: set[int]) -> Iterator[Partition]:
    for partition in source.partitions() if numbers else ():
        if partition.number in numbers:
            yield partition
        if partition.number >= max(numbers):
            return
