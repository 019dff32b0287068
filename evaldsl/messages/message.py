"""A sentence with its arguments, which is in no language until it is rendered."""

from typing import Any, TypeAlias

from evaldsl.messages.catalogue import Key
from evaldsl.messages.language import translations


class Message:
    """Wording that `str` renders. Messages made from equal parts are equal."""

    __slots__ = ()

    def _parts(self) -> tuple[object, ...]:
        raise NotImplementedError

    def _has_wording(self) -> bool:
        """False if all of it is users' text, numbers and code."""
        return True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._parts() == other._parts()

    def __hash__(self) -> int:
        return hash(self._parts())

    def __repr__(self) -> str:
        return f"<Message {str(self)!r}>"


# Either wording, or what needs no translation: users' text, numbers and code.
Text: TypeAlias = str | Message


def is_wording(value: object) -> bool:
    return isinstance(value, Message) and value._has_wording()


class _Sentence(Message):
    __slots__ = ("_arguments", "_english", "_key")

    def __init__(self, key: Key, english: str, arguments: dict[str, Any]) -> None:
        self._key, self._english, self._arguments = key, english, arguments

    def _parts(self) -> tuple[object, ...]:
        return self._key, *self._arguments.items()

    def __str__(self) -> str:
        translation = translations().get(self._key)
        if translation is None:
            return self._english.format_map(self._arguments)
        from evaldsl.messages.spacing import filled

        wording = [name for name, each in self._arguments.items() if is_wording(each)]
        return filled(translation, self._arguments, wording)


class _Verbatim(Message):
    __slots__ = ("_text",)

    def __init__(self, text: str) -> None:
        self._text = text

    def _parts(self) -> tuple[object, ...]:
        return (self._text,)

    def _has_wording(self) -> bool:
        return False

    def __str__(self) -> str:
        return self._text


def msg(template: str, /, **arguments: object) -> Message:
    """`template` is a literal for `str.format`. Arguments are hashable, and may be messages.

    The argument `context` is for translators: it sets apart English words that mean two things.
    """
    context = str(arguments.pop("context", ""))
    return _Sentence((context, template), template, arguments)


def plural(count: int, one: str, many: str, /, **arguments: object) -> Message:
    """As `msg`, in the form that suits `count`, which both templates know as `{count}`."""
    return _Sentence(("", one), one if count == 1 else many, {"count": count, **arguments})


def verbatim(text: str) -> Message:
    """What no language changes, such as `60/100 = 60%`, where a message is expected."""
    return _Verbatim(text)
