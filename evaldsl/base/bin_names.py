"""The name of a bin, which programs read in English and people in their own language."""

from typing import Self

from evaldsl.messages import Message, Text, msg, speaking


class BinName(str):
    """Counted and reported like any other label."""

    wording: Message

    @classmethod
    def between(cls, low: str, high: str) -> Self:
        # Translators: the numbers from {low} up to, but without, {high}.
        wording = msg("{low} to < {high}", low=low, high=high)
        with speaking("en"):
            name = cls(wording)
        name.wording = wording
        return name


def as_read(label: Text) -> Text:
    return label.wording if isinstance(label, BinName) else label
