"""Turns many queries into a few jobs.

A condition is not counted row by row. The rows are counted by the few things that all conditions
look at, their *dimensions*, and each condition is then tested on the entries of that tally. So a
thousand slices of one column cost no more than one.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from evaldsl.base.labels import Matching
from evaldsl.counting.reducers import reduction_of
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import COUNT, Keep, Query

# Queries share a tally while it stays about this small, since every partition sends one back.
# Where frames are long, a larger one is cheaper than another pass over their rows.
_MOST_SHARED_ENTRIES = 1 << 12
_MOST_SHARED_IN_LONG_FRAMES = 1 << 15
_LOGIC = (ir.And, ir.Or, ir.Not, ir.IsTrue, ir.Either, ir.FixedLabel)


def plan(
    queries: Sequence[Query], sizes: Callable[[list[ir.RowExpr]], list[int]], first_rows: int
) -> dict[Query, Query]:
    """The job that answers each query. `sizes` estimates how many values labels have.

    `first_rows` are those of the first frame, which is a small share of any other.
    """
    most = min(max(first_rows, _MOST_SHARED_ENTRIES), _MOST_SHARED_IN_LONG_FRAMES)
    tallied = [query for query in queries if reduction_of(query).is_shared]
    chooser = _Chooser(tallied)
    needs = {query: chooser.of_query(query) for query in tallied}
    labels = [
        each for each in dict.fromkeys(d for ds in needs.values() for d in ds) if not _size(each)
    ]
    known = dict(zip(labels, sizes(labels) if labels else (), strict=True))

    def entries(dimensions: Iterable[ir.RowExpr]) -> int:
        return math.prod(_size(each) or max(known[each], 1) for each in dimensions)

    shared: dict[tuple[Any, ...], list[_Home]] = {}
    homes = {}
    for query in sorted(tallied, key=lambda query: -entries(needs[query])):
        tallies = shared.setdefault((query.reducer, query.times), [])
        keeps_rows = reduction_of(query).keeps_rows
        for home in tallies[-16:]:
            more = entries(each for each in needs[query] if each not in home.dimensions)
            # A second copy of kept numbers costs more than any number of entries.
            if more == 1 or home.entries * more <= most or keeps_rows:
                break
        else:
            tallies.append(home := _Home())
            more = entries(needs[query])
        home.dimensions.update(needs[query])
        home.entries *= more
        homes[query] = home
    jobs = {
        home: Query(ir.ALWAYS, tuple(home.dimensions), reducer, times)
        for (reducer, times), tallies in shared.items()
        for home in tallies
    }
    together = _kept_together(jobs.values())
    jobs = {home: together.get(job, job) for home, job in jobs.items()}
    return {query: jobs[homes[query]] if query in homes else query for query in queries}


class _Home:
    """A job, while queries still join it."""

    def __init__(self) -> None:
        self.dimensions: dict[ir.RowExpr, None] = {}
        self.entries = 1


def _kept_together(jobs: Iterable[Query]) -> dict[Query, Query]:
    """Numbers under the same keys, such as the scores of all classes, are columns of one job."""
    alike: dict[Query, dict[Query, tuple[ir.NumberExpr, ...]]] = {}
    for job in jobs:
        if type(job.reducer) is Keep:
            alike.setdefault(job.replace(reducer=COUNT), {})[job] = job.reducer.numbers
    together: dict[Query, Query] = {}
    for keyed, own in alike.items():
        numbers = tuple(dict.fromkeys(chain.from_iterable(own.values())))
        together |= dict.fromkeys(own, keyed.replace(reducer=Keep(numbers)))
    return together


def _size(dimension: ir.RowExpr) -> int | None:
    match dimension:
        case ir.IsBad() | ir.IsMissing() | ir.Remarked():
            return 1
        case ir.Condition():
            return 3
        case ir.Position(points=points):
            return 2 * len(points) + 2
        case ir.Among(keys=keys):
            return len(keys) + 1
        case ir.Bin(names=names) | ir.Highest(labels=names):
            return len(names)
    return None


def _parts(expr: ir.RowExpr) -> tuple[ir.RowExpr, ...] | None:
    """What the expression follows from, or None where it has to look at the rows."""
    match expr:
        case ir.And(parts) | ir.Or(parts):
            return parts
        case (
            ir.Not(part) | ir.IsTrue(part) | ir.Either(part) | ir.IsMissing(ir.Condition() as part)
        ):
            return (part,)
        case ir.FixedLabel():
            return ()
        case ir.Matches(part) | ir.IsMissing(part) if isinstance(part, _LOGIC):
            return (part,)
        case ir.SameLabel(left, right) if isinstance(left, _LOGIC) or isinstance(right, _LOGIC):
            return left, right
    return None


def _atoms(expr: ir.RowExpr) -> Iterator[ir.RowExpr]:
    if (parts := _parts(expr)) is None:
        yield expr
    for part in parts or ():
        yield from _atoms(part)


class _Chooser:
    def __init__(self, queries: Sequence[Query]) -> None:
        exprs = dict.fromkeys(expr for query in queries for expr in (query.where, *query.keys))
        self._atoms = {expr: list(dict.fromkeys(_atoms(expr))) for expr in exprs}
        atoms = dict.fromkeys(atom for each in self._atoms.values() for atom in each)
        self._labels = {atom for atom in atoms if isinstance(atom, ir.LabelExpr)}
        keys: dict[tuple[ir.LabelExpr, Matching], list[frozenset[str]]] = {}
        points: dict[ir.NumberExpr, list[float]] = {}
        for atom in atoms:
            match atom:
                case ir.Matches(label, some, matching):
                    keys.setdefault((label, matching), []).append(some)
                case ir.Compare(_, ir.AsNumber() as number, ir.Fixed(point)):
                    points.setdefault(number, []).append(point)
        self._among = {
            (label, matching): ir.Among(label, frozenset().union(*sets), matching)
            for (label, matching), sets in keys.items()
            if sets[1:]
        }
        self._positions = {
            number: ir.Position(number, tuple(sorted(set(some))))
            for number, some in points.items()
            if some[1:]
        }

    def of_query(self, query: Query) -> dict[ir.RowExpr, None]:
        found: dict[ir.RowExpr, None] = {}
        for expr in (*query.keys, query.where):
            dimensions = dict.fromkeys(map(self._dimension, self._atoms[expr]))
            # A condition on very many columns would make nearly an entry of each row.
            too_fine = (
                math.prod(min(_size(each) or 3, 3) for each in dimensions) > _MOST_SHARED_ENTRIES
            )
            found |= {expr: None} if too_fine else dimensions
        return found

    def _dimension(self, atom: ir.RowExpr) -> ir.RowExpr:
        match atom:
            case ir.Matches(label) | ir.IsMissing(label) | ir.Remarked(label) if (
                label in self._labels
            ):
                return label
            case ir.Matches(label, _, matching):
                return self._among.get((label, matching), atom)
            case ir.Compare(_, number, ir.Fixed()):
                return self._positions.get(number, atom)
        return atom


class NotCovered(Exception):
    """The tally does not tell apart the rows that the query has to."""


class Dimensions:
    """Rewrites queries to read a tally's keys in place of the rows."""

    def __init__(self, dimensions: Sequence[ir.RowExpr]) -> None:
        self._all = set(dimensions)
        self._among = [each for each in dimensions if isinstance(each, ir.Among)]
        self._positions = [each for each in dimensions if isinstance(each, ir.Position)]

    def expressed(self, expr: Any) -> Any:
        if expr in self._all:
            return expr
        match expr:
            case ir.Matches(label, keys, matching) if label not in self._all:
                for among in self._among:
                    if (among.label, among.matching) == (label, matching) and keys <= among.keys:
                        return expr.replace(label=among)
            case ir.Compare(sign, number, ir.Fixed(point)):
                for position in self._positions:
                    if position.number == number and point in position.points:
                        return ir.holds(position, sign, 2 * position.points.index(point) + 1)
        if isinstance(
            expr, (*_LOGIC, ir.Matches, ir.Remarked, ir.SameLabel, ir.IsMissing, ir.Vote)
        ):
            return expr.rebuilt(self.expressed)
        raise NotCovered
