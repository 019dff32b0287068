"""What cells must hold before they can serve as numbers, roles, counts or weights."""

import math
from collections.abc import Iterable, Iterator

from evaldsl.base.formatting import format_number
from evaldsl.binding.checks import Guard
from evaldsl.binding.columns import ROLE_NOUNS, as_written, listed
from evaldsl.binding.schema import Schema
from evaldsl.ir import rows as ir
from evaldsl.messages import msg

MOST_ROWS = 2.0**53  # a float counts no further


def all_readable(schema: Schema, numbers: Iterable[ir.AsNumber]) -> Iterator[Guard]:
    """One bad logit spoils the scores of all classes, so the logits' own cells are looked at."""
    matrices: dict[ir.ScoreMatrix, None] = {}
    for number in numbers:
        score = number.column
        if isinstance(score, ir.ClassScore) and not isinstance(score.matrix, ir.ListedScores):
            matrices[score.matrix] = None
        else:
            yield readable(schema, number)
    for matrix in matrices:
        logits = list(map(ir.AsNumber, matrix.columns))
        yield from (readable(schema, logit) for logit in logits)
        if matrix.function == "softmax":  # -inf only rules a class out, unless it is the highest
            yield finite(ir.calculate("max", *logits), "score")


def readable(schema: Schema, number: ir.AsNumber) -> Guard:
    column = ir.column_of(number)
    named = schema.described(column)
    if isinstance(number.column, ir.ClassScore) and isinstance(
        matrix := number.column.matrix, ir.ListedScores
    ):
        return _has_all_scores(schema, matrix)
    if number.dates:
        return Guard(
            ir.IsBad(number),
            column,
            "bad-date",
            lambda at: msg(
                "{column} holds {cell} {rows}, which is no date",
                column=named,
                cell=at.cell,
                rows=at.rows,
            ),
            msg(
                "mend the cell; if it stands for no value, list it in `missing = […]`; "
                "a number such as 46037 is a spreadsheet's date, to be saved as 2026-01-15"
            ),
        )
    return Guard(
        ir.IsBad(number),
        column,
        "bad-number",
        lambda at: msg(
            "{column} holds {cell} {rows}, which is no number",
            column=named,
            cell=at.cell,
            rows=at.rows,
        ),
        msg("mend the cell; if it stands for no value, list it in `missing = […]`"),
    )


def _has_all_scores(schema: Schema, matrix: ir.ListedScores) -> Guard:
    first = ir.AsNumber(ir.ClassScore(matrix, 0))
    return Guard(
        ir.IsBad(first),
        ir.column_of(first),
        "bad-number",
        lambda at: msg(
            "{column} holds {cell} {rows}, which is not one score for each of {labels}",
            column=schema.described(ir.column_of(first)),
            cell=at.cell,
            rows=at.rows,
            labels=listed(matrix.names),
        ),
        msg(
            "save the scores of all classes in every row, and let `classes` list just those; "
            "a single score is named by `score`"
        ),
    )


def is_list(schema: Schema, cell: ir.AsList) -> Guard:
    column = ir.column_of(cell)
    return Guard(
        ir.IsBad(cell),
        column,
        "bad-row",
        lambda at: msg(
            "{column} holds {cell} {rows}, which is no whole list",
            column=schema.described(column),
            cell=at.cell,
            rows=at.rows,
        ),
        msg('write each list in full, as JSON does: ["a", "b"]'),
    )


def present(schema: Schema, value: ir.AsLabel | ir.AsNumber | ir.AsList, role: str) -> Guard:
    column = ir.column_of(value)
    name = role if role in ("truth", "prediction", "score") else as_written(schema.name_of(column))
    fix = msg(
        "fill it in, or leave such rows out in the open with `exclude {condition}`",
        condition=f"{name} is missing",
    )
    if role == "prediction" and isinstance(value, ir.AsLabel):
        fix = msg(
            'fill it in, count such rows as wrong with `relabel prediction missing as "no answer"` '
            "(for another model, in its braces), "
            "or leave them out in the open with `exclude prediction is missing`"
        )
    return Guard(
        ir.IsMissing(value),
        column,
        "missing-value",
        lambda at: msg(
            "{role} ({column}) is missing {rows}",
            role=ROLE_NOUNS[role],
            column=schema.described(column),
            rows=at.rows,
        ),
        fix,
    )


def finite(number: ir.NumberExpr, role: str) -> Guard:
    return Guard(
        ir.holds(abs(number), "==", math.inf),
        ir.column_of(number) if isinstance(number, ir.AsNumber) else None,
        "bad-number",
        lambda at: msg("{role} is infinite {rows}", role=ROLE_NOUNS[role], rows=at.rows),
        msg("mend those rows"),
    )


def has_value(schema: Schema, value: ir.RowExpr, where: ir.Condition, asked_by: str) -> Guard:
    """What a metric of any column reads has to be there, in the rows that it is about."""
    columns = list(dict.fromkeys(each.index for each in value.find(ir.Column)))
    lacking = " or ".join(f"{as_written(schema.name_of(column))} is missing" for column in columns)
    return Guard(
        ir.all_of([where, ir.IsMissing(value), *_is_readable(value)]),
        columns[0] if columns else None,
        "missing-value",
        lambda at: msg(
            "`{metric}` has no value to work with {rows}", metric=asked_by, rows=at.rows
        ),
        msg(
            "fill it in, or leave such rows out in the open with `exclude {condition}`",
            condition=lacking,
        ),
    )


def usable_weight(schema: Schema, weight: ir.NumberExpr, where: ir.Condition) -> Guard:
    usable = ir.all_of([ir.holds(weight, ">=", 0), ir.holds(weight, "<", math.inf)])
    column = next((each.index for each in weight.find(ir.Column)), None)
    return Guard(
        ir.all_of([where, ir.Not(ir.IsTrue(usable)), *_is_readable(weight)]),
        column,
        "missing-value",
        lambda at: msg("the weight is missing, negative or infinite {rows}", rows=at.rows),
        msg(
            "mend those rows, or leave them out: `exclude {name} is missing or {name} < 0`",
            name="weight" if column is None else as_written(schema.name_of(column)),
        ),
    )


def within_max_weight(schema: Schema, weight: ir.NumberExpr, where: ir.Condition) -> Guard:
    most = schema.settings.value("max_weight")
    return Guard(
        ir.all_of([where, ir.holds(weight, ">", float(most))]),
        next((each.index for each in weight.find(ir.Column)), None),
        "out-of-range",
        lambda at: msg(
            "the weight is above `max_weight`, which is {most}, {rows}",
            most=format_number(most),
            rows=at.rows,
        ),
        msg("raise it to the most that any row could weigh, in this file or not"),
    )


def within_range(
    value: ir.NumberExpr, ends: tuple[float, float], where: ir.Condition, asked_by: str
) -> Guard:
    outside = ir.any_of([ir.holds(value, "<", ends[0]), ir.holds(value, ">", ends[1])])
    return Guard(
        ir.all_of([where, outside]),
        next((each.index for each in value.find(ir.Column)), None),
        "out-of-range",
        lambda at: msg(
            "`{metric}` meets a value outside its range {rows}: {cell}",
            metric=asked_by,
            rows=at.rows,
            cell=at.cell,
        ),
        msg("mend those rows, or widen `range` to all that the column can hold"),
    )


def _is_readable(expr: ir.RowExpr) -> Iterator[ir.Condition]:
    """A cell that is no number has an error of its own."""
    return (ir.Not(ir.IsBad(each)) for each in expr.find(ir.AsNumber) if not each.lenient)


def usable_counts(schema: Schema, times: ir.AsNumber) -> Iterator[Guard]:
    column = ir.column_of(times)
    yield present(schema, times, "count")
    in_range = ir.all_of([ir.holds(times, ">=", 0), ir.holds(times, "<", MOST_ROWS)])
    yield Guard(
        ir.any_of([ir.Not(in_range), ir.holds(ir.calculate("floor", times), "!=", times)]),
        column,
        "bad-number",
        lambda at: msg(
            "{column} holds {cell} {rows}, which is no number of rows",
            column=schema.described(column),
            cell=at.cell,
            rows=at.rows,
        ),
        msg("for fractions, use `weight`"),
    )
    copies = (file.find(schema.name_of(column), None) for file in schema.inputs.files)
    yield from (_same_count(schema, times, at) for at in copies if at not in (None, column))


def _same_count(schema: Schema, times: ir.AsNumber, copy: int) -> Guard:
    return Guard(
        ir.holds(ir.AsNumber(ir.Column(copy)), "!=", times),
        copy,
        "rows-differ",
        lambda at: msg(
            "the count in {file} is {cell} {rows}, unlike that in {other}",
            file=schema.inputs.file_of(copy).name,
            cell=at.cell,
            rows=at.rows,
            other=schema.inputs.file_of(ir.column_of(times)).name,
        ),
        msg("models are compared on the same rows; group both files alike"),
    )
