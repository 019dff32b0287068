"""The value of a term. One evaluator serves exact scalars and arrays of floats alike."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from evaldsl.base import values
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.evaluate.groups import Group, groups_of
from evaldsl.evaluate.scope import Scope
from evaldsl.evaluate.sharing import Answer, counts_key, readings_key, shared_by
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import terms
from evaldsl.ir.terms import Each, Measure, Term
from evaldsl.messages import Message, msg
from evaldsl.metrics.readings import Reading
from evaldsl.metrics.reasons import no_row

_MOST_RECALLED = 200


class Seen(NamedTuple):
    """A metric that went into a value."""

    measure: Measure
    group: Group
    reading: Reading


class Member(NamedTuple):
    group: Group
    skipped: bool


def _gap(each: Sequence[Value]) -> Value:
    gap = values.subtract(values.largest(each), values.smallest(each))
    return values.provided(len(each) > 1, gap, msg("a gap needs two groups"))


def _ratio(each: Sequence[Value]) -> Value:
    low = values.smallest(each)
    ratio = values.divide(low, values.largest(each), msg("it is 0 in every group"))
    if not isinstance(low, Undefined):
        ratio = values.provided(low >= 0, ratio, msg("a ratio needs values that are not negative"))
    return values.provided(len(each) > 1, ratio, msg("a ratio needs two groups"))


_COMBINATIONS: dict[str, Callable[[Sequence[Value]], Value]] = values.OPERATIONS | {
    "mean": lambda each: values.divide(values.total(each), len(each)),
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
        self.workings: dict[object, Any] = {}  # of folds, which every group may show again
        self._is_limit = True
        self._readers: dict[Measure, Callable[[Group], Reading]] = {}
        self._members: dict[tuple[Each, object, str | None], list[Member]] = {}
        self._folds: dict[tuple[Term, object, str | None], tuple[Value, list[Seen]]] = {}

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

    def combined(self, term: Term, name: str, parts: Sequence[tuple[Term, Group]]) -> Value:
        results = [self.value(*part) for part in parts]
        if isinstance(term, terms.Fold):
            for (_, group), result in zip(parts, results, strict=True):
                if isinstance(result, Undefined):
                    return Undefined(
                        msg("for {group}, {reason}", group=group.label, reason=result.cause)
                    )
        return _COMBINATIONS[name](results)

    def _fold(self, term: terms.Fold, group: Group) -> Value:
        key = (term, *_relevant(term.each.around, group))
        if key in self._folds:
            # The next group to read it need not hear of all the others again.
            value, examples = self._folds[key]
            self.seen += examples
            return value
        kept = [
            (term.body, each.group) for each in self.members(term.each, group) if not each.skipped
        ]
        first = len(self.seen)
        value = self.combined(term, term.name, kept) if kept else Undefined(no_group(term.each))
        self._folds[key] = value, self.seen[first : first + _MOST_RECALLED]
        return value

    def members(self, each: Each, around: Group) -> list[Member]:
        if self.exact is not self:
            return self.exact.members(each, around)
        key = (each, *_relevant(each.around, around))
        if key not in self._members:
            groups = groups_of(each, around, self.bindings, self.tallies)
            skips = self.shared([each.where] if each.where else [], partial(self._skips, each))
            members = [
                Member(group, bool(each.where) and not group.listed and skips(group))
                for group in groups
            ]
            self._members[key] = _sparing_the_named(members, each)
        return self._members[key]

    def _skips(self, each: Each, group: Group) -> bool:
        assert each.where
        first = len(self.seen)
        with self.filtering():
            holds = self.value(each.where, group)
        del self.seen[first:]
        return holds is False

    def shared(
        self, reads: Sequence[Term], work: Callable[[Group], Answer]
    ) -> Callable[[Group], Answer]:
        """`work`, done once for all the groups in which these terms read alike."""
        key_of = readings_key(reads, self.reading)
        return shared_by(key_of, work) if key_of else work

    @contextmanager
    def filtering(self) -> Iterator[None]:
        """In `where FN > 0`, having no positives simply means having no misses."""
        before, self._is_limit = self._is_limit, False
        try:
            yield
        finally:
            self._is_limit = before

    def reading(self, measure: Measure, group: Group) -> Reading:
        reader = self._readers.get(measure)
        if reader is None:
            binding = self.bindings[measure]
            key_of = counts_key(binding, self.tallies) if self.exact is self else None
            reader = self._readers[measure] = shared_by(
                key_of or partial(_relevant, measure.context),
                lambda group: self.read(Scope(binding, group, self.tallies)),
            )
        return reader(group)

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


def _sparing_the_named(members: list[Member], each: Each) -> list[Member]:
    """Beside a second column, `where` may thin out what `in` names, but not drop all of it."""
    for at, grouping in enumerate(each.groupings):
        if each.where and grouping.listed and not grouping.negated:
            tested = {group.names[at] for group, skipped in members if not skipped}
            members = [
                Member(group, skipped and group.names[at] in tested) for group, skipped in members
            ]
    return members


def _relevant(context: terms.Context, group: Group) -> tuple[object, str | None]:
    """The part of the group that matters in this context."""
    inside = group.values[len(group.values) - len(context.groups) :]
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
