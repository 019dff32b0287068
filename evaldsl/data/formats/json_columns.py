"""The columns of JSON rows that Arrow has parsed, and whether they say all that the rows do."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa

from evaldsl.data import arrays
from evaldsl.data.arrays import Array
from evaldsl.data.formats.jsonfields import Field, Route
from evaldsl.data.source import Form


def lacks_objects(cells: Array, field: Field, route: Route, columns: Collection[Route]) -> bool:
    """Whether some row lacks an object that all rows so far have had."""
    return any(
        (inner.null_count > cells.null_count and (*route, name) not in columns)
        or lacks_objects(inner, known, (*route, name), columns)
        for (name, known), inner in zip(field.fields.items(), cells.flatten(), strict=True)
        if known.fields
    )


def is_typed_enough(field: Field, forms: frozenset[Form]) -> bool:
    """Only Python gives an object or a list as the text that it is."""
    if dict in field.kinds:
        return forms <= {"search"}
    return not field.item or forms <= {"search", "lists"}


def is_listed(field: Field, forms: frozenset[Form]) -> bool:
    """Whether it is a list that Arrow can read for all it is wanted for, except its text."""
    return bool(field.item) and dict not in field.kinds and forms - {"lists"} == {"text"}


def is_faithful(column: Array, forms: frozenset[Form]) -> bool:
    """As floats, 1.10 would be the label 1.1, and a long id would lose digits."""
    if not pa.types.is_floating(column.type) or forms <= {"numbers", "search"}:
        return True
    values = arrays.values_of(column)[~arrays.nulls_of(column)]
    whole = "labels" not in forms or (values == np.rint(values)).all()
    return bool(whole and np.abs(values).max(initial=0) < 2**53)


def column_at(table: Any, route: Route) -> Array:
    array = arrays.whole(table.column(route[0]))
    for name in route[1:]:
        array = array.flatten()[array.type.get_field_index(name)]
    return pa.nulls(len(array)) if pa.types.is_struct(array.type) else array
