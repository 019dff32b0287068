"""The rows themselves: `mistakes` and `rows(…)`."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from evaldsl.base.diagnostics import SpecError
from evaldsl.base.report import Table
from evaldsl.binding.models import Model
from evaldsl.binding.tasks import Task
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Pick, Query
from evaldsl.ir.sets import OUTCOMES, Described, Number
from evaldsl.messages import Message, msg
from evaldsl.metrics.declaration import Metric
from evaldsl.metrics.listings import Outcome
from evaldsl.metrics.ranking import Ranking
from evaldsl.metrics.set_counts import no_negatives
from evaldsl.views.bound import BoundView, Drawing, ViewRows
from evaldsl.views.first_rows import is_regression
from evaldsl.views.row_tables import PickedRows, columns_of, row_tables

if TYPE_CHECKING:
    from evaldsl.binding.tasks.sets import SetTask

_USUAL_LIMIT = 20


def mistakes(rows: ViewRows) -> BoundView:
    model, most = rows.model, rows.option("limit") or _USUAL_LIMIT
    if not is_regression(model):
        return _of_count(rows, rows.metric("errors"), most)
    size = abs(model.predicted_number() - model.true_number())
    query = _pick(rows, ir.holds(size, ">", 0), Pick(most, size))
    return _Listing(queries=(query,), rows=rows, order=msg("the largest error first"), derived={})


def rows(view: ViewRows) -> BoundView:
    count, most = view.option("count"), view.option("limit") or _USUAL_LIMIT
    if count is None:
        query = _pick(view, ir.ALWAYS, Pick(most))
        return _Listing(queries=(query,), rows=view, order=msg("in file order"), derived={})
    counted, metric = view._replace(use=count), count.metric
    if counted.option("point") is None or counted.option("threshold") is not None:
        return _of_count(counted, metric, most)
    _of_count(counted, metric, most, lowest_flagged=math.inf)  # raises what any threshold would
    ranking = counted.measure("AUC", "weight")
    return _AtPoint(measures=(ranking,), counted=counted, metric=metric, most=most)


@dataclass(frozen=True, kw_only=True)
class _Listing(BoundView):
    """Its one query picks the rows of every group."""

    rows: ViewRows
    order: Message
    derived: Mapping[str, ir.LabelExpr]  # columns that are worked out, by their names in a spec

    def of_other_models(self) -> dict[str, ir.LabelExpr]:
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
        listings = [
            PickedRows(
                at.name,
                at.evaluator.tallies.picks(view.queries[0], view.rows.key_of(at.group)),
                columns_of(view.rows.model, {**view.derived, **view.of_other_models()}),
                view.order,
            )
            for view, at in groups
        ]
        return [[table] for table in row_tables(groups[0][0].rows.model, listings)]


@dataclass(frozen=True, kw_only=True)
class _AtPoint(BoundView):
    """For `rows(FN(top = 500))`: each group's scores decide its threshold, and so its pick.

    Its one measure is there for the ranking that it is taken of.
    """

    counted: ViewRows
    metric: Metric
    most: int

    @classmethod
    def draw_all(cls, groups: Sequence[tuple[Self, Drawing]]) -> list[list[Table]]:
        listings = [(view.at_own_threshold(at), at) for view, at in groups]
        counter = groups[0][1].rows.binding.schema.counter
        counter.fetch(query for listing, _ in listings for query in listing.queries)
        return _Listing.draw_all(listings)

    def at_own_threshold(self, at: Drawing) -> _Listing:
        ranking = Ranking.of(at.evaluator.scope(self.measures[0], at.group))
        threshold = ranking.threshold_for(*self.counted.option("point"))
        lowest = threshold if isinstance(threshold, float) else math.inf
        return _of_count(self.counted, self.metric, self.most, lowest)


def outcome_of(rows: ViewRows, metric: Metric, lowest_flagged: float | None = None) -> Outcome:
    """How each row fares, for the class and at the threshold that the metric is about."""
    model = rows.model
    if model.task and not metric.one_class and rows.option("point") is None:
        return Outcome(model, None, model.task.right(), None)
    if model.sets and model.sets.are_entities:  # one row can be caught, missed and false at once
        raise model.sets.no_one_class()
    about = rows.positive if metric.one_class or flags_one_class(model) else None
    if lowest_flagged is not None:
        reached = ir.holds(model.score(rows.positive), ">=", lowest_flagged)
        predicted = model.flag(reached, rows.positive, about)
    elif (threshold := rows.option("threshold")) is not None:
        predicted = model.predicted_label(about, ir.Fixed(float(threshold)))
    else:
        predicted = model.predicted_label(about)
    if about is None:
        right = ir.SameLabel(model.true_label(), predicted, model.matching)
        return Outcome(model, predicted, right, None)
    flagged = model.is_label(predicted, about)
    return Outcome(model, predicted, _right_about(model, predicted, about), flagged)


def _of_count(
    rows: ViewRows, metric: Metric, most: int, lowest_flagged: float | None = None
) -> _Listing:
    model, arguments = rows.model, rows.binding.arguments
    if model.sets and lowest_flagged is None:
        return _of_sets(rows, model.sets, metric, most)
    outcome = outcome_of(rows, metric, lowest_flagged)
    if (predicted := outcome.predicted) is None:
        assert model.task
        return _of_task(rows, model.task, metric, most)
    assert metric.picks
    picked, doubt = metric.picks(outcome, *arguments), _doubt(model)
    others = (each for each in arguments if isinstance(each, Model))
    return _Listing(
        queries=(_pick(rows, picked, Pick(most, doubt)),),
        rows=rows,
        order=msg("in file order")
        if doubt is None
        else msg("the lowest score for the true class first"),
        derived={"prediction": predicted}
        | {f"{other.name}.prediction": other.predicted_label() for other in others},
    )


def _of_task(rows: ViewRows, task: Task, metric: Metric, most: int) -> _Listing:
    assert metric.picks
    picked = metric.picks(Outcome(rows.model, None, task.right(), None), *rows.binding.arguments)
    by, order = task.worst_first() or (None, msg("in file order"))
    query = _pick(rows, picked, Pick(most, by))
    return _Listing(queries=(query,), rows=rows, order=order, derived={})


def _of_sets(rows: ViewRows, task: "SetTask", metric: Metric, most: int) -> _Listing:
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
    return _Listing(
        queries=(_pick(rows, picked, Pick(most, task.wrong_items(at))),),
        rows=rows,
        order=msg("those with the most mistakes first"),
        derived={"FN": Described(overlap, "fn"), "FP": Described(overlap, "fp")},
    )


def _pick(rows: ViewRows, only: ir.Condition, pick: Pick) -> Query:
    """It counts lines, however many rows each stands for."""
    return rows.query(reducer=pick, only=only).replace(times=None)


def flags_one_class(model: Model) -> bool:
    """A threshold among several classes only tells one from the rest."""
    return not model.task and len(model.labels) > 2 and model.threshold is not None


def _right_about(model: Model, predicted: ir.LabelExpr, label: str) -> ir.Condition:
    truly, flagged = model.truly(label), model.is_label(predicted, label)
    return ir.any_of([ir.all_of([truly, flagged]), ir.all_of([ir.Not(truly), ir.Not(flagged)])])


def wrong_rows(model: Model) -> ir.Condition:
    if flags_one_class(model):
        positive = model.schema.classes.positive
        return ir.Not(_right_about(model, model.predicted_label(positive), positive))
    return ir.Not(model.right())


def _doubt(model: Model) -> ir.NumberExpr | None:
    """Highest where the model was most sure of something else."""
    with suppress(SpecError):
        scores = model.scores()
        keys = tuple(map(model.matching.key, scores))
        return -ir.NumberOf(model.true_label(), keys, tuple(scores.values()), model.matching)
    return None
