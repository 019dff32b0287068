"""Fit a shallow tree and restate it as rules that select exactly the rows of its leaves."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.stats.features import Feature, Quantities, Test, cut_between, passes
from evaldsl.stats.stand_in_inputs import FEWEST_ROWS_IN_A_RULE, Input, standardised

DEPTH = 3
# A split that removes less than this share of the impurity only clutters the rules.
_LEAST_GAIN = 0.002
# The share of its smaller side by which an imperfect split may move, to land on a round number.
_CUT_LEEWAY = 0.01


class Leaf(NamedTuple):
    """`answer` is a class's index, or a number."""

    tests: tuple[Test, ...]
    answer: float


class _Step(NamedTuple):
    """One side of a split: the rows that pass `test`, and perhaps those with no value."""

    test: Test
    takes_missing: bool


class _Branch(NamedTuple):
    steps: tuple[_Step, ...]
    answer: float


def fit_leaves(
    inputs: Sequence[Input],
    columns: Mapping[str, Feature],
    target: NDArray[np.float64],
    numeric: bool,
) -> list[Leaf]:
    """Leaves such that any row passes all the tests of exactly one."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    matrix = np.empty((len(target), len(inputs)), dtype=np.float32, order="F")
    for index, each in enumerate(inputs):
        matrix[:, index] = _tree_input(each, columns[each.column])
    impurity = 1.0 if numeric else 1 - ((np.bincount(target.astype(int)) / len(target)) ** 2).sum()
    model = (DecisionTreeRegressor if numeric else DecisionTreeClassifier)(
        max_depth=DEPTH,
        min_samples_leaf=FEWEST_ROWS_IN_A_RULE,
        min_impurity_decrease=_LEAST_GAIN * impurity,
        random_state=0,
    )
    tree = model.fit(matrix, standardised(target) if numeric else target).tree_

    def branches(node: int, rows: NDArray[np.intp], steps: tuple[_Step, ...]) -> list[_Branch]:
        if tree.children_left[node] < 0:
            own = target[rows]
            answer = own.mean() if numeric else np.bincount(own.astype(int)).argmax()
            return [_Branch(steps, float(answer))]
        split = inputs[tree.feature[node]]
        goes_left = _goes_left(tree, node, matrix[rows, tree.feature[node]])
        left_rows, right_rows = rows[goes_left], rows[~goes_left]
        missing_left = bool(tree.missing_go_to_left[node])
        children = [tree.children_left[node], tree.children_right[node]]
        leeway = _CUT_LEEWAY if tree.impurity[children].max() > 1e-9 else 0.0
        column = columns[split.column]
        test = split.test or _threshold(column, left_rows, right_rows, leeway)
        left, right = _sides(test, missing_left)
        below = [
            *branches(children[0], left_rows, (*steps, left)),
            *branches(children[1], right_rows, (*steps, right)),
        ]
        unanimous = len({branch.answer for branch in below}) == 1
        return [_Branch(steps, below[0].answer)] if unanimous else below

    return [leaf for branch in branches(0, np.arange(len(target)), ()) for leaf in _leaves(branch)]


def _tree_input(each: Input, column: Feature) -> NDArray[np.generic]:
    if each.test is not None:
        return passes(each.test, column)
    assert isinstance(column, Quantities)
    # Trees work in 32 bits, which would blur large values such as timestamps; ranks fit.
    ranks = np.unique(column.values, return_inverse=True)[1]
    return np.where(np.isnan(column.values), np.nan, ranks)


def _goes_left(tree: Any, node: int, values: NDArray[np.float32]) -> NDArray[np.bool_]:
    missing_left = bool(tree.missing_go_to_left[node])
    return np.where(np.isnan(values), missing_left, values <= tree.threshold[node])


def _threshold(
    column: Feature, left_rows: NDArray[np.intp], right_rows: NDArray[np.intp], leeway: float
) -> Test:
    """The test that the right side of a split on numbers passes."""
    assert isinstance(column, Quantities)
    sides = (column.values[rows] for rows in (left_rows, right_rows))
    left, right = (np.sort(values[~np.isnan(values)]) for values in sides)
    if not len(left) or not len(right):
        return Test(column.name, missing=True, negated=bool(len(right)))
    moved = int(leeway * min(len(left), len(right)))
    return Test(column.name, low=cut_between(left[-1 - moved], right[moved]))


def _sides(right: Test, missing_left: bool) -> tuple[_Step, _Step]:
    if right.low is not None:
        left = Test(right.column, high=right.low)
    else:
        left = right._replace(negated=not right.negated)
        missing_left = right.negated or not right.missing
    return _Step(left, missing_left), _Step(right, not missing_left)


def _leaves(branch: _Branch) -> Iterator[Leaf]:
    """No comparison selects a missing cell, so such rows get leaves of their own."""
    by_column: dict[str, list[_Step]] = {}
    for step in branch.steps:
        by_column.setdefault(step.test.column, []).append(step)
    for choice in product(*(_ways_through(steps) for steps in by_column.values())):
        yield Leaf(tuple(test for tests in choice for test in tests), branch.answer)


def _ways_through(steps: Sequence[_Step]) -> Iterator[list[Test]]:
    """The tests for rows that take these steps of one column: with a value, and without."""
    tests = [step.test for step in steps]
    missing = Test(tests[0].column, missing=True)
    if missing not in tests:
        yield _shortest(tests)
    if all(step.takes_missing for step in steps):
        yield [missing]


def _shortest(tests: Sequence[Test]) -> list[Test]:
    lows = [test.low for test in tests if test.low is not None]
    highs = [test.high for test in tests if test.high is not None]
    if lows or highs:
        return [Test(tests[0].column, low=max(lows, default=None), high=min(highs, default=None))]
    on_values = [test for test in tests if not test.missing]
    return [test for test in on_values if not test.negated] or on_values or [tests[0]]
