"""A checked spec: everything that can be known without data."""

from collections.abc import Mapping
from datetime import date
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

from evaldsl.base.diagnostics import Diagnostic, Span
from evaldsl.base.nodes import Node, find_all
from evaldsl.base.outline import Phrasing
from evaldsl.base.report import Cover, Fact, Level
from evaldsl.ir.looks import Looks
from evaldsl.ir.rows import ColumnName, Written
from evaldsl.ir.terms import CANDIDATE, Each, FileName, Term

if TYPE_CHECKING:
    from evaldsl.metrics import Registry


class Rule(Node):
    """A `require`, a `warn` or a constraint on a threshold."""

    level: Level
    title: str | None
    condition: Term
    each: Each | None
    confidence: Fraction | None
    written: Span  # the condition and its clauses
    span: Span
    waivers: tuple["Waiver", ...] = ()
    phrasing: Phrasing = Phrasing(())

    @property
    def name(self) -> str:
        return self.title or self.written.words


class Among(Node):
    """The groups with one of these values. None is the group of missing values."""

    grouping: str  # its name in the rule's `for each`
    values: frozenset[str | None]


class Joined(Node):
    word: str  # and, or, not
    parts: tuple["GroupTest", ...]


GroupTest = Among | Joined


class Waiver(Node):
    groups: GroupTest | None  # None: every result of its rule
    groups_text: str | None
    until: date  # its last day, in UTC
    reason: str
    condition: Rule | None  # its `while`, inside the groups of its rule
    is_expired: bool  # settled once, so that a run past midnight agrees with itself
    span: Span


class Acceptance(NamedTuple):
    """An `accept`."""

    code: str
    requirement: str | None  # the name of exactly one rule; None for a caution about the data
    reason: str
    span: Span


class Show(Node):
    items: tuple[tuple[str, Term], ...]  # each with its source text
    each: Each | None
    confidence: Fraction | None
    written: Span
    title: str | None = None

    def name_of(self, item: str) -> str:
        """A title takes the place of a lone item's text, and stands before each of several."""
        if self.title is None:
            return item
        return f"{self.title}: {item}" if self.items[1:] else self.title


class Choice(Node):
    """How to choose a threshold."""

    maximize: bool
    objective: Term
    file: str
    constraints: tuple[Rule, ...]
    span: Span


class Logits(str):
    """The name or pattern of score columns whose numbers are logits."""

    function: str  # what turns them into probabilities: softmax or sigmoid


def function_of(setting: object) -> str | None:
    return setting.function if isinstance(setting, Logits) else None


class ImagePattern(NamedTuple):
    """`"photos/{line}/{id}.jpg"` has the folder `photos`, and the texts "", "/" and ".jpg"."""

    folder: str
    texts: tuple[str, ...]  # around the columns
    columns: tuple[str, ...]


class Relabel(NamedTuple):
    """The setting `relabel` holds those of a spec or a model."""

    side: str | None  # truth, prediction, or None for both
    olds: tuple[str | None, ...]  # None: a missing cell
    new: str
    span: Span


class Setting(NamedTuple):
    value: Any
    span: Span | None  # None: given by the caller
    own: Mapping[str, "Setting"] = {}  # how to read the file that it names


class Settings(dict[str, Setting]):
    def value(self, name: str, default: Any = None) -> Any:
        return self[name].value if name in self else default

    @property
    def has_sets(self) -> bool:
        """Whether each row has several labels, or entities."""
        return bool(self.value("multilabel") or self.value("entities"))

    def span(self, name: str) -> Span | None:
        return self[name].span if name in self else None


def ranks_items(settings: Settings) -> bool:
    """Whether the task is a ranking, which is judged query by query."""
    return "query" in settings or "retrieved" in settings or settings.value("layout") == "trec"


class ModelSpec(NamedTuple):
    name: str
    span: Span
    settings: Settings  # its own, before any are inherited
    file: str | None = None
    combination: str | None = None  # any, all, vote or average
    members: tuple[str, ...] = ()


class Spec(NamedTuple):
    settings: Settings
    models: Mapping[str, ModelSpec]  # by case-folded name, in spec order
    judged: tuple[str, ...]
    exclusions: tuple[Written, ...]
    rules: tuple[Rule, ...]
    shows: tuple[Show, ...]
    slices: tuple[str, ...]  # their names, for suggestions
    notes: tuple[Diagnostic, ...]
    given: tuple[Fact, ...]
    registry: "Registry"  # the metrics and views that it was checked against
    accepted: tuple[Acceptance, ...] = ()
    text_params: tuple[Fact, ...] = ()  # for the report, whose working shows only numbers
    cover: Cover = Cover()

    @property
    def looks(self) -> Looks:
        return Looks(self.settings.value("attempts", 1), self.settings.value("anytime", False))

    @property
    def conditions(self) -> tuple[Rule, ...]:
        """The rules, and the `while` of each of their waivers."""
        waivers = (waiver for rule in self.rules for waiver in rule.waivers)
        return (*self.rules, *(each.condition for each in waivers if each.condition))

    @property
    def constraints(self) -> tuple[Rule, ...]:
        """Those on the thresholds that are to be chosen."""
        return tuple(rule for choice in self.choices for rule in choice.constraints)

    @property
    def has_bounds(self) -> bool:
        """Whether anything on the judged data is `at … confidence`."""
        return any(r.confidence for r in self.conditions) or any(s.confidence for s in self.shows)

    @property
    def all_settings(self) -> tuple[Settings, ...]:
        """Its own, and those in the braces of each model."""
        return (self.settings, *(model.settings for model in self.models.values()))

    def column_names(self) -> set[str]:
        """Those that its rules and shown values spell out."""
        names = {each.name for each in find_all([*self.rules, *self.shows], ColumnName)}
        parts = (name.partition(".") for name in names)
        return names | {rest for model, _, rest in parts if model.casefold() in self.models} - {""}

    @property
    def files_of_views(self) -> list[FileName]:
        return list(find_all(self.shows, FileName))

    @property
    def artifacts(self) -> list[Setting]:
        return [settings["artifact"] for settings in self.all_settings if "artifact" in settings]

    @property
    def choices(self) -> dict[Choice, str]:
        """Each way to choose a threshold, with the model that states it."""
        owners = {CANDIDATE: self.settings} | {
            key: each.settings for key, each in self.models.items()
        }
        thresholds = {key: settings.value("threshold") for key, settings in owners.items()}
        return {value: key for key, value in thresholds.items() if isinstance(value, Choice)}
