"""What `anytime` refuses before any data is read."""

from collections.abc import Iterator
from fractions import Fraction

from evaldsl.base.diagnostics import Diagnostic, error
from evaldsl.ir import terms
from evaldsl.ir.linear import Linear, linear
from evaldsl.ir.spec import Spec
from evaldsl.messages import msg

USE_ATTEMPTS = msg(
    "fix the number of looks beforehand, and write it in place of `anytime`: attempts = 10"
)


def lone_proportion(quantity: Linear) -> tuple[terms.Measure, Fraction] | None:
    """The proportion that the quantity is a multiple of, with the factor."""
    match list(quantity.parts.items()):
        case [(terms.Measure() as measure, factor)] if factor and measure.metric.is_proportion:
            return measure, factor
    return None


def why_not_anytime(spec: Spec) -> Iterator[Diagnostic]:
    """Its proof needs independent rows that each count once, and a model that stays the same."""
    bounded = [rule.condition for rule in spec.conditions if rule.confidence]
    bounded += (term for show in spec.shows if show.confidence for _, term in show.items)
    for name in ("subject", "weight"):
        if bounded and name in spec.settings:
            cause = msg(
                "`anytime` needs independent rows that count once each, "
                "so it cannot go with `{setting}`",
                setting=name,
            )
            yield error("no-confidence", cause, USE_ATTEMPTS, spec.settings.span("anytime"))
    for term in bounded:
        if not term.has(terms.Unknown) and not _is_covered(term):
            cause = msg(
                "`anytime` covers only one unweighted proportion of a fixed model, "
                "and `{code}` is not one",
                code=term.span.words,
            )
            yield error("no-confidence", cause, USE_ATTEMPTS, term.span)
    for rule in spec.constraints:
        if rule.confidence:
            cause = msg("`anytime` is for a fixed model, and does not cover choosing its threshold")
            fix = msg("choose it in a run without `anytime`, then set `threshold` to that number")
            yield error("no-confidence", cause, fix, rule.written)


def _is_covered(term: terms.Term) -> bool:
    quantity = linear(term)
    if isinstance(term, terms.Comparison):
        quantity = linear(term.operands[0]).minus(linear(term.operands[1]))
    if (lone := lone_proportion(quantity)) is None:
        return False
    # The commonest class can change as rows arrive.
    return lone[0].argument("weight") is None and lone[0].context.model != terms.MAJORITY
