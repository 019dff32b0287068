"""Tables in memory: pandas, Polars, Arrow, a dict of columns or a list of rows.

None of those libraries is imported here; a table is known by what it can do.
"""

import datetime
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from evaldsl.base.diagnostics import DataError, Diagnostic
from evaldsl.data import arrays
from evaldsl.data.arrays import Array
from evaldsl.data.cells.conventions import NO_MARKS
from evaldsl.data.cells.logical_types import meant, pandas_type
from evaldsl.data.formats.part import ReadContext, column_names
from evaldsl.data.formats.structs import descend, leaves
from evaldsl.data.frame import Batch
from evaldsl.data.problems import problem
from evaldsl.data.source import Wanted
from evaldsl.messages import Message, msg, plural


class Table:
    notes: Sequence[Diagnostic] = ()
    sparse = False
    # Translators: completes "… cannot be spread over a cluster".
    local_because = msg("a table")
    marks = NO_MARKS
    sheet: str | None = None  # its title, in a workbook

    def __init__(
        self,
        name: str,
        description: Message,
        columns: Sequence[tuple[str, Array]],
        context: ReadContext,
    ) -> None:
        self.name = name
        self.description = description
        self.columns = column_names(name, (column for column, _ in columns))
        self._arrays = [array for _, array in columns]
        self._rows = len(self._arrays[0]) if columns else 0
        self._step = context.frame_rows

    def has_rows(self) -> bool:
        return self._rows > 0

    def pieces(self) -> Iterator[tuple[range, float]]:
        for start in range(0, self._rows, self._step):
            end = min(start + self._step, self._rows)
            yield range(start, end), end / self._rows

    def read(self, piece: range, wanted: Wanted) -> Iterator[Batch]:
        cut = {at: arrays.whole(self._arrays[at][piece.start : piece.stop]) for at in wanted}
        yield Batch(len(piece), cut)

    def lines(self, piece: range, rows: Sequence[int]) -> list[int]:
        return [piece.start + row + 1 for row in rows]


Columns = tuple[Message, list[tuple[str, Array]]]  # with what kind of table they came from


class KeptTable:
    """A table that is converted once, when it is first read."""

    def __init__(self, table: object) -> None:
        self._table = table

    @cached_property
    def columns(self) -> Columns:
        return self.convert()

    def convert(self) -> Columns:
        return columns_in(self._table)


def columns_in(table: Any) -> Columns:
    if isinstance(table, KeptTable):
        return table.columns
    description, given = _columns_of(table)
    return description, [leaf for name, values in given for leaf in _flattened(_name(name), values)]


def open_table(table: Any, called: str, context: ReadContext) -> Table:
    description, columns = columns_in(table)
    for name, array in columns:
        if len(array) != len(columns[0][1]):
            cause = plural(
                len(array),
                "column `{column}` has {count:,} row, but `{first}` has {rows:,}",
                "column `{column}` has {count:,} rows, but `{first}` has {rows:,}",
                column=name,
                first=columns[0][0],
                rows=len(columns[0][1]),
            )
            raise problem("bad-row", cause, msg("give every column one value for each row"), called)
    return Table(called, description, columns, context)


def _columns_of(table: Any) -> tuple[Message, Iterable[tuple[object, Any]]]:
    library = type(table).__module__.partition(".")[0]
    if library == "polars" and hasattr(table, "collect"):
        table = table.collect()
    if hasattr(table, "iloc") and hasattr(table, "columns"):
        # An index counts only if it has a name: the default one merely numbers the rows.
        levels = [name for name in table.index.names if name is not None and name not in table]
        index = [(name, table.index.get_level_values(name)) for name in levels]
        return msg("pandas table"), [*index, *table.items()]
    if library == "polars" and hasattr(table, "get_columns"):
        return msg("Polars table"), [(column.name, column) for column in table.get_columns()]
    if isinstance(table, Mapping):
        return msg("dict of columns"), table.items()
    if isinstance(table, np.ndarray) and table.dtype.names:
        return msg("NumPy records"), [(name, table[name]) for name in table.dtype.names]
    if hasattr(table, "__arrow_c_stream__") and not hasattr(table, "dtype"):
        if not isinstance(table, pa.Table):
            table = pa.RecordBatchReader.from_stream(table).read_all()
        return msg("Arrow table"), [
            (field.name, meant(column, pandas_type(field.type, field.metadata)))
            for field, column in zip(table.schema, table.columns, strict=True)
        ]
    if isinstance(table, list | tuple):
        rows = [row._asdict() if hasattr(row, "_asdict") else row for row in table]
        if all(isinstance(row, Mapping) for row in rows):
            return msg("list of rows"), _fields_of(rows)
    raise _not_a_table(msg("a {type} is not a table with named columns", type=type(table).__name__))


def _not_a_table(cause: Message) -> DataError:
    fix = msg("give a path, a pandas, Polars or Arrow table, a dict of columns or a list of dicts")
    return problem("bad-file", cause, fix, None)


def _name(name: object) -> str:
    return ".".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)


def _fields_of(rows: Sequence[Any]) -> Iterator[tuple[object, list[Any]]]:
    rows = [row if isinstance(row, Mapping) else {} for row in rows]
    for name in dict.fromkeys(name for row in rows for name in row):
        yield name, [row.get(name) for row in rows]


def _flattened(name: str, values: Any) -> Iterator[tuple[str, Array]]:
    if isinstance(values, str | bytes | Mapping | set) or not hasattr(values, "__len__"):
        raise _not_a_table(
            msg(
                "column `{column}` is a {type}, not a list of values",
                column=name,
                type=type(values).__name__,
            )
        )
    array = _typed(values)
    if array is not None and pa.types.is_struct(array.type):
        whole = arrays.whole(array)
        for leaf in leaves(array.type, f"{name}."):
            yield leaf.name, meant(descend(whole, leaf.route), leaf.special)
    elif array is not None:
        yield name, meant(array, pandas_type(array.type))
    else:
        yield from _from_objects(name, list(values))


def _typed(values: Any) -> Array | None:
    """The column as Arrow has or would have it, or None if it holds Python objects."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if not hasattr(values, "dtype") or str(values.dtype).lower() == "object":
        return None
    try:
        if hasattr(values, "to_arrow"):
            return values.to_arrow()
        if hasattr(values, "isna"):
            return pa.array(values, from_pandas=True)
        values = np.asanyarray(values)
        values = values[:, 0] if values.shape[1:] == (1,) else values
        if values.ndim == 2 and values.shape[1] and (items := _typed(values.ravel())) is not None:
            return pa.FixedSizeListArray.from_arrays(items, values.shape[1])
        if values.ndim > 1:
            return None
        if values.dtype.kind in "biuf" and values.dtype.isnative and values.itemsize <= 8:
            return arrays.from_numpy(np.ma.getdata(values), np.ma.getmaskarray(values))
        return pa.array(values)
    except (pa.ArrowException, TypeError, ValueError):
        return None


def _from_objects(name: str, cells: list[Any]) -> Iterator[tuple[str, Array]]:
    kinds = set(map(type, cells)) - {type(None)}
    if any(issubclass(kind, Mapping) for kind in kinds):
        for field, values in _fields_of(cells):
            yield from _from_objects(f"{name}.{field}", values)
        if not all(isinstance(cell, Mapping) for cell in cells):
            yield name, arrays.from_strings(list(map(_spelt, cells)))
    elif kinds and kinds <= {list, tuple, np.ndarray} and (lists := _as_lists(cells)) is not None:
        yield name, lists
    elif kinds and kinds <= {float, np.float64}:
        yield name, arrays.from_numpy(np.array(cells, np.float64))
    elif kinds == {np.float32}:
        yield name, arrays.from_numpy(np.array(cells, np.float32))
    else:
        yield name, arrays.from_strings(cells if kinds <= {str} else list(map(_spelt, cells)))


def _as_lists(cells: list[Any]) -> Array | None:
    """None where the items are of mixed types, which are then kept as text."""
    try:
        return pa.array(cells)
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        return None


def _spelt(cell: Any) -> str | None:
    """One text for cells of mixed types, which Arrow would refuse or round."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool | np.bool_):
        return "true" if cell else "false"
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if getattr(cell, "ndim", None) == 0 and not isinstance(cell, np.generic):
        return None if cell is np.ma.masked else _spelt(cell.item())
    if isinstance(cell, Mapping):
        named = {str(key): value for key, value in cell.items()}
        return json.dumps(named, ensure_ascii=False, default=str) if cell else None
    if isinstance(cell, list | tuple | np.ndarray):
        listed = cell.tolist() if isinstance(cell, np.ndarray) else cell
        return json.dumps(listed, ensure_ascii=False, default=str)
    # NaN and NaT differ from themselves; pandas' NA cannot even say.
    if cell is None or type(cell).__name__ == "NAType" or cell != cell:
        return None
    if isinstance(cell, datetime.timedelta):
        return str(cell.total_seconds())
    return str(cell / np.timedelta64(1, "s") if isinstance(cell, np.timedelta64) else cell)
