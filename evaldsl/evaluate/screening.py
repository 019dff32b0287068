"""Finds, from arrays over all groups, the few that have to be evaluated exactly.

Floats never give a result. They only show that groups must fare alike, because each is clearly on
the same side of every limit, or because their counts are equal. The first of them is then evaluated
exactly, and stands for the rest.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from evaldsl.base.formatting import FLOAT_TOLERANCE
from evaldsl.base.report import FEWEST_ROWS
from evaldsl.base.values import as_floats
from evaldsl.evaluate import columns, intervals
from evaldsl.evaluate.columns import Column, column_of
from evaldsl.evaluate.groups import Groups
from evaldsl.evaluate.intervals import UNKNOWN, Interval
from evaldsl.evaluate.partition import Partition
from evaldsl.ir import terms
from evaldsl.ir.terms import Measure, Term

if TYPE_CHECKING:
    from evaldsl.evaluate.evaluator import Evaluator


class Screening:
    def __init__(self, evaluator: "Evaluator", groups: Groups) -> None:
        self._evaluator, self.groups = evaluator, groups
        # The values of any other evaluator are already arrays, over draws or thresholds.
        self.is_on = evaluator.exact is evaluator and len(groups) >= columns.FEWEST_FOR_ARRAYS
        self._columns: dict[Measure, Column] = {}
        self._intervals: dict[Term, Interval] = {}

    def by_counts(self, reads: Sequence[Term]) -> Partition:
        """Groups in which these terms have the same values and the same working."""
        return self._partition(reads, self._kinds(reads))

    def by_outcome(self, condition: Term, more: Iterable[Any] = ()) -> Partition:
        """Groups in which the condition has one outcome and the same cautions."""
        return self._partition([condition], self._sides(condition), self._doubts(condition), more)

    def by_extremes(self, body: Term) -> Partition:
        """The same, for the lowest and the highest: a group that may be either keeps its value."""
        return self._partition([body], self._extremes(body), self._doubts(body))

    def ceilings(self, measure: Measure, limits: Sequence[Term]) -> Iterator[Any]:
        """Traits for `by_outcome`: the most that a count could be, and what it is held to."""
        if _varies(measure):
            at_most = self._column(measure).at_most
            if np.isnan(at_most).all():
                return
            yield at_most
        yield from self._kinds(limits)

    def interval(self, term: Term) -> Interval:
        if term not in self._intervals:
            low, high = self._enclosed(term) if self.is_on else UNKNOWN
            size = len(self.groups)
            self._intervals[term] = Interval(
                np.broadcast_to(low, size), np.broadcast_to(high, size)
            )
        return self._intervals[term]

    def _partition(self, reads: Sequence[Term], *traits: Iterable[Any]) -> Partition:
        """The traits are generators, so that no array is made where none is used."""
        if not self.is_on or any(isinstance(leaf, terms.Fold) for leaf in _varying(reads)):
            return Partition.singletons(len(self.groups))
        return Partition.by((trait for some in traits for trait in some), len(self.groups))

    def _column(self, measure: Measure) -> Column:
        if measure not in self._columns:
            self._columns[measure] = column_of(self._evaluator, measure, self.groups)
        return self._columns[measure]

    def _columns_of(self, reads: Sequence[Term]) -> Iterator[Column]:
        return (self._column(leaf) for leaf in _varying(reads) if isinstance(leaf, Measure))

    def _kinds(self, reads: Sequence[Term], only: Any = True) -> Iterator[Any]:
        for column in self._columns_of(reads):
            yield np.where(only, column.kinds + 1, 0)

    def _sides(self, condition: Term) -> Iterator[Any]:
        if isinstance(condition, terms.Comparison):
            for pair in pairwise(condition.operands):
                yield (order := intervals.order(*map(self.interval, pair)))
                yield from self._kinds(pair, only=order == 0)
        elif isinstance(condition, terms.Operation) and condition.name in terms.LOGIC:
            for operand in condition.operands:
                yield from self._sides(operand)
        else:
            yield from self._kinds([condition])

    def _extremes(self, body: Term) -> Iterator[Any]:
        values = self.interval(body)
        may_be_lowest = intervals.among_lowest(values, 1)
        may_be_highest = intervals.among_lowest(intervals.negated(values), 1)
        yield from self._kinds([body], only=may_be_lowest | may_be_highest)

    def _doubts(self, term: Term) -> Iterator[Any]:
        """What makes a result mean little: few rows, or nothing that could have gone wrong."""
        for column in self._columns_of([term]):
            yield np.fmin(column.rows, FEWEST_ROWS)
            yield column.at_most == 0

    def _enclosed(self, term: Term) -> Interval:
        if not _varies(term):
            value = self._evaluator.unrecorded(term, self.groups[0])
            return Interval.around(np.float64(as_floats(value)))
        match term:
            case terms.Measure():
                # A formula may subtract, and then its error is no share of its result.
                return Interval.around(self._column(term).value, FLOAT_TOLERANCE)
            case terms.Arithmetic(operands=operands, signs=signs):
                result = self.interval(operands[0])
                for sign, operand in zip(signs, operands[1:], strict=True):
                    result = intervals.arithmetic(sign, result, self.interval(operand))
                return result
            case terms.Operation(name=name, operands=operands):
                return intervals.operation(name, [self.interval(each) for each in operands])
        return UNKNOWN


def _varies(term: Term) -> bool:
    return bool(_varying([term]))


def _varying(roots: Sequence[Term]) -> list[Term]:
    """The metrics and folds whose values differ among groups, each once and in reading order."""
    found: list[Term] = []
    seen, pending = set(), list(reversed(roots))
    while pending:
        if (term := pending.pop()) in seen:
            continue
        seen.add(term)
        if isinstance(term, terms.Measure | terms.Fold):
            context = term.context if isinstance(term, terms.Measure) else term.each.around
            found += [term] if context.groups or context.classes else []
        pending += reversed(getattr(term, "operands", ()))
    return found
