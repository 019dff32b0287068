"""The base of every tree in the package."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

Kind = TypeVar("Kind", bound="Node")


@dataclass_transform(frozen_default=True)
class Node:
    """An immutable record whose fields are its annotations.

    Unlike a frozen dataclass it hashes once, which shared graphs need, and it costs no time to
    define, which start-up needs.
    """

    _fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls._fields = (*cls._fields, *cls.__annotations__)
        cls.__match_args__ = cls._fields  # type: ignore[misc, attr-defined]

    def __init__(self, *values: Any, **named: Any) -> None:
        state = self.__dict__
        state.update(zip(self._fields, values, strict=False), **named)
        state["_values"] = whole = tuple([getattr(self, field) for field in self._fields])
        state["_hash"] = hash((type(self), whole))

    def __hash__(self) -> int:
        return self.__dict__["_hash"]  # type: ignore[no-any-return]

    def __eq__(self, other: object) -> bool:
        return self is other or (
            type(self) is type(other)
            and hash(self) == hash(other)
            and self.__dict__["_values"] == other.__dict__["_values"]
        )

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        # Hashes differ between processes, so only the fields travel.
        return type(self), self.__dict__["_values"]

    def __repr__(self) -> str:
        return f"{type(self).__name__}{self.__dict__['_values']!r}"

    def replace(self, **changes: Any) -> Self:
        return type(self)(**{field: getattr(self, field) for field in self._fields} | changes)

    def rebuilt(self, change: Callable[[Any], Any]) -> Self:
        """A copy with `change` applied to each node directly inside this one."""
        return type(self)(*[_changed(value, change) for value in self.__dict__["_values"]])

    def find(self, kind: type[Kind]) -> Iterator[Kind]:
        return find_all([self], kind)

    def has(self, kind: type["Node"]) -> bool:
        return next(self.find(kind), None) is not None


def find_all(roots: Iterable[Node], kind: type[Kind]) -> Iterator[Kind]:
    """Each distinct node of that kind at or below the roots, in reading order."""
    seen: set[Node] = set()
    pending: list[Any] = [tuple(roots)]
    while pending:
        item = pending.pop()
        if type(item) is tuple:
            pending.extend(reversed(item))
        elif isinstance(item, Node) and item not in seen:
            seen.add(item)
            if isinstance(item, kind):
                yield item
            pending.append(item.__dict__["_values"])


def _changed(value: Any, change: Callable[[Any], Any]) -> Any:
    if type(value) is tuple:
        return tuple([_changed(item, change) for item in value])
    return change(value) if isinstance(value, Node) else value
