"""The joined data as the spec sees it: its columns, its truth, and the rows that count."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from evaldsl.base.diagnostics import Diagnostic, SpecError, error, quoted
from evaldsl.base.labels import LOOSELY, Matching, clean_label
from evaldsl.base.nodes import find_all
from evaldsl.binding import truth
from evaldsl.binding.classes import Classes, matching_for, usual_spellings
from evaldsl.binding.columns import File, column_in
from evaldsl.binding.inputs import Inputs
from evaldsl.binding.relabelling import class_cell, matching_in
from evaldsl.counting.counter import Counter
from evaldsl.counting.numbering import spelled
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import COUNT, MOST_KEYS, Census, Query, Reducer
from evaldsl.ir.spec import Spec
from evaldsl.messages import Message, msg

if TYPE_CHECKING:
    from evaldsl.binding.set_columns import SetColumns


class Schema:
    """Answers questions about the data, and caches the answers. Asking changes nothing else."""

    def __init__(
        self, spec: Spec, inputs: Inputs, counter: Counter, excluded: ir.Condition = ir.NEVER
    ) -> None:
        self.spec, self.settings, self.inputs, self.counter = spec, spec.settings, inputs, counter
        self.excluded = excluded
        self._respellings: dict[ir.RowExpr, dict[str, str]] = {}

    # Columns

    def name_of(self, column: int) -> str:
        return self.inputs.source.columns[column]

    def described(self, column: int) -> Message:
        name = quoted(self.name_of(column))
        if self.inputs.files[1:]:
            return msg("column {name} of {file}", name=name, file=self.inputs.file_of(column).name)
        return msg("column {name}", name=name)

    def setting_column(self, key: str) -> int | None:
        if key not in self.settings:
            return None
        return column_in(self.inputs.shared, self.settings.value(key), self.settings.span(key))

    @cached_property
    def image_columns(self) -> list[int]:
        names = self.settings.value("images").columns if "images" in self.settings else ()
        return [column_in(self.inputs.shared, name, self.settings.span("images")) for name in names]

    def census(self, columns: Iterable[int], dates: bool = False) -> list[Query]:
        """A query for each column, so that any later choice of them needs no other scan."""
        return [Query(reducer=Census(ir.AsNumber(ir.Column(at), dates))) for at in columns]

    def holds(self, columns: Sequence[int], dates: bool = False) -> list[bool]:
        """Whether the filled cells of each column are mostly numbers, or dates."""
        self.counter.fetch(queries := self.census(columns, dates))
        return [_mostly(*self.counter[query]) for query in queries]

    def seems_to_hold(self, columns: Sequence[int], dates: bool = False) -> list[bool]:
        """As `holds`, by the first rows alone: good for a hint, never for a verdict."""
        numbers = [ir.AsNumber(ir.Column(column), dates) for column in columns]
        first = self.counter.first_values(numbers)
        return [_mostly(*first.census(number)) for number in numbers]

    @cached_property
    def named_values(self) -> frozenset[str]:
        """The keys of the texts that the spec's conditions look for."""
        statements = (*self.spec.rules, *self.spec.exclusions, *self.spec.shows)
        texts = [text for each in find_all(statements, ir.OneOf) for text in each.texts]
        texts += (word.text for word in find_all(statements, ir.Word))
        return frozenset(LOOSELY.key(clean_label(text)) for text in texts)

    # Rows

    @cached_property
    def times(self) -> ir.AsNumber | None:
        """How many rows each line stands for."""
        column = self.setting_column("count")
        return None if column is None else ir.AsNumber(ir.Column(column))

    @cached_property
    def weight(self) -> ir.AsNumber | None:
        column = self.setting_column("weight")
        return None if column is None else ir.AsNumber(ir.Column(column))

    @cached_property
    def subject(self) -> ir.AsLabel | None:
        column = self.setting_column("subject")
        return None if column is None else ir.AsLabel(ir.Column(column))

    @cached_property
    def included(self) -> ir.Condition:
        left_out = [self.excluded, *([ir.holds(self.times, "==", 0)] if self.times else [])]
        return ir.all_of(ir.Not(ir.IsTrue(each)) for each in left_out if each != ir.NEVER)

    def query(
        self,
        where: ir.Condition = ir.ALWAYS,
        keys: tuple[ir.RowExpr, ...] = (),
        reducer: Reducer = COUNT,
        most: int | None = None,
    ) -> Query:
        return Query(ir.all_of([self.included, where]), keys, reducer, self.times, most)

    def values_query(self, label: ir.RowExpr) -> Query:
        return self.query(keys=(label,), most=MOST_KEYS)

    def rows_by_value(self, label: ir.RowExpr) -> dict[str, int]:
        tally = self.counter[self.values_query(label)]
        rows: dict[Any, int] = dict(zip(spelled(tally.keys[0]), tally.rows.tolist(), strict=True))
        rows.pop(None, None)
        return rows

    def values_of(self, label: ir.RowExpr) -> list[str]:
        values = spelled(self.counter[self.values_query(label)].keys[0])
        return [value for value in values if value is not None]

    def no_rows(self) -> Diagnostic:
        cause = msg("no row of {file} is left to judge", file=self.inputs.data.name)
        if self.spec.exclusions:
            return error("no-rows", cause, msg("check what `exclude` leaves out"))
        return error("no-rows", cause, msg("check the file"))

    # Truth

    def set_outputs(self, file: File) -> set[int]:
        return truth.set_outputs(self.spec, self.inputs, file)

    @cached_property
    def truth_file(self) -> File:
        return truth.truth_file(self.settings, self.inputs)

    @cached_property
    def truth_column(self) -> int:
        return truth.truth_column(self.spec, self.inputs)

    def is_truth(self, column: int) -> bool:
        try:
            return column == self.truth_column
        except SpecError:
            return False

    @cached_property
    def true_label(self) -> ir.AsLabel:
        return class_cell(self.truth_column, self.settings, "truth")

    @cached_property
    def relabels(self) -> bool:
        return any("relabel" in settings for settings in self.spec.all_settings)

    @cached_property
    def set_columns(self) -> "SetColumns":
        from evaldsl.binding.set_columns import SetColumns

        return SetColumns(self)

    @cached_property
    def classes(self) -> Classes:
        if self.settings.has_sets:
            return self.set_columns.classes
        self.counter.fetch([self.values_query(self.true_label)])
        if not (rows := self.rows_by_value(self.true_label)):
            raise SpecError(self.no_rows())
        return Classes(rows, self.settings)

    # Spellings

    def matching_of(self, label: ir.RowExpr) -> Matching:
        """How the spec's texts are compared with this label."""
        return matching_in(self.settings) if ir.is_class(label) else LOOSELY

    def respelling(self, key: ir.RowExpr) -> Callable[[str], str] | None:
        """Merges the spellings of one class, or of one group."""
        if ir.is_class(key):
            return self.classes.spelled
        changed = self.odd_spellings(key) if isinstance(key, ir.AsLabel) else {}
        return (lambda label: changed.get(label, label)) if changed else None

    def odd_spellings(self, key: ir.AsLabel) -> dict[str, str]:
        """Each value that more rows spell in another way, with that spelling."""
        if key not in self._respellings:
            values = self.values_of(key)
            matching = matching_for(values)
            may_be_odd = matching.booleans or len(set(map(str.casefold, values))) < len(values)
            rows = self.rows_by_value(key) if may_be_odd else {}
            usual = usual_spellings(rows, matching)
            odd = rows.keys() - usual.values()
            self._respellings[key] = {label: usual[matching.key(label)] for label in odd}
        return self._respellings[key]


def _mostly(readable: int, unreadable: int) -> bool:
    return readable > 0 and readable >= unreadable
