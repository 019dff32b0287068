"""Finds comparisons that are decided before any data is read: nearly always a forgotten `%`."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, pairwise
from typing import NamedTuple

from evaldsl.base.diagnostics import Diagnostic, error
from evaldsl.base.formatting import format_number
from evaldsl.checker.inference import range_of
from evaldsl.checker.ranges import outcome_of
from evaldsl.ir import terms
from evaldsl.ir.linear import linear, unplaced
from evaldsl.ir.terms import CANDIDATE, Term
from evaldsl.messages import Message, joined, msg

_MOST_CANCELLED = 16


class VacuityCheck(NamedTuple):
    weighted: bool  # counts are sums of weights, and so need not be whole
    judges_others: bool  # `candidate.recall` is then not `recall`

    def in_condition(self, condition: Term) -> Iterator[Diagnostic]:
        filters = {
            comparison
            for each in condition.find(terms.Each)
            if each.where
            for comparison in each.where.find(terms.Comparison)
        }
        for comparison in condition.find(terms.Comparison):
            yield from self._check(comparison, is_filter=comparison in filters)
        for measure in condition.find(terms.Measure):
            own = measure.context.model or (None if self.judges_others else CANDIDATE)
            if any(isinstance(v, terms.ModelName) and v.key == own for _, v in measure.arguments):
                message = msg("`{label}` compares a model with itself", label=measure.label)
                yield error("out-of-range", message, msg("name the other model"), measure.span)

    def in_where(self, where: Term) -> Iterator[Diagnostic]:
        for comparison in where.find(terms.Comparison):
            yield from self._check(comparison, is_filter=True)

    def _check(self, comparison: terms.Comparison, is_filter: bool) -> Iterator[Diagnostic]:
        if comparison.has(terms.Unknown):
            return
        if any(each.argument("cap") for each in comparison.find(terms.Measure)):
            yield from _unequal_caps(comparison)
        sides = pairwise(comparison.operands)
        links = [
            (sign, left, right, outcome_of(sign, range_of(left), range_of(right)))
            for sign, (left, right) in zip(comparison.signs, sides, strict=True)
        ]
        partly_open = any(outcome is None for *_, outcome in links)
        for sign, left, right, outcome in links:
            constants = [side for side in (left, right) if isinstance(side, terms.Constant)]
            if len(constants) == 2 and any(constant.param for constant in constants):
                continue
            # A `where` that always holds only skips nothing, which is safe.
            excused = is_filter or (partly_open and _is_natural_end(left, right))
            if outcome is False or (outcome and not excused):
                yield _decided(sign, left, right, outcome)
            elif found := (
                _percentage_without_sign(left, right)
                or _percentage_twice(left, right)
                or self._count_against_share(left, right)
                or self._against_itself(left, right)
            ):
                yield found

    def _count_against_share(self, left: Term, right: Term) -> Diagnostic | None:
        """One row would meet `TP >= 90%`."""
        parts = (*_addends(left), *_addends(right))
        constants = [part for part in parts if isinstance(part, terms.Constant)]
        counts = [
            part
            for part in parts
            if isinstance(part, terms.Measure) and part.metric.unit == "count"
        ]
        if not counts or len(counts) + len(constants) < len(parts):
            return None
        whole = (
            not self.weighted
            and len(parts) == 2
            and counts[0] in (left, right)
            and counts[0].argument("weight") is None
        )
        for limit in constants:
            if limit.value and (limit.percent or (whole and 0 < limit.value < 1)):
                count = counts[0].label
                message = msg(
                    "`{label}` is a number of rows, but `{limit}` is a share",
                    label=count,
                    limit=limit.span.words,
                )
                left_out = counts[0].metric.reads == "excluded"
                rows = f"(n + {counts[0].name})" if left_out else "n"
                hint = msg(
                    "write a number of rows, or limit a rate: recall, FPR, {rate}",
                    rate=f"{count} / {rows}",
                )
                return error("out-of-range", message, hint, limit.span)
        return None

    def _against_itself(self, left: Term, right: Term) -> Diagnostic | None:
        """`recall >= overall(recall) - 5%` without its `for each`."""
        both = terms.Arithmetic(left.span.to(right.span), (left, right), ("-",))
        names = [measure.name for measure in both.find(terms.Measure)]
        if not 2 <= len(names) <= _MOST_CANCELLED or any(names.count(n) == 1 for n in names):
            return None
        factors: dict[Term, Fraction] = {}
        for part, factor in linear(both).parts.items():
            same = unplaced(part)
            if isinstance(same, terms.Measure) and not self.judges_others:
                context = same.context
                same = same.replace(context=context.replace(model=context.model or CANDIDATE))
            factors[same] = factors.get(same, 0) + factor
        if any(factors.values()):
            return None
        message = msg(
            "`{code}` compares a value with itself, whatever the model does", code=both.span.words
        )
        hint = msg("put another model, a slice or a limit on one side")
        if any(measure.label.startswith("overall(") for measure in both.find(terms.Measure)):
            hint = msg("`overall` steps out of a group, so add `for each …`")
        return error("out-of-range", message, hint, both.span)


def _unequal_caps(comparison: terms.Comparison) -> Iterator[Diagnostic]:
    """The model with the lower cap would win by that alone."""
    for one, other in combinations(comparison.find(terms.Measure), 2):
        is_alike = one.metric is other.metric and one.context.model != other.context.model
        if is_alike and one.argument("cap") != other.argument("cap"):
            cause = msg(
                "`{one}` and `{other}` are compared, but their caps differ",
                one=one.label,
                other=other.label,
            )
            yield error("out-of-range", cause, msg("give both the same `cap`"), comparison.span)
            return


def _percentage_twice(left: Term, right: Term) -> Diagnostic | None:
    """`100 * recall >= 85%` asks for a recall of 0.85%."""
    limit, measured = (left, right) if isinstance(left, terms.Constant) else (right, left)
    if not isinstance(limit, terms.Constant) or not limit.percent or not limit.value:
        return None
    if range_of(measured) != (0, 100):
        return None
    message = msg(
        "`{code}` runs from 0 to 100, but `{limit}` is only {value}",
        code=measured.span.words,
        limit=limit.span.words,
        value=format_number(limit.value),
    )
    return error(
        "out-of-range", message, msg("remove either the `%` or the factor 100"), limit.span
    )


def _is_natural_end(left: Term, right: Term) -> bool:
    """In `0 <= FPR <= 5%` and `0.9 <= recall <= 1`, the outer end hides no mistake."""
    limit, measured = (left, right) if isinstance(left, terms.Constant) else (right, left)
    if not isinstance(limit, terms.Constant) or limit.value not in range_of(measured):
        return False
    best = isinstance(measured, terms.Measure) and measured.metric.better == "higher"
    return limit.percent or limit.value == 0 or best


def _decided(sign: str, left: Term, right: Term, outcome: bool) -> Diagnostic:
    span = left.span.to(right.span)
    sides = [side for side in (left, right) if not isinstance(side, terms.Constant)]
    why = joined(map(_range_in_words, sides), msg(" and ", context="between clauses"))
    if sides and outcome:
        message = msg("`{code}` always holds: {why}", code=span.words, why=why)
    elif sides:
        message = msg("`{code}` never holds: {why}", code=span.words, why=why)
    elif outcome:
        message = msg("`{code}` always holds, whatever the model does", code=span.words)
    else:
        message = msg("`{code}` never holds, whatever the model does", code=span.words)
    for suspect in (*_unsigned(right), *_unsigned(left)):
        mended = [_in_percent(side, suspect) for side in (left, right)]
        if sides and outcome_of(sign, *map(range_of, mended)) is None:
            hint = msg("did you mean {number}%?", number=_as_typed(suspect))
            return error("out-of-range", message, hint, suspect.span)
    hint = msg("set a limit inside that range") if sides else msg("compare a metric with a limit")
    return error("out-of-range", message, hint, span)


def _range_in_words(term: Term) -> Message:
    code, known = term.span.words, range_of(term)
    low, high = map(format_number, known)
    if known.high == math.inf:
        return msg("`{code}` is never below {low}", code=code, low=low)
    if known.low == -math.inf:
        return msg("`{code}` is never above {high}", code=code, high=high)
    return msg("`{code}` runs from {low} to {high}", code=code, low=low, high=high)


def _addends(term: Term) -> Iterator[Term]:
    """The parts that are in the same unit as the whole."""
    match term:
        case terms.Arithmetic(operands=parts, signs=("+" | "-", *_)):
            pass
        case terms.Operation(name=name, operands=parts) if name != "sqrt":
            pass
        case terms.Fold(name=name, body=body) if name != "ratio":
            parts = (body,)
        case _:
            yield term
            return
    for part in parts:
        yield from _addends(part)


def _unsigned(term: Term) -> list[terms.Constant]:
    constants = (part for part in _addends(term) if isinstance(part, terms.Constant))
    return [each for each in constants if not each.percent and not -1 < each.value < 1]


def _in_percent(term: Term, constant: terms.Constant) -> Term:
    if term == constant:
        return constant.replace(value=constant.value / 100)
    if isinstance(term, terms.Arithmetic | terms.Operation):
        return term.rebuilt(lambda part: _in_percent(part, constant))
    return term


def _as_typed(constant: terms.Constant) -> str:
    return str(format_number(constant.value)).replace(",", "")


def _percentage_without_sign(left: Term, right: Term) -> Diagnostic | None:
    parts = (*_addends(left), *_addends(right))
    names = [
        part.name for part in parts if isinstance(part, terms.Measure) and part.metric.is_percentage
    ]
    suspects = _unsigned(left) + _unsigned(right)
    if not names or not suspects:
        return None
    meant = format_number(suspects[0].value, "share")
    message = msg(
        "{metric} is a fraction, so `{limit}` means {share}",
        metric=names[0],
        limit=suspects[0].span.words,
        share=meant,
    )
    hint = msg(
        "did you mean {number}%? If {share} is meant, write it so",
        number=_as_typed(suspects[0]),
        share=meant,
    )
    return error("out-of-range", message, hint, suspects[0].span)
