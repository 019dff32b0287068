"""The commands, each with its line of help."""

from typing import NamedTuple

from evaldsl.messages import Message, msg


class Command(NamedTuple):
    example: str
    help: Message
    suffix: str | None = None  # of the file that it takes, if it takes one; empty for data


COMMANDS = {
    "help": Command(
        ":help [NAME]", msg("Explain a metric, a view, a setting, a keyword or a command.")
    ),
    "load": Command(
        ":load DATA", msg("Use this file, folder or glob. The spec so far is kept."), ""
    ),
    "read": Command(":read SPEC", msg("Add the statements of a spec file."), ".eval"),
    "columns": Command(
        ":columns", msg("List the columns, with their roles and some of their values.")
    ),
    "spec": Command(":spec", msg("Print the spec so far.")),
    "check": Command(":check", msg("Judge the whole spec, as `evaldsl check` would.")),
    "why": Command(":why", msg("List the rows behind the last result.")),
    "undo": Command(":undo", msg("Take back the last change to the spec or the data.")),
    "save": Command(":save FILE.eval", msg("Write the spec, ready for `evaldsl check`."), ".eval"),
    "export": Command(
        ":export FILE.csv", msg("Write the last table, with all of its rows."), ".csv"
    ),
    "quit": Command(":quit", msg("Leave. So does Ctrl-D.")),
}
