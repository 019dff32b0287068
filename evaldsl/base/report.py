"""What a run found, as plain data. Renderers need nothing else."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Literal, NamedTuple

from evaldsl.base.diagnostics import Diagnostic
from evaldsl.base.formatting import Number, Style
from evaldsl.base.outline import FewRows, Outline, Sample
from evaldsl.messages import Message, Text

Status = Literal["pass", "fail", "undefined", "inconclusive", "waived", "skipped"]
Verdict = Literal["approved", "rejected", "undecided"]
Level = Literal["require", "warn"]
# None is an undefined number, or a missing value in a text column.
Cell = Text | Number | None

MOST_SIDE_BY_SIDE = 6  # more models than this get one row each
FEWEST_ROWS = 30  # a rate of fewer proves little
TROUBLES: tuple[Status, ...] = ("fail", "undefined", "inconclusive")  # these withhold approval
STATUSES_WORST_FIRST: tuple[Status, ...] = (*TROUBLES, "waived", "pass", "skipped")
_VERDICTS_WORST_FIRST: tuple[Verdict, ...] = ("rejected", "undecided", "approved")


def worst_verdict(verdicts: Iterable[Verdict | None]) -> Verdict | None:
    return min(filter(None, verdicts), key=_VERDICTS_WORST_FIRST.index, default=None)


class Limit(NamedTuple):
    """What a value is held to: `>=` and 17/20."""

    operator: str
    value: Number


class Confidence(NamedTuple):
    """Bounds, and how they were found."""

    level: Number
    bounds: tuple[float, float]
    method: Message  # "Clopper–Pearson"
    exact: bool  # False: checked by simulation
    # Set where the bounds are of a difference and not of the value itself.
    of: str | None = None  # "recall - baseline.recall"
    estimate: Number | None = None  # that difference as observed
    limit: Number | None = None  # what that difference is held to
    # Set where the limit stands first: "recall", as `85% <= recall` has bounds of "-recall".
    opposite: str | None = None
    assumes: Message | None = None  # "assuming no weight above 10"
    subjects: int | None = None  # how many the rows are of, where that is known


class Waiver(NamedTuple):
    """A `waive` that excuses a result."""

    requirement: str  # its name
    groups: str | None  # its `for`, as written
    until: date  # its last day, in UTC
    reason: str
    condition: str | None  # its `while`, as written
    file: str | None
    line: int
    column: int


class Result(NamedTuple):
    """One requirement judged once: for the whole data, or for one group."""

    name: str
    level: Level
    line: int
    group: Mapping[str, str | None] | None
    status: Status
    value: Number | None = None  # an int or a Fraction is exact
    reason: Message | None = None  # why it is undefined, inconclusive or skipped
    working: Message | None = None  # "60/100 = 60%"
    rows: int | None = None  # how many rows it rests on
    margin: Message | None = None  # "25 more correct rows needed", or what would settle it
    style: Style = "number"
    limits: tuple[Limit, ...] = ()  # two for a chain; none for `and`, `or` and `not`
    confidence: Confidence | None = None
    counts_rows: bool = False  # `working` starts with `rows` itself, as for `n >= 200`
    waiver: Waiver | None = None  # set where the status is `waived`
    turned: tuple[Number, tuple[Limit, ...]] | None = None  # of `85% <= recall`, recall and limit


class LazyResults(Sequence[Result]):
    """The results of many groups. Each is worked out when it is read, so read only those shown."""

    @abstractmethod
    def having(self, status: Status) -> "LazyResults": ...

    @abstractmethod
    def closest(self, most: int) -> Sequence[Result]:
        """Of results with one status: a few, in order, with the `most` that have least room."""

    @abstractmethod
    def distinct(self) -> Sequence[Result]:
        """Of results with one status: at least one with each reason and working."""

    @abstractmethod
    def few_rows(self) -> FewRows | None:
        """Of all the requirement's groups. It can take a look at each, so ask only to show it."""


class Cause(NamedTuple):
    """What the wrong rows behind one result share."""

    group: Mapping[str, str | None] | None  # of that result
    finding: Message


class Requirement(NamedTuple):
    """A `require` or `warn` statement with its results, one per group."""

    name: str  # the title, else `text`
    text: str  # the condition and its clauses as written, on one line
    level: Level
    file: str | None
    line: int
    results: Sequence[Result]
    cause: Cause | None = None
    waivers: tuple[Waiver, ...] = ()  # those that excuse any of its results
    outline: Outline | None = None
    parts: tuple["Requirement", ...] = ()  # of an `and` or an `or`, for a table of limits

    @property
    def status(self) -> Status:
        judged = (status for status in STATUSES_WORST_FIRST[:-1] if self.having(status))
        return next(judged, "undefined")

    @property
    def few_rows(self) -> FewRows | None:
        if isinstance(self.results, LazyResults):
            return self.results.few_rows()
        return self.outline and self.outline.few_rows

    def cause_of(self, result: Result) -> Message | None:
        return self.cause.finding if self.cause and self.cause.group == result.group else None

    def having(self, status: Status) -> Sequence[Result]:
        if isinstance(self.results, LazyResults):
            return self.results.having(status)
        return [result for result in self.results if result.status == status]


class ShownValue(NamedTuple):
    name: str
    value: Number | None
    reason: Message | None = None
    working: Message | None = None  # "18/20 = 90%", "1.5 °C"; it never repeats `name`
    style: Style = "number"
    confidence: Confidence | None = None  # a two-sided interval


class Plot(NamedTuple):
    x_label: Text
    y_label: Text
    # By series name. At most a few hundred points each, all finite.
    series: Mapping[Text, tuple[tuple[float, float], ...]]
    joined: bool = True  # False: a scatter
    x_range: tuple[float, float] | None = None  # None: fit the points
    y_range: tuple[float, float] | None = None
    guide: tuple[tuple[float, float], tuple[float, float]] | None = None  # a reference line


class Ratio(NamedTuple):
    """The counts behind a rate."""

    top: Number
    bottom: Number
    is_small: bool = False  # it rests on too few rows to prove much


class ImageFile(NamedTuple):
    """The image of a listed row. The name comes from the data, so it may lead anywhere."""

    folder: str
    name: str | None  # None where a cell of the pattern is blank


class Focus(NamedTuple):
    """Which columns of a listing matter, where there is no room for all."""

    kept: tuple[int, ...]  # never hidden
    others: tuple[int, ...]  # the most telling first


class Table(NamedTuple):
    """A table of groups, or a view.

    A `matrix` has true classes down its first column and predicted classes across; renderers name
    both axes and add the totals. In `groups`, None in a text column is the group `(missing)`.
    """

    name: Text
    columns: tuple[Text, ...]
    rows: tuple[tuple[Cell, ...], ...]
    styles: tuple[Style, ...]  # one per column
    kind: Literal["plain", "groups", "matrix"] = "plain"
    remarks: tuple[Message, ...] = ()  # sentences that belong under it
    more: int = 0  # rows that exist but are not listed
    plot: Plot | None = None
    positive: str | None = None  # of a matrix of two classes, whose cells then have names
    counts: tuple[tuple[Ratio | None, ...], ...] = ()  # none, or one for each cell
    focus: Focus | None = None
    images: tuple[ImageFile, ...] = ()  # none, or one for each row


class Fact(NamedTuple):
    """One thing about how the data was read: `truth`, `column "y_true"`."""

    subject: Text
    text: Text


class Cover(NamedTuple):
    """What a spec says of its report."""

    title: str | None = None
    about: tuple[Fact, ...] = ()
    signers: tuple[str, ...] | None = None  # None: the spec names none


class ModelReport(NamedTuple):
    name: str
    verdict: Verdict | None  # None when only looking
    rows: int
    threshold: float | None = None
    requirements: tuple[Requirement, ...] = ()
    shown: tuple[ShownValue | Table, ...] = ()
    reading: tuple[Fact, ...] = ()
    choice: Table | None = None  # a chosen threshold's results, validation beside judged data
    confusion: Table | None = None  # for formats that draw it even when no `show` asks
    is_held: bool = False  # a caution withholds approval, whatever the results
    spec: str | None = None  # its file, where the specs of a folder are judged together
    cover: Cover = Cover()  # of that file
    sample: Sample = Sample()

    @property
    def label(self) -> str:
        """What tells it from the others in a report."""
        return ": ".join([self.spec, *{self.name} - {"candidate"}]) if self.spec else self.name

    @property
    def results(self) -> tuple[Result, ...]:
        return tuple(result for each in self.requirements for result in each.results)


class Findings(NamedTuple):
    """Everything that one run has to say."""

    verdict: Verdict | Literal["error"] | None  # None for `show` and `lint`
    models: tuple[ModelReport, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    strict: bool = False  # a `warn` then counts, and every caution withholds approval
    given: tuple[Fact, ...] = ()  # each `--set` and `--model`
    spec_file: str | None = None
    spec_text: str = ""
    files: tuple[str, ...] = ()  # every file read, specs included
    cover: Cover = Cover()

    @property
    def waivers(self) -> tuple[Waiver, ...]:
        """Those that excuse a result of any model."""
        requirements = (each for model in self.models for each in model.requirements)
        return tuple(dict.fromkeys(waiver for each in requirements for waiver in each.waivers))

    @property
    def cautions(self) -> tuple[Diagnostic, ...]:
        return tuple(each for each in self.diagnostics if each.caution)

    @property
    def accepted(self) -> tuple[Diagnostic, ...]:
        return tuple(each for each in self.diagnostics if each.accepted is not None)

    @property
    def plain_notes(self) -> tuple[Diagnostic, ...]:
        notes = (each for each in self.diagnostics if each.kind == "note")
        return tuple(each for each in notes if each.accepted is None)
