"""Reads bare words such as `night`. The whole file decides, in the same scan as the rest."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from evaldsl.base.diagnostics import SpecError, error, nearest, quoted
from evaldsl.base.labels import LOOSELY, NO, YES
from evaldsl.binding.columns import File, as_written, column_in, column_key
from evaldsl.binding.table import DataTable
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Query, Search
from evaldsl.messages import listing
from evaldsl.metrics import find_metric

_MOST_SUGGESTED_VALUES = 1_000
_MOST_SUGGESTED_COLUMNS = 200


def _label(column: int) -> ir.AsLabel:
    return ir.AsLabel(ir.Column(column))


def _yes_no_queries(column: int) -> list[Query]:
    answers = ir.Matches(_label(column), YES | NO)
    return [Query(answers), Query(ir.Not(answers))]


class Words:
    def __init__(
        self,
        table: DataTable,
        words: Iterable[ir.Word],
        roles: Collection[int],
        slices: Sequence[str],
    ) -> None:
        self._table, self._roles, self._slices = table, roles, slices
        texts = {word.text for word in words}
        names = table.inputs.source.columns
        searched = tuple(column for column in range(len(names)) if column not in roles)
        self._search = Query(reducer=Search(searched, frozenset(map(LOOSELY.key, texts))))
        keys = set(map(column_key, texts))
        named = [column for column, name in enumerate(names) if column_key(name) in keys]
        self.evidence = (
            [self._search, *(q for column in named for q in _yes_no_queries(column))]
            if texts
            else []
        )

    def condition(self, word: ir.Word, files: Sequence[File]) -> ir.Condition:
        table, key = self._table, LOOSELY.key(word.text)
        table.counter.fetch(self.evidence)
        meanings: dict[str, ir.Condition] = {}
        if any(file.has(word.text) for file in files):
            column = column_in(files, word.text, word.span)
            answered, others = map(table.counter.total, _yes_no_queries(column))
            if answered and not others:
                meanings[f"{as_written(table.name_of(column))} == {self._yes_in(column)}"] = (
                    ir.Matches(_label(column), YES)
                )
        holders = sorted(column for column, found in table.counter[self._search] if found == key)
        for name in dict.fromkeys(
            table.name_of(at) for at in holders if any(at in f.positions for f in files)
        ):
            column = column_in(files, name, word.span)
            if column in holders:
                meanings[f"{as_written(table.name_of(column))} == {quoted(word.text)}"] = (
                    ir.Matches(_label(column), frozenset({key}))
                )
        if not meanings:
            raise self._unknown(word, files)
        if len(meanings) > 1:
            message = f"`{word.text}` could mean {listing(meanings, last='or')}"
            hint = f"write {listing((f'[{each}]' for each in meanings), last='or')}"
            raise SpecError(error("ambiguous-slice", message, hint, word.span))
        ((meaning, condition),) = meanings.items()
        table.facts[f"[{word.text}]"] = meaning
        return condition

    def _yes_in(self, column: int) -> str:
        values = self._table.counter.first_values([_label(column)]).labels(_label(column)).values
        keys = {LOOSELY.key(value) for value in values if value}
        pairs = {"yes": "no", "y": "n", "是": "否"}
        return next((quoted(yes) for yes, no in pairs.items() if keys & {yes, no}), "true")

    def _unknown(self, word: ir.Word, files: Sequence[File]) -> SpecError:
        table, text = self._table, word.text
        values = self._values(files)
        message = f"`{text}` is no slice, no yes/no column and no value in {files[0].name}"
        if any(file.has(text) for file in files):
            column = column_in(files, text, word.span)
            name = as_written(table.name_of(column))
            held = [value for value, at in values.items() if at == column]
            odd = [value for value in held if LOOSELY.key(value) not in YES | NO]
            message = f"the column {name} is not only yes or no" + (
                f": it holds {listing(map(quoted, odd), 4)}" if odd else ""
            )
            example = f"{name} == {quoted(held[0])}" if held else f"{name} > 0"
            hint = f"compare it, as in [{example}], or use `for each {name}`"
        elif self._is_class(text):
            message = f"`{text}` is a class, not a slice"
            before = re.search(
                r"([\w.]+)\s*[\[［【]\s*$",
                word.span.source[max(0, word.span.start - 80) : word.span.start],
            )
            metric = before and find_metric(before[1].rpartition(".")[2])
            name = before[1] if before and metric and metric.one_class else "recall"
            hint = (
                f"for that class, write {name}({quoted(text)}); "
                f"for its rows, [truth == {quoted(text)}]"
            )
        elif close := nearest(
            text, [*self._slices, *values, *table.inputs.source.columns[:2000]], 3
        ):
            spelled = (each if each.isidentifier() else quoted(each) for each in close)
            hint = f"did you mean {listing(spelled, last='or')}?"
        else:
            hint = f'declare it, as in `slice {as_written(text)} = COLUMN == "VALUE"`'
            hint += f"; values here include {listing(map(quoted, values), 6)}" if values else ""
        return SpecError(error("unknown-slice", message, hint, word.span))

    def _is_class(self, text: str) -> bool:
        with suppress(SpecError):
            label = _label(self._table.truth_column)
            return (
                self._table.counter.total(Query(ir.Matches(label, frozenset({LOOSELY.key(text)}))))
                > 0
            )
        return False

    def _values(self, files: Sequence[File]) -> dict[str, int]:
        """Some values to suggest, each with its column."""
        columns = [at for file in files for at in file.positions if at not in self._roles]
        labels = {at: _label(at) for at in columns[:_MOST_SUGGESTED_COLUMNS]}
        first = self._table.counter.first_values(list(labels.values()))
        found = {at: first.labels(label).values for at, label in labels.items()}
        fewest_first = sorted(found, key=lambda at: len(found[at]))
        values: dict[str, int] = {}
        for at in (at for at in fewest_first if len(found[at]) <= _MOST_SUGGESTED_VALUES):
            values |= {
                value: at for value in sorted(filter(None, found[at])) if value not in values
            }
        return values
