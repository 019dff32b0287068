"""Finds columns by name, in one of the files of a run."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from evaldsl.base.diagnostics import Span, SpecError, error, nearest, quoted
from evaldsl.base.labels import clean_label
from evaldsl.data.roles import ROLE_NAMES, is_confidence, named_like, squeezed
from evaldsl.data.source import Source
from evaldsl.ir.spec import Settings
from evaldsl.messages import listing


class HeaderError(SpecError):
    """A mistake that the column names alone prove, so that no scan need wait for it."""


def column_key(name: str) -> str:
    return clean_label(name).casefold()


def as_written(name: str) -> str:
    """The column as a spec names it."""
    plain = all(part.isidentifier() for part in name.split("."))
    special = name.casefold() in ("not", "class", "true", "false")
    return name if plain and not special else "`" + name.replace("`", "``") + "`"


class File:
    """A source whose columns start at `first` among those of the joined whole."""

    def __init__(self, source: Source, first: int = 0) -> None:
        self.source, self.first = source, first
        self.name = source.name
        self.positions = range(first, first + len(source.columns))

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for position in self.positions:
            found.setdefault(column_key(self.name_of(position)), []).append(position)
        return found

    def name_of(self, position: int) -> str:
        return self.source.columns[position - self.first]

    def has(self, name: str) -> bool:
        return column_key(name) in self._by_key

    def find(self, name: str, at: Span | None) -> int | None:
        found = self._by_key.get(column_key(name), [])
        exact = [position for position in found if self.name_of(position) == name]
        if len(found) > 1 and len(exact) != 1:
            places = listing(str(position - self.first + 1) for position in found)
            message = f"{self.name} has {len(found)} columns named {quoted(name)}: columns {places}"
            raise HeaderError(error("ambiguous-column", message, "rename all but one of them", at))
        return next(iter(exact or found), None)

    def named_like(self, role: str) -> list[int]:
        return [self.first + at for at in named_like(role, self.source.columns)]

    def role(self, role: str, settings: Settings, taken: Collection[int] = ()) -> int | None:
        """The column in that role: the one that is set, else the only one with a fitting name."""
        if role in settings:
            return column_in([self], settings.value(role), settings.span(role))
        fitting = self.named_like(role)
        free = [position for position in fitting if position not in taken]
        if len(free) > 1:
            names = [quoted(self.name_of(position)) for position in free]
            message = f"{listing(names)} in {self.name} could each be the {role}"
            hint = "add " + listing(
                (f"`{role} = {name}`" for name in dict.fromkeys(names)), last="or"
            )
            raise HeaderError(error("ambiguous-column", message, hint))
        return free[0] if free else None

    def ids(self, settings: Settings) -> tuple[int, ...]:
        if "id" in settings:
            return tuple(
                column_in([self], name, settings.span("id")) for name in settings.value("id")
            )
        found = self.role("id", settings)
        return () if found is None else (found,)

    def lacks(self, role: str, inside: str | None = None) -> HeaderError:
        """`inside` names the model in whose braces the setting belongs."""
        columns = self.source.columns
        guesses = [name for usual in ROLE_NAMES[role][0] for name in nearest(usual, columns[:200])]
        guess = next((name for name in guesses if not _has_a_role(name)), "COLUMN")
        line = f"{role} = {quoted(guess)}"
        hint = (
            f"add `{line}`" if inside is None else f"add `{line}` in the braces of model {inside}"
        )
        if role == "score" and (confidence := next(filter(is_confidence, columns), None)):
            hint = (
                f"{quoted(confidence)} is usually the probability of the predicted class, which is "
                f"no score; if it is that of the positive class, add `score = {quoted(confidence)}`"
            )
        elif role == "truth":
            hint += ', or `labels = "FILE"` if another file holds it'
        message = f"no column of {self.name} is named like a {role}; it has {listed(columns)}"
        return HeaderError(error("missing-column", message, hint))


def _has_a_role(name: str) -> bool:
    return is_confidence(name) or any(named_like(role, [name]) for role in ROLE_NAMES)


def listed(columns: Iterable[str]) -> str:
    return listing(map(quoted, dict.fromkeys(columns)), 12)


def column_in(files: Sequence[File], name: str, at: Span | None) -> int:
    """From the first of the files that has it."""
    for file in files:
        if (found := file.find(name, at)) is not None:
            return found
    columns = [column for file in files for column in file.source.columns]
    alike = [column for column in columns if squeezed(column) == squeezed(name)]
    close = alike or nearest(name, columns[:2000])
    hint = f"the columns are {listed(columns)}"
    if close:
        in_quotes = at is not None and at.text.startswith(('"', "“", "'"))
        hint = f"did you mean {quoted(close[0]) if in_quotes else as_written(close[0])}?"
    message = f"{listing(dict.fromkeys(file.name for file in files))} has no column {quoted(name)}"
    raise HeaderError(error("missing-column", message, hint, at))
