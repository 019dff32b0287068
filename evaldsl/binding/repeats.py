"""Ids that repeat among the rows of one result, which then counts some items more than once."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from evaldsl.base.diagnostics import Diagnostic, SpecError, caution, quoted
from evaldsl.binding.checks import Check, Checks
from evaldsl.binding.columns import listed
from evaldsl.binding.schema import Schema
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import AnyRepeat, Query, Repeats
from evaldsl.messages import msg, plural

if TYPE_CHECKING:
    from evaldsl.binding.bound_metrics import BoundMetric
    from evaldsl.counting.id_samples import IdSample


class RepeatedIds:
    """The main scan only tells whether any id repeats. If one does, another scan tells where."""

    def __init__(self, schema: Schema) -> None:
        self._schema, self.columns = schema, _id_columns(schema)
        self._screen = Query(schema.included, reducer=AnyRepeat(self.columns))

    def among(self, binding: "BoundMetric") -> "IdSample | None":
        """The ids of a metric's rows, if one repeats within a group. This may scan."""
        query = self._query(binding)
        if query is None or not self._any_repeats:
            return None
        sample: IdSample = self._schema.counter.ask(query)
        return sample if sample.extra_rows else None

    def checks(self, bindings: Iterable["BoundMetric"]) -> Checks:
        asked = {query: each for each in bindings if (query := self._query(each))}

        def verify() -> Iterator[Diagnostic]:
            if self._any_repeats:
                self._schema.counter.fetch(asked)
                if samples := list(filter(None, map(self.among, asked.values()))):
                    yield self._caution(max(samples, key=lambda each: each.extra_rows))

        if asked:
            yield Check([self._screen], verify)

    @cached_property
    def _any_repeats(self) -> bool:
        schema = self._schema
        if not schema.counter.ask(self._screen).has_repeats:
            return False
        from evaldsl.data.join.ids import counts_up_in_each_part

        source = schema.inputs.data.source
        return "id" in schema.settings or not counts_up_in_each_part(source, self.columns[0])

    def _query(self, binding: "BoundMetric") -> Query | None:
        grouped_by = {ir.column_of(key) for key in binding.keys if isinstance(key, ir.AsLabel)}
        # Whoever writes `for each id` knows that an id has several rows.
        if grouped_by.issuperset(self.columns):
            return None
        where = ir.all_of([self._schema.included, binding.slice])
        query = Query(where, binding.keys, self._reducer)
        return None if query.has(ir.Pending) else query

    @cached_property
    def _reducer(self) -> Repeats:
        with suppress(SpecError):
            truth = self._schema.true_label
            return Repeats(self.columns, truth, self._schema.matching_of(truth))
        return Repeats(self.columns)

    def _caution(self, sample: "IdSample") -> Diagnostic:
        schema, place = self._schema, sample.first_repeated
        names = [schema.name_of(column) for column in self.columns]
        cells: Sequence[str | None] = schema.counter.cells([place], self.columns)[0]
        about = {
            "columns": listed(names),
            "id": quoted(", ".join(cell.strip() for cell in cells if cell)[:60]),
        }
        if sample.is_whole:
            cause = plural(
                sample.extra_rows,
                "{count:,} row repeats the {columns} of an earlier one, {id}, "
                "so that item counts twice",
                "{count:,} rows repeat the {columns} of an earlier one, such as {id}, "
                "so those items count more than once",
                **about,
            )
        else:
            cause = plural(
                sample.extra_rows,
                "in a sample of the ids, {count:,} row repeats the {columns} of an earlier one, "
                "{id}, so that item counts twice",
                "in a sample of the ids, {count:,} rows repeat the {columns} of an earlier one, "
                "such as {id}, so those items count more than once",
                **about,
            )
        wider = msg('id = [{columns}, "COLUMN"]', columns=", ".join(map(quoted, names)))
        fix = msg("remove the repeats; if another column tells them apart, add `{id}`", id=wider)
        if not names[1:]:
            fix = msg(
                "remove the repeats; if an item is meant to have several rows, add `{subject}`; "
                "if another column tells them apart, add `{id}`",
                subject=f"subject = {quoted(names[0])}",
                id=wider,
            )
        at = schema.counter.locate([place], self.columns[0])[0]
        found = caution("duplicate-id", cause, fix)
        return found._replace(file=at.file, line=at.line, column=at.column)


def _id_columns(schema: Schema) -> tuple[int, ...]:
    """None where repeats are declared, or a join has refused them."""
    if "subject" in schema.settings or "count" in schema.settings or schema.inputs.joined_by_id:
        return ()
    with suppress(SpecError):
        return schema.inputs.data.ids(schema.settings)
    return ()
