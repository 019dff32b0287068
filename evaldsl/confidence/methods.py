"""Picks the method that bounds a quantity, and refuses data that no method is honest on."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from evaldsl.base.diagnostics import Diagnostic, SpecError, error, quoted
from evaldsl.binding.cell_guards import present
from evaldsl.binding.checks import Check
from evaldsl.binding.metric_rows import Trace, traced
from evaldsl.binding.planner import Planner
from evaldsl.checker.boundable import bounded_measures
from evaldsl.confidence.joint import FixedTallies, Joint, joint_query
from evaldsl.confidence.resample import asks_of, drawn_bounds
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import Group
from evaldsl.evaluate.scope import Scope
from evaldsl.ir import rows as ir
from evaldsl.ir.linear import Linear
from evaldsl.ir.queries import COUNT, Query
from evaldsl.ir.terms import Each, Measure
from evaldsl.messages import msg, plural
from evaldsl.metrics.bounding import NO_METHOD, FromOrder, OwnMethod, Refusal
from evaldsl.metrics.readings import Reading
from evaldsl.stats.bounds import Bounds
from evaldsl.stats.proportion import ProportionBounds

_MOST_EXPANDED_ROWS = 100_000_000


class Scaled:
    """Bounds on a multiple of a quantity."""

    def __init__(self, inner: Bounds, factor: Fraction) -> None:
        self.inner, self.factor = inner, float(factor)
        self.method, self.exact = inner.method, inner.exact

    def lower(self, alpha: float) -> float:
        return self.factor * (self.inner.lower if self.factor > 0 else self.inner.upper)(alpha)

    def upper(self, alpha: float) -> float:
        return self.factor * (self.inner.upper if self.factor > 0 else self.inner.lower)(alpha)

    def p_at_most(self, limit: float) -> float:
        return (self.inner.p_at_most if self.factor > 0 else self.inner.p_at_least)(
            limit / self.factor
        )

    def p_at_least(self, limit: float) -> float:
        return (self.inner.p_at_least if self.factor > 0 else self.inner.p_at_most)(
            limit / self.factor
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
        metric = measure.metric
        method = metric.confidence
        if isinstance(method, FromOrder):
            scope = evaluator.scope(measure, group)
            return Scaled(method.alone(scope, *scope.binding.arguments), factor)
        if isinstance(method, OwnMethod):
            _insist_on_room(evaluator, measure, reading)
        elif metric.is_binomial(reading):
            return Scaled(ProportionBounds(reading.top, reading.bottom), factor)
        if not isinstance(method, Refusal) and method.alone:
            return Scaled(method.alone(evaluator.scope(measure, group)), factor)
    elif quantity.is_between_models() and (paired := _paired(evaluator, quantity, group)):
        return Scaled(paired, next(iter(quantity.parts.values())))
    return drawn_bounds(evaluator, quantity, group)


def _insist_on_room(evaluator: Evaluator, measure: Measure, reading: Reading) -> None:
    if evaluator.tallies.schema.times and reading.rows > _MOST_EXPANDED_ROWS:
        message = msg(
            "bounding {metric} lists every row, and the counts stand for {rows:,}",
            metric=measure.name,
            rows=reading.rows,
        )
        hint = msg("with this many rows, drop the confidence")
        raise SpecError(error("no-confidence", message, hint, measure.span))


def _paired(evaluator: Evaluator, quantity: Linear, group: Group) -> Bounds | None:
    measures = [part for part in quantity.parts if isinstance(part, Measure)]
    metric, reading = measures[0].metric, evaluator.reading(measures[0], group)
    if isinstance(metric.confidence, OwnMethod):
        scopes = [evaluator.scope(measure, group) for measure in measures]
        _insist_on_room(evaluator, measures[0], reading)
        _insist_on_same_rows(scopes)
        return metric.confidence.difference(scopes[0], scopes[1])()
    if not metric.has_fixed_denominator(reading):
        return None  # the two are not on the same rows
    from evaldsl.stats.paired import PairedBounds

    joint = Joint(asks_of(evaluator, quantity, group), evaluator.tallies)
    fixed = broke = rows = 0
    for signature, count in joint.observed.items():
        one_row = Evaluator(
            evaluator.bindings,
            FixedTallies(evaluator.tallies.schema, joint.tallies([(signature, 1)])),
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


def _insist_on_same_rows(scopes: Sequence[Scope]) -> None:
    this, other = (scope.binding for scope in scopes)
    if this.slice == other.slice:
        return
    apart = [
        ir.all_of([a.slice, ir.Not(ir.IsTrue(b.slice))]) for a, b in ((this, other), (other, this))
    ]
    if this.schema.counter.count(this.schema.query(ir.any_of(apart))):
        message = msg(
            "this slice holds different rows for the two models, so their {metric}s are not paired",
            metric=this.use.name,
        )
        hint = msg("slice by a column that they share")
        raise SpecError(error("no-confidence", message, hint, this.use.span))


def plan_confidence(
    planner: Planner, quantity: Linear, each: Each | None, label: str | None
) -> None:
    """Comes after the quantity itself is planned, since it builds on what that asked for."""
    schema = planner.bindings.schema
    measures = [measure for part in quantity.parts for measure in bounded_measures(part)]
    with planner.mistakes.recording(measures[0].span):
        bindings = [planner.bindings[measure] for measure in measures]
        if any(binding.weight for binding in bindings):
            message = msg(
                "weighted rows cannot be bounded honestly: "
                "one heavy row can move a rate any distance"
            )
            hint = msg("remove `weight` or the confidence; for grouped rows, use `count`")
            raise SpecError(error("no-confidence", message, hint))
        _insist_on_independence(planner, measures, each)
        method = measures[0].metric.confidence
        if isinstance(method, FromOrder):
            return
        if not isinstance(method, OwnMethod):
            asked = [traced(binding, label).queries for binding in bindings]
            for measure, queries in zip(measures, asked, strict=True):
                _insist_on_counts(measure, queries)
            planner.also([joint_query([query for each in asked for query in each], schema)])
        elif quantity.is_between_models():
            traces = [Trace(binding, label) for binding in bindings]
            method.difference(*traces)
            for trace in traces:
                planner.add(trace)


def _insist_on_counts(measure: Measure, asked: Iterable[Query]) -> None:
    """Drawing counts says nothing of a sum or a rank, whatever the declaration claims."""
    if any(query.reducer != COUNT for query in asked):
        message = NO_METHOD.of(measure.label)
        raise SpecError(error("no-confidence", message, NO_METHOD.fix, measure.span))


def _insist_on_independence(
    planner: Planner, measures: Sequence[Measure], each: Each | None
) -> None:
    schema = planner.bindings.schema
    if (column := schema.setting_column("subject")) is None:
        return
    bindings = [planner.bindings[measure] for measure in measures]
    groups = planner.bindings.keys_of(each.groupings) if each else ()
    apart = groups if all(binding.keys[: len(groups)] == groups for binding in bindings) else ()
    subject = ir.AsLabel(ir.Column(column))
    rows = ir.all_of(
        [ir.any_of(binding.slice for binding in bindings), ir.Not(ir.IsMissing(subject))]
    )
    query = schema.query(rows, (subject, *apart))

    def verify() -> Iterator[Diagnostic]:
        tally = schema.counter[query]
        if tally.size and (most := int(tally.rows.max())) > 1:
            subjects = tally.keys[0]
            name = min(subjects.values[code] for code in subjects.codes[tally.rows == most])
            message = plural(
                most,
                "the subject {name} has {count:,} row, and rows of one subject are not independent",
                "the subject {name} has {count:,} rows, "
                "and rows of one subject are not independent",
                name=quoted(name),
            )
            hint = msg(
                "judge one row per subject, by a slice or by combining them first, "
                "or remove the confidence"
            )
            yield error("no-confidence", message, hint, measures[0].span)

    planner.checks += present(schema, subject, "subject"), Check([query], verify)
