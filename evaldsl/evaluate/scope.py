"""The rows that one use of a metric is about, as its formula sees them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from evaldsl.binding.models import Model
from evaldsl.diagnostics import note
from evaldsl.evaluate.groups import Group, membership
from evaldsl.evaluate.probes import Probe, Probes
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import COUNT, Keep, Largest, Pick, Query, Reducer, Spread, Sum
from evaldsl.metrics.inputs import Cells, KeptRows
from evaldsl.values import Value, divide


class Scope:
    __slots__ = (
        "_class",
        "_group",
        "_probes",
        "group",
        "model",
        "probe",
        "tallies",
        "weight",
        "where",
    )

    def __init__(
        self, probes: Probes, probe: Probe, group: Group, tallies: Tallies, weighted: bool = True
    ) -> None:
        self._probes, self.probe, self.tallies = probes, probe, tallies
        self.model: Model = probe.model
        self.group, self.where = group, probe.where
        self.weight = probe.weight if weighted else None
        self._group = group.values[len(group.values) - len(probe.keys) :]
        self._class = probe.positive or (group.positive if probe.use.context.classes else None)

    @property
    def positive(self) -> str:
        return self._class or self.probe.table.classes.positive

    @property
    def condition(self) -> ir.Condition:
        """These rows, for a query that takes no groups."""
        table = self.probe.table
        group = membership(self.probe.keys, self._group, self._probes)
        return ir.all_of([table.included, self.probe.slice, group])

    def _query(
        self, keys: tuple[ir.RowExpr, ...], reducer: Reducer, only: ir.Condition = ir.ALWAYS
    ) -> Query:
        probe = self.probe
        query = probe.queries.get((keys, reducer, only))
        if query is None:
            query = probe.table.query(ir.all_of([probe.slice, only]), probe.keys + keys, reducer)
            probe.queries[keys, reducer, only] = query
        return query

    def _cells(self, keys: tuple[ir.RowExpr, ...], reducer: Reducer) -> Cells:
        return self.tallies.cells(self._query(keys, reducer), self._group)

    @property
    def n(self) -> Value:
        return self._cells((), COUNT).get((), 0)

    def excluded(self) -> int:
        probe, table = self.probe, self.probe.table
        left_out = Query(ir.all_of([table.excluded, probe.slice]), probe.keys, COUNT, table.times)
        return self.tallies.cells(left_out, self._group).get((), 0)  # type: ignore[no-any-return]

    def option(self, name: str) -> Any:
        return self.probe.options.get(name)

    def counts(self, *keys: ir.RowExpr) -> Cells:
        return self._cells(keys, COUNT if self.weight is None else Sum(self.weight))

    def sums(self, number: ir.NumberExpr, *keys: ir.RowExpr) -> Cells:
        return self._cells(keys, Sum(number, self.weight))

    def total(self, number: ir.NumberExpr) -> Value:
        return self.sums(number).get((), 0.0)

    def mean(self, number: ir.NumberExpr) -> Value:
        return divide(
            self.total(number), self.counts().get((), 0), f"the rows{self.where} have no weight"
        )

    def largest(self, number: ir.NumberExpr) -> Value:
        return self._cells((), Largest(number)).get((), -math.inf)

    def spread(self, number: ir.NumberExpr) -> Value:
        return self._cells((), Spread(number, self.weight)).get((), 0.0)

    def kept(self, *numbers: ir.NumberExpr, only: ir.Condition = ir.ALWAYS) -> KeptRows:
        extras = tuple(each for each in (self.probe.table.times, self.weight) if each)
        columns = self.tallies.kept(self._query((), Keep(numbers + extras), only), self._group)
        times = columns[len(numbers)].astype(np.int64) if self.probe.table.times else None
        weights = times
        if self.weight:
            weights = columns[-1].astype(float) * (1 if times is None else times)
        return KeptRows(columns[: len(numbers)], times, weights)

    def first(self, condition: ir.Condition) -> str:
        counter = self.probe.table.counter
        picks = counter[Query(ir.all_of([self.condition, condition]), reducer=Pick(1))]
        column = next((each.index for each in reversed(list(condition.find(ir.Column)))), None)
        place = counter.locate(picks.places, column)[0]
        return f"line {place.line} of {place.file}"

    def remember(self, key: object, make: Callable[[], Any]) -> Any:
        full = (self.probe, self._group, self.weight, key)
        if full not in self.tallies.memory:
            self.tallies.memory[full] = make()
        return self.tallies.memory[full]

    def note(self, code: str, message: str, hint: str | None = None) -> None:
        notes = self.probe.table.notes
        found = note(code, message, hint, self.probe.use.span)
        said = any(
            (each.code, each.line, each.column) == (code, found.line, found.column)
            for each in notes
        )
        if not said and not self.tallies.is_rehearsal:
            notes[found] = None
