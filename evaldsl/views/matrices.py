"""The views `confusion` and `top_confusions`."""

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.formatting import Style
from evaldsl.base.labels import natural_order
from evaldsl.base.report import Table
from evaldsl.base.values import divide
from evaldsl.evaluate.scope import Scope
from evaldsl.metrics.matrix import Confusion, Matrix
from evaldsl.views.inputs import ViewInput

_MOST_CLASSES = 2_000
_USUAL_LIMIT = 20


def _matrix(rows: Scope) -> tuple[Matrix, list[str]]:
    classes = rows.binding.table.classes
    try:
        matrix = Matrix.of(rows)
    except SpecError as problem:
        if problem.diagnostics[0].code != "type":
            raise
        # A threshold among several classes only tells one from the rest.
        c = Confusion.of(rows)
        yes, no = c.positive, classes.other_than(c.positive)
        cells = {(yes, yes): c.tp, (yes, no): c.fn, (no, yes): c.fp, (no, no): c.tn}
        return Matrix(cells, rows.where), [yes, no]
    return matrix, classes.ordered(matrix.predicted)


def confusion(look: ViewInput) -> list[Table]:
    matrix, labels = _matrix(look.rows)
    if len(labels) > _MOST_CLASSES:
        message = (
            f"a matrix of {len(labels):,} classes is too large to show; "
            f"the most is {_MOST_CLASSES:,}"
        )
        raise SpecError(error("limit", message, "use `top_confusions`"))
    rows = tuple(
        (truth, *[matrix.cells.get((truth, label), 0) for label in labels]) for truth in labels
    )
    styles: list[Style] = ["number"] * len(labels)
    return [Table(look.name, ("truth", *labels), rows, ("text", *styles), "matrix")]


def top_confusions(look: ViewInput) -> list[Table]:
    matrix, _ = _matrix(look.rows)
    wrong = [
        (truth, label, rows)
        for (truth, label), rows in matrix.cells.items()
        if truth != label and rows
    ]
    wrong.sort(key=lambda each: (-each[2], natural_order(each[0]), natural_order(each[1])))
    listed = wrong[: look.rows.option("limit") or _USUAL_LIMIT]
    return [
        look.table(
            {"truth": "text", "prediction": "text", "rows": "number", "of the true class": "share"},
            [(*each, divide(each[2], matrix.truly[each[0]])) for each in listed],
            *([] if wrong else ["No row is wrong."]),
            more=len(wrong) - len(listed),
        )
    ]
