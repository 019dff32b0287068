"""A term as a constant plus multiples of parts, which is how confidence picks its method."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from evaldsl.base.diagnostics import Span
from evaldsl.base.nodes import Kind, Node
from evaldsl.ir import terms
from evaldsl.ir.terms import Term

_NOWHERE = Span(None, "", 0, 0)


class Linear(NamedTuple):
    parts: Mapping[Term, Fraction]
    constant: Fraction

    def scaled(self, factor: Fraction) -> "Linear":
        return Linear({part: k * factor for part, k in self.parts.items()}, self.constant * factor)

    def plus(self, *others: "Linear") -> "Linear":
        parts = dict(self.parts)
        for other in others:
            for part, factor in other.parts.items():
                parts[part] = parts.get(part, Fraction(0)) + factor
        return Linear(parts, sum((other.constant for other in others), self.constant))

    def minus(self, other: "Linear") -> "Linear":
        return self.plus(other.scaled(Fraction(-1)))

    def is_one_measure(self) -> bool:
        match list(self.parts.items()):
            case [(terms.Measure(), factor)]:
                return factor != 0
        return False

    def is_between_models(self) -> bool:
        """One metric minus the same metric of another model, on the same rows."""
        match list(self.parts.items()):
            case [(terms.Measure() as one, a), (terms.Measure() as other, b)] if a == -b != 0:
                return _meaning(one) == _meaning(other)
        return False

    def words(self) -> str:
        text = ""
        for part, factor in self.parts.items():
            times = "" if abs(factor) == 1 else f"{float(abs(factor)):g} * "
            name = part.label if isinstance(part, terms.Measure) else part.span.words
            text += f" {'-' if factor < 0 else '+'} {times}{name}"
        return text[3:] if text.startswith(" +") else "-" + text[3:]


def linear(term: Term) -> Linear:
    if isinstance(term, terms.Constant):
        return Linear({}, Fraction(term.value))
    if not isinstance(term, terms.Arithmetic):
        return Linear({term: Fraction(1)}, Fraction(0))
    result = linear(term.operands[0])
    rest = zip(term.signs, map(linear, term.operands[1:]), strict=True)
    if term.signs[0] in "+-":
        return result.plus(*(each.scaled(Fraction(f"{sign}1")) for sign, each in rest))
    for sign, operand in rest:
        if not operand.parts and operand.constant:
            result = result.scaled(operand.constant if sign == "*" else 1 / operand.constant)
        elif sign == "*" and not result.parts:
            result = operand.scaled(result.constant)
        else:
            return Linear({term: Fraction(1)}, Fraction(0))
    return result


def unplaced(node: Kind) -> Kind:
    """What the node means, without where and in which words the spec says it."""
    known: dict[Node, Node] = {}

    def strip(part: Node) -> Node:
        if part not in known:
            stripped = part.rebuilt(strip)
            if isinstance(part, terms.Use):
                stripped = stripped.replace(label="")
            known[part] = stripped.replace(span=_NOWHERE) if hasattr(part, "span") else stripped
        return known[part]

    return strip(node)  # type: ignore[return-value]


def _meaning(measure: terms.Measure) -> Node:
    """The measure without its model, its threshold and its place in the spec."""
    arguments = tuple(pair for pair in measure.arguments if pair[0] != "threshold")
    context = measure.context.replace(model=None)
    return unplaced(measure.replace(arguments=arguments, context=context))
