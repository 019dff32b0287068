"""Which rows a metric is about, and cautions on the ones that a requirement leaves out."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from evaldsl.base.diagnostics import Diagnostic, Span, SpecError, caution, quoted
from evaldsl.binding.bound_metrics import BoundMetric
from evaldsl.binding.checks import Check, Checks
from evaldsl.binding.columns import as_written
from evaldsl.binding.schema import Schema
from evaldsl.ir import rows as ir
from evaldsl.ir.terms import Measure
from evaldsl.messages import listing, msg, plural
from evaldsl.metrics.cells import FLAGGED, NEGATIVES, POSITIVES

_LIMIT_IT = msg("limit how many rows it may drop, `require excluded <= …`, and `accept` this")


def rows_about(binding: BoundMetric) -> ir.Condition:
    """Those that could enter it, whatever its slice. All rows, where that is not known."""
    use, model = binding.use, binding.model
    if not isinstance(use, Measure) or (use.context.classes and not binding.positive):
        return ir.ALWAYS
    cells = use.metric.about
    if isinstance(truth := binding.options.get("truth"), str):
        return model.truly(truth)
    # Any row can hold a false entity, also one that has a true one.
    if cells not in (POSITIVES, NEGATIVES, FLAGGED) or (cells == NEGATIVES and model.sets):
        return ir.ALWAYS
    with suppress(SpecError):
        positive = binding.positive or binding.schema.classes.positive
        if cells != FLAGGED:
            return model.truly(positive) if cells == POSITIVES else ir.Not(model.truly(positive))
        flagged = model.is_label(model.predicted_label(positive), positive)
        if binding.options["point"] is None and not flagged.has(ir.Pending):
            return flagged
    return ir.ALWAYS


def absent_classes(binding: BoundMetric) -> Checks:
    """An average over the classes that occur is no worse for one that was never tested."""
    use, schema, model = binding.use, binding.schema, binding.model
    if not isinstance(use, Measure) or not use.metric.averages:
        return
    absent = [label for label in schema.classes.labels if not schema.classes.rows.get(label)]
    predicted = {}
    if absent and use.metric.averages == "occurring" and binding.options["point"] is None:
        for label in absent:
            said = model.predicted_label(label if model.sets else None)
            predicted[label] = schema.query(model.is_label(said, label))

    def verify() -> Iterator[Diagnostic]:
        counted = {label for label, query in predicted.items() if schema.counter.total(query)}
        if left_out := [quoted(label) for label in absent if label not in counted]:
            cause = plural(
                len(left_out),
                "the class {labels} has no rows, so `{metric}` leaves it out",
                "the classes {labels} have no rows, so `{metric}` leaves them out",
                labels=listing(left_out),
                metric=use.label,
            )
            fix = msg("test on rows of every class, or list only the tested ones in `classes`")
            yield caution("absent-class", cause, fix, use.span)

    if absent:
        yield Check(list(predicted.values()), verify)


def slice_picks_rows(binding: BoundMetric, part: ir.RowExpr, written: Span) -> Iterator[Diagnostic]:
    """`part` is one slice of the metric, or the key of its listed groups, as it is bound."""
    use = binding.use
    if not isinstance(use, Measure):
        return
    outputs = binding.model.output_columns()
    of_ranking = binding.schema.inputs.by_query and use.metric.reads in ("scores", "labels")
    if (
        use.metric.is_of_true_class or (of_ranking and use.metric.unit != "count")
    ) and not outputs.isdisjoint(_columns(part)):
        cause = msg(
            "`{slice}` reads the model's output, so the model chooses the rows that `{metric}` "
            "is tested on",
            slice=written.words,
            metric=use.metric.name,
        )
        fix = msg("slice by the truth or the inputs; to judge at another score, set `threshold`")
        fix = msg("slice by a column that describes the query") if of_ranking else fix
        yield caution("model-picks-rows", cause, fix, written)
    elif blank := _blanks_tested(binding.schema, part, measured_columns(binding)):
        cause = msg(
            "`{slice}` leaves out the rows with no {columns}, which may be the failures",
            slice=written.words,
            columns=listing(blank, last="or"),
        )
        fix = msg(
            "limit those rows, `require n[{column} is missing] <= …`, and `accept` this",
            column=blank[0],
        )
        yield caution("model-picks-rows", cause, fix, written)


def exclusion_drops_blanks(
    schema: Schema, condition: ir.Condition, measured: set[int], at: Span
) -> Iterator[Diagnostic]:
    if blank := _blanks_tested(schema, condition, measured):
        cause = msg(
            "this `exclude` drops the rows with no {columns}, which a requirement measures, "
            "and they may be the failures",
            columns=listing(blank, last="or"),
        )
        yield caution("model-picks-rows", cause, _LIMIT_IT, at)


def exclusion_reads_output(at: Span) -> Diagnostic:
    cause = msg(
        "this `exclude` reads the model's output, so the model chooses what it is tested on"
    )
    return caution("model-picks-rows", cause, _LIMIT_IT, at)


def where_reads_output(at: Span) -> Diagnostic:
    cause = msg("this `where` reads the model's output, so the model chooses what it is tested on")
    fix = msg("pick groups by their rows, as in `where n >= 30` or `where positives >= 10`")
    return caution("model-picks-rows", cause, fix, at)


def measured_columns(binding: BoundMetric) -> set[int]:
    """Those of `mean(latency)` or `share(passed)`. A missing truth is not the model's doing."""
    arguments = (each for each in binding.arguments if isinstance(each, ir.RowExpr))
    unanswered = binding.model.task.blank_on_failure() if binding.model.task else set()
    return {
        at for each in arguments for at in _columns(each) if not binding.schema.is_truth(at)
    } | unanswered


def _blanks_tested(schema: Schema, condition: ir.RowExpr, measured: set[int]) -> list[str]:
    tests = condition.find(ir.IsMissing)
    columns = dict.fromkeys(at for test in tests for at in _columns(test) if at in measured)
    return [as_written(schema.name_of(at)) for at in columns]


def _columns(expr: ir.RowExpr) -> Iterable[int]:
    return (column.index for column in expr.find(ir.Column))
