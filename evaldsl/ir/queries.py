"""What a scan is asked. Equal queries run once."""

from evaldsl.base.labels import LOOSELY, Matching
from evaldsl.base.nodes import Node
from evaldsl.ir.rows import ALWAYS, AsNumber, Condition, LabelExpr, NumberExpr, RowExpr

MOST_KEYS = 100_000  # classes, or groups in one `for each`


class Reducer(Node):
    """What is kept of the rows under each key. `counting/reducers.py` says how."""


class Count(Reducer):
    """Only the number of rows, which every tally has."""


class Sum(Reducer):
    number: NumberExpr
    weight: NumberExpr | None = None


class Largest(Reducer):
    number: NumberExpr


class Spread(Reducer):
    """The weighted sum of squared distances from the weighted mean."""

    number: NumberExpr
    weight: NumberExpr | None


class Keep(Reducer):
    """The numbers themselves, aligned, for ranks."""

    numbers: tuple[NumberExpr, ...]


class PerSubject(Reducer):
    """For each subject, its rows and these numbers: their sums, or those of each line."""

    ids: tuple[int, ...]  # the columns that name a subject
    numbers: tuple[NumberExpr, ...]
    adds_up: bool


class Pick(Reducer):
    """Where each key's first rows are: those with the highest `by`, or else the earliest."""

    most: int
    by: NumberExpr | None = None


class Collect(Reducer):
    """Whole columns in file order."""

    values: tuple[RowExpr, ...]


class Search(Reducer):
    """Which of the keys occur in which of the columns."""

    columns: tuple[int, ...]
    keys: frozenset[str]


class Census(Reducer):
    """How many cells of a column can be read as such a number, and how many cannot."""

    number: AsNumber


class AnyRepeat(Reducer):
    """Whether an id occurs twice. Beyond a million rows, only a sample of the ids is looked at."""

    ids: tuple[int, ...]


class Repeats(Reducer):
    """For that sample under each key: an id's rows, its first one, and whether its truths agree."""

    ids: tuple[int, ...]
    truth: LabelExpr | None = None
    matching: Matching = LOOSELY


COUNT = Count()


class Query(Node):
    where: Condition = ALWAYS
    keys: tuple[RowExpr, ...] = ()
    reducer: Reducer = COUNT
    times: NumberExpr | None = None  # how many rows each line stands for
    most: int | None = None  # stop the scan once there are more distinct keys than this
