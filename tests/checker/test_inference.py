from fractions import Fraction
from math import inf

import pytest

from evaldsl.checker.inference import infer
from evaldsl.checker.statements import check
from evaldsl.syntax.document import load_text


@pytest.mark.parametrize(
    ("code", "values", "degree", "style", "unit_from"),
    [
        ("5%", (Fraction(1, 20), Fraction(1, 20)), 0, "share", ""),
        ("10 * FN + FP", (0, inf), 1, "number", ""),
        ("FN + 1", (1, inf), None, "number", ""),
        ("-FN", (-inf, 0), 1, "number", ""),
        ("FN / positives", (0, 1), 0, "number", ""),
        ("(10 * FN + FP) / n", (0, 10), 0, "number", ""),
        ("FP / positives", (0, inf), 0, "number", ""),
        ("excluded / n", (0, inf), 0, "number", ""),
        ("sqrt(FN)", (0, inf), 0.5, "number", ""),
        ("recall - FPR", (-1, 1), 0, "share", ""),
        ("100 * recall", (0, 100), 0, "number", ""),
        ("gap(recall for each x)", (0, 1), 0, "share", ""),
        ("ratio(MAE for each x)", (0, 1), 0, "share", ""),
        ("max(MAE for each x) + 1", (1, inf), 0, "number", "MAE"),
        ("abs(MAE - RMSE)", (0, inf), 0, "number", "MAE RMSE"),
        ("MAE / RMSE", (0, inf), 0, "number", ""),
        ("MAE + recall", (0, inf), 0, "number", ""),
    ],
)
def test_what_is_inferred(code, values, degree, style, unit_from):
    known = infer(check(load_text(f"show {code}")).shows[0].items[0][1])
    assert (known.range, known.degree, known.style) == (values, degree, style)
    assert {each.name for each in known.unit_from} == set(unit_from.split())
