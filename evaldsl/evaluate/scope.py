"""The rows that one use of a metric is about, as its formula sees them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from evaldsl.base.diagnostics import note
from evaldsl.base.values import Value, divide
from evaldsl.binding.bound_metrics import Bindings, BoundMetric
from evaldsl.binding.models import Model
from evaldsl.evaluate.groups import Group, membership
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import COUNT, Count, Keep, Largest, Pick, Query, Reducer, Spread, Sum
from evaldsl.messages import Message, msg
from evaldsl.metrics.inputs import Cells, KeptRows
from evaldsl.metrics.reasons import no_weight

_MOST_SEARCHES = 5  # each takes a scan, and every one of a thousand groups may ask


class Scope:
    __slots__ = (
        "_bindings",
        "_class",
        "_group",
        "binding",
        "group",
        "model",
        "tallies",
        "weight",
        "where",
    )

    def __init__(
        self,
        bindings: Bindings,
        binding: BoundMetric,
        group: Group,
        tallies: Tallies,
        weighted: bool = True,
    ) -> None:
        self._bindings, self.binding, self.tallies = bindings, binding, tallies
        self.model: Model = binding.model
        self.group, self.where = group, binding.where
        self.weight = binding.weight if weighted else None
        self._group = group.values[len(group.values) - len(binding.keys) :]
        self._class = binding.positive or (group.positive if binding.use.context.classes else None)

    @property
    def positive(self) -> str:
        return self._class or self.binding.table.classes.positive

    @property
    def condition(self) -> ir.Condition:
        """These rows, for a query that takes no groups."""
        table = self.binding.table
        group = membership(self.binding.keys, self._group, self._bindings)
        return ir.all_of([table.included, self.binding.slice, group])

    def _query(
        self,
        keys: tuple[ir.RowExpr, ...],
        kind: type[Reducer],
        fields: tuple[Any, ...] = (),
        only: ir.Condition = ir.ALWAYS,
    ) -> Query:
        """Every group asks again, so the reducer comes in parts and is built only once."""
        binding, key = self.binding, (keys, kind, fields, only)
        query = binding.queries.get(key)
        if query is None:
            rows = ir.all_of([binding.slice, only])
            query = binding.queries[key] = binding.table.query(
                rows, binding.keys + keys, kind(*fields)
            )
        return query

    def _cells(self, keys: tuple[ir.RowExpr, ...], kind: type[Reducer], *fields: Any) -> Cells:
        return self.tallies.cells(self._query(keys, kind, fields), self._group)

    @property
    def n(self) -> Value:
        query = self.binding.queries.get("n")
        if query is None:
            binding = self.binding
            query = binding.queries["n"] = binding.table.query(binding.slice, binding.keys)
        return self.tallies.cells(query, self._group).get((), 0)

    def prepared(self, make: Callable[..., Any], *arguments: Any) -> Any:
        key, known = (make, arguments), self.binding.prepared
        if key not in known:
            known[key] = make(self.model, *arguments)
        return known[key]

    def excluded(self) -> int:
        binding, table = self.binding, self.binding.table
        if (left_out := binding.queries.get("excluded")) is None:
            rows = ir.all_of([table.excluded, binding.slice])
            left_out = binding.queries["excluded"] = Query(rows, binding.keys, COUNT, table.times)
        return self.tallies.cells(left_out, self._group).get((), 0)  # type: ignore[no-any-return]

    def option(self, name: str) -> Any:
        return self.binding.options.get(name)

    def counts(self, *keys: ir.RowExpr) -> Cells:
        return (
            self._cells(keys, Count) if self.weight is None else self._cells(keys, Sum, self.weight)
        )

    def sums(self, number: ir.NumberExpr, *keys: ir.RowExpr) -> Cells:
        return self._cells(keys, Sum, number, self.weight)

    def total(self, number: ir.NumberExpr) -> Value:
        return self.sums(number).get((), 0.0)

    def mean(self, number: ir.NumberExpr) -> Value:
        return divide(self.total(number), self.counts().get((), 0), no_weight(self.where))

    def largest(self, number: ir.NumberExpr) -> Value:
        return self._cells((), Largest, number).get((), -math.inf)

    def spread(self, number: ir.NumberExpr) -> Value:
        return self._cells((), Spread, number, self.weight).get((), 0.0)

    def kept(self, *numbers: ir.NumberExpr, only: ir.Condition = ir.ALWAYS) -> KeptRows:
        extras = tuple(each for each in (self.binding.table.times, self.weight) if each)
        columns = self.tallies.kept(self._query((), Keep, (numbers + extras,), only), self._group)
        times = columns[len(numbers)].astype(np.int64) if self.binding.table.times else None
        weights = times
        if self.weight:
            weights = columns[-1].astype(float) * (1 if times is None else times)
        return KeptRows(columns[: len(numbers)], times, weights)

    def first(self, condition: ir.Condition) -> Message:
        counter, memory = self.binding.table.counter, self.tallies.memory
        memory[Pick] = memory.get(Pick, 0) + 1
        if memory[Pick] > _MOST_SEARCHES:
            return msg("a row")
        picks = counter[Query(ir.all_of([self.condition, condition]), reducer=Pick(1))]
        column = next((each.index for each in reversed(list(condition.find(ir.Column)))), None)
        place = counter.locate(picks.places, column)[0]
        return msg("line {line} of {file}", line=place.line, file=place.file)

    def remember(self, key: object, make: Callable[[], Any]) -> Any:
        full = (self.where, key)
        if full not in self.tallies.memory:
            self.tallies.memory[full] = make()
        return self.tallies.memory[full]

    def note(self, code: str, cause: Message, fix: Message | None = None) -> None:
        if self.tallies.is_rehearsal or (said_here := (self.binding, code)) in self.tallies.memory:
            return
        self.tallies.memory[said_here] = True
        notes = self.tallies.notes
        found = note(code, cause, fix, self.binding.use.span)
        said = any(
            (each.code, each.line, each.column) == (code, found.line, found.column)
            for each in (*self.binding.table.notes, *notes)
        )
        if not said:
            notes[found] = None
