"""Errors and notes as a caller gets them, with strings in place of messages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from evaldsl.base import diagnostics
from evaldsl.base.diagnostics import DataError, Error, Severity, SpecError
from evaldsl.messages import choosing


class Diagnostic(NamedTuple):
    """One mistake or note, with its wording as plain strings."""

    severity: Severity
    code: str
    message: str
    hint: str | None = None
    file: str | None = None
    line: int | None = None
    column: int | None = None
    excerpt: str | None = None
    length: int = 0

    def __str__(self) -> str:
        return str(diagnostics.Diagnostic(*self))  # type: ignore[arg-type]


def in_words(found: Iterable[diagnostics.Diagnostic]) -> tuple[Diagnostic, ...]:
    return tuple(Diagnostic(*(getattr(each, key) for key in Diagnostic._fields)) for each in found)


@contextmanager
def rendering_errors() -> Iterator[None]:
    """Decorates every public call, so that the caller's errors hold strings and not messages."""
    with choosing():
        try:
            yield
        except Error as problem:
            # A new error, since a cache may raise this one again.
            kind = next(each for each in (SpecError, DataError, Error) if isinstance(problem, each))
            public = kind(*in_words(problem.diagnostics))  # type: ignore[arg-type]
            public.told = str(problem)
            raise public.with_traceback(problem.__traceback__) from problem.__cause__
