"""The reduction behind each reducer of a query, and those that are not aggregates."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from evaldsl.counting.aggregates import Maximising, Spreading, Summing
from evaldsl.counting.by_subject import Subjecting
from evaldsl.counting.id_samples import IdSampling, Screening
from evaldsl.counting.numbering import end_to_end, renumbered, taken
from evaldsl.counting.picks import Picks, first_picks
from evaldsl.counting.reduction import Batch, KeyedReduction, Reduction
from evaldsl.counting.row_values import TRUE
from evaldsl.counting.runs import Kept, Runs, merged_runs, runs_of
from evaldsl.counting.tally import Aggregate
from evaldsl.data.cells.label_lists import joined
from evaldsl.data.source import Form, Labels
from evaldsl.ir import queries
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Query
from evaldsl.ir.sets import CountItems, KeepItems

Found = frozenset[tuple[int, str]]


class Keeping(KeyedReduction[Runs]):
    reducer: queries.Keep
    is_shared = keeps_rows = True

    def partial(self, job: Query, batch: Batch) -> Runs:
        columns = [batch.values.numbers(each) for each in self.reducer.numbers]
        return runs_of(batch.numbering(job.keys), columns)

    def merge(self, parts: list[Runs]) -> Runs:
        return merged_runs(parts)

    def rekeyed(self, part: Runs, keys: tuple[Labels, ...]) -> Runs:
        return part._replace(cells=part.cells._replace(keys=keys))

    def regroup(self, part: Runs | Kept, keys: Sequence[Labels], only: Any = slice(None)) -> Kept:
        kept = tuple(taken(key, only) for key in keys)
        return Kept(kept, part.starts[only], part.ends[only], part.columns).coalesced()

    def finish(self, part: Runs | Kept) -> dict[tuple[Any, ...], list[slice]]:
        """Where the numbers are, since copies of them all would double the memory."""
        return self.regroup(part, part.keys).spans_by_key()


class Picking(KeyedReduction[Picks]):
    reducer: queries.Pick

    def entries(self, part: Picks) -> int:
        return len(part.rows)

    def partial(self, job: Query, batch: Batch) -> Picks:
        values, by = batch.values, self.reducer.by
        rows = np.flatnonzero(values.truth(job.where) == TRUE)
        numbering = renumbered([values.key(key) for key in job.keys], rows, len(rows))
        columns = (
            np.zeros(len(rows)) if by is None else values.numbers(by)[rows].astype(float),
            np.full(len(rows), batch.partition),
            rows + batch.frame.offset,
        )
        return first_picks(self.reducer.most, numbering, None, np.arange(len(rows)), columns)

    def merge(self, parts: list[Picks]) -> Picks:
        sizes = np.concatenate([part.counts.rows for part in parts])
        starts = np.cumsum([0, *(part.size for part in parts[:-1])])
        items = np.concatenate([part.entries + at for part, at in zip(parts, starts, strict=True)])
        columns = zip(*((part.by, part.partitions, part.rows) for part in parts), strict=True)
        numbering = end_to_end([part.keys for part in parts], len(sizes))
        whole = [np.concatenate(each) for each in columns]
        return first_picks(self.reducer.most, numbering, sizes, items, whole)

    def regroup(self, part: Picks, keys: Sequence[Labels], only: Any = slice(None)) -> Picks:
        sizes, items = part.counts.rows[only], np.full(part.size, -1)
        items[only] = np.arange(len(sizes))
        order = np.lexsort((part.rows, part.partitions))
        order = order[items[part.entries[order]] >= 0]
        columns = part.by[order], part.partitions[order], part.rows[order]
        numbering = renumbered(keys, only, len(sizes))
        return first_picks(self.reducer.most, numbering, sizes, items[part.entries[order]], columns)

    def finish(self, part: Picks) -> dict[tuple[Any, ...], Picks]:
        return part.by_key()


class Collecting(Reduction[tuple[Any, ...]]):
    reducer: queries.Collect
    keeps_rows = True

    def partial(self, job: Query, batch: Batch) -> tuple[Any, ...]:
        values = batch.values
        rows = values.truth(job.where) == TRUE

        def column(expr: ir.RowExpr) -> Any:
            if isinstance(expr, ir.NumberExpr):
                return values.numbers(expr)[rows]
            if isinstance(expr, ir.LabelExpr):
                return taken(values.labels(expr), rows)
            assert isinstance(expr, ir.Condition)
            return values.truth(expr)[rows] == TRUE

        return tuple(map(column, self.reducer.values))

    def merge(self, parts: list[tuple[Any, ...]]) -> tuple[Any, ...]:
        return tuple(
            joined(pieces) if isinstance(pieces[0], Labels) else np.concatenate(pieces)
            for pieces in zip(*parts, strict=True)
        )


class Searching(Reduction[Found]):
    reducer: queries.Search

    def forms(self) -> Iterable[tuple[int, Form]]:
        return ((column, "search") for column in self.reducer.columns)

    def partial(self, job: Query, batch: Batch) -> Found:
        columns, keys = self.reducer.columns, self.reducer.keys
        return frozenset((at, key) for at in columns for key in batch.frame.search(at, keys))

    def merge(self, parts: list[Found]) -> Found:
        return frozenset().union(*parts)


class CensusTaking(Reduction[tuple[int, int]]):
    reducer: queries.Census

    def partial(self, job: Query, batch: Batch) -> tuple[int, int]:
        return batch.values.census(self.reducer.number)

    def merge(self, parts: list[tuple[int, int]]) -> tuple[int, int]:
        readable, unreadable = map(sum, zip(*parts, strict=True))
        return readable, unreadable


REDUCTIONS: dict[type[queries.Reducer], type[Reduction[Any]]] = {
    queries.Count: Aggregate,
    queries.Sum: Summing,
    queries.Largest: Maximising,
    queries.Spread: Spreading,
    queries.Keep: Keeping,
    queries.PerSubject: Subjecting,
    queries.Pick: Picking,
    queries.Collect: Collecting,
    queries.Search: Searching,
    queries.Census: CensusTaking,
    queries.AnyRepeat: Screening,
    queries.Repeats: IdSampling,
}


def reduction_of(query: Query) -> Reduction[Any]:
    if isinstance(query.reducer, CountItems | KeepItems):
        from evaldsl.counting.set_values import ItemCounting, ItemKeeping

        of_items = ItemKeeping if isinstance(query.reducer, KeepItems) else ItemCounting
        return of_items(query.reducer)
    return REDUCTIONS[type(query.reducer)](query.reducer)


def keyed_reduction_of(query: Query) -> KeyedReduction[Any]:
    reduction = reduction_of(query)
    assert isinstance(reduction, KeyedReduction), f"{query.reducer!r} takes no keys"
    return reduction
