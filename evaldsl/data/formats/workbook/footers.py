"""The totals and signatures under a sheet's table."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from evaldsl.base.diagnostics import DataError, Diagnostic, quoted
from evaldsl.data import problems
from evaldsl.data.formats.header import is_total, is_total_word
from evaldsl.data.formats.workbook.grid import Cells, Grid, spelt
from evaldsl.data.formats.workbook.outline import Outline
from evaldsl.data.roles import named_like
from evaldsl.messages import msg, plural

# A word that could also be a label, such as 审核, needs its colon.
_SIGNATURE = re.compile(
    r"(?:(?:制表|填表|签字|签名)人?|(?:编制|审核|复核|审批|批准|核准|确认|检验|记录|负责)[人员]"
    r"|(?:prepared|checked|reviewed|approved|signed|inspected) by)(?:[\s:：].*)?"  # code
    r"|(?:编制|审核|复核|审批|批准|核准|确认|检验|记录|盖章|(?:制表|填表)?日期|备注|注|signature|date)"
    r"\s*[:：].*",
    re.IGNORECASE | re.DOTALL,
)
# `sum` and `total` may be values in the midst of a table, but these are not.
_SUBTOTALS = frozenset({"小计", "合计", "总计", "Subtotal", "subtotal"})


class Footer(NamedTuple):
    rows: list[int]
    # For a column, a row with a cell that may be a value of it. A spec must not read that column.
    doubtful: dict[int, int]


def footer_of(name: str, grid: Grid, table: Outline) -> Footer:
    """The closing rows to skip. Raises for one that may as well be a row of the table."""
    end = len(table.rows) if len(table.columns) > 1 else 0
    first = end
    while first and _is_closing(grid, table.rows, first - 1, len(table.columns)):
        first -= 1
    body, footer = table.rows[:first], Footer(table.rows[first:end], {})
    judged = {
        table.columns[at]
        for role in ("truth", "prediction", "score")
        for at in named_like(role, table.names)
    }
    for row in footer.rows:
        cells = sorted(grid.rows[row].items())
        # After `制表：`, the other cells hold names and dates.
        named = _is_signature(cells[0][1]) and cells[0][1].endswith(tuple(":："))
        if len(cells) == len(table.columns) and not all(isinstance(c, str) for _, c in cells):
            raise refusal(name, grid, row)
        for column, cell in cells[1:]:
            values = [grid.rows[at][column] for at in body if column in grid.rows[at]]
            if _is_signature(cell) or (named and not isinstance(cell, int | float)):
                continue
            if column in judged:
                raise refusal(name, grid, row)
            if not _sums_up(cell, values):
                footer.doubtful.setdefault(column, row)
    _refuse_remarks(name, grid, table, body)
    for row in body if end else ():
        if not _SUBTOTALS.isdisjoint(grid.rows[row].values()) and _is_subtotal(grid.rows[row]):
            cause = msg("line {line} is a subtotal, not a row of the table", line=row + 1)
            fix = msg("delete that line")
            raise problems.problem("bad-row", cause, fix, name, row + 1, None, _excerpt(grid, row))
    return footer


def refusal(name: str, grid: Grid, row: int) -> DataError:
    return problems.footer(name, row + 1, _excerpt(grid, row))


def footer_note(name: str, grid: Grid, rows: Sequence[int]) -> Diagnostic:
    cause = plural(
        len(rows),
        "skipped {count:,} row under the table in {file}, starting with {text} on line {line}",
        "skipped {count:,} rows under the table in {file}, starting with {text} on line {line}",
        file=name,
        text=quoted(problems.shortened(_excerpt(grid, rows[0]))),
        line=rows[0] + 1,
    )
    return problems.remark("footer-rows", cause, None, name)


def _is_closing(grid: Grid, rows: Sequence[int], place: int, width: int) -> bool:
    """A word is a value if another row has it too, or if a label stands beside it."""
    cells = grid.rows[rows[place]]
    word = cells[column := min(cells)]
    if not isinstance(word, str) or not (is_total_word(word) or _SIGNATURE.fullmatch(word)):
        return False
    words = {(at, cell) for at, cell in cells.items() if isinstance(cell, str)}
    if any(words & grid.rows[row].items() for row in rows[:place]):
        return False
    # A row with no gaps is data unless it is all numbers, or all signatures.
    others = [cell for at, cell in cells.items() if at != column and isinstance(cell, str)]
    return (
        len(cells) < width or all(map(_SIGNATURE.fullmatch, others)) or word.endswith(tuple(":："))
    )


def _is_signature(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_SIGNATURE.fullmatch(cell))


def _is_subtotal(cells: Cells) -> bool:
    """Only names come before the word, and only numbers after it."""
    ordered = [cell for _, cell in sorted(cells.items())]
    words = [cell for cell in ordered if isinstance(cell, str)]
    return words[-1] in _SUBTOTALS and ordered[: len(words)] == words


def _sums_up(cell: Any, values: Sequence[Any]) -> bool:
    if not values or not all(type(each) in (int, float) for each in (cell, *values)):
        return False
    return math.isclose(cell, sum(values)) and len(set(values)) > 2


def _refuse_remarks(name: str, grid: Grid, table: Outline, body: Sequence[int]) -> None:
    """A remark is a lone cell; it must also be set apart, or it may be a row with gaps."""
    first = table.columns[0] if body else 0

    def recurs(word: str) -> bool:
        return sum(spelt(grid.get(row, first)) == word for row in body) > 1

    for place in reversed(range(len(body))):
        cells = grid.texts(body[place], table.columns)
        alone = not any(cells[1:])
        if is_total(cells, recurs) or (alone and place and body[place] > body[place - 1] + 1):
            raise refusal(name, grid, body[place])
        if not alone:
            break


def _excerpt(grid: Grid, row: int) -> str:
    return " ".join(grid.texts(row, sorted(grid.rows[row])))
