"""The views `confusion` and `top_confusions`."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import product

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.formatting import Style
from evaldsl.base.labels import natural_order
from evaldsl.base.report import Table
from evaldsl.base.values import Value, divide
from evaldsl.ir.queries import Query
from evaldsl.ir.rows import Fixed
from evaldsl.messages import msg
from evaldsl.metrics.inputs import Key
from evaldsl.metrics.matrix import Matrix
from evaldsl.views.bound import BoundView, Drawing, Heading, ViewRows, table_of

_MOST_CLASSES = 2_000
_USUAL_LIMIT = 20


@dataclass(frozen=True, kw_only=True)
class _OfMatrix(BoundView):
    flagged: str | None  # set where only this class is told from the rest

    def matrix(self, at: Drawing) -> tuple[Matrix, list[str]]:
        binding, counted = at.rows.binding, at.cells(self.queries[0])
        if self.flagged is None:
            matrix = Matrix(counted, binding.where)
            return matrix, binding.schema.classes.ordered(matrix.predicted)
        yes, no = self.flagged, binding.schema.classes.other_than(self.flagged)
        cells: dict[Key, Value] = dict.fromkeys(product((yes, no), repeat=2), 0)
        for labels, weight in counted.items():
            cells[tuple(yes if label == yes else no for label in labels)] += weight
        return Matrix(cells, binding.where), [yes, no]


class _Confusion(_OfMatrix):
    def draw(self, at: Drawing) -> list[Table]:
        matrix, labels = self.matrix(at)
        if len(labels) > _MOST_CLASSES:
            cause = msg(
                "a matrix of {classes:,} classes is too large to show; the most is {most:,}",
                classes=len(labels),
                most=_MOST_CLASSES,
            )
            raise SpecError(error("limit", cause, msg("use `top_confusions`")))
        rows = tuple(
            (truth, *[matrix.cells.get((truth, label), 0) for label in labels]) for truth in labels
        )
        styles: list[Style] = ["number"] * len(labels)
        table = Table(at.name, (msg("truth"), *labels), rows, ("text", *styles), "matrix")
        classes, positive = at.rows.binding.schema.classes, self.flagged
        with suppress(SpecError):
            if positive is None and len(labels) == 2 and classes.has_positive:
                positive = classes.positive
        return [table._replace(positive=positive)]


class _TopConfusions(_OfMatrix):
    def draw(self, at: Drawing) -> list[Table]:
        matrix, _ = self.matrix(at)
        wrong = [
            (truth, label, rows)
            for (truth, label), rows in matrix.cells.items()
            if truth != label and rows
        ]
        wrong.sort(key=lambda each: (-each[2], natural_order(each[0]), natural_order(each[1])))
        listed = wrong[: at.rows.option("limit") or _USUAL_LIMIT]
        headings: list[Heading] = [
            (msg("truth"), "text"),
            (msg("prediction"), "text"),
            (msg("rows"), "number"),
            # Translators: a heading, over the share of the true class's rows.
            (msg("of the true class"), "share"),
        ]
        rows = [(*each, divide(each[2], matrix.truly[each[0]])) for each in listed]
        remarks = [] if wrong else [msg("No row is wrong.")]
        return [table_of(at.name, headings, rows, *remarks, more=len(wrong) - len(listed))]


def _outcomes(rows: ViewRows) -> tuple[Query, str | None]:
    model, threshold = rows.model, rows.option("threshold")
    at = None if threshold is None else Fixed(float(threshold))
    truth, use = model.true_label(), rows.use
    if use.positive or (use.context.classes and use.declared.one_class):
        return rows.counts(truth, model.predicted_label(rows.positive, at)), rows.positive
    try:
        return rows.counts(truth, model.predicted_label(None, at)), None
    except SpecError as problem:
        if problem.diagnostics[0].code != "type":
            raise
    # A threshold among several classes only tells one from the rest.
    return rows.counts(truth, model.predicted_label(rows.positive, at)), rows.positive


def confusion(rows: ViewRows) -> BoundView:
    query, flagged = _outcomes(rows)
    return _Confusion(queries=(query,), flagged=flagged, needs_class=False)


def top_confusions(rows: ViewRows) -> BoundView:
    query, flagged = _outcomes(rows)
    return _TopConfusions(queries=(query,), flagged=flagged)
