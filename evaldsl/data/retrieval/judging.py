"""Sets runs against their grades, on one list of queries that all of them share."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from evaldsl.base.diagnostics import DataError, quoted
from evaldsl.base.parallel import Executor
from evaldsl.data import arrays
from evaldsl.data.arrays import Array, Mask, Rows
from evaldsl.data.join.ids import Ids
from evaldsl.data.problems import problem
from evaldsl.data.retrieval.items import Floats, Items, end_to_end, matched
from evaldsl.data.retrieval.ordering import Ordered, ordered
from evaldsl.data.retrieval.reading import Loaded, Roles, load_all
from evaldsl.data.source import Source
from evaldsl.messages import msg, plural

_ONE_SET = msg('keep one set of grades for all models, in `labels = "FILE"`')


class Policy(NamedTuple):
    ties_by_id: bool
    skips_empty: bool
    allows_missing: bool


class JudgedFile(NamedTuple):
    source: Source
    roles: Roles
    starts: Rows  # the first row of each partition
    own: Rows  # for each query its number in this file, or -1
    first_rows: Rows  # by that number
    columns: Mapping[int, Array]  # likewise
    run: Ordered | None


class Judged:
    """The grades are those of `labels`, which is then the last file, or else of all the runs."""

    def __init__(
        self,
        readings: Sequence[tuple[Source, Roles]],
        has_labels: bool,
        policy: Policy,
        executor: Executor,
    ) -> None:
        self._executor, self.has_labels = executor, has_labels
        files = list(load_all(readings, executor))
        coded = pa.concat_arrays([file.names.values for file in files]).dictionary_encode()
        self.names, size = coded.dictionary, len(coded.dictionary)
        ends = np.cumsum([len(file.first_rows) for file in files])
        numbers = np.split(arrays.values_of(coded.indices), ends[:-1])
        owns = [np.full(size, -1) for _ in files]
        for at, (file, own, number) in enumerate(zip(files, owns, numbers, strict=True)):
            own[number] = np.arange(len(number))
            ranked, graded = (
                items and items._replace(queries=number[items.queries]) if at else items
                for items in (file.ranked, file.graded)
            )
            files[at] = file._replace(ranked=ranked, graded=graded)
        self.are_retrieved_only = not has_labels and all(f.roles.relevant is None for f in files)
        pool = self._pool(files)
        gains = np.flatnonzero(pool.numbers > 0)
        gains = gains[np.lexsort((-pool.numbers[gains], pool.queries[gains]))]
        self.ideal_queries, self.ideal_grades = pool.queries[gains], pool.numbers[gains]
        self.relevant = np.bincount(self.ideal_queries[self.ideal_grades >= 1], minlength=size)
        self.kept = np.flatnonzero(self.relevant) if policy.skips_empty else np.arange(size)
        judged = owns[-1] >= 0 if has_labels else np.ones(size, bool)
        self.files = []
        for file, own in zip(files, owns, strict=True):
            run = None
            if file.roles.relevant is not None:
                self._insist_on_whole_lists(file, own, pool)
            if file.ranked:
                self._insist_on_same_queries(file, own >= 0, judged, files[-1], policy)
                which, grades = self._grades(file, pool)
                run = ordered(file.ranked, which, grades, size, policy.ties_by_id, executor)
            rows = file.names.starts, own, file.first_rows
            self.files.append(JudgedFile(file.source, file.roles, *rows, file.columns, run))

    def _pool(self, files: Sequence[Loaded]) -> Items:
        """An item that only another run found is relevant all the same."""
        first, *others = {(f.source, f.roles.grade): f for f in files if f.graded}.values()
        assert first.graded
        pool = first.graded
        for file in others:
            assert file.graded
            ours, theirs = matched(file.graded, pool, self._executor)
            if len(differing := ours[file.graded.numbers[ours] != pool.numbers[theirs]]):
                raise self._grades_differ(file, file.graded, int(differing[0]))
            new = np.delete(np.arange(len(file.graded.queries)), ours)
            pool = end_to_end([pool._replace(rows=None), file.graded.take(new)])
        return pool

    def _grades(self, file: Loaded, pool: Items) -> tuple[Rows, Floats]:
        assert file.ranked
        if file.graded and file.roles.grade is not None:
            gains = np.flatnonzero(file.graded.numbers > 0)
            return gains, file.graded.numbers[gains]
        ours, theirs = matched(file.ranked, pool, self._executor)
        if self.are_retrieved_only and len(ours) < len(file.ranked.queries):
            lacking = np.delete(np.arange(len(file.ranked.queries)), ours)
            place = file.names.place(file.ranked.row_of(lacking[0]))
            cause = plural(
                len(lacking),
                "{count:,} item of {file} has a grade in no file, on line {line}",
                "{count:,} items of {file} have a grade in no file, first on line {line}",
                file=file.source.name,
                line=place.line,
            )
            fix = msg('add its grades to that file, or keep all grades in `labels = "FILE"`')
            raise problem("rows-differ", cause, fix, *place)
        return ours, pool.numbers[theirs]

    def _insist_on_same_queries(
        self, run: Loaded, has: Mask, judged: Mask, last: Loaded, policy: Policy
    ) -> None:
        lacking = self.kept[(judged & ~has)[self.kept]]
        if not run.roles.query and (judged != has).any():
            cause = msg(
                "rows are paired by position, but {file} has {rows:,} and another file has not",
                file=run.source.name,
                rows=len(run.first_rows),
            )
            fix = msg('add `query = "COLUMN"`, so that they are joined by that')
            raise problem("rows-differ", cause, fix, run.source.name)
        shares_none = not (judged & has).any()
        if shares_none or (len(lacking) and not policy.allows_missing):
            lacking = np.flatnonzero(judged) if shares_none else lacking
            cause = plural(
                len(lacking),
                "{file} lacks {count:,} judged query: {queries}",
                "{file} lacks {count:,} judged queries: {queries}",
                file=run.source.name,
                queries=last.names._replace(values=self.names).quoted_examples(lacking),
            )
            fix = msg(
                "leaving them out would raise the score; run them too, "
                'or count them as 0 with `missing_queries = "zero"`'
            )
            if shares_none:
                fix = msg("the files have no query in common; check that they name them alike")
            raise problem("rows-differ", cause, fix, run.source.name)

    def _insist_on_whole_lists(self, file: Loaded, own: Rows, pool: Items) -> None:
        """A list says that nothing else is relevant."""
        assert file.graded
        sizes = (np.bincount(each.queries, minlength=len(own)) for each in (file.graded, pool))
        if len(short := own[(own >= 0) & np.less(*sizes)]):
            place = file.names.place(int(file.first_rows[short.min()]))
            cause = msg(
                "another model's file has other relevant items for line {line} of {file}",
                line=place.line,
                file=file.source.name,
            )
            raise problem("truth-differs", cause, _ONE_SET, *place)

    def _grades_differ(self, file: Loaded, items: Items, at: int) -> DataError:
        place = file.names.place(items.row_of(at))
        ids = Ids(file.source, (), items.ids, file.names.starts)
        cause = msg(
            "the item {item} on line {line} of {file} has another grade in another model's file",
            item=quoted(ids.examples(np.array([at]))[0]),
            line=place.line,
            file=file.source.name,
        )
        return problem("truth-differs", cause, _ONE_SET, *place)
