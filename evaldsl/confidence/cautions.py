"""Cautions on bounds that rest on more than the spec says."""

from collections.abc import Iterator

import numpy as np

from evaldsl.base.diagnostics import Diagnostic, caution, quoted
from evaldsl.base.report import FEWEST_ROWS
from evaldsl.binding.groupings import groups_query
from evaldsl.confidence.bounded import Bounded
from evaldsl.confidence.method import Method
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import Group
from evaldsl.ir import rows as ir
from evaldsl.ir.linear import Linear
from evaldsl.ir.terms import Fold
from evaldsl.messages import msg

_MANY_GROUPS = 10


def repeated_subjects(
    evaluator: Evaluator, method: Method, group: Group, suspect: int, bounded: Bounded
) -> Iterator[Diagnostic]:
    sample = method.sample(evaluator, group, (suspect,))
    is_by_subject = bounded.unit == "subject"
    if sample.subjects < (bounded.subjects or 0) if is_by_subject else sample.most_rows > 1:
        name = quoted(method.schema.name_of(suspect))
        cause = msg(
            "the column {name} repeats, but a confidence takes its rows as independent, "
            "and so may be too sure",
            name=name,
        )
        fix = msg("add `{setting}`", setting=f"subject = {name}")  # code
        yield caution("repeated-subjects", cause, fix)


def folds_over_columns(quantity: Linear) -> list[Fold]:
    folds = (fold for part in quantity.parts for fold in part.find(Fold))
    return [fold for fold in folds if any(grouping.key for grouping in fold.each.groupings)]


def fixed_groups(evaluator: Evaluator, fold: Fold, group: Group) -> Iterator[Diagnostic]:
    """Many small groups are usually a sample of groups, of which the bound says nothing."""
    if len(fold.each.around.groups) > len(group.values):
        return  # it is inside another fold, which speaks for it
    outer = group.innermost(len(fold.each.around.groups))
    rows = evaluator.tallies.cells(groups_query(fold.each, evaluator.bindings), outer)
    columns = [grouping for grouping in fold.each.groupings if grouping.key]
    kept = set(evaluator.members(fold.each, group).kept.keys(len(columns)))
    sizes = np.array([rows.get(key, 0) for key in kept])
    if len(sizes) >= _MANY_GROUPS and 2 * np.count_nonzero(sizes < FEWEST_ROWS) > len(sizes):
        cause = msg(
            "the bound on `{code}` is only for the groups in this file, which are many and small; "
            "it says nothing of new ones",
            code=fold.span.words,
        )
        accept = msg('accept "fixed-groups" for "TITLE" because "REASON"')
        fix = msg("if they are all there are, add `{accept}`", accept=accept)
        if isinstance(columns[0].key, ir.AsLabel):
            fix = msg(
                "if they are a sample, set `{setting}`; if they are all there are, add `{accept}`",
                setting=f"subject = {quoted(columns[0].name)}",  # code
                accept=accept,
            )
        yield caution("fixed-groups", cause, fix, fold.span)
