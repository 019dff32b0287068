"""What every format does so that users' text stays text."""

import re

from evaldsl.messages import Text

# Characters that move the cursor, end a line, reorder their neighbours, hide the difference
# between two labels, or cannot be written as UTF-8 or XML.
UNSAFE = (
    r"\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060\u2066-\u2069"
    r"\ud800-\udfff\ufeff\ufffe\uffff"
)
# GitHub and Azure runners obey `##[command]` and `##vso[command]` anywhere in a line of a log.
LOG_COMMAND = r"\[(?:(?<=##\[)|(?<=##vso\[))"

_HIDDEN = re.compile(rf"[\x00-\x1f{UNSAFE}]|{LOG_COMMAND}")
_SHORT_FORMS = {"\n": r"\n", "\r": r"\r", "\t": r"\t", "[": r"\["}
_LEADING_COLONS = re.compile(r"^((?:[^\S\n]|\x1b\[[0-9;]*m)*)::", re.MULTILINE)


def visible(text: Text) -> str:
    r"""`text` on one line, with whatever would act instead of show spelled out: `\n`, `\x1b`."""
    return _HIDDEN.sub(_spelled_out, str(text))


def _spelled_out(match: re.Match[str]) -> str:
    code = ord(match[0])
    return _SHORT_FORMS.get(match[0]) or (f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}")


def safe_in_logs(report: str) -> str:
    """GitHub obeys any line that starts with `::`, however far it is indented."""
    return _LEADING_COLONS.sub(r"\1\\::", report) if "::" in report else report


def shortened(text: Text, most: int) -> str:
    text = str(text)
    return text if len(text) <= most else text[: most - 1] + "…"
