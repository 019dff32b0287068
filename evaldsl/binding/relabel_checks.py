"""What must hold of `relabel` statements, and how many rows each one touched."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from evaldsl.base.diagnostics import Diagnostic, SpecError, error, quoted
from evaldsl.base.labels import natural_order
from evaldsl.base.nodes import find_all
from evaldsl.base.report import Fact
from evaldsl.binding.checks import Check
from evaldsl.binding.classes import in_words
from evaldsl.binding.column_model import ColumnModel
from evaldsl.binding.models import Model
from evaldsl.binding.relabelling import matching_in, renaming
from evaldsl.binding.schema import Schema
from evaldsl.binding.spellings import alike
from evaldsl.ir import rows as ir
from evaldsl.ir import sets
from evaldsl.ir.queries import Query
from evaldsl.ir.spec import Relabel
from evaldsl.messages import SEMICOLON, Message, joined, listing, msg, plural


class Relabelled:
    """The relabelled columns that some queries read."""

    def __init__(self, schema: Schema, queries: Iterable[Query]) -> None:
        self._schema, self._matching = schema, matching_in(schema.settings)
        nodes = list(find_all(queries, ir.RowExpr))
        self._cells = [cell for cell in nodes if isinstance(cell, ir.AsLabel) and cell.renaming]
        self._sets = [items for items in nodes if isinstance(items, sets.ItemSet)]
        self._statements: list[Relabel] = [
            each for settings in schema.spec.all_settings for each in settings.value("relabel", ())
        ]

    def _by_old_label(self, cell: ir.AsLabel) -> Query:
        """One query serves all statements, of which there may be one for each class."""
        assert cell.renaming
        written, olds = cell.replace(renaming=None), [old for old, _ in cell.renaming.pairs]
        keys = frozenset(self._matching.key(old) for old in olds if old)
        tests = [ir.Matches(written, keys, self._matching)] if keys else []
        blank = [ir.IsMissing(written)] if None in olds else []
        return self._schema.query(ir.any_of([*tests, *blank]), (written,))

    def _touched_cells(self, cell: ir.AsLabel) -> Iterator[tuple[Relabel, int]]:
        """The statements that apply to the cell, each with its number of rows."""
        assert cell.renaming
        key, pairs = self._matching.key, set(cell.renaming.pairs)
        rows: Counter[str | None] = Counter()
        for (label,), count in self._schema.counter[self._by_old_label(cell)].as_dict().items():
            rows[label and key(label)] += count
        side = "truth" if self._schema.is_truth(ir.column_of(cell)) else "prediction"
        for statement in self._statements:
            olds = {old and key(old) for old in statement.olds if (old, statement.new) in pairs}
            if olds and statement.side in (side, None):
                yield statement, sum(rows[old] for old in olds)

    def _touched_sets(self, statement: Relabel) -> Iterator[tuple[int, Query]]:
        for items in self._sets:
            if isinstance(items, sets.Renamed) and statement.side in (items.side, None):
                olds = [
                    old for old in statement.olds if (old, statement.new) in items.renaming.pairs
                ]
                for test in self._holding(items.items, olds):
                    yield next(test.find(ir.Column)).index, self._schema.query(test)

    def _holding(self, items: sets.ItemSet, olds: Sequence[str | None]) -> list[ir.Condition]:
        """For each column of the set, whether a row has one of those labels there."""
        if isinstance(items, sets.Flagged):
            marks = zip(items.labels, items.conditions, strict=True)
            return [mark for label, mark in marks if label in olds]
        assert isinstance(items, sets.InList | sets.Split)
        tests = [
            sets.Holds(items, old, self._matching) if old else ir.IsMissing(items.cell)
            for old in olds
        ]
        return [ir.any_of(tests)] if tests else []

    def facts(self) -> Iterator[Fact]:
        touched: dict[Relabel, list[tuple[int, int]]] = {
            each: [
                (at, self._schema.counter.total(query)) for at, query in self._touched_sets(each)
            ]
            for each in self._statements
        }
        for cell in self._cells:
            for statement, count in self._touched_cells(cell):
                touched[statement].append((ir.column_of(cell), count))

        def account(statement: Relabel) -> Message:
            rows = [
                plural(
                    count,
                    "{count:,} row of {column}",
                    "{count:,} rows of {column}",
                    column=self._schema.described(column),
                )
                for column, count in dict.fromkeys(touched[statement])
            ]
            olds = ", ".join(quoted(old) if old else "missing" for old in statement.olds)
            code = f"{olds} as {quoted(statement.new)}"
            if not rows:
                return msg("{relabel}, in no row", relabel=code)
            return msg("{relabel}, in {rows}", relabel=code, rows=listing(rows))

        yield Fact("relabel", joined(map(account, self._statements), SEMICOLON))

    def check(self, models: Iterable[Model], numbers: Collection[ir.AsNumber]) -> Check:
        """`numbers` are the cells that the spec reads as numbers."""
        own = [model for model in models if isinstance(model, ColumnModel)]

        def verify() -> Iterator[Diagnostic]:
            yield from self._read_as_numbers(own, {ir.column_of(each) for each in numbers})
            if not self._cells and not self._sets:
                return
            held, _ = self._in_sets("") if self._sets else self._in_cells("", own)
            keys = set(map(self._matching.key, held))
            for each in self._statements:
                if None in each.olds:
                    yield from self._blank_name(each)
                elif self._matching.key(each.new) not in keys:
                    yield from self._name(each, own)

        touched = [query for each in self._statements for _, query in self._touched_sets(each)]
        return Check([*map(self._by_old_label, self._cells), *touched], verify)

    def _read_as_numbers(
        self, models: Sequence[ColumnModel], columns: set[int]
    ) -> Iterator[Diagnostic]:
        schema = self._schema
        renamings = [
            (at, renaming(schema.settings, "truth")) for at in columns if schema.is_truth(at)
        ]
        for model in models:
            with suppress(SpecError):
                if (at := model.column("prediction")) in columns:
                    renamings.append((at, renaming(model.settings, "prediction")))
        for column, found in renamings:
            # Any other old label is no number, and has an error of its own.
            if found and any(old and natural_order(old)[0] == 0 for old, _ in found.pairs):
                cause = msg(
                    "`relabel` renames classes, but the spec reads {column} as numbers",
                    column=schema.described(column),
                )
                fix = msg("compare it only with `==`, `!=` or `in`, or mend the file")
                yield error("type", cause, fix, self._statements[0].span)

    def _blank_name(self, statement: Relabel) -> Iterator[Diagnostic]:
        with suppress(SpecError):
            classes = self._schema.classes
            positive = self._schema.settings.value("positive", "1" * classes.matching.booleans)
            if classes.matching.key(statement.new) in map(
                classes.matching.key, [*classes.rows, positive]
            ):
                cause = msg(
                    "{label} is a true class, so a missing prediction could count as right",
                    label=quoted(statement.new),
                )
                fix = msg('give it a name that no class has, such as "no answer"')
                yield error("unknown-class", cause, fix, statement.span)

    def _name(self, statement: Relabel, models: Sequence[ColumnModel]) -> Iterator[Diagnostic]:
        """A misspelt new name would quietly make a class of its own."""
        schema, key = self._schema, self._matching.key
        known = [*schema.settings.value("classes", ()), schema.settings.value("positive", "")]
        if key(statement.new) in map(key, known):
            return
        known += (name for model in models for name in _scored(model, statement.new))
        held, anywhere = (
            self._in_sets(statement.new) if self._sets else self._in_cells(statement.new, models)
        )
        if key(statement.new) in map(key, known) or schema.counter.count(Query(anywhere)):
            return
        cause = msg(
            "the new name {label} is not in the data, which holds {labels}",
            label=quoted(statement.new),
            labels=in_words(held),
        )
        fix = msg("use one of those; for a new class, list all the classes in `classes`")
        if close := alike(statement.new, held - set(statement.olds)):
            fix = msg("did you mean {name}?", name=quoted(close))
        yield error("unknown-class", cause, fix, statement.span)

    def _in_cells(self, label: str, models: Sequence[ColumnModel]) -> tuple[set[str], ir.Condition]:
        """The labels of the first rows, as written, and whether a row has that one."""
        columns = {ir.column_of(cell) for cell in self._cells}
        with suppress(SpecError):
            columns.add(self._schema.truth_column)
        for model in models:
            with suppress(SpecError):
                columns.update(at for at in [model.column("prediction")] if at is not None)
        cells = [ir.AsLabel(ir.Column(column)) for column in sorted(columns)]
        first = self._schema.counter.first_values(cells)
        held = {each for cell in cells for each in first.labels(cell).values if each}
        wanted = frozenset({self._matching.key(label)})
        return held, ir.any_of(ir.Matches(cell, wanted, self._matching) for cell in cells)

    def _in_sets(self, label: str) -> tuple[set[str], ir.Condition]:
        written = [items for items in self._sets if isinstance(items, sets.InList | sets.Split)]
        first = self._schema.counter.first_values(written)
        held = {each for items in written for each in first.of_sets(items).classes.values if each}
        return held, ir.any_of(sets.Holds(items, label, self._matching) for items in written)


def _scored(model: ColumnModel, label: str) -> Iterator[str]:
    """The names that the data gives its class scores. Of columns, only that label's is sought."""
    with suppress(SpecError):
        for class_of, score in (model.class_scores() or {}).items():
            yield from (name for each in score.find(ir.ListedScores) for name in each.names)
            names = (model.schema.name_of(each.index) for each in score.find(ir.Column))
            if any(label.casefold() in name.casefold() for name in names):
                yield class_of
