"""What must hold of a model's predictions and scores, where a metric reads them."""

from collections.abc import Collection, Iterator, Sequence

from evaldsl.base.diagnostics import Diagnostic, error, quoted
from evaldsl.binding import cell_guards, class_checks
from evaldsl.binding.checks import Check, Checks, Guard
from evaldsl.binding.column_model import ColumnModel
from evaldsl.binding.models import Model
from evaldsl.binding.relabelling import class_cell, of_blanks
from evaldsl.binding.schema import Schema
from evaldsl.binding.score_columns import misses_one
from evaldsl.data.roles import is_confidence
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Largest, Query
from evaldsl.ir.spec import Choice, Settings
from evaldsl.messages import msg

_ROUNDING = 0.005  # two copies of one score may be saved with different digits


def of_prediction(schema: Schema, cell: ir.AsLabel | ir.AsNumber) -> Checks:
    yield cell_guards.present(schema, cell, "prediction")
    if isinstance(cell, ir.AsNumber):
        yield cell_guards.finite(cell, "prediction")
        return
    column = schema.described(ir.column_of(cell))

    def verify() -> Iterator[Diagnostic]:
        predicted = schema.rows_by_value(cell)
        # The name for blanks is meant to be no class.
        predicted.pop(of_blanks(cell) or "", None)
        return class_checks.of_predictions(schema.classes, predicted, column)

    yield Check([schema.values_query(cell)], verify)


def of_score(model: ColumnModel, score: ir.AsNumber) -> Checks:
    """For a model's only score."""
    schema, column = model.schema, ir.column_of(score)
    yield cell_guards.present(schema, score, "score")
    is_guessed = "score" not in model.settings or is_confidence(schema.name_of(column))
    if is_guessed and model.scored and column == model.column("score"):
        yield from _is_no_confidence(model, score, model.scored)


def of_class_scores(model: ColumnModel) -> Checks:
    """They stand or fall together, so reading one of them vouches for all."""
    schema, scores = model.schema, list((model.class_scores() or {}).values())
    if is_one_cell := scores[0].has(ir.ListedScores):
        del scores[1:]
    # The highest is lacking wherever any is, which spares a thousand classes their own guards.
    lacking = schema.query(ir.IsMissing(ir.calculate("max", *scores)))

    def verify() -> Iterator[Guard]:
        if schema.counter.total(lacking):
            yield from cell_guards.all_readable(schema, scores)
            for score in scores:
                cell = score if is_one_cell else ir.AsNumber(ir.Column(ir.column_of(score)))
                yield cell_guards.present(schema, cell, "score")

    yield Check([lacking], verify)


def of_one_class_score(model: ColumnModel) -> Checks:
    """Where one of them serves as the score, a column called `score` must not tell otherwise."""
    schema, each = model.schema, model.class_scores() or {}
    by_name = not any(key in model.settings for key in ("score", "scores"))
    if by_name and len(model.labels) == 2 and schema.classes.has_positive:
        of_positive = each[schema.classes.positive]
        yield from (_is_one_score(schema, at, of_positive) for at in model.file.named_like("score"))


def _is_one_score(schema: Schema, named: int, of_class: ir.AsNumber) -> Guard:
    one, other = (quoted(schema.name_of(at)) for at in (named, ir.column_of(of_class)))
    return Guard(
        ir.holds(abs(ir.AsNumber(ir.Column(named)) - of_class), ">", _ROUNDING),
        named,
        "ambiguous-column",
        lambda at: msg(
            "{one} and {other} could each be the score, and they differ {rows}",
            one=one,
            other=other,
            rows=at.rows,
        ),
        msg("add `score = {one}` or `score = {other}`", one=one, other=other),
    )


def _is_no_confidence(model: ColumnModel, score: ir.AsNumber, scored: str) -> Checks:
    """A score of the positive class is lower on cleared rows than on flagged ones."""
    schema, counter = model.schema, model.schema.counter
    predictions = (
        [model.column("prediction")]
        if "prediction" in model.settings
        else model.file.named_like("prediction")
    )
    if len(predictions) != 1 or predictions[0] is None or not model.finds_by_name:
        return
    flagged = model.is_label(class_cell(predictions[0], model.settings, "prediction"), scored)
    least = 1 / max(len(model.labels), 2)
    others = schema.query(ir.any_of([ir.holds(score, "<", least), ir.holds(score, ">", 1)]))

    def verify() -> Iterator[Diagnostic]:
        if counter.total(others):
            return
        ends = [
            schema.query(ir.Not(flagged), (), Largest(score)),
            schema.query(flagged, (), Largest(-score)),
        ]
        counter.fetch(ends)
        cleared, negated = (counter[end].as_dict().get(()) for end in ends)
        if cleared is not None and negated is not None and cleared > -negated:
            cause = msg(
                "{column} is high whichever class is predicted, so it looks like "
                "the confidence in the predicted class and not a score for {label}",
                column=schema.described(ir.column_of(score)),
                label=quoted(scored),
            )
            fix = msg(
                "save the probability of {label} for every row, and name that column as `score`",
                label=quoted(scored),
            )
            yield error("ambiguous-column", cause, fix)

    yield Check([others], verify)


def of_probability(schema: Schema, numbers: Sequence[ir.AsNumber]) -> Guard:
    """For the numbers of one column, which has several if it holds lists."""
    number = numbers[0]
    ends = (ir.calculate(end, *numbers) if numbers[1:] else number for end in ("min", "max"))
    least, most = ends
    return Guard(
        ir.any_of([ir.holds(least, "<", 0), ir.holds(most, ">", 1)]),
        ir.column_of(number),
        "not-probability",
        lambda at: msg(
            "{column} holds {cell} {rows}, which is no probability",
            column=schema.described(ir.column_of(number)),
            cell=at.cell,
            rows=at.rows,
        ),
        msg(
            "calibration needs scores from 0 to 1, and AUC takes any; if these are logits, "
            'write `scores = softmax("COLUMN")` or `score = sigmoid("COLUMN")`'
        ),
    )


def of_distribution(probabilities: Collection[ir.NumberExpr]) -> Guard:
    return Guard(
        misses_one(probabilities),
        None,
        "not-probability",
        lambda at: msg("the probabilities of the classes do not add up to 1 {rows}", rows=at.rows),
        msg("if a class with a score column is never true, list it in `classes`"),
    )


def of_threshold(model: Model, score: ir.NumberExpr, threshold: float) -> Checks:
    """One on another scale than the scores flags every row or none, and so passes a limit."""
    if 2 <= threshold <= 100:
        fitting = ir.any_of([ir.holds(score, "<", 0), ir.holds(score, ">", 1)])
        cause = msg(
            "the threshold is {threshold:g}, but every score lies between 0 and 1, "
            "so no row is flagged",
            threshold=threshold,
        )
        fix = msg("did you mean {threshold:g}%?", threshold=threshold)
    elif 0 < threshold < 1:
        fitting = ir.holds(score, "<=", 1)
        cause = msg(
            "the threshold is {threshold:g}, but every score is above 1, so every row is flagged",
            threshold=threshold,
        )
        fix = msg("write it on the scale of the scores, such as {scaled:g}", scaled=100 * threshold)
    else:
        return
    stated = model.settings if model.threshold == ir.Fixed(threshold) else Settings()
    if isinstance(stated.value("threshold"), Choice):
        fix = msg("the validation scores are on another scale; save both alike")
    counter, query = model.schema.counter, Query(fitting)

    def verify() -> Iterator[Diagnostic]:
        if not counter.total(query):
            yield error("out-of-range", cause, fix, stated.span("threshold"))

    if not counter.is_among_first(fitting):
        yield Check([query], verify)
