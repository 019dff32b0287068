"""From the words of a command line to a command and its options."""

import re
from argparse import Namespace
from collections.abc import Sequence
from itertools import pairwise

from evaldsl.base.diagnostics import SpecError, error, nearest
from evaldsl.cli import commands
from evaldsl.cli.options import EXIT_STATUSES, LANG
from evaldsl.cli.parser import Argument, Parser, RawFormatter, translated
from evaldsl.messages import Text, joined, msg
from evaldsl.output import console
from evaldsl.version import __version__

# In double quotes, since cmd knows no others and would take the `>` for a redirection.
_EXAMPLE = 'evaldsl check -e "require accuracy >= 90%" predictions.csv'  # code
_VERSION = Argument(
    "--version",
    msg("show program's version number and exit"),
    action="version",
    version=f"evaldsl {__version__}",
)


@translated()
def parse(words: Sequence[str]) -> tuple[commands.Command, Namespace]:
    """Raises `SpecError` for a wrong call, and exits once it has printed help or the version."""
    name, *rest = words or ["repl"]
    if name in ("-h", "--help", "--version"):
        _overview().parse_args([name])
    if name not in commands.PURPOSES:
        raise _no_such_command(name)
    command = commands.load(name)
    parser = Parser(
        f"evaldsl {name}",
        (*command.ARGUMENTS, LANG),
        description=str(commands.PURPOSES[name]),
        epilog=str(getattr(command, "EPILOG", "")) or None,
    )
    parser.set_defaults(models=[], values=[], jobs=None, scheduler=None)
    options = parser.parse_intermixed_args(rest)
    if console.ON_WINDOWS and "paths" in options:
        from evaldsl.cli.globs import expanded
        from evaldsl.output.windows import command_line

        options.paths = expanded(options.paths, command_line())
    _refuse_repeats("--set", options.values)
    _refuse_repeats("--model", options.models)
    return command, options


def command_first(words: Sequence[str]) -> Sequence[str]:
    """`--lang` may also stand before the command."""
    length = 2 if words and words[0] == "--lang" else 1
    if not words or words[0].partition("=")[0] != "--lang":
        return words
    name, *rest = words[length:] or ["repl"]
    return [name, *words[:length], *rest]


def values_after(flag: str, words: Sequence[str]) -> list[str]:
    """An option's values, even from a command line that does not parse."""
    found = []
    for word, following in pairwise([*words, "--"]):
        if word == "--":
            break
        if word.startswith(f"{flag}="):
            found.append(word.removeprefix(f"{flag}="))
        elif word == flag and (following == "-" or not re.fullmatch(r"-\S*", following)):
            found.append(following)
    return found


def _overview() -> Parser:
    width = max(map(len, commands.PURPOSES))
    purposes = (f"  {name:<{width}}  {purpose}" for name, purpose in commands.PURPOSES.items())
    about: list[Text] = [
        msg("Say when a model is good enough to ship."),
        "",
        msg("commands:"),
        *purposes,
    ]
    return Parser(
        "evaldsl",
        [_VERSION, LANG],
        usage="evaldsl [COMMAND] ...",
        description=str(joined(about, "\n")),
        epilog=str(joined((msg("example:"), f"  {_EXAMPLE}", "", EXIT_STATUSES), "\n")),
        formatter_class=RawFormatter,
    )


def _no_such_command(name: str) -> SpecError:
    if close := nearest(name, commands.PURPOSES):
        hint = msg("did you mean `{name}`?", name=close[0])
    else:
        hint = msg("start with one of {commands}", commands=joined(commands.PURPOSES))
    return SpecError(error("usage", msg("there is no command `{name}`", name=name), hint))


def _refuse_repeats(option: str, pairs: Sequence[tuple[str, str]]) -> None:
    names = [name.casefold() for name, _ in pairs]
    if twice := next((name for name in names if names.count(name) > 1), None):
        message = msg("{option} {name} is given twice", option=option, name=twice)
        raise SpecError(error("duplicate", message, msg("remove one")))
