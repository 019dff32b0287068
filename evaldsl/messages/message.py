"""A sentence with its arguments, and the language in which it is rendered."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from gettext import NullTranslations

# None is English, which needs no catalogue.
_CATALOGUE: "ContextVar[NullTranslations | None]" = ContextVar("catalogue", default=None)


@contextmanager
def speaking(catalogue: "NullTranslations | None") -> Iterator[None]:
    """Messages rendered inside are translated. Other threads keep their own language."""
    token = _CATALOGUE.set(catalogue)
    try:
        yield
    finally:
        _CATALOGUE.reset(token)


class Message:
    """Wording that `str` renders. Messages made from equal parts are equal."""

    __slots__ = ()

    def _parts(self) -> tuple[object, ...]:
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._parts() == other._parts()

    def __hash__(self) -> int:
        return hash(self._parts())

    def __repr__(self) -> str:
        return f"<Message {str(self)!r}>"


# Either wording, or what needs no translation: users' text, numbers and code.
Text: TypeAlias = str | Message


class _Sentence(Message):
    __slots__ = ("_arguments", "_many", "_one")

    def __init__(self, one: str, many: str | None, arguments: dict[str, Any]) -> None:
        self._one, self._many, self._arguments = one, many, arguments

    def _parts(self) -> tuple[object, ...]:
        return self._one, *self._arguments.items()

    def __str__(self) -> str:
        catalogue = _CATALOGUE.get()
        if self._many is None:
            template = catalogue.gettext(self._one) if catalogue else self._one
        elif catalogue:
            template = catalogue.ngettext(self._one, self._many, self._arguments["count"])
        else:
            template = self._one if self._arguments["count"] == 1 else self._many
        return template.format_map(self._arguments)


class _Verbatim(Message):
    __slots__ = ("_text",)

    def __init__(self, text: str) -> None:
        self._text = text

    def _parts(self) -> tuple[object, ...]:
        return (self._text,)

    def __str__(self) -> str:
        return self._text


def msg(template: str, /, **arguments: object) -> Message:
    """`template` is a literal for `str.format`. Arguments are hashable, and may be messages."""
    return _Sentence(template, None, arguments)


def plural(count: int, one: str, many: str, /, **arguments: object) -> Message:
    """As `msg`, in the form that suits `count`, which both templates know as `{count}`."""
    return _Sentence(one, many, {"count": count, **arguments})


def verbatim(text: str) -> Message:
    """What no language changes, such as `60/100 = 60%`, where a message is expected."""
    return _Verbatim(text)
