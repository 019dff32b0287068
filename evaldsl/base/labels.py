"""One spelling for a label, whether a spec or a cell holds it."""

import re
import unicodedata
from collections.abc import Collection
from itertools import filterfalse
from typing import NamedTuple

YES = frozenset({"1", "yes", "y", "是"})
NO = frozenset({"0", "no", "n", "否"})
LOOKS_MISSING = frozenset({"na", "n/a", "#n/a", "nan", "none", "null", "nil", "<na>", "\\n"})
# What follows the value in `timeout: 30 s`, `夜班（加班）`, `night - late` and a judge's `Unsafe.`
REMARK_OPENS = r"(?:\s*[:：(（\[【|]|\s[-–—]\s|[.。!！]+$)"

_NARROW = {
    wide: wide - 0xFEE0
    for first, last in ("０９", "ＡＺ", "ａｚ")
    for wide in range(ord(first), ord(last) + 1)
}
# Text pasted from a page or a document brings spaces and marks that cannot be seen.
_PLAIN: dict[int, int | None] = {
    **_NARROW,
    **dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], ord(" ")),
    **dict.fromkeys([0xAD, 0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), 0x2060, 0xFEFF]),
}
_WHOLE = re.compile(r"(-?(?:0|[1-9][0-9]*))\.0+")
_BOOLEANS = {"true": "1", "false": "0"}
_SIGNED = re.compile(r"-?[0-9]{1,30}(?:\.[0-9]{1,30})?")
_DIGITS = re.compile(r"([0-9]{1,30})")


def normalised(text: str) -> str:
    return unicodedata.normalize("NFC", text.translate(_PLAIN))


def clean_label(text: str) -> str:
    """Trimmed and normalised, with `1.0` as `1`. Letter case, `007` and `1.10` are kept."""
    text = text.strip()
    if "\0" in text:  # fixed-width exports pad with it
        text = text.strip("\0").strip()
    if not text.isascii():
        text = normalised(text).strip()
    if text.endswith("0") and (whole := _WHOLE.fullmatch(text)):
        return "0" if whole[1] == "-0" else whole[1]
    return text


class Matching(NamedTuple):
    """Which clean labels count as the same."""

    ignore_case: bool = True
    booleans: bool = True  # `true` is `1` and `false` is `0`

    def key(self, label: str) -> str:
        folded = label.casefold()
        if self.booleans and folded in _BOOLEANS:
            return _BOOLEANS[folded]
        return folded if self.ignore_case else label


LOOSELY = Matching()


def natural_order(label: str | None) -> tuple[object, ...]:
    """A sort key: numbers by value, `cam2` before `cam10`, missing last."""
    if label is None:
        return (2,)
    if _SIGNED.fullmatch(label):
        return (0, float(label), label)
    return (1, _padded(label.casefold()), label)


def naturally_sorted(labels: Collection[str | None]) -> list[str | None]:
    """As `sorted` by `natural_order`, but with a few passes in C for any number of labels."""
    texts = sorted([label for label in labels if label is not None])
    numbers = sorted(filter(_SIGNED.fullmatch, texts), key=float)
    words = list(filterfalse(_SIGNED.fullmatch, texts)) if numbers else texts
    keys = _padded("A".join(map(str.casefold, words))).split("A")  # no folded text has a capital
    in_order = map(words.__getitem__, sorted(range(len(words)), key=keys.__getitem__))
    return [*numbers, *in_order, *[None] * (len(labels) - len(texts))]


def _padded(text: str) -> str:
    # One text compares far quicker than a list of parts. The NUL puts a number before any letter.
    parts = _DIGITS.split(text)
    parts[1::2] = [digits.zfill(30) for digits in parts[1::2]]
    return "\0".join(parts)
