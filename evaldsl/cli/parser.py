"""argparse, with its help and its errors worded by the catalogue."""

import argparse
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.messages import Message, msg, verbatim

# What argparse can say to a user, by its own gettext keys. It fills in the `%` fields afterwards.
_WORDING = {
    "options": msg("options"),
    "positional arguments": msg("positional arguments"),  # code
    "show this help message and exit": msg("show this help message and exit"),  # code
    "argument %(argument_name)s: %(message)s": msg(
        "argument {name}: {problem}", name="%(argument_name)s", problem="%(message)s"
    ),
    "expected one argument": msg("expected one argument"),  # code
    "ignored explicit argument %r": msg("ignored explicit argument {value}", value="%r"),  # code
    "invalid choice: %(value)r (choose from %(choices)s)": msg(  # code
        "invalid choice: {value} (choose from {choices})", value="%(value)r", choices="%(choices)s"
    ),
    "the following arguments are required: %s": msg(  # code
        "the following arguments are required: {names}", names="%s"
    ),
    "unrecognized arguments: %s": msg("unrecognized arguments: {words}", words="%s"),  # code
}


@contextmanager
def translated() -> Iterator[None]:
    """Make and use a `Parser` inside this. argparse itself knows only the process's locale."""
    names = vars(argparse)
    usual, names["_"] = names["_"], lambda key: str(_WORDING[key]) if key in _WORDING else key
    try:
        yield
    finally:
        names["_"] = usual


class Argument:
    """An option or a positional argument. `settings` are those of `add_argument`."""

    def __init__(self, name: str, help: Message | None = None, **settings: Any) -> None:
        self.name, self.help, self.settings = name, help, settings


class Formatter(argparse.HelpFormatter):
    """argparse counts characters and breaks at spaces, and neither suits Chinese."""

    def _split_lines(self, text: str, width: int) -> list[str]:
        from evaldsl.base.wrapping import wrap

        return wrap(text, width)

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        return "\n".join(indent + line for line in self._split_lines(text, width))


class RawFormatter(argparse.RawDescriptionHelpFormatter, Formatter):
    """Keeps the lines of the description."""


class Parser(argparse.ArgumentParser):
    """Raises `SpecError` where argparse would print an error and exit."""

    def __init__(self, prog: str, arguments: Iterable[Argument], **settings: Any) -> None:
        settings.setdefault("formatter_class", Formatter)
        super().__init__(prog, allow_abbrev=False, **settings)
        for each in arguments:
            help = None if each.help is None else str(each.help).replace("%", "%%")
            self.add_argument(each.name, help=help, **each.settings)

    def format_help(self) -> str:
        # Translated last, since intermixed parsing counts on the length of the English prefix.
        text = super().format_help().replace("usage: ", str(msg("usage: ")), 1)
        # argparse adds the colon of a heading itself.
        return re.sub("(?m)(?<=[一-鿿]):$", "：", text)

    def error(self, message: str) -> NoReturn:
        hint = msg("see `{command} --help`", command=self.prog)
        raise SpecError(error("usage", verbatim(message), hint))
