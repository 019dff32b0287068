"""What a part of a spec means, without where and in which words the spec says it."""

from collections.abc import Hashable, Mapping

from evaldsl.base.diagnostics import Span
from evaldsl.base.values import MIRRORED
from evaldsl.ir import rows, terms
from evaldsl.ir.spec import Logits, Rule, Waiver

# The only fields that are passed over. One that is added to a node counts until it is listed here.
_WORDING: dict[type, tuple[str, ...]] = {
    terms.Constant: ("percent", "param"),
    terms.Measure: ("label",),
    Rule: ("title", "phrasing"),
    Waiver: ("groups_text",),
}


def meaning(part: object, *without: str) -> Hashable:
    """Equal only for parts that are judged alike, apart from the fields in `without`."""
    kind: object = type(part)
    match part:
        case Span():
            return None
        case terms.Comparison():
            return terms.Comparison, frozenset(map(meaning, links(part)))
        case terms.Operation(name="and" | "or"):
            return part.name, frozenset(map(meaning, part.operands))
        case rows.And() | rows.Or():
            return kind, frozenset(map(meaning, part.conditions))
        case rows.OneOf():
            return meaning(_fields(part, ("texts",))), frozenset(part.texts)
        case Logits():
            return Logits, str(part), part.function
        case _ if hasattr(part, "_fields"):
            return kind, meaning(_fields(part, without))
        case Mapping():
            return frozenset((key, meaning(value)) for key, value in part.items())
        case tuple() | list():
            return tuple(map(meaning, part))
    # A float is compared with a tolerance, and a fraction is not.
    return kind, part


def _fields(part: object, without: tuple[str, ...]) -> dict[str, object]:
    passed = (*without, *_WORDING.get(type(part), ()))
    names: tuple[str, ...] = part._fields  # type: ignore[attr-defined]
    return {name: getattr(part, name) for name in names if name not in passed}


Link = tuple[terms.Term, str, terms.Term]


def links(comparison: terms.Comparison) -> list[Link]:
    """Each pair of sides, with a lone number on the right, and else with the sign `>`."""
    found = []
    sides = comparison.operands
    for left, sign, right in zip(sides, comparison.signs, sides[1:], strict=False):
        is_fixed = [isinstance(side, terms.Constant) for side in (left, right)]
        is_turned = is_fixed[0] if any(is_fixed) else sign[0] == "<"
        found.append((right, MIRRORED[sign], left) if is_turned else (left, sign, right))
    return sorted(found, key=lambda link: link[1][0], reverse=True)
