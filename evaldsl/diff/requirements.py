"""Pairs the requirements of two specs, and says how each has changed."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from evaldsl.base.changes import Change
from evaldsl.base.pairing import Likeness, paired
from evaldsl.diff import limits
from evaldsl.diff.acceptances import Accepted, accepted_for, changed_acceptances, meaning_of
from evaldsl.diff.cautions import Holds, unless_it_lifts
from evaldsl.diff.meaning import meaning
from evaldsl.diff.waivers import changed_waivers
from evaldsl.ir import terms
from evaldsl.ir.spec import Rule, Spec
from evaldsl.messages import msg

_COMPARED = ("level", "condition", "confidence", "waivers")
_SPELLED_OUT = ("added", "removed", "rewritten", "limit")


class _Stated(NamedTuple):
    """A requirement with all that its spec says of it."""

    rule: Rule
    accepted: Accepted
    cautions_count: bool  # they go by its name, which a `warn` may share with a `require`

    @property
    def whole(self) -> Hashable:
        return meaning(self.rule), meaning_of(self.accepted), self.cautions_count

    @property
    def measures(self) -> list[terms.Measure]:
        return list(self.rule.condition.find(terms.Measure))

    @property
    def measured(self) -> Hashable:
        return meaning(self.rule.each), frozenset(map(meaning, self.measures))

    def has_the_shape_of(self, other: "_Stated") -> bool:
        return limits.moves(self.rule.condition, other.rule.condition) is not None


_LIKENESSES: tuple[Likeness[_Stated], ...] = (
    Likeness(lambda it: (it.rule.title, it.whole)),
    Likeness(lambda it: it.whole),
    Likeness(lambda it: (it.rule.title, it.rule.level, it.measured), _Stated.has_the_shape_of),
    Likeness(lambda it: meaning(it.rule, "level", "confidence", "waivers")),
    Likeness(lambda it: it.measured, _Stated.has_the_shape_of),
    Likeness(lambda it: it.rule.name),
    Likeness(lambda it: frozenset(each.name for each in it.measures)),
)


def changed_requirements(old: Spec, new: Spec, holds: Holds) -> Iterator[Change]:
    for was, now in paired(_stated_in(old), _stated_in(new), _LIKENESSES):
        stated = now or was
        assert stated
        rule = stated.rule
        if was and now:
            found = list(_between(was, now, old, holds))
        elif was:
            found = [
                Change("looser", "removed", msg("`{rule}` was removed", rule=_statement(rule)))
            ]
        else:
            added = Change("stricter", "added", msg("`{rule}` was added", rule=_statement(rule)))
            found = [unless_it_lifts(added, holds.lifted_by_adding(rule))]
        for change in found:
            if not (change.old or change.new):
                change = change._replace(old=was and was.rule.span, new=now and now.rule.span)
            is_spelled_out = not rule.title and change.code in _SPELLED_OUT
            yield change._replace(requirement=rule.name, is_spelled_out=is_spelled_out)


def _stated_in(spec: Spec) -> list[_Stated]:
    """One that is written twice counts once."""
    required = {rule.name for rule in spec.rules if rule.level == "require"}
    every = (_Stated(it, accepted_for(spec, it), it.name in required) for it in spec.rules)
    return list({each.whole: each for each in every}.values())


def _between(old: _Stated, new: _Stated, spec: Spec, holds: Holds) -> Iterator[Change]:
    was, now = old.rule, new.rule
    if (was.level, now.level) == ("require", "warn"):
        yield Change("looser", "level", msg("`require` became `warn`"))
    elif was.level != now.level:
        change = Change("stricter", "level", msg("`warn` became `require`"))
        yield unless_it_lifts(change, holds.lifted_by_requiring(now))
    elif old.cautions_count and not new.cautions_count:
        cause = msg("it had the title of a `require`, by which its cautions counted")
        yield Change("unknown", "level", cause)
    moves = limits.moves(was.condition, now.condition, bool(was.confidence and now.confidence))
    if moves is None or meaning(was, *_COMPARED) != meaning(now, *_COMPARED):
        cause = msg("`{old}` became `{new}`", old=was.written.words, new=now.written.words)
        if was.written.words == now.written.words:
            cause = msg("a name in `{rule}` has another meaning", rule=now.written.words)
        yield Change("unknown", "rewritten", cause)
    for move in moves or ():
        change = Change(move.effect, "limit", move.cause)
        if move.effect == "stricter" and now.waivers and _has_parts(now.condition):
            cause = msg(
                "{change}, which could turn an undefined result into a failure that is waived",
                change=move.cause,
            )
            change = Change("unknown", "limit", cause)
        yield unless_it_lifts(change, holds.lifted_by_tightening(was, move))
    if was.confidence != now.confidence:
        yield unless_it_lifts(_confidence(was, now, spec), holds.lifted_by_bounding(was))
    yield from changed_waivers(was, now, holds)
    yield from changed_acceptances(old.accepted, new.accepted)


def _has_parts(condition: terms.Term) -> bool:
    """Whether one part can be false while another is undefined."""
    if not isinstance(condition, terms.Comparison):
        return True
    sides = condition.operands
    return len(sides) > 2 and sum(not terms.is_constant(side) for side in sides) > 1


def _confidence(was: Rule, now: Rule, spec: Spec) -> Change:
    first, last = (limits.percent(rule.confidence or 0) for rule in (was, now))
    if not now.confidence:
        return Change("looser", "confidence", msg("it no longer needs {old} confidence", old=first))
    if not was.confidence and _bound_is_behind_value(now, spec):
        return Change("stricter", "confidence", msg("it now needs {new} confidence", new=last))
    if not was.confidence:
        cause = msg(
            "it now needs {new} confidence, and that bound is not proven to lie behind the value",
            new=last,
        )
        return Change("unknown", "confidence", cause)
    if now.confidence < was.confidence:
        cause = msg("the confidence fell from {old} to {new}", old=first, new=last)
        return Change("looser", "confidence", cause)
    cause = msg("the confidence rose from {old} to {new}", old=first, new=last)
    return Change("stricter", "confidence", cause)


def _bound_is_behind_value(rule: Rule, spec: Spec) -> bool:
    """True of a binomial proportion. A bound that is resampled or assumes a range may not be."""
    assert isinstance(rule.condition, terms.Comparison)
    match [side for side in rule.condition.operands if not isinstance(side, terms.Constant)]:
        case [terms.Measure(arguments=()) as measure]:
            is_plain = spec.settings.keys().isdisjoint({"subject", "weight"})
            return is_plain and measure.metric.is_proportion and not spec.settings.has_sets
    return False


def _statement(rule: Rule) -> str:
    return f"{rule.level} {rule.written.words}"
