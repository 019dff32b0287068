"""Chooses a threshold on validation data."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.base import values
from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.formatting import in_full
from evaldsl.base.undefined import Undefined
from evaldsl.confidence.claims import Claim
from evaldsl.confidence.methods import bounds_on, follows_from_counts, lone_reading
from evaldsl.confidence.resample import value_of
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import EVERYTHING
from evaldsl.ir import terms
from evaldsl.ir.rows import Pending
from evaldsl.ir.spec import Choice, Rule
from evaldsl.messages import SEMICOLON, Message, Text, joined, listing, msg
from evaldsl.metrics.ranking import plain_float
from evaldsl.stats.holm import holm
from evaldsl.stats.proportion import p_at_most
from evaldsl.thresholds.sweep import at_threshold, candidates, over_thresholds
from evaldsl.verdict.working import of_condition

Mask = NDArray[np.bool_]

_GRID = 25
_MOST_STRETCHES = 4
_NEAR_TIE = 1e-9


class _Constraint(NamedTuple):
    rule: Rule
    allows: Mask
    shortfall: NDArray[Any]  # how far from holding, for naming the closest thresholds


def choose(evaluator: Evaluator, choice: Choice) -> float:
    """`evaluator` judges a model whose threshold is `Pending`."""
    thresholds = candidates(evaluator)
    (objective,) = over_thresholds(
        evaluator, thresholds, lambda at: [at.value(choice.objective, EVERYTHING)]
    )
    confident = sum(rule.confidence is not None for rule in choice.constraints)
    constraints = [
        _constraint(evaluator, rule, thresholds, confident) for rule in choice.constraints
    ]
    open_ = np.logical_and.reduce([~np.isnan(objective), *(each.allows for each in constraints)])
    cost = -objective if choice.maximize else objective
    while open_.any():
        if (best := _confirmed(evaluator, choice, thresholds, cost, open_)) is not None:
            return plain_float(thresholds[best])
    raise _no_threshold(evaluator, choice, thresholds, constraints)


def _confirmed(
    evaluator: Evaluator, choice: Choice, thresholds: NDArray[Any], cost: NDArray[Any], open_: Mask
) -> int | None:
    """The best by floats, settled in fractions. Candidates that turn out not to hold are closed."""
    lowest = cost[open_].min()
    near = np.flatnonzero(open_ & np.isclose(cost, lowest, rtol=_NEAR_TIE, atol=1e-15))[::-1]
    found = []
    for index in sorted(near[np.unique(cost[near], return_index=True)[1]].tolist(), reverse=True):
        exact = at_threshold(evaluator, thresholds[index])
        value = exact.value(choice.objective, EVERYTHING)
        plain = (rule.condition for rule in choice.constraints if rule.confidence is None)
        if isinstance(value, Undefined) or any(
            exact.value(each, EVERYTHING) is not True for each in plain
        ):
            open_[index] = False
            return None
        found.append((index, value))
    best, best_value = found[0]
    for index, value in found[1:]:
        if values.compare(">" if choice.maximize else "<", value, best_value):
            best, best_value = index, value
    return int(best)


def _constraint(
    evaluator: Evaluator, rule: Rule, thresholds: NDArray[Any], confident: int
) -> _Constraint:
    condition = rule.condition

    def work(at: Evaluator) -> list[Any]:
        if not isinstance(condition, terms.Comparison):
            return [at.value(condition, EVERYTHING), 1]
        holds, sides = at.compared(condition, EVERYTHING)
        return [holds, values.smallest([abs(values.subtract(*pair)) for pair in pairwise(sides)])]

    holds, distance = over_thresholds(evaluator, thresholds, work)
    allows = holds == 1
    if rule.confidence is not None:
        assert isinstance(condition, terms.Comparison)
        alpha = evaluator.bindings.spec.looks.alpha(rule.confidence) / confident
        allows &= _shown_with_confidence(evaluator, Claim.of(condition), thresholds, alpha)
    distance = np.nan_to_num(distance, nan=np.inf, posinf=np.inf)
    scale = distance[np.isfinite(distance)].max(initial=0) or 1
    # Under confidence a value on the right side of the limit is closer the further it clears it.
    return _Constraint(
        rule, allows, np.where(allows, 0, np.where(holds == 1, -distance, distance) / scale)
    )


def _shown_with_confidence(
    evaluator: Evaluator, claim: Claim, thresholds: NDArray[Any], alpha: float
) -> Mask:
    lone = lone_reading(at_threshold(evaluator, thresholds[0]), claim.quantity, EVERYTHING)
    if lone and lone[0].metric.is_monotone and not evaluator.bindings[lone[0]].slice.has(Pending):
        # Testing from the safe end and stopping at the first that is not shown spends alpha once.
        measure, reading, factor = lone
        if not reading.bottom:
            return np.zeros(len(thresholds), bool)
        (hits,) = over_thresholds(
            evaluator, thresholds, lambda at: [at.reading(measure, EVERYTHING).top]
        )
        limit = float(claim.limit / factor)
        if claim.is_floor != (factor > 0):
            hits, limit = reading.bottom - hits, 1 - limit
        distinct, firsts, places = np.unique(hits, return_index=True, return_inverse=True)
        if not follows_from_counts(evaluator, claim.quantity, EVERYTHING):
            # Each test takes a scan by subject, so the first that is shown is found by halving.
            def is_shown(first: int) -> bool:
                return _p_value(at_threshold(evaluator, thresholds[first]), claim) <= alpha

            return np.asarray(places >= bisect_left(firsts.tolist(), True, key=is_shown))
        shown: Mask = (p_at_most(distinct, np.full(len(distinct), reading.bottom), limit) <= alpha)[
            places
        ]
        return shown
    grid = _grid(len(thresholds))
    mask = np.zeros(len(thresholds), bool)
    mask[grid] = holm(
        [_p_value(at_threshold(evaluator, thresholds[at]), claim) for at in grid], alpha
    )
    return mask


def _grid(size: int) -> list[int]:
    """Fixed by the ranks of the scores alone, and finer at the top, where rare positives are."""
    from_top = np.concatenate([np.linspace(1, size, _GRID), np.geomspace(1, size, _GRID)])
    return sorted({size - round(rank) for rank in from_top.tolist()})


def _p_value(evaluator: Evaluator, claim: Claim) -> float:
    value = value_of(evaluator, claim.quantity, EVERYTHING)
    if values.compare(claim.sign, value, claim.limit) is not True:
        return 1.0
    found = bounds_on(evaluator, claim.quantity, EVERYTHING)
    evaluator.exact.tallies.notes.update(dict.fromkeys(found.cautions))
    return claim.p_to_show(found.bounds)


def stretches(thresholds: NDArray[Any], allowed: Mask) -> Message:
    """The allowed ranges of thresholds: `0.1 to 0.4 and 0.7`."""
    edges = np.flatnonzero(np.diff(np.concatenate([[0], allowed, [0]]))).reshape(-1, 2)
    spans: list[Text] = []
    for first, end in edges[:_MOST_STRETCHES]:
        low, high = (in_full(plain_float(thresholds[at])) for at in (first, end - 1))
        spans.append(low if low == high else msg("{low} to {high}", low=low, high=high))
    if more := len(edges) - len(spans):
        return msg("{items} and {more:,} more", items=joined(spans), more=more)
    return listing(spans)


def _no_threshold(
    evaluator: Evaluator, choice: Choice, thresholds: NDArray[Any], constraints: list[_Constraint]
) -> SpecError:
    sets = (
        some
        for size in (1, 2, len(constraints))
        for some in combinations(constraints, size)
        if some
    )
    colliding = next(
        (some for some in sets if not np.logical_and.reduce([each.allows for each in some]).any()),
        None,
    )
    if colliding is None:
        return _undefined_objective(at_threshold(evaluator, thresholds[-1]), choice)
    names = [f"`{each.rule.written.words}`" for each in colliding]
    # Translators: between sentences, the last of which gets no full stop.
    closest = joined(_closest(evaluator, thresholds, colliding), msg(". "))
    if len(colliding) == 2:
        cause = msg(
            "no threshold meets both {first} and {second} on {file}. {closest}",
            first=names[0],
            second=names[1],
            file=choice.file,
            closest=closest,
        )
    else:
        cause = msg(
            "no threshold meets {constraints} on {file}. {closest}",
            constraints=listing(names),
            file=choice.file,
            closest=closest,
        )
    fix = msg("loosen a constraint, or improve the model")
    if any(each.rule.confidence for each in colliding):
        fix = joined([fix, msg("a confidence may also need more validation rows")], SEMICOLON)
    at = colliding[0].rule.written.to(colliding[-1].rule.written)
    return SpecError(error("no-threshold", cause, fix, at))


def _undefined_objective(evaluator: Evaluator, choice: Choice) -> SpecError:
    objective = choice.objective
    cause = msg(
        "`{objective}` is undefined at every allowed threshold on {file}",
        objective=objective.span.words,
        file=choice.file,
    )
    if isinstance(value := evaluator.value(objective, EVERYTHING), Undefined):
        cause = msg("{cause}: {reason}", cause=cause, reason=value.cause)
    return SpecError(error("no-threshold", cause, msg("check the validation data"), objective.span))


def _closest(
    evaluator: Evaluator, thresholds: NDArray[Any], colliding: tuple[_Constraint, ...]
) -> Iterator[Message]:
    """For each constraint, the threshold that it allows at which the others come closest."""
    for one in colliding:
        others = [each for each in colliding if each is not one] or [one]
        among = np.flatnonzero(one.allows if one.allows.any() else ~one.allows)[::-1]
        index = among[np.argmin(np.sum([each.shortfall[among] for each in others], axis=0))]
        at = at_threshold(evaluator, thresholds[index])
        conditions = [each.rule.condition for each in others]
        state = joined((of_condition(at, each, EVERYTHING) for each in conditions), SEMICOLON)
        if any(each.rule.confidence for each in others) and all(
            at.value(each, EVERYTHING) is True for each in conditions
        ):
            # Translators: {state} says that the constraints hold as observed.
            state = msg("{state}, but not with that confidence", state=state)
        closest = in_full(plain_float(thresholds[index]))
        if one.allows.any():
            yield msg(
                "`{constraint}` holds at {ranges}; the closest is {threshold}, where {state}",
                constraint=one.rule.written.words,
                ranges=stretches(thresholds, one.allows),
                threshold=closest,
                state=state,
            )
        else:
            yield msg("The closest is {threshold}, where {state}", threshold=closest, state=state)
