"""All wording, as data until it is shown.

`msg` and `plural` take a whole sentence in English, which is also its key in a gettext catalogue.
Nothing is translated or formatted before `str(message)`, so one result can be told in any language.
"""

from evaldsl.messages.language import LANGUAGES, choosing, chosen, prefer, speaking, spoken
from evaldsl.messages.lists import COMMA, PAUSE, SEMICOLON, SPACE, joined, listing
from evaldsl.messages.message import Message, Text, msg, plural, verbatim

__all__ = [
    "COMMA",
    "LANGUAGES",
    "PAUSE",
    "SEMICOLON",
    "SPACE",
    "Message",
    "Text",
    "choosing",
    "chosen",
    "joined",
    "listing",
    "msg",
    "plural",
    "prefer",
    "speaking",
    "spoken",
    "verbatim",
]
