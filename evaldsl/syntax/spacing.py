"""Chinese is written without spaces, but a keyword that touches a name becomes part of it."""

import re

from evaldsl.messages import Message, msg
from evaldsl.syntax.keywords import IN_ENGLISH, KEYWORDS, Layout

# A word that starts a statement counts only at the start.
_KEYWORD = re.compile(
    "|".join(("^" if Layout.STARTS in KEYWORDS[word].layout else "") + word for word in IN_ENGLISH)
)


def lacking_space(name: str) -> Message | None:
    """The fix for `要求召回率`, and None for a name that holds no keyword."""
    spaced = " ".join(_KEYWORD.sub(r" \g<0> ", name).split())
    if " " not in spaced or not _KEYWORD.search(name):
        return None
    return msg("a space sets a keyword off from a name or a number: write `{code}`", code=spaced)
