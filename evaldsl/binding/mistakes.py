"""Collects the mistakes of a spec, so that one run tells of them all."""

from collections.abc import Iterator
from contextlib import contextmanager

from evaldsl.base.diagnostics import Diagnostic, Span, SpecError, error
from evaldsl.binding.columns import HeaderError
from evaldsl.messages import Message


class Mistakes:
    def __init__(self) -> None:
        self._found: dict[tuple[str, Message], Diagnostic] = {}
        self.proven_by_header = True

    def __iter__(self) -> Iterator[Diagnostic]:
        return iter(self._found.values())

    def __bool__(self) -> bool:
        return bool(self._found)

    @contextmanager
    def recording(self, at: Span | None = None) -> Iterator[None]:
        """A mistake without a place of its own is put `at` what led to it."""
        try:
            yield
        except SpecError as problem:
            self.proven_by_header &= isinstance(problem, HeaderError)
            for each in problem.diagnostics:
                placed = each if each.line else error(each.code, each.cause, each.fix, at)
                self._found.setdefault((each.code, each.cause), placed)
