"""What `at … confidence` refuses before any data is read, and what to bound instead."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from evaldsl.base.diagnostics import Diagnostic, Span, error
from evaldsl.base.formatting import to_float
from evaldsl.checker.inference import infer, range_of
from evaldsl.ir import terms
from evaldsl.ir.linear import Linear, linear, unplaced
from evaldsl.ir.terms import Term
from evaldsl.messages import Message, msg
from evaldsl.metrics.bounding import FromCounts, FromOrder, OfMean, OwnMethod, Refusal
from evaldsl.metrics.parameters import CAP, THRESHOLD, Parameter, point_of

_PICKED_THRESHOLD = Refusal(
    msg("its threshold is picked on the same rows"),
    msg("bound a rate at a fixed threshold instead"),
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
    whole = linear(sides[0]).minus(linear(sides[1]) if sides[1:] else Linear({}, Fraction(0)))
    # Only the data tells whether the groups are subjects, and then any metric will do.
    if not is_mean_of_groups(whole):
        yield from why_no_method(in_squares(whole) if is_requirement else whole, sides, term.span)


def is_mean_of_groups(quantity: Linear) -> bool:
    """Whether it only adds up means of groups' own values, which have a known range."""
    return bool(quantity.parts) and all(
        factor and isinstance(part, terms.Fold) and _is_mean_of_own_values(part)
        for part, factor in quantity.parts.items()
    )


def _is_mean_of_own_values(fold: terms.Fold) -> bool:
    (low, high), depth = range_of(fold), len(fold.each.around.groups)
    is_own = all(each.context.groups[depth:] for each in bounded_measures(fold))
    return fold.name == "mean" and is_own and -math.inf < low < high < math.inf


def in_squares(quantity: Linear) -> Linear:
    """`RMSE - r * prod.RMSE` has the sign of `MSE - r² * prod.MSE`, which is a mean."""
    squares: dict[Term, Fraction] = {}
    for part, factor in quantity.parts.items():
        method = part.metric.confidence if isinstance(part, terms.Measure) else None
        if isinstance(part, terms.Measure) and isinstance(method, OfMean) and method.root_of:
            squared = part.replace(declared=method.root_of, label=f"{part.label}²")
            squares[squared] = factor * abs(factor)
    is_ratio = len(squares) == len(quantity.parts) == 2 and math.prod(squares.values()) < 0
    return Linear(squares, Fraction(0)) if is_ratio and not quantity.constant else quantity


def why_no_method(whole: Linear, sides: Sequence[Term], at: Span) -> Iterator[Diagnostic]:
    """`whole` is the difference of the sides."""
    measures = [measure for side in sides for measure in bounded_measures(side)]
    if refusals := [found for measure in measures if (found := _refusal(measure, whole))]:
        yield from refusals
    elif folds := [each for side in sides for each in _unbounded_folds(side)]:
        cause = msg("`{name}` over groups has no confidence method", name=folds[0].name)
        yield error("no-confidence", cause, msg("bound `mean`, `min` or `gap`"), folds[0].span)
    elif not measures:
        cause = msg("this does not depend on the data")
        yield error("no-confidence", cause, msg("remove the confidence"), at)
    elif apart := [each for each in measures if not isinstance(each.metric.confidence, FromCounts)]:
        if hint := _what_stands_apart(apart[0], whole):
            cause = msg("{metric} cannot be bounded as part of this", metric=apart[0].name)
            yield error("no-confidence", cause, hint, at)
    elif any(infer(side).degree != 0 for side in sides):
        count = next(each for each in measures if each.metric.unit == "count")
        cause = msg(
            "`{label}` is a count, which grows with the rows, so it has no confidence",
            label=count.label,
        )
        hint = msg("bound a rate, such as `{rate}`", rate=count.metric.rate)
        yield error("no-confidence", cause, hint, count.span)


def _unbounded_folds(term: Term) -> Iterator[terms.Fold]:
    return (fold for fold in term.find(terms.Fold) if fold.name in ("median", "std"))


def _what_stands_apart(measure: terms.Measure, whole: Linear) -> Message | None:
    """How to use a metric that does more than count rows. None if that is how it is used."""
    method, code = measure.metric.confidence, measure.span.words
    if whole.is_one_measure():
        return None
    if isinstance(method, FromOrder):
        return msg("compare one {metric} with a number", metric=measure.name)
    if isinstance(method, OwnMethod):
        hint = msg(
            "bound one {metric}, or its difference from another model's on the same rows",
            metric=measure.name,
        )
        return None if whole.is_between_models() else hint
    if all(factor and _is_mean_beside(part, measure) for part, factor in whole.parts.items()):
        return None
    nearly = ">= 0.95" if measure.metric.better == "higher" else "<= 1.05"
    return msg(
        "compare it with a number, or with another model on the same rows: `{code}`",
        code=f"{code} {nearly} * prod.{code}",  # code
    )


def _is_mean_beside(part: Term, measure: terms.Measure) -> bool:
    """Whether it is a mean over the same rows, or over the same queries."""
    if not isinstance(part, terms.Measure):
        return False
    method = part.metric.confidence
    if isinstance(method, OfMean):
        is_alike = isinstance(measure.metric.confidence, OfMean) and not method.root_of
    else:
        is_alike = part.metric is measure.metric and part.arguments == measure.arguments
    contexts = {unplaced(each.context.replace(model=None)) for each in (part, measure)}
    return is_alike and len(contexts) == 1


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


def _refusal(measure: terms.Measure, whole: Linear) -> Diagnostic | None:
    method = measure.metric.confidence
    if point_of(measure) not in (None, THRESHOLD):
        method = _PICKED_THRESHOLD
    elif isinstance(method, OfMean) and method.needs and not measure.argument(method.needs.name):
        limit = abs(to_float(whole.constant)) if whole.is_one_measure() else 0
        method = _without_range(measure, method.needs, limit)
    if not isinstance(method, Refusal):
        return None
    return error("no-confidence", method.of(measure.label), method.fix, measure.span)


def _without_range(measure: terms.Measure, needs: Parameter, limit: float) -> Refusal:
    """The example is wide enough for the limit to stay open, since no data has been read."""
    if needs is CAP:
        limit = math.sqrt(limit) if measure.metric.unit == "target²" else limit
        return Refusal(
            msg("a rare huge error can move it any distance"),
            msg(
                "write `{code}`, with a cap beyond which one error is as bad as another",
                code=_with(measure, f"cap = {_rounded(10 * limit) if limit else CAP.example}"),
            ),
        )
    top = 10 ** (math.floor(math.log10(limit)) + 1) if 0 < limit < math.inf else 1
    return Refusal(
        msg("a rare huge value can move it any distance"),
        msg(
            "write `{code}`, with the lowest and the highest value that the column can hold",
            code=_with(measure, f"range = [0, {_rounded(max(top, 1))}]"),
        ),
    )


def _with(measure: terms.Measure, argument: str) -> str:
    """The measure as it is written, with one more argument."""
    span = measure.span
    slices = [each.span.start for each in measure.context.rows if each.span.source is span.source]
    end = min((start for start in slices if span.start < start < span.end), default=span.end)
    call = span._replace(end=end).words.rstrip("[［【 ")
    rest = span.words[len(call) :]
    return f"{call[:-1]}, {argument}){rest}" if call[-1] in ")）" else f"{call}({argument}){rest}"


def _rounded(number: float) -> str:
    return f"{float(f'{number:.2g}'):.15g}"
