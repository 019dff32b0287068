"""Picks the method that bounds a quantity, and applies it to rows or to their subjects."""

from fractions import Fraction

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.formatting import format_number
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.cell_guards import within_max_weight
from evaldsl.binding.metric_rows import Trace
from evaldsl.binding.planner import Planner
from evaldsl.checker.boundable import is_mean_of_groups, why_no_method
from evaldsl.confidence import cautions
from evaldsl.confidence.bounded import Bounded
from evaldsl.confidence.entries import Subject, by_subject, unless_pending
from evaldsl.confidence.method import Method
from evaldsl.confidence.of_counts import Formula, PairedRates, Rate
from evaldsl.confidence.of_means import Means
from evaldsl.confidence.of_ranks import AsDeclared, Quantile
from evaldsl.confidence.of_units import FoldOverSubjects, MeanOverSubjects
from evaldsl.confidence.subjects import Subjects, all_are_named, is_over_subjects, subjects_of
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import Group
from evaldsl.ir.linear import Linear
from evaldsl.ir.terms import Each, Fold, Measure
from evaldsl.messages import Message, msg, plural
from evaldsl.metrics.bounding import FromCounts, FromOrder, OfMean, OfSubjects, OwnMethod
from evaldsl.metrics.readings import Reading

_AS_DECLARED: dict[type, type[Method]] = {
    OfMean: Means,
    OfSubjects: MeanOverSubjects,
    OwnMethod: AsDeclared,
    FromOrder: Quantile,
}


def lone_reading(
    evaluator: Evaluator, quantity: Linear, group: Group
) -> tuple[Measure, Reading, Fraction] | None:
    if not quantity.is_one_measure():
        return None
    ((measure, factor),) = quantity.parts.items()
    assert isinstance(measure, Measure)
    return measure, evaluator.reading(measure, group), factor


def _kind_of(bindings: Bindings, quantity: Linear, label: str | None) -> type[Method]:
    first = next(iter(quantity.parts))
    if is_mean_of_groups(quantity):
        if all(
            is_over_subjects(bindings.schema, fold, bindings.keys_of(fold.each.groupings))
            for fold in quantity.parts
            if isinstance(fold, Fold)
        ):
            return FoldOverSubjects
        if refusals := list(why_no_method(quantity, list(quantity.parts), first.span)):
            raise SpecError(*refusals)
    if bindings.spec.settings.has_sets:
        from evaldsl.confidence.of_items import ItemRates, counts_items

        if counts_items(Formula(bindings, quantity, label, 0)):
            return ItemRates
    if not isinstance(first, Measure):
        return Formula
    metric, method = first.metric, first.metric.confidence
    if not isinstance(method, FromCounts):
        return _AS_DECLARED[type(method)]
    reading = metric.read(Trace(bindings[first], label), *bindings[first].arguments)
    if quantity.is_one_measure() and (method.of_share or metric.is_binomial(reading)):
        return Rate
    is_paired = quantity.is_between_models() and metric.has_fixed_denominator(reading)
    return PairedRates if is_paired else Formula


def plan_confidence(
    planner: Planner, quantity: Linear, each: Each | None, label: str | None
) -> None:
    """Comes after the quantity itself is planned, since it builds on what that asked for."""
    bindings, schema = planner.bindings, planner.bindings.schema
    with planner.mistakes.recording(next(iter(quantity.parts)).span):
        depth = len(bindings.keys_of(each.groupings)) if each else 0
        method = _kind_of(bindings, quantity, label)(bindings, quantity, label, depth)
        if method.weight and not isinstance(method, FoldOverSubjects):
            _insist_on_known_weights(method)
            planner.checks.append(within_max_weight(schema, method.weight, method.uses[0].slice))
        method.plan(planner)
        named, suspects = subjects_of(method)
        for subject in filter(None, [named, *((each,) for each in suspects)]):
            planner.also(unless_pending(by_subject(method.query, subject)))
        if (column := schema.setting_column("subject")) is not None:
            planner.checks.append(all_are_named(method, column))


def _insist_on_known_weights(method: Method) -> None:
    if not method.takes_weights:
        cause = msg("with weights, only one rate or mean can be bounded, or two models' difference")
        fix = msg("bound a rate such as `recall`, or remove the weight or the confidence")
        raise method.refusal(cause, fix)
    if "max_weight" not in method.schema.settings:
        cause = msg(
            "weighted rows cannot be bounded honestly without their largest weight: "
            "one heavy row can move a rate any distance"
        )
        fix = msg(
            "add `max_weight = 100`, with the most that any row could weigh, in this file or not; "
            "for grouped rows, use `count`"
        )
        raise method.refusal(cause, fix)


def _method(evaluator: Evaluator, quantity: Linear, group: Group) -> tuple[Method, Subjects]:
    """One for all groups, and for all thresholds."""
    bindings, memory = evaluator.bindings, evaluator.exact.tallies.memory
    label, depth = group.positive, len(group.values)
    if (key := (Method, bindings, *quantity.parts.items(), label, depth)) not in memory:
        method = _kind_of(bindings, quantity, label)(bindings, quantity, label, depth)
        memory[key] = method, subjects_of(method)
    found: tuple[Method, Subjects] = memory[key]
    return found


def follows_from_counts(evaluator: Evaluator, quantity: Linear, group: Group) -> bool:
    """Whether equal counts make equal bounds, which neither subjects nor weights allow."""
    method, subjects = _method(evaluator, quantity, group)
    return isinstance(method, Formula) and not (method.weight or any(subjects))


def bounds_on(evaluator: Evaluator, quantity: Linear, group: Group) -> Bounded:
    """Of the parts, without the constant. The quantity must have a value."""
    method, (subject, suspects) = _method(evaluator, quantity, group)
    if subject:
        found = _of_subjects(evaluator, method, group, subject)
    else:
        found = method.of_rows(evaluator, group)
    assumes = list(found.assumes)
    doubts = [
        doubt
        for suspect in suspects
        for doubt in cautions.repeated_subjects(evaluator, method, group, suspect, found)
    ]
    if not isinstance(method, FoldOverSubjects):
        if method.weight:
            heaviest = format_number(method.schema.settings.value("max_weight"))
            assumes.append(msg("assuming no weight above {weight}", weight=heaviest))
        if folds := cautions.folds_over_columns(quantity):
            assumes.append(msg("for these groups"))
            doubts += (e for fold in folds for e in cautions.fixed_groups(evaluator, fold, group))
    return found._replace(assumes=tuple(assumes), cautions=tuple(doubts))


def _of_subjects(evaluator: Evaluator, method: Method, group: Group, subject: Subject) -> Bounded:
    settings, sample = method.schema.settings, method.sample(evaluator, group, subject)
    largest = int(settings.value("max_subject_rows", sample.most_rows))
    if sample.most_rows > largest:
        cause = msg(
            "a subject has {rows:,} rows in `{label}`, more than `max_subject_rows` allows",
            rows=sample.most_rows,
            label=method.measures[0].label,
        )
        fix = msg("raise it to the most rows that any subject could have, in this file or not")
        raise SpecError(error("out-of-range", cause, fix, settings.span("max_subject_rows")))
    if largest <= 1:
        return method.of_rows(evaluator, group)._replace(subjects=sample.subjects)
    assumes = _assumed_of_subjects(method, largest)
    return Bounded(sample.bounds(largest), assumes, "subject", sample.subjects)


def _assumed_of_subjects(method: Method, largest: int) -> tuple[Message, ...]:
    settings = method.schema.settings
    size = plural(
        largest,
        "assuming independent subjects, none with more than {count:,} such row",
        "assuming independent subjects, none with more than {count:,} such rows",
    )
    # Under a table of groups this is said once.
    if "max_subject_rows" not in settings and (method.rows.keys or method.label):
        size = msg("assuming independent subjects, none larger than its group's largest")
    if "subject" in settings:
        return (size,)
    return msg("with the rows of one id as one subject"), size
