"""The kinds of line in a draft: comments, guesses to confirm, and offers to take up."""

from typing import NamedTuple

from evaldsl.base.diagnostics import quoted
from evaldsl.base.wrapping import wrap
from evaldsl.messages import Message

_LONGEST_NAME = 200


class Offer(str):
    """A statement that is written as a comment, for the user to take up."""


class Guess(NamedTuple):
    """Statements that the draft rests on. Without any, `why` is a question that stays open."""

    why: Message
    statements: tuple[str, ...] = ()


def guess(why: Message, **columns: str) -> Guess:
    return Guess(why, tuple(f"{key} = {quoted(text)}" for key, text in columns.items()))


def comment(text: Message) -> list[str]:
    """The data's own text must not end the comment, nor steer the terminal."""
    safe = "".join(each if each.isprintable() else repr(each)[1:-1] for each in str(text))
    lines = wrap(safe, 96)
    return [f"# {line}" for line in (lines if len(lines) <= 8 else [*lines[:7], "…"])]


def is_writable(text: str) -> bool:
    """A string or a name of the language stays on one line."""
    return bool(text) and len(text) <= _LONGEST_NAME and text.replace("\u3000", "").isprintable()
