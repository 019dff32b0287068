"""What `at … confidence` refuses before any data is read, and what to bound instead."""

from collections.abc import Iterator
from fractions import Fraction

from evaldsl.base.diagnostics import Diagnostic, error
from evaldsl.ir import terms
from evaldsl.ir.linear import Linear, linear
from evaldsl.ir.terms import Term
from evaldsl.metrics import METRICS
from evaldsl.metrics.parameters import POINTS

_RATES = {
    "FN": "recall", "TP": "recall", "FP": "FPR", "TN": "specificity", "alerts": "alert_rate",
    "errors": "error_rate", "correct": "accuracy", "positives": "prevalence",
    "negatives": "prevalence", "broke": "broke(…) / n", "fixed": "fixed(…) / n",
    "confused": "confused(…) / n",
}  # fmt: skip
_INSTEAD = {
    "regression": ("a rare huge error can move it any distance", "within(…)"),
    "columns": ("a rare huge value can move it any distance", "share(column <= limit)"),
    "calibration": ("no method keeps its promise on few rows", "AUC, or a rate at a threshold,"),
    "scores": ("no method keeps its promise on few rows", "AUC, or a rate at a threshold,"),
}
_PROPORTIONS = ("share", "within", "top_k_accuracy")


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
            hint = "write one requirement for each comparison, with <, <=, > or >="
            yield error("no-confidence", "a confidence applies to one comparison", hint, term.span)
            return
        sides = term.operands
    elif terms.is_condition(term) or isinstance(term, terms.View):
        hint = "remove the confidence, or show this in a statement of its own"
        yield error("no-confidence", f"`{term.span.words}` has no interval", hint, term.span)
        return
    measures = [measure for side in sides for measure in bounded_measures(side)]
    refusals = [refusal for measure in measures if (refusal := _refusal(measure))]
    yield from refusals
    if refusals:
        return
    if not measures:
        yield error(
            "no-confidence", "this does not depend on the data", "remove the confidence", term.span
        )
    elif any(measure.name == "AUC" for measure in measures):
        whole = linear(sides[0]).minus(linear(sides[1]) if sides[1:] else Linear({}, Fraction(0)))
        if not whole.is_one_measure() and not whole.is_between_models():
            hint = "bound one AUC, or its difference from another model's on the same rows"
            yield error("no-confidence", "AUC cannot be bounded as part of this", hint, term.span)
    elif any(_degree(side) != 0 for side in sides):
        counts = [each for each in measures if METRICS[each.name].unit == "count"]
        rate = _RATES.get(counts[0].name, "share(…)")
        message = (
            f"`{counts[0].label}` is a count, which grows with the rows, so it has no confidence"
        )
        yield error("no-confidence", message, f"bound a rate, such as `{rate}`", counts[0].span)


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
    family = METRICS[measure.name].formula.__module__.rpartition(".")[2]
    if any(measure.argument(point.name) is not None for point in POINTS[1:]):
        why, instead = "its threshold is picked on the same rows", "a rate at a fixed threshold"
    elif measure.argument("weight") is not None:
        why, instead = "one heavy row can move it any distance", "the unweighted rate"
    elif measure.name == "excluded":
        why, instead = "excluded rows are outside the sample", "a share(…) of the rows"
    elif family in _INSTEAD and measure.name not in (*_PROPORTIONS, "AUC"):
        why, instead = _INSTEAD[family]
    else:
        return None
    message = f"`{measure.label}` cannot be bounded honestly: {why}"
    return error("no-confidence", message, f"bound {instead} instead", measure.span)


def _degree(term: Term) -> Fraction | None:
    """The power of the number of rows that the term grows with, or None if there is no one."""
    match term:
        case terms.Measure(name=name):
            return Fraction(METRICS[name].unit == "count")
        case terms.Fold(name=name, body=body):
            degree = _degree(body)
            return Fraction(0) if name == "ratio" and degree is not None else degree
        case terms.Arithmetic(operands=parts) | terms.Operation(operands=parts):
            known = [_degree(part) for part in parts]
            degrees = [degree for degree in known if degree is not None]
            if len(degrees) < len(known):
                return None
            if isinstance(term, terms.Arithmetic) and term.signs[0] in "*/":
                pairs = zip(("*", *term.signs), degrees, strict=True)
                return sum(
                    (degree if sign == "*" else -degree for sign, degree in pairs), Fraction(0)
                )
            alike = {
                degree
                for part, degree in zip(parts, degrees, strict=True)
                if not (isinstance(part, terms.Constant) and part.value == 0)
            }
            halved = isinstance(term, terms.Operation) and term.name == "sqrt"
            return alike.pop() / (2 if halved else 1) if len(alike) == 1 else None
    return Fraction(0)
