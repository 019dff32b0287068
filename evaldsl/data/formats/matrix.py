"""A confusion matrix as a book prints it, read as one line for each of its cells."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from evaldsl.base.diagnostics import DataError, quoted
from evaldsl.base.labels import clean_label
from evaldsl.data import arrays, problems
from evaldsl.data.cells.strings import as_text
from evaldsl.data.formats.header import NUMBER, is_total_word
from evaldsl.data.formats.memory import Table
from evaldsl.data.formats.part import Part, ReadContext
from evaldsl.data.frame import Deferred
from evaldsl.data.roles import named_like
from evaldsl.data.source import Wanted
from evaldsl.messages import PAUSE, Message, joined, msg

_MOST_CELLS = 1 << 24
# `1.000` may be a thousand, so only one or two zeros may follow a point.
_COUNT = re.compile(r"[0-9]{1,15}(?:\.00?)?|[1-9][0-9]{0,2}(?:,(?!000$)[0-9]{3})+")
_LAYOUT = msg("a matrix has one class atop each column, one before each row, and counts between")


class _Row(NamedTuple):
    line: int
    label: str
    cells: list[str]


class Matrix(Table):
    """Has the columns `truth`, `prediction` and `count`."""

    # Translators: completes "… cannot be spread over a cluster".
    local_because = msg("a confusion matrix")

    def __init__(self, part: Part, context: ReadContext) -> None:
        self.name = part.name
        self.sheet = part.sheet if isinstance(part, Table) else None
        down = context.options.matrix == "truth down"  # code
        if not part.has_rows():
            raise problems.no_rows(part.name)
        lines, cells = _texts_of(part)
        names = list(part.columns)
        of_a_list = isinstance(context.options.sheet, tuple) and names[-1] == "sheet"
        title = cells.pop()[0] if of_a_list else None
        corner, tops, rows = self._labelled(names[: len(cells)], lines, cells)
        self._check_corner(corner, down)
        tops, rows, counts = self._without_totals(tops, rows)
        for labels in (tops, [row.label for row in rows]):
            if twice := [label for at, label in enumerate(labels) if label in labels[:at]]:
                cause = msg("the matrix has the class {label} twice", label=quoted(twice[0]))
                raise self._problem(cause, msg("add up the counts of the two"))
        self._lines = [row.line for row in rows for _ in tops]
        sides = [[row.label for row in rows for _ in tops], tops * len(rows)]
        texts = [*(sides if down else sides[::-1]), [str(n) for row in counts for n in row]]
        roles = ("truth", "prediction", "count")
        columns = list(zip(roles, map(arrays.from_strings, texts), strict=True))
        kind = (
            msg("confusion matrix with a row for each true class")
            if down
            else msg("confusion matrix with a column for each true class")
        )
        if title:
            columns.append(("sheet", arrays.repeated(title, len(self._lines))))
        super().__init__(part.name, joined([part.description, kind], PAUSE), columns, context)
        self.notes = [note for note in part.notes if note.code not in ("no-header", "empty-rows")]

    def lines(self, piece: range, rows: Sequence[int]) -> list[int]:
        return [self._lines[piece.start + row] for row in rows]

    def _labelled(
        self, names: list[str], lines: list[int], columns: list[list[str]]
    ) -> tuple[str, list[str], list[_Row]]:
        """The corner, the classes along the top, and the rows."""
        filled = [at for at, cells in enumerate(columns) if any(cells) or not _unnamed(names, at)]
        worded = [at for at in filled if any(c and not NUMBER.fullmatch(c) for c in columns[at])]
        # A caption such as `Actual` may stand before the classes.
        if len(worded) > 1 and len(set(filter(None, columns[worded[0]]))) == 1 < len(lines):
            filled.remove(worded.pop(0))
        # Where the classes are numbers, only their column is not headed by one.
        found = worded or [
            at for at in filled if not NUMBER.fullmatch(names[at]) and not is_total_word(names[at])
        ]
        if not found or (not worded and len(found) > 1) or len(filled) < 2:
            cause = msg("no column of {file} names the classes of the rows", file=self.name)
            raise self._problem(cause, _LAYOUT)
        side = found[0]
        others = [at for at in filled if at != side]
        if blank := [at for at in others if _unnamed(names, at)]:
            cause = msg("column {place} of the matrix names no class", place=blank[0] + 1)
            raise self._problem(cause, _LAYOUT)
        rows = [
            _Row(line, clean_label(columns[side][row]), [columns[at][row] for at in others])
            for row, line in enumerate(lines)
        ]
        for row in rows:
            if not row.label:
                cause = msg("line {line} of the matrix names no class", line=row.line)
                raise self._problem(cause, _LAYOUT, row.line)
        return names[side], [names[at] for at in others], rows

    def _check_corner(self, corner: str, down: bool) -> None:
        """Read the wrong way, misses and false alarms change places."""
        sides = corner.split("\\")[:2]
        roles = ("prediction", "truth") if down else ("truth", "prediction")
        if any(named_like(role, [side]) for role, side in zip(roles, sides, strict=False)):
            cause = msg(
                "the corner of the matrix says {corner}, which is the other way round",
                corner=quoted(corner),
            )
            other = "truth across" if down else "truth down"  # code
            fix = msg("write matrix = {other}, or correct the corner", other=quoted(other))
            raise self._problem(cause, fix)

    def _without_totals(
        self, tops: list[str], rows: list[_Row]
    ) -> tuple[list[str], list[_Row], list[list[int]]]:
        right = len(tops) > 1 and _is_total(tops[-1])
        bottom = len(rows) > 1 and _is_total(rows[-1].label)
        # A pivot table leaves its zeros blank; its totals prove that they are zeros.
        counts = [
            [
                self._count(row, top, cell, right or bottom)
                for top, cell in zip(tops, row.cells, strict=True)
            ]
            for row in rows
        ]
        if bottom:
            last, totals = rows.pop(), counts.pop()
            for at, top in enumerate(tops):
                if last.cells[at] or not (right and at == len(tops) - 1):
                    self._check_total(last, top, totals[at], sum(each[at] for each in counts))
        if right:
            for row, own in zip(rows, counts, strict=True):
                self._check_total(row, tops[-1], own.pop(), sum(own))
        tops = tops[:-1] if right else tops
        self._refuse_unnamed_totals(tops, [row.label for row in rows], counts)
        return tops, rows, counts

    def _refuse_unnamed_totals(
        self, tops: list[str], sides: list[str], counts: list[list[int]]
    ) -> None:
        """Totals under another word, such as `Σ` or `support`, would be judged as a class."""
        right = len(tops) > 2 and all(row[-1] == sum(row[:-1]) for row in counts)
        bottom = len(sides) > 2 and all(c[-1] == sum(c[:-1]) for c in zip(*counts, strict=True))
        for sums, label, other_side in ((right, tops[-1], sides), (bottom, sides[-1], tops)):
            if sums and ((right and bottom) or label not in other_side):
                cause = msg("{label} in the matrix holds totals, not a class", label=quoted(label))
                raise self._problem(cause, msg("delete the totals, or call them `Total`"))

    def _count(self, row: _Row, top: str, cell: str, may_be_blank: bool) -> int:
        if _COUNT.fullmatch(cell) or (may_be_blank and not cell):
            return int(cell.replace(",", "").partition(".")[0] or 0)
        cause = msg(
            "line {line}, column `{column}`, holds {cell}, which is no number of rows",
            line=row.line,
            column=top,
            cell=quoted(problems.shortened(cell)),
        )
        fix = msg("write whole counts in plain digits, with 0 for none; shares cannot be judged")
        raise problems.problem("bad-number", cause, fix, self.name, row.line)

    def _check_total(self, row: _Row, top: str, given: int, added: int) -> None:
        if given != added:
            cause = msg(
                "the total on line {line}, column `{column}`, is {given:,}, "
                "but its cells add up to {added:,}",
                line=row.line,
                column=top,
                given=given,
                added=added,
            )
            fix = msg("look for a mistyped count, or a class that was left out")
            raise problems.problem("bad-row", cause, fix, self.name, row.line)

    def _problem(self, cause: Message, fix: Message, line: int | None = None) -> DataError:
        return problems.problem("bad-file", cause, fix, self.name, line)


def _is_total(label: str) -> bool:
    """pandas heads its margins with `All`."""
    return is_total_word(label) or label == "All"


def _unnamed(names: Sequence[str], at: int) -> bool:
    return names[at] == f"column {at + 1}"


def _texts_of(part: Part) -> tuple[list[int], list[list[str]]]:
    """Each row's line, and each column's cells."""
    wanted: Wanted = {at: frozenset({"text", "labels"}) for at in range(len(part.columns))}
    lines: list[int] = []
    columns: list[list[str]] = [[] for _ in wanted]
    for piece, _ in part.pieces():
        rows = 0
        for batch in part.read(piece, wanted):
            rows += batch.rows
            if (len(lines) + rows) * len(columns) > _MOST_CELLS:
                cause = msg("{file} is too large for a confusion matrix", file=part.name)
                fix = msg("remove `matrix` if the file has a row for each prediction")
                raise problems.problem("limit", cause, fix, part.name)
            for at, cells in enumerate(columns):
                array = batch.columns[at]
                texts = as_text(array.load() if isinstance(array, Deferred) else array)
                cells += [(text or "").strip() for text in texts.to_pylist()]
        lines += part.lines(piece, range(rows))
    return lines, columns
