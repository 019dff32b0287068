"""What a process gives back: standard output, standard error and its exit status."""

import io
import os
import sys
from contextlib import suppress
from typing import TextIO

from evaldsl.base.diagnostics import Diagnostic, error
from evaldsl.base.report import Findings

MISTAKE, INTERRUPTED = 2, 130
EXIT_STATUS = {None: 0, "approved": 0, "rejected": 1, "error": MISTAKE, "undecided": 3}

_USUAL_WIDTH = 100


def prepare() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def has_colour(stream: TextIO | None) -> bool:
    return is_terminal(stream) and not os.environ.get("NO_COLOR")


def width_of(stream: TextIO | None) -> int:
    with suppress(OSError, ValueError, AttributeError):
        return max(os.get_terminal_size(stream.fileno()).columns or _USUAL_WIDTH, 40)  # type: ignore[union-attr]
    return _USUAL_WIDTH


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
        if isinstance(problem, BrokenPipeError):
            return True
        if stream is not sys.stderr:
            write(sys.stderr, f"error: the output could not be written: {problem.strerror}\n")
        return False
    return True


def print_findings(findings: Findings, format: str) -> bool:
    if format != "text":
        from evaldsl.render import render

        return write(sys.stdout, render(findings, format))
    from evaldsl.render.diagnostics import render_diagnostics
    from evaldsl.render.text import render_text

    report = render_text(findings, colour=has_colour(sys.stdout), width=width_of(sys.stdout))
    said = render_diagnostics(
        findings.diagnostics, colour=has_colour(sys.stderr), width=width_of(sys.stderr)
    )
    return write(sys.stdout, report) & write(sys.stderr, "\n" * bool(report and said) + said)


def internal(failure: BaseException) -> Diagnostic:
    if isinstance(failure, MemoryError):
        hint = "ask for fewer rank metrics or joined files at once; the REPL also keeps columns"
        return error("limit", "the machine ran out of memory", hint)
    message = f"evaldsl itself failed: {type(failure).__name__}: {failure}"
    hint = "please report this; EVALDSL_TRACEBACK=1 shows where it happened"
    return error("internal", message, hint)
