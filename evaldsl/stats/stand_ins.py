"""Simple models fitted to a model's output, to show what that output follows."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.messages import Message, msg
from evaldsl.stats.features import (
    Feature,
    Quantities,
    Test,
    is_identifier,
    passes,
    take,
)
from evaldsl.stats.stand_in_inputs import Input, inputs_of, without_references
from evaldsl.stats.stand_in_linear import WeightedSum, fit_log_odds, fit_sum
from evaldsl.stats.stand_in_tree import Leaf, fit_leaves

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]

LEAST_FIDELITY = 0.6
_CLOSE_TO_SCORE = 0.9  # the R² from which a sum for the score replaces that for the classes
_FITTED_SHARE = 0.7
_FEWEST_ROWS = 50
_MOST_CLASSES = 50
_SMALLEST_SAMPLE, _LARGEST_SAMPLE = 2_000, 50_000
_MOST_MATRIX_CELLS = 5_000_000


class Fidelity(NamedTuple):
    """How well a stand-in matches the model on held-out rows.

    Classes have `agreement` and `kappa`, numbers `r2`. Kappa and R² are None where undefined.
    """

    agreement: float | None = None
    kappa: float | None = None
    r2: float | None = None

    @property
    def score(self) -> float:
        return (self.r2 if self.agreement is None else self.kappa) or 0.0

    @property
    def faithful(self) -> bool:
        return self.score >= LEAST_FIDELITY


class Rule(NamedTuple):
    """Rows that pass all `tests` get `output`; the model agrees on the share `purity` of them.

    For numbers, `output` is a mean and there is no purity.
    """

    tests: tuple[Test, ...]
    output: str | float
    rows: int
    purity: float | None


class Tree(NamedTuple):
    """Every row passes the tests of exactly one rule."""

    fidelity: Fidelity
    rules: tuple[Rule, ...]

    def rule_for(self, features: Sequence[Feature], row: int) -> Rule:
        """The path and the answer for one row of the features that the tree was fitted on."""
        cells = _columns_at(features, np.array([row]))
        return next(rule for rule in self.rules if _pass_all(rule.tests, cells, 1)[0])


class Linear(NamedTuple):
    fidelity: Fidelity
    sum: WeightedSum
    of_score: bool = False


class StandIns(NamedTuple):
    """Both stand-ins, or neither and the reason in `cannot`."""

    tree: Tree | None = None
    linear: Linear | None = None
    held_out_rows: int = 0
    cannot: Message | None = None


def fit_stand_ins(
    features: Sequence[Feature], output: Feature, score: Quantities | None = None
) -> StandIns:
    """Fit on 70% of the rows, or of a sample of a huge file, and measure on the other 30%.

    `score` is the output itself, or what its classes are cut from. Classes alone only give the
    ratios of the weights, and a score their size. Raises ImportError without scikit-learn.
    """
    target, classes = _target(output)
    rows = np.flatnonzero(np.isfinite(target))
    if len(rows) < _FEWEST_ROWS:
        few = msg(
            "it takes {fewest} rows, and there are only {rows}", fewest=_FEWEST_ROWS, rows=len(rows)
        )
        return StandIns(cannot=few)
    if np.ptp(target[rows]) == 0:
        return StandIns(cannot=msg("the model gives every row the same output"))
    if len(classes) > _MOST_CLASSES:
        many = msg("the model gives more than {most} different classes", most=_MOST_CLASSES)
        return StandIns(cannot=many)

    rows = np.random.default_rng(0).choice(rows, min(len(rows), _LARGEST_SAMPLE), replace=False)
    usable = [feature for feature in features if not is_identifier(feature)]
    inputs = [each for feature in usable for each in inputs_of(take(feature, rows))]
    if not inputs:
        return StandIns(cannot=msg("no other column varies without being nearly unique"))
    rows = rows[: max(_MOST_MATRIX_CELLS // len(inputs), _SMALLEST_SAMPLE)]
    fitted, held_out = np.split(rows, [round(_FITTED_SHARE * len(rows))])
    if np.ptp(target[fitted]) == 0:
        return StandIns(cannot=msg("the model gives nearly every row the same output"))

    leaves = fit_leaves(inputs, _columns_at(usable, fitted), target[fitted], numeric=not classes)
    columns = _columns_at(usable, rows)
    inputs = without_references(inputs, columns)
    linear = score and _of_score(inputs, columns, score.values[rows], len(fitted))
    if not linear or (classes and linear.fidelity.score < _CLOSE_TO_SCORE):
        summed, answers = fit_sum(inputs, columns, target[rows], classes, len(fitted))
        linear = Linear(_fidelity(target[held_out], answers, len(classes)), summed)
    return StandIns(_tree(leaves, usable, target, classes, held_out), linear, len(held_out))


def _of_score(
    inputs: Sequence[Input],
    columns: Mapping[str, Feature],
    scores: NDArray[np.floating],
    fitted: int,
) -> Linear | None:
    """For the score or for its log odds, whichever follows it better."""
    target = scores.astype(np.float64)
    if not np.isfinite(target).all():
        return None
    fits = [fit_sum(inputs, columns, target, [], fitted)]
    if target.min() >= 0 and target.max() <= 1:
        fits.append(fit_log_odds(inputs, columns, target, fitted))
    found = (
        Linear(_fidelity(target[fitted:], answers, 0), summed, of_score=True)
        for summed, answers in fits
    )
    return max(found, key=lambda each: each.fidelity.score)


def _target(output: Feature) -> tuple[Floats, list[str]]:
    """The output as numbers, NaN where missing, and the classes that they index, if any."""
    if isinstance(output, Quantities):
        return np.asarray(output.values, dtype=np.float64), []
    used = (output.values[int(code)] for code in np.flatnonzero(np.bincount(output.codes)))
    classes = sorted(value for value in used if value is not None)
    index_of: dict[str | None, float] = {name: index for index, name in enumerate(classes)}
    indices = np.array([index_of.get(value, np.nan) for value in output.values], dtype=np.float64)
    return indices[output.codes], classes


def _columns_at(features: Sequence[Feature], rows: Rows) -> dict[str, Feature]:
    return {feature.name: take(feature, rows) for feature in features}


def _pass_all(
    tests: Sequence[Test], columns: Mapping[str, Feature], rows: int
) -> NDArray[np.bool_]:
    passed = np.ones(rows, dtype=bool)
    for test in tests:
        passed &= passes(test, columns[test.column])
    return passed


def _tree(
    leaves: Sequence[Leaf],
    features: Sequence[Feature],
    target: Floats,
    classes: Sequence[str],
    held_out: Rows,
) -> Tree:
    """Fidelity is measured on the rules as they are shown, rounded cuts included."""
    columns = {feature.name: feature for feature in features}
    answers = np.empty(len(held_out))
    rules = []
    for tests, answer in leaves:
        inside = _pass_all(tests, columns, len(target))
        answers[inside[held_out]] = answer
        if not (rows := int(np.count_nonzero(inside))):
            continue
        if classes:
            purity = int(np.count_nonzero(inside & (target == answer))) / rows
            rules.append(Rule(tests, classes[int(answer)], rows, purity))
        else:
            rules.append(Rule(tests, answer, rows, None))
    return Tree(_fidelity(target[held_out], answers, len(classes)), tuple(rules))


def _fidelity(outputs: Floats, answers: Floats, classes: int) -> Fidelity:
    if not classes:
        if np.ptp(outputs) == 0:
            return Fidelity()
        scale = np.abs(outputs).max()
        outputs, answers = outputs / scale, answers / scale
        return Fidelity(r2=float(1 - np.mean((outputs - answers) ** 2) / outputs.var()))
    agreement = float(np.mean(outputs == answers))
    given, answered = (np.bincount(x.astype(int), minlength=classes) for x in (outputs, answers))
    by_chance = int(given @ answered) / len(outputs) ** 2
    kappa = (agreement - by_chance) / (1 - by_chance) if by_chance < 1 else None
    return Fidelity(agreement, kappa)
