"""One table of all that the metrics of a comparison count, so that they are drawn together."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from evaldsl.binding.schema import Schema
from evaldsl.evaluate.cells import NO_CELLS
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Query
from evaldsl.metrics.inputs import Cells, Key

Ask = tuple[Query, Key]  # a query, and the group that is read from it
# For each ask, the key that a cell counts under, or None where it is not among those rows.
Signature = tuple[Key | None, ...]


def joint_query(queries: Iterable[Query], schema: Schema) -> Query:
    queries = list(queries)
    wheres = list(dict.fromkeys(query.where for query in queries))
    keys = dict.fromkeys(
        [*map(ir.IsTrue, wheres), *(key for query in queries for key in query.keys)]
    )
    return Query(ir.any_of(wheres), tuple(keys), times=schema.times)


class Logged(Tallies):
    """Passes on what another has, and notes what is read."""

    def __init__(self, inner: Tallies) -> None:
        super().__init__(inner.schema)
        self._inner = inner
        self.asks: dict[Ask, None] = {}

    def cells(self, query: Query, group: Key) -> Cells:
        self.asks[query, group] = None
        return self._inner.cells(query, group)


class FixedTallies(Tallies):
    def __init__(self, schema: Schema, cells: Mapping[Ask, Cells]) -> None:
        super().__init__(schema)
        self._cells = cells

    def cells(self, query: Query, group: Key) -> Cells:
        return self._cells.get((query, group), NO_CELLS)


class Joint:
    """The observed cells, in an order that the order of the rows has no say in."""

    def __init__(self, asks: Sequence[Ask], tallies: Tallies, query: Query) -> None:
        """`query` is a `joint_query` that covers the asks."""
        self.asks, self._schema = asks, tallies.schema
        place = {key: at for at, key in enumerate(query.keys)}
        self._exprs = query.keys
        self._outcomes = [[place[key] for key in each.keys[len(group) :]] for each, group in asks]
        members: dict[Key, set[int]] = {}
        cells: dict[Key, int] = {}
        for number, (each, group) in enumerate(asks):
            where, columns = (
                place[ir.IsTrue(each.where)],
                [place[key] for key in each.keys[: len(group)]],
            )
            for cell, rows in _indexed(tallies, query, where, columns).get(group, ()):
                members.setdefault(cell, set()).add(number)
                cells[cell] = rows
        self.observed: dict[Signature, int] = {}
        self.signatures: dict[Key, Signature] = {}  # of the query's cells
        self._patterns: set[frozenset[int]] = set()
        for cell, rows in cells.items():
            self._patterns.add(frozenset(members[cell]))
            signature = self.signatures[cell] = self._signature(members[cell], cell.__getitem__)
            self.observed[signature] = self.observed.get(signature, 0) + rows
        self._patterns.update(_least_patterns(asks))
        self._seen = [{cell[at] for cell in cells} for at in range(len(query.keys))]

    def _signature(self, members: Any, value_at: Callable[[int], Any]) -> Signature:
        return tuple(
            tuple(map(value_at, outcome)) if number in members else None
            for number, outcome in enumerate(self._outcomes)
        )

    def _free(self, pattern: frozenset[int]) -> list[int]:
        return sorted({at for number in pattern for at in self._outcomes[number]})

    def _domain(self, at: int) -> Sequence[Any]:
        match self._exprs[at]:
            case ir.Condition():
                return (False, True)
            case ir.FixedLabel(label):
                return (label,)
            case ir.Either(_, yes, no):
                return (no, yes)
        classes = self._schema.classes
        other = [classes.other_than(classes.labels[0])] if len(classes.labels) == 1 else []
        return classes.ordered([*self._seen[at], *other])

    def possible_size(self) -> int:
        return sum(
            prod(len(self._domain(at)) for at in self._free(pattern)) for pattern in self._patterns
        )

    def possible(self) -> dict[Signature, int]:
        """With the cells that no row happens to be in, since the next row may be."""
        cells = dict(self.observed)
        for pattern in self._patterns:
            free = self._free(pattern)
            for outcome in product(*map(self._domain, free)):
                values = dict(zip(free, outcome, strict=True))
                cells.setdefault(self._signature(pattern, values.__getitem__), 0)
        return {signature: cells[signature] for signature in sorted(cells, key=repr)}

    def tallies(
        self, weights: Iterable[tuple[Signature, Any]], on_top_of: Mapping[Ask, Cells] = {}
    ) -> dict[Ask, Any]:
        added: dict[Ask, Any] = {}
        for signature, weight in weights:
            for ask, key in zip(self.asks, signature, strict=True):
                if key is not None:
                    if ask not in added:
                        added[ask] = dict(on_top_of.get(ask, ()))
                    added[ask][key] = added[ask][key] + weight if key in added[ask] else weight
        return {**on_top_of, **added}


def _least_patterns(asks: Sequence[Ask]) -> Iterator[frozenset[int]]:
    """For each slice, the asks that count a row which is in it and in no other that it can avoid.

    Five rows that are all by night do not show that every row is.
    """
    needs = [
        frozenset([*_conjuncts(query.where), *zip(query.keys, group, strict=False)])
        for query, group in asks
    ]
    for met in set(needs):
        yield frozenset(number for number, needed in enumerate(needs) if needed <= met)


def _conjuncts(condition: ir.Condition) -> Iterator[ir.Condition]:
    if isinstance(condition, ir.And):
        for part in condition.conditions:
            yield from _conjuncts(part)
    else:
        yield condition


def _indexed(
    tallies: Tallies, query: Query, where: int, columns: list[int]
) -> dict[Key, list[tuple[Key, int]]]:
    """The joint cells inside one condition, by group. A thousand groups share one pass."""
    key = (query, where, tuple(columns))
    if key not in tallies.memory:
        index: dict[Key, list[tuple[Key, int]]] = {}
        for cell, rows in tallies.cells(query, ()).items():
            if cell[where] and rows:
                index.setdefault(tuple(cell[at] for at in columns), []).append((cell, rows))
        tallies.memory[key] = index
    return tallies.memory[key]  # type: ignore[no-any-return]
