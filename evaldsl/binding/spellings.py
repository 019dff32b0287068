"""Tells a misspelt label from another one: "unsfae" stands for "unsafe", and "safe" does not."""

import re
from collections.abc import Iterable

from evaldsl.base.diagnostics import nearest
from evaldsl.base.labels import LOOSELY, NO, REMARK_OPENS, YES

_MOST_COMPARED = 2_000
_NEGATION = re.compile(r"un|non|not|no|in|im|il|ir|ab|dis|mis|anti|a|fe|wo|less|free|[不非无未没]")
# What tells the members of a series apart: cam2, -1, line_b, A+, 三号线.
_COUNTER = re.compile(
    r"^-|-$|[\d+<>=≤≥#]|(?<=\d)\.|(?<![a-z])[a-z](?![a-z])|[〇零一二三四五六七八九十甲乙丙丁]"
)
_DENIES = re.compile(r"(?<![a-z])(?:un|non|not|no|never|anti|without|false)(?![a-z])|[不非无未没]")
_DENIES_AFTER = re.compile(r"[\W_]*(?:free|less|no|false|[无否])\W*")
_WORD_EDGE = r"(?!(?<=[a-z])[a-z]|(?<=\d)\d)"
_NO_LETTER = re.compile(r"[\W_]")
_ENDINGS = ("s", "es", "d", "ed", "ing", "ure", "ive")


def _bare(label: str) -> str:
    return _NO_LETTER.sub("", label.casefold())


def _are_opposites(one: str, other: str) -> bool:
    short, long = sorted((_bare(one), _bare(other)), key=len)
    found = (_NEGATION.match(long, at) for at in range(min(len(long), 100)))
    starts = [each.start() for each in found if each]
    return any(
        long[:at] + long[end:] == short and _NEGATION.fullmatch(long, at, end)
        for at in starts
        for end in [at + len(long) - len(short)]
        # Within a word, those few letters may as well be a typo.
        if at == 0 or end - at > 2 or not long.isascii()
    )


def _are_in_one_series(one: str, other: str) -> bool:
    one, other = one.casefold(), other.casefold()
    return _COUNTER.findall(one) != _COUNTER.findall(other) and (
        _bare(_COUNTER.sub("", one)) == _bare(_COUNTER.sub("", other))
    )


def alike(text: str, labels: Iterable[str]) -> str | None:
    """The label that the text may stand for. Good for a question, since it is never an opposite."""
    close = nearest(text, sorted(labels)[:_MOST_COMPARED], 5)
    return next((label for label in close if not _are_opposites(text, label)), None)


def misspelt(text: str, labels: Iterable[str]) -> str | None:
    """The label that the text most likely stands for."""
    for label in sorted(labels)[:_MOST_COMPARED]:
        if _has_a_remark(label, text) or (
            _is_a_typo(_bare(text), _bare(label))
            and not _are_opposites(text, label)
            and not _are_in_one_series(text, label)
        ):
            return label
    return None


def is_variant(label: str, of: str) -> bool:
    """It is `of` misspelt, or with more words or marks: `NG?`, `NG-划伤`, `probably spam`.

    `yes` is a variant of `1`.
    """
    label, of = label.casefold(), of.casefold()
    if {label, of} <= YES or {label, of} <= NO:
        return True
    word = re.search(_WORD_EDGE + re.escape(of) + _WORD_EDGE, label)
    if not word:
        return misspelt(of, [label]) is not None
    before, after = label[: word.start()], label[word.end() :]
    is_another = re.fullmatch(r"[-+#]*" + r"|[-+.,\d]*\d[-+.,\d]*" * of.isdigit(), before + after)
    return not (is_another or _DENIES.search(before) or _DENIES_AFTER.fullmatch(after))


def _has_a_remark(label: str, text: str) -> bool:
    return bool(re.match(rf"{re.escape(text)}{REMARK_OPENS}", label, re.IGNORECASE))


def _is_a_typo(one: str, other: str) -> bool:
    """One letter is added, lost, changed or swapped with the next, or the word is inflected."""
    short, long = sorted((one, other), key=len)
    same = next((at for at, letter in enumerate(short) if letter != long[at]), len(short))
    ours, theirs = short[same:], long[same:]
    if not ours and (not theirs or (same > 2 and theirs in _ENDINGS)):
        return bool(short)
    if ours == theirs[1:]:
        return len(short) >= (3 if long.isascii() else 2)
    is_swapped = ours[:2] == theirs[1::-1] and ours[2:] == theirs[2:]
    # Short words that differ in one place are mostly other words: cat and car, 高风险 and 低风险.
    return (is_swapped and len(short) > 2) or (ours[1:] == theirs[1:] and len(short) > 4)


def same_answer(text: str, labels: Iterable[str]) -> str | None:
    """For "yes" in a column of true and false, what it says there; and the like."""
    keys = {LOOSELY.key(label) for label in labels}
    pairs = [("1", "0"), ("yes", "no"), ("y", "n"), ("是", "否")]
    key = LOOSELY.key(text)
    if key not in YES | NO or not keys <= YES | NO:
        return None
    used = [pair for pair in pairs if keys & set(pair)]
    if not used or any(key in pair for pair in used):
        return None
    return used[0][key in NO]
