"""Where a formula's counts come from: the data's tallies, or a stand-in for them."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from numpy.typing import NDArray

from evaldsl.base.diagnostics import Diagnostic, SpecError, error
from evaldsl.binding.schema import Schema
from evaldsl.counting.picks import NO_PICKS, Picks
from evaldsl.counting.reducers import keyed_reduction_of
from evaldsl.counting.runs import Kept
from evaldsl.data.source import Labels
from evaldsl.evaluate.cells import GroupedCells
from evaldsl.ir.queries import Query
from evaldsl.ir.rows import Pending, RowExpr
from evaldsl.messages import msg
from evaldsl.metrics.inputs import Cells, Key

_MOST_COMPARED = 8  # earlier tallies, in search of one with the same groups


class Tallies:
    """The first keys of each query are those of the groups, and `group` holds their values."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.notes: dict[Diagnostic, None] = {}  # raised while evaluating
        self.memory: dict[Any, Any] = {}
        self._grouped: dict[tuple[Query, int], GroupedCells] = {}
        self._by_key: dict[Query, Mapping[Key, Any]] = {}
        self._by_identity: dict[tuple[int, int], tuple[Query, GroupedCells]] = {}

    def cells(self, query: Query, group: Key) -> Cells:
        # Equal queries are compared node by node, which is too slow to do for every group.
        known = self._by_identity.get((id(query), len(group)))
        if known is None:
            groups = self.by_group(query, len(group))
            known = self._by_identity[id(query), len(group)] = query, groups
        return known[1].of(group)

    def by_group(self, query: Query, depth: int) -> GroupedCells:
        if (query, depth) not in self._grouped:
            recent = islice(reversed(self._grouped.values()), _MOST_COMPARED)
            self._grouped[query, depth] = GroupedCells(self._merged(query), depth, recent)
        return self._grouped[query, depth]

    def kept(self, query: Query, group: Key) -> tuple[NDArray[Any], ...]:
        spans = self.spans(query).get(group, [])
        kept: Kept = self.schema.counter[query]
        return kept.gathered(spans, self.schema.counter.threads)

    def spans(self, query: Query) -> Mapping[Key, list[slice]]:
        return self._finished(query)

    def picks(self, query: Query, group: Key) -> Picks:
        picks: Picks = self._finished(query).get(group, NO_PICKS)
        return picks

    def answer(self, query: Query) -> Any:
        """The result as it was counted."""
        if query.has(Pending):
            cause = msg(
                "only counts can follow the threshold: not ranks, and not which groups are kept"
            )
            fix = msg("use counts and rates, and a `where` on `n` or `positives`")
            raise SpecError(error("type", cause, fix))
        return self.schema.counter[query]

    def whole(self, query: Query) -> Any:
        """As `answer`, but a stand-in for one threshold may scan for it."""
        return self.answer(query)

    def respelled(self, expr: RowExpr, labels: Labels) -> Labels:
        """With one spelling for each class, or for each group."""
        if (respell := self.schema.respelling(expr)) is None:
            return labels
        return Labels(labels.codes, [text and respell(text) for text in labels.values])

    def _finished(self, query: Query) -> Mapping[Key, Any]:
        if query not in self._by_key:
            self._by_key[query] = keyed_reduction_of(query).finish(self._merged(query))
        return self._by_key[query]

    def _merged(self, query: Query) -> Any:
        """The result with the spellings of one class, or of one group, merged."""
        result = self.answer(query)
        keys = [self.respelled(*each) for each in zip(query.keys, result.keys, strict=True)]
        pairs = zip(keys, result.keys, strict=True)
        if all(new is old or new.values == old.values for new, old in pairs):
            return result
        return keyed_reduction_of(query).regroup(result, keys)
