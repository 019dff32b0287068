"""What must hold of the truth, where a metric reads it."""

from collections.abc import Iterator
from contextlib import suppress

from evaldsl.base.diagnostics import Diagnostic, SpecError, error, quoted
from evaldsl.binding import cell_guards, class_checks
from evaldsl.binding.checks import Check, Checks, Guard
from evaldsl.binding.relabelling import class_cell
from evaldsl.binding.schema import Schema
from evaldsl.binding.truth import other_truths
from evaldsl.ir import rows as ir
from evaldsl.messages import Text, msg


def of_true_labels(schema: Schema) -> Checks:
    label, column = schema.true_label, schema.truth_column
    yield cell_guards.present(schema, label, "truth")
    # Where no row has a truth there are no classes, and the guard above says why.
    with suppress(SpecError):
        classes = schema.classes
        yield Check((), lambda: class_checks.of_truth(classes, schema.described(column)))
        for other, settings in other_truths(schema.spec, schema.inputs, column).items():
            theirs = class_cell(other, settings, "truth").replace(is_class=False)
            yield same_truth(schema, other, ir.SameLabel(label, theirs, classes.matching))


def of_true_numbers(schema: Schema, truth: ir.AsNumber) -> Checks:
    yield cell_guards.present(schema, truth, "truth")
    yield cell_guards.finite(truth, "truth")
    for other in other_truths(schema.spec, schema.inputs, schema.truth_column):
        theirs = ir.AsNumber(ir.Column(other))
        yield cell_guards.readable(schema, theirs)
        # One file may hold float32 and the other its decimal text.
        yield same_truth(schema, other, ir.holds(abs(theirs - truth), "<=", abs(truth) * 1e-6))


def same_truth(schema: Schema, other: int, same: ir.Condition) -> Guard:
    theirs: Text = schema.inputs.file_of(other).name
    ours: Text = schema.truth_file.name
    if theirs == ours:
        theirs, ours = schema.described(other), schema.described(schema.truth_column)
    return Guard(
        ir.Not(same),
        other,
        "truth-differs",
        lambda at: msg(
            "the truth in {theirs} differs from that in {ours} {rows}, where it is {cell}",
            theirs=theirs,
            ours=ours,
            rows=at.rows,
            cell=at.cell,
        ),
        msg(
            "models are compared on the same rows with the same truth; "
            "export both from one test set"
        ),
    )


def label_is_no_prediction(schema: Schema) -> Checks:
    """A pipeline calls its predicted class `label`, and gives its confidence beside it."""
    file, name = schema.truth_file, schema.name_of(schema.truth_column)
    if "truth" in schema.settings or name.casefold() != "label":
        return
    scores = file.named_like("score")
    if schema.set_outputs(file) - set(scores) or file.named_like("prediction") or not scores:
        return
    score = ir.AsNumber(ir.Column(scores[0]))
    others = schema.query(
        ir.any_of([ir.holds(score, "<", 0.5), ir.holds(score, ">", 1), ir.IsBad(score)])
    )

    def verify() -> Iterator[Diagnostic]:
        if not schema.counter.total(others):
            cause = msg(
                "{name} stands beside a score that is never below 0.5, "
                "so it looks like a predicted label and not the truth",
                name=quoted(name),
            )
            fix = msg(
                "if it is the truth, add `truth = {name}`; "
                'else add `prediction = {name}` and `labels = "FILE"`',
                name=quoted(name),
            )
            yield error("ambiguous-column", cause, fix)

    yield Check([others], verify)
