"""Spellings that only a whole column can settle: its decimal mark, and day against month.

A frame follows what is settled, else its own cells, and reports what it proved and assumed.
"""

from collections.abc import Collection
from typing import Literal, NamedTuple

Topic = Literal["numbers", "dates"]
Convention = Literal["point", "comma", "day", "month"]
# Why a cell stays open: its column proves both conventions, or none, or none while another column
# has decimal commas.
Doubt = Literal["both", "neither", "elsewhere"]


class Clue(NamedTuple):
    """`proved` by a cell, `assumed` for a cell that reads both ways, or taken by `default`.

    `1.234` has a decimal point by default, whereas `1,234` and `01/02/2026` have no default.
    `unseen` is for cells that were parsed without a look at their spelling.
    """

    strength: Literal["proved", "assumed", "default", "unseen"]
    convention: Convention
    row: int = 0


class Sighting(NamedTuple):
    """A clue and where it was, as evidence."""

    column: int
    topic: Topic
    clue: Clue
    partition: int = 0
    text: str = ""


class Marks(NamedTuple):
    """The decimal marks that a file's columns prove."""

    proved: frozenset[Convention] = frozenset()
    semicolons: bool = False  # whether they separate the cells, as where commas are decimal marks

    @property
    def plainly_commas(self) -> bool:
        """In any other file, `1,2` may as well be a list."""
        return self.semicolons and self.proved == {"comma"}


NO_MARKS = Marks()


class Unsettled(Exception):
    def __init__(self, first: Sighting, reason: Doubt) -> None:
        self.first = first
        self.reason = reason


def convention_to_reread(seen: Collection[Sighting], file: Marks) -> Convention | None:
    """What one column must be read with instead, or None if it was read rightly."""
    by_strength = {
        strength: [s for s in seen if s.clue.strength == strength]
        for strength in ("proved", "assumed", "default", "unseen")
    }
    proved = {s.clue.convention for s in by_strength["proved"]}
    commas_about = "comma" in proved | file.proved
    if not proved and file.plainly_commas:
        proved = {"comma"}
    if by_strength["unseen"] and (commas_about or by_strength["assumed"]):
        return "comma" if proved == {"comma"} else "point"
    guesses = by_strength["assumed"] + by_strength["default"]
    if len(proved) == 1:
        return proved.pop() if any(s.clue.convention not in proved for s in guesses) else None
    if doubtful := guesses if proved or commas_about else by_strength["assumed"]:
        reason: Doubt = "both" if proved else "elsewhere" if commas_about else "neither"
        raise Unsettled(min(doubtful, key=lambda s: (s.partition, s.clue.row)), reason)
    return None
