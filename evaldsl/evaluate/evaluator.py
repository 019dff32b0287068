"""The value of a term. One evaluator serves exact scalars and arrays of floats alike."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import compress, pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from evaldsl.base import values
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.evaluate.groups import Group, Groups, Members, groups_of
from evaldsl.evaluate.partition import Partition
from evaldsl.evaluate.scope import Scope
from evaldsl.evaluate.screening import Screening
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import terms
from evaldsl.ir.terms import Each, Measure, Term
from evaldsl.messages import Message, msg
from evaldsl.metrics.readings import Reading
from evaldsl.metrics.reasons import no_row

Answer = TypeVar("Answer")

_MOST_RECALLED = 200
_OF_EXTREMES = ("min", "max", "gap", "ratio")


class Seen(NamedTuple):
    """A metric that went into a value."""

    measure: Measure
    group: Group
    reading: Reading
    alike: Groups | None = None  # all the groups that this one was evaluated for


class Folded(NamedTuple):
    value: Value
    seen: list[Seen]
    evaluated: Groups  # with the first of the lowest groups among them, and of the highest


def _gap(each: Sequence[Value]) -> Value:
    gap = values.subtract(values.largest(each), values.smallest(each))
    return values.provided(len(each) > 1, gap, msg("a gap needs two groups"))


def _ratio(each: Sequence[Value]) -> Value:
    low = values.smallest(each)
    ratio = values.divide(low, values.largest(each), msg("it is 0 in every group"))
    if not isinstance(low, Undefined):
        ratio = values.provided(low >= 0, ratio, msg("a ratio needs values that are not negative"))
    return values.provided(len(each) > 1, ratio, msg("a ratio needs two groups"))


def _median(each: Sequence[Value]) -> Value:
    if any(map(values.is_array, each)):
        return np.median(np.broadcast_arrays(*map(values.as_floats, each)), axis=0)
    if (undefined := values.first_undefined(each)) is not None:
        return undefined
    ordered, middle = sorted(each), len(each) // 2
    return values.divide(values.add(ordered[middle], ordered[~middle]), 2)


def _std(each: Sequence[Value]) -> Value:
    if len(each) < 2:
        return Undefined(msg("a standard deviation needs two groups"))
    # From the first of them, so that equal values have none at all.
    offsets = [values.subtract(value, each[0]) for value in each]
    if (undefined := values.first_undefined(offsets)) is not None:
        return undefined
    spread = np.std(np.broadcast_arrays(*map(values.as_floats, offsets)), axis=0, ddof=1)
    return spread if spread.ndim else float(spread)


_COMBINATIONS: dict[str, Callable[[Sequence[Value]], Value]] = values.OPERATIONS | {
    "mean": lambda each: values.divide(values.total(each), len(each)),
    "median": _median,
    "std": _std,
    "gap": _gap,
    "ratio": _ratio,
}


class Evaluator:
    def __init__(
        self, bindings: Bindings, tallies: Tallies, exact: "Evaluator | None" = None
    ) -> None:
        """Groups, and which of them `where` keeps, always come from `exact`."""
        self.bindings, self.tallies, self.exact = bindings, tallies, exact or self
        self.seen: list[Seen] = []
        self.workings: dict[int, list[Message]] = {}  # of folds, which every group may show again
        self._is_limit = True
        self._readings: dict[tuple[Measure, object, str | None], Reading] = {}
        self._members: dict[tuple[Each, object, str | None], Members] = {}
        self._folds: dict[tuple[Term, object, str | None], Folded] = {}
        self._recorded: dict[int, None] = {}  # the folds that `seen` has had in full

    def value(self, term: Term, group: Group) -> Value:
        """Each metric that it reads is added to `seen`."""
        match term:
            case terms.Measure():
                reading = self.reading(term, group)
                self.seen.append(Seen(term, group, reading))
                return reading.value
            case terms.Constant():
                return term.value
            case terms.Comparison():
                return self.compared(term, group)[0]
            case terms.Arithmetic(operands=operands, signs=signs):
                result = self.value(operands[0], group)
                for sign, operand in zip(signs, operands[1:], strict=True):
                    result = values.ARITHMETIC[sign](result, self.value(operand, group))
                return result
            case terms.Operation(name=name, operands=operands):
                return self.combined(term, name, [(operand, group) for operand in operands])
            case terms.Fold():
                return self._fold(term, group)
        raise AssertionError(f"{term!r} has no value")

    def compared(self, term: terms.Comparison, group: Group) -> tuple[Value, list[Value]]:
        """Whether the comparison holds, and the value of each of its sides."""
        first = len(self.seen)
        sides = [self.value(operand, group) for operand in term.operands]
        links = [
            values.compare(sign, *pair)
            for sign, pair in zip(term.signs, pairwise(sides), strict=True)
        ]
        holds = links[0] if len(links) == 1 else values.every(links)
        return _if_tested(holds, term, self.seen[first:]) if self._is_limit else holds, sides

    def unrecorded(self, term: Term, group: Group) -> Value:
        """The value, which leaves no trace in `seen`."""
        first, recorded = len(self.seen), len(self._recorded)
        value = self.value(term, group)
        del self.seen[first:]
        while len(self._recorded) > recorded:
            self._recorded.popitem()
        return value

    def combined(self, term: Term, name: str, parts: Sequence[tuple[Term, Group]]) -> Value:
        results = [self.value(*part) for part in parts]
        if isinstance(term, terms.Fold):
            undefined = _first_undefined([group for _, group in parts], results)
            if undefined is not None:
                return undefined
        return _COMBINATIONS[name](results)

    def _fold(self, term: terms.Fold, group: Group) -> Value:
        folded = self.folded(term, group)
        # The next group to read it need not hear of all the others again.
        self.seen += folded.seen[:_MOST_RECALLED] if id(folded) in self._recorded else folded.seen
        self._recorded[id(folded)] = None
        return folded.value

    def folded(self, term: terms.Fold, group: Group) -> Folded:
        key = (term, *_relevant(term.each.around, group))
        if key not in self._folds:
            kept, first = self.members(term.each, group).kept, len(self.seen)
            value, evaluated = self._over(term, kept)
            self._folds[key] = Folded(value, self.seen[first:], evaluated)
            del self.seen[first:]
        return self._folds[key]

    def _over(self, term: terms.Fold, kept: Groups) -> tuple[Value, Groups]:
        if not kept:
            return Undefined(no_group(term.each)), kept
        screening = Screening(self, kept)
        if not screening.is_on:
            return self.combined(term, term.name, [(term.body, group) for group in kept]), kept
        if term.name in _OF_EXTREMES:
            partition = screening.by_extremes(term.body)
        else:
            partition = screening.by_counts([term.body])
        results = list(self.for_classes(kept, partition, lambda each: self.value(term.body, each)))
        evaluated = kept.taken(partition.firsts)
        if (undefined := _first_undefined(evaluated, results)) is not None:
            return undefined, evaluated
        return _COMBINATIONS[term.name]([results[at] for at in partition.of.tolist()]), evaluated

    def for_classes(
        self, groups: Groups, partition: Partition, work: Callable[[Group], Answer]
    ) -> Iterator[Answer]:
        """`work` on the first group of each class. `seen` tells which groups it stood for."""
        for number, group in enumerate(groups.taken(partition.firsts)):
            first = len(self.seen)
            answer = work(group)
            if not partition.is_singletons and len(places := partition.members(number)) > 1:
                alike = groups.taken(places)
                self.seen[first:] = [
                    each._replace(alike=alike) if each.group is group else each
                    for each in self.seen[first:]
                ]
            yield answer

    def members(self, each: Each, around: Group) -> Members:
        if self.exact is not self:
            return self.exact.members(each, around)
        key = (each, *_relevant(each.around, around))
        if key not in self._members:
            groups = groups_of(each, around, self.bindings, self.tallies)
            is_skipped = np.zeros(len(groups), bool)
            if each.where:
                unnamed = ~groups.listed
                is_skipped[unnamed] = self._fail(each.where, groups.taken(unnamed))
                _spare_the_named(groups, is_skipped, each)
            self._members[key] = Members(groups, is_skipped)
        return self._members[key]

    def all_members(self, each: Each) -> list[Members]:
        """Within every enclosing group for which it has been evaluated."""
        return [members for key, members in self._members.items() if key[0] == each]

    def _fail(self, where: Term, groups: Groups) -> NDArray[np.bool_]:
        with self.filtering():
            partition = Screening(self, groups).by_outcome(where)
            fails = [
                self.unrecorded(where, each) is False for each in groups.taken(partition.firsts)
            ]
        return np.array(fails, bool)[partition.of]

    @contextmanager
    def filtering(self) -> Iterator[None]:
        """In `where FN > 0`, having no positives simply means having no misses."""
        before, self._is_limit = self._is_limit, False
        try:
            yield
        finally:
            self._is_limit = before

    def reading(self, measure: Measure, group: Group) -> Reading:
        key = (measure, *_relevant(measure.context, group))
        reading = self._readings.get(key)
        if reading is None:
            reading = self._readings[key] = self.read(self.scope(measure, group))
        return reading

    def scope(self, use: terms.Use, group: Group, weighted: bool = True) -> Scope:
        return Scope(self.bindings[use], group, self.tallies, weighted)

    def read(self, scope: Scope) -> Reading:
        assert isinstance(scope.binding.use, Measure)
        metric, rows = scope.binding.use.metric, scope.n
        is_empty = not values.is_array(rows) and rows == 0
        if is_empty and not metric.of_nothing:
            return Reading(Undefined(no_row(scope.where)), rows=0)
        reading = metric.read(scope, *scope.binding.arguments)
        if values.is_array(rows) and not metric.of_nothing:
            return reading._replace(
                value=values.provided(rows > 0, reading.value, no_row(scope.where))
            )
        if scope.weight is not None and reading.rows is not None and self.exact is self:
            unweighted = Scope(scope.binding, scope.group, self.tallies, weighted=False)
            reading = reading._replace(rows=self.read(unweighted).rows)
        return reading._replace(rows=rows) if reading.rows is None else reading


def _first_undefined(groups: Sequence[Group], results: Sequence[Value]) -> Undefined | None:
    for at, result in enumerate(results):
        if isinstance(result, Undefined):
            return Undefined(
                msg("for {group}, {reason}", group=groups[at].label, reason=result.cause)
            )
    return None


def _spare_the_named(groups: Groups, is_skipped: NDArray[np.bool_], each: Each) -> None:
    """Beside a second column, `where` may thin out what `in` names, but not drop all of it."""
    for at, grouping in enumerate(each.groupings):
        if grouping.listed and not grouping.negated and is_skipped.any():
            names = [group.names[at] for group in groups]
            tested = set(compress(names, ~is_skipped))
            is_skipped &= [name in tested for name in names]


def _relevant(context: terms.Context, group: Group) -> tuple[object, str | None]:
    """The part of the group that matters in this context."""
    inside = group.innermost(len(context.groups))
    return inside, group.positive if context.classes else None


def _if_tested(holds: Value, term: terms.Comparison, seen: Sequence[Seen]) -> Value:
    """A limit on misses alone is undefined where there is nothing to miss."""
    readings = [each.reading for each in seen if not each.measure.metric.is_size]
    if not readings or any(reading.untested is None for reading in readings):
        return holds
    at_stake = sum(reading.bottom for reading in readings)
    if not values.is_array(at_stake) and at_stake:
        return holds
    if any(each.name == "coalesce" for each in term.find(terms.Operation)):
        return holds
    untested = msg("{reason}, so this tests nothing", reason=readings[0].untested)
    return values.provided(at_stake > 0, holds, untested)


def no_group(each: Each) -> Message:
    if each.where:
        return msg("no group has {condition}", condition=each.where.span.words)
    return msg("there is no group")
