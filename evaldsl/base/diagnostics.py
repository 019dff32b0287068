"""Mistakes and notes as plain data, and the errors that carry them."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from evaldsl.messages import Message, msg

Severity = Literal["error", "note"]

# The notes that can put an approval in doubt, by what each is about. One that is about a
# requirement is accepted for that requirement alone, and "either" goes by where it points.
# Some codes are also used for plain notes.
CAUTIONS: dict[str, Literal["requirement", "data", "either"]] = {
    "absent-class": "requirement",
    "cannot-fail": "requirement",
    "capped": "requirement",
    "copied-part": "data",
    "count-ignored": "data",
    "duplicate-id": "data",
    "empty-part": "data",
    "empty-rows": "data",
    "fixed-groups": "requirement",
    "looks-missing": "data",
    "missing-values": "either",
    "model-picks-rows": "either",
    "mostly-skipped": "requirement",
    "never-predicted": "data",
    "no-header": "data",
    "open-waiver": "requirement",
    "remarked-value": "either",
    "repeated-labels": "data",
    "repeated-subjects": "data",
    "retrieved-only": "data",
    "reversed-scores": "data",
    "same-model": "data",
    "small-group": "requirement",
    "stray-quotes": "data",
    "tied-scores": "requirement",
    "too-good": "data",
    "trivial-model-passes": "data",
    "unknown-value": "either",
    "unseen-prediction": "data",
}

_KINDS = {
    "error": msg("error", context="diagnostic"),
    "note": msg("note", context="diagnostic"),
    "caution": msg("caution", context="diagnostic"),
}

# A string, which stays as it is, or a line break with the comment and the spaces around it.
_LINE_BREAK = re.compile(
    r"""(".*?"|'.*?'|“[^“\n]*?”|‘[^‘\n]*?’|`.*?`)|(?<![ \t])(?:[ \t]*(?:[#＃].*)?\n)+[ \t]*"""
)


class Diagnostic(NamedTuple):
    """One mistake or note.

    `line` and `column` count from 1. In a spec the column counts characters, and `length`
    characters of `excerpt` are underlined from there. In data it counts cells, and `length` is 0.
    """

    severity: Severity
    code: str
    cause: Message
    fix: Message | None = None
    file: str | None = None
    line: int | None = None
    column: int | None = None
    excerpt: str | None = None
    length: int = 0
    caution: bool = False  # a note that puts an approval in doubt
    accepted: str | None = None  # the reason for which it is a caution no longer
    requirements: tuple[str, ...] = ()  # the names of those that a caution is about

    @property
    def kind(self) -> str:
        return "caution" if self.caution else self.severity

    @property
    def label(self) -> str:
        """`error[syntax]`, for a person to read."""
        return f"{_KINDS[self.kind]}[{self.code}]"

    @property
    def message(self) -> str:
        return str(self.cause)

    @property
    def hint(self) -> str | None:
        return None if self.fix is None else str(self.fix)

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        if place and self.file is None:
            place = str(msg("line {line}", line=place))
        text = f"{_KINDS[self.severity]}[{self.code}]: {self.message}"
        return (f"{place}: " if place else "") + text + (f" ({self.hint})" if self.hint else "")


class Span(NamedTuple):
    """A stretch of a spec's text. Line ends in `source` are always a single `\\n`."""

    file: str | None
    source: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @property
    def words(self) -> str:
        """The text on one line, without comments."""
        text = self.text
        if "\n" in text:
            text = _LINE_BREAK.sub(lambda found: found[1] or " ", text)
        return text.strip()

    @property
    def line(self) -> int:
        return bisect_right(_line_starts(self.source), self.start)

    @property
    def column(self) -> int:
        return self.start - self.source.rfind("\n", 0, self.start)

    def to(self, last: "Span") -> "Span":
        return Span(self.file, self.source, self.start, last.end)

    def __repr__(self) -> str:
        return f"Span({self.text!r})"


@lru_cache(maxsize=16)
def _line_starts(source: str) -> list[int]:
    return [0, *(end.end() for end in re.finditer("\n", source))]


def error(
    code: str, cause: Message, fix: Message | None = None, at: Span | None = None
) -> Diagnostic:
    return placed(Diagnostic("error", code, cause, fix), at)


def note(
    code: str, cause: Message, fix: Message | None = None, at: Span | None = None
) -> Diagnostic:
    return placed(Diagnostic("note", code, cause, fix), at)


def caution(
    code: str, cause: Message, fix: Message | None = None, at: Span | None = None
) -> Diagnostic:
    """A note that the headline counts, and that can withhold approval. `fix` settles it."""
    assert code in CAUTIONS, code
    return placed(Diagnostic("note", code, cause, fix, caution=True), at)


def placed(diagnostic: Diagnostic, at: Span | None) -> Diagnostic:
    if at is None:
        return diagnostic
    first = at.source.rfind("\n", 0, at.start) + 1
    last = at.source.find("\n", at.start)
    last = len(at.source) if last < 0 else last
    return diagnostic._replace(
        file=at.file,
        line=at.line,
        column=at.column,
        excerpt=at.source[first:last],
        length=max(1, min(at.end, last) - at.start),
    )


class Error(Exception):
    """A mistake in a spec, its data or the call. `diagnostics` says what and where."""

    told = ""  # its text, once that is fixed in the language of the call that raised it

    def __init__(self, *diagnostics: Diagnostic) -> None:
        diagnostics = tuple(dict.fromkeys(diagnostics))
        super().__init__(*diagnostics)
        self.diagnostics: tuple[Diagnostic, ...] = diagnostics

    def __str__(self) -> str:
        return self.told or "\n".join(map(str, self.diagnostics))


class SpecError(Error):
    """The spec is wrong, or asks for something that the data does not have."""


class DataError(Error):
    """The data cannot be read without guessing."""


def nearest(word: str, choices: Iterable[str], most: int = 1, alike: float = 0.6) -> list[str]:
    """The choices that `word` may be a misspelling of, best first."""
    import difflib

    spellings = {choice.casefold(): choice for choice in choices}
    # Two-character Chinese words that share one character are only half alike.
    cutoff = alike if word.isascii() else 0.5
    found = difflib.get_close_matches(word.casefold()[:200], spellings, most, cutoff)
    return [spellings[match] for match in found]


def quoted(text: str) -> str:
    """`text` as a string of the language, ready to paste into a spec."""
    return '"' + text.replace('"', '""') + '"'
