"""What a `for each` groups by."""

from collections.abc import Sequence

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.classes import matching_for
from evaldsl.binding.schema import Schema
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import MOST_KEYS, Query
from evaldsl.ir.terms import Each, Grouping
from evaldsl.messages import msg
from evaldsl.metrics.inputs import Key


def groups_query(each: Each, bindings: Bindings) -> Query:
    keys = bindings.keys_of((*each.around.groups, *each.groupings))
    if any(key.has(ir.Pending) for key in keys):
        cause = msg("these groups change with the threshold")
        fix = msg("group by a column, which no threshold changes")
        raise SpecError(error("type", cause, fix, each.groupings[0].span))
    return bindings.schema.query(bindings.rows_of(each.around), keys, most=MOST_KEYS)


def classes_of(grouping: Grouping, bindings: Bindings) -> Sequence[str]:
    classes = bindings.schema.classes
    if grouping.listed is None:
        return classes.labels
    named = {classes.named(each.text, each.span) for each in grouping.listed}
    return [label for label in classes.labels if (label in named) != grouping.negated]


def membership(schema: Schema, keys: Sequence[ir.LabelExpr], values: Key) -> ir.Condition:
    """The rows of one group, as a condition."""

    def test(key: ir.LabelExpr, value: str | None) -> ir.Condition:
        if value is None:
            return ir.IsMissing(key)
        matching = schema.matching_of(key)
        if isinstance(key, ir.AsLabel) and not key.is_class:
            # `true` and `1` are one group only in a column of yes and no.
            matching = matching_for(schema.values_of(key))
        return ir.Matches(key, frozenset({matching.key(value)}), matching)

    return ir.all_of(map(test, keys, values))


def too_many_groups(each: Each) -> SpecError:
    cause = msg(
        "this makes more than {most:,} groups, the most that one `for each` may have",
        most=MOST_KEYS,
    )
    fix = msg("group by a coarser column, or by bins(…)")
    return SpecError(error("limit", cause, fix, each.groupings[0].span.to(each.groupings[-1].span)))
