"""Runs one command, and turns whatever happens into output and an exit status."""

import argparse
import os
from collections.abc import Sequence

from evaldsl import console
from evaldsl.cli import arguments
from evaldsl.diagnostics import Diagnostic, Error, error
from evaldsl.report import Findings

MISTAKE, INTERRUPTED = 2, 130
EXIT_STATUS = {None: 0, "approved": 0, "rejected": 1, "error": MISTAKE, "undecided": 3}


def main(words: Sequence[str]) -> int:
    console.prepare()
    try:
        return _run(words)
    except KeyboardInterrupt:
        return INTERRUPTED


def _run(words: Sequence[str]) -> int:
    asked = [
        each for each in arguments.values_after("--format", words) if each in arguments.FORMATS
    ]
    try:
        options = arguments.parse(words)
        findings = _findings(options)
    except Error as problem:
        findings = Findings("error", diagnostics=problem.diagnostics)
    except Exception as failure:
        if os.environ.get("EVALDSL_TRACEBACK"):
            raise
        findings = Findings("error", diagnostics=(internal(failure),))
    if isinstance(findings, int):
        return findings
    delivered = console.print_findings(findings, asked[-1] if asked else "text")
    return EXIT_STATUS[findings.verdict] if delivered else MISTAKE


def internal(failure: Exception) -> Diagnostic:
    if isinstance(failure, MemoryError):
        return error(
            "limit",
            "the machine ran out of memory",
            "judge fewer rank metrics or joined files at once",
        )
    message = f"evaldsl itself failed: {type(failure).__name__}: {failure}"
    return error(
        "internal", message, "please report this; EVALDSL_TRACEBACK=1 shows where it happened"
    )


def _findings(options: argparse.Namespace) -> Findings | int:
    from evaldsl.cli import commands

    found: Findings | int = getattr(commands, options.command)(options)
    return found
