"""Following links, as between includes or between models and their members."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")


def reachable(starts: Iterable[Item], links: Callable[[Item], Iterable[Item]]) -> set[Item]:
    """The starts, and all that their links lead to. There may be circles."""
    found = set(starts)
    level = set(found)
    while level := {target for each in level for target in links(each)} - found:
        found |= level
    return found
