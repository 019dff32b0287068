"""The rows themselves: `mistakes` and `rows(…)`."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from evaldsl.base.diagnostics import SpecError
from evaldsl.base.report import Table
from evaldsl.binding.models import Model
from evaldsl.binding.tasks import Task
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Pick, Query
from evaldsl.ir.sets import OUTCOMES, Described, Number
from evaldsl.messages import Message, Text, msg
from evaldsl.metrics.declaration import Metric
from evaldsl.metrics.inputs import of_true_class
from evaldsl.metrics.listings import Outcome
from evaldsl.metrics.ranking import Ranking
from evaldsl.metrics.set_counts import no_negatives
from evaldsl.views.bound import BoundView, Drawing, ViewRows
from evaldsl.views.first_rows import is_regression
from evaldsl.views.listing_options import (
    asked_columns,
    count_at_threshold,
    prediction_at_threshold,
    refuse_threshold,
)
from evaldsl.views.outcomes import absolute_error, outcome_of
from evaldsl.views.row_tables import Column, PickedRows, columns_of, row_tables

if TYPE_CHECKING:
    from evaldsl.binding.tasks.sets import SetTask

USUAL_LIMIT = 20


def mistakes(rows: ViewRows) -> BoundView:
    model, most = rows.model, rows.option("limit") or USUAL_LIMIT
    if model.task and not model.sets:
        refuse_threshold(rows)
    if not is_regression(model):
        return _of_count(rows, rows, rows.metric("errors"), most)
    refuse_threshold(rows)
    size = absolute_error(model)
    query = pick_query(rows, ir.holds(size, ">", 0), Pick(most, size))
    return listing_of(rows, query, msg("the largest error first"))


def rows(view: ViewRows) -> BoundView:
    count, most = view.option("count"), view.option("limit") or USUAL_LIMIT
    if count is None:
        query = pick_query(view, ir.ALWAYS, Pick(most))
        derived = prediction_at_threshold(view)
        listing = listing_of(view, query, msg("in file order"), derived)
        return replace(listing, may_read=tuple(derived.values()))
    counted, metric = view._replace(use=count_at_threshold(view, count)), count.metric
    if counted.option("point") is None or counted.option("threshold") is not None:
        return _of_count(view, counted, metric, most)
    _of_count(view, counted, metric, most, math.inf)  # raises what any threshold would
    ranking = counted.measure("AUC", "weight")
    return _AtPoint(measures=(ranking,), view=view, counted=counted, metric=metric, most=most)


@dataclass(frozen=True, kw_only=True)
class Listing(BoundView):
    """Its one query picks the rows of every group."""

    rows: ViewRows
    order: Message
    derived: Mapping[Text, ir.LabelExpr]  # columns that are worked out, by their names in a spec
    asked: Mapping[str, Column] | None  # those of `with`

    def of_other_models(self) -> dict[Text, ir.LabelExpr]:
        """The columns of their files that pick the rows."""
        model = self.rows.model
        schema, read = model.schema, list(self.queries[0].where.find(ir.Column))
        found: dict[str, ir.LabelExpr] = {
            f"{schema.spec.models[key].name}.{schema.name_of(column.index)}": ir.AsLabel(column)
            for key, file in schema.inputs.of_model.items()
            for column in read
            if column.index in file.positions and file not in model.files
        }
        return {name: label for name, label in found.items() if name not in self.derived}

    @classmethod
    def draw_all(cls, groups: Sequence[tuple[Self, Drawing]]) -> list[list[Table]]:
        listings = [view.picked(at) for view, at in groups]
        return [[table] for table in row_tables(groups[0][0].rows.model, listings)]

    def picked(self, at: Drawing) -> PickedRows:
        picks = at.evaluator.tallies.picks(self.queries[0], self.rows.key_of(at.group))
        derived = {**self.derived, **self.of_other_models()}
        columns, kept = columns_of(self.rows.model, derived, self.asked)
        return PickedRows(at.name, picks, columns, self.order, kept)


def listing_of(
    view: ViewRows,
    query: Query,
    order: Message,
    derived: Mapping[Text, ir.LabelExpr] = {},
    rows: ViewRows | None = None,
) -> Listing:
    """`rows` are those of a count that has a slice or a model of its own."""
    return Listing(
        queries=(query,), rows=rows or view, order=order, derived=derived, asked=asked_columns(view)
    )


@dataclass(frozen=True, kw_only=True)
class _AtPoint(BoundView):
    """For `rows(FN(top = 500))`: each group's scores decide its threshold, and so its pick.

    Its one measure is there for the ranking that it is taken of.
    """

    view: ViewRows
    counted: ViewRows
    metric: Metric
    most: int

    @classmethod
    def draw_all(cls, groups: Sequence[tuple[Self, Drawing]]) -> list[list[Table]]:
        listings = [(view.at_own_threshold(at), at) for view, at in groups]
        counter = groups[0][1].rows.binding.schema.counter
        counter.fetch(query for listing, _ in listings for query in listing.queries)
        return Listing.draw_all(listings)

    def at_own_threshold(self, at: Drawing) -> Listing:
        ranking = Ranking.of(at.evaluator.scope(self.measures[0], at.group))
        threshold = ranking.threshold_for(*self.counted.option("point"))
        lowest = threshold if isinstance(threshold, float) else math.inf
        return _of_count(self.view, self.counted, self.metric, self.most, lowest)


def _of_count(
    view: ViewRows, rows: ViewRows, metric: Metric, most: int, lowest_flagged: float | None = None
) -> Listing:
    """`rows` are those of the count, which may have a slice and a model of its own."""
    model, arguments = rows.model, rows.binding.arguments
    if model.sets and lowest_flagged is None:
        return _of_sets(view, rows, model.sets, metric, most)
    outcome = outcome_of(rows, metric, lowest_flagged)
    if (predicted := outcome.predicted) is None:
        assert model.task
        return _of_task(view, rows, model.task, metric, most)
    assert metric.picks
    picked, doubt = metric.picks(outcome, *arguments), _doubt(model)
    others = (each for each in arguments if isinstance(each, Model))
    derived: dict[Text, ir.LabelExpr] = {"prediction": predicted}
    derived.update((f"{other.name}.prediction", other.predicted_label()) for other in others)
    order = (
        msg("in file order") if doubt is None else msg("the lowest score for the true class first")
    )
    return listing_of(view, pick_query(rows, picked, Pick(most, doubt)), order, derived, rows)


def _of_task(view: ViewRows, rows: ViewRows, task: Task, metric: Metric, most: int) -> Listing:
    assert metric.picks
    picked = metric.picks(Outcome(rows.model, None, task.right(), None), *rows.binding.arguments)
    by, order = task.worst_first() or (None, msg("in file order"))
    return listing_of(view, pick_query(rows, picked, Pick(most, by)), order, {}, rows)


def _of_sets(view: ViewRows, rows: ViewRows, task: "SetTask", metric: Metric, most: int) -> Listing:
    """With the items that each row misses, and those that it has too many."""
    assert metric.picks
    given = rows.option("threshold")
    at = None if given is None else ir.Fixed(float(given))
    overlap, cells = task.overlap(at), metric.confusion_cells
    picked: ir.Condition
    if "tn" in cells and task.are_entities:
        no_negatives()
    elif "tn" in cells:
        label = rows.positive
        picked = ir.Not(ir.any_of([task.truly(label), task.flagged(label, at)]))
    elif cells:
        numbers = (Number(overlap, each, rows.positive) for each in OUTCOMES if each in cells)
        picked = ir.any_of(ir.holds(number, ">", 0) for number in numbers)
    else:
        outcome = Outcome(rows.model, None, task.right(at), None)
        picked = metric.picks(outcome, *rows.binding.arguments)
    return listing_of(
        view,
        pick_query(rows, picked, Pick(most, task.wrong_items(at))),
        msg("those with the most mistakes first"),
        {"FN": Described(overlap, "fn"), "FP": Described(overlap, "fp")},
        rows,
    )


def pick_query(rows: ViewRows, only: ir.Condition, pick: Pick) -> Query:
    """It counts lines, however many rows each stands for."""
    return rows.query(reducer=pick, only=only).replace(times=None)


def _doubt(model: Model) -> ir.NumberExpr | None:
    """Highest where the model was most sure of something else."""
    with suppress(SpecError):
        return -of_true_class(model, model.scores())
    return None
