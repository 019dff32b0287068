"""A judged file as a source with one row for each query, in the same order for every file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np
import pyarrow as pa

from evaldsl.base.diagnostics import Diagnostic
from evaldsl.data import arrays
from evaldsl.data.arrays import Array, Rows, offsets_of
from evaldsl.data.cells.conventions import NO_MARKS
from evaldsl.data.cells.lists import Lists
from evaldsl.data.dataset import Dataset, Member
from evaldsl.data.formats.part import ReadContext
from evaldsl.data.frame import Batch
from evaldsl.data.join.ids import BETWEEN_PARTS, places_in
from evaldsl.data.retrieval.judging import Judged, JudgedFile
from evaldsl.data.source import Frame, Partition, Place, Wanted
from evaldsl.messages import msg

# The columns that a run gains. As lists, `RANKS` has the fields of `Ranks`, and `RELEVANT` the
# positive grades of the query, highest first.
RELEVANT, RETRIEVED, RANKS, LEADERS = "n_relevant", "n_retrieved", "relevant_ranks", "top_items"
_MOST_RANKS_SHOWN = 10


class QueryTable(Dataset):
    def __init__(self, judged: Judged, file: JudgedFile, context: ReadContext) -> None:
        self._judged, self._file, self._part = judged, file, _Queries(judged, file)
        # Translators: completes "… cannot be spread over a cluster".
        super().__init__(file.source.name, [Member(self._part, {})], context, msg("a ranking"))

    def reader(self, wanted: Wanted) -> Callable[[Partition], Iterator[Frame]]:
        read = super().reader(wanted)
        return lambda partition: (cast(Frame, _Frame(each, self._part)) for each in read(partition))

    def locate(self, partition: int, rows: Sequence[int], column: int | None) -> list[Place]:
        """A query is where its first line is: in another file, if this one lacks it."""
        queries, places = self._judged.kept[list(rows)], dict[int, Place]()
        for file in (self._file, *reversed(self._judged.files)):
            own = file.own[queries]
            chosen = [at for at in np.flatnonzero(own >= 0).tolist() if at not in places]
            found = places_in(file.source, file.starts, file.first_rows[own[chosen]], None)
            places.update(zip(chosen, found, strict=True))
        return [places[at] for at in range(len(rows))]


class _Frame:
    def __init__(self, frame: Frame, part: "_Queries") -> None:
        self._frame, self._part = frame, part

    def __getattr__(self, name: str) -> Any:
        return getattr(self._frame, name)

    def lists(self, column: int) -> Lists:
        return self._part.lists.get(column) or self._frame.lists(column)


class _Queries:
    """A `Part` of one piece."""

    sparse, marks, local_because = False, NO_MARKS, None

    def __init__(self, judged: Judged, file: JudgedFile) -> None:
        self._judged, self._file, self._kept = judged, file, judged.kept
        self.name, self.description = file.source.name, file.source.description
        self.sheets = file.source.sheets
        self.notes: Sequence[Diagnostic] = file.source.notes
        names, query = file.source.columns, file.roles.query
        cells = [(names[at], self._query(place)) for place, at in enumerate(query)]
        cells += self._gained().items()
        cells += ((names[at], self._described(at)) for at in file.columns)
        self.columns, self._cells = [name for name, _ in cells], [each for _, each in cells]

    def has_rows(self) -> bool:
        return True

    def pieces(self) -> Iterator[tuple[None, float]]:
        yield None, 1.0

    def read(self, piece: None, wanted: Wanted) -> Iterator[Batch]:
        yield Batch(len(self._kept), {at: self._cells[at] for at in wanted})

    def lines(self, piece: None, rows: Sequence[int]) -> list[int]:
        raise AssertionError("the table locates its rows itself")

    @cached_property
    def lists(self) -> Mapping[int, Lists]:
        judged, run = self._judged, self._file.run
        if run is None:
            return {}
        queries, *fields = run.ranks
        ranks = self._listed(queries, dict(zip(run.ranks._fields[1:], fields, strict=True)))
        ideal = self._listed(judged.ideal_queries, {"grades": judged.ideal_grades})
        return {self.columns.index(RANKS): ranks, self.columns.index(RELEVANT): ideal}

    def _listed(self, queries: Any, fields: Mapping[str, Any]) -> Lists:
        sizes = np.bincount(queries, minlength=len(self._judged.names))
        never = np.zeros(len(sizes), bool)
        cells = {name: arrays.from_numpy(values) for name, values in fields.items()}
        whole = Lists(offsets_of(sizes), cells, never, never)
        return whole if len(self._kept) == len(sizes) else whole.take(self._kept)

    def _query(self, place: int) -> Array:
        names = arrays.take(self._judged.names, self._kept)
        if not self._file.roles.query[1:]:
            return names
        compute = arrays.compute()
        return compute.list_element(compute.split_pattern(names, BETWEEN_PARTS), place)

    def _gained(self) -> dict[str, Array]:
        if (run := self._file.run) is None:
            return {}
        is_relevant = run.ranks.worst_grades >= 1
        ranks = self._listed(run.ranks.queries[is_relevant], {"": run.ranks.worst[is_relevant]})
        ends = arrays.from_numpy(offsets_of(np.minimum(ranks.lengths, _MOST_RANKS_SHOWN)))
        shown = ranks.fields[""].filter(arrays.from_numpy(ranks.places < _MOST_RANKS_SHOWN))
        texts = pa.LargeListArray.from_arrays(ends, shown.cast(pa.large_string()))
        gained = {
            RELEVANT: arrays.from_numpy(self._judged.relevant[self._kept]),
            RETRIEVED: arrays.from_numpy(run.sizes[self._kept]),
            RANKS: _spelled(texts, ranks.lengths),
        }
        if run.leaders is not None:
            gained[LEADERS] = _spelled(arrays.take(run.leaders, self._kept), run.sizes[self._kept])
        return gained

    def _described(self, column: int) -> Array:
        """A query that the run lacks is described by `labels`, so that it stays in its slices."""
        name, cells = self._file.source.columns[column].casefold(), self._taken(self._file, column)
        labels = self._judged.files[-1]
        for at in labels.columns if self._judged.has_labels else ():
            if labels.source.columns[at].casefold() == name:
                cells = arrays.compute().coalesce(cells, self._taken(labels, at))
        return cells

    def _taken(self, file: JudgedFile, column: int) -> Array:
        own = file.own[self._kept]
        return file.columns[column].take(arrays.from_numpy(own, own < 0))


def _spelled(lists: Array, sizes: Rows) -> Array:
    """`sizes` are those of the whole lists, of which these may be only the start."""
    compute, words = arrays.compute(), arrays.from_strings([", ", "", ", …"])
    is_cut = sizes > arrays.values_of(lists.value_lengths())
    texts = compute.binary_join(lists, words[0]), arrays.take(words, 1 + is_cut)
    return compute.binary_join_element_wise(*texts, words[1])
