"""Sets the items of rows against each other, and counts them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.labels import Matching
from evaldsl.counting import item_sets
from evaldsl.counting.aggregates import Summing
from evaldsl.counting.item_sets import Items
from evaldsl.counting.numbering import Codes, Numbering, taken
from evaldsl.counting.reducers import Keeping
from evaldsl.counting.reduction import Batch
from evaldsl.counting.row_values import TRUE, UNKNOWN, RowValues
from evaldsl.counting.runs import Runs, runs_of
from evaldsl.counting.tally import State, Tally, usable_times
from evaldsl.data.source import Labels
from evaldsl.ir import sets
from evaldsl.ir.queries import Query
from evaldsl.ir.rows import IsMissing, OfSets


class Compared(NamedTuple):
    items: Items  # in the order of their rows, each once
    outcomes: NDArray[np.int8]  # places in `OUTCOMES`


def worked_out(rows: RowValues, expr: OfSets) -> Any:
    match expr:
        case sets.ItemSet():
            return _items(rows, expr)
        case sets.Overlap(truth, prediction, matching):
            items, holders = _united([rows.of_sets(truth), rows.of_sets(prediction)], matching)
            # The truth is bit 0 and the prediction bit 1, so an item of both has 3.
            return Compared(items, (holders % 3).astype(np.int8))
        case sets.IsFaulty(items):
            return rows.of_sets(items).faulty * np.int8(TRUE)
        case sets.Holds(items, label, matching):
            found, held = rows.of_sets(items), np.zeros(rows.size, np.int8)
            held[found.owners[_are_of(found.classes, label, matching)]] = TRUE
            held[_unread(rows, items)] = UNKNOWN
            return held
        case sets.Number(overlap, outcome, label):
            found, outcomes = rows.of_sets(overlap)
            counted = outcomes == sets.OUTCOMES.index(outcome)
            if label is not None:
                counted &= _are_of(found.classes, label, overlap.matching)
            numbers = np.bincount(found.owners[counted], minlength=rows.size)
            unread = _unread(rows, overlap.truth) | _unread(rows, overlap.prediction)
            return np.where(unread, np.nan, numbers)
        case sets.Described(overlap, outcome):
            found, outcomes = rows.of_sets(overlap)
            texts = _Texts(found.only(outcomes == sets.OUTCOMES.index(outcome)))
            return Labels(np.arange(rows.size), texts)
        case sets.ClassOf(overlap):
            return rows.of_sets(overlap).items.classes
        case sets.OutcomeOf(overlap):
            return Labels(rows.of_sets(overlap).outcomes, sets.OUTCOMES)
        case sets.IfCleared(overlap):
            return Labels(rows.of_sets(overlap).outcomes, ("fn", "fn", None))
        case sets.ScoreOf(overlap, labels, scores):
            found, key = rows.of_sets(overlap).items, overlap.matching.key
            places = {key(label): place for place, label in enumerate(labels)}
            own = np.array([places.get(key(text or ""), -1) for text in found.classes.values])
            of_items = own[found.classes.codes]
            return np.where(of_items < 0, -np.inf, rows.matrix(scores)[of_items, found.owners])
    raise AssertionError(f"{expr!r} has no value")


def _items(rows: RowValues, expr: sets.ItemSet) -> Items:
    match expr:
        case sets.Listed(cell):
            return item_sets.listed(rows.lists(cell))
        case sets.Indicated(cell, labels):
            return item_sets.indicated(rows.lists(cell), labels)
        case sets.Tagged(cell, matching):
            return item_sets.tagged(rows.lists(cell), matching)
        case sets.Spans(cell):
            return item_sets.spans(rows.lists(cell))
        case sets.Split(cell, separator):
            return item_sets.split(rows.labels(cell), separator)
        case sets.Flagged(labels, conditions):
            flags = [rows.truth(condition) == TRUE for condition in conditions]
            return item_sets.flagged(labels, flags, rows.size)
        case sets.Renamed(written, renaming):
            blank = _blank(rows, written) if sets.name_of_blanks(expr) else None
            return item_sets.renamed(rows.of_sets(written), renaming, blank)
        case sets.Agreed(members, least, matching):
            items, holders = _united(list(map(rows.of_sets, members)), matching)
            votes = sum(holders >> bit & 1 for bit in range(len(members)))
            return items.only(votes >= least)
    raise AssertionError(f"{expr!r} has no items")


def _unread(rows: RowValues, expr: sets.ItemSet) -> Any:
    """Such rows must not pass for empty sets, which an `exclude` might then drop."""
    unread, written = rows.of_sets(expr).faulty, sets.as_written(expr)
    if not isinstance(written, sets.InList):
        return unread
    lists = rows.lists(written.cell)
    return unread | lists.bad if sets.name_of_blanks(expr) else unread | lists.bad | lists.missing


def _blank(rows: RowValues, expr: sets.ItemSet) -> Any:
    if isinstance(expr, sets.InList | sets.Split):
        return rows.truth(IsMissing(expr.cell)) == TRUE
    return None


def _are_of(classes: Labels, label: str, matching: Matching) -> Any:
    key = matching.key(label)
    fits = [text is not None and matching.key(text) == key for text in classes.values]
    return (
        classes.codes == fits.index(True) if sum(fits) == 1 else np.array(fits, bool)[classes.codes]
    )


def _united(parts: Sequence[Items], matching: Matching) -> tuple[Items, NDArray[np.int64]]:
    """Each distinct item, and a bit for each part that holds it.

    An item's row, place, class and part make one integer, so that one sort finds the equal ones.
    """
    spellings: dict[str, str] = {}
    for part in parts:
        for text in filter(None, part.classes.values):
            spellings.setdefault(matching.key(text), text)
    numbers = {key: number for number, key in enumerate(spellings)}
    width, keys = len(numbers) + 1, np.concatenate([part.owners for part in parts]).astype(np.int64)
    places = None
    if placed := [part.places for part in parts if part.places is not None]:
        places, of_items = np.unique(np.concatenate(placed), return_inverse=True)
        keys = keys * len(places) + of_items
    tails = []
    for number, (codes, texts) in enumerate(part.classes for part in parts):
        shared = np.array([numbers[matching.key(text)] if text else 0 for text in texts], np.int64)
        tails.append((shared * len(parts) + number)[codes])
    keys = np.sort(keys * (width * len(parts)) + np.concatenate(tails))
    keys, holder = np.divmod(keys, len(parts))
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    holders = np.bitwise_or.reduceat(1 << holder, firsts) if len(keys) else keys
    owners, classes = np.divmod(keys[firsts], width)
    if places is not None:
        owners, of_items = np.divmod(owners, max(len(places), 1))
        places = places[of_items]
    # A key must have a value even where there is no item.
    labels = Labels(classes, [*spellings.values(), None])
    return Items(owners, labels, parts[0].faulty, places), holders


class _Texts(Sequence[str | None]):
    """Each row's items in words, made only for the rows that are listed."""

    def __init__(self, items: Items) -> None:
        self._items = items

    def __len__(self) -> int:
        return len(self._items.faulty)

    def __getitem__(self, row: Any) -> Any:
        if row >= len(self):
            raise IndexError(row)
        own = self._items.only(slice(*np.searchsorted(self._items.owners, [row, row + 1])))
        labels = [str(own.classes.values[code]) for code in own.classes.codes]
        if own.places is None:
            return ", ".join(sorted(labels)) or None
        ends = map(item_sets.ends_of, own.places.tolist())
        texts = (f"{label}[{at[0]}:{at[1]}]" for label, at in zip(labels, ends, strict=True))
        return ", ".join(texts) or None


def _numbered(job: Query, rows: RowValues, owners: NDArray[np.intp]) -> Numbering:
    keys = [
        rows.key(key) if isinstance(key, sets.OfItem) else taken(rows.key(key), owners)
        for key in job.keys
    ]
    return Numbering(keys, len(owners))


class ItemKeeping(Keeping):
    reducer: sets.KeepItems

    def partial(self, job: Query, batch: Batch) -> Runs:
        rows = batch.values
        owners = rows.of_sets(self.reducer.overlap).items.owners
        columns = [
            rows.of_sets(each) if isinstance(each, sets.ScoreOf) else rows.numbers(each)[owners]
            for each in self.reducer.numbers
        ]
        return runs_of(_numbered(job, rows, owners), columns)


class ItemCounting(Summing):
    reducer: Any  # a `CountItems`

    def partial(self, job: Query, batch: Batch) -> Tally:
        rows = batch.values
        owners = rows.of_sets(self.reducer.overlap).items.owners
        times = None if job.times is None else usable_times(rows.numbers(job.times))[owners]
        state: State = ()
        if self.reducer.weight is not None:
            weights = rows.numbers(self.reducer.weight)[owners].astype(float)
            with np.errstate(all="ignore"):
                state = (weights if times is None else np.where(times == 0, 0, weights * times),)
        return self.tally(_numbered(job, rows, owners), times, state)

    def reduce(self, codes: Codes, space: int, state: State) -> State:
        return super().reduce(codes, space, state) if state else ()
