"""Runs one command, and turns whatever happens into output and an exit status."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING

from evaldsl.base.diagnostics import Error, error
from evaldsl.base.report import Findings
from evaldsl.cli import arguments
from evaldsl.cli.options import FORMATS
from evaldsl.messages import LANGUAGES, choosing, msg, speaking
from evaldsl.output import console
from evaldsl.output.console import EXIT_STATUS, INTERRUPTED, MISTAKE, internal

if TYPE_CHECKING:
    from evaldsl.cli.reports import Reports


def main(words: Sequence[str], take_signals: Callable[[], None] = lambda: None) -> int:
    """`take_signals` is called once it is safe to be stopped."""
    console.prepare()
    # Read ahead of argparse, whose own help and errors are to be in that language.
    asked = [each for each in arguments.values_after("--lang", words) if each in LANGUAGES]
    with choosing(), speaking(asked[-1]) if asked else nullcontext():
        return _main(arguments.command_first(words), take_signals)


def _main(words: Sequence[str], take_signals: Callable[[], None]) -> int:
    # These two options are honoured even on a command line that does not parse.
    asked = arguments.values_after("--format", words)
    format = next((each for each in reversed(asked) if each in FORMATS), "text")
    reports = _reports(words)
    try:
        if reports and not {"-h", "--help", "--version"} & set(words):
            reports.withdraw_early()
        take_signals()
        outcome = _caught(lambda: _run(words, reports))
        return outcome if isinstance(outcome, int) else _deliver(outcome, format, reports)
    except KeyboardInterrupt:
        stopped = error("interrupted", msg("the run was interrupted"))
        _deliver(Findings("error", diagnostics=(stopped,)), format, reports)
        return INTERRUPTED


def _reports(words: Sequence[str]) -> "Reports | None":
    if not (names := arguments.values_after("--report", words)):
        return None
    from evaldsl.cli.reports import Reports

    return Reports(names, words)


def _run(words: Sequence[str], reports: "Reports | None") -> Findings | int:
    command, options = arguments.parse(words)
    options.reports = reports
    return command.run(options)


def _deliver(findings: Findings, format: str, reports: "Reports | None") -> int:
    def deliver(findings: Findings) -> int:
        findings = reports.write(findings) if reports else findings
        if console.print_findings(findings, format):
            return EXIT_STATUS[findings.verdict]
        if reports and findings.verdict != "error":
            lost = error("unwritable", msg("the output could not be written"))
            reports.write(Findings("error", diagnostics=(lost,)))
        return MISTAKE

    outcome = _caught(lambda: deliver(findings))
    if isinstance(outcome, Findings):
        # Rendering failed. Python would exit with 1, which stands for a rejection.
        failure = outcome
        if isinstance(_caught(lambda: deliver(failure)), Findings):
            # Without memory, not even a renderer can be imported.
            console.write(sys.stderr, "".join(f"{each}\n" for each in failure.diagnostics))
        return MISTAKE
    return outcome


def _caught(work: Callable[[], Findings | int]) -> Findings | int:
    try:
        with console.showing_progress():
            return work()
    except Error as problem:
        return Findings("error", diagnostics=problem.diagnostics)
    except Exception as failure:
        if os.environ.get("EVALDSL_TRACEBACK"):
            raise
        return Findings("error", diagnostics=(internal(failure),))
