"""Shows how a value came about: `60/100 = 60%`."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from evaldsl.base.diagnostics import counted
from evaldsl.base.formatting import Number, Style, format_number, to_float
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value
from evaldsl.checker.inference import infer
from evaldsl.evaluate.evaluator import Evaluator, Member
from evaldsl.evaluate.groups import Group
from evaldsl.ir import terms
from evaldsl.ir.terms import Term
from evaldsl.messages import listing
from evaldsl.metrics import METRICS

_MOST_PARTS = 6


def style_of(term: Term) -> Style:
    """Whether it reads best in percent."""
    return infer(term).style


def figure(value: Value, style: Style, beside: Number | None = None) -> str:
    return "undefined" if isinstance(value, Undefined) else format_number(value, style, beside)


def working(
    evaluator: Evaluator, term: Term, group: Group, style: Style, beside: Number | None = None
) -> str:
    if isinstance(term, terms.Measure):
        return _of_measure(evaluator, term, group, style, beside)
    if terms.is_condition(term):
        text, holds = of_condition(evaluator, term, group), evaluator.value(term, group)
        if isinstance(term, terms.Comparison) or isinstance(holds, Undefined):
            return text
        return f"{'holds' if holds else 'does not hold'}, since {text}"
    text = _in_unit(evaluator, term, group, style, beside)
    if isinstance(term, terms.Fold):
        return text + _once(_of_fold, evaluator, term, group)
    match term:
        case terms.Operation(name="abs", operands=[terms.Measure() as inner]):
            if evaluator.value(inner, group) == evaluator.value(term, group):
                return text
    parts = [
        f"{_label(part)} = {_in_unit(evaluator, part, group, style_of(part))}"
        + (_once(_skipped, evaluator, part, group) if isinstance(part, terms.Fold) else "")
        for part in _leaves(term)[: _MOST_PARTS + 1]
    ]
    more = ", …" if parts[_MOST_PARTS:] else ""
    return f"{text} ({', '.join(parts[:_MOST_PARTS])}{more})" if parts else text


def _in_unit(
    evaluator: Evaluator, term: Term, group: Group, style: Style, beside: Number | None = None
) -> str:
    value, unit = evaluator.value(term, group), unit_of(evaluator, term)
    text = figure(value, style, beside)
    return f"{text} {unit}" if unit and style != "share" and type(value) is not Undefined else text


def unit_of(evaluator: Evaluator, term: Term) -> str | None:
    """The setting `unit`, where the term is sure to be in it."""
    units = {
        (evaluator.bindings[each].model.settings.value("unit"), each.metric.unit)
        for each in infer(term).unit_from
    }
    match list(units):
        case [(unit, power)] if unit:
            return f"{unit}{power.removeprefix('target')}"
    return None


def of_condition(evaluator: Evaluator, term: Term, group: Group) -> str:
    """Each comparison of an `and`, `or` or `not`, with its outcome."""
    if isinstance(term, terms.Operation):
        return "; ".join(
            of_condition(evaluator, part, group) for part in term.operands[:_MOST_PARTS]
        )
    assert isinstance(term, terms.Comparison)
    holds, sides = evaluator.compared(term, group)
    if isinstance(holds, Undefined):
        return f"{term.span.words} is undefined"
    return (
        f"{term.span.words} {'holds' if holds else 'does not hold'}: "
        f"{of_comparison(evaluator, term, group, sides)}"
    )


def of_comparison(
    evaluator: Evaluator, term: terms.Comparison, group: Group, sides: Sequence[Value]
) -> str:
    style, texts = style_of(term), []
    for at, (operand, side) in enumerate(zip(term.operands, sides, strict=True)):
        if not isinstance(operand, terms.Constant):
            nearest = _nearest(side, [*sides[:at], *sides[at + 1 :]])
            texts.append(working(evaluator, operand, group, style, nearest))
    named = [each for each in term.operands if isinstance(each, terms.Constant) and each.param]
    limits = [f"{each.span.words} = {format_number(each.value, style)}" for each in named]
    return " against ".join(texts + limits)


def _nearest(side: Value, others: Sequence[Value]) -> Number | None:
    known = [other for other in others if type(other) is not Undefined]
    if known[1:] and type(side) is not Undefined:
        known.sort(key=lambda other: (other == side, abs(to_float(other) - to_float(side))))
    return known[0] if known else None


def _of_measure(
    evaluator: Evaluator, measure: terms.Measure, group: Group, style: Style, beside: Number | None
) -> str:
    reading, metric = evaluator.reading(measure, group), METRICS[measure.name]
    text = figure(reading.value, style, beside)
    if isinstance(reading.value, Undefined):
        return text
    if reading.shape in ("proportion", "quotient"):
        text = f"{format_number(reading.top)}/{format_number(reading.bottom)} = {text}"
    elif reading.shape == "count" and metric.counts and type(reading.value) is int:
        text = str(metric.counts.amount(reading.value))
    elif unit := unit_of(evaluator, measure):
        text = f"{text} {unit}"
    return f"{text}, {reading.remark}" if reading.remark else text


def _once(
    describe: Callable[[Evaluator, terms.Fold, list[Member]], str],
    evaluator: Evaluator,
    fold: terms.Fold,
    group: Group,
) -> str:
    members = evaluator.members(fold.each, group)
    key = (describe, fold, id(members))
    if key not in evaluator.workings:
        evaluator.workings[key] = describe(evaluator, fold, members)
    return evaluator.workings[key]


def _of_fold(evaluator: Evaluator, fold: terms.Fold, members: list[Member]) -> str:
    kept = [member.group for member in members if not member.skipped]
    distinct: dict[int, tuple[Value, Group]] = {}
    for group in kept:
        value = evaluator.value(fold.body, group)
        distinct.setdefault(id(value), (value, group))
    found, ends = distinct.values(), []
    if found and not any(isinstance(value, Undefined) for value, _ in found):
        for word, pick, unless in (("lowest", min, "max"), ("highest", max, "min")):
            if fold.name != unless:
                where = pick(found, key=lambda pair: pair[0])[1]
                text = working(evaluator, fold.body, where, style_of(fold.body))
                ends.append(f"{word} {text} for {where}")
    extremes = f": {'; '.join(ends)}" if ends else ""
    return f" over {counted(len(kept), 'group')}{extremes}{_skipped(evaluator, fold, members)}"


def _skipped(evaluator: Evaluator, fold: terms.Fold, members: list[Member]) -> str:
    skipped = [str(member.group) for member in members if member.skipped]
    return f"; skipped {listing(skipped, 5)}" if skipped else ""


def _label(term: Term) -> str:
    return term.label if isinstance(term, terms.Measure) else term.span.words


@lru_cache(maxsize=4096)
def _leaves(term: Term) -> tuple[Term, ...]:
    if isinstance(term, terms.Arithmetic | terms.Operation):
        found = {_label(leaf): leaf for operand in term.operands for leaf in _leaves(operand)}
        return tuple(found.values())
    return () if isinstance(term, terms.Constant) else (term,)
