"""Shows how a value came about: `60/100 = 60%`."""

from collections.abc import Sequence
from functools import lru_cache, reduce

from evaldsl.base.formatting import Number, Style, format_number, to_float
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value
from evaldsl.checker.inference import infer
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import Group
from evaldsl.ir import terms
from evaldsl.ir.terms import Term
from evaldsl.messages import PAUSE, SEMICOLON, Message, Text, joined, msg, plural, verbatim

_MOST_PARTS = 6


def style_of(term: Term) -> Style:
    """Whether it reads best in percent."""
    return infer(term).style


def figure(value: Value, style: Style, beside: Number | None = None) -> Text:
    return msg("undefined") if isinstance(value, Undefined) else format_number(value, style, beside)


def working(
    evaluator: Evaluator, term: Term, group: Group, style: Style, beside: Number | None = None
) -> Message:
    """`beside` is a limit, from which the value gets enough digits to differ."""
    if isinstance(term, terms.Measure):
        return _of_measure(evaluator, term, group, style, beside)
    if terms.is_condition(term):
        text, holds = of_condition(evaluator, term, group), evaluator.value(term, group)
        if isinstance(term, terms.Comparison) or isinstance(holds, Undefined):
            return text
        if holds:
            return msg("holds, since {working}", working=text)
        return msg("does not hold, since {working}", working=text)
    text = _in_unit(evaluator, term, group, style, beside)
    if isinstance(term, terms.Fold):
        return _of_fold(evaluator, term, group, text)
    match term:
        case terms.Operation(name="abs", operands=[terms.Measure() as inner]):
            if evaluator.value(inner, group) == evaluator.value(term, group):
                return text
    leaves = _leaves(term)
    parts: list[Text] = [_of_part(evaluator, part, group) for part in leaves[:_MOST_PARTS]]
    if leaves[_MOST_PARTS:]:
        parts.append("…")
    return msg("{value} ({parts})", value=text, parts=joined(parts)) if parts else text


def working_under_name(evaluator: Evaluator, name: str, term: Term, group: Group) -> Message:
    """Of a shown condition, which is not spelled out again where it is its own name."""
    if not isinstance(term, terms.Comparison) or name != term.span.words:
        return working(evaluator, term, group, "number")
    holds, sides = evaluator.compared(term, group)
    text = of_comparison(evaluator, term, group, sides)
    if holds:
        return msg("holds: {working}", working=text)
    return msg("does not hold: {working}", working=text)


def _of_part(evaluator: Evaluator, part: Term, group: Group) -> Message:
    text = joined([_label(part), _in_unit(evaluator, part, group, style_of(part))], " = ")
    if isinstance(part, terms.Fold):
        return _with_skipped(text, evaluator, part, group)
    return text


def _in_unit(
    evaluator: Evaluator, term: Term, group: Group, style: Style, beside: Number | None = None
) -> Message:
    value, unit = evaluator.value(term, group), unit_of(evaluator, term)
    has_unit = style != "share" and type(value) is not Undefined
    return _with_unit(figure(value, style, beside), unit if has_unit else None)


def _with_unit(number: Text, unit: str | None) -> Message:
    if unit:
        return joined([number, unit], " ")
    return number if isinstance(number, Message) else verbatim(number)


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


def of_condition(evaluator: Evaluator, term: Term, group: Group) -> Message:
    """Each comparison of an `and`, `or` or `not`, with its outcome."""
    if isinstance(term, terms.Operation):
        parts = term.operands[:_MOST_PARTS]
        return joined([of_condition(evaluator, part, group) for part in parts], SEMICOLON)
    assert isinstance(term, terms.Comparison)
    holds, sides = evaluator.compared(term, group)
    if isinstance(holds, Undefined):
        return msg("{condition} is undefined", condition=term.span.words)
    text = of_comparison(evaluator, term, group, sides)
    if holds:
        return msg("{condition} holds: {working}", condition=term.span.words, working=text)
    return msg("{condition} does not hold: {working}", condition=term.span.words, working=text)


def of_comparison(
    evaluator: Evaluator, term: terms.Comparison, group: Group, sides: Sequence[Value]
) -> Message:
    style, texts = style_of(term), []
    for at, (operand, side) in enumerate(zip(term.operands, sides, strict=True)):
        if not isinstance(operand, terms.Constant):
            nearest = _nearest(side, [*sides[:at], *sides[at + 1 :]])
            texts.append(working(evaluator, operand, group, style, nearest))
    named = [each for each in term.operands if isinstance(each, terms.Constant) and each.param]
    texts += (joined([each.span.words, format_number(each.value, style)], " = ") for each in named)
    return reduce(_against, texts) if texts else verbatim("")


def _against(left: Message, right: Message) -> Message:
    # Translators: the two sides of a comparison, as in "18/20 = 90% against 17/20 = 85%".
    return msg("{left} against {right}", left=left, right=right)


def _nearest(side: Value, others: Sequence[Value]) -> Number | None:
    known = [other for other in others if type(other) is not Undefined]
    if known[1:] and type(side) is not Undefined:
        known.sort(key=lambda other: (other == side, abs(to_float(other) - to_float(side))))
    return known[0] if known else None


def _of_measure(
    evaluator: Evaluator, measure: terms.Measure, group: Group, style: Style, beside: Number | None
) -> Message:
    reading, counts = evaluator.reading(measure, group), measure.metric.counts
    if isinstance(reading.value, Undefined):
        return msg("undefined")
    if reading.shape in ("proportion", "quotient"):
        top, bottom = format_number(reading.top), format_number(reading.bottom)
        text = joined([top, "/", bottom, " = ", figure(reading.value, style, beside)], "")
    elif reading.shape == "count" and counts and type(reading.value) is int:
        text = counts.amount(reading.value)
    else:
        text = _with_unit(figure(reading.value, style, beside), unit_of(evaluator, measure))
    return joined([text, reading.remark], PAUSE) if reading.remark else text


def _of_fold(evaluator: Evaluator, fold: terms.Fold, group: Group, value: Message) -> Message:
    folded, size = evaluator.folded(fold, group), len(evaluator.members(fold.each, group).kept)
    if id(folded) not in evaluator.workings:
        evaluator.workings[id(folded)] = _ends(evaluator, fold, folded.evaluated)
    ends = evaluator.workings[id(folded)]
    text = plural(
        size, "{value} over {count:,} group", "{value} over {count:,} groups", value=value
    )
    if ends:
        text = msg("{summary}: {details}", summary=text, details=joined(ends, SEMICOLON))
    return _with_skipped(text, evaluator, fold, group)


def _ends(evaluator: Evaluator, fold: terms.Fold, groups: Sequence[Group]) -> list[Message]:
    found = [(evaluator.value(fold.body, group), group) for group in groups]
    if not found or any(isinstance(value, Undefined) for value, _ in found):
        return []
    ends, style = [], style_of(fold.body)
    # Both ends of both ends of each nested fold would double the text at every level.
    is_deep = isinstance(fold.body, terms.Fold) and fold.body.body.has(terms.Fold)
    describe = _in_unit if is_deep and fold.name not in ("min", "max") else working
    if fold.name != "max":
        group = min(found, key=lambda pair: pair[0])[1]
        text = describe(evaluator, fold.body, group, style)
        ends.append(msg("lowest {working} for {group}", working=text, group=group.label))
    if fold.name != "min":
        group = max(found, key=lambda pair: pair[0])[1]
        text = describe(evaluator, fold.body, group, style)
        ends.append(msg("highest {working} for {group}", working=text, group=group.label))
    return ends


def _with_skipped(text: Message, evaluator: Evaluator, fold: terms.Fold, group: Group) -> Message:
    skipped = evaluator.members(fold.each, group).skipped
    if not skipped:
        return text
    return joined([text, msg("skipped {groups}", groups=skipped.labels(5))], SEMICOLON)


def _label(term: Term) -> str:
    return term.label if isinstance(term, terms.Measure) else term.span.words


@lru_cache(maxsize=4096)
def _leaves(term: Term) -> tuple[Term, ...]:
    if isinstance(term, terms.Arithmetic | terms.Operation):
        found = {_label(leaf): leaf for operand in term.operands for leaf in _leaves(operand)}
        return tuple(found.values())
    return () if isinstance(term, terms.Constant) else (term,)
