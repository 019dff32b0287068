"""Bounds on any scale-free expression of counts, by the worst-case row."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from math import inf, prod
from typing import Any, NamedTuple

import numpy as np

from evaldsl.base import values
from evaldsl.base.diagnostics import SpecError, error, quoted
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value
from evaldsl.binding.metric_rows import traced
from evaldsl.checker.boundable import is_mean_of_groups
from evaldsl.confidence.entries import Entries
from evaldsl.confidence.joint import Ask, FixedTallies, Joint, Logged, Signature
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import Group
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import terms
from evaldsl.ir.linear import Linear, linear
from evaldsl.ir.queries import Query
from evaldsl.ir.rows import AsLabel
from evaldsl.ir.terms import Term
from evaldsl.messages import msg
from evaldsl.metrics.readings import Reading
from evaldsl.stats.bounds import Bounds
from evaldsl.stats.worst_case import DRAWS, Clusters, worst_case_bounds

# Possible cells times the observed ones that each draw adds up: a few seconds of work.
_MOST_WORK = 250_000
_MOST_CELLS = 2_000
_MOST_DRAWN_SUBJECTS = 1_000  # more are pooled, by a hash of their names
_HIGHEST_OF = {"max": 1, "gap": 1, "abs": 1, "min": -1, "ratio": -1}


def value_of(evaluator: Evaluator, quantity: Linear, group: Group) -> Value:
    return values.total(
        values.multiply(k, evaluator.value(part, group)) for part, k in quantity.parts.items()
    )


def asks_of(evaluator: Evaluator, quantity: Linear, group: Group) -> list[Ask]:
    logged = Logged(evaluator.tallies)
    value_of(Evaluator(evaluator.bindings, logged, evaluator.exact), quantity, group)
    return list(logged.asks)


def _too_large(quantity: Linear) -> SpecError:
    message = msg(
        "this rests on too many classes, groups and slices at once to be bounded in seconds"
    )
    hint = msg("bound one rate at a time, as in `recall >= 90% for each class at 95% confidence`")
    first = next(iter(quantity.parts))
    if isinstance(first, terms.Fold) and is_mean_of_groups(quantity):
        grouping, *others = first.each.groupings
        if isinstance(grouping.key, AsLabel) and not others:
            setting = f"subject = {quoted(grouping.name)}"  # code
            hint = msg("if these groups are a sample, add `{setting}`", setting=setting)
    return SpecError(error("no-confidence", message, hint, first.span))


class BySubject(NamedTuple):
    entries: Entries
    signatures: Sequence[Signature]  # of the entries' cells
    most_rows: int

    def clusters(self, cells: Sequence[Signature]) -> Clusters:
        entries, place = self.entries, {cell: at for at, cell in enumerate(cells)}
        is_used = entries.by_subject(None) > 0
        size, units = int(is_used.sum()), (is_used.cumsum() - 1)[entries.subjects]
        if size > _MOST_DRAWN_SUBJECTS:
            size = _MOST_DRAWN_SUBJECTS
            units = (entries.hashes % size).astype(np.intp)[entries.subjects]
        own = np.array([place[each] for each in self.signatures])[entries.cells]
        counts = np.bincount(own * size + units, entries.rows, len(cells) * size).reshape(-1, size)
        return Clusters(counts, self.most_rows)


def drawn_bounds(
    evaluator: Evaluator,
    quantity: Linear,
    group: Group,
    query: Query,
    subjects: BySubject | None = None,
) -> Bounds:
    """`query` is as for `Joint`."""
    first = len(evaluator.seen)
    value_of(evaluator, quantity, group)
    if any(isinstance(each.reading.value, Undefined) for each in evaluator.seen[first:]):
        return _Unknown()
    asks = asks_of(evaluator, quantity, group)
    if len(asks) > _MOST_CELLS:
        raise _too_large(quantity)
    joint = Joint(asks, evaluator.tallies, query)
    size = joint.possible_size()
    if size > _MOST_CELLS or size * len(joint.observed) > _MOST_WORK:
        raise _too_large(quantity)
    cells = joint.possible()
    signatures, schema = list(cells), evaluator.tallies.schema
    clusters = subjects.clusters(signatures) if subjects else None

    def draw(choices: dict[object, int] | None) -> Bounds:
        def statistic(weights: Any) -> Callable[[Mapping[int, Any]], Any]:
            drawn = joint.tallies(
                pair for pair in zip(signatures, weights, strict=True) if cells[pair[0]]
            )
            base = Evaluator(evaluator.bindings, FixedTallies(schema, drawn), evaluator.exact)

            def with_extra(extra: Mapping[int, Any]) -> Any:
                added = ((signatures[at], weight) for at, weight in extra.items())
                tallies = FixedTallies(schema, joint.tallies(added, drawn))
                with np.errstate(all="ignore"):
                    value = value_of(_Placed(evaluator, base, tallies, choices), quantity, group)
                return np.broadcast_to(values.as_floats(value), DRAWS)

            return with_extra

        return worst_case_bounds(list(cells.values()), statistic, clusters)

    plain, flattered = draw(None), set(_flattered_sides(quantity, 1))
    if not flattered:
        return plain
    choices: dict[object, int] = {}
    pinned = draw(choices)
    return _Cautious(plain, pinned, prod(choices.values()), flattered)


class _Unknown:
    """`coalesce` can give the file a value, but says nothing of the rows that the file lacks."""

    method, exact = msg("a metric in it is undefined"), True

    def lower(self, alpha: float) -> float:
        return -inf

    def upper(self, alpha: float) -> float:
        return inf

    def p_at_most(self, limit: float) -> float:
        return 1.0

    p_at_least = p_at_most


def _flattered_sides(quantity: Linear, direction: int) -> Iterator[int]:
    """1 where the highest of several noisy values lifts the lower bound, -1 for the mirror case.

    The best of five equal groups looks better than any of them is.
    """
    for part, factor in quantity.parts.items():
        sign = direction * (1 if factor > 0 else -1)
        if isinstance(part, terms.Measure):
            continue
        name = getattr(part, "name", None)
        if name in _HIGHEST_OF:
            yield from (sign * _HIGHEST_OF[name],) if sign else (1, -1)
        rises = name in ("min", "max", "mean", "sqrt", "coalesce")
        inner: Sequence[Term] = (
            (part.body,) if isinstance(part, terms.Fold) else getattr(part, "operands", ())
        )
        for operand in inner:
            yield from _flattered_sides(linear(operand), sign if rises else 0)


class _Placed(Evaluator):
    """The draws with the imagined row in one place. What it does not touch is read from `base`.

    With `choices`, it keeps to the highest and lowest that the data showed, and notes there how
    many it chose from.
    """

    def __init__(
        self,
        observed: Evaluator,
        base: Evaluator,
        tallies: Tallies,
        choices: dict[object, int] | None,
    ) -> None:
        super().__init__(base.bindings, tallies, base.exact)
        self._observed, self._base, self._choices = observed, base, choices

    def reading(self, measure: terms.Measure, group: Group) -> Reading:
        binding = self.bindings[measure]
        inside = group.innermost(len(binding.keys))
        is_untouched = all(
            self.tallies.cells(query, inside) is self._base.tallies.cells(query, inside)
            for query in traced(binding, group.positive).queries
        )
        return (
            self._base.reading(measure, group) if is_untouched else super().reading(measure, group)
        )

    def combined(self, term: Term, name: str, parts: Sequence[tuple[Term, Group]]) -> Value:
        if self._choices is None or name not in _HIGHEST_OF:
            return super().combined(term, name, parts)
        seen = [values.as_floats(self._observed.value(*part)) for part in parts]
        order = np.argsort(seen, kind="stable")
        low, high = (self.value(*parts[at]) for at in (order[0], order[-1]))
        pairs = len(parts) * (len(parts) - 1)
        self._choices[term, parts[0][1]] = {"abs": 2, "gap": pairs, "ratio": pairs}.get(
            name, len(parts)
        )
        match name:
            case "abs":
                return low if seen[0] >= 0 else -low
            case "gap":
                return values.subtract(high, low)
            case "ratio":
                return values.divide(low, high)
        return high if name == "max" else low


class _Cautious:
    """On a flattered side, the error rate is split among all the choices that were open."""

    exact = False

    def __init__(self, plain: Bounds, pinned: Bounds, choices: int, sides: set[int]) -> None:
        self._plain, self._pinned, self._choices, self._sides = (
            plain,
            pinned,
            max(choices, 1),
            sides,
        )
        self.method = plain.method

    def lower(self, alpha: float) -> float:
        bound = self._plain.lower(alpha)
        return min(bound, self._pinned.lower(alpha / self._choices)) if 1 in self._sides else bound

    def upper(self, alpha: float) -> float:
        bound = self._plain.upper(alpha)
        return max(bound, self._pinned.upper(alpha / self._choices)) if -1 in self._sides else bound

    def p_at_most(self, limit: float) -> float:
        return self._p(1, self._plain.p_at_most(limit), self._pinned.p_at_most(limit))

    def p_at_least(self, limit: float) -> float:
        return self._p(-1, self._plain.p_at_least(limit), self._pinned.p_at_least(limit))

    def _p(self, side: int, plain: float, pinned: float) -> float:
        return min(1, max(plain, pinned * self._choices)) if side in self._sides else plain
