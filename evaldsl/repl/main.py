"""Starts a shell, on the terminal or on a pipe."""

import sys
from contextlib import closing

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.checker.overrides import Overrides
from evaldsl.messages import msg
from evaldsl.metrics import BUILT_IN, Registry
from evaldsl.repl.piped import run_piped
from evaldsl.repl.screen import Screen
from evaldsl.repl.shell import Shell
from evaldsl.session import Workspace


def run(
    data: str | None,
    spec: str | None,
    given: Overrides,
    jobs: int | None,
    registry: Registry = BUILT_IN,
) -> int:
    """The exit status: that of `check` for piped input, and 0 after a conversation."""
    if data == "-":
        cause = msg("standard input holds the statements, so it cannot hold the data too")
        raise SpecError(error("usage", cause, msg("save the data in a file")))
    if spec is None and data is not None and data.lower().endswith(".eval"):
        data, spec = None, data
    with closing(Workspace(given, jobs, registry)) as workspace:
        if sys.stdin is None or not sys.stdin.isatty():
            return run_piped(Shell(workspace, Screen(is_conversation=False)), data, spec)
        from evaldsl.repl.terminal import converse

        converse(Shell(workspace, Screen(is_conversation=True)), data, spec)
        return 0
