"""Tables as strings, cut to size and saying what was cut. They hold users' text unescaped."""

from collections.abc import Sequence
from typing import NamedTuple

from evaldsl.base.formatting import TEXT_STYLES, Number, Style
from evaldsl.base.report import Cell, Table
from evaldsl.messages import Message, Text, listing, msg, plural
from evaldsl.render.escaping import shortened
from evaldsl.render.explaining import number_text
from evaldsl.render.wording import MISSING

TRUE_AXIS = msg("true class")
PREDICTED_AXIS = msg("predicted class")
OTHERS = msg("(others)")
TOTAL = msg("total")


class Sheet(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]  # by column
    remarks: list[Message]
    unclipped: frozenset[int] = frozenset()

    def first_columns(self, most: int) -> "Sheet":
        dropped = [shortened(name, 30) for name in self.header[most:]]
        if not dropped:
            return self
        remark = plural(
            len(dropped),
            "{count:,} more column not shown: {names}.",
            "{count:,} more columns not shown: {names}.",
            names=listing(dropped),
        )
        rows = [row[:most] for row in self.rows]
        remarks = [remark, *self.remarks]
        return Sheet(self.header[:most], rows, self.numeric[:most], remarks, self.unclipped)


class Matrix(NamedTuple):
    """Counts by true class (down) and predicted class (across)."""

    true: list[str]
    predicted: list[str]
    counts: list[list[Number]]
    lumped: bool  # the last row and column each stand for all the other classes
    remarks: list[Message]

    @property
    def true_totals(self) -> list[Number]:
        return [sum(row) for row in self.counts]

    @property
    def predicted_totals(self) -> list[Number]:
        return [sum(row[at] for row in self.counts) for at in range(len(self.predicted))]

    def sheet(self) -> Sheet:
        body = [*self.counts, self.predicted_totals]
        rows = [
            [name, *(number_text(count, "number") for count in (*row, sum(row)))]
            for name, row in zip([*self.true, str(TOTAL)], body, strict=True)
        ]
        header = [str(TRUE_AXIS), *self.predicted, str(TOTAL)]
        return Sheet(header, rows, [at > 0 for at in range(len(header))], self.remarks)


def sheet_of(table: Table, most_rows: int) -> Sheet:
    rows = table.rows[:most_rows]
    if table.plot and len(table.rows) > most_rows:
        # The start of a curve says little about the rest of it.
        last = len(table.rows) - 1
        rows = tuple(table.rows[at * last // (most_rows - 1)] for at in range(most_rows))
        remarks = [
            msg(
                "{shown} of {count:,} rows are shown, evenly spaced.",
                shown=most_rows,
                count=len(table.rows),
            )
        ]
        remarks += _left_out(table.more)
    else:
        remarks = _left_out(len(table.rows) - len(rows) + table.more)
    if not table.rows and not table.more and not table.remarks:
        remarks.append(msg("No rows."))
    blank = str(MISSING) if table.kind == "groups" else ""
    columns = [
        _column([row[at] for row in rows], style, blank) for at, style in enumerate(table.styles)
    ]
    return Sheet(
        list(map(str, table.columns)),
        [list(row) for row in zip(*columns, strict=True)],
        [style not in TEXT_STYLES for style in table.styles],
        [*remarks, *table.remarks],
        frozenset(at for at, style in enumerate(table.styles) if style == "code"),
    )


def _left_out(rows: int) -> list[Message]:
    if not rows:
        return []
    return [plural(rows, "{count:,} more row not shown.", "{count:,} more rows not shown.")]


def _column(cells: Sequence[Cell], style: Style, blank: str) -> list[str]:
    if style in TEXT_STYLES:
        return [blank if cell is None else _plain(cell) for cell in cells]
    texts = [str(cell) if isinstance(cell, Text) else number_text(cell, style) for cell in cells]
    if style == "share" and any("." in text for text in texts):
        # 90.0% under 66.7%, so that the digits line up.
        return [
            f"{t[:-1]}.0%" if t[:-1].lstrip("-").isdigit() and t[-1] == "%" else t for t in texts
        ]
    return texts


def _plain(cell: Text | Number) -> str:
    return str(cell) if isinstance(cell, Text) else number_text(cell, "number")


def matrix_of(table: Table, most_classes: int) -> Matrix:
    """Beyond `most_classes`, those with the most mistakes are kept and the rest are added up."""
    true = [_plain(MISSING if row[0] is None else row[0]) for row in table.rows]
    predicted = list(map(str, table.columns[1:]))
    counts: list[list[Number]] = [
        [0 if cell is None or isinstance(cell, Text) else cell for cell in row[1:]]
        for row in table.rows
    ]
    whole = Matrix(true, predicted, counts, False, [*_left_out(table.more), *table.remarks])
    if max(len(true), len(predicted)) <= most_classes:
        return whole
    mistakes = _mistakes_by_class(whole)
    kept = set(sorted(mistakes, key=lambda name: -mistakes[name])[: most_classes - 1])
    across = [at for at, name in enumerate(predicted) if name in kept]
    other_columns = [at for at, name in enumerate(predicted) if name not in kept]
    rows: list[list[Number]] = []
    other_rows: list[list[Number]] = []
    for name, row in zip(true, counts, strict=True):
        narrow = [*(row[at] for at in across), sum(row[at] for at in other_columns)]
        (rows if name in kept else other_rows).append(narrow)
    rows.append([sum(row[at] for row in other_rows) for at in range(len(across) + 1)])
    remark = msg(
        "Of {count:,} classes, the {shown:,} with the most mistakes are shown; "
        "{others} adds up the rest, right or wrong.",
        count=len(mistakes),
        shown=len(kept),
        others=OTHERS,
    )
    return Matrix(
        [*(name for name in true if name in kept), str(OTHERS)],
        [*(predicted[at] for at in across), str(OTHERS)],
        rows,
        True,
        [remark, *whole.remarks],
    )


def _mistakes_by_class(matrix: Matrix) -> dict[str, Number]:
    mistakes: dict[str, Number] = dict.fromkeys([*matrix.true, *matrix.predicted], 0)
    for true, row in zip(matrix.true, matrix.counts, strict=True):
        for predicted, count in zip(matrix.predicted, row, strict=True):
            if count and true != predicted:
                mistakes[true] += count
                mistakes[predicted] += count
    return mistakes
