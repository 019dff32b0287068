"""The Chinese names of the language's words, for the spec text that evaldsl itself writes."""

import re

from evaldsl.base.chinese_names import BUILT_IN_NAMES, SETTING_NAMES
from evaldsl.messages import Message, spoken
from evaldsl.syntax.keywords import IN_ENGLISH
from evaldsl.syntax.tokens import tokenize

# By the names in the reference.
WORDS = {english: (chinese,) for chinese, english in IN_ENGLISH.items() if english != "at"}
WORDS["at 95% confidence"] = ("置信水平 95%",)  # code
SETTINGS = {name: (chinese,) for name, chinese in SETTING_NAMES.items()}
BUILT_INS = BUILT_IN_NAMES

# AUC, F1 and MAE go by those letters in Chinese too.
_OWN_WORDS = WORDS | {name: each for name, each in BUILT_INS.items() if not name.isupper()}
_CLAUSES = re.compile(r"(?: for each (.+?))?(?: at (\S+) confidence)?$")  # code


def usual_first(name: str, chinese: tuple[str, ...]) -> tuple[str, ...]:
    """All its names, led by the one that suits the reader."""
    return (*chinese[:1], name, *chinese[1:]) if spoken() == "zh" else (name, *chinese)


class Usual(Message):
    """Spec text of one line, made in English, which renders as the reader would write it.

    A setting's value, a grouping and all in brackets stay as they are, since they may name columns.
    """

    __slots__ = ("_code",)

    def __init__(self, code: str) -> None:
        self._code = code

    def _parts(self) -> tuple[object, ...]:
        return (self._code,)

    def __str__(self) -> str:
        return _in_chinese(self._code) if spoken() == "zh" else self._code


def _in_chinese(code: str) -> str:
    name, _, value = code.partition(" = ")
    if value and name.isidentifier():
        return f"{SETTING_NAMES.get(name, name)} = {value}"
    text, depth = "", 0
    for token in tokenize(code):
        if not depth and (clauses := _CLAUSES.match(code, token.start)):
            words = zip(("对每个", "置信水平"), clauses.groups(), strict=True)
            return text + "".join(f" {word} {rest}" for word, rest in words if rest)
        depth += (token.text in "([{") - (token.text in ")]}")
        model, dot, name = token.text.rpartition(".")
        is_ours = token.kind == "name" and not depth and name in _OWN_WORDS
        text += model + dot + _OWN_WORDS[name][0] if is_ours else token.text
    return text
