"""All classes"""

from collections.abc import Callable

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.values import Value, average, divide, present, provided, sqrt
from evaldsl.ir.rows import Condition, all_of
from evaldsl.messages import Message, msg
from evaldsl.metrics import nouns, reasons
from evaldsl.metrics.bounding import FROM_COUNTS
from evaldsl.metrics.declaration import metric
from evaldsl.metrics.inputs import Rows
from evaldsl.metrics.listings import Outcome
from evaldsl.metrics.matrix import ByClass, Confusion, Marks, Matrix
from evaldsl.metrics.parameters import Parameter
from evaldsl.metrics.rates import F1, precision, recall
from evaldsl.metrics.readings import Reading, count, proportion


@metric("share", "higher", confidence=FROM_COUNTS)
def accuracy(m: Marks) -> Reading:
    """Share of the rows whose prediction is the true class."""
    return proportion(m.correct, m.n, m.no_weight)


@metric("share", "lower", confidence=FROM_COUNTS)
def error_rate(m: Marks) -> Reading:
    """Share of the rows whose prediction is wrong."""
    return proportion(m.errors, m.n, m.no_weight)


@metric("share", "higher", confidence=FROM_COUNTS, averages="true")
def balanced_accuracy(m: Matrix) -> Value:
    """The mean recall of the true classes.

    Undefined below two true classes.
    """
    return _if_two_true_classes(m, macro_recall(m).value)


def _one_true_class(m: Matrix) -> Message:
    return msg("the rows{where} have only one true class", where=m.where)


def _if_two_true_classes(m: Matrix, value: Value) -> Value:
    return provided(sum(map(present, m.truly.values())) >= 2, value, _one_true_class(m))


def _by_chance(m: Matrix) -> Value:
    return sum(weight * m.predicted.get(label, 0) for label, weight in m.truly.items())


@metric("number", "higher", range=(-1, 1), confidence=FROM_COUNTS)
def MCC(m: Matrix) -> Value:
    """Matthews correlation between truth and prediction.

    Undefined where either has only one class.
    """
    truths, predictions = (
        sum(weight * (m.n - weight) for weight in totals.values())
        for totals in (m.truly, m.predicted)
    )
    reason = msg("the truth or the predictions{where} have only one class", where=m.where)
    return divide(m.correct * m.n - _by_chance(m), sqrt(truths * predictions), reason)


@metric("number", "higher", range=(-1, 1), confidence=FROM_COUNTS)
def kappa(m: Matrix) -> Value:
    """Cohen's kappa: agreement with the truth beyond chance.

    Undefined where the truth has only one class.
    """
    chance = _by_chance(m)
    beyond = divide(m.correct * m.n - chance, m.n * m.n - chance, _one_true_class(m))
    return _if_two_true_classes(m, beyond)


@metric("number", "higher", range=(-1, 1), confidence=FROM_COUNTS, reads="labels")
def quadratic_kappa(rows: Rows) -> Value:
    """Cohen's kappa for ordered classes: a mistake counts by the square of its distance.

    The distance is in steps of `classes`, which it needs. Undefined where the truth has only one
    class.
    """
    if "classes" not in rows.model.settings:
        cause = msg("`quadratic_kappa` needs to know the order of the classes")
        fix = msg("list them all, from lowest to highest: `classes = [1, 2, 3]`")
        raise SpecError(error("missing-setting", cause, fix))
    m, step = Matrix.of(rows), {label: at for at, label in enumerate(rows.model.labels)}
    observed = sum(size * (step[a] - step[b]) ** 2 for (a, b), size in m.cells.items())
    by_chance = sum(
        truly * predicted * (step[a] - step[b]) ** 2
        for a, truly in m.truly.items()
        for b, predicted in m.predicted.items()
    )
    beyond = divide(by_chance - observed * m.n, by_chance, _one_true_class(m))
    return _if_two_true_classes(m, beyond)


def _over_classes(
    m: ByClass, rate: Callable[[Confusion], Reading], weight: Callable[[Confusion], Value]
) -> Value:
    return average(((rate(c).value, weight(c) * alike) for c, alike in m.each_class()), m.no_weight)


@metric("share", "higher", confidence=FROM_COUNTS, averages="occurring")
def macro_precision(m: ByClass) -> Value:
    """The mean precision of the classes that occur as truth or prediction.

    Undefined if one of them is never predicted.
    """
    return _over_classes(m, precision, lambda c: present(c.positives + c.fp))


@metric("share", "higher", confidence=FROM_COUNTS, averages="true")
def macro_recall(m: ByClass) -> Value:
    """The mean recall of the true classes."""
    return _over_classes(m, recall, lambda c: present(c.positives))


@metric("share", "higher", confidence=FROM_COUNTS, averages="occurring")
def macro_F1(m: ByClass) -> Value:
    """The mean F1 of the classes that occur as truth or prediction."""
    return _over_classes(m, F1, lambda c: present(c.positives + c.fp))


@metric("share", "higher", confidence=FROM_COUNTS)
def weighted_precision(m: ByClass) -> Value:
    """Each class's precision, weighted by its true rows.

    Undefined if a true class is never predicted.
    """
    return _over_classes(m, precision, lambda c: c.positives)


@metric("share", "higher", confidence=FROM_COUNTS)
def weighted_recall(m: ByClass) -> Value:
    """Each class's recall, weighted by its true rows. With one class a row it is accuracy."""
    return _over_classes(m, recall, lambda c: c.positives)


@metric("share", "higher", confidence=FROM_COUNTS)
def weighted_F1(m: ByClass) -> Value:
    """Each class's F1, weighted by its true rows."""
    return _over_classes(m, F1, lambda c: c.positives)


def _mixed_up(row: Outcome, truth: str, prediction: str) -> Condition:
    predicted = row.predicted or row.model.predicted_label()
    return all_of([row.model.truly(truth), row.model.is_label(predicted, prediction)])


@metric(
    "count",
    "lower",
    parameters=(Parameter("truth", "class", '"丙"'), Parameter("prediction", "class", '"乙"')),
    confidence=FROM_COUNTS,
    counts=nouns.MIX_UP,
    picks=_mixed_up,
)
def confused(m: Matrix, truth: str, prediction: str) -> Reading:
    """Rows of the first class that were predicted as the second.

    A limit on it is undefined where no row is of the first class.
    """
    untested = reasons.none_truly(m.where, truth)
    return count(m.cells.get((truth, prediction), 0), m.truly.get(truth, 0), untested)
