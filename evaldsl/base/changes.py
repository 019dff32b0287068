"""How two versions of a spec differ, as plain data."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from evaldsl.base.diagnostics import Span
from evaldsl.messages import Message

Effect = Literal["looser", "unknown", "stricter", "same"]
WORST_FIRST: tuple[Effect, ...] = ("looser", "unknown", "stricter", "same")


def worst(effects: Iterable[Effect]) -> Effect:
    return min(effects, key=WORST_FIRST.index, default="same")


class Change(NamedTuple):
    effect: Effect
    code: str  # what changed, for programs
    cause: Message
    old: Span | None = None
    new: Span | None = None
    requirement: str | None = None  # the name of the one that it concerns
    is_spelled_out: bool = False  # that name is its text, which the cause repeats
    spec: str = ""  # the spec that it is judged in, which may include the file that changed


class Diff(NamedTuple):
    changes: tuple[Change, ...]  # by spec, the worst first
    specs: tuple[str, ...]  # all that were compared
    against: str  # the old path, or the git ref

    @property
    def comparison(self) -> Effect:
        return worst(each.effect for each in self.changes)
