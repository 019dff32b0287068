"""Finds the true and the predicted sets of items in the columns, and the classes among them."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from evaldsl.base.diagnostics import SpecError, error, quoted
from evaldsl.base.labels import NO, YES, Matching
from evaldsl.binding.classes import Classes
from evaldsl.binding.columns import File, HeaderError, column_in
from evaldsl.binding.relabelling import renamed, renaming
from evaldsl.binding.schema import Schema
from evaldsl.counting.item_sets import ones_and_others
from evaldsl.ir import rows as ir
from evaldsl.ir import sets
from evaldsl.ir.queries import MOST_KEYS, Query
from evaldsl.ir.spec import Settings
from evaldsl.messages import msg

_CLASS = re.compile(r"\{class\}", re.IGNORECASE)
_AS_SPELT = Matching(ignore_case=False, booleans=False)


def is_pattern(setting: str | None) -> bool:
    return bool(setting and _CLASS.search(setting))


def named(pattern: str, label: str) -> str:
    return label.join(_CLASS.split(pattern))


def columns_in(items: sets.ItemSet) -> list[int]:
    return [column.index for column in items.find(ir.Column)]


def is_mark(cell: ir.LabelExpr) -> ir.Condition:
    return ir.IsTrue(ir.Matches(cell, YES | NO))


class SetClasses(Classes):
    """No class is the opposite of another, not even 0 of 1."""

    @property
    def has_positive(self) -> bool:
        return "positive" in self.settings

    def other_than(self, label: str) -> str:
        return f"not {label}"


class SetColumns:
    """What the sets of all models share. The first rows say how a list is to be read, and a guard
    then holds every row to that."""

    def __init__(self, schema: Schema) -> None:
        self._schema, self._settings = schema, schema.settings
        self.matching = Matching(self._settings.value("case") != "keep", booleans=False)
        self._declared: tuple[str, ...] = self._settings.value("classes", ())

    @cached_property
    def truth(self) -> sets.ItemSet:
        return self.relabelled(self._written_truth, self._settings, "truth")

    @cached_property
    def _written_truth(self) -> sets.ItemSet:
        schema, given = self._schema, self._settings.value("truth")
        if is_pattern(given):
            return self.marked(schema.truth_file, given, self._settings, "truth")
        items = self.in_column(schema.truth_column)
        if isinstance(items, sets.Listed) and (width := self._indicator_width(items.cell)):
            return sets.Indicated(items.cell, self._declared or tuple(map(str, range(width))))
        return items

    def relabelled(self, items: sets.ItemSet, settings: Settings, side: str) -> sets.ItemSet:
        if (found := renaming(settings, side)) is None:
            return items
        if isinstance(items, sets.Indicated) and self._declared:
            for old, new in zip(items.labels, found.applied(items.labels), strict=True):
                if old != new:
                    cause = msg(
                        "`classes` names the places of {column}, and `relabel` renames {label}",
                        column=self._schema.described(ir.column_of(items.cell)),
                        label=quoted(old),
                    )
                    fix = msg("list the final names in `classes`, and relabel only other columns")
                    raise SpecError(error("type", cause, fix, self._settings.span("classes")))
        return sets.Renamed(items, found, side)

    def like_truth(self, column: int) -> sets.ItemSet:
        """A prediction, or another file's truth. It may name labels where the truth does not."""
        items, truth = self.in_column(column), self._written_truth
        if not isinstance(items, sets.Listed):
            return items
        if isinstance(truth, sets.Indicated):
            first = self._schema.counter.first_values([items.cell]).lists(items.cell)
            has_marks = not ones_and_others(first)[1].all()
            is_named = not has_marks and not self._are_numbered(truth.labels)
            return items if is_named else sets.Indicated(items.cell, truth.labels)
        width, labels = self._indicator_width(items.cell), self.classes.labels
        # `[0, 1]` in every row may well be those two labels, but `[0, 1, 0]` is not.
        if not width or (width == 2 and {"0", "1"} <= set(labels)):
            return items
        numbers = tuple(map(str, range(width)))
        if not self._declared and not set(numbers).issuperset(labels):
            cause = msg(
                "{column} holds a 0 or 1 for each class, and nothing says which is for which",
                column=self._schema.described(column),
            )
            fix = msg("list the classes in the model's own order: `classes = […]`")
            raise SpecError(error("missing-setting", cause, fix))
        return sets.Indicated(items.cell, self._declared or numbers)

    @staticmethod
    def _are_numbered(labels: Sequence[str]) -> bool:
        return list(labels) == list(map(str, range(len(labels))))

    def in_column(self, column: int) -> sets.ItemSet:
        cell, separator = ir.AsList(ir.Column(column)), self._settings.value("multilabel")
        if entities := self._settings.value("entities"):
            return sets.Spans(cell) if entities == "spans" else sets.Tagged(cell, self.matching)
        if isinstance(separator, str):
            return sets.Split(ir.AsLabel(cell.column), separator)
        return sets.Listed(cell)

    def _indicator_width(self, cell: ir.AsList) -> int:
        """0 unless the first rows are equally long lists of 0 and 1."""
        lists = self._schema.counter.first_values([cell]).lists(cell)
        lengths = lists.lengths[~lists.missing & ~lists.bad]
        if not lengths.any() or ones_and_others(lists)[1].any():
            return 0
        width = int(np.bincount(lengths).argmax())
        # Only indicators repeat a value, so among these a list of another length is a fault.
        is_clear = width > 2 or (lengths == width).all()
        return width if is_clear and (width > 1 or len(self._declared) == 1) else 0

    def by_class(self, file: File, pattern: str, settings: Settings, key: str) -> dict[str, int]:
        """The columns by the labels in their names, which `relabel` has yet to rename."""
        at = settings.span(key)
        if "entities" in self._settings:
            cause = msg("entities cannot be read from a column for each class")
            raise HeaderError(error("type", cause, msg("name one column of lists"), at))
        if not self._declared:
            cause = msg("the pattern {pattern} needs `classes`", pattern=quoted(pattern))
            fix = msg("list every class that has a column: `classes = […]`")
            raise HeaderError(error("missing-setting", cause, fix, at))
        found = renaming(settings, "truth" if key == "truth" else "prediction")
        pairs = [(old, new) for old, new in (found.pairs if found else ()) if old]
        labels = []
        for label in self._declared:
            olds = [old for old, new in pairs if self.matching.key(new) == self.matching.key(label)]
            labels += [each for each in (label, *olds) if file.has(named(pattern, each))] or [label]
        return {label: column_in([file], named(pattern, label), at) for label in labels}

    def of_scores(self, file: File, pattern: str, settings: Settings) -> dict[str, int]:
        written = self.by_class(file, pattern, settings, "scores")
        classes = [self._schema.classes.spelled(renamed(settings, label)) for label in written]
        if len(set(classes)) < len(classes):
            cause = msg(
                "after `relabel`, {pattern} gives a class two scores", pattern=quoted(pattern)
            )
            fix = msg("scores are not added up; save one column for each class")
            raise SpecError(error("ambiguous-column", cause, fix, settings.span("scores")))
        return dict(zip(classes, written.values(), strict=True))

    def marked(self, file: File, pattern: str, settings: Settings, key: str) -> sets.Flagged:
        """A yes/no column for each class."""
        columns = self.by_class(file, pattern, settings, key)
        marks = (ir.Matches(ir.AsLabel(ir.Column(column)), YES) for column in columns.values())
        return sets.Flagged(tuple(columns), tuple(marks))

    def classes_of(self, items: sets.ItemSet) -> sets.ClassOf:
        return sets.ClassOf(sets.Overlap(items, sets.NO_ITEMS, self.matching))

    def spellings_query(self, items: sets.ItemSet) -> Query:
        overlap = sets.Overlap(items, sets.NO_ITEMS, _AS_SPELT)
        keys, reducer = (sets.ClassOf(overlap),), sets.CountItems(overlap)
        return self._schema.query(keys=keys, reducer=reducer, most=MOST_KEYS)

    def spellings(self, items: sets.ItemSet) -> dict[str, int]:
        """How many items have each."""
        tally = self._schema.counter.ask(self.spellings_query(items))
        return {label: number for (label,), number in tally.as_dict().items()}

    @cached_property
    def classes(self) -> Classes:
        truth = self.truth
        found = self.spellings(truth)
        if isinstance(written := self._written_truth, sets.Indicated):
            places = (renamed(self._settings, label, "truth") for label in written.labels)
            found = dict.fromkeys(places, 0) | found
        if not found and not self._declared:
            from evaldsl.binding.set_checks import why_no_class

            raise why_no_class(self._schema, truth)
        return SetClasses(found, self._settings)
