"""Standard output, standard error and the exit status."""

import errno
import io
import os
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import TYPE_CHECKING, TextIO, TypedDict

from evaldsl.base.diagnostics import Diagnostic, error
from evaldsl.base.exhaustion import is_out_of_memory, out_of_memory
from evaldsl.base.os_errors import reason_of
from evaldsl.base.report import Findings
from evaldsl.messages import msg

if TYPE_CHECKING:
    from rich.console import Console

MISTAKE, INTERRUPTED = 2, 130
EXIT_STATUS = {None: 0, "approved": 0, "rejected": 1, "error": MISTAKE, "undecided": 3}

ON_WINDOWS = os.name == "nt"

_USUAL_WIDTH = 100


def prepare() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if ON_WINDOWS:
        from evaldsl.output import windows

        windows.enable_colours()


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def showing_progress() -> AbstractContextManager[None]:
    """Long work inside gets progress bars, if standard error is a terminal."""
    if not is_terminal(sys.stderr):
        return nullcontext()
    from evaldsl.output.progress import progress_bars

    return progress_bars(sys.stderr)


def rich_console(stream: TextIO | None, *, colour: bool = True) -> "Console":
    from rich.console import Console

    return Console(file=stream, color_system="auto" if colour else None)


def has_colour(stream: TextIO | None) -> bool:
    """Whether it shows ANSI colours. rich is slow to import, so it is asked only of a terminal."""
    if not is_terminal(stream):
        return False
    terminal = rich_console(stream)
    return terminal.color_system is not None and not (terminal.no_color or terminal.legacy_windows)


def width_of(stream: TextIO | None) -> int:
    with suppress(OSError, ValueError, AttributeError):
        return max(os.get_terminal_size(stream.fileno()).columns or _USUAL_WIDTH, 40)  # type: ignore[union-attr]
    return _USUAL_WIDTH


class Look(TypedDict):
    """The arguments of every renderer of text."""

    colour: bool
    width: int


def look_of(stream: TextIO | None) -> Look:
    return Look(colour=has_colour(stream), width=width_of(stream))


def write(stream: TextIO | None, text: str) -> bool:
    """Whether it arrived. A reader that has seen enough, such as `head`, is no failure."""
    if stream is None or not text:
        return True
    try:
        stream.write(text)
        stream.flush()
    except OSError as problem:
        # Python flushes again at exit, and would then print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # Windows reports a closed pipe as EINVAL.
        if isinstance(problem, BrokenPipeError) or (ON_WINDOWS and problem.errno == errno.EINVAL):
            return True
        if stream is not sys.stderr:
            said = msg("error: the output could not be written: {cause}", cause=reason_of(problem))
            write(sys.stderr, f"{said}\n")
        return False
    return True


def print_diagnostics(diagnostics: Sequence[Diagnostic], lead: str = "") -> bool:
    if not diagnostics:
        return True
    from evaldsl.render.diagnostics import render_diagnostics

    return write(sys.stderr, lead + render_diagnostics(diagnostics, **look_of(sys.stderr)))


def print_findings(findings: Findings, format: str) -> bool:
    if format != "text":
        from evaldsl.render import render

        return write(sys.stdout, render(findings, format))
    from evaldsl.render.text import render_text

    report = render_text(findings, **look_of(sys.stdout))
    return write(sys.stdout, report) & print_diagnostics(findings.diagnostics, "\n" * bool(report))


def internal(failure: BaseException) -> Diagnostic:
    """The error for an exception that nothing expected."""
    if is_out_of_memory(failure):
        return out_of_memory()
    message = msg("evaldsl itself failed: {cause}", cause=f"{type(failure).__name__}: {failure}")
    hint = msg("please report this; EVALDSL_TRACEBACK=1 shows where it happened")
    return error("internal", message, hint)
