"""A threshold on another scale than the scores flags every row or none, and so passes a limit."""

from collections.abc import Iterator

from evaldsl.base.diagnostics import Diagnostic, error
from evaldsl.binding.table import DataTable
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Query
from evaldsl.ir.spec import Choice, Settings


def doubt_scale(
    table: DataTable, score: ir.NumberExpr, threshold: float, stated_in: Settings | None
) -> None:
    if 2 <= threshold <= 100:
        fitting = ir.any_of([ir.holds(score, "<", 0), ir.holds(score, ">", 1)])
        cause, hint = "lies between 0 and 1, so no row is flagged", f"did you mean {threshold:g}%?"
    elif 0 < threshold < 1:
        fitting = ir.holds(score, "<=", 1)
        cause = "is above 1, so every row is flagged"
        hint = f"write it on the scale of the scores, such as {100 * threshold:g}"
    else:
        return
    if stated_in and isinstance(stated_in.value("threshold"), Choice):
        hint = "the validation scores are on another scale; save both alike"
    # The first rows nearly always clear the doubt, and then the scan need not look.
    if (table.counter.first_values([fitting]).numbers(ir.Indicator(fitting)) == 1).any():
        return
    query = Query(fitting)

    def verify() -> Iterator[Diagnostic]:
        if not table.counter.total(query):
            message = f"the threshold is {threshold:g}, but every score {cause}"
            at = stated_in.span("threshold") if stated_in else None
            yield error("out-of-range", message, hint, at)

    table.check((score, threshold), [query], verify)
