"""Tables as strings, cut to size and saying what was cut. They hold users' text unescaped."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evaldsl.base.bin_names import as_read
from evaldsl.base.formatting import TEXT_STYLES, Number, Style
from evaldsl.base.report import FEWEST_ROWS, Cell, Focus, ImageFile, Ratio, Table
from evaldsl.messages import Message, Text, joined, listing, msg, plural
from evaldsl.render.escaping import shortened
from evaldsl.render.explaining import number_text
from evaldsl.render.wording import MISSING

TRUE_AXIS = msg("true class")
PREDICTED_AXIS = msg("predicted class")
OTHERS = msg("(others)")
TOTAL = msg("total")
LONGEST_KEPT = 2_000  # characters of a cell that is never hidden
_SMALL = "*"
# By whether the row is truly positive, and whether it is predicted so.
_CELL_NAMES = {(True, True): "TP", (True, False): "FN", (False, True): "FP", (False, False): "TN"}


class Sheet(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]  # by column
    remarks: list[Message]
    unclipped: frozenset[int] = frozenset()
    focus: Focus | None = None
    images: Sequence[ImageFile] = ()

    @property
    def kept(self) -> tuple[int, ...]:
        return self.focus.kept if self.focus else ()

    def first_columns(self, most: int) -> "Sheet":
        """Of a listing, those that matter most."""
        order = [*self.focus.kept, *self.focus.others] if self.focus else range(len(self.header))
        return self.only(order[: max(most, len(self.kept))])

    def only(self, columns: Iterable[int]) -> "Sheet":
        shown = sorted(columns)
        dropped = [shortened(name, 30) for at, name in enumerate(self.header) if at not in shown]
        if not dropped:
            return self
        remarks = [
            plural(
                len(dropped),
                "{count:,} more column not shown: {names}.",
                "{count:,} more columns not shown: {names}.",
                names=listing(dropped),
            )
        ]
        if self.focus:
            hint = msg("A listing's `with = […]` picks columns.")
            remarks = [joined([*remarks, hint], " ")]
        return self._replace(
            header=[self.header[at] for at in shown],
            rows=[[row[at] for at in shown] for row in self.rows],
            numeric=[self.numeric[at] for at in shown],
            remarks=[*remarks, *self.remarks],
            focus=self.focus and Focus(tuple(map(shown.index, self.kept)), ()),
        )


class Matrix(NamedTuple):
    """Counts by true class (down) and predicted class (across)."""

    true: list[str]
    predicted: list[str]
    counts: list[list[Number]]
    lumped: bool  # the last row and column each stand for all the other classes
    remarks: list[Message]
    positive: str | None = None

    def name_of(self, down: int, across: int) -> str:
        """Empty unless one class stands against another."""
        if self.positive is None:
            return ""
        truly, flagged = self.true[down], self.predicted[across]
        return _CELL_NAMES[truly == self.positive, flagged == self.positive]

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
        for across in range(len(self.predicted) if self.positive is not None else 0):
            size = max(len(row[across + 1]) for row in rows)
            for down, row in enumerate(rows[:-1]):
                row[across + 1] = f"{self.name_of(down, across)} {row[across + 1]:>{size}}"
        header = [str(TRUE_AXIS), *self.predicted, str(TOTAL)]
        return Sheet(header, rows, [at > 0 for at in range(len(header))], self.remarks)


def sheet_of(table: Table, most_rows: int, with_counts: bool = True) -> Sheet:
    """Small groups are marked even without the counts."""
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
    counts = table.counts[:most_rows]
    for at, ratios in enumerate(zip(*counts, strict=True)):
        columns[at] = _counted(columns[at], ratios, with_counts)
    if any(each and each.is_small for row in counts for each in row):
        small = msg(
            "{mark} rests on fewer than {rows} rows, so it proves little.",
            mark=_SMALL,
            rows=FEWEST_ROWS,
        )
        remarks.append(small)
    return Sheet(
        list(map(str, table.columns)),
        [list(row) for row in zip(*columns, strict=True)],
        [style not in TEXT_STYLES for style in table.styles],
        [*remarks, *table.remarks],
        frozenset(at for at, style in enumerate(table.styles) if style == "code"),
        table.focus,
        table.images[:most_rows],
    )


def _counted(rates: list[str], ratios: Sequence[Ratio | None], with_counts: bool) -> list[str]:
    """`98.7% (76/77)`, padded so that the rates still line up."""

    def tail(ratio: Ratio) -> str:
        top, bottom = (number_text(each, "number") for each in (ratio.top, ratio.bottom))
        return f" ({top}/{bottom})" * with_counts + _SMALL * ratio.is_small

    tails = [tail(each) if each else "" for each in ratios]
    size = max(map(len, tails))
    return [rate + each.ljust(size) for rate, each in zip(rates, tails, strict=True)]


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
    return str(as_read(cell)) if isinstance(cell, Text) else number_text(cell, "number")


def matrix_of(table: Table, most_classes: int) -> Matrix:
    """Beyond `most_classes`, those with the most mistakes are kept and the rest are added up."""
    true = [_plain(MISSING if row[0] is None else row[0]) for row in table.rows]
    predicted = list(map(str, table.columns[1:]))
    counts: list[list[Number]] = [
        [0 if cell is None or isinstance(cell, Text) else cell for cell in row[1:]]
        for row in table.rows
    ]
    remarks = [*_left_out(table.more), *table.remarks]
    whole = Matrix(true, predicted, counts, False, remarks, table.positive)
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
