"""What typed tables share: structs become columns with dotted names."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from evaldsl.data.arrays import Array
from evaldsl.data.cells.logical_types import PandasType, pandas_type


class Leaf(NamedTuple):
    name: str
    route: tuple[int, ...]  # positions from the table's column down through its structs
    type: Any
    special: PandasType | None


def leaves(fields: Iterable[Any], prefix: str = "", route: tuple[int, ...] = ()) -> Iterator[Leaf]:
    for at, field in enumerate(fields):
        special = pandas_type(field.type, field.metadata)
        if pa.types.is_struct(field.type) and not special:
            yield from leaves(field.type, f"{prefix}{field.name}.", (*route, at))
        else:
            yield Leaf(prefix + field.name, (*route, at), field.type, special)


def descend(array: Array, route: Iterable[int]) -> Array:
    for at in route:
        array = array.flatten()[at]
    return array
