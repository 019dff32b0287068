"""Whom the rows of a bound are about: as declared, as their ids tell, or as a name suggests."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.binding.cell_guards import present
from evaldsl.binding.checks import Check, Guard
from evaldsl.binding.columns import column_in
from evaldsl.binding.repeats import RepeatedIds
from evaldsl.binding.schema import Schema
from evaldsl.confidence.entries import Subject, by_subject
from evaldsl.confidence.method import Method
from evaldsl.data.roles import squeezed
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import AnyRepeat, Query
from evaldsl.ir.terms import Fold
from evaldsl.messages import msg

_WHO = (
    "patient", "subject", "participant", "person", "speaker", "user", "customer", "question",
    "患者", "病人", "受试者", "用户", "客户", "问题", "题目",
)  # fmt: skip
_SUBJECT_NAMES = {who + number for who in _WHO for number in ("id", "编号")}


class Subjects(NamedTuple):
    named: Subject  # none where the rows count as independent
    suspects: tuple[int, ...] = ()  # columns that repeat, and are named like a subject


def subjects_of(method: Method) -> Subjects:
    """This may scan, so it is first called while planning."""
    schema = method.schema
    if (declared := schema.setting_column("subject")) is not None:
        return Subjects((declared,) if method.takes_subjects else ())
    ids = RepeatedIds(schema)
    if "max_subject_rows" in schema.settings and not ids.columns:
        cause = msg("`max_subject_rows` limits a subject's rows, but no `subject` is declared")
        fix = msg("add `{setting}`", setting='subject = "COLUMN"')  # code
        at = schema.settings.span("max_subject_rows")
        raise SpecError(error("missing-setting", cause, fix, at))
    taken = {*ids.columns, *_columns(method.rows.keys)}
    suspects = tuple(each for each in _repeating_suspects(schema) if each not in taken)
    is_by_id = method.takes_subjects and _are_subjects(ids, method)
    return Subjects(ids.columns if is_by_id else (), suspects)


def all_are_named(method: Method, column: int) -> Check | Guard:
    schema, query = method.schema, by_subject(method.query, (column,))
    guard = present(schema, ir.AsLabel(ir.Column(column)), "subject")
    if query.has(ir.Pending) or not method.takes_subjects:
        return guard

    # The guard would spell out every name, so it runs only once it is known to be broken.
    return Check([query], lambda: [guard] if schema.counter[query].has_nameless else [])


def _are_subjects(ids: RepeatedIds, method: Method) -> bool:
    if "max_subject_rows" in method.schema.settings:
        return True
    # A result for one id is about that item alone, and its rows are the sample.
    if any(_columns(use.keys).issuperset(ids.columns) for use in method.uses):
        return False
    rows = ir.any_of(use.slice for use in method.uses)
    rows = ir.ALWAYS if rows.has(ir.Pending) else rows
    first = method.uses[0]
    repeated = ids.among(replace(first, slice=rows, keys=first.keys[: len(method.rows.keys)]))
    return repeated is not None and repeated.truths_agree


def _repeating_suspects(schema: Schema) -> Iterator[int]:
    names = (name for file in schema.inputs.shared for name in file.source.columns)
    for name in dict.fromkeys(name for name in names if squeezed(name) in _SUBJECT_NAMES):
        with suppress(SpecError):  # a name that two columns share is nobody's
            column = column_in(schema.inputs.shared, name, None)
            screen = Query(schema.included, reducer=AnyRepeat((column,)))
            if schema.counter.ask(screen).has_repeats:
                yield column


def is_over_subjects(schema: Schema, fold: Fold, keys: tuple[ir.RowExpr, ...]) -> bool:
    """Whether the groups of this fold, which has these keys, are the sample itself."""
    if len(_columns(keys)) < len(fold.each.groupings):
        return False
    if (declared := schema.setting_column("subject")) is not None:
        return _columns(keys) == {declared}
    if schema.inputs.by_query:
        return _columns(keys) == {*schema.inputs.data.ids(schema.settings)}
    return _columns(keys) == {*RepeatedIds(schema).columns}


def _columns(keys: tuple[ir.RowExpr, ...]) -> set[int]:
    return {ir.column_of(key) for key in keys if isinstance(key, ir.AsLabel)}
