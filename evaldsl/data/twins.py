"""Columns of one name. They are presumed to agree, and offered as one until a row says no."""

import pyarrow as pa

from evaldsl.data.arrays import Array
from evaldsl.data.cells.strings import as_text
from evaldsl.data.frame import Deferred

TWINS_DIFFER = "twins-differ"  # the fact that a Reread settles


def agree(*columns: Array | Deferred) -> bool:
    one, other = (each.load() if isinstance(each, Deferred) else each for each in columns)
    if one.equals(other):
        return True
    # NaN equals nothing, and 1 may be stored as 1.0.
    is_nested = pa.types.is_nested(one.type) or pa.types.is_nested(other.type)
    return not is_nested and bool(as_text(one).equals(as_text(other)))
