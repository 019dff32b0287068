"""How the `accept`s of one requirement, or of the data, have changed."""

from collections.abc import Hashable, Iterator

from evaldsl.base.changes import Change
from evaldsl.diff.meaning import meaning
from evaldsl.ir.spec import Acceptance, Rule, Spec
from evaldsl.messages import msg

Accepted = dict[str, Acceptance]  # by code


def accepted_for(spec: Spec, rule: Rule | None) -> Accepted:
    """They go with the requirement, whatever its title. None stands for the data."""
    name = rule and rule.name
    return {each.code: each for each in spec.accepted if each.requirement == name}


def meaning_of(accepted: Accepted) -> Hashable:
    return frozenset(meaning(each, "requirement") for each in accepted.values())


def changed_acceptances(old: Accepted, new: Accepted) -> Iterator[Change]:
    for code in old | new:
        was, now = old.get(code), new.get(code)
        if now and not was:
            cause = msg(
                "the caution `{code}` is now accepted, because “{reason}”",
                code=code,
                reason=now.reason,
            )
            yield Change("looser", "accept", cause, None, now.span)
        elif was and not now:
            cause = msg("the caution `{code}` is no longer accepted", code=code)
            yield Change("stricter", "accept", cause, was.span, None)
        elif was and now and meaning(was, "requirement") != meaning(now, "requirement"):
            cause = msg(
                "the caution `{code}` is accepted for another reason: “{reason}”",
                code=code,
                reason=now.reason,
            )
            yield Change("unknown", "accept", cause, was.span, now.span)
