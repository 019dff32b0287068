"""Truth against prediction, for all classes or for one against the rest."""

import operator
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import product
from typing import Self

from evaldsl.base.diagnostics import SpecError
from evaldsl.base.formatting import FLOAT_TOLERANCE, format_number
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value
from evaldsl.ir.rows import Fixed, LabelExpr
from evaldsl.messages import Message, msg, verbatim
from evaldsl.metrics import reasons
from evaldsl.metrics.cells import CAUGHT, FALSE_ALARMS, MISSED, RIGHT, RIGHTLY_CLEARED, WRONG
from evaldsl.metrics.inputs import Cells, Input, NoSuchPoint, Outputs, Rows
from evaldsl.metrics.parameters import POINTS, THRESHOLD
from evaldsl.metrics.ranking import Ranking

# Up to here, adding the cells one by one beats subtracting totals, and leaves no rounding.
_FEW_CELLS = 64
_OF_THREE_CLASSES = tuple(product("abc", repeat=2))


class Confusion(Input):
    """The four counts of one class against the rest."""

    reads = "labels"
    one_class = True
    options = POINTS
    parts = (CAUGHT, MISSED, FALSE_ALARMS, RIGHTLY_CLEARED)
    has_negatives = True

    def __init__(self, four: Sequence[Value], positive: str, where: Message) -> None:
        self.tp, self.fn, self.fp, self.tn = four
        self.positive, self.where = positive, where

    @classmethod
    def with_sizes(cls, sizes: Sequence[int]) -> Self:
        return cls(sizes, "", verbatim(""))

    @classmethod
    def of(cls, rows: Rows) -> "Confusion":
        if (task := rows.model.sets) and not _is_on_curve(rows):
            from evaldsl.metrics.set_counts import confusion_of

            return confusion_of(rows, task)
        positive = rows.positive
        cells, remark = _outcomes(rows, positive)
        if len(cells) > _FEW_CELLS and rows.option("point") is None:
            return Matrix.shared(rows, cells).against_rest(positive)
        four: list[Value] = [0, 0, 0, 0]
        for (truth, prediction), weight in cells.items():
            cell = 2 * (truth != positive) + (prediction != positive)
            four[cell] = four[cell] + weight
        confusion = cls(four, positive, rows.where)
        confusion.remark = remark
        return confusion

    @property
    def positives(self) -> Value:
        return self.tp + self.fn

    @property
    def negatives(self) -> Value:
        return self.fp + self.tn

    @property
    def n(self) -> Value:
        return self.positives + self.negatives

    @property
    def no_positives(self) -> Message:
        return reasons.none_truly(self.where, self.positive)

    @property
    def no_negatives(self) -> Message:
        return reasons.all_truly(self.where, self.positive)


class ByClass(Input):
    """Each class against the rest, for the averages over classes."""

    reads = "labels"
    options = POINTS
    where: Message

    @classmethod
    def of(cls, rows: Rows) -> "ByClass":
        if (task := rows.model.sets) and not _is_on_curve(rows):
            from evaldsl.metrics.set_counts import ItemsByClass

            return ItemsByClass(rows, task)
        return Matrix.of(rows)

    @property
    def no_weight(self) -> Message:
        return reasons.no_weight(self.where)

    def each_class(self) -> Iterator[tuple[Confusion, int]]:
        """With how many classes it stands for, since those with equal counts need only one."""
        raise NotImplementedError


class Matrix(ByClass):
    """Rows by true and predicted class, with the totals."""

    parts = tuple(RIGHT if truth == said else WRONG for truth, said in _OF_THREE_CLASSES)

    def __init__(self, cells: Cells, where: Message, remark: Message | None = None) -> None:
        self.cells, self.where, self.remark = cells, where, remark
        self.truly: dict[str, Value] = {}
        self.predicted: dict[str, Value] = {}
        self.n: Value = 0
        self.correct: Value = 0
        self.errors: Value = 0
        for (truth, prediction), weight in cells.items():
            self.truly[truth] = self.truly.get(truth, 0) + weight
            self.predicted[prediction] = self.predicted.get(prediction, 0) + weight
            self.n = self.n + weight
            if truth == prediction:
                self.correct = self.correct + weight
            else:
                self.errors = self.errors + weight

    @classmethod
    def of(cls, rows: Rows) -> "Matrix":
        cells, remark = _outcomes(rows, None)
        if len(cells) > _FEW_CELLS and rows.option("point") is None:
            return cls.shared(rows, cells)
        return cls(cells, rows.where, remark)

    @classmethod
    def with_sizes(cls, sizes: Sequence[int]) -> Self:
        return cls(dict(zip(_OF_THREE_CLASSES, sizes, strict=True)), verbatim(""))

    @classmethod
    def shared(cls, rows: Rows, cells: Cells) -> "Matrix":
        """Totalled once for all the metrics and classes that read these cells."""
        matrix: Matrix = rows.remember((cls, id(cells)), lambda: cls(cells, rows.where))
        return matrix

    def against_rest(self, label: str) -> Confusion:
        tp = self.cells.get((label, label), 0)
        fn, fp = self.truly.get(label, 0) - tp, self.predicted.get(label, 0) - tp
        return Confusion([tp, fn, fp, rest_of(self.n, tp, fn, fp)], label, self.where)

    def each_class(self) -> Iterator[tuple[Confusion, int]]:
        alike: dict[object, list[str]] = {}
        for label in sorted(self.truly.keys() | self.predicted.keys()):
            caught = self.cells.get((label, label))
            counts = caught, self.truly.get(label), self.predicted.get(label)
            alike.setdefault(counts if type(self.n) is int else label, []).append(label)
        return ((self.against_rest(labels[0]), len(labels)) for labels in alike.values())


class Marks(Input):
    """How many rows are right and how many wrong, which any task can say."""

    reads = "labels"
    options = POINTS
    parts = (RIGHT, WRONG)

    def __init__(self, correct: Value, errors: Value, n: Value, where: Message) -> None:
        self.correct, self.errors, self.n, self.where = correct, errors, n, where

    @classmethod
    def of(cls, rows: Rows) -> Self:
        model = rows.model
        if model.sets and not _is_on_curve(rows):
            is_right = model.sets.right(threshold_of(rows))
        elif model.task and rows.option("point") is None:
            is_right = model.right_as_baseline() if rows.option("is_baseline") else model.right()
        else:
            matrix = Matrix.of(rows)
            marks = cls(matrix.correct, matrix.errors, matrix.n, matrix.where)
            marks.remark = matrix.remark
            return marks
        cells = rows.counts(is_right)
        right, wrong = cells.get((True,), 0), cells.get((False,), 0)
        return cls(right, wrong, right + wrong, rows.where)

    @classmethod
    def with_sizes(cls, sizes: Sequence[int]) -> Self:
        return cls(sizes[0], sizes[1], sum(sizes), verbatim(""))

    @property
    def no_weight(self) -> Message:
        return reasons.no_weight(self.where)


def rest_of(whole: Value, *parts: Value) -> Value:
    """What is left, without the rounding that a subtraction of weights leaves."""
    rest = reduce(operator.sub, parts, whole)
    return 0.0 if isinstance(rest, float) and rest < whole * FLOAT_TOLERANCE else rest


def threshold_of(rows: Rows) -> Fixed | None:
    """The one that this use names, in place of the model's own."""
    given = rows.option(THRESHOLD.name)
    return None if given is None else Fixed(float(given))


def _is_on_curve(rows: Rows) -> bool:
    """Whether the threshold is picked from the scores, as by `top = 500`."""
    return rows.option("point") is not None and threshold_of(rows) is None


def _labels_of_every_class(model: Outputs) -> tuple[LabelExpr, LabelExpr] | None:
    """None where the model only tells one class from the rest."""
    try:
        return model.true_label(), model.predicted_label()
    except SpecError:
        return None


def _outcomes(rows: Rows, about: str | None) -> tuple[Cells, Message | None]:
    model = rows.model
    point = rows.option("point")
    if point is None and (labels := rows.prepared(_labels_of_every_class)):
        return rows.counts(*labels), None
    if not _is_on_curve(rows):
        at = threshold_of(rows)
        return rows.counts(model.true_label(), model.predicted_label(about, at)), None
    positive = rows.positive
    model.predicted_label(about, Fixed(0.0))  # refuses what no threshold can answer
    ranking = Ranking.of(rows)
    threshold = ranking.threshold_for(*point)
    if isinstance(threshold, Undefined):
        raise NoSuchPoint(threshold)
    other = model.other_than(positive)
    cells = {}
    for truth, ranked in ((positive, ranking.positives), (other, ranking.negatives)):
        cells[truth, positive] = ranked.flagged(threshold)
        cells[truth, other] = ranked.total - cells[truth, positive]
    if threshold is None:
        return cells, msg("a point on the curve, flagging no row")
    lowest = format_number(threshold)
    return cells, msg("a point on the curve, flagging scores from {lowest}", lowest=lowest)
