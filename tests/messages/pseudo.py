"""A pseudo-language: English in Cyrillic letters, so that what is left in Latin was not translated.

It is made as a real one is, from the extracted template through a .po and a .mo file. So a message
that extraction misses stays English too.
"""

import gettext
import io
import re
import string
from functools import cache

from babel.messages.catalog import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

from scripts.messages import extract

_LETTERS = "".join(map(chr, range(ord("а"), ord("а") + 26)))
_DISGUISE = str.maketrans(string.ascii_letters, _LETTERS + _LETTERS.upper())
_FIELD = re.compile(r"(\{\{|\}\}|\{[^{}]*\})")


def disguised(template):
    pieces = _FIELD.split(template)
    return "".join(each if at % 2 else each.translate(_DISGUISE) for at, each in enumerate(pieces))


@cache
def language():
    template, compiled = io.BytesIO(), io.BytesIO()
    write_po(template, extract())
    # Like Chinese, it has one form for every number.
    catalogue = Catalog(locale="zh_Hans", fuzzy=False)
    for entry in filter(lambda entry: entry.id, read_po(io.BytesIO(template.getvalue()))):
        forms = (disguised(entry.id[1]),) if entry.pluralizable else disguised(entry.id)
        catalogue.add(entry.id, forms)
    write_mo(compiled, catalogue)
    return gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))
