"""Which of a table's first rows is its header, in delimited text and in workbooks."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from evaldsl.base.diagnostics import Diagnostic, quoted
from evaldsl.data.problems import remark, shortened
from evaldsl.data.roles import ROLE_NAMES, named_like
from evaldsl.messages import plural

Row = Sequence[str]

SAMPLE_ROWS = 64
_MOST_TITLE_ROWS = 32
_MOST_FULL_TITLE_ROWS = 8
NUMBER = re.compile(r"[-+]?[\d.,]*\d(?:[eE][-+]?\d+)?%?")
_TOTALS = (
    "total",
    "totals",
    "grandtotal",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "合计",
    "小计",
    "共计",
    "总计",
    "总和",
    "汇总",
)


def extent(row: Row) -> int:
    """How many cells there are up to the last that holds something."""
    if row and row[-1]:
        return len(row)
    return next((len(row) - at for at, cell in enumerate(reversed(row)) if cell), 0)


def find_header(rows: Sequence[Row]) -> int | None:
    """The first row that holds anything, unless it is a title above what is plainly a header."""
    filled = [at for at, row in enumerate(rows) if any(row)]
    if not filled:
        return None
    presumed = _header_by_shape(rows, filled)
    if any(named_like(role, rows[presumed]) for role in ROLE_NAMES):
        return presumed
    later = filled[filled.index(presumed) + 1 :][:_MOST_FULL_TITLE_ROWS]
    return next((at for at in later if names_roles(rows[at], rows[at + 1 :])), presumed)


def names_roles(row: Row, beneath: Sequence[Row]) -> bool:
    """`y` and `gold` are labels too, so it takes two roles, in words that no later row repeats."""
    if any(map(NUMBER.fullmatch, row)):
        return False
    roles = [found for role in ROLE_NAMES if (found := named_like(role, row))]
    names = [(at, row[at]) for found in roles for at in found]
    recurs = any(name in later[at : at + 1] for later in beneath for at, name in names)
    return len(roles) > 1 and any(map(any, beneath)) and not recurs


def _header_by_shape(rows: Sequence[Row], filled: Sequence[int]) -> int:
    lower_half = Counter(extent(rows[at]) for at in reversed(filled[len(filled) // 2 :]))
    usual = lower_half.most_common(1)[0][0]
    for place, at in enumerate(filled[:_MOST_TITLE_ROWS]):
        beneath = [rows[later] for later in filled[place + 1 :]]
        if not _may_be_header(rows[at], usual, beneath):
            continue
        titles = [rows[earlier] for earlier in filled[:place]]
        set_apart = at > 0 and not any(rows[at - 1])
        plainly_titles = all(map(_is_title, titles))
        # A header may leave some of its columns unnamed.
        gappy = any(len(row) == len(rows[at]) < 2 * _filled(row) for row in titles)
        if gappy and not (set_apart or plainly_titles):
            break
        if titles and _names_columns(rows[at], beneath, set_apart or plainly_titles):
            return at
        break
    return filled[0]


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _is_comment(row: Row) -> bool:
    return row[0].startswith(("#", "//"))


def _is_title(row: Row) -> bool:
    return _is_comment(row) or (_filled(row) == 1 and not NUMBER.fullmatch("".join(row)))


def _may_be_header(row: Row, usual: int, beneath: Sequence[Row]) -> bool:
    following = beneath[0] if beneath else row
    if _is_comment(row) and (_is_comment(following) or extent(row) != usual):
        return not beneath
    if _filled(row) == 1 and row[0]:
        return usual == 1 and _filled(following) == 1
    return extent(row) >= usual and (_filled(row) > 1 or _filled(following) <= 2)


def _names_columns(row: Row, beneath: Sequence[Row], expected: bool) -> bool:
    """A data row must never be taken for the header, so look for what sets a header apart."""
    columns = [[later[at] for later in beneath if at < len(later)] for at in range(len(row))]
    words = [at for at, cell in enumerate(row) if cell and not NUMBER.fullmatch(cell)]
    if not expected and len(beneath) < 3:
        return False
    if not words or any(row[at] in columns[at] for at in words):
        return False
    if any(columns[at] and all(map(NUMBER.fullmatch, columns[at])) for at in words):
        return True
    repeating = any(2 * len(set(columns[at])) <= len(columns[at]) > 0 for at in words)
    return len(words) == _filled(row) and (expected or repeating)


def title_notes(file: str, above: Sequence[Row]) -> tuple[Diagnostic, ...]:
    titles = [next(filter(None, row)) for row in above if any(row)]
    if not titles:
        return ()
    cause = plural(
        len(titles),
        "skipped {count:,} row above the header of {file}, starting with {title}",
        "skipped {count:,} rows above the header of {file}, starting with {title}",
        file=file,
        title=quoted(shortened(titles[0])),
    )
    return (remark("title-rows", cause, None, file),)


def is_rule(row: Row, names: Row, piped: bool) -> bool:
    """Whether the row only underlines the header, as Markdown and database shells do."""
    if not any(row) or len(row) != len(names):
        return False
    pairs = [(cell, name) for cell, name in zip(row, names, strict=True) if cell or name]
    if not all(re.fullmatch(r":?-+:?", cell) for cell, _ in pairs):
        return False
    # A short dash may be a label, or stand for a missing value.
    if piped:
        return not row[0] or all(len(cell) > 1 for cell, _ in pairs)
    return all(len(cell) >= max(len(name), 2) for cell, name in pairs)


def is_total_word(cell: str) -> bool:
    """Chinese forms space out a short word: `合  计`."""
    return "".join(cell.rstrip(":： ").casefold().split()) in _TOTALS


def is_total(row: Row, recurs: Callable[[str], bool]) -> bool:
    """Whether a table's last row sums up the others, as spreadsheets often have it.

    `recurs` tells whether another row starts with this word, which makes it a value.
    """
    cells = [cell for cell in row if cell]
    named = bool(cells) and is_total_word(cells[0])
    if not named or len(row) < 2 or not all(map(NUMBER.fullmatch, cells[1:])):
        return False
    return len(cells) < len(row) or not recurs(cells[0])
