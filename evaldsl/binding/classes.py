"""The classes of the data: their spelling, their order, and which one is positive."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from evaldsl.base.diagnostics import Span, SpecError, error, quoted
from evaldsl.base.labels import LOOSELY, YES, Matching, natural_order
from evaldsl.base.list_labels import unlisted
from evaldsl.ir.spec import Settings
from evaldsl.messages import Message, Text, listing, msg

Tallied = Mapping[str, int]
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


def in_words(labels: Iterable[str]) -> Message:
    return listing(map(quoted, sorted(labels, key=natural_order)))


def declaration(labels: Iterable[str]) -> str:
    ordered = sorted(labels, key=natural_order)
    return f"`classes = [{', '.join(map(quoted, ordered[:6]))}{', …' * (len(ordered) > 6)}]`"


def relabel_line(labels: Iterable[str], new: str | None) -> Text:
    """With a word in place of the `new` label, if that is not known."""
    olds = ", ".join(map(quoted, sorted(labels, key=natural_order)[:20]))
    if new is None:
        return msg('`relabel {olds} as "CLASS"`', olds=olds)
    return f"`relabel {olds} as {quoted(new)}`"  # code


class Classes:
    def __init__(self, truth: Tallied, settings: Settings) -> None:
        self.truth, self.settings = truth, settings
        self.declared: tuple[str, ...] = tuple(map(unlisted, settings.value("classes", ())))
        self.matching = matching_for([*truth, *self.declared], settings.value("case") != "keep")
        self._key = self.matching.key
        self._spellings = usual_spellings(truth, self.matching)
        self._spellings |= {self._key(label): label for label in reversed(self.declared)}
        self.rows: dict[str, int] = {}
        for label, rows in truth.items():
            self.rows[self.spelled(label)] = self.rows.get(self.spelled(label), 0) + rows
        self.labels = list(dict.fromkeys(map(self.spelled, self.declared)))
        self.labels = self.labels or self.ordered(self.rows)

    def spelled(self, label: str) -> str:
        """The one spelling of a class. A class that is never true takes the first one asked for."""
        return self._spellings.setdefault(self._key(label), label)

    def ordered(self, labels: Iterable[str]) -> list[str]:
        """The classes, and these labels among them."""
        known = set(self.labels)
        others = {label for label in labels if label not in known}
        if self.declared:
            return [*self.labels, *sorted(others, key=natural_order)]
        first = self._likely_positive()
        return sorted(known | others, key=lambda label: (label != first, natural_order(label)))

    def _likely_positive(self) -> str | None:
        default = "1" if self.matching.booleans else ""
        return self._spellings.get(self._key(unlisted(self.settings.value("positive", default))))

    @property
    def has_positive(self) -> bool:
        return "positive" in self.settings or self.matching.booleans

    @cached_property
    def positive(self) -> str:
        if self.has_positive:
            default = "1" if "0" in self.labels else "true"
            return self.named(
                self.settings.value("positive", default), self.settings.span("positive")
            )
        rarest = min(
            self.labels, key=lambda label: (self.rows.get(label, 0), label.casefold() not in YES)
        )
        cause = msg(
            "`positive` is not set, so it is not known which of {labels} to look for",
            labels=in_words(self.labels),
        )
        fix = msg("add `positive = {label}` if that is the class of interest", label=quoted(rarest))
        if len(self.labels) > 2:
            fix = msg("{fix}, or use `for each class`", fix=fix)
        raise SpecError(error("missing-setting", cause, fix))

    def named(self, text: str, at: Span | None) -> str:
        label = self._spellings.get(self._key(unlisted(text)))
        if label is not None and (label in self.rows or label in self.labels):
            return label
        from evaldsl.binding.spellings import alike

        if close := alike(text, self.labels):
            fix = msg("did you mean {name}?", name=quoted(close))
        elif self.labels[1:]:
            # Declared beside another word for it, the class would have no rows and miss none.
            fix = msg(
                "name one of them, or rename the one that means it with "
                '`relabel "LABEL" as {label}`; '
                "only if no row is meant to have it, list it in `classes`",
                label=quoted(text),
            )
        else:
            line = declaration([*self.labels, text])
            fix = msg("if no row is meant to have it, declare it: {line}", line=line)
        cause = msg(
            "no row is truly {label}; the classes are {labels}",
            label=quoted(text),
            labels=in_words(self.labels),
        )
        raise SpecError(error("unknown-class", cause, fix, at))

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
