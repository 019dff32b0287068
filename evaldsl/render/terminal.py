"""Laying out text by display width.

Lines are always built with colour, and `finished` takes it off again. That is safe because users'
text has been through `visible` by then, so every escape sequence left is our own.
"""

import re
from collections.abc import Container, Iterable, Sequence
from typing import Literal

from evaldsl.base.wrapping import cells_in, fitting, wrap
from evaldsl.messages import Text
from evaldsl.render.escaping import safe_in_logs, visible

Ink = Literal["plain", "bold", "dim", "red", "green", "yellow", "blue", "magenta", "cyan"]
GAP = "  "
NARROWEST = 40

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}
_CODES |= {"blue": 34, "magenta": 35, "cyan": 36}
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def paint(text: Text, *inks: Ink) -> str:
    codes = ";".join(str(_CODES[ink]) for ink in inks if ink != "plain")
    text = str(text)
    return f"\x1b[{codes}m{text}\x1b[0m" if text and codes else text


def finished(lines: Iterable[str], colour: bool) -> str:
    painted = lines if colour else (_COLOUR.sub("", line) for line in lines)
    return safe_in_logs("".join(line.rstrip(" ") + "\n" for line in painted))


def paragraphs(blocks: Iterable[Sequence[str]]) -> list[str]:
    """The blocks that have lines, with a blank line between them."""
    return [line for block in blocks if block for line in ("", *block)][1:]


def width_of(text: str) -> int:
    return cells_in(_COLOUR.sub("", text))


def padded(text: str, width: int, right: bool = False) -> str:
    spaces = " " * (width - width_of(text))
    return spaces + text if right else text + spaces


def clipped(text: Text, width: int) -> str:
    """Users' text made visible and cut to `width` cells."""
    text = visible(text)
    return text if width_of(text) <= width else text[: fitting(text, width - 1)] + "…"


def wrapped(text: Text, width: int) -> list[str]:
    """Users' text made visible and broken into lines of at most `width` cells."""
    return wrap(visible(text), max(width, 10))


def hanging(label: str, text: Text, width: int, *inks: Ink) -> list[str]:
    """Users' `text` wrapped to the right of a `label` that is ready to print."""
    lines = wrapped(text, width - width_of(label))
    return beside(label, [paint(line, *inks) for line in lines])


def beside(label: str, lines: Sequence[str]) -> list[str]:
    indent = " " * width_of(label)
    return [(indent if number else label) + line for number, line in enumerate(lines)]


def indented(lines: Iterable[str]) -> list[str]:
    return [GAP + line for line in lines]


def column_widths(rows: Iterable[Sequence[str]]) -> list[int]:
    return [max(map(width_of, column)) for column in zip(*rows, strict=True)]


def aligned(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> list[str]:
    """Cells that are ready to print, in columns. Those numbered in `right` align right."""
    widths = column_widths(rows)
    return [
        GAP.join(padded(cell, widths[at], at in right) for at, cell in enumerate(row))
        for row in rows
    ]


def labelled(pairs: Sequence[tuple[Text, Text]], width: int, *label_inks: Ink) -> list[str]:
    """Users' labels and texts in two columns. A very long label gets a line to itself."""
    sizes = [width_of(visible(label)) for label, _ in pairs]
    column = max((size for size in sizes if size <= width * 0.45), default=0)
    lines = []
    for (label, text), size in zip(pairs, sizes, strict=True):
        if size > column:
            lines += hanging("", label, width, *label_inks)
            label = ""
        lines += hanging(padded(paint(visible(label), *label_inks), column) + GAP, text, width)
    return lines
