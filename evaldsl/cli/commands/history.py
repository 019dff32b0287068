"""`evaldsl history`: each requirement's value, limit and status over stored records."""

import sys
from argparse import Namespace

from evaldsl.base.history import History
from evaldsl.cli.options import format_among
from evaldsl.cli.parser import Argument
from evaldsl.messages import msg
from evaldsl.output import console
from evaldsl.records.history import history_of, pattern_for

ARGUMENTS = (
    Argument(
        "paths",
        msg("a JSON report with a record, or a folder of them"),
        nargs="+",
        metavar="RECORD",
    ),
    Argument(
        "--one-spec",
        msg("take all records as those of one spec, although its path changed"),
        action="store_true",
    ),
    format_among("text", "json", "html"),
    Argument(
        "--report",
        msg("also write a .json or .html file; repeatable"),
        metavar="FILE",
        action="append",
    ),
)
EPILOG = msg("exit status: 0 every record was read, 2 one is left out, or the call is wrong")


def run(options: Namespace) -> int:
    history = history_of(options.paths, one_spec=options.one_spec)
    if options.reports:
        inputs = [pattern_for(each) for each in options.paths]
        options.reports.write_own(inputs, ("json", "html"), lambda to: _rendered(history, to))
    arrived = console.write(sys.stdout, _rendered(history, options.format))
    if options.format != "json":
        console.print_diagnostics(history.left_out)
    return 0 if arrived and not history.left_out else console.MISTAKE


def _rendered(history: History, format: str | None) -> str:
    if format == "json":
        from evaldsl.render.history_json import history_json

        return history_json(history)
    if format == "html":
        from evaldsl.render.history_html import history_html

        return history_html(history)
    from evaldsl.render.history_text import history_text

    return history_text(history, **console.look_of(sys.stdout))
