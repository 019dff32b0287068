"""The inputs that a report must not overwrite, when the call or its spec does not parse."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from evaldsl.base.addresses import DATA_SUFFIXES
from evaldsl.base.decoding import decode_text, marked_encoding
from evaldsl.base.diagnostics import SpecError
from evaldsl.syntax.limits import MOST_BYTES
from evaldsl.syntax.store import specs_below

_NOT_FOLLOWED_BY_INPUT = ("--report", "--format", "--jobs", "--lang", "--scheduler", "--set", "-e")
_OPTION_WITH_VALUE = re.compile(r"(--[\w-]+)=(.*)|(-e)=?(.+)", re.DOTALL)
_PATH_SETTING = re.compile(r"\s*(?:data|数据|labels)\s*[=＝](.*)", re.IGNORECASE)
# A comment; a string, even one left open; or a file's name that lacks its quotes.
_MENTION = re.compile(
    r"""[#＃].*|"((?:[^"\n]|"")*)"?|[“‘'`]([^”’'`\n]*).?"""
    r"|(?<![\w./\\~*-])([\w./\\~*-]*\w[./][\w./\\*-]*)"
)
_STATEMENT = re.compile(
    r"^[ \t]*(?:require|要求|include|model|\w+[ \t]*=)", re.MULTILINE | re.IGNORECASE
)


def suspected_inputs(words: Sequence[str]) -> list[str]:
    """Whatever a command line, or a spec that it leads to, might mean to be read."""
    found: dict[str, None] = {}

    def take(name: str) -> None:
        if name not in found:
            found[name] = None
            for mention in _mentions(_spec_text(name), os.path.dirname(name)):
                take(mention)

    # `check` takes one folder of specs before its data, and `lint` takes nothing else.
    has_spec = "-e" in _split_options(words)
    with suppress(RecursionError):
        for option, word in pairwise(["", *_split_options(words[1:])]):
            if option == "-e":
                names: Iterable[str] = _mentions(word, "")
            elif option == "--set" and (setting := _PATH_SETTING.match(word)):
                names = [setting[1], setting[1].strip('"“” ')]
            elif option in _NOT_FOLLOWED_BY_INPUT:
                names = []
            elif word.startswith("--") or option in ("--model", "--metrics") or has_spec:
                names = [word, re.split("[=＝]", word, maxsplit=1)[-1]]
            else:
                names = _specs_in(word) or [word, re.split("[=＝]", word, maxsplit=1)[-1]]
                has_spec = words[0] != "lint"
            for name in names:
                take(name)
    # The command may have been left out, so that the first word is the spec.
    if words and os.path.isfile(words[0]):
        take(words[0])
    return list(found)


def _specs_in(folder: str) -> list[str]:
    """The folder itself is then no input, so a report may be written below it."""
    with suppress(SpecError, ValueError):
        return specs_below(folder)
    return []


def _split_options(words: Sequence[str]) -> Iterator[str]:
    for word in words:
        match = _OPTION_WITH_VALUE.fullmatch(word)
        yield from (part for part in match.groups() if part is not None) if match else [word]


def _spec_text(path: str) -> str:
    """Nothing for a file that does not look like a spec."""
    if not os.path.isfile(path) or path.lower().endswith(DATA_SUFFIXES):
        return ""
    try:
        with open(path, "rb") as file:
            content = file.read(MOST_BYTES)
        if b"\0" in content and not path.endswith(".eval") and not marked_encoding(content)[0]:
            return ""
        text = decode_text(content)
    except OSError:
        return ""
    except ValueError:
        text = content.decode(errors="replace")
    return text if path.endswith(".eval") or _STATEMENT.search(text) else ""


def _mentions(text: str, folder: str) -> Iterator[str]:
    for match in _MENTION.finditer(text):
        mention = (match[1] or match[2] or match[3] or "").replace('""', '"').strip()
        if mention == "-":
            yield mention
        elif re.search(r"\w", mention):  # "." and "/" are more likely labels than folders
            yield os.path.join(folder, mention)
            yield os.path.join(folder, mention.replace("\\", "/"))
