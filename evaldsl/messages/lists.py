"""Several things in one message. Separators are translated too, for full-width punctuation."""

from collections.abc import Iterable
from typing import Literal

from evaldsl.messages.message import Message, Text, is_wording, msg

# Translators: between the items of a list.
COMMA = msg(", ")
# Translators: between a thing and what is said of it, as in "4.2, 12 rows capped".
PAUSE = msg(", ", context="within a sentence")
# Translators: between clauses.
SEMICOLON = msg("; ")
# Translators: what stands between two sentences. It has arguments since it may be nothing.
SPACE = msg("{sentence} {next}", sentence="", next="")


class _Joined(Message):
    __slots__ = ("_items", "_separator")

    def __init__(self, items: tuple[Text, ...], separator: Text) -> None:
        self._items, self._separator = items, separator

    def _parts(self) -> tuple[object, ...]:
        return self._items, self._separator

    def _has_wording(self) -> bool:
        return any(map(is_wording, self._items))

    def __str__(self) -> str:
        return str(self._separator).join(map(str, self._items))


def joined(items: Iterable[Text], separator: Text = COMMA) -> Message:
    return _Joined(tuple(items), separator)


def listing(items: Iterable[Text], most: int = 8, last: Literal["and", "or"] = "and") -> Message:
    """`a, b and c`, or `a, b and 7 more`."""
    every = list(items)
    if len(every) > most:
        return msg("{items} and {more:,} more", items=joined(every[:most]), more=len(every) - most)
    if len(every) < 2:
        return joined(every)
    others, final = joined(every[:-1]), joined(every[-1:])
    if last == "or":
        return msg("{items} or {last}", items=others, last=final)
    return msg("{items} and {last}", items=others, last=final)
