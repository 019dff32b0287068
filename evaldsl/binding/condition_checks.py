"""Notes on slices and groups that pick other rows than they seem to."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

from evaldsl.base.diagnostics import Diagnostic, Span, caution, note, quoted
from evaldsl.base.labels import LOOSELY
from evaldsl.base.list_labels import is_list
from evaldsl.binding.checks import Check, Checks
from evaldsl.binding.class_checks import lost_in_a_pipe
from evaldsl.binding.classes import matching_for
from evaldsl.binding.columns import as_written
from evaldsl.binding.models import Model
from evaldsl.binding.remarks import none_remarked
from evaldsl.binding.row_binder import RowBinder, as_texts
from evaldsl.binding.schema import Schema
from evaldsl.counting.counter import TooManyKeys
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import MOST_KEYS, Query, Search
from evaldsl.messages import listing, msg, plural

_MOST_SUGGESTED_VALUES = 2_000


def values_occur(rows: RowBinder, written: ir.RowExpr, model: Model) -> Checks:
    """A misspelt value picks no row, and no row breaks no limit."""
    for part in written.find(ir.Condition):
        if isinstance(part, ir.OneOfNumbers):
            if labels := rows.as_labels(part, model):
                yield _texts_occur(rows, labels, model)
            elif (column := rows.column(part.column, model)) is not None:
                yield from _numbers_occur(rows.schema, part, column)
        elif isinstance(part, ir.OneOf):
            yield _texts_occur(rows, part, model)
        if isinstance(part, ir.OneOf | ir.Word):
            for matches in rows.bound(part, model).find(ir.Matches):
                yield from none_remarked(rows.schema, matches, part.span)


def _texts_occur(rows: RowBinder, written: ir.OneOf, model: Model) -> Check:
    schema, matches = rows.schema, rows.matches(written, model)
    label, texts = matches.label, list(dict.fromkeys(written.texts))
    if not isinstance(label, ir.AsLabel):
        return Check((), lambda: _never_predicted(schema, written, label))
    if label.renaming:
        seen = Query(keys=(label,), times=schema.times, most=MOST_KEYS)
    elif texts[1:]:
        keys = frozenset(map(LOOSELY.key, matches.keys))
        seen = Query(reducer=Search((ir.column_of(label),), keys))
    else:
        seen = Query(rows.bound(written, model), times=schema.times)

    def occurs(text: str) -> bool:
        if label.renaming:
            held = (
                matches.matching.key(each) for (each,) in schema.counter[seen].as_dict() if each
            )
            return not rows.keys_of(label, text).isdisjoint(held)
        if not texts[1:]:
            return schema.counter.total(seen) > 0
        present, keys = {key for _, key in schema.counter[seen]}, rows.keys_of(label, text)
        if not present.isdisjoint(map(LOOSELY.key, keys)):
            return True
        # The search sees cells as they are written, and a class may be in a list of one.
        alone = Query(matches.replace(keys=keys), times=schema.times)
        is_listed = label.is_class and any(map(is_list, _first_cells(schema, label)))
        return is_listed and schema.counter.count(alone) > 0

    def verify() -> Iterator[Diagnostic]:
        if absent := [text for text in texts if not occurs(text)]:
            yield unknown_value(schema, label, absent, written.span, texts)

    return Check([seen], verify)


def _first_cells(schema: Schema, label: ir.AsLabel) -> Iterator[str]:
    cell = ir.AsLabel(label.column)
    return filter(None, schema.counter.first_values([cell]).labels(cell).values)


def _numbers_occur(schema: Schema, written: ir.OneOfNumbers, column: int) -> Checks:
    is_number = ir.holds(abs(ir.AsNumber(ir.Column(column), lenient=True)), "<", math.inf)

    def verify() -> Iterator[Diagnostic]:
        if not schema.counter.total(Query(is_number)):
            label = ir.AsLabel(ir.Column(column))
            yield unknown_value(schema, label, as_texts(written.values), written.span)

    if not schema.counter.is_among_first(is_number):
        yield Check([Query(is_number)], verify)


def _never_predicted(
    schema: Schema, written: ir.OneOf, label: ir.LabelExpr
) -> Iterator[Diagnostic]:
    """For a prediction that is worked out, and so has no column to look in."""
    classes = schema.classes
    possible = [*classes.labels, *(each.no for each in label.find(ir.Either))]
    possible += (text for each in label.find(ir.Highest) for text in each.labels)
    known = set(map(classes.matching.key, possible))
    if absent := [text for text in written.texts if classes.matching.key(text) not in known]:
        cause = msg("{labels} is never predicted", labels=listing(map(quoted, absent)))
        fix = msg("the classes are {labels}", labels=listing(map(quoted, classes.labels)))
        yield note("unknown-value", cause, fix, written.span)


def unknown_value(
    schema: Schema, label: ir.AsLabel, absent: Sequence[str], at: Span, asked: Sequence[str] = ()
) -> Diagnostic:
    """A caution where the column seems to have the value, in another spelling."""
    from evaldsl.binding import spellings

    values, column = _values_of(schema, label), schema.described(ir.column_of(label))
    for lost in lost_in_a_pipe(values, column) if not "".join(absent).isascii() else ():
        return lost
    cause = msg(
        "{values} never occurs in {column}", values=listing(map(quoted, absent)), column=column
    )
    others = {value for value in values if LOOSELY.key(value) not in map(LOOSELY.key, asked)}
    for text in absent:
        if label.renaming and (new := label.renaming.applied([text])[0]) != text:
            fix = msg("`relabel` has renamed it; write {name}", name=quoted(new or ""))
            return caution("unknown-value", cause, fix, at)
        meant = spellings.same_answer(text, values) or spellings.misspelt(text, others)
        if meant and meant not in asked:
            return caution(
                "unknown-value", cause, msg("did you mean {name}?", name=quoted(meant)), at
            )
    if close := spellings.alike(absent[0], others):
        fix = msg("did you mean {name}?", name=quoted(close))
    elif values:
        fix = msg("it holds {values}", values=listing(map(quoted, sorted(values)), 6))
    else:
        fix = msg("it holds nothing")
    return note("unknown-value", cause, fix, at)


def _values_of(schema: Schema, label: ir.AsLabel) -> set[str]:
    """Of all rows, since the close spelling may come late. Of free text, the first rows will do."""
    values = schema.counter.first_values([label]).labels(label).values
    if len(values) <= _MOST_SUGGESTED_VALUES:
        with suppress(TooManyKeys):
            tally = schema.counter.ask(Query(keys=(label,), times=schema.times, most=MOST_KEYS))
            values = [value for (value,) in tally.as_dict()]
    return set(filter(None, values))


def none_lost(
    schema: Schema,
    written: Span,
    part: ir.Condition,
    whole: ir.Condition,
    about: Sequence[ir.Condition],
) -> Check:
    """A row whose cell is blank is in neither a slice nor its opposite.

    It counts only if it meets one of `about`, and so could have entered a metric.
    """
    could_enter = ir.ALWAYS if ir.ALWAYS in about else ir.any_of(about)
    unknown = schema.query(ir.all_of([*map(ir.IsMissing, (part, whole)), could_enter]))

    def verify() -> Iterator[Diagnostic]:
        if rows := schema.counter.total(unknown):
            names = dict.fromkeys(
                as_written(schema.name_of(at.index)) for at in part.find(ir.Column)
            )
            cause = plural(
                rows,
                "{count:,} row fell outside `{slice}` only because {columns} is missing",
                "{count:,} rows fell outside `{slice}` only because {columns} is missing",
                slice=written.words,
                columns=listing(names, last="or"),
            )
            fix = msg(
                "judge them too, as in [{column} is missing], or `exclude` them",
                column=next(iter(names), "x"),
            )
            yield caution("missing-values", cause, fix, written)

    return Check([unknown], verify)


def spellings_merged(schema: Schema, key: ir.AsLabel) -> Check:
    def verify() -> Iterator[Diagnostic]:
        yield from lost_in_a_pipe(schema.values_of(key), schema.described(ir.column_of(key)))
        changed = schema.odd_spellings(key)
        if changed and not matching_for(schema.values_of(key)).booleans:
            pairs = (
                msg("{odd} with {usual}", odd=quoted(odd), usual=quoted(usual))
                for odd, usual in sorted(changed.items())
            )
            cause = msg(
                "values of {column} that differ only in letter case were merged: {pairs}",
                column=schema.described(ir.column_of(key)),
                pairs=listing(pairs, 3),
            )
            yield note("case-merged", cause)

    return Check([schema.values_query(key)], verify)
