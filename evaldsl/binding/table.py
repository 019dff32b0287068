"""The joined data as the spec sees it: its columns, its truth, and the rows that count."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from evaldsl.base.diagnostics import DataError, Diagnostic, SpecError, error, note, quoted
from evaldsl.base.labels import Matching
from evaldsl.binding import truth
from evaldsl.binding.classes import Classes, matching_for, usual_spellings
from evaldsl.binding.columns import File, HeaderError, as_written, column_in
from evaldsl.binding.guards import Check, Guard, broken_guards
from evaldsl.binding.inputs import Inputs
from evaldsl.counting.counter import Counter
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import COUNT, MOST_KEYS, Query, Reducer
from evaldsl.ir.spec import Spec
from evaldsl.messages import listing

_MOST_ROWS = 2.0**53  # a float counts no further


class DataTable:
    def __init__(self, spec: Spec, inputs: Inputs, counter: Counter) -> None:
        self.spec, self.settings, self.inputs, self.counter = spec, spec.settings, inputs, counter
        self.excluded: ir.Condition = ir.NEVER
        self.guards: dict[Guard, None] = {}
        self.checks: dict[object, Check] = {}
        self.facts: dict[str, str] = {}
        self.notes: dict[Diagnostic, None] = {}
        self.read_as: dict[int, ir.AsNumber] = {}
        self.class_labels: set[ir.RowExpr] = set()
        self._classes: dict[ir.Condition, Classes] = {}
        self._respellings: dict[ir.RowExpr, dict[str, str]] = {}

    def name_of(self, column: int) -> str:
        return self.inputs.source.columns[column]

    def described(self, column: int) -> str:
        file = self.inputs.file_of(column)
        return f"column {quoted(self.name_of(column))}" + (
            f" of {file.name}" if self.inputs.files[1:] else ""
        )

    def setting_column(self, key: str) -> int | None:
        if key not in self.settings:
            return None
        column = column_in(self.inputs.shared, self.settings.value(key), self.settings.span(key))
        self.facts[key] = self.described(column)
        return column

    # Rows

    @cached_property
    def times(self) -> ir.NumberExpr | None:
        if (column := self.setting_column("count")) is None:
            return None
        times = self.needed_number(column, "count")
        whole = ir.all_of([ir.holds(times, ">=", 0), ir.holds(times, "<", _MOST_ROWS)])
        broken = ir.any_of([ir.Not(whole), ir.holds(ir.calculate("floor", times), "!=", times)])
        message = f"{self.described(column)} holds {{cell}} {{rows}}, which is no number of rows"
        self.guard(Guard(broken, column, "bad-number", message, "for fractions, use `weight`"))
        for file in self.inputs.files:
            if (own := file.find(self.name_of(column), None)) is not None and own != column:
                message = (
                    f"the count in {file.name} is {{cell}} {{rows}}, "
                    f"unlike that in {self.inputs.file_of(column).name}"
                )
                hint = "models are compared on the same rows; group both files alike"
                differ = ir.holds(ir.AsNumber(ir.Column(own)), "!=", times)
                self.guard(Guard(differ, own, "rows-differ", message, hint))
        return times

    @cached_property
    def weight(self) -> ir.NumberExpr | None:
        column = self.setting_column("weight")
        return None if column is None else self.as_weight(self.number(column), ir.ALWAYS)

    def as_weight(self, weight: ir.NumberExpr, where: ir.Condition) -> ir.NumberExpr:
        usable = ir.all_of([ir.holds(weight, ">=", 0), ir.holds(weight, "<", np.inf)])
        unusable = ir.all_of([where, ir.Not(ir.IsTrue(usable)), *map(ir.Not, self._bad(weight))])
        column = next((each.index for each in weight.find(ir.Column)), None)
        name = "weight" if column is None else as_written(self.name_of(column))
        message = "the weight is missing, negative or infinite {rows}"
        hint = f"mend those rows, or leave them out: `exclude {name} is missing or {name} < 0`"
        self.guard(Guard(unusable, column, "missing-value", message, hint))
        return weight

    def _bad(self, expr: ir.RowExpr) -> Iterator[ir.Condition]:
        return (ir.IsBad(number) for number in expr.find(ir.AsNumber) if not number.lenient)

    @property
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

    def rows_by_value(self, query: Query) -> dict[str, int]:
        return {
            key: rows for (key,), rows in self.counter[query].as_dict().items() if key is not None
        }

    # Columns

    def number(self, column: int, dates: bool = False) -> ir.AsNumber:
        number = self.read_as[column] = ir.AsNumber(ir.Column(column), dates)
        kind = "date" if dates else "number"
        message = f"{self.described(column)} holds {{cell}} {{rows}}, which is no {kind}"
        hint = "mend the cell; if it stands for no value, list it in `missing = […]`"
        if dates:
            hint += "; a number such as 46037 is a spreadsheet's date, to be saved as 2026-01-15"
        self.guard(Guard(ir.IsBad(number), column, f"bad-{kind}", message, hint))
        return number

    def needed_number(self, column: int, role: str, finite: bool = False) -> ir.AsNumber:
        number = self.number(column)
        self._need(number, column, role)
        if finite:
            message = f"the {role} is infinite {{rows}}"
            infinite = ir.holds(abs(number), "==", np.inf)
            self.guard(Guard(infinite, column, "bad-number", message, "mend those rows"))
        return number

    def needed_label(self, column: int, role: str) -> ir.LabelExpr:
        label = ir.AsLabel(ir.Column(column))
        self._need(label, column, role)
        return label

    def _need(self, value: ir.RowExpr, column: int, role: str) -> None:
        is_role = role in ("truth", "prediction", "score")
        name = role if is_role else as_written(self.name_of(column))
        message = f"the {role} ({self.described(column)}) is missing {{rows}}"
        hint = f"fill it in, or leave such rows out in the open with `exclude {name} is missing`"
        self.guard(Guard(ir.IsMissing(value), column, "missing-value", message, hint))

    def needed(self, value: ir.RowExpr, where: ir.Condition, asked_by: str) -> None:
        """What a metric of any column reads has to be there, in the rows that it is about."""
        columns = list(dict.fromkeys(each.index for each in value.find(ir.Column)))
        names = [as_written(self.name_of(column)) for column in columns]
        lacking = ir.all_of([where, ir.IsMissing(value), *map(ir.Not, self._bad(value))])
        message = f"`{asked_by}` has no value to work with {{rows}}"
        hint = "fill it in, or leave such rows out in the open with "
        hint += f"`exclude {' or '.join(f'{name} is missing' for name in names)}`"
        self.guard(Guard(lacking, columns[0] if columns else None, "missing-value", message, hint))

    def guard(self, guard: Guard) -> None:
        if not guard.condition.has(ir.Pending):
            self.guards[guard] = None

    def check(
        self, key: object, queries: list[Query], verify: Callable[[], Iterator[Diagnostic]]
    ) -> None:
        if not any(query.has(ir.Pending) for query in queries):
            self.checks.setdefault(key, Check(queries, verify))

    def holds(self, columns: list[int], dates: bool = False) -> list[bool]:
        """Whether the first rows of each column are mostly numbers, or dates."""
        numbers = [ir.AsNumber(ir.Column(column), dates) for column in columns]
        values = self.counter.first_values(numbers)
        good = [np.count_nonzero(~np.isnan(values.numbers(each))) for each in numbers]
        bad = [np.count_nonzero(values.truth(ir.IsBad(each))) for each in numbers]
        return [bool(some > 0 and some >= none) for some, none in zip(good, bad, strict=True)]

    # Truth

    def set_outputs(self, file: File) -> set[int]:
        return truth.set_outputs(self.spec, self.inputs, file)

    @cached_property
    def truth_file(self) -> File:
        return truth.truth_file(self.settings, self.inputs)

    @cached_property
    def truth_column(self) -> int:
        column = truth.truth_column(self.spec, self.inputs)
        self.facts["truth"] = self.described(column)
        if "truth" not in self.settings and self.name_of(column).casefold() == "label":
            self._doubt_label(self.truth_file, column)
        return column

    def _doubt_label(self, file: File, column: int) -> None:
        scores = file.named_like("score")
        if self.set_outputs(file) - set(scores) or file.named_like("prediction") or not scores:
            return
        score = ir.AsNumber(ir.Column(scores[0]))
        others = self.query(
            ir.any_of([ir.holds(score, "<", 0.5), ir.holds(score, ">", 1), ir.IsBad(score)])
        )

        def verify() -> Iterator[Diagnostic]:
            if not self.counter.total(others):
                name = quoted(self.name_of(column))
                message = (
                    f"{name} stands beside a score that is never below 0.5, "
                    "so it looks like a predicted label and not the truth"
                )
                hint = (
                    f"if it is the truth, add `truth = {name}`; "
                    f'else add `prediction = {name}` and `labels = "FILE"`'
                )
                yield error("ambiguous-column", message, hint)

        self.check("label", [others], verify)

    def insist_on_same_truth(self, same: Callable[[int], ir.Condition]) -> None:
        for column in truth.other_truths(self.spec, self.inputs, self.truth_column):
            places = [self.inputs.file_of(column).name, self.truth_file.name]
            if places[0] == places[1]:
                places = [self.described(column), self.described(self.truth_column)]
            message = (
                f"the truth in {places[0]} differs from that in {places[1]} {{rows}}, "
                "where it is {cell}"
            )
            hint = (
                "models are compared on the same rows with the same truth; "
                "export both from one test set"
            )
            self.guard(Guard(ir.Not(same(column)), column, "truth-differs", message, hint))

    @property
    def role_matching(self) -> Matching:
        return Matching(ignore_case=self.settings.value("case") != "keep")

    @property
    def classes(self) -> Classes:
        # An `exclude` that reads a thresholded prediction needs them before any row is left out.
        if self.excluded not in self._classes:
            label = ir.AsLabel(ir.Column(self.truth_column))
            self.class_labels.add(label)
            rows = self.rows_by_value(self.values_query(label))
            if not rows:
                self.needed_label(self.truth_column, "truth")
                raise SpecError(self.no_rows())
            self._classes[self.excluded] = Classes(rows, self.settings, self.facts)
        return self._classes[self.excluded]

    def no_rows(self) -> Diagnostic:
        message = f"no row of {self.inputs.data.name} is left to judge"
        hint = "check what `exclude` leaves out" if self.spec.exclusions else "check the file"
        return error("no-rows", message, hint)

    def respelling(self, key: ir.RowExpr) -> Callable[[str], str] | None:
        """Merges the spellings of one class, or of one group."""
        if key in self.class_labels:
            return self.classes.spelled
        if not isinstance(key, ir.AsLabel):
            return None
        if key not in self._respellings:
            rows = self.rows_by_value(self.values_query(key))
            matching = matching_for(rows)
            usual = usual_spellings(rows, matching)
            odd = rows.keys() - usual.values()
            changed = {label: usual[matching.key(label)] for label in odd}
            self._respellings[key] = changed
            assert isinstance(key.column, ir.Column)
            if changed and not matching.booleans:
                pairs = listing(
                    (f"{quoted(old)} with {quoted(new)}" for old, new in sorted(changed.items())), 3
                )
                message = (
                    f"values of {self.described(key.column.index)} that differ only in letter case "
                    f"were merged: {pairs}"
                )
                self.notes[note("case-merged", message)] = None
        changed = self._respellings[key]
        return (lambda label: changed.get(label, label)) if changed else None

    # Verifying

    def evidence(self) -> list[Query]:
        guarded = [self.query(guard.condition) for guard in self.guards]
        return [
            self.query(),
            *guarded,
            *(q for check in self.checks.values() for q in check.queries),
        ]

    def problems(self) -> list[Diagnostic]:
        found = list(broken_guards(self.guards, self.counter, self.query))
        rows = self.counter.total(self.query())
        if rows >= _MOST_ROWS:
            raise DataError(
                error("limit", "the counts add up to more than 2⁵³ rows", "check the column")
            )
        if not rows:
            return [self.no_rows()]
        return found + [each for check in list(self.checks.values()) for each in check.verify()]

    def same_column(self, role: str, column: int) -> None:
        """A model that reads its answers from the truth would be perfect."""
        try:
            is_truth = column == self.truth_column
        except SpecError:
            return
        if is_truth:
            message = f"{self.described(column)} cannot be both the truth and the {role}"
            hint = "name two different columns"
            raise HeaderError(error("ambiguous-column", message, hint, self.settings.span(role)))
