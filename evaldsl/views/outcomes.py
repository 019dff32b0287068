"""How each row fares under a model: right or wrong, and by how much."""

from evaldsl.binding.models import Model
from evaldsl.ir import rows as ir
from evaldsl.metrics.declaration import Metric
from evaldsl.metrics.listings import Outcome
from evaldsl.views.bound import ViewRows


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


def absolute_error(model: Model) -> ir.NumberExpr:
    return abs(model.predicted_number() - model.true_number())
