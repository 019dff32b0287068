"""The translations of a language, read from the .po files in the folder of its name here.

They are read as translators write them, so there is no compiled copy to build or to go stale.
"""

import re
from collections.abc import Mapping
from functools import cache
from typing import TypeAlias

Key: TypeAlias = tuple[str, str]  # gettext's context, and the template or its singular
# Chinese has one form for every number, so a plural needs no more than any other template.
Catalogue: TypeAlias = Mapping[Key, str]

_ENTRY = r'(?m)^(?:msgctxt (".*")\n)?msgid (".+")\n(?:msgid_plural .*\n)?msgstr(?:\[0\])? (".+")$'


@cache
def catalogue_of(language: str) -> Catalogue:
    if language == "en":
        return {}
    from pathlib import Path

    files = sorted((Path(__file__).parent / language).glob("*.po"))
    return read_po("\n".join(file.read_text(encoding="utf-8") for file in files))


def read_po(text: str) -> Catalogue:
    """The entries that are translated. A library's parser would take longer than a small run."""
    from json import loads  # its strings are escaped as gettext's are

    entries = re.findall(_ENTRY, text.replace('"\n"', ""))
    return {(loads(context or '""'), loads(one)): loads(said) for context, one, said in entries}
