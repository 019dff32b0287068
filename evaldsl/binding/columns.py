"""Finds columns by name, in one of the files of a run."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from evaldsl.base.diagnostics import Diagnostic, Span, SpecError, error, nearest, quoted
from evaldsl.base.labels import clean_label
from evaldsl.data.problems import SET_BLANKS
from evaldsl.data.roles import is_confidence, named_like, squeezed
from evaldsl.data.source import Source
from evaldsl.ir.spec import Settings
from evaldsl.messages import Message, Text, listing, msg

OUTPUTS = ("prediction", "score", "scores", "retrieved")
ROLE_NOUNS = {
    "truth": msg("the truth"),
    "prediction": msg("the prediction"),
    "score": msg("the score"),
    "correct": msg("the pass or fail"),
    "id": msg("the id"),
    "count": msg("the count"),
    "subject": msg("the subject"),
}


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
        self._offers: dict[str, str | None] = {}

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for position in self.positions:
            found.setdefault(column_key(self.name_of(position)), []).append(position)
        return found

    def name_of(self, position: int) -> str:
        return self.source.columns[position - self.first]

    def has(self, name: str) -> bool:
        key = column_key(name)
        return key in self._by_key or self.first in self._by_key.get(key.removeprefix("# "), [])

    def find(self, name: str, at: Span | None) -> int | None:
        # NumPy's `# ` is no part of the first name, but a spec may well spell it.
        bare = column_key(name).removeprefix("# ")
        found = self._by_key.get(column_key(name)) or [
            position for position in self._by_key.get(bare, []) if position == self.first
        ]
        exact = [position for position in found if self.name_of(position) == name]
        if len(found) > 1 and len(exact) != 1:
            places = listing(str(position - self.first + 1) for position in found)
            cause = msg(
                "{file} has {number} columns named {name}: columns {places}",
                file=self.name,
                number=len(found),
                name=quoted(name),
                places=places,
            )
            raise HeaderError(
                error("ambiguous-column", cause, msg("rename all but one of them"), at)
            )
        return next(iter(exact or found), None)

    def refuse_namesakes(self, positions: Iterable[int]) -> None:
        """Before a hint offers a choice by name, which cannot tell equal names apart."""
        for position in positions:
            self.find(self.name_of(position), None)

    def named_like(self, role: str) -> list[int]:
        return [self.first + at for at in named_like(role, self.source.columns)]

    def role(self, role: str, settings: Settings, taken: Collection[int] = ()) -> int | None:
        """The column in that role: the one that is set, else the only one with a fitting name."""
        if role in settings:
            return column_in([self], settings.value(role), settings.span(role))
        fitting = self.named_like(role)
        free = [position for position in fitting if position not in taken]
        if len(free) > 1:
            self.refuse_namesakes(free)
            names = [quoted(self.name_of(position)) for position in free]
            cause = msg(
                "{names} in {file} could each be {role}",
                names=listing(names),
                file=self.name,
                role=ROLE_NOUNS[role],
            )
            fix = add_one_of(f"{role} = {name}" for name in names)
            raise HeaderError(error("ambiguous-column", cause, fix))
        return free[0] if free else None

    def ids(self, settings: Settings) -> tuple[int, ...]:
        if "id" in settings:
            return tuple(
                column_in([self], name, settings.span("id")) for name in settings.value("id")
            )
        found = self.role("id", settings)
        return () if found is None else (found,)

    def notes(self, settings: Settings) -> list[Diagnostic]:
        """Where a row has an id or a truth, one that has nothing at all was never a row."""
        # In joined text a blank truth means no labels.
        is_joined = isinstance(settings.value("multilabel"), str)
        anchors = ("id",) if is_joined else ("id", "truth")
        is_anchored = any(role in settings or self.named_like(role) for role in anchors)
        fix = msg("if they are rows with no labels, give every row an id; otherwise delete them")
        return [
            note._replace(fix=fix) if note.code == "empty-rows" and is_joined else note
            for note in self.source.notes
            if note.code != "empty-rows" or not is_anchored
        ]

    def reading_fix(self) -> Message | None:
        """The setting that the file seems to need before its columns can be found."""
        columns = self.source.columns
        if len(columns) == 1 and " " in columns[0]:
            return SET_BLANKS
        return next((note.fix for note in self.source.notes if note.code == "no-header"), None)

    def lacks(self, role: str, inside: str | None = None) -> HeaderError:
        """`inside` names the model in whose braces the setting belongs."""
        columns = self.source.columns
        if role not in self._offers:
            from evaldsl.binding.column_offers import offered

            self._offers[role] = offered(self.source, role)
        fix = add_setting(naming(role, self._offers[role]), inside)
        if role == "score" and (confidence := next(filter(is_confidence, columns), None)):
            fix = msg(
                "{name} is usually the probability of the predicted class, which is no score; "
                "save the probability of the positive class, and name its column as `score`",
                name=quoted(confidence),
            )
        elif role == "truth":
            fix = msg('{fix}, or `labels = "FILE"` if another file holds it', fix=fix)
        kind = {"truth": msg("a truth"), "prediction": msg("a prediction"), "score": msg("a score")}
        cause = msg(
            "no column of {file} is named like {role}; it has {columns}",
            file=self.name,
            role=kind[role],
            columns=listed(columns),
        )
        return HeaderError(error("missing-column", cause, self.reading_fix() or fix))


def naming(setting: str, column: str | None = None) -> Text:
    """The line that names the column, with a word in its place if none is known."""
    if column is None:
        return msg('{setting} = "COLUMN"', setting=setting)
    return f"{setting} = {quoted(column)}"


def add_setting(line: Text, model: str | None) -> Message:
    """`model` is the one in whose braces the setting belongs."""
    if model is None:
        return msg("add `{line}`", line=line)
    return msg("add `{line}` in the braces of model {model}", line=line, model=model)


def add_one_of(lines: Iterable[str]) -> Message:
    return msg("add {lines}", lines=listing((f"`{line}`" for line in lines), last="or"))


def listed(columns: Iterable[str]) -> Message:
    return listing(map(quoted, dict.fromkeys(columns)), 12)


def column_in(files: Sequence[File], name: str, at: Span | None) -> int:
    """From the first of the files that has it."""
    for file in files:
        if (found := file.find(name, at)) is not None:
            return found
    columns = [column for file in files for column in file.source.columns]
    alike = [column for column in columns if squeezed(column) == squeezed(name)]
    close = alike or nearest(name, columns[:2000])
    fix = msg("the columns are {columns}", columns=listed(columns))
    if close:
        in_quotes = at is not None and at.text.startswith(('"', "“", "'"))
        fix = msg("did you mean {name}?", name=(quoted if in_quotes else as_written)(close[0]))
    fix = next(filter(None, (file.reading_fix() for file in files)), fix)
    names = listing(dict.fromkeys(file.name for file in files))
    cause = msg("{file} has no column {name}", file=names, name=quoted(name))
    raise HeaderError(error("missing-column", cause, fix, at))


def own_truth(file: File, settings: Settings, usual_name: str | None = None) -> int | None:
    """The truth of a file that need not have one. Of several, the one with the usual name."""
    outputs = {file.find(settings.value(key), None) for key in OUTPUTS[:2] if key in settings}
    found = file.named_like("truth")
    if "truth" in settings:
        named = file.find(settings.value("truth"), settings.span("truth"))
        found = [] if named is None else [named]
    free = [column for column in found if column not in outputs]
    if len(free) > 1:
        free = [column for column in free if file.name_of(column) == usual_name]
    return free[0] if len(free) == 1 else None
