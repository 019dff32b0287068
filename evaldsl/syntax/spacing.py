"""Chinese is written without spaces, but a keyword that touches a name becomes part of it."""

import re

from evaldsl.messages import Message, msg
from evaldsl.syntax.keywords import IN_ENGLISH, KEYWORDS, Layout

_STARTING = [word for word in IN_ENGLISH if Layout.STARTS in KEYWORDS[word].layout]
_INNER = re.compile("|".join(word for word in IN_ENGLISH if word not in _STARTING))
_KEYWORD = re.compile(f"^(?:{'|'.join(_STARTING)})|{_INNER.pattern}")


def lacking_space(name: str, *, may_start: bool = True) -> Message | None:
    """The fix for `要求召回率`, and None for a name that holds no keyword.

    Further on in a statement, a name such as `模型版本` cannot hide the word that starts one.
    """
    keyword = _KEYWORD if may_start else _INNER
    spaced = " ".join(keyword.sub(r" \g<0> ", name).split())
    if " " not in spaced or not keyword.search(name):
        return None
    return msg("a space sets a keyword off from a name or a number: write `{code}`", code=spaced)
