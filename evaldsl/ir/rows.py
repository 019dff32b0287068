"""Values of one row: a label, a number or a three-valued condition."""

from collections.abc import Iterable
from typing import Literal

from evaldsl.base.diagnostics import Span
from evaldsl.base.labels import LOOSELY, Matching
from evaldsl.base.nodes import Node


class RowExpr(Node):
    pass


class Column(RowExpr):
    """A column of the source, by position."""

    index: int


class AsList(RowExpr):
    """A column's cells as lists."""

    column: RowExpr


class OfSets(RowExpr):
    """Worked out from the sets of items in the rows. `ir/sets.py` has the kinds."""

    is_class = False


class ScoreMatrix(RowExpr):
    """A score for each class, from a column each."""

    columns: tuple[Column, ...]
    function: str | None  # softmax or sigmoid, for logits


class SparseVector(RowExpr):
    size: Column
    indices: Column


class ListedScores(ScoreMatrix):
    """A score for each class, from the list in one column."""

    names: tuple[str, ...]  # the classes, as a list that names them spells them
    matching: Matching
    ordered: bool  # whether bare numbers are known to be in that order
    sparse: SparseVector | None


class ClassScore(RowExpr):
    """One class's part of a matrix. It stands in `AsNumber` as a column does."""

    matrix: ScoreMatrix
    place: int


# Numbers. NaN is a missing one.


class NumberExpr(RowExpr):
    def __add__(self, other: "NumberExpr | float") -> "NumberExpr":
        return calculate("+", self, other)

    def __sub__(self, other: "NumberExpr | float") -> "NumberExpr":
        return calculate("-", self, other)

    def __rsub__(self, other: float) -> "NumberExpr":
        return calculate("-", other, self)

    def __mul__(self, other: "NumberExpr | float") -> "NumberExpr":
        return calculate("*", self, other)

    def __truediv__(self, other: "NumberExpr | float") -> "NumberExpr":
        return calculate("/", self, other)

    def __neg__(self) -> "NumberExpr":
        return calculate("negative", self)

    def __abs__(self) -> "NumberExpr":
        return calculate("abs", self)


class Fixed(NumberExpr):
    value: float


class Whole(NumberExpr):
    """A limit from 2⁵³ up, where a float cannot tell one whole number from the next."""

    value: int


class Pending(NumberExpr):
    """A threshold that stands for many candidates at once. No scan ever sees it."""


class AsNumber(NumberExpr):
    """A column's cells as numbers, or as dates in microseconds since 1970."""

    column: RowExpr
    dates: bool = False
    lenient: bool = False  # other text then equals nothing, where it would be an error


class Calculation(NumberExpr):
    operation: str
    operands: tuple[NumberExpr, ...]


class Length(NumberExpr):
    """How many items the list has."""

    lists: AsList


class Characters(NumberExpr):
    label: "LabelExpr"


class Clock(NumberExpr):
    date: NumberExpr
    unit: str  # hour, from 0, or weekday, from 1 on Monday


QueryMeasure = Literal["NDCG", "average_precision", "reciprocal_rank", "recall", "found", "graded"]


class OfQuery(NumberExpr):
    """A measure of the row's ranking, down to the rank `k`. "found" and "graded" count items."""

    measure: QueryMeasure
    k: int | None
    at_best: bool  # ties take the best order, and not the worst
    hits: AsList
    ideal: AsList


class Probability(NumberExpr):
    """The same number, read as a probability, which it must then be."""

    number: NumberExpr


class Indicator(NumberExpr):
    """1 where the condition holds, 0 where it does not."""

    condition: "Condition"


class NumberOf(NumberExpr):
    """The number that goes with the row's label, such as the score of its true class."""

    label: "LabelExpr"
    keys: tuple[str, ...]
    numbers: tuple[NumberExpr, ...]
    matching: Matching


class RankOf(NumberOf):
    """The place of that number among all of them, from 1. Of equals, the last comes first."""


class Position(NumberExpr):
    """Where a number falls among ascending points: 0 below the first, 1 on it, 2 above it, …"""

    number: NumberExpr
    points: tuple[float, ...]


# Labels. None is a missing one.


class LabelExpr(RowExpr):
    pass


class FixedLabel(LabelExpr):
    label: str


class Renaming(Node):
    """Old and new labels, all applied at once. The old label None is a missing cell."""

    pairs: tuple[tuple[str | None, str], ...]
    matching: Matching

    @property
    def of_blanks(self) -> str | None:
        return dict(self.pairs).get(None)

    def applied(self, labels: Iterable[str | None]) -> list[str | None]:
        key = self.matching.key
        names = {old and key(old): new for old, new in self.pairs}
        return [names.get(label and key(label), label) for label in labels]


class AsLabel(LabelExpr):
    column: RowExpr
    is_class: bool = False  # a true or predicted class, whose spellings the classes decide
    renaming: Renaming | None = None


class Either(LabelExpr):
    condition: "Condition"
    yes: str
    no: str


class Highest(LabelExpr):
    """The label whose number is highest, the earliest on a tie."""

    numbers: tuple[NumberExpr, ...]
    labels: tuple[str, ...]


class Vote(LabelExpr):
    """The most common label, the earliest member's on a tie."""

    members: tuple[LabelExpr, ...]
    matching: Matching


class Bin(LabelExpr):
    number: NumberExpr
    edges: tuple[float, ...]
    names: tuple[str, ...]  # one more than the edges
    closed_right: bool = False


class Period(LabelExpr):
    date: NumberExpr
    unit: str  # day, week, month or year; or that of a `Clock`


class Among(LabelExpr):
    """The label if it is one of the keys, and otherwise the empty string."""

    label: LabelExpr
    keys: frozenset[str]
    matching: Matching


# Conditions: true, false, or unknown where a cell is missing.


class Condition(RowExpr):
    pass


class Compare(Condition):
    sign: str
    left: NumberExpr
    right: NumberExpr


class Matches(Condition):
    label: LabelExpr
    keys: frozenset[str]
    matching: Matching = LOOSELY


class Contains(Condition):
    label: LabelExpr
    text: str


class Remarked(Condition):
    """The label is one of these with a remark after it, in any letter case."""

    label: LabelExpr
    keys: frozenset[str]


class SameLabel(Condition):
    left: LabelExpr
    right: LabelExpr
    matching: Matching = LOOSELY


class IsMissing(Condition):
    """Of a condition: whether it is unknown."""

    value: RowExpr


class IsBad(Condition):
    """Whether the cell holds text that is no number, no date or no list."""

    cell: AsNumber | AsList


class IsTrue(Condition):
    """The condition, with unknown as false."""

    condition: Condition


class Not(Condition):
    condition: Condition


class And(Condition):
    conditions: tuple[Condition, ...]


class Or(Condition):
    conditions: tuple[Condition, ...]


ALWAYS = And(())
NEVER = Or(())


# What a spec can say but only the data can settle. Binding replaces all of these.


class ColumnName(RowExpr):
    name: str
    quoted: bool  # in backticks, so never a role or a param
    span: Span


class PythonArgument(RowExpr):
    """A role or a column as labels, numbers or flags, whichever it holds."""

    column: ColumnName


class FixedByName(Fixed):
    """A param or a `let` where a column is expected. It may be hiding one of its name."""

    names: tuple[str, ...]
    span: Span


class Size(NumberExpr):
    """`len`: the characters of a text, or the items where the column holds lists."""

    column: ColumnName


class Word(Condition):
    """A bare word, as in `accuracy[night]`."""

    text: str
    span: Span


class OneOf(Condition):
    """A label compared with texts of the spec."""

    label: LabelExpr
    texts: tuple[str, ...]
    span: Span
    or_else: Condition = NEVER  # a date also matches other spellings of its day


class OneOfNumbers(Condition):
    """A column compared with numbers of the spec. Other text equals none of them."""

    column: ColumnName
    values: tuple[float, ...]
    span: Span


class Written(Condition):
    """A condition with its place in the spec, for messages about it."""

    condition: Condition
    span: Span


def column_of(cell: AsLabel | AsNumber | AsList) -> int:
    if isinstance(cell.column, ClassScore):
        matrix = cell.column.matrix
        return matrix.columns[0 if isinstance(matrix, ListedScores) else cell.column.place].index
    assert isinstance(cell.column, Column), "the cell is not bound"
    return cell.column.index


def is_class(label: RowExpr) -> bool:
    """Whether its values are true or predicted classes."""
    if isinstance(label, AsLabel | OfSets):
        return label.is_class
    return isinstance(label, FixedLabel | Either | Highest | Vote)


def calculate(operation: str, *operands: NumberExpr | float) -> NumberExpr:
    return Calculation(operation, tuple(map(_number, operands)))


def holds(left: NumberExpr, sign: str, right: NumberExpr | float) -> Condition:
    return Compare(sign, left, _number(right))


def _number(value: NumberExpr | float) -> NumberExpr:
    return value if isinstance(value, NumberExpr) else Fixed(float(value))


def all_of(conditions: Iterable[Condition]) -> Condition:
    parts = tuple(dict.fromkeys(each for each in conditions if each != ALWAYS))
    return parts[0] if len(parts) == 1 else And(parts)


def any_of(conditions: Iterable[Condition]) -> Condition:
    parts = tuple(dict.fromkeys(each for each in conditions if each != NEVER))
    return parts[0] if len(parts) == 1 else Or(parts)
