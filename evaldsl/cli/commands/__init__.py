"""The commands. Each is a module of its name here, which is imported only when it is run."""

from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from typing import Protocol, cast

from evaldsl.base.report import Findings
from evaldsl.cli.parser import Argument
from evaldsl.messages import msg

# In the order of `evaldsl --help`.
PURPOSES = {
    "check": msg("judge models against a spec"),
    "show": msg("print values and views, without a verdict"),
    "repl": msg("explore a file interactively"),
    "init": msg("print a commented first spec for a file"),
    "lint": msg("find every mistake that needs no data"),
    "diff": msg("say whether a change to a spec lets more models through"),
    "plan": msg("say how many rows each confidence needs, before there is data"),
    "verify": msg("check that a recorded approval is still true of these files"),
    "history": msg("show each requirement's value, limit and status over stored records"),
}


class Command(Protocol):
    """What a command's module has. It may add an `EPILOG`, a message that ends its help."""

    ARGUMENTS: Sequence[Argument]

    def run(self, options: Namespace) -> Findings | int:
        """Findings to print and report, or the exit status if it has printed its own output."""


def load(name: str) -> Command:
    return cast(Command, import_module(f"{__name__}.{name}"))
