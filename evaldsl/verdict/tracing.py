"""From a result back to the metrics, and the group, that decided it."""

from collections.abc import Iterator
from typing import NamedTuple

from evaldsl.base.formatting import to_float
from evaldsl.base.report import STATUSES_WORST_FIRST, Requirement, Result
from evaldsl.base.undefined import Undefined
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import EVERYTHING, Group
from evaldsl.ir import terms
from evaldsl.ir.spec import Rule, Show
from evaldsl.ir.terms import Each, Measure, Term


class Lead(NamedTuple):
    """A metric whose rows are worth a look."""

    measure: Measure
    group: Group
    floor: bool  # its low values are the trouble


def of_rule(
    evaluator: Evaluator, rule: Rule, requirement: Requirement
) -> tuple[Result, list[Lead]]:
    """Its worst result, and what lies behind that."""
    groups = evaluator.members(rule.each, EVERYTHING).groups if rule.each else ()
    at, result = min(
        enumerate(requirement.results),
        key=lambda each: (STATUSES_WORST_FIRST.index(each[1].status), _room(each[1])),
    )
    if rule.each and at >= len(groups):
        return result, []
    return result, _distinct(
        _leads(evaluator, rule.condition, groups[at] if groups else EVERYTHING)
    )


def of_show(evaluator: Evaluator, show: Show) -> list[Lead]:
    """Of a table, the group that is worst by its first metric of a model."""
    values = [term for _, term in show.items if not isinstance(term, terms.View)]
    telling = [term for term in values if _better(term)] or values
    if not telling:
        return []
    term = telling[0] if show.each else telling[-1]
    floor = _better(term) == "higher"
    group = _extreme(evaluator, term, show.each, EVERYTHING, floor) if show.each else EVERYTHING
    return [] if group is None else _distinct(_leads(evaluator, term, group, floor))


def _room(result: Result) -> float:
    """How far the value is inside its nearest limit."""
    if result.value is None:
        return 0
    gaps = ((limit.operator, to_float(result.value - limit.value)) for limit in result.limits)
    return min(
        (gap if ">" in sign else -gap if "<" in sign else 0 for sign, gap in gaps), default=0
    )


def _better(term: Term) -> str | None:
    return next(filter(None, (each.metric.better for each in term.find(Measure))), None)


def _leads(evaluator: Evaluator, term: Term, group: Group, floor: bool = False) -> Iterator[Lead]:
    match term:
        case Measure():
            yield Lead(term, group, floor)
        case terms.Comparison(operands=operands):
            # The other side is a limit, even where it is a metric: `overall(recall) - 5%`.
            sides = [at for at, side in enumerate(operands) if not terms.is_constant(side)]
            for at in sorted(sides, key=lambda at: _is_yardstick(operands[at], group))[:1]:
                yield from _leads(
                    evaluator, operands[at], group, _is_low(evaluator, term, at, group)
                )
        case terms.Operation(name="and" | "or", operands=operands):
            unmet = [each for each in operands if not evaluator.value(each, group)]
            for operand in unmet or operands:
                yield from _leads(evaluator, operand, group)
        case terms.Operation(name="not", operands=operands):
            leads = _leads(evaluator, operands[0], group)
            yield from (lead._replace(floor=not lead.floor) for lead in leads)
        case terms.Operation(operands=operands) | terms.Arithmetic(operands=operands):
            own = [each for each in operands if not _is_yardstick(each, group)]
            for operand in own or operands:
                yield from _leads(evaluator, operand, group, floor)
        case terms.Fold(name=name, body=body, each=each):
            lowest = name == "min" or (name != "max" and _better(body) == "higher")
            if (inside := _extreme(evaluator, body, each, group, lowest)) is not None:
                yield from _leads(evaluator, body, inside, lowest)


def _is_low(evaluator: Evaluator, comparison: terms.Comparison, at: int, group: Group) -> bool:
    """Whether that side is held up by a floor. In a chain, whether it is below the first link."""
    if len(comparison.operands) > 2:
        first = comparison.replace(operands=comparison.operands[:2], signs=comparison.signs[:1])
        return ("<" in comparison.signs[0]) != bool(evaluator.value(first, group))
    return (">" if at == 0 else "<") in comparison.signs[0]


def _is_yardstick(term: Term, group: Group) -> bool:
    """Another model's metric, a size, or a metric of more than this group."""
    return all(
        each.context.model not in (None, terms.CANDIDATE)
        or each.metric.is_size
        or (bool(group.values) and not each.context.groups)
        for each in term.find(Measure)
    )


def _extreme(
    evaluator: Evaluator, term: Term, each: Each, around: Group, lowest: bool
) -> Group | None:
    groups = [group for group, skipped in evaluator.members(each, around) if not skipped]
    values = [(evaluator.value(term, group), group) for group in groups]
    known = [pair for pair in values if not isinstance(pair[0], Undefined)]
    return (min if lowest else max)(known, key=lambda pair: pair[0])[1] if known else None


def _distinct(leads: Iterator[Lead]) -> list[Lead]:
    return list({(lead.measure.label, lead.group): lead for lead in leads}.values())
