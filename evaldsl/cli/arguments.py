"""The command line's grammar."""

import argparse
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NoReturn

from evaldsl.base.diagnostics import SpecError, error, nearest
from evaldsl.version import __version__

FORMATS = ("text", "json", "junit", "markdown", "github")
DATA_SUFFIXES = (".csv", ".tsv", ".jsonl", ".json", ".parquet", ".xlsx", ".xls")
_EXIT_STATUSES = (
    "exit status: 0 approved, 1 rejected, 2 a mistake in the spec, data or call, 3 undecided"
)
_COMMANDS = {
    "check": "judge models against a spec",
    "show": "print values and views, without a verdict",
    "repl": "explore a file interactively",
    "init": "print a commented first spec for a file",
    "lint": "find every mistake that needs no data",
    "verify": "check that a recorded approval is still true of these files",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SpecError(error("usage", message, f"see `{self.prog} --help`"))


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.replace("＝", "=", "=" not in text).partition("=")
    if not equals or not name.strip():
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, not {text!r}")
    return name.strip(), value


def _jobs(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text[:9]) <= 1024:
        raise argparse.ArgumentTypeError(f"give a whole number from 1 to 1024, not {text!r}")
    return int(text)


def _command_parser(command: str) -> _Parser:
    judges = command == "check"
    parser = _Parser(
        prog=f"evaldsl {command}",
        description=_COMMANDS[command],
        epilog=_EXIT_STATUSES if judges else None,
        allow_abbrev=False,
    )
    parser.set_defaults(models=[], values=[], scheduler=None)
    add = parser.add_argument
    match command:
        case "check":
            add(
                "paths",
                nargs="*",
                metavar="FILE",
                help=(
                    "the spec (unless -e gives it), then the data; "
                    "several files are several models, a quoted glob is one"
                ),
            )
            add(
                "-e",
                dest="text",
                metavar="TEXT",
                action="append",
                help="the spec itself, in place of a file",
            )
            add(
                "--strict",
                action="store_true",
                help="warnings count, and a note that weakens an approval withholds it",
            )
        case "show":
            add("paths", nargs="*", metavar="FILE", help="the data, perhaps after a .eval spec")
            add(
                "-e",
                dest="text",
                metavar="TEXT",
                action="append",
                help="what to show; without it, the summary",
            )
        case "repl":
            add("data", nargs="?", metavar="DATA")
            add("--spec", metavar="SPEC", help="a spec to start from")
        case "init":
            add("data", metavar="DATA")
        case "lint":
            add("paths", nargs="+", metavar="SPEC")
        case "verify":
            add("record", metavar="REPORT.json")
    if command in ("check", "show", "repl", "init"):
        add(
            "--set",
            dest="values",
            metavar="NAME=VALUE",
            type=_pair,
            action="append",
            default=[],
            help="give a param, or a setting that the spec leaves unset",
        )
    if command in ("check", "show", "repl"):
        add(
            "--model",
            dest="models",
            metavar="NAME=FILE",
            type=_pair,
            action="append",
            default=[],
            help="give the file of a declared model",
        )
    if command in ("check", "show", "lint", "verify"):
        add("--format", choices=FORMATS, default="text", help="what goes to standard output")
    if command in ("check", "show", "lint"):
        add(
            "--report",
            dest="reports",
            metavar="FILE",
            action="append",
            default=[],
            help="also write a .json, .xml, .md or .html report; repeatable",
        )
    if command != "lint":
        add("--jobs", metavar="N", type=_jobs, help="how many threads to use")
    if command in ("check", "show"):
        add("--scheduler", metavar="ADDRESS", help="count on this Dask cluster")
    return parser


def _overview() -> _Parser:
    commands = "\n".join(f"  {name:<8}{purpose}" for name, purpose in _COMMANDS.items())
    parser = _Parser(
        prog="evaldsl",
        usage="evaldsl [COMMAND] ...",
        description=f"Say when a model is good enough to ship.\n\ncommands:\n{commands}",
        epilog=(
            "example:\n  evaldsl check -e 'require accuracy >= 90%' "
            f"predictions.csv\n\n{_EXIT_STATUSES}"
        ),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"evaldsl {__version__}")
    return parser


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    command, *rest = arguments or ["repl"]
    if command not in _COMMANDS:
        if command in ("-h", "--help", "--version"):
            _overview().parse_args([command])
        close = nearest(command, _COMMANDS)
        hint = (
            f"did you mean `{close[0]}`?" if close else f"start with one of {', '.join(_COMMANDS)}"
        )
        raise SpecError(error("usage", f"there is no command `{command}`", hint))
    options = _command_parser(command).parse_intermixed_args(rest)
    options.command = command
    for flag, pairs in (("--set", options.values), ("--model", options.models)):
        names = [name.casefold() for name, _ in pairs]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise SpecError(error("duplicate", f"{flag} {twice} is given twice", "remove one"))
    return options


def values_after(flag: str, arguments: Sequence[str]) -> list[str]:
    """An option's values, even from a command line that does not parse."""
    found = []
    for word, following in pairwise([*arguments, "--"]):
        if word == "--":
            break
        if word.startswith(f"{flag}="):
            found.append(word.removeprefix(f"{flag}="))
        elif word == flag and (following == "-" or not re.fullmatch(r"-\S*", following)):
            found.append(following)
    return found
