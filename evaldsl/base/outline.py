"""What a reader who has not seen the spec must be told of a requirement and of the data."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from evaldsl.messages import Message, Text

# `involved`: truly of the class or predicted so. `eligible`: those that a count could take in.
RowKind = Literal[
    "rows",
    "positives",
    "negatives",
    "flagged",
    "cleared",
    "involved",
    "eligible",
    "items",
    "queries",
]


class Basis(NamedTuple):
    """Which rows a metric rests on."""

    kind: RowKind = "rows"
    label: str | None = None  # the class; None under `for each class`
    where: str = ""  # its slices, as written


class FewRows(NamedTuple):
    """The least that any part of a requirement rests on, where that proves little."""

    rows: int
    basis: Basis
    group: Message | None


class Phrasing(NamedTuple):
    """A condition in the spec's own words, taken apart."""

    sides: tuple[str, ...]  # of a comparison; any other condition is one side
    signs: tuple[str, ...] = ()
    each: str = ""  # the columns of its `for each`
    names: tuple[tuple[str, str], ...] = ()  # each `let` and `slice` that it uses, with its text
    spellings: tuple[tuple[str, str], ...] = ()  # each metric's name, with the spec's word for it
    parts: tuple["Phrasing", ...] = ()  # of an `and` or an `or`


class Definition(NamedTuple):
    written: str  # empty for a metric that only another's meaning names
    metric: str
    meaning: Message
    denominator: Basis | None = None
    is_weighted: bool = False


class Outline(NamedTuple):
    phrasing: Phrasing
    basis: Basis | None = None  # of each result's `rows`; None where those are what it measures
    unit: str | None = None
    definitions: tuple[Definition, ...] = ()
    few_rows: FewRows | None = None  # `LazyResults` find their own; read `Requirement.few_rows`
    uses_majority: bool = False  # the built-in model


class Extent(NamedTuple):
    """The lowest and the highest value of a column."""

    of: Literal["dates", "truth"]
    column: str
    first: Text
    last: Text


class Sample(NamedTuple):
    """The data that a model was judged on."""

    files: tuple[Text, ...] = ()
    kind: RowKind = "rows"
    excluded: int = 0
    exclusions: tuple[str, ...] = ()  # each `exclude`'s condition, as written
    classes: Mapping[str, int] = {}  # how often each is true
    positive: str | None = None
    extents: tuple[Extent, ...] = ()  # only for an HTML report, since they take a scan
