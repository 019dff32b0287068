"""How the waivers of one requirement have changed."""

from collections.abc import Iterator
from itertools import combinations

from evaldsl.base.changes import Change, Effect
from evaldsl.base.labels import LOOSELY
from evaldsl.base.pairing import Likeness, paired
from evaldsl.diff import limits
from evaldsl.diff.cautions import Holds, unless_it_lifts
from evaldsl.diff.meaning import meaning
from evaldsl.ir.spec import Among, Rule, Waiver
from evaldsl.messages import Message, msg

_LIKENESSES: tuple[Likeness[Waiver], ...] = (
    Likeness(meaning),
    Likeness(lambda waiver: waiver.groups),
    Likeness(fits=lambda old, new: _covers(old, new) or _covers(new, old)),
)
_COMPARED = ("groups", "until", "is_expired", "reason", "condition")


def changed_waivers(old: Rule, new: Rule, holds: Holds) -> Iterator[Change]:
    # Of two waivers for one result only one is used, and only that one's cautions are raised.
    can_hand_over = new.waivers and any(_may_overlap(*it) for it in combinations(old.waivers, 2))
    lifts = holds.lifted_by_handing_over(old) if can_hand_over else None
    for was, now in paired(old.waivers, new.waivers, _LIKENESSES):
        for change in _between(was, now, old, holds):
            placed = change._replace(old=was.span if was else None, new=now.span if now else None)
            yield unless_it_lifts(placed, lifts)


def _between(was: Waiver | None, now: Waiver | None, rule: Rule, holds: Holds) -> Iterator[Change]:
    if not (was and now):
        waiver = was or now
        assert waiver
        cause = msg("`{rule}` was added", rule=waiver.span.words)
        if not now:
            cause = msg("`{rule}` was removed", rule=waiver.span.words)
        yield _change("looser" if now else "stricter", cause)
        return
    if was.groups != now.groups:
        first, last = (_groups(each) for each in (was, now))
        cause = msg("the waiver was for {old}, and is for {new}", old=first, new=last)
        yield _change("stricter" if _covers(was, now) else "looser", cause)
    if was.until != now.until:
        days = was.until.isoformat(), now.until.isoformat()
        cause = msg("the waiver's last day moved from {old} to {new}", old=days[0], new=days[1])
        yield _change("stricter" if now.until < was.until else "looser", cause)
    if was.reason != now.reason:
        yield _change(
            "unknown", msg("the waiver has another reason: “{reason}”", reason=now.reason)
        )
    if meaning(was.condition, "each") != meaning(now.condition, "each"):
        yield from _conditions(was.condition, now.condition, rule, holds)
    if meaning(was, *_COMPARED) != meaning(now, *_COMPARED):
        yield _change(
            "unknown", msg("`{old}` became `{new}`", old=was.span.words, new=now.span.words)
        )


def _conditions(was: Rule | None, now: Rule | None, rule: Rule, holds: Holds) -> Iterator[Change]:
    first, last = (each.written.words if each else "" for each in (was, now))
    if not now:
        yield _change("looser", msg("the waiver no longer needs `{condition}`", condition=first))
        return
    if not was:
        change = _change("stricter", msg("the waiver now needs `{condition}`", condition=last))
        yield unless_it_lifts(change, holds.standing("open-waiver", rule))
        return
    moves = limits.moves(was.condition, now.condition, bool(was.confidence))
    if moves is None or meaning(was, "each", "condition") != meaning(now, "each", "condition"):
        cause = msg("the waiver needed `{old}`, and needs `{new}`", old=first, new=last)
        yield _change("unknown", cause)
        return
    for move in moves:
        change = _change(move.effect, msg("in the waiver, {change}", change=move.cause))
        yield unless_it_lifts(change, holds.lifted_by_limit(rule, move))


def _change(effect: Effect, cause: Message) -> Change:
    return Change(effect, "waiver", cause)


def _groups(waiver: Waiver) -> Message:
    return msg("`{code}`", code=waiver.groups_text) if waiver.groups else msg("every group")


def _covers(wide: Waiver, narrow: Waiver) -> bool:
    match wide.groups, narrow.groups:
        case Among() as one, Among() as other if one.grouping == other.grouping:
            return one.values >= other.values
    return wide.groups is None


def _may_overlap(one: Waiver, other: Waiver) -> bool:
    match one.groups, other.groups:
        case Among() as first, Among() as last if first.grouping == last.grouping:
            ours, theirs = (
                {it and LOOSELY.key(it) for it in each.values} for each in (first, last)
            )
            return not ours.isdisjoint(theirs)
    return True
