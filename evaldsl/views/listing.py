"""The rows themselves: `mistakes` and `rows(…)`."""

from collections.abc import Mapping
from contextlib import suppress
from os.path import basename

from evaldsl.base.diagnostics import SpecError, counted
from evaldsl.base.formatting import Style
from evaldsl.base.report import Table
from evaldsl.binding.columns import column_key
from evaldsl.binding.models import Model
from evaldsl.counting.picks import Picks
from evaldsl.evaluate.scope import Scope
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Pick, Query
from evaldsl.metrics.paired import is_right
from evaldsl.metrics.ranking import Ranking
from evaldsl.views.inputs import ViewInput, is_regression

_USUAL_LIMIT = 20
_MOST_COLUMNS = 100


def mistakes(look: ViewInput) -> list[Table]:
    model = look.rows.model
    if is_regression(model):
        size = abs(model.predicted_number() - model.true_number())
        return _listed(look, look.rows, ir.holds(size, ">", 0), size, "the largest error first", {})
    return _of_count(look, look.rows, "errors")


def rows(look: ViewInput) -> list[Table]:
    measure = look.rows.option("count")
    return _of_count(look, look.evaluator.scope(measure, look.group), measure.name)


def flags_one_class(model: Model) -> bool:
    """A threshold among several classes only tells one from the rest."""
    return len(model.labels) > 2 and model.threshold is not None


def _right_about(model: Model, predicted: ir.LabelExpr, label: str) -> ir.Condition:
    truly, flagged = model.truly(label), model.is_label(predicted, label)
    return ir.any_of([ir.all_of([truly, flagged]), ir.all_of([ir.Not(truly), ir.Not(flagged)])])


def wrong_rows(model: Model) -> ir.Condition:
    if flags_one_class(model):
        positive = model.table.classes.positive
        return ir.Not(_right_about(model, model.predicted_label(positive), positive))
    return ir.Not(is_right(model))


def _of_count(look: ViewInput, scope: Scope, name: str) -> list[Table]:
    model, arguments = scope.model, scope.binding.arguments
    of_one_class = name in ("TP", "FP", "FN", "TN", "alerts")
    narrow = of_one_class or flags_one_class(model)
    predicted = _prediction(scope, scope.positive if narrow else None)
    derived = {"prediction": predicted}
    right: ir.Condition = ir.SameLabel(model.true_label(), predicted, model.matching)
    if narrow:
        flagged = model.is_label(predicted, scope.positive)
        right = _right_about(model, predicted, scope.positive)
    if name == "alerts":
        picked = flagged
    elif of_one_class:
        picked = ir.all_of(
            [
                right if name[0] == "T" else ir.Not(right),
                flagged if name[1] == "P" else ir.Not(flagged),
            ]
        )
    elif name == "confused":
        picked = ir.all_of([model.truly(arguments[0]), model.is_label(predicted, arguments[1])])
    elif name in ("broke", "fixed"):
        other = is_right(arguments[0])
        picked = ir.all_of([other, ir.Not(right)] if name == "broke" else [ir.Not(other), right])
        derived[f"{arguments[0].name}.prediction"] = arguments[0].predicted_label()
    else:
        picked = right if name == "correct" else ir.Not(right)
    doubt = _doubt(model)
    order = "in file order" if doubt is None else "the lowest score for the true class first"
    return _listed(look, scope, picked, doubt, order, derived)


def _prediction(scope: Scope, about: str | None) -> ir.LabelExpr:
    point = scope.option("point")
    if point is None:
        return scope.model.predicted_label(about)
    if point[0] == "threshold":
        return scope.model.predicted_label(about, ir.Fixed(float(point[1])))
    threshold = Ranking.of(scope).threshold_for(*point)
    if not isinstance(threshold, float):
        threshold = float("inf")
    reached = ir.holds(scope.model.score(scope.positive), ">=", threshold)
    return scope.model.flag(reached, scope.positive, about)


def _doubt(model: Model) -> ir.NumberExpr | None:
    """Highest where the model was most sure of something else."""
    with suppress(SpecError):
        scores = model.unguarded(model.scores)
        keys = tuple(map(model.matching.key, scores))
        return -ir.NumberOf(model.true_label(), keys, tuple(scores.values()), model.matching)
    return None


def _listed(
    look: ViewInput,
    scope: Scope,
    picked: ir.Condition,
    by: ir.NumberExpr | None,
    order: str,
    derived: dict[str, ir.LabelExpr],
) -> list[Table]:
    most = look.rows.option("limit") or _USUAL_LIMIT
    picks = scope.tallies.answer(
        Query(ir.all_of([scope.condition, picked]), reducer=Pick(most, by))
    )
    if picks is None:
        return []
    return [rows_table(look.name, scope.model, picks, _columns(scope.model, derived), order)]


def rows_table(
    name: str, model: Model, picks: Picks, columns: Mapping[str, int | ir.LabelExpr], order: str
) -> Table:
    table, file = model.table, model.files[0]
    shown = dict(list(columns.items())[:_MOST_COLUMNS])
    places = table.counter.locate(picks.places, file.first)
    cells = table.counter.cells(picks.places, list(shown.values()))
    in_parts = any(basename(place.file) != basename(file.name) for place in places)
    heads: dict[str, Style] = {"file": "text", "line": "line"} if in_parts else {"line": "line"}
    listed = tuple(
        (*([place.file] if in_parts else []), place.line, *row)
        for place, row in zip(places, cells, strict=True)
    )
    size = counted(picks.total, "line" if table.times else "row")
    remarks = [f"{size} of {file.name}, {order}." if picks.total else "There is no such row."]
    if len(columns) > len(shown):
        remarks.append(f"Only the first {len(shown)} of {len(columns):,} columns are listed.")
    texts: list[Style] = ["text"] * len(shown)
    return Table(
        name,
        (*heads, *(f"{each} (column)" if each in heads else each for each in shown)),
        listed,
        (*heads.values(), *texts),
        remarks=tuple(remarks),
        more=picks.total - len(listed),
    )


def _columns(model: Model, derived: dict[str, ir.LabelExpr]) -> dict[str, int | ir.LabelExpr]:
    """Ids first, then truth and outputs, then the rest. A shared column comes once."""
    table = model.table
    ids: tuple[int, ...] = ()
    with suppress(SpecError):
        ids = model.files[0].ids(model.settings)
    columns: dict[str, int | ir.LabelExpr] = {}

    def add(name: str, column: int | ir.LabelExpr, role: str | None = None) -> None:
        is_taken = column_key(name) in map(column_key, columns)
        if column not in columns.values() and (role or not is_taken):
            columns[f"{name} ({role})" if is_taken else name] = column

    for column in ids:
        add(table.name_of(column), column)
    add(table.name_of(table.truth_column), table.truth_column, "truth")
    for name, label in derived.items():
        if isinstance(label, ir.AsLabel) and isinstance(label.column, ir.Column):
            add(
                table.name_of(label.column.index) if name == "prediction" else name,
                label.column.index,
                "prediction",
            )
        else:
            add(name, label, "by the spec")
    for column in sorted(model.output_columns()):
        add(table.name_of(column), column)
    for column in (at for file in model.files for at in file.positions[: _MOST_COLUMNS + 1]):
        add(table.name_of(column), column)
    return columns
