"""The view `weak_spots`: slices in which the model does significantly worse."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.formatting import format_number
from evaldsl.base.report import Table
from evaldsl.base.values import divide
from evaldsl.ir import rows as ir
from evaldsl.ir.terms import Measure
from evaldsl.messages import Message, joined, msg, plural
from evaldsl.stats.features import Feature, take
from evaldsl.stats.slices import fewest_rows
from evaldsl.stats.weak_spots import weak_spots as find_weak_spots
from evaldsl.syntax.spellings import Usual
from evaldsl.views.bound import BoundView, Drawing, Heading, ViewRows, table_of
from evaldsl.views.feature_columns import answers_of, find_scores, kind_queries
from evaldsl.views.features import (
    FeatureView,
    answers_among,
    as_condition,
    left_out_remarks,
    rows_of,
    without_restating,
)
from evaldsl.views.first_rows import is_regression
from evaldsl.views.outcomes import flags_one_class
from evaldsl.views.trouble import any_error, as_wrong, of_mean, trouble_of, worse_than_mean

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
    measure: Measure | None = rows.option("metric")
    if measure:
        # The metric's own slice and model are the view's: `weak_spots(baseline.FNR[night])`.
        own = rows._replace(use=measure)
        too_low = measure.metric.better == "higher"
        found = trouble_of(own, too_low) if measure.metric.blames_rows else of_mean(own)
        if found is None:
            cause = msg("no single rows count against `{metric}`", metric=measure.label)
            hint = msg("name a count or a proportion, as in {code}", code="weak_spots(FNR)")
            raise SpecError(error("type", cause, hint, measure.span))
        trouble = found._replace(among=ir.all_of([own.binding.slice, found.among]))
    else:
        own, trouble = rows, any_error(rows.model)
    find_scores(own.model)
    answers = answers_of(own.model)
    return _WeakSpots(
        queries=kind_queries(rows),
        targets=(trouble.among, trouble.wrong, *answers),
        reads=() if measure else (trouble.wrong,),
        measures=(measure,) if measure else (),
    )


class _WeakSpots(FeatureView):
    def draw_from(
        self, at: Drawing, features: list[Feature], targets: Sequence[Any]
    ) -> list[Table]:
        among, values, *answers = targets
        measure: Measure | None = at.rows.option("metric")
        wrong, definition = _errors(values[among], measure)
        left_out: list[str] = []
        if at.rows.option("among") is None:
            told = answers_among(features, answers)
            features, left_out = without_restating(features, told, among, wrong)
        if not among.all():
            features = [take(each, np.flatnonzero(among)) for each in features]
        remarks = [*left_out_remarks(left_out), *filter(None, [definition])]
        spots, tried = find_weak_spots(features, wrong) if features and len(wrong) else ([], 0)
        if spots:
            first = joined([*rows_of(at), as_condition(spots[0].tests)], ", ")
            sign = ">=" if measure and measure.metric.better == "higher" else "<="
            gate = joined([Usual(f"require {_gated(at.rows)}["), first, f"] {sign} …"], "")  # code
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
            remarks.append(_why_none(features, tried, fewest_rows(len(wrong))))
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


def _errors(
    values: NDArray[Any], measure: Measure | None
) -> tuple[NDArray[np.bool_], Message | None]:
    """Which rows are errors, and a remark that says so where it is not plain."""
    if measure and not measure.metric.blames_rows:
        wrong, mean = worse_than_mean(values, measure.metric)
        return wrong, msg(
            "A row counts as an error if its own `{metric}` is worse than {mean}, their mean.",
            metric=measure.label,
            mean=format_number(mean, measure.metric.style),
        )
    wrong, large = as_wrong(values)
    if large is not None and 10 * wrong.sum() > len(wrong):
        return wrong, msg(
            "A row counts as an error if it is off by more than {distance}.",
            distance=format_number(large),
        )
    if large is not None:
        return wrong, msg(
            "A row counts as an error if it is off by more than {distance}, the 90th percentile.",
            distance=format_number(large),
        )
    if not measure:
        return wrong, None
    return wrong, plural(
        len(wrong),
        "`{metric}` is about {count:,} row. Errors are those that count against it: "
        "{errors:,} in all.",
        "`{metric}` is about {count:,} rows. Errors are those that count against it: "
        "{errors:,} in all.",
        metric=measure.label,
        errors=int(wrong.sum()),
    )


def _why_none(features: list[Feature], tried: int, fewest: int) -> Message:
    if not features:
        return msg("The file has no other columns to slice by.")
    if not tried:
        return msg(
            "There are too few rows: a slice needs {fewest}, and others to compare with.",
            fewest=fewest,
        )
    return plural(
        tried,
        "None of the {count:,} slice of {fewest} rows or more "
        "is significantly worse than the rest.",
        "None of the {count:,} slices of {fewest} rows or more "
        "is significantly worse than the rest.",
        fewest=fewest,
    )


def _gated(rows: ViewRows) -> str:
    """The share or size of the errors, as spec text."""
    if measure := rows.option("metric"):
        # Its label ends with the view's own slices, which the gate spells out anyway.
        inner = [row for row in measure.context.rows if row not in rows.use.context.rows]
        every = ", ".join(row.span.words for row in measure.context.rows)
        name: str = measure.label.removesuffix(f"[{every}]")
        return name + "".join(f"[{row.span.words}]" for row in inner)
    owner = f"{rows.model.name}." if rows.use.context.model else ""
    if is_regression(rows.model):
        return f"{owner}MAE"
    if rows.model.task:
        return owner + rows.model.task.error_rate
    return owner + ("((FP + FN) / n)" if flags_one_class(rows.model) else "error_rate")
