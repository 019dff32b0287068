"""Picks the method that bounds a quantity, and refuses data that no method is honest on."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from evaldsl.base.diagnostics import Diagnostic, SpecError, counted, error, quoted
from evaldsl.binding.planner import Planner
from evaldsl.checker.boundable import bounded_measures
from evaldsl.confidence.joint import FixedTallies, Joint, joint_query
from evaldsl.confidence.resample import asks_of, drawn_bounds
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import Group
from evaldsl.evaluate.scope import Scope
from evaldsl.ir import rows as ir
from evaldsl.ir.linear import Linear
from evaldsl.ir.queries import COUNT
from evaldsl.ir.terms import Each, Measure
from evaldsl.metrics import METRICS
from evaldsl.metrics.readings import Reading
from evaldsl.stats.bounds import Bounds
from evaldsl.stats.proportion import ProportionBounds

_MOST_EXPANDED_ROWS = 100_000_000


class Scaled:
    """Bounds on a multiple of a quantity."""

    def __init__(self, inner: Bounds, factor: Fraction) -> None:
        self._inner, self._factor = inner, float(factor)
        self.method, self.exact = inner.method, inner.exact

    def lower(self, alpha: float) -> float:
        return self._factor * (self._inner.lower if self._factor > 0 else self._inner.upper)(alpha)

    def upper(self, alpha: float) -> float:
        return self._factor * (self._inner.upper if self._factor > 0 else self._inner.lower)(alpha)

    def p_at_most(self, limit: float) -> float:
        return (self._inner.p_at_most if self._factor > 0 else self._inner.p_at_least)(
            limit / self._factor
        )

    def p_at_least(self, limit: float) -> float:
        return (self._inner.p_at_least if self._factor > 0 else self._inner.p_at_most)(
            limit / self._factor
        )


def lone_reading(
    evaluator: Evaluator, quantity: Linear, group: Group
) -> tuple[Measure, Reading, Fraction] | None:
    if not quantity.is_one_measure():
        return None
    ((measure, factor),) = quantity.parts.items()
    assert isinstance(measure, Measure)
    return measure, evaluator.reading(measure, group), factor


def bounds_on(evaluator: Evaluator, quantity: Linear, group: Group) -> Bounds:
    """Of the parts, without the constant. The quantity must have a value."""
    if lone := lone_reading(evaluator, quantity, group):
        measure, reading, factor = lone
        if reading.shape == "proportion":
            return Scaled(ProportionBounds(reading.top, reading.bottom), factor)
        if reading.bounds:
            _insist_on_room(evaluator, measure, reading)
            return Scaled(reading.bounds(), factor)
    elif quantity.is_between_models() and (paired := _paired(evaluator, quantity, group)):
        return Scaled(paired, next(iter(quantity.parts.values())))
    return drawn_bounds(evaluator, quantity, group)


def _insist_on_room(evaluator: Evaluator, measure: Measure, reading: Reading) -> None:
    if (
        measure.name == "AUC"
        and evaluator.tallies.table.times
        and reading.rows > _MOST_EXPANDED_ROWS
    ):
        message = f"bounding AUC lists every row, and the counts stand for {reading.rows:,}"
        raise SpecError(
            error(
                "no-confidence", message, "with this many rows, drop the confidence", measure.span
            )
        )


def _paired(evaluator: Evaluator, quantity: Linear, group: Group) -> Bounds | None:
    measures = [part for part in quantity.parts if isinstance(part, Measure)]
    scopes = [evaluator.scope(measure, group) for measure in measures]
    if measures[0].name == "AUC":
        _insist_on_room(evaluator, measures[0], evaluator.reading(measures[0], group))
        return _paired_areas(scopes)
    if (
        evaluator.reading(measures[0], group).shape != "proportion"
        or METRICS[measures[0].name].of_predicted  # so the two are not on the same rows
    ):
        return None
    from evaldsl.stats.paired import PairedBounds

    joint = Joint(asks_of(evaluator, quantity, group), evaluator.tallies)
    fixed = broke = rows = 0
    for signature, count in joint.observed.items():
        one_row = Evaluator(
            evaluator.bindings,
            FixedTallies(evaluator.tallies.table, joint.tallies([(signature, 1)])),
            evaluator.exact,
        )
        this, other = (one_row.reading(measure, group) for measure in measures)
        if bool(this.bottom) != bool(other.bottom):
            return None
        if this.bottom:
            rows += count
            fixed += count * (this.top > other.top)
            broke += count * (this.top < other.top)
    return PairedBounds(fixed, broke, rows)


def _paired_scores(scopes: Sequence[Scope]) -> list[Any]:
    """Both models' scores of the positives, then of the negatives."""
    truly = scopes[0].model.truly(scopes[0].positive)
    scores = [scope.model.score(scope.positive) for scope in scopes]
    kept = [scopes[0].kept(*scores, only=only) for only in (truly, ir.Not(truly))]
    return [
        [column if each.times is None else np.repeat(column, each.times) for column in each.columns]
        for each in kept
    ]


def _paired_areas(scopes: Sequence[Scope]) -> Bounds:
    from evaldsl.stats.auc import auc_difference_bounds

    this, other = (scope.binding for scope in scopes)
    if this.slice != other.slice:
        table = this.table
        apart = [
            ir.all_of([a.slice, ir.Not(ir.IsTrue(b.slice))])
            for a, b in ((this, other), (other, this))
        ]
        if table.counter.total(table.query(ir.any_of(apart))):
            message = (
                "this slice holds different rows for the two models, so their AUCs are not paired"
            )
            raise SpecError(
                error("no-confidence", message, "slice by a column that they share", this.use.span)
            )
    positives, negatives = _paired_scores(scopes)
    return auc_difference_bounds(positives[0], negatives[0], positives[1], negatives[1])


def plan_confidence(planner: Planner, quantity: Linear, each: Each | None, group: Group) -> None:
    """Comes after the quantity itself is planned, since it builds on what that asked for."""
    table = planner.bindings.binder.table
    measures = [measure for part in quantity.parts for measure in bounded_measures(part)]
    with planner.mistakes.recording(measures[0].span):
        bindings = [planner.bindings[measure] for measure in measures]
        if any(binding.weight for binding in bindings):
            message = (
                "weighted rows cannot be bounded honestly: "
                "one heavy row can move a rate any distance"
            )
            raise SpecError(
                error(
                    "no-confidence",
                    message,
                    "remove `weight` or the confidence; for grouped rows, use `count`",
                )
            )
        _insist_on_independence(planner, measures, each)
        if quantity.is_between_models() and measures[0].name == "AUC":
            _paired_scores([planner.scope(measure, group) for measure in measures])
        elif measures[0].name != "AUC":
            asked = [
                query
                for binding in bindings
                for query in binding.queries.values()
                if query.reducer == COUNT
            ]
            planner.asked.queries[joint_query(asked, table)] = None


def _insist_on_independence(
    planner: Planner, measures: Sequence[Measure], each: Each | None
) -> None:
    table = planner.bindings.binder.table
    if (column := table.setting_column("subject")) is None:
        return
    bindings = [planner.bindings[measure] for measure in measures]
    groups = planner.bindings.keys_of(each.groupings) if each else ()
    apart = groups if all(binding.keys[: len(groups)] == groups for binding in bindings) else ()
    subject = table.needed_label(column, "subject")
    rows = ir.all_of(
        [ir.any_of(binding.slice for binding in bindings), ir.Not(ir.IsMissing(subject))]
    )
    query = table.query(rows, (subject, *apart))

    def verify() -> Iterator[Diagnostic]:
        tally = table.counter[query]
        if tally.size and (most := int(tally.rows.max())) > 1:
            subjects = tally.keys[0]
            name = min(subjects.values[code] for code in subjects.codes[tally.rows == most])
            message = (
                f"the subject {quoted(name)} has {counted(most, 'row')}, "
                "and rows of one subject are not independent"
            )
            hint = (
                "judge one row per subject, by a slice or by combining them first, "
                "or remove the confidence"
            )
            yield error("no-confidence", message, hint, measures[0].span)

    table.check(query, [query], verify)
