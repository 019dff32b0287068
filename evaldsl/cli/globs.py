"""Expands globs among the arguments, which the shells of Windows leave to the program."""

import glob
import os
from collections.abc import Iterable

from evaldsl.base.addresses import scheme_of


def expanded(words: Iterable[str], command_line: str) -> list[str]:
    """As a Unix shell would: a glob in quotes stays whole, as does one that matches nothing."""
    found = []
    for word in words:
        is_whole = f'"{word}"' in command_line or scheme_of(word) or os.path.lexists(word)
        matches = [] if is_whole else sorted(glob.glob(word, recursive=True))
        found += matches or [word]
    return found
