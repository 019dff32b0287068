"""Lists as truth or prediction. They are compared whole, and are no names of classes."""

from collections.abc import Iterator, Sequence

from evaldsl.base.diagnostics import Diagnostic, error, note
from evaldsl.base.list_labels import is_list
from evaldsl.binding.bound_metrics import BoundMetric
from evaldsl.binding.checks import Check
from evaldsl.ir import rows as ir
from evaldsl.ir.terms import Measure
from evaldsl.messages import msg

_EXACT_MATCHES = ("accuracy", "error_rate", "correct", "errors", "broke", "fixed")
_MOST_SHOWN = 60


def of_lists(binding: BoundMetric, cells: Sequence[ir.AsLabel]) -> Iterator[Check]:
    """`cells` are the true and predicted classes that the metric reads."""
    schema, use = binding.schema, binding.use
    if not isinstance(use, Measure) or use.metric.reads == "columns":
        return
    named = [schema.settings.value("positive", ""), binding.positive or ""]
    if any(map(is_list, [*named, *schema.settings.value("classes", ())])):
        return

    def verify() -> Iterator[Diagnostic]:
        for cell in cells:
            # A list that holds one empty text is left as it is, and is a wrong answer like another.
            labels = (each for each in schema.values_of(cell) if is_list(each))
            if lists := [each for each in labels if each[1:-1].strip() not in ('""', "''")]:
                yield _of_column(binding, use, ir.column_of(cell), min(lists))
                return

    yield Check([schema.values_query(cell) for cell in cells], verify)


def _of_column(binding: BoundMetric, use: Measure, at: int, example: str) -> Diagnostic:
    column = binding.schema.described(at)
    shown = example[:_MOST_SHOWN] + "…" * (len(example) > _MOST_SHOWN)
    if use.metric.name in _EXACT_MATCHES:
        cause = msg(
            "{column} holds lists such as {example}, so a row is right only if its whole list is, "
            "in the same order",
            column=column,
            example=shown,
        )
        return note("whole-lists", cause)
    cause = msg(
        "{column} holds lists such as {example}, and `{metric}` would take each for one class",
        column=column,
        example=shown,
        metric=use.metric.name,
    )
    fix = msg(
        'add `multilabel = true` for labels, or `entities = "BIO"` for tags; '
        "use `accuracy` for exact matches; if each list is one class, list them in `classes`"
    )
    return error("missing-setting", cause, fix, use.span)
