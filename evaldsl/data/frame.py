"""A frame over Arrow arrays, which is what every format is read into."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from evaldsl.data import arrays
from evaldsl.data.arrays import Array, Mask
from evaldsl.data.cells import strings
from evaldsl.data.cells.conventions import Clue, Convention, Sighting, Topic
from evaldsl.data.cells.lists import Lists, lists_of, lone_numbers
from evaldsl.data.cells.numbers import UNSEEN, numbers_of
from evaldsl.data.source import Dates, Evidence, Labels, MergedNumbers, Numbers

Conventions = Mapping[tuple[int, Topic], Convention]


class Deferred(NamedTuple):
    """A column that is read only if need be: its type may answer a search."""

    type: Any
    load: Callable[[], Array]
    # The text of some rows, or with None of all, where the loaded cells have lost it.
    written: Callable[[Sequence[int] | None], Array] | None = None


class Batch(NamedTuple):
    rows: int
    columns: Mapping[int, Array | Deferred]
    from_text: bool = False  # floats in it were parsed from text, with a decimal point
    comma_zeros: bool = False  # the label `1,0` is `1`
    repeats: Mapping[int, Mask] = {}  # by column, the rows that a merged cell reaches into


def _numbers_of(
    array: Array, settled: Convention | None, missing: frozenset[str]
) -> tuple[Numbers, list[Clue]]:
    lone = lone_numbers(array, missing)
    return numbers_of(array, settled, missing) if lone is None else (lone, [])


class ArrowFrame:
    def __init__(
        self,
        batch: Batch,
        partition: int,
        offset: int,
        missing: frozenset[str],
        conventions: Conventions,
        check_list: Callable[[int, int], None],
    ) -> None:
        """`check_list` is given a column and the length of its longest list."""
        self._check_list = check_list
        self.rows = batch.rows
        self.offset = offset
        self._batch = batch
        self._partition = partition
        self._missing = missing
        self._conventions = conventions
        self._converted: dict[tuple[int, str], Any] = {}
        self._seen: set[Sighting] = set()

    def labels(self, column: int) -> Labels:
        if (column, "labels") not in self._converted:
            self._converted[column, "labels"] = strings.labels_of(
                self._named(column), self._missing
            )
        labels: Labels = self._converted[column, "labels"]
        return labels

    def numbers(self, column: int) -> Numbers:
        numbers: Numbers = self._by_convention(column, "numbers", _numbers_of)
        if self._batch.from_text and pa.types.is_floating(self._array(column).type):
            self._seen.add(Sighting(column, "numbers", UNSEEN))
        if (repeats := self._batch.repeats.get(column)) is not None:
            amounts = np.where(repeats, np.nan, numbers.values)
            return MergedNumbers.of(amounts, numbers.bad, numbers.values)
        return numbers

    def dates(self, column: int) -> Dates:
        from evaldsl.data.cells.dates import dates_of

        dates: Dates = self._by_convention(column, "dates", dates_of)
        return dates

    def lists(self, column: int) -> Lists:
        if (column, "lists") not in self._converted:
            self._converted[column, "lists"] = made = lists_of(self._array(column), self._missing)
            self._check_list(column, int(made.lengths.max(initial=0)))
        lists: Lists = self._converted[column, "lists"]
        return lists

    def text(self, column: int, rows: Sequence[int]) -> list[str | None]:
        chosen = strings.as_text(self._written(column, rows))
        return [text or None for text in arrays.to_strings(chosen)]

    def all_text(self, column: int) -> Array:
        """Every cell as written, in an Arrow array, for joins."""
        return strings.as_text(self._written(column))

    def ids(self, column: int) -> Array:
        """Every cell's clean label, in an Arrow array; the empty text where it is missing."""
        return strings.blanked(strings.cleaned(strings.as_text(self._named(column))), self._missing)

    def search(self, column: int, keys: frozenset[str]) -> frozenset[str]:
        if not strings.may_hold(self._batch.columns[column].type, keys):
            return frozenset()
        numeric = any(key.lstrip("-")[:1].isdigit() for key in keys)
        array = self._named(column) if numeric else self._array(column)
        return strings.search(array, keys, self._missing)

    def evidence(self) -> Evidence:
        return frozenset(self._seen)

    def _array(self, column: int) -> Array:
        array = self._batch.columns[column]
        return array.load() if isinstance(array, Deferred) else array

    def _written(self, column: int, rows: Sequence[int] | None = None) -> Array:
        if isinstance(cells := self._batch.columns[column], Deferred) and cells.written:
            return cells.written(rows)
        array = self._array(column)
        if rows is None:
            return array
        if pa.types.is_string_view(array.type) or pa.types.is_run_end_encoded(array.type):
            array = strings.plain(array)
        return arrays.take(array, rows)

    def _named(self, column: int) -> Array:
        """The cells as labels are made from them. Numbers need the comma, as evidence."""
        array = self._written(column)
        return strings.without_comma_zeros(array) if self._batch.comma_zeros else array

    def _by_convention(
        self, column: int, topic: Topic, convert: Callable[..., tuple[Any, list[Clue]]]
    ) -> Any:
        if (column, topic) not in self._converted:
            settled = self._conventions.get((column, topic))
            converted, clues = convert(self._array(column), settled, self._missing)
            self._converted[column, topic] = converted
            earliest = {clue[:2]: clue for clue in sorted(clues, reverse=True)}
            self._seen.update(self._sighting(column, topic, clue) for clue in earliest.values())
        return self._converted[column, topic]

    def _sighting(self, column: int, topic: Topic, clue: Clue) -> Sighting:
        if clue.strength in ("proved", "unseen"):
            return Sighting(column, topic, clue)
        text = self.text(column, [clue.row])[0] or ""
        placed = clue._replace(row=self.offset + clue.row)
        return Sighting(column, topic, placed, self._partition, text.strip())
