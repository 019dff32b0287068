"""What `at … confidence` refuses before any data is read, and what to bound instead."""

from collections.abc import Iterator
from fractions import Fraction

from evaldsl.base.diagnostics import Diagnostic, error
from evaldsl.checker.inference import infer
from evaldsl.ir import terms
from evaldsl.ir.linear import Linear, linear
from evaldsl.ir.terms import Term
from evaldsl.messages import msg
from evaldsl.metrics.bounding import FromOrder, OwnMethod, Refusal
from evaldsl.metrics.parameters import THRESHOLD, point_of

_PICKED_THRESHOLD = Refusal(
    msg("its threshold is picked on the same rows"),
    msg("bound a rate at a fixed threshold instead"),
)
_WEIGHTED = Refusal(
    msg("one heavy row can move it any distance"), msg("bound the unweighted rate instead")
)


def why_unbounded(term: Term, is_requirement: bool) -> Iterator[Diagnostic]:
    if term.has(terms.Unknown):
        return
    sides: tuple[Term, ...] = (term,)
    if is_requirement:
        if (
            not isinstance(term, terms.Comparison)
            or term.signs[1:]
            or term.signs[0] in ("==", "!=")
        ):
            hint = msg("write one requirement for each comparison, with <, <=, > or >=")
            yield error(
                "no-confidence", msg("a confidence applies to one comparison"), hint, term.span
            )
            return
        sides = term.operands
    elif terms.is_condition(term) or isinstance(term, terms.View):
        hint = msg("remove the confidence, or show this in a statement of its own")
        yield error(
            "no-confidence", msg("`{code}` has no interval", code=term.span.words), hint, term.span
        )
        return
    measures = [measure for side in sides for measure in bounded_measures(side)]
    refusals = [refusal for measure in measures if (refusal := _refusal(measure))]
    yield from refusals
    if refusals:
        return
    if not measures:
        yield error(
            "no-confidence",
            msg("this does not depend on the data"),
            msg("remove the confidence"),
            term.span,
        )
    elif ranks := [each for each in measures if isinstance(each.metric.confidence, FromOrder)]:
        whole = linear(sides[0]).minus(linear(sides[1]) if sides[1:] else Linear({}, Fraction(0)))
        if not whole.is_one_measure():
            cause = msg("{metric} cannot be bounded as part of this", metric=ranks[0].name)
            hint = msg("compare one {metric} with a number", metric=ranks[0].name)
            yield error("no-confidence", cause, hint, term.span)
    elif apart := [each for each in measures if isinstance(each.metric.confidence, OwnMethod)]:
        whole = linear(sides[0]).minus(linear(sides[1]) if sides[1:] else Linear({}, Fraction(0)))
        if not whole.is_one_measure() and not whole.is_between_models():
            name = apart[0].name
            cause = msg("{metric} cannot be bounded as part of this", metric=name)
            hint = msg(
                "bound one {metric}, or its difference from another model's on the same rows",
                metric=name,
            )
            yield error("no-confidence", cause, hint, term.span)
    elif any(infer(side).degree != 0 for side in sides):
        count = next(each for each in measures if each.metric.unit == "count")
        cause = msg(
            "`{label}` is a count, which grows with the rows, so it has no confidence",
            label=count.label,
        )
        hint = msg("bound a rate, such as `{rate}`", rate=count.metric.rate)
        yield error("no-confidence", cause, hint, count.span)


def bounded_measures(term: Term) -> Iterator[terms.Measure]:
    """The metrics that make the value. Those in a `where` only pick the groups."""
    match term:
        case terms.Measure():
            yield term
        case terms.Fold(body=body):
            yield from bounded_measures(body)
        case terms.Arithmetic(operands=parts) | terms.Operation(operands=parts):
            for part in parts:
                yield from bounded_measures(part)


def _refusal(measure: terms.Measure) -> Diagnostic | None:
    method = measure.metric.confidence
    if point_of(measure) not in (None, THRESHOLD):
        method = _PICKED_THRESHOLD
    elif measure.argument("weight") is not None:
        method = _WEIGHTED
    if not isinstance(method, Refusal):
        return None
    return error("no-confidence", method.of(measure.label), method.fix, measure.span)
