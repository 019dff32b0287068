"""The classes of the data, and the labels that would let a model pass by accident."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from evaldsl.base.diagnostics import (
    Diagnostic,
    Span,
    SpecError,
    counted,
    error,
    nearest,
    note,
    quoted,
)
from evaldsl.base.labels import LOOKS_MISSING, LOOSELY, YES, Matching, natural_order
from evaldsl.ir.spec import Settings
from evaldsl.messages import listing

Tallied = Mapping[str, int]
# Colour codes, tags, entities, spaces and invisible characters.
_LITTER = re.compile(
    r"\x1b\[[\d;]{0,20}m|</?\w[^<>]{0,40}>|&\w{2,6};|[\s\0-\x1f\u200b-\u200f\ufeff]"
)
_WRAPPING = "*_`\"'“”"
_OPPOSITES = {"1": "0", "0": "1", "true": "false", "false": "true"}


def matching_for(labels: Iterable[str], ignore_case: bool = True) -> Matching:
    """`true` is `1` only where every label is yes or no."""
    return Matching(ignore_case, all(LOOSELY.key(label) in ("0", "1") for label in labels))


def usual_spellings(rows: Tallied, matching: Matching) -> dict[str, str]:
    """For each key, the spelling with the most rows, so that the order of rows has no say."""
    spellings = {matching.key(label): label for label in rows}
    if len(spellings) == len(rows):
        return spellings
    spellings.clear()
    for label in sorted(rows, key=lambda label: (-rows[label], label)):
        spellings.setdefault(matching.key(label), label)
    return spellings


def _without_litter(label: str) -> str:
    return _LITTER.sub("", label).strip(_WRAPPING).casefold()


def _named(labels: Iterable[str]) -> str:
    return listing(map(quoted, sorted(labels, key=natural_order)))


def _declaration(labels: Iterable[str]) -> str:
    ordered = sorted(labels, key=natural_order)
    return f"`classes = [{', '.join(map(quoted, ordered[:6]))}{', …' * (len(ordered) > 6)}]`"


class Classes:
    def __init__(self, truth: Tallied, settings: Settings, facts: dict[str, str]) -> None:
        self._truth, self._settings, self._facts = truth, settings, facts
        self._declared: tuple[str, ...] = settings.value("classes", ())
        self.matching = matching_for([*truth, *self._declared], settings.value("case") != "keep")
        self._key = self.matching.key
        self._spellings = usual_spellings(truth, self.matching)
        self._spellings |= {self._key(label): label for label in reversed(self._declared)}
        self.rows: dict[str, int] = {}
        for label, rows in truth.items():
            self.rows[self.spelled(label)] = self.rows.get(self.spelled(label), 0) + rows
        self.labels = list(dict.fromkeys(map(self.spelled, self._declared)))
        self.labels = self.labels or self.ordered(self.rows)

    def spelled(self, label: str) -> str:
        """The one spelling of a class. A class that is never true takes the first one asked for."""
        return self._spellings.setdefault(self._key(label), label)

    def ordered(self, labels: Iterable[str]) -> list[str]:
        """The classes, and these labels among them."""
        known = set(self.labels)
        others = {label for label in labels if label not in known}
        if self._declared:
            return [*self.labels, *sorted(others, key=natural_order)]
        first = self._likely_positive()
        return sorted(known | others, key=lambda label: (label != first, natural_order(label)))

    def _likely_positive(self) -> str | None:
        default = "1" if self.matching.booleans else ""
        return self._spellings.get(self._key(self._settings.value("positive", default)))

    @property
    def has_positive(self) -> bool:
        return "positive" in self._settings or self.matching.booleans

    @cached_property
    def positive(self) -> str:
        if self.has_positive:
            default = "1" if "0" in self.labels else "true"
            label = self.named(
                self._settings.value("positive", default), self._settings.span("positive")
            )
            self._facts["positive"] = label + (
                "" if "positive" in self._settings else " (by default)"
            )
            return label
        rarest = min(
            self.labels, key=lambda label: (self.rows.get(label, 0), label.casefold() not in YES)
        )
        message = (
            f"`positive` is not set, so it is not known which of {_named(self.labels)} to look for"
        )
        hint = f"add `positive = {quoted(rarest)}` if that is the class of interest"
        hint += ", or use `for each class`" if len(self.labels) > 2 else ""
        raise SpecError(error("missing-setting", message, hint))

    def named(self, text: str, at: Span | None) -> str:
        label = self._spellings.get(self._key(text))
        if label is not None and (label in self.rows or label in self.labels):
            return label
        close = nearest(text, self.labels[:5000])
        hint = f"if no row is meant to have it, declare it: {_declaration([*self.labels, text])}"
        hint = f"did you mean {quoted(close[0])}?" if close else hint
        message = f"no row is truly {quoted(text)}; the classes are {_named(self.labels)}"
        raise SpecError(error("unknown-class", message, hint, at))

    def other_than(self, label: str) -> str:
        others = [each for each in self.labels[:3] if each != label]
        if len(others) == 1:
            return others[0]
        return _OPPOSITES.get(label.casefold(), f"not {label}") if not others else f"not {label}"

    @property
    def majority(self) -> str:
        # On a tie the negative class, since a model that flags nothing is the usual trivial one.
        first = self._likely_positive()
        return min(
            self.rows, key=lambda label: (-self.rows[label], label == first, natural_order(label))
        )

    def doubts_about_truth(self, column: str) -> Iterator[Diagnostic]:
        declared = {self._key(label) for label in self._declared}
        if len(declared) < len(self._declared) and not self.matching.booleans:
            hint = 'list each once; if letter case tells them apart, add `case = "keep"`'
            yield error(
                "duplicate", "`classes` lists a class twice", hint, self._settings.span("classes")
            )
        if "positive" in self._settings:
            yield from self._doubts_about_positive(column)
        yield from self._differing_in_case(self._truth)
        yield from self._doubts(self._truth, column)

    def _doubts_about_positive(self, column: str) -> Iterator[Diagnostic]:
        """A positive row under a damaged label would count as a negative, and its miss as right."""
        try:
            positive = self.named(*self._settings["positive"])
        except SpecError as problem:
            yield from problem.diagnostics
            return
        plain = _without_litter(positive)
        alike = [
            label
            for label in self.rows
            if label.casefold() != positive.casefold()
            and plain in map(_without_litter, (label, *re.split(r"[\t\r\n]", label)))
        ]
        if alike and plain and not self._declared:
            message = (
                f"{column} holds {_named(alike)}, which differs from {quoted(positive)} "
                "only in spacing, markup or a stray line"
            )
            hint = f"mend the file; or, if it is a class of its own, add {_declaration(self.rows)}"
            yield error("labels-differ", message, hint)

    def doubts_about_predictions(self, predicted: Tallied, column: str) -> Iterator[Diagnostic]:
        yield from self._differing_in_case([*self._truth, *predicted])
        yield from self._doubts(predicted, column)
        true_keys = set(map(self._key, self.rows))
        unseen = {
            label: rows for label, rows in predicted.items() if self._key(label) not in true_keys
        }
        if not unseen or not true_keys:
            return
        undeclared = [label for label in unseen if self.spelled(label) not in self._declared]
        if self._declared and undeclared:
            return
        held = f"{column} holds {_named(unseen)}"
        if undeclared and (len(unseen) == len(predicted) or len(true_keys) == 2):
            message = f"{held}, but the truth has only {_named(self.rows)}"
            yield error("labels-differ", message, self._advice(undeclared))
        elif undeclared:
            message = (
                f"{held}, which no row truly is; "
                f"that makes {counted(sum(unseen.values()), 'row')} wrong"
            )
            yield note("unseen-prediction", message, self._advice(undeclared))

    def _advice(self, unseen: list[str]) -> str:
        fractions = [label for label in unseen if "." in label and natural_order(label)[0] == 0]
        if fractions:
            return (
                "if these are scores, name the column as `score` and add a `threshold`; "
                "for a regression, use a metric such as MAE"
            )
        declare = f"declare them all: {_declaration([*self.rows, *unseen])}"
        if close := nearest(unseen[0], self.labels[:5000]):
            return (
                f"if {quoted(unseen[0])} is a misspelt {quoted(close[0])}, mend the file; "
                f"else {declare}"
            )
        return f"write both in the same words; or, if these are classes of their own, {declare}"

    def _differing_in_case(self, labels: Iterable[str]) -> Iterator[Diagnostic]:
        if "case" in self._settings or self.matching.booleans:
            return
        seen: dict[str, str] = {}
        for label in sorted(labels):
            if (other := seen.setdefault(self._key(label), label)) != label:
                yield error(
                    "label-case",
                    f"the labels {quoted(other)} and {quoted(label)} differ only in letter case",
                    (
                        'add `case = "ignore"` if they are one class, '
                        'or `case = "keep"` if they are two'
                    ),
                )
                return

    def _doubts(self, rows: Tallied, column: str) -> Iterator[Diagnostic]:
        declared = set(map(self._key, self._declared))
        undeclared = [label for label in rows if self._key(label) not in declared]
        if declared and undeclared:
            message = f"{column} holds {_named(undeclared)}, which `classes` does not list"
            hint = "add it to `classes`, mend the file, or leave those rows out with `exclude`"
            yield error("unknown-class", message, hint, self._settings.span("classes"))
        elif suspects := sorted(label for label in undeclared if label.casefold() in LOOKS_MISSING):
            message = f"{_named(suspects)} in {column} was taken as a class"
            hint = (
                f"if it means no value, add `missing = [{quoted(suspects[0])}]`; if it is a class, "
                "list it in `classes`"
            )
            yield note("looks-missing", message, hint)
