"""Works out `RowExpr`s for many rows at once. Python only ever loops over distinct labels."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.labels import Matching
from evaldsl.base.values import COMPARISONS
from evaldsl.counting.periods import on_the_clock, period_labels
from evaldsl.data.cells.label_lists import (
    are_among,
    are_missing,
    are_remarked,
    picked,
    without_lists_of_one,
)
from evaldsl.data.cells.lists import Lists
from evaldsl.data.cells.numbers import has_huge, whole_differences
from evaldsl.data.source import Frame, Labels, MergedNumbers
from evaldsl.ir import rows as ir

# In this order, `and` is the minimum and `or` the maximum.
FALSE, UNKNOWN, TRUE = 0, 1, 2
TRUTHS: Any = (False, None, True)
Truth = NDArray[np.int8]
Floats = NDArray[Any]

_FEW_POINTS = 6
_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda top, bottom: np.where(bottom == 0, np.nan, top / bottom),
    "min": np.minimum,
    "max": np.maximum,
    "coalesce": lambda value, fallback: np.where(np.isnan(value), fallback, value),
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "negative": np.negative,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "log": np.log,
    "log1p": np.log1p,
    "floor": np.floor,
}


class RowValues:
    """The rows are a frame's, or a tally's cells, whose keys are then `known`."""

    def __init__(self, size: int, frame: Frame | None = None) -> None:
        self.size, self._frame = size, frame
        self._known: dict[object, Any] = {}

    def know(self, expr: ir.RowExpr, key: Labels) -> None:
        if isinstance(expr, ir.LabelExpr):
            self._known[expr] = key
        elif isinstance(expr, ir.Condition):
            self._known[expr] = _per_label(key, TRUTHS.index, np.int8)
        else:
            self._known[expr] = _per_label(key, lambda at: np.nan if at is None else at, float)

    def know_numbers(self, expr: ir.NumberExpr, values: Floats) -> None:
        self._known[expr] = values

    def key(self, expr: ir.RowExpr) -> Labels:
        """Any expression as codes into its distinct values."""
        if isinstance(expr, ir.LabelExpr):
            return self.labels(expr)
        if isinstance(expr, ir.Condition):
            truth = self.truth(expr)
            # Most guards are the same on every row, and then cost nothing to count by.
            low, high = (int(truth.min()), int(truth.max())) if self.size else (0, 0)
            return Labels(truth - np.int8(low) if low else truth, TRUTHS[low : high + 1])
        assert isinstance(expr, ir.Position)
        places: Any = [*range(2 * len(expr.points) + 1), None]
        # `fmin` puts the last place for a NaN.
        return Labels(np.fmin(self.numbers(expr), len(places) - 1).astype(np.int32), places)

    def numbers(self, expr: ir.NumberExpr) -> Floats:
        return np.broadcast_to(self._number(expr), self.size)

    def labels(self, expr: ir.LabelExpr) -> Labels:
        return self._once(expr, self._labels)  # type: ignore[no-any-return]

    def truth(self, expr: ir.Condition) -> Truth:
        return self._once(expr, self._truth)  # type: ignore[no-any-return]

    def lists(self, expr: ir.AsList) -> Lists:
        frame = self._frame
        assert frame is not None
        return self._once(expr, lambda _: frame.lists(ir.column_of(expr)))  # type: ignore[no-any-return]

    def of_sets(self, expr: ir.OfSets) -> Any:
        from evaldsl.counting.set_values import worked_out

        return self._once(expr, partial(worked_out, self))

    def matrix(self, numbers: tuple[ir.NumberExpr, ...]) -> Floats:
        """A row for each of the numbers, such as the scores of all classes. It is shared."""
        return self._once(numbers, lambda _: np.stack(list(map(self.numbers, numbers))))  # type: ignore[no-any-return]

    def census(self, number: ir.AsNumber) -> tuple[int, int]:
        """How many cells hold such a number, and how many hold something else."""
        values, bad = self._cells(number)
        return len(values) - int(np.count_nonzero(np.isnan(values))), len(bad)

    def _number(self, expr: ir.NumberExpr) -> Any:
        # A constant stays a Python float, which NumPy compares at the column's own precision.
        return expr.value if isinstance(expr, ir.Fixed) else self._once(expr, self._numbers)

    def _once(self, expr: Any, work_out: Callable[[Any], Any]) -> Any:
        if expr not in self._known:
            with np.errstate(all="ignore"):
                self._known[expr] = work_out(expr)
        return self._known[expr]

    def _cells(self, number: ir.AsNumber) -> tuple[Any, NDArray[np.intp]]:
        assert self._frame is not None
        if isinstance(score := number.column, ir.ClassScore):
            from evaldsl.counting.score_matrix import scores_of

            values, bad = self._once(score.matrix, partial(scores_of, frame=self._frame))
            return values[score.place], bad
        assert isinstance(number.column, ir.Column)
        if not number.dates:
            cells = self._frame.numbers(number.column.index)
            if number.lenient and isinstance(cells, MergedNumbers):
                return cells.as_names, cells.bad
            return cells
        dates, bad = self._frame.dates(number.column.index)
        return np.where(np.isnat(dates), np.nan, dates.view(np.int64)), bad

    def _numbers(self, expr: ir.NumberExpr) -> Any:
        match expr:
            case ir.OfSets():
                return self.of_sets(expr)
            case ir.AsNumber(lenient=lenient):
                values, bad = self._cells(expr)
                if lenient and len(bad):
                    values = values.copy()
                    values[bad] = np.inf
                return values
            case ir.Calculation(
                "-", (ir.AsNumber(ir.Column(one), False), ir.AsNumber(ir.Column(other), False))
            ) if self._frame is not None:
                left, right = map(self.numbers, expr.operands)
                floats = np.subtract(left, right, dtype=float)
                if not has_huge(left):
                    return floats
                texts = self._frame.all_text
                return whole_differences(texts(one), texts(other), floats)
            case ir.Calculation(operation, operands):
                numbers = map(self._number, operands)  # one at a time, for a thousand classes
                if operation not in ("negative", "abs", "min", "max", "coalesce"):
                    numbers = map(partial(np.asarray, dtype=float), numbers)
                if operation in _FUNCTIONS:
                    return _FUNCTIONS[operation](*numbers)
                return reduce(_OPERATORS[operation], numbers)
            case ir.Length(cell):
                lists = self.lists(cell)
                return np.where(lists.missing | lists.bad, np.nan, lists.lengths)
            case ir.Characters(label):
                return _per_label(self.labels(label), lambda at: len(at) if at else np.nan, float)
            case ir.Clock(date, unit):
                return on_the_clock(self.numbers(date), unit)
            case ir.OfQuery(hits=hits, ideal=ideal):
                from evaldsl.counting.per_query import of_queries

                return of_queries(expr, self.lists(hits), self.lists(ideal))
            case ir.Whole(value):
                return np.float64(value)
            case ir.Probability(number):
                return self._number(number)
            case ir.Indicator(condition):
                return np.array([0.0, np.nan, 1.0])[self.truth(condition)]
            case ir.NumberOf(label, keys, numbers, matching):
                table = self.matrix(numbers)
                places = {key: place for place, key in enumerate(keys)}
                own = _per_label(self.labels(label), _looked_up(places, matching), np.intp)
                chosen = np.where(own < 0, np.nan, table[own, np.arange(self.size)])
                if not isinstance(expr, ir.RankOf):
                    return chosen
                ranks = _rank(table, own, chosen)
                return np.where(np.isnan(table).any(axis=0) | (own < 0), np.nan, ranks)
            case ir.Position(number, points):
                values = self.numbers(number)
                places = _passed(values, points, "left") + _passed(values, points, "right")
                return np.where(np.isnan(values), np.nan, places)
        raise AssertionError(f"{expr!r} was never bound")

    def _labels(self, expr: ir.LabelExpr) -> Labels:
        match expr:
            case ir.OfSets():
                return self.of_sets(expr)  # type: ignore[no-any-return]
            case ir.AsLabel(renaming=ir.Renaming() as renaming):
                codes, texts = self.labels(expr.replace(renaming=None))
                return Labels(codes, renaming.applied(texts))
            case ir.AsLabel(ir.Column(index), is_class) if self._frame is not None:
                labels = self._frame.labels(index)
                return without_lists_of_one(labels) if is_class else labels
            case ir.FixedLabel(label):
                return Labels(np.zeros(self.size, np.int8), [label])
            case ir.Either(condition, yes, no):
                return Labels(self.truth(condition), [no, None, yes])
            case ir.Highest(numbers, names):
                table = self.matrix(numbers)
                return _unless_missing(table.argmax(axis=0), np.isnan(table).any(axis=0), names)
            case ir.Vote(members, matching):
                return self._vote([self.labels(member) for member in members], matching)
            case ir.Bin(number, edges, names, closed_right):
                values = self.numbers(number)
                codes = _passed(values, edges, "left" if closed_right else "right")
                return _unless_missing(codes, np.isnan(values), names)
            case ir.Period(date, unit):
                return period_labels(self.numbers(date), unit)
            case ir.Among(label, keys, matching):
                codes, texts = self.labels(label)
                kept = np.flatnonzero(are_among(texts, keys, matching))
                places = are_missing(texts).astype(np.int32) * (len(kept) + 1)
                places[kept] = np.arange(1, len(kept) + 1)
                lacking = [None] * bool(places.max(initial=0) > len(kept))
                return Labels(places.take(codes), ["", *picked(texts, kept), *lacking])
        raise AssertionError(f"{expr!r} was never bound")

    def _vote(self, members: list[Labels], matching: Matching) -> Labels:
        votes, spellings = _shared_codes(members, matching)
        support = np.stack([sum(vote == other for other in votes) for vote in votes])
        winners = np.stack(votes)[support.argmax(axis=0), np.arange(self.size)]
        return _unless_missing(winners, reduce(np.minimum, votes) < 0, spellings)

    def _truth(self, expr: ir.Condition) -> Any:
        match expr:
            case ir.OfSets():
                return self.of_sets(expr)
            case ir.And(parts) | ir.Or(parts) if not parts:
                return np.full(self.size, TRUE if isinstance(expr, ir.And) else FALSE, np.int8)
            case ir.And(parts):
                return reduce(np.minimum, map(self.truth, parts))
            case ir.Or(parts):
                return reduce(np.maximum, map(self.truth, parts))
            case ir.Not(inner):
                return TRUE - self.truth(inner)
            case ir.IsTrue(inner):
                return _certain(self.truth(inner) == TRUE)
            case ir.Matches(label, keys, matching):
                codes, texts = self.labels(label)
                return _three_valued(are_among(texts, keys, matching), are_missing(texts)).take(
                    codes
                )
            case ir.Contains(label, text):
                codes, texts = self.labels(label)
                has_it = np.array([text in (each or "") for each in texts], bool)
                return _three_valued(has_it, are_missing(texts)).take(codes)
            case ir.Remarked(label, keys):
                codes, texts = self.labels(label)
                found = are_remarked(texts, keys)
                return _certain(found).take(codes) if found.any() else np.zeros(self.size, np.int8)
            case ir.SameLabel(left, right, matching):
                sides = [without_lists_of_one(self.labels(side)) for side in (left, right)]
                (a, b), _ = _shared_codes(sides, matching)
                return _three_valued(a == b, np.minimum(a, b) < 0)
            case ir.Compare():
                return self._compare(expr)
            case ir.IsBad(ir.AsList() as cell):
                return _certain(self.lists(cell).bad)
            case ir.IsMissing(ir.AsList() as cell):
                return _certain(self.lists(cell).missing)
            case ir.IsBad(ir.AsNumber() as number):
                bad = np.zeros(self.size, np.int8)
                bad[self._cells(number)[1]] = TRUE
                return bad
            case ir.IsMissing(ir.LabelExpr() as label):
                codes, texts = self.labels(label)
                return _certain(are_missing(texts)).take(codes)
            case ir.IsMissing(ir.Condition() as condition):
                return _certain(self.truth(condition) == UNKNOWN)
            case ir.IsMissing(ir.NumberExpr() as number):
                missing = _certain(np.isnan(self.numbers(number)))
                if isinstance(number, ir.AsNumber):
                    missing[self._cells(number)[1]] = FALSE
                return missing
        raise AssertionError(f"{expr!r} was never bound")

    def _compare(self, comparison: ir.Compare) -> Truth:
        a, b = self.numbers(comparison.left), self._number(comparison.right)
        holds = COMPARISONS[comparison.sign](a, b)
        if isinstance(comparison.left, ir.Calculation) or type(comparison.right) is not ir.Fixed:
            from evaldsl.counting.close_calls import CloseCalls

            CloseCalls(self.size, self._number, self._frame).settle(comparison, holds)
        return _three_valued(
            holds, np.isnan(a) if isinstance(b, float) else np.isnan(a) | np.isnan(b)
        )


def _passed(values: Floats, points: tuple[float, ...], side: Any) -> Any:
    """How many of the points lie below each value; with "right", below or on it."""
    if len(points) > _FEW_POINTS:
        return np.searchsorted(np.array(points, values.dtype), values, side)
    passes = np.greater_equal if side == "right" else np.greater
    return sum(
        (passes(values, point).view(np.int8) for point in points), np.zeros(len(values), np.int8)
    )


def _rank(scores: Floats, own: Any, of_own: Floats) -> Any:
    """The place of each row's own class, from 1. Of tied classes, the last comes first."""
    places = (scores >= of_own).sum(axis=0, dtype=np.int32)
    tied = np.flatnonzero((scores == of_own).sum(axis=0, dtype=np.int32) > 1)
    earlier = np.arange(len(scores))[:, None] < own[tied]
    places[tied] -= ((scores[:, tied] == of_own[tied]) & earlier).sum(axis=0)
    return places


def _per_label(labels: Labels, function: Callable[[Any], Any], dtype: Any) -> Any:
    return np.array(list(map(function, labels.values)), dtype).take(labels.codes)


def _looked_up(places: dict[str, int], matching: Matching) -> Callable[[str | None], int]:
    return lambda text: -1 if text is None else places.get(matching.key(text), -1)


def _shared_codes(columns: list[Labels], matching: Matching) -> tuple[list[Any], list[str]]:
    """Codes that are equal where labels match and -1 where missing, and a spelling for each."""
    spellings = {
        matching.key(text): text for each in columns for text in each.values if text is not None
    }
    code_of = _looked_up({key: code for code, key in enumerate(spellings)}, matching)
    return [_per_label(each, code_of, np.int32) for each in columns], list(spellings.values())


def _unless_missing(codes: Any, missing: Any, names: Sequence[str]) -> Labels:
    if not missing.any():
        return Labels(codes, names)
    return Labels(np.where(missing, len(names), codes), [*names, None])


def _certain(holds: Any) -> Truth:
    doubled: Truth = holds.view(np.int8) + holds.view(np.int8)
    return doubled


def _three_valued(holds: Any, unknown: Any) -> Truth:
    truth = _certain(holds)
    if unknown.any():
        truth[unknown] = UNKNOWN
    return truth
