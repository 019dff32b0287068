"""How large a spec may be."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from evaldsl.base.diagnostics import Span, SpecError, error

MOST_BYTES = 1 << 20
MOST_DEPTH = 100
MOST_EXPANDED_DEPTH = 1_000
MOST_TERMS = 100_000
MOST_DIGITS = 100
MOST_EXPONENT = 308
MOST_MISTAKES = 100


class TooLarge(SpecError):
    """Unlike other mistakes, this one ends the check at once."""

    def __init__(self, message: str, hint: str, at: Span | None = None) -> None:
        super().__init__(error("limit", message, hint, at))


def too_deep(what: str, at: Span | None, most: int = MOST_DEPTH) -> TooLarge:
    return TooLarge(f"{what} more than {most:,} deep", "write it in fewer levels", at)


def too_many_terms(at: Span | None) -> TooLarge:
    return TooLarge(
        f"the spec has more than {MOST_TERMS:,} terms once its names are expanded",
        "use `for each` in place of repeated terms, or split the spec",
        at,
    )


def too_many_mistakes() -> TooLarge:
    return TooLarge(
        f"the check stopped after {MOST_MISTAKES} mistakes",
        "mend these first; if this file is the data, name the spec before it",
    )


@contextmanager
def room_to_recurse() -> Iterator[None]:
    """Walking the deepest spec that is allowed takes more frames than Python's default."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, 20 * MOST_EXPANDED_DEPTH))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
