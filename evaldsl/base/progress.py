"""Long work says how far it has come, to whoever watches. Usually nobody does."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

from evaldsl.messages import Message, msg

Item = TypeVar("Item")
Advance = Callable[[float], None]  # takes the share that is done
Stage = AbstractContextManager[Advance]
Watcher = Callable[[Message], Stage]

_WATCHER: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher | None) -> Iterator[None]:
    token = _WATCHER.set(watcher)
    try:
        yield
    finally:
        _WATCHER.reset(token)


def stage(doing: Message) -> Stage:
    """Stages may nest. One that never advances is shown as busy."""
    watcher = _WATCHER.get()
    return watcher(doing) if watcher else nullcontext(lambda _: None)


def reading(name: str) -> Stage:
    return stage(msg("reading {name}", name=name))


def tracked(items: Collection[Item], doing: Message) -> Iterator[Item]:
    """The items, as the steps of a stage."""
    with stage(doing) as advance:
        for done, item in enumerate(items):
            advance(done / len(items))
            yield item
