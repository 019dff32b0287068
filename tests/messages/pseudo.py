"""A pseudo-language: English in Cyrillic letters, so that what is left in Latin was not translated.

It is made from the extracted templates, so a message that extraction misses stays English too.
"""

import re
import string
from functools import cache

from scripts.extraction import uses

_LETTERS = "".join(map(chr, range(ord("а"), ord("а") + 26)))
_DISGUISE = str.maketrans(string.ascii_letters, _LETTERS + _LETTERS.upper())
_FIELD = re.compile(r"(\{\{|\}\}|\{[^{}]*\})")


def disguised(template):
    pieces = _FIELD.split(template)
    return "".join(each if at % 2 else each.translate(_DISGUISE) for at, each in enumerate(pieces))


@cache
def language():
    return {use.key: disguised(use.templates[-1]) for use in uses()}
