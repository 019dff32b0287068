"""Where one input ends and the next begins."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from evaldsl.syntax.splitting import split

_COMMAND = re.compile(r"\s*[:：]")


def is_command(text: str) -> bool:
    return bool(_COMMAND.match(text))


def is_unfinished(text: str) -> bool:
    """Whether it stops in brackets or after an operator."""
    pieces = [] if is_command(text.rpartition("\n")[2]) else list(split(text))
    return bool(pieces) and pieces[-1].unfinished


def continues(text: str, line: str) -> bool:
    """Whether, in a file, `line` would go on with the last statement of `text`."""
    if is_command(line) or is_command(text):
        return False
    whole = f"{text}\n{line}"
    begun = [piece for piece in split(whole) if piece.start < len(text)]
    if not begun:
        return False
    reaches_it = begun[-1].start + len(begun[-1].text) > len(text)
    return reaches_it or (not list(split(line)) and begun[-1].unfinished)


def of_lines(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each input with the number of its first line. A statement waits for the line after it."""
    held: tuple[int, str] | None = None
    for number, line in enumerate(lines, 1):
        if held and continues(held[1], line):
            held = held[0], f"{held[1]}\n{line}"
            continue
        if held:
            yield held
        held = None
        if is_command(line):
            yield number, line
        elif list(split(line)):
            held = number, line
    if held:
        yield held


def of_paste(text: str) -> Iterator[str]:
    """Each command, and the statements between commands as one input."""
    for commands, group in groupby(text.split("\n"), is_command):
        lines = list(group)
        yield from lines if commands else ["\n".join(lines)]
