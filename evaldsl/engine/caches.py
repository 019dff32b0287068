"""What an engine may be given, to carry its work from one run to the next."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from evaldsl.counting.counter import Counter
from evaldsl.ir.spec import Setting, Spec

if TYPE_CHECKING:
    from evaldsl.engine.validation_run import Chosen

Value = TypeVar("Value")


class Cache(Protocol[Value]):
    def __call__(self, key: object, make: Callable[[], Value], /) -> Value:
        """The value that is kept for `key`, or else a new one."""


def _uncached(_: object, make: Callable[[], Value], /) -> Value:
    return make()


class Caches(NamedTuple):
    """Keys hold sources. A file that changes becomes a new source, so no value goes stale."""

    counters: Cache[Counter] = _uncached
    choices: "Cache[Chosen]" = _uncached


def declarations(spec: Spec) -> tuple[object, ...]:
    """All that a chosen threshold can depend on besides its own terms and the data."""
    models = tuple(
        each._replace(settings=_frozen(each.settings))  # type: ignore[arg-type]
        for each in spec.models.values()
    )
    return _frozen(spec.settings), models, spec.exclusions


def _frozen(settings: Mapping[str, Setting]) -> tuple[object, ...]:
    return tuple((key, each.value, each.span, _frozen(each.own)) for key, each in settings.items())
