"""What the cells of labels, indicators, tags and spans must hold."""

from collections.abc import Iterator

from evaldsl.base.diagnostics import Diagnostic, SpecError, error
from evaldsl.binding import cell_guards
from evaldsl.binding.checks import Check, Checks, Guard, queries_of, verified
from evaldsl.binding.columns import ROLE_NOUNS
from evaldsl.binding.schema import Schema
from evaldsl.binding.set_columns import columns_in, is_mark
from evaldsl.ir import rows as ir
from evaldsl.ir import sets
from evaldsl.messages import Message, msg


def of_cells(schema: Schema, items: sets.ItemSet, role: str) -> Checks:
    may_be_blank, items = bool(sets.name_of_blanks(items)), sets.as_written(items)
    if isinstance(items, sets.Flagged):
        yield _of_marks(schema, items, role)
        return
    if isinstance(items, sets.InList):
        fix = msg(
            "write [] where there is none, or leave such rows out in the open with "
            "`exclude {role} is missing`",
            role=role,
        )
        if role == "prediction":
            fix = msg(
                "write [] where there is none, or count such rows as wrong with "
                '`relabel prediction missing as "no answer"` (for another model, in its braces)'
            )
        if not may_be_blank:
            yield cell_guards.present(schema, items.cell, role)._replace(fix=fix)
        whole = cell_guards.is_list(schema, items.cell)
        if isinstance(items, sets.Listed):
            fix = msg(
                '{fix}; for labels that are joined in a cell, set `multilabel = "|"`', fix=whole.fix
            )
            whole = whole._replace(fix=fix)
        elif isinstance(items, sets.Tagged):
            fix = msg(
                "save a row for each text, with its tags as a list: {example}",
                example='["B-PER", "O"]',  # code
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
                "give each one type, and whole numbers with the start first: {example}",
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
