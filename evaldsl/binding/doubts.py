"""Doubts that only a spec's metrics taken together can raise."""

from collections.abc import Sequence
from contextlib import suppress

from evaldsl.base.diagnostics import SpecError
from evaldsl.base.nodes import find_all
from evaldsl.binding import negatives, role_doubts
from evaldsl.binding.checks import Checks
from evaldsl.binding.column_model import ColumnModel
from evaldsl.binding.models import Model
from evaldsl.binding.planner import Need, Planner
from evaldsl.binding.repeats import RepeatedIds
from evaldsl.binding.schema import Schema
from evaldsl.ir.queries import Query
from evaldsl.ir.rows import RowExpr
from evaldsl.ir.spec import Rule
from evaldsl.ir.terms import Each, Measure


def of_metrics(schema: Schema, planners: Sequence[Planner]) -> Checks:
    needs = [need for planner in planners for need in planner.needs]
    if not needs:
        return
    rules = schema.spec.rules
    judged = set(find_all(rules, Measure))
    # What a spec only shows is not worth reading the ids for.
    bindings = dict.fromkeys(need.binding for need in needs if need.binding.use in judged)
    if bindings:
        yield from RepeatedIds(schema).checks(bindings)
    required = set(find_all((rule for rule in rules if rule.level == "require"), Measure))
    for (model, label), is_required in _single_classes(needs, required).items():
        yield negatives.of_one_class(model, label, is_required)
    read = set(find_all((query for planner in planners for query in planner.queries), RowExpr))
    yield from role_doubts.count_ignored(schema, _read_by(rules, planners) if rules else read)
    for model in dict.fromkeys(planner.bindings.judged for planner in planners):
        with suppress(SpecError):
            yield from role_doubts.too_good(model, read) if isinstance(model, ColumnModel) else ()


def _read_by(rules: Sequence[Rule], planners: Sequence[Planner]) -> set[RowExpr]:
    """Without what is only shown, which must settle no doubt about a verdict."""
    parts = set(find_all(rules, Measure)) | set(find_all(rules, Each))
    queries: list[Query] = []
    for planner in planners:
        queries += (query for each, query in planner.groupings.items() if each in parts)
        for need in planner.needs:
            queries += need.queries if need.binding.use in parts else ()
    return set(find_all(queries, RowExpr))


def _single_classes(
    needs: Sequence[Need], required: set[Measure]
) -> dict[tuple[Model, str | None], bool]:
    """Each class that is set against the rest (None: all in turn), and whether that is required."""
    found: dict[tuple[Model, str | None], bool] = {}
    for need in needs:
        binding = need.binding
        if binding.model.task or not binding.use.declared.one_class:
            continue
        with suppress(SpecError):
            classes, each = binding.schema.classes, binding.use.context.classes
            labels = [classes.positive if need.asks_positive else binding.positive]
            if labels == [None] and each and each.listed and not each.negated:
                labels = [classes.named(name.text, name.span) for name in each.listed]
            for key in ((binding.model, label) for label in labels):
                found[key] = found.get(key, False) or binding.use in required
    return found
