"""Measures text in a terminal's cells, and breaks it into lines."""

import re
from collections.abc import Iterator

# These are one cell wide, so a report in English need not load the tables of widths.
_OUR_SIGNS = frozenset([*map(chr, range(128)), *"✓✗─“”–…"])
_CHINESE = r"\u2e80-\u9fff\uff00-\uff60"
# An ASCII quote may be either, so it holds on to both its neighbours.
_OPENING = r"（【《「『“‘(\[{\"'`"
_CLOSING = r"，。、；：！？）】》」』”’…％%‰,.;:!?)\]}\"'`"
_BETWEEN_CHINESE = rf"(?:(?<=[{_CHINESE}])|(?=[{_CHINESE}]))(?<=[^ {_OPENING}])(?=[^{_CLOSING}])"
_AFTER_A_SEPARATOR = r"(?<=[|/\\_,;-])(?=\w)"
# A run with spaces around it that is this short may be a label, which reads better whole.
_LONGEST_LABEL = 8


def cells_in(text: str) -> int:
    if text.isascii() or _OUR_SIGNS.issuperset(text):
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def fitting(text: str, width: int) -> int:
    """How many of the first characters of `text` fit in `width` cells."""
    used = 0
    for count, character in enumerate(text):
        used += cells_in(character)
        if used > width:
            return count
    return len(text)


def wrap(text: str, width: int) -> list[str]:
    """Lines of at most `width` cells. A word is cut only if it is longer than a whole line."""
    if cells_in(text) <= width:
        return [text]
    lines, line, used = [], "", 0
    for word in _words(text, width):
        if line and used + cells_in(word) > width:
            lines.append(line)
            line, used, word = "", 0, word.lstrip(" ")
        while not line and 0 < (end := fitting(word, width)) < len(word):
            lines.append(word[:end])
            word = word[end:]
        line += word
        used += cells_in(word)
    return [*lines, line]


def _words(text: str, width: int) -> Iterator[str]:
    """What stays together, each with the spaces before it."""
    for run in re.findall(" *[^ ]+", text):
        is_label = len(run.lstrip(" ")) <= _LONGEST_LABEL and cells_in(run) <= width
        for word in [run] if is_label or run.isascii() else re.split(_BETWEEN_CHINESE, run):
            fits = cells_in(word.lstrip(" ")) <= width
            yield from [word] if fits else re.split(_AFTER_A_SEPARATOR, word)
