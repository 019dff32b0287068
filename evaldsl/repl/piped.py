"""Statements from a pipe: the first error stops them, and the exit status is that of `check`."""

import sys
from collections.abc import Iterator
from functools import partial

from evaldsl.base.decoding import decode_text
from evaldsl.base.diagnostics import SpecError, error
from evaldsl.messages import msg, prefer
from evaldsl.output.console import EXIT_STATUS, MISTAKE
from evaldsl.repl import commands, inputs
from evaldsl.repl.shell import Shell
from evaldsl.syntax import limits
from evaldsl.syntax.parser import tidy


def run_piped(shell: Shell, data: str | None, spec: str | None) -> int:
    def take_all() -> None:
        shell.start(data, spec)
        for number, text in inputs.of_lines(_lines()):
            if inputs.is_command(text):
                commands.obey(shell, text)
            else:
                # So that messages give the line's number in the whole input.
                shell.run("\n" * (number - 1) + text)
            prefer(shell.workspace.draft.language)
            if shell.is_done:
                break
        _conclude(shell)

    if not shell.attempt(take_all) or not shell.screen.delivered:
        return MISTAKE
    return EXIT_STATUS[shell.workspace.state.verdict]


def _conclude(shell: Shell) -> None:
    if shell.workspace.draft.has_require:
        shell.screen.verdict(shell.working(shell.workspace.check).findings)
    else:
        shell.workspace.check_given()


def _lines() -> Iterator[str]:
    if sys.stdin is None:
        return
    stream = sys.stdin.buffer
    for raw in iter(partial(stream.readline, limits.MOST_BYTES + 1), b""):
        if not _is_utf8(raw):
            # One line is too little to tell another encoding by.
            raw += stream.read(limits.MOST_BYTES)
        if len(raw) > limits.MOST_BYTES:
            raise limits.too_long(msg("the input"))
        try:
            yield from tidy(decode_text(raw)).removesuffix("\n").split("\n")
        except ValueError:
            fix = msg("pipe in statements, and name the data: evaldsl repl DATA < SPEC")
            raise SpecError(error("syntax", msg("the input is not text"), fix)) from None


def _is_utf8(raw: bytes) -> bool:
    return b"\0" not in raw and raw.decode(errors="ignore").encode() == raw
