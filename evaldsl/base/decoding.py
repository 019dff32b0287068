"""Which encoding some bytes are in, for specs and data alike."""

import codecs
import re
from typing import NamedTuple

from evaldsl.messages import msg

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"\x84\x31\x95\x33", "gb18030"),
)
_NAMES = {"cp1252": "Windows-1252", "utf-16-le": "UTF-16", "utf-16-be": "UTF-16"}
_NARROW = ("utf-8", "gb18030", "cp1252")
_WIDE = ("utf-16-le", "utf-16-be")
# In GB18030, `|` may also be the second byte of a character.
_BETWEEN_CELLS = rb'[\r\n,;\t"]|(?<![\x80-\xff])\|'


class Detected(NamedTuple):
    encoding: str
    # The cells that were seen, spelt in UTF-8. A file that also holds one of these was joined from
    # two encodings, and reading it would split a label in two.
    utf8_twins: frozenset[bytes]


def decode_text(content: bytes) -> str:
    """By its byte-order mark, else as UTF-8, else as detected. ValueError if it is not text."""
    encoding, skipped = marked_encoding(content)
    try:
        return content[skipped:].decode(encoding or wide_encoding(content) or "utf-8")
    except UnicodeDecodeError:
        return content[skipped:].decode(encoding or legacy_encoding(content).encoding)


def marked_encoding(head: bytes) -> tuple[str | None, int]:
    """The encoding that a byte-order mark names, and the length of the mark."""
    return next(((name, len(mark)) for mark, name in _MARKS if head.startswith(mark)), (None, 0))


def wide_encoding(head: bytes) -> str | None:
    """Which UTF-16 these bytes are in, if any. ValueError if they are not text.

    Zero bytes are valid UTF-8, so decoding alone would not tell.
    """
    if b"\0" not in head[:4096]:
        return None
    encoding = _detect(head[:4096], _NARROW + _WIDE)
    if encoding is None:
        raise ValueError(msg("it is not text"))
    return encoding if encoding in _WIDE else None


def legacy_encoding(content: bytes) -> Detected:
    """For whole lines that are not all UTF-8. A ValueError holds the message that says why not."""
    # On whole small files chardet misreads, since ASCII outweighs the rest.
    cells = [c for c in dict.fromkeys(re.split(_BETWEEN_CELLS, content)) if not c.isascii()]
    # chardet takes a sample that stops in mid-character for cut off, so it ends as the text does.
    encoding = _detect(b" ".join(cells) + b" " * content[-1:].isascii(), _NARROW)
    if encoding is None:
        raise ValueError(msg("it is not UTF-8, GB18030 or Windows-1252"))
    twins = frozenset(cell.decode(encoding, "replace").encode() for cell in cells)
    if encoding == "utf-8" or not twins.isdisjoint(cells):
        raise ValueError(msg("only part of it is UTF-8"))
    return Detected(encoding, twins)


def encoding_name(encoding: str) -> str:
    return _NAMES.get(encoding, encoding.upper())


def _detect(sample: bytes, encodings: tuple[str, ...]) -> str | None:
    import chardet

    found = chardet.detect(
        sample,
        max_bytes=len(sample),
        compat_names=False,
        include_encodings=encodings,
        no_match_encoding=None,
    )
    return found["encoding"]
