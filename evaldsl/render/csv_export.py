"""A table as CSV that a spreadsheet opens correctly and never runs."""

import math
import re

from evaldsl.base.formatting import to_float
from evaldsl.base.report import Cell, Table
from evaldsl.messages import Text
from evaldsl.render.escaping import UNSAFE, visible
from evaldsl.render.wording import MISSING

# Excel also takes the full-width signs where the system's language is Chinese or Japanese.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")
_UNWRITABLE = re.compile(rf"[\x00-\x08\x0b\x0c\x0e-\x1f{UNSAFE}]")


def render_csv(table: Table) -> bytes:
    """With a byte order mark, without which Excel reads Chinese in the system's code page."""
    missing = _text(MISSING) if table.kind == "groups" else '""'
    blanks = [missing if style == "text" else "" for style in table.styles]
    lines = [",".join(map(_text, table.columns))]
    for row in table.rows:
        lines.append(
            ",".join(_cell(cell) or blank for cell, blank in zip(row, blanks, strict=True))
        )
    return "".join(f"{line}\r\n" for line in lines).encode("utf-8-sig")


def _cell(cell: Cell) -> str:
    if cell is None:
        return ""
    if isinstance(cell, Text):
        return _text(cell)
    number = to_float(cell)
    if not math.isfinite(number):
        return "" if math.isnan(number) else _text(str(number))
    return str(cell) if isinstance(cell, int) else repr(number).removesuffix(".0")


def _text(text: Text) -> str:
    text = _UNWRITABLE.sub(lambda match: visible(match[0]), str(text))
    if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"'
