"""Which encoding some bytes are in, for specs and data alike."""

import codecs
import re

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"\x84\x31\x95\x33", "gb18030"),
)
_NAMES = {"cp1252": "Windows-1252", "utf-16-le": "UTF-16", "utf-16-be": "UTF-16"}
# Short GB18030 text can be valid UTF-8 by chance, but hardly ever spells two Chinese characters,
# an accent inside a word, or an emoji.
_SURELY_UTF8 = (
    rb"(?:[\xe3-\xe9][\x80-\xbf]{2}){2}|[A-Za-z]\xc3[\x80-\xbf][a-z]|\xf0\x9f[\x80-\xbf]{2}"
)
_CONTROLS = bytes([*range(9), *range(14, 26), *range(28, 32)])
_SAMPLE_BYTES = 1 << 16


def decode_text(content: bytes) -> str:
    """By its byte-order mark, else UTF-8, else GB18030 or Windows-1252. ValueError if not text."""
    encoding, skipped = marked_encoding(content)
    if encoding is None:
        if is_binary(content):
            raise ValueError("it is not text")
        encoding = "utf-8" if is_valid(content, "utf-8") else legacy_encoding(content)
    return content[skipped:].decode(encoding)


def marked_encoding(head: bytes) -> tuple[str | None, int]:
    """The encoding that the first bytes give away, and the length of their byte-order mark."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding, len(mark)
    even, odd = head[0:400:2], head[1:400:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if len(high) >= 4 and high.count(0) > 0.7 * len(high) and low.count(0) < 0.1 * len(low):
            return encoding, 0
    return None, 0


def encoding_name(encoding: str) -> str:
    return _NAMES.get(encoding, encoding.upper())


def is_binary(head: bytes) -> bool:
    sample = head[:4096]
    controls = len(sample) - len(sample.translate(None, _CONTROLS))
    return b"\0" in sample[:16] or controls > max(2, len(sample) // 20)


def is_valid(content: bytes, encoding: str) -> bool:
    try:
        content.decode(encoding)
    except UnicodeError:
        return False
    return True


def is_surely_utf8(content: bytes) -> bool:
    if content.isascii():
        return False
    return re.search(_SURELY_UTF8, content) is not None and is_valid(content, "utf-8")


def legacy_encoding(content: bytes) -> str:
    """The encoding that makes plausible text of whole lines that are not all UTF-8."""
    lines = [line for line in content.splitlines() if not line.isascii()]
    sample = b"\n".join(lines)
    runs = set(re.findall(rb"[\x80-\xff]+", sample))
    valid = sum(is_valid(run, "utf-8") for run in runs)
    if valid > max(2, len(runs) // 2) or any(map(is_surely_utf8, lines)):
        raise ValueError("only part of it is UTF-8")
    if is_valid(sample, "gb18030") and _reads_as_chinese(sample.decode("gb18030")):
        return "gb18030"
    if is_valid(sample, "cp1252") and _reads_as_western(sample):
        return "cp1252"
    raise ValueError("it is not UTF-8, GB18030 or Windows-1252")


def _reads_as_chinese(text: str) -> bool:
    runs = set(re.findall(r"([A-Za-z]?)([^\0-\x7f]+)(?=([A-Za-z]?))", text[:_SAMPLE_BYTES]))
    return 2 * sum(_is_chinese_word(*run) for run in runs) > len(runs)


def _is_chinese_word(before: str, run: str, after: str) -> bool:
    """`Zürich` reads as a rare character inside a Latin word, and `ação` as a common one."""
    if run.isalpha() and max(run) < "\u0250":
        return True  # accented Latin, as GB18030 itself writes it
    raw = run.encode("gb18030")
    western = before + raw.decode("cp1252", "replace") + after
    spells_a_word = western.isalpha() and (western[1:].islower() or western.isupper())
    if len(run) == 1 and spells_a_word and (after or before.islower()):
        return False
    common = len(run.encode("gb2312", "ignore")) // 2
    return 2 * common >= len(run) or (len(run) > 1 and not (before or after))


def _reads_as_western(content: bytes) -> bool:
    runs = set(re.findall(rb"[A-Za-z]*[\x80-\xff]+", content[:_SAMPLE_BYTES]))
    long_runs = sum(re.search(rb"[\x80-\xff]{4}", run) is not None for run in runs)
    return 5 * long_runs <= len(runs)
