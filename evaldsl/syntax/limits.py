"""How large a spec may be."""

import sys
import threading

from evaldsl.base.diagnostics import Span, SpecError, error
from evaldsl.messages import Message, Text, msg

MOST_BYTES = 1 << 20
MOST_DEPTH = 100
MOST_EXPANDED_DEPTH = 1_000
MOST_TERMS = 100_000
MOST_DIGITS = 100
MOST_EXPONENT = 308
MOST_MISTAKES = 100


class TooLarge(SpecError):
    """Unlike other mistakes, this one ends the check at once."""

    def __init__(self, cause: Message, fix: Message, at: Span | None = None) -> None:
        super().__init__(error("limit", cause, fix, at))


def too_deep(cause: Message, at: Span | None) -> TooLarge:
    return TooLarge(cause, msg("write it in fewer levels"), at)


def too_long(file: Text | None) -> TooLarge:
    return TooLarge(
        msg("{file} is larger than 1 MiB, the most that a spec may be", file=file)
        if file
        else msg("the spec is larger than 1 MiB, the most that a spec may be"),
        msg("if this is the data, name the spec first: evaldsl check SPEC DATA"),
    )


def too_many_terms(at: Span | None) -> TooLarge:
    return TooLarge(
        msg("the spec has more than {most:,} terms once its names are expanded", most=MOST_TERMS),
        msg("use `for each` in place of repeated terms, or split the spec"),
        at,
    )


def too_many_mistakes() -> TooLarge:
    return TooLarge(
        msg("the check stopped after {most} mistakes", most=MOST_MISTAKES),
        msg("mend these first; if this file is the data, name the spec before it"),
    )


class _RecursionRoom:
    """The limit belongs to the process: the first call in raises it, the last one out resets it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls = self._before = self._raised = 0

    def __enter__(self) -> None:
        with self._lock:
            current = sys.getrecursionlimit()
            if not self._calls or current != self._raised:
                self._before, self._raised = current, max(current, 20 * MOST_EXPANDED_DEPTH)
                sys.setrecursionlimit(self._raised)
            self._calls += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._calls -= 1
            # A limit that the host has set in the meantime stays.
            if not self._calls and sys.getrecursionlimit() == self._raised:
                sys.setrecursionlimit(self._before)


_ROOM = _RecursionRoom()


def room_to_recurse() -> _RecursionRoom:
    """Walking the deepest spec that is allowed takes more frames than Python's default."""
    return _ROOM
