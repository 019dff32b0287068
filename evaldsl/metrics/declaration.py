"""All that is known of a metric. No other module tells metrics apart by name."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

from evaldsl.base.formatting import Style
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import INFINITE
from evaldsl.ir.terms import Use
from evaldsl.messages import Message, msg
from evaldsl.metrics import nouns
from evaldsl.metrics.bounding import NO_METHOD, ConfidenceMethod, Ends, FromCounts, OfMean
from evaldsl.metrics.cells import ALL_FOUR, NEGATIVES, POSITIVES, CellSet, CellSums, cell_sums
from evaldsl.metrics.inputs import Input, NoSuchPoint, Reads, Rows
from evaldsl.metrics.listings import Lister, Listing, Picker, in_cells, in_file_order
from evaldsl.metrics.parameters import WEIGHT, Parameter
from evaldsl.metrics.readings import Reading

# A count grows with the data; "target" is in the unit of a regression's truth.
Unit = Literal["count", "share", "number", "target", "target²"]
Better = Literal["higher", "lower"]
# The classes that a mean over classes takes in: the true ones, or also those only predicted.
Averaged = Literal["true", "occurring"]

_RANGES: dict[Unit, tuple[float, float]] = {"share": (0, 1), "number": (-math.inf, math.inf)}


@dataclass(frozen=True, eq=False, repr=False)
class Metric:
    """Made by `metric`. The properties follow from the formula, and so cannot contradict it."""

    name: str
    formula: Callable[..., Any]
    takes: type[Input] | None  # None where the formula takes the `Rows` themselves
    unit: Unit
    range: tuple[float, float]
    better: Better | None
    aliases: tuple[str, ...]
    parameters: tuple[Parameter, ...]  # may be given by position
    options: tuple[Parameter, ...]  # only by name
    reads: Reads
    of_nothing: bool  # 0 on an empty slice, where others are undefined
    on_arrays: bool  # gives the same when each count and sum is an array, such as over groups
    confidence: ConfidenceMethod
    rate: str  # code for what to bound in place of a count
    behind: "Lister | tuple[Metric, ...] | None"
    averages: Averaged | None
    made_of: "tuple[Metric, ...]"  # those that its help speaks of
    columns: tuple[str, ...]  # the roles and columns that a metric in Python takes
    _counts: nouns.Noun | None
    _spares: nouns.Noun | None
    _picks: Picker | None

    def __repr__(self) -> str:
        return f"<Metric {self.name}>"

    def read(self, rows: Rows, *arguments: Any) -> Reading:
        """Runs the formula. On no rows it still asks for all that it needs."""
        try:
            given = self.takes.of(rows) if self.takes else rows
        except NoSuchPoint as problem:
            return Reading(problem.undefined)
        reading = self(given, *arguments)
        if isinstance(reading.value, float) and math.isnan(reading.value):
            return Reading(Undefined(INFINITE))
        if isinstance(given, Input) and given.of_items and reading.rows is not None:
            return reading._replace(of_items=True)
        if isinstance(given, Input) and given.remark is not None and reading.remark is None:
            return reading._replace(remark=given.remark)
        return reading

    def __call__(self, given: Any, *arguments: Any) -> Reading:
        """For a formula or a view that builds on this one, and has its input at hand."""
        result = self.formula(given, *arguments)
        return result if type(result) is Reading else Reading(result)

    def listing(self, rows: Rows, floor: bool, *arguments: Any) -> Listing:
        """The rows behind a metric that has no `counts_behind`."""
        lister = self.behind if callable(self.behind) else in_file_order
        return lister(rows, floor, *arguments)

    def range_of(self, use: Use) -> Ends:
        """Narrower than `range` where the use has a `cap` or a `range` of its own."""
        method = self.confidence
        if not (isinstance(method, OfMean) and method.needs and method.range_for):
            return self.range
        given = use.argument(method.needs.name)
        return self.range if given is None else method.range_for(given)

    @property
    def doc(self) -> tuple[str, str]:
        """The docstring's first line and the rest, as the templates that a catalogue holds."""
        text = (self.formula.__doc__ or "").strip().replace("{", "{{").replace("}", "}}")
        first, _, rest = text.partition("\n")
        return first, " ".join(rest.split())

    @property
    def help(self) -> Message:
        return msg(self.doc[0] or self.name)

    @property
    def details(self) -> Message | None:
        return msg(self.doc[1]) if self.doc[1] else None

    @property
    def style(self) -> Style:
        return "share" if self.unit == "share" else "number"

    @property
    def one_class(self) -> bool:
        """Whether it treats one class as positive and the rest as negative."""
        return self.takes is not None and self.takes.one_class

    @property
    def is_percentage(self) -> bool:
        """Whether its limits are written in percent, though it can pass 100%."""
        return self.unit == "share" and self.range[1] > 1

    @property
    def is_size(self) -> bool:
        """Whether it counts judged rows, and no prediction changes it."""
        return self.unit == "count" and self.reads == "truth"

    @cached_property
    def cells(self) -> CellSums | None:
        """None unless it is a count or a proportion of whole cells."""
        takes = self.takes
        if takes is None or not takes.parts or self.parameters:
            return None
        return cell_sums(takes.parts, lambda sizes: self(takes.with_sizes(sizes)))

    @property
    def about(self) -> CellSet | None:
        """The cells whose rows can enter it. A count of misses is about all the positives."""
        if self.cells is None:
            return None
        own = self.cells.bottom or self.cells.top
        return next((side for side in (POSITIVES, NEGATIVES) if own <= side), own)

    @property
    def is_of_true_class(self) -> bool:
        """Whether it is a share of the rows of one true class, or a mean of such shares."""
        is_share = self.cells is not None and self.cells.bottom in (POSITIVES, NEGATIVES)
        return self.reads == "labels" and (is_share or self.averages == "true")

    @property
    def confusion_cells(self) -> CellSet:
        """Those of the four that a count adds up. Empty for any other metric."""
        sums = self.cells
        return sums.top & ALL_FOUR if sums and sums.bottom is None else frozenset()

    @property
    def is_monotone(self) -> bool:
        """Whether it is a proportion of fixed rows that moves one way with the threshold."""
        return self.cells is not None and self.cells.is_monotone

    @property
    def is_proportion(self) -> bool:
        """Whether its readings are binomial, as far as that is known without any."""
        counts_a_share = self.unit == "share" and self._counts is not None
        is_of_cells = self.cells is not None and self.cells.bottom is not None
        return isinstance(self.confidence, FromCounts) and (counts_a_share or is_of_cells)

    @property
    def blames_rows(self) -> bool:
        """Whether it is a count, a proportion or an error of single rows, unlike F1 or AUC."""
        is_of_rows = self.is_proportion or self.picks is not None or self.reads == "numbers"
        return is_of_rows and self.reads not in ("truth", "excluded")

    @property
    def has_weak_spots(self) -> bool:
        """Also true of a mean such as NDCG, in which some rows do worse than others."""
        return self.blames_rows or (isinstance(self.confidence, OfMean) and bool(self.better))

    def is_binomial(self, reading: Reading) -> bool:
        """Whether each row of the denominator is known to count once in the numerator, or not."""
        return reading.shape == "proportion" and (reading.of_all_rows or self.cells is not None)

    def has_fixed_denominator(self, reading: Reading) -> bool:
        """Whether it is a proportion of rows that the predictions have no say in."""
        return reading.of_all_rows or (self.cells is not None and self.cells.has_fixed_denominator)

    @property
    def counts(self) -> nouns.Noun | None:
        """What a count, or the numerator of a proportion, counts."""
        return nouns.OF_CELLS.get(self.cells.top) if self.cells else self._counts

    @property
    def spares(self) -> nouns.Noun | None:
        """The other rows of a proportion that is better higher."""
        if self.cells and self.cells.bottom and self.better == "higher":
            return nouns.OF_CELLS.get(self.cells.bottom - self.cells.top)
        return self._spares

    @property
    def picks(self) -> Picker | None:
        """Which rows it counts, if `rows(…)` can list them."""
        if self.reads == "labels" and self.cells and self.cells.bottom is None:
            return partial(in_cells, self.cells.top)
        return self._picks


def metric(
    unit: Unit,
    better: Better | None = None,
    *,
    name: str | None = None,
    range: tuple[float, float] | None = None,
    aliases: tuple[str, ...] = (),
    parameters: tuple[Parameter, ...] = (),
    weighted: bool = True,
    of_nothing: bool = False,
    on_arrays: bool = False,
    confidence: ConfidenceMethod = NO_METHOD,
    rate: str | None = None,
    reads: Reads | None = None,
    counts: nouns.Noun | None = None,
    spares: nouns.Noun | None = None,
    picks: Picker | None = None,
    behind: Lister | tuple[Metric, ...] | None = None,
    averages: Averaged | None = None,
    made_of: tuple[Metric, ...] = (),
    columns: tuple[str, ...] = (),
) -> Callable[[Callable[..., Any]], Metric]:
    """Declares a metric, and registers nothing. docs/extending.md explains each argument."""

    def declare(formula: Callable[..., Any]) -> Metric:
        takes, called = _input_of(formula), name or formula.__name__
        declared = Metric(
            name=called,
            formula=formula,
            takes=takes,
            unit=unit,
            range=range or _RANGES.get(unit, (0, math.inf)),
            better=better,
            aliases=aliases,
            parameters=parameters,
            options=(*(takes.options if takes else ()), *([WEIGHT] if weighted else [])),
            reads=takes.reads if takes else reads or "columns",
            of_nothing=of_nothing,
            on_arrays=on_arrays or isinstance(confidence, FromCounts),
            confidence=confidence,
            rate=rate or (f"{called}(…) / n" if parameters else "share(…)"),
            behind=behind or (takes.behind if takes else None),
            averages=averages,
            made_of=made_of,
            columns=columns,
            _counts=counts,
            _spares=spares,
            _picks=picks,
        )
        if (reads and takes) or ((counts or spares or picks) and declared.cells):
            raise TypeError(f"{called} declares what already follows from its formula")
        return declared

    return declare


def _input_of(formula: Callable[..., Any]) -> type[Input] | None:
    first = next(iter(formula.__code__.co_varnames), "")
    takes = formula.__annotations__.get(first)
    if isinstance(takes, str):
        # Not `get_type_hints`: the other annotations may name what only a type checker imports.
        takes = eval(takes, formula.__globals__)
    if takes is Rows:
        return None
    if isinstance(takes, type) and issubclass(takes, Input):
        return takes
    raise TypeError(f"annotate the first argument of {formula.__name__} as Rows or as an Input")
