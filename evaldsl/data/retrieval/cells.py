"""The items in one frame: a row each, or listed in the cells of a column."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from evaldsl.base.diagnostics import quoted
from evaldsl.base.labels import LOOSELY, NO, YES
from evaldsl.data import arrays
from evaldsl.data.arrays import Array, Mask, Rows
from evaldsl.data.cells import strings
from evaldsl.data.cells.lists import PLAIN, Lists
from evaldsl.data.hashing import Hashes, hashes_of
from evaldsl.data.join.ids import composite
from evaldsl.data.problems import shortened
from evaldsl.data.retrieval.items import Codes, Floats, Items, hashed
from evaldsl.data.roles import named_like, squeezed
from evaldsl.data.source import Labels, Numbers
from evaldsl.messages import Message, msg

_ANSWERS = dict.fromkeys(YES, 1.0) | dict.fromkeys(NO, 0.0)
_GRADE_FIELDS = ("value", "1", "grade", "relevance", "rel", "relevant", "label", "score")
_LIKE_A_GRADE = re.compile("relevan|grade|rating|judg|gain|truth|label|score|相关")


class Fault(NamedTuple):
    """A cell that cannot be used. It is told only once the file's conventions are settled."""

    row: int
    column: int
    code: str
    cause: Callable[..., Message]  # takes the `column`'s name and the `line`
    fix: Message


class FrameItems:
    def __init__(self, frame: Any, query: Sequence[int]) -> None:
        """With no `query` columns, each row is a query."""
        self._frame = frame
        self.faults: list[Fault] = []
        self.names: Array | None = None
        self.queries: Codes = np.arange(frame.rows, dtype=np.int32)
        self._of_names: Hashes = np.zeros(frame.rows, np.uint64)
        if query:
            coded = self._ids(query).dictionary_encode(null_encoding="encode")
            self.names, self.queries = coded.dictionary, arrays.values_of(coded.indices)
            self._of_names = hashes_of(self.names)

    def in_rows(self, item: Sequence[int], column: int, are_grades: bool) -> Items:
        cells = self._frame.numbers(column)
        if are_grades:
            cells = _grades(cells, partial(self._frame.labels, column))
        self._no_numbers(cells.bad, column)
        blank = np.isnan(cells.values)
        blank[cells.bad] = False
        self._blank(blank, column, msg("fill it in, or remove the item"))
        if not item:
            return Items(self.queries, cells.values, None, None)
        return self._named(self.queries, cells.values, self._ids(item))

    def in_lists(self, column: int, are_grades: bool) -> Items:
        lists: Lists = self._frame.lists(column)
        self._blank(lists.missing, column, msg("write [] where a query has no items"))
        owners, ids = lists.owners, _ids_in(lists)
        unnamed = lists.any(arrays.text_sizes(ids) == 0)
        self._fault(
            np.flatnonzero(lists.bad | unnamed),
            column,
            "bad-row",
            lambda **at: msg(
                "column {column} holds {cell} on line {line}, which is no whole list of ids", **at
            ),
            msg(
                'write each list in full, as JSON does: ["d7", "d3"]; a column with the grade of '
                "one item a row is named by `truth`"
            ),
        )
        # A list is in ranking order, whatever else its items hold. A mapping has no order.
        fields: tuple[str, ...] = (
            _GRADE_FIELDS if are_grades else ("value",) * ("key" in lists.fields)
        )
        by_name = {squeezed(name): name for name in lists.fields}
        numbers: Floats = np.ones(len(owners)) if are_grades else -lists.places.astype(float)
        # A grade that is passed over would make every listed item relevant.
        fields += tuple(filter(_LIKE_A_GRADE.search, by_name)) if are_grades else ()
        if field := next((by_name[name] for name in fields if name in by_name), None):
            cells = lists.numbers(field)
            numbers = (_grades(cells, partial(lists.labels, field)) if are_grades else cells).values
            self._no_numbers(owners[np.isnan(numbers)], column)
        return self._named(self.queries[owners], numbers, ids)._replace(rows=owners)

    def _named(self, queries: Codes, numbers: Floats, ids: Array) -> Items:
        return Items(queries, numbers, ids, hashed(hashes_of(ids), self._of_names[queries]))

    def _ids(self, columns: Sequence[int]) -> Array:
        ids = composite(self._frame, columns)
        for column in columns if ids.null_count else ():
            blank = arrays.nulls_of(composite(self._frame, [column]))
            self._blank(blank, column, msg("fill it in, or remove the row"))
        return ids

    def _blank(self, rows: Mask, column: int, fix: Message) -> None:
        def cause(column: str, line: int, cell: str) -> Message:
            return msg("column {column} is missing on line {line}", column=column, line=line)

        self._fault(np.flatnonzero(rows), column, "missing-value", cause, fix)

    def _no_numbers(self, rows: Rows, column: int) -> None:
        self._fault(
            rows,
            column,
            "bad-number",
            lambda **at: msg(
                "column {column} holds {cell} on line {line}, where a number is needed", **at
            ),
            msg("write scores and grades as numbers; an item is relevant from the grade 1"),
        )

    def _fault(
        self, rows: Rows, column: int, code: str, cause: Callable[..., Message], fix: Message
    ) -> None:
        if len(rows):
            row = int(rows[0])
            cell = quoted(shortened(self._frame.text(column, [row])[0] or ""))
            self.faults.append(Fault(row, column, code, partial(cause, cell=cell), fix))


def _grades(cells: Numbers, labels: Callable[[], Labels]) -> Numbers:
    """Yes is 1 and no is 0. An infinite grade is bad."""
    values, bad = np.array(cells.values, float), cells.bad
    if len(bad):
        codes, texts = labels()
        answers = np.array([_ANSWERS.get(LOOSELY.key(text or ""), np.nan) for text in texts])
        values[bad] = answers[codes[bad]]
    bad = np.union1d(bad[np.isnan(values[bad])], np.flatnonzero(np.isinf(values)))
    values[bad] = np.nan
    return Numbers(values, bad)


def _ids_in(lists: Lists) -> Array:
    """The empty text for an item that has none."""
    names = list(lists.fields)
    named = (names[at] for role in ("item", "id") for at in named_like(role, names))
    field = next((name for name in (PLAIN, "key", "0", *named) if name in names), None)
    cells = pa.nulls(int(lists.offsets[-1]), pa.string()) if field is None else lists.fields[field]
    return strings.cleaned(strings.as_text(cells)).cast(pa.large_string())
