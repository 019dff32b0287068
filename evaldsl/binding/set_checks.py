"""What the cells of labels, indicators, tags and spans must hold."""

from collections.abc import Iterator
from itertools import product

from evaldsl.base.diagnostics import Diagnostic, SpecError, error, note, quoted
from evaldsl.binding import cell_guards, class_checks
from evaldsl.binding.checks import Check, Checks, Guard, queries_of, verified
from evaldsl.binding.classes import Classes, Tallied, in_words
from evaldsl.binding.columns import ROLE_NOUNS
from evaldsl.binding.schema import Schema
from evaldsl.binding.set_columns import columns_in, is_mark
from evaldsl.ir import rows as ir
from evaldsl.ir import sets
from evaldsl.messages import Message, msg, plural

_SEPARATORS = "|,;，；、｜"


def of_cells(schema: Schema, items: sets.ItemSet, role: str) -> Checks:
    if isinstance(items, sets.Flagged):
        yield _of_marks(schema, items, role)
        return
    if isinstance(items, sets.InList):
        fix = msg(
            "write [] where there is none, or leave such rows out in the open with "
            "`exclude {role} is missing`",
            role=role,
        )
        yield cell_guards.present(schema, items.cell, role)._replace(fix=fix)
        whole = cell_guards.is_list(schema, items.cell)
        if isinstance(items, sets.Listed):
            fix = msg(
                '{fix}; for labels that are joined in a cell, set `multilabel = "|"`', fix=whole.fix
            )
            whole = whole._replace(fix=fix)
        yield whole
    (column,) = columns_in(items)
    what, fix = _fault(items)
    yield Guard(
        sets.IsFaulty(items),
        column,
        "bad-row",
        lambda at: msg(
            "{column} holds {cell} {rows}, which is not {expected}",
            column=schema.described(column),
            cell=at.cell,
            rows=at.rows,
            expected=what,
        ),
        fix,
    )


def _fault(items: sets.ItemSet) -> tuple[Message, Message]:
    """What the cell should be, and how to get there."""
    match items:
        case sets.Indicated(_, labels):
            return msg("a 0 or 1 for each of the {count:,} classes", count=len(labels)), msg(
                "save a value for every class, and let `classes` list just those; "
                "scores are named by `scores`, with a `threshold`"
            )
        case sets.Tagged():
            return msg("a list of valid tags"), msg(
                "write each tag as O, B-TYPE or I-TYPE; "
                "turn tag numbers into their names, and drop padding"
            )
        case sets.Spans():
            return msg("a list of spans"), msg(
                "give each a type, and whole numbers with the start first: {example}",
                example='{"start": 0, "end": 5, "type": "PER"}',
            )
        case sets.Split():
            return msg("labels joined by a separator"), msg("for lists, set `multilabel = true`")
    return msg("a list of labels"), msg('write plain labels, with no blank one: ["a", "b"]')


def _of_marks(schema: Schema, items: sets.Flagged, role: str) -> Check:
    """One test of all columns rides along, and only if it fails is the column looked for."""
    cells = list(items.find(ir.AsLabel))
    unmarked = schema.query(ir.any_of(ir.Not(is_mark(cell)) for cell in cells))

    def verify() -> Iterator[Diagnostic]:
        if schema.counter.total(unmarked):
            guards = [guard for cell in cells for guard in _mark_guards(schema, cell, role)]
            schema.counter.fetch(queries_of(schema, guards))
            yield from verified(schema, guards)[:5]

    return Check([unmarked], verify)


def _mark_guards(schema: Schema, cell: ir.AsLabel, role: str) -> Iterator[Guard]:
    yield cell_guards.present(schema, cell, role)._replace(
        fix=msg(
            "write 0 where it is no, or leave such rows out in the open with "
            "`exclude {role} is missing`",
            role=role,
        )
    )
    column = ir.column_of(cell)
    yield Guard(
        ir.all_of([ir.Not(is_mark(cell)), ir.Not(ir.IsMissing(cell))]),
        column,
        "bad-row",
        lambda at: msg(
            "{column} holds {cell} {rows}, which is neither yes nor no",
            column=schema.described(column),
            cell=at.cell,
            rows=at.rows,
        ),
        msg("write 1 or 0; scores are named by `scores`, with a `threshold`"),
    )


def equally_long(schema: Schema, truth: sets.Tagged, prediction: sets.Tagged) -> Guard:
    column = ir.column_of(prediction.cell)
    return Guard(
        ir.holds(ir.Length(truth.cell), "!=", ir.Length(prediction.cell)),
        column,
        "bad-row",
        lambda at: msg(
            "{column} and {truth} have different numbers of tags {rows}",
            column=schema.described(column),
            truth=schema.described(ir.column_of(truth.cell)),
            rows=at.rows,
        ),
        msg("save one tag for each token in both; where the model cut a text short, add O"),
    )


def why_no_class(schema: Schema, truth: sets.ItemSet) -> SpecError:
    """Cells that cannot be read are the likelier cause."""
    checks = list(of_cells(schema, truth, "truth"))
    schema.counter.fetch(queries_of(schema, checks))
    if faults := verified(schema, checks):
        return SpecError(*faults)
    cause = msg(
        "{role} ({column}) is empty in every row, so there are no classes",
        role=ROLE_NOUNS["truth"],
        column=schema.described(columns_in(truth)[0]),
    )
    fix = msg("check the column; if that is right, list the classes: `classes = […]`")
    return SpecError(error("missing-setting", cause, fix))


def joined_otherwise(classes: Classes, column: Message) -> Iterator[Diagnostic]:
    """Under the wrong separator a row would lack both its labels, and missing them be right."""
    known = set(map(classes.matching.key, classes.rows))
    for label, separator in product(() if classes.declared else classes.labels, _SEPARATORS):
        parts = [classes.matching.key(part.strip()) for part in label.split(separator)]
        if parts[1:] and not known.isdisjoint(parts):
            cause = msg(
                "{column} holds {label}, which looks like several labels joined by {separator}",
                column=column,
                label=quoted(label),
                separator=quoted(separator),
            )
            fix = msg(
                "use one separator, and name it in `multilabel`; "
                "if this is one label, list every class in `classes`"
            )
            yield error("labels-differ", cause, fix)
            return


def of_predicted(classes: Classes, said: Tallied, column: Message) -> Iterator[Diagnostic]:
    """A label that is never true is a false alarm, unless no predicted label is ever true."""
    known = set(map(classes.matching.key, classes.rows))
    unseen = {
        label: count for label, count in said.items() if classes.matching.key(label) not in known
    }
    if classes.declared or len(unseen) in (0, len(said)):
        yield from class_checks.of_predictions(classes, said, column)
        return
    yield from class_checks.differing_in_case(classes, [*classes.truth, *said])
    cause = plural(
        sum(unseen.values()),
        "{column} holds {labels}, which no row truly has; that makes {count:,} false alarm",
        "{column} holds {labels}, which no row truly has; that makes {count:,} false alarms",
        column=column,
        labels=in_words(unseen),
    )
    fix = msg("to have `for each class` take them in, list every class in `classes`")
    yield note("unseen-prediction", cause, fix)
