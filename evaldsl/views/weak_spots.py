"""The view `weak_spots`: slices in which the model does significantly worse."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from evaldsl.base.formatting import format_number
from evaldsl.base.report import Table
from evaldsl.base.values import divide
from evaldsl.ir import rows as ir
from evaldsl.messages import Message, msg, plural
from evaldsl.stats.features import Feature
from evaldsl.stats.weak_spots import weak_spots as find_weak_spots
from evaldsl.views.bound import BoundView, Drawing, Heading, ViewRows, table_of
from evaldsl.views.features import FeatureView, as_condition, find_scores, kind_queries, rows_of
from evaldsl.views.first_rows import is_regression
from evaldsl.views.listing import flags_one_class, wrong_rows

_HEADINGS: list[Heading] = [
    (msg("slice"), "code"),
    (msg("rows"), "number"),
    (msg("errors"), "number"),
    (msg("error rate"), "share"),
    # Translators: a heading, over the error rate of the rows outside a slice.
    (msg("in the rest"), "share"),
    (msg("excess errors"), "number"),
    ("p", "number"),
]


def weak_spots(rows: ViewRows) -> BoundView:
    model = rows.model
    find_scores(model)
    if is_regression(model):
        wrong: ir.RowExpr = abs(model.predicted_number() - model.true_number())
    else:
        wrong = wrong_rows(model)
    return _WeakSpots(queries=kind_queries(rows), targets=(wrong,), reads=(wrong,))


class _WeakSpots(FeatureView):
    def draw_from(
        self, at: Drawing, features: list[Feature], targets: Sequence[Any]
    ) -> list[Table]:
        (wrong,), regression, remarks = targets, is_regression(at.rows.model), []
        if regression and len(wrong):
            large = float(np.quantile(wrong, 0.9, method="inverted_cdf"))
            wrong = wrong > large
            remarks.append(
                msg(
                    "A row counts as an error if it is off by more than {distance}, "
                    "the 90th percentile.",
                    distance=format_number(large),
                )
            )
        spots, tried = (
            find_weak_spots(features, wrong.astype(bool)) if features and len(wrong) else ([], 0)
        )
        if spots:
            first = ", ".join([*rows_of(at), as_condition(spots[0].tests)])
            gate = f"require {_gated(at.rows, regression)}[{first}] <= …"  # code
            remarks += [
                plural(
                    tried,
                    "Each is significantly worse than the rest, "
                    "allowing for the {count:,} slice tried.",
                    "Each is significantly worse than the rest, "
                    "allowing for the {count:,} slices tried.",
                ),
                msg("To gate on one: {requirement}", requirement=gate),
            ]
        else:
            remarks.append(_why_none(features, tried))
        rows = [
            (
                as_condition(each.tests),
                each.rows,
                each.errors,
                Fraction(each.errors, each.rows),
                divide(each.rest_errors, each.rest_rows),
                round(each.excess, 1),
                float(f"{each.p_value:.2g}"),
            )
            for each in spots[: at.rows.option("limit")]
        ]
        return [table_of(at.name, _HEADINGS, rows, *remarks, more=len(spots) - len(rows))]


def _why_none(features: list[Feature], tried: int) -> Message:
    if not features:
        return msg("The file has no other columns to slice by.")
    if not tried:
        return msg("There are too few rows: a slice needs 30, and others to compare with.")
    return plural(
        tried,
        "None of the {count:,} slice of 30 rows or more is significantly worse than the rest.",
        "None of the {count:,} slices of 30 rows or more is significantly worse than the rest.",
    )


def _gated(rows: ViewRows, regression: bool) -> str:
    """The share or size of the errors, as spec text."""
    owner = f"{rows.model.name}." if rows.use.context.model else ""
    if regression:
        return f"{owner}MAE"
    if rows.model.task:
        return owner + rows.model.task.error_rate
    return owner + ("((FP + FN) / n)" if flags_one_class(rows.model) else "error_rate")
