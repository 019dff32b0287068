"""The rows behind a value, as `:why` and `rows(…)` list them."""

import math
from collections.abc import Callable
from typing import NamedTuple

from evaldsl.ir import rows as ir
from evaldsl.messages import Message, msg
from evaldsl.metrics import cells
from evaldsl.metrics.inputs import Outputs, Rows, of_true_class


class Listing(NamedTuple):
    caption: Message
    only: ir.Condition = ir.ALWAYS
    by: ir.NumberExpr | None = None  # highest first; None keeps the order of the file


# Takes the rows, whether the value is held up by a floor, and the metric's arguments.
Lister = Callable[..., Listing]


class Outcome(NamedTuple):
    """How a row was predicted, at the point on the curve that the count asks for."""

    model: Outputs
    predicted: ir.LabelExpr | None  # None in a task that predicts no one class
    right: ir.Condition
    flagged: ir.Condition | None  # None unless one class is set against the rest


# Takes an `Outcome` and the metric's arguments, and says which rows a count counts.
Picker = Callable[..., ir.Condition]


def in_cells(counted: cells.CellSet, outcome: Outcome) -> ir.Condition:
    right, flagged = outcome.right, outcome.flagged
    if counted in (cells.RIGHT, cells.WRONG):
        return right if counted == cells.RIGHT else ir.Not(right)
    assert flagged is not None
    if counted == cells.FLAGGED:
        return flagged
    return ir.any_of(
        ir.all_of(
            [
                ir.Not(right) if cell in cells.MISTAKES else right,
                flagged if cell in cells.FLAGGED else ir.Not(flagged),
            ]
        )
        for cell in sorted(counted)
    )


def in_file_order(rows: Rows, floor: bool, *arguments: object) -> Listing:
    return Listing(msg("in file order"))


def most_extreme(rows: Rows, floor: bool, number: ir.NumberExpr, *others: object) -> Listing:
    if floor:
        return Listing(msg("lowest first"), by=-number)
    return Listing(msg("highest first"), by=number)


def least_sure_of_truth(rows: Rows, floor: bool, *arguments: object) -> Listing:
    model = rows.model
    scores = model.scores()
    if model.sets:
        off = (abs(score - ir.Indicator(model.truly(label))) for label, score in scores.items())
        return Listing(msg("the scores furthest from the truth first"), by=ir.calculate("+", *off))
    return Listing(
        msg("the lowest score for the true class first"), by=-of_true_class(model, scores)
    )


def most_misplaced(rows: Rows, floor: bool, *arguments: object) -> Listing:
    """Scores need not be probabilities, so each is measured from midway between the classes."""
    score, truly = rows.model.score(rows.positive), rows.model.truly(rows.positive)
    sums, sizes = rows.sums(score, truly), rows.counts(truly)
    means = [float(sums[key] / size) for key, size in sizes.items() if size]
    middle = sum(means) / len(means) if means and all(map(math.isfinite, means)) else 0.0
    return Listing(
        msg("the lowest-scored positives and highest-scored negatives first"),
        by=(score - middle) * (1 - ir.Indicator(truly) * 2),
    )
