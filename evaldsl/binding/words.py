"""Reads bare words such as `night`. The whole file decides, in the same scan as the rest."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from evaldsl.base.diagnostics import SpecError, error, nearest, quoted
from evaldsl.base.labels import LOOSELY, NO, YES
from evaldsl.binding.columns import File, as_written, column_in, column_key
from evaldsl.binding.schema import Schema
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Query, Search
from evaldsl.messages import Message, listing, msg
from evaldsl.syntax.spacing import lacking_space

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
        schema: Schema,
        words: Iterable[ir.Word],
        roles: Collection[int],
        slices: Sequence[str],
    ) -> None:
        self._schema, self._roles, self._slices = schema, roles, slices
        texts = {word.text for word in words}
        texts |= {text.partition(".")[2] for text in texts} - {""}  # as in `prod.passed`
        names = schema.inputs.source.columns
        searched = tuple(column for column in range(len(names)) if column not in roles)
        self._search = Query(reducer=Search(searched, frozenset(map(LOOSELY.key, texts))))
        keys = set(map(column_key, texts))
        named = [column for column, name in enumerate(names) if column_key(name) in keys]
        self.evidence = (
            [self._search, *(q for column in named for q in _yes_no_queries(column))]
            if texts
            else []
        )

    def meaning(self, word: ir.Word, files: Sequence[File]) -> tuple[str, ir.Condition]:
        """As a spec would write it, and bound."""
        schema, key = self._schema, LOOSELY.key(word.text)
        schema.counter.fetch(self.evidence)
        meanings: dict[str, ir.Condition] = {}
        if any(file.has(word.text) for file in files):
            column = column_in(files, word.text, word.span)
            answered, others = map(schema.counter.total, _yes_no_queries(column))
            if answered and not others:
                meanings[f"{as_written(schema.name_of(column))} == {self._yes_in(column)}"] = (
                    ir.Matches(_label(column), YES)
                )
        holders = sorted(column for column, found in schema.counter[self._search] if found == key)
        for name in dict.fromkeys(
            schema.name_of(at) for at in holders if any(at in f.positions for f in files)
        ):
            column = column_in(files, name, word.span)
            if column in holders:
                meanings[f"{as_written(schema.name_of(column))} == {quoted(word.text)}"] = (
                    ir.Matches(_label(column), frozenset({key}))
                )
        if not meanings:
            raise self._unknown(word, files)
        if len(meanings) > 1:
            cause = msg(
                "`{word}` could mean {meanings}",
                word=word.text,
                meanings=listing(meanings, last="or"),
            )
            fix = msg(
                "write {slices}", slices=listing((f"[{each}]" for each in meanings), last="or")
            )
            raise SpecError(error("ambiguous-slice", cause, fix, word.span))
        return meanings.popitem()

    def _yes_in(self, column: int) -> str:
        values = self._schema.counter.first_values([_label(column)]).labels(_label(column)).values
        keys = {LOOSELY.key(value) for value in values if value}
        pairs = {"yes": "no", "y": "n", "是": "否"}
        return next((quoted(yes) for yes, no in pairs.items() if keys & {yes, no}), "true")

    def _unknown(self, word: ir.Word, files: Sequence[File]) -> SpecError:
        text, values = word.text, self._values(files)
        cause = msg(
            "`{word}` is no slice, no yes/no column and no value in {file}",
            word=text,
            file=files[0].name,
        )
        names = [*self._slices, *values, *self._schema.inputs.source.columns[:2000]]
        if any(file.has(text) for file in files):
            column = column_in(files, text, word.span)
            held = [value for value, at in values.items() if at == column]
            cause, fix = _is_no_flag(as_written(self._schema.name_of(column)), held)
        elif self._is_class(text):
            cause = msg("`{word}` is a class, not a slice", word=text)
            fix = msg(
                "for that class, write {metric}({label}); for its rows, [truth == {label}]",
                metric=self._metric_before(word),
                label=quoted(text),
            )
        elif spaced := lacking_space(text, may_start=False):
            fix = spaced
        elif close := nearest(text, names, 3):
            spelled = (each if each.isidentifier() else quoted(each) for each in close)
            fix = msg("did you mean {name}?", name=listing(spelled, last="or"))
        elif self._schema.inputs.by_query:
            fix = msg(
                "a slice picks whole queries, so only columns that are the same "
                "in all rows of a query are searched"
            )
        else:
            fix = msg('declare it, as in `slice {name} = COLUMN == "VALUE"`', name=as_written(text))
            if values:
                some = listing(map(quoted, values), 6)
                fix = msg("{fix}; values here include {values}", fix=fix, values=some)
        return SpecError(error("unknown-slice", cause, fix, word.span))

    def _metric_before(self, word: ir.Word) -> str:
        """The metric that the word slices, if that can take a class."""
        source, start = word.span.source, word.span.start
        before = re.search(r"([\w.]+)\s*[\[［【]\s*$", source[max(0, start - 80) : start])
        metric = before and self._schema.spec.registry.find_metric(before[1].rpartition(".")[2])
        return before[1] if before and metric and metric.one_class else "recall"

    def _is_class(self, text: str) -> bool:
        with suppress(SpecError):
            truly = ir.Matches(self._schema.true_label, frozenset({LOOSELY.key(text)}))
            return self._schema.counter.count(Query(truly)) > 0
        return False

    def _values(self, files: Sequence[File]) -> dict[str, int]:
        """Some values to suggest, each with its column."""
        columns = [at for file in files for at in file.positions if at not in self._roles]
        labels = {at: _label(at) for at in columns[:_MOST_SUGGESTED_COLUMNS]}
        first = self._schema.counter.first_values(list(labels.values()))
        found = {at: first.labels(label).values for at, label in labels.items()}
        fewest_first = sorted(found, key=lambda at: len(found[at]))
        values: dict[str, int] = {}
        for at in (at for at in fewest_first if len(found[at]) <= _MOST_SUGGESTED_VALUES):
            values |= {
                value: at for value in sorted(filter(None, found[at])) if value not in values
            }
        return values


def _is_no_flag(name: str, held: list[str]) -> tuple[Message, Message]:
    cause = msg("the column {name} is not only yes or no", name=name)
    if odd := [value for value in held if LOOSELY.key(value) not in YES | NO]:
        cause = msg(
            "the column {name} is not only yes or no: it holds {values}",
            name=name,
            values=listing(map(quoted, odd), 4),
        )
    example = f"{name} == {quoted(held[0])}" if held else f"{name} > 0"
    return cause, msg(
        "compare it, as in [{example}], or use `for each {name}`", example=example, name=name
    )
