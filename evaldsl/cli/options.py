"""The options that several commands share."""

from argparse import ArgumentTypeError

from evaldsl.cli.parser import Argument
from evaldsl.messages import LANGUAGES, msg

FORMATS = ("text", "json", "junit", "markdown", "github")
EXIT_STATUSES = msg(
    "exit status: 0 approved, 1 rejected, 2 a mistake in the spec, data or call, 3 undecided"
)
_MOST_JOBS = 1024


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.replace("＝", "=", "=" not in text).partition("=")
    if not equals or not name.strip():
        raise ArgumentTypeError(msg("write NAME=VALUE, not {text}", text=repr(text)))
    return name.strip(), value


def _jobs(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text[:9]) <= _MOST_JOBS:
        raise ArgumentTypeError(
            msg(
                "give a whole number from 1 to {most}, not {text}", most=_MOST_JOBS, text=repr(text)
            )
        )
    return int(text)


def format_among(*choices: str) -> Argument:
    return Argument("--format", msg("what goes to standard output"), choices=choices)


SPEC_TEXT = Argument(
    "-e",
    msg("the spec itself, in place of a file"),
    dest="text",
    metavar="TEXT",
    action="append",
)
SET = Argument(
    "--set",
    msg("give a param, or a setting that the spec leaves unset"),
    dest="values",
    metavar="NAME=VALUE",
    type=_pair,
    action="append",
)
MODEL = Argument(
    "--model",
    msg("give the file of a declared model"),
    dest="models",
    metavar="NAME=FILE",
    type=_pair,
    action="append",
)
METRICS = Argument(
    "--metrics",
    msg("run this Python file for its metrics; repeatable"),
    metavar="FILE",
    action="append",
)
# `main` reads these two from the words themselves, so that they hold for a call that is wrong.
FORMAT = format_among(*FORMATS)
REPORT = Argument(
    "--report",
    msg("also write a .json, .xml, .md or .html report; repeatable"),
    metavar="FILE",
    action="append",
)
JOBS = Argument("--jobs", msg("how many threads to use"), metavar="N", type=_jobs)
SCHEDULER = Argument("--scheduler", msg("count on this Dask cluster"), metavar="ADDRESS")
LANG = Argument("--lang", msg("the language of the output: Chinese or English"), choices=LANGUAGES)
