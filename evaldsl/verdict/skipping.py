"""The rows that a `where` skips: a caution where they are most, and a hint where it should skip."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from evaldsl.base.diagnostics import Diagnostic, caution, quoted
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.coverage import rows_about
from evaldsl.evaluate.cells import NotAsArrays
from evaldsl.evaluate.evaluator import Evaluator, Seen
from evaldsl.evaluate.groups import Groups
from evaldsl.ir import rows as ir
from evaldsl.ir import terms
from evaldsl.ir.queries import Query
from evaldsl.ir.sets import CountItems
from evaldsl.ir.spec import Rule
from evaldsl.ir.terms import Each, Measure, Term
from evaldsl.messages import Message, msg
from evaldsl.metrics.cells import NEGATIVES, POSITIVES
from evaldsl.metrics.ranking import Ranking


def queries_of(bindings: Bindings, rule: Rule) -> Iterator[Query]:
    for each, measures in _filtered(rule):
        yield from (_query(bindings, each, measure) for measure in measures)


def mostly_skipped(evaluator: Evaluator, rule: Rule) -> Iterator[Diagnostic]:
    for each, measures in _filtered(rule):
        assert each.where
        listed = evaluator.all_members(each)
        if not any(members.skipped for members in listed):
            continue
        for measure in measures:
            query = _query(evaluator.bindings, each, measure)
            skipped = sum(_rows(evaluator, query, each, members.skipped) for members in listed)
            kept = sum(_rows(evaluator, query, each, members.kept) for members in listed)
            if skipped > kept:
                cause = msg(
                    "this `where` skips {skipped:,} of the {rows:,} rows that `{metric}` is about",
                    skipped=skipped,
                    rows=skipped + kept,
                    metric=measure.label,
                )
                fix = msg("use coarser groups, or a `where` that keeps more of them")
                yield caution("mostly-skipped", cause, fix, each.where.span)
                break


def way_out(evaluator: Evaluator, seen: Sequence[Seen]) -> Message | None:
    """For groups that lack a class, where skipping them can hide no failure of another metric."""
    measured = [each for each in seen if not each.measure.metric.is_size]
    sizes = {_size_needed(each.measure) for each in seen}
    if len(sizes) != 1 or (size := sizes.pop()) is None:
        return None
    if any(_lacks_its_class(evaluator, each) for each in measured):
        return msg("to skip such groups, use `where {size} > 0`", size=size)
    return None


def _size_needed(measure: Measure) -> str | None:
    """Code for the rows without which the metric says nothing."""
    metric, context = measure.metric, measure.context
    if not context.groups or not (
        metric.takes is Ranking or metric.about in (POSITIVES, NEGATIVES)
    ):
        return None
    size = "negatives" if metric.about == NEGATIVES else "positives"
    size += f"({quoted(measure.positive.text)})" if measure.positive else ""
    return size + "".join(f"[{rows.span.words}]" for rows in context.rows)


def _lacks_its_class(evaluator: Evaluator, seen: Seen) -> bool:
    if seen.group.listed:  # `where` never skips a group that `in` names
        return False
    if seen.measure.metric.takes is Ranking:
        return not Ranking.of(evaluator.scope(seen.measure, seen.group)).positives.total
    return bool(seen.reading.rows == 0)


def _filtered(rule: Rule) -> Iterator[tuple[Each, list[Measure]]]:
    """Each `for each … where`, with the metrics that are judged in its groups."""
    bodies: list[tuple[Each | None, Term]] = [(rule.each, rule.condition)]
    bodies += ((fold.each, fold.body) for fold in rule.condition.find(terms.Fold))
    for each, body in bodies:
        if each and each.where:
            filters = {use for fold in body.find(Each) for use in fold.find(Measure)}
            inside = [
                measure
                for measure in body.find(Measure)
                if measure not in filters
                and not {*measure.context.groups, measure.context.classes}.isdisjoint(
                    each.groupings
                )
            ]
            yield each, [use for use in inside if not use.metric.is_size] or inside


def _query(bindings: Bindings, each: Each, measure: Measure) -> Query:
    """The metric's rows by group. Those of a class are the rows that are truly of it."""
    binding = bindings[measure]
    keys: tuple[ir.RowExpr, ...] = bindings.keys_of((*each.around.groups, *each.groupings))
    where = ir.all_of([binding.slice, rows_about(binding)])
    if _is_by_class(each) and (task := binding.model.sets):
        classes = task.true_classes
        return bindings.schema.query(where, (*keys, classes), CountItems(classes.overlap))
    if _is_by_class(each):
        keys += (binding.model.true_label(),)
    return bindings.schema.query(where, keys)


def _is_by_class(each: Each) -> bool:
    return any(grouping.key is None for grouping in each.groupings)


def _rows(evaluator: Evaluator, query: Query, each: Each, groups: Groups) -> int:
    by_class, tallies = _is_by_class(each), evaluator.tallies
    depth = len(query.keys) - by_class
    if groups and not by_class:
        with suppress(NotAsArrays):
            return int(np.sum(tallies.by_group(query, depth).across(groups.keys(depth)).get((), 0)))
    total: int = sum(
        tallies.cells(query, key).get((group.positive,) if by_class else (), 0)
        for key, group in zip(groups.keys(depth), groups, strict=True)
    )
    return total
