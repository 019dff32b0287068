"""The rows behind each kind of metric."""

import math
from collections.abc import Iterator

from evaldsl.base.report import Table
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.scope import Scope
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Pick, Query
from evaldsl.ir.terms import Measure, View
from evaldsl.messages import Message, Text, msg
from evaldsl.metrics import BUILT_IN, METRICS
from evaldsl.metrics.matrix import Confusion, Matrix
from evaldsl.metrics.regression import Residuals
from evaldsl.session.tracing import Lead
from evaldsl.views.dispatch import draw
from evaldsl.views.row_tables import PickedRows, row_tables

_MOST_COLUMNS = 100
# The counts whose rows make each metric worse. A count that is not here stands for itself.
_COUNTS = {
    **dict.fromkeys(("recall", "FNR", "NPV"), ("FN",)),
    **dict.fromkeys(("precision", "specificity", "FPR"), ("FP",)),
    **dict.fromkeys(("F1", "Fbeta"), ("FN", "FP")),
    "alert_rate": ("alerts",),
    "agreement": ("broke", "fixed"),
}
# Where one of these falls short, the rows that it lacks say more than those that it has.
_LACKING = {"TP": "FN", "TN": "FP", "correct": "errors"}
_OF_TWO_MODELS = ("broke", "fixed")


def rows_behind(evaluator: Evaluator, lead: Lead, most: int, is_limit: bool) -> Iterator[Table]:
    """`is_limit` says that a requirement is asking, and not a look."""
    measure, name = lead.measure, lead.measure.name
    takes = METRICS[name].takes
    if takes is Residuals:
        yield from _view(evaluator, lead, "mistakes", None, most)
    elif takes in (Confusion, Matrix) or name in (*_OF_TWO_MODELS, "agreement"):
        for count in _counts_behind(name, is_limit and lead.floor):
            kept = tuple(each for each in measure.arguments if each[0] not in ("beta", "weight"))
            cell = measure.replace(declared=BUILT_IN.metrics[count], arguments=kept)
            yield from _view(evaluator, lead, "rows", cell, most)
    else:
        yield _listed(evaluator.scope(measure, lead.group), lead, most)


def _counts_behind(name: str, falls_short: bool) -> tuple[str, ...]:
    if name in _LACKING:
        return (_LACKING[name] if falls_short else name,)
    if name in ("FN", "FP", "alerts", "confused", *_OF_TWO_MODELS):
        return (name,)
    return _COUNTS.get(name, ("errors",))


def _view(
    evaluator: Evaluator, lead: Lead, name: str, count: Measure | None, most: int
) -> list[Table]:
    measure = lead.measure
    arguments = (*([("count", count)] if count else []), ("limit", most))
    view = View(measure.span, BUILT_IN.views[name], arguments, None, measure.context, name)
    what = {"errors": "mistakes"}.get(count.name, f"rows({count.name})") if count else name
    return draw(evaluator, _title(what, lead), view, lead.group)


def _title(what: str, lead: Lead) -> Text:
    label, group = lead.measure.label, str(lead.group)
    if what in (label, f"rows({label})"):
        # Translators: as in "rows(FN) for camera = east".
        return msg("{rows} for {group}", rows=what, group=group) if lead.group.names else what
    if lead.group.names:
        return msg("{rows} behind {result} for {group}", rows=what, result=label, group=group)
    # Translators: as in "rows(FN) behind recall".
    return msg("{rows} behind {result}", rows=what, result=label)


def _picking(scope: Scope, lead: Lead) -> tuple[ir.Condition, ir.NumberExpr | None, Message]:
    """Which rows, what ranks them, and how to say that."""
    model, name, rows = scope.model, lead.measure.name, scope.condition
    if name == "n":
        return rows, None, msg("in file order")
    if name == "excluded":
        return (
            ir.all_of([model.table.excluded, scope.binding.slice]),
            None,
            msg("left out by `exclude`"),
        )
    if name in ("positives", "prevalence", "negatives"):
        truly = model.truly(scope.positive)
        if name == "negatives":
            return (
                ir.all_of([rows, ir.Not(truly)]),
                None,
                msg("truly not {label}", label=scope.positive),
            )
        return ir.all_of([rows, truly]), None, msg("truly {label}", label=scope.positive)
    if name == "share":
        holds = scope.binding.arguments[0]
        if lead.floor:
            return ir.all_of([rows, ir.Not(holds)]), None, msg("for which the condition is false")
        return ir.all_of([rows, holds]), None, msg("for which the condition is true")
    if name in ("sum", "mean", "quantile"):
        value = scope.binding.arguments[0]
        if lead.floor:
            return rows, -value, msg("lowest first")
        return rows, value, msg("highest first")
    if METRICS[name].one_class:
        order = msg("the lowest-scored positives and highest-scored negatives first")
        return rows, _misplacement(scope), order
    scores = model.scores()
    keys = tuple(map(model.matching.key, scores))
    of_truth = ir.NumberOf(model.true_label(), keys, tuple(scores.values()), model.matching)
    return rows, -of_truth, msg("the lowest score for the true class first")


def _misplacement(scope: Scope) -> ir.NumberExpr:
    """Scores need not be probabilities, so each is measured from midway between the classes."""
    score, truly = scope.model.score(scope.positive), scope.model.truly(scope.positive)
    sums, sizes = scope.sums(score, truly), scope.counts(truly)
    means = [float(sums[key] / size) for key, size in sizes.items() if size]
    middle = sum(means) / len(means) if means and all(map(math.isfinite, means)) else 0.0
    return (score - middle) * (1 - ir.Indicator(truly) * 2)


def _listed(scope: Scope, lead: Lead, most: int) -> Table:
    """With the file's own columns, since such a file need have no truth and no prediction."""
    picked, by, order = _picking(scope, lead)
    table, files = scope.binding.table, scope.model.files
    picks = table.counter[Query(picked, reducer=Pick(most, by))]
    columns: dict[Text, int] = {}
    for at in (at for file in files for at in file.positions[:_MOST_COLUMNS]):
        columns.setdefault(table.name_of(at), at)
    return row_tables(scope.model, [PickedRows(_title("rows", lead), picks, columns, order)])[0]
