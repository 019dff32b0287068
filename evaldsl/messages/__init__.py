"""All wording, as data until it is shown.

`msg` and `plural` take a whole sentence in English, which is also its key in a gettext catalogue.
Nothing is translated or formatted before `str(message)`, so one result can be told in any language.
"""

from evaldsl.messages.catalogue import ENGLISH, catalogue_of
from evaldsl.messages.lists import COMMA, SEMICOLON, SPACE, joined, listing
from evaldsl.messages.message import Message, Text, msg, plural, speaking, verbatim

__all__ = [
    "COMMA",
    "ENGLISH",
    "SEMICOLON",
    "SPACE",
    "Message",
    "Text",
    "catalogue_of",
    "joined",
    "listing",
    "msg",
    "plural",
    "speaking",
    "verbatim",
]
