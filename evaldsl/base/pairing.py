"""Which part of an old spec became which part of a new one, going by the closest likeness."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

Part = TypeVar("Part")


class Likeness(NamedTuple, Generic[Part]):
    """Two parts are alike if their keys are equal, and they fit."""

    key: Callable[[Part], Hashable] = lambda _: None
    fits: Callable[[Part, Part], bool] = lambda old, new: True


def paired(
    olds: Sequence[Part], news: Sequence[Part], closest_first: Iterable[Likeness[Part]]
) -> list[tuple[Part | None, Part | None]]:
    """The new ones in order, and then the old ones that are gone."""
    free = dict(enumerate(olds))
    partners: dict[int, Part] = {}
    for key, fits in closest_first:
        alike: dict[Hashable, list[int]] = {}
        for at, old in free.items():
            alike.setdefault(key(old), []).append(at)
        for at, new in enumerate(news):
            places = alike.get(key(new), []) if free and at not in partners else []
            found = next((each for each in places if fits(free[each], new)), None)
            if found is not None:
                partners[at] = free.pop(found)
                places.remove(found)
    return [
        *((partners.get(at), new) for at, new in enumerate(news)),
        *((old, None) for old in free.values()),
    ]
