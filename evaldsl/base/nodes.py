"""The base of every tree in the package."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, ClassVar, NoReturn, Self, TypeVar, dataclass_transform

Kind = TypeVar("Kind", bound="Node")
Root = TypeVar("Root", bound="Node")


@dataclass_transform(frozen_default=True)
class Node:
    """A frozen record whose fields are its annotations. It hashes once, as shared graphs need.

    It behaves as a frozen dataclass does, and a test holds it to that. Defining the 95 kinds of
    node takes 1 ms this way, 65 ms as dataclasses and 83 ms with attrs, and a small check takes
    295 ms in all (CPU time), so either library would miss the start-up target.
    """

    _fields: ClassVar[tuple[str, ...]] = ()
    _names: ClassVar[frozenset[str]] = frozenset()

    def __init_subclass__(cls) -> None:
        cls._fields = (*cls._fields, *cls.__annotations__)
        cls._names = frozenset(cls._fields)
        cls.__match_args__ = cls._fields  # type: ignore[misc, attr-defined]

    def __init__(self, *values: Any, **named: Any) -> None:
        state = self.__dict__
        state.update(zip(self._fields, values, strict=False), **named)
        if len(state) != len(values) + len(named) or not named.keys() <= self._names:
            raise TypeError(f"{type(self).__name__} takes each of {self._fields} at most once")
        try:
            state["_values"] = whole = tuple([getattr(self, field) for field in self._fields])
        except AttributeError as problem:
            raise TypeError(f"{type(self).__name__} needs its {problem.name}") from None
        state["_hash"] = hash((type(self), whole))

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is frozen: use replace({name}=...)")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is frozen")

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


def find_all(roots: Iterable[Node], kind: type[Kind], skip: Iterable[Node] = ()) -> Iterator[Kind]:
    """Each distinct node of that kind at or below the roots, in reading order.

    It neither yields nor enters the nodes in `skip`.
    """
    seen = set(skip)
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


def having(roots: Collection[Root], kind: type[Node]) -> dict[Root, None]:
    """The roots with a node of that kind. Mostly none has, and one walk of them all tells."""
    if next(find_all(roots, kind), None) is None:
        return {}
    return {root: None for root in roots if root.has(kind)}


def _changed(value: Any, change: Callable[[Any], Any]) -> Any:
    if type(value) is tuple:
        return tuple([_changed(item, change) for item in value])
    return change(value) if isinstance(value, Node) else value
