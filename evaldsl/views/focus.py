"""Which columns of a listing tell a person most."""

import re
from collections.abc import Sequence

from evaldsl.base.report import Focus, Table

_OF_REMARKS = re.compile(r"remark|comment|(?<![a-z])notes?\b|reason|备注|備註|说明|原因|描述", re.I)
_LETTER = re.compile(r"[^\W\d_]")
_PROSE = re.compile(r"[^\W\d_] \S+ [^\W\d_]|[\u3400-\u9fff]{5}")


def focus_of(table: Table, kept: Sequence[bool]) -> Focus:
    """People's own words come first, then labels, then numbers, and last what is blank."""

    def rank(at: int) -> int:
        name = table.columns[at]
        cells = [cell for row in table.rows if isinstance(cell := row[at], str) and cell]
        if not cells:
            return 4
        if isinstance(name, str) and _OF_REMARKS.search(name):
            return 0
        if any(map(_PROSE.search, cells)):
            return 1
        return 2 if any(map(_LETTER.search, cells)) else 3

    others = sorted((at for at, is_kept in enumerate(kept) if not is_kept), key=rank)
    return Focus(tuple(at for at, is_kept in enumerate(kept) if is_kept), tuple(others))
