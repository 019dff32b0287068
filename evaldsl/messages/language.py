"""Which language is spoken: the caller's, else the spec's, else the user's usual one.

The choice is kept in context variables, so it holds for one call and not for the whole process.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

from evaldsl.messages.catalogue import Catalogue, catalogue_of

LANGUAGES = ("zh", "en")

_INSISTED: ContextVar[str | Catalogue | None] = ContextVar("insisted", default=None)
_CHOSEN: ContextVar[str | None] = ContextVar("chosen", default=None)
_PRIMARY_LANGUAGE, _LANG_CHINESE = 0x3FF, 0x04  # of a Windows language id


def speaking(language: str | Catalogue) -> AbstractContextManager[None]:
    """Messages rendered inside are in this language, whatever a spec prefers."""
    return _holding(_INSISTED, language)


@contextmanager
def choosing(language: str | None = None) -> Iterator[None]:
    """One command or call. It starts in `language`, or the usual one, and a spec may `prefer`."""
    with _holding(_CHOSEN, language or usual_language()):
        yield


def prefer(language: str | None) -> None:
    """Holds until the enclosing `choosing` ends. None goes back to the usual language."""
    if _CHOSEN.get():
        _CHOSEN.set(language or usual_language())


def chosen() -> str:
    return _CHOSEN.get() or usual_language()


def spoken() -> str | Catalogue:
    return _INSISTED.get() or chosen()


def translations() -> Catalogue:
    language = spoken()
    return catalogue_of(language) if isinstance(language, str) else language


def usual_language() -> str:
    name = os.environ.get("EVALDSL_LANG") or _system_locale()
    return "zh" if re.match(r"(?i)zh(?![a-z])", name) else "en"


def _system_locale() -> str:
    """By gettext's rules. Windows sets none of its variables, though a shell there may."""
    name = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if not name and sys.platform == "win32":
        import ctypes

        display = ctypes.windll.kernel32.GetUserDefaultUILanguage()
        return "zh" if display & _PRIMARY_LANGUAGE == _LANG_CHINESE else "en"
    is_plain = name.partition(".")[0] in ("", "C", "POSIX")
    return name if is_plain else os.environ.get("LANGUAGE") or name


@contextmanager
def _holding(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
