"""Turns what a formula asks of its rows into queries."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.values import Value, divide
from evaldsl.binding.bound_metrics import BoundMetric
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import COUNT, Collect, Count, Keep, Largest, Query, Reducer, Spread, Sum
from evaldsl.ir.sets import CountItems, OfItem
from evaldsl.ir.terms import Measure
from evaldsl.messages import Message, msg
from evaldsl.metrics.inputs import Cells, Coded, KeptRows


class MetricRows(ABC):
    """The `Rows` of a bound metric. Planning and evaluating share it, so both ask alike."""

    def __init__(self, binding: BoundMetric, group_class: str | None, weighted: bool) -> None:
        """`group_class` is the class of an enclosing `for each class`."""
        self.binding, self.model = binding, binding.model
        self.weight = binding.weight if weighted else None
        self._class = binding.positive or (group_class if binding.use.context.classes else None)

    @abstractmethod
    def _cells(self, query: Query) -> Cells: ...

    @abstractmethod
    def _kept(self, query: Query) -> tuple[NDArray[Any], ...]: ...

    @abstractmethod
    def _collected(self, query: Query) -> tuple[Any, ...]: ...

    @property
    def where(self) -> Message:
        return self._once("where", lambda: self.binding.where)  # type: ignore[no-any-return]

    @property
    def positive(self) -> str:
        return self._class or self.binding.schema.classes.positive

    def option(self, name: str) -> Any:
        return self.binding.options.get(name)

    def prepared(self, make: Callable[..., Any], *arguments: Any) -> Any:
        return self._once((make, arguments), lambda: make(self.model, *arguments))

    def _once(self, key: object, make: Callable[[], Any]) -> Any:
        cache = self.binding.cache
        if key not in cache:
            cache[key] = make()
        return cache[key]

    def _query(
        self,
        keys: tuple[ir.RowExpr, ...],
        kind: type[Reducer],
        *fields: Any,
        only: ir.Condition = ir.ALWAYS,
    ) -> Query:
        """Every group asks again, so the reducer comes in parts and is built only once."""
        cache, key = self.binding.cache, (keys, kind, fields, only)
        if (query := cache.get(key)) is None:
            query = cache[key] = self.binding.query(*keys, reducer=kind(*fields), only=only)
        return query

    @property
    def n(self) -> Value:
        return self._cells(self._query((), Count)).get((), 0)

    def excluded(self) -> Value:
        binding, schema = self.binding, self.binding.schema
        rows = ir.all_of([schema.excluded, binding.slice])
        query = self._once("excluded", lambda: Query(rows, binding.keys, COUNT, schema.times))
        return self._cells(query).get((), 0)

    def counts(self, *keys: ir.RowExpr) -> Cells:
        if self.weight is None:
            return self._cells(self._query(keys, Count))
        return self._cells(self._query(keys, Sum, self.weight))

    def items(self, *keys: OfItem) -> Cells:
        return self._cells(self._query(keys, CountItems, keys[0].overlap, self.weight))

    def sums(self, number: ir.NumberExpr, *keys: ir.RowExpr) -> Cells:
        return self._cells(self._query(keys, Sum, number, self.weight))

    def total(self, number: ir.NumberExpr) -> Value:
        return self.sums(number).get((), 0.0)

    def mean(self, number: ir.NumberExpr) -> Value:
        weightless = msg("the rows{where} have no weight", where=self.where)
        return divide(self.total(number), self.counts().get((), 0), weightless)

    def largest(self, number: ir.NumberExpr) -> Value:
        return self._cells(self._query((), Largest, number)).get((), -math.inf)

    def spread(self, number: ir.NumberExpr) -> Value:
        return self._cells(self._query((), Spread, number, self.weight)).get((), 0.0)

    def kept(self, *numbers: ir.NumberExpr, only: ir.Condition = ir.ALWAYS) -> KeptRows:
        line_counts = self.binding.schema.times
        extras = tuple(each for each in (line_counts, self.weight) if each)
        columns = self._kept(self._query((), Keep, numbers + extras, only=only))
        times = columns[len(numbers)].astype(np.int64) if line_counts else None
        weights = times
        if self.weight:
            weights = columns[-1].astype(float) * (1 if times is None else times)
        return KeptRows(columns[: len(numbers)], times, weights)

    def in_order(self, *values: ir.RowExpr) -> tuple[tuple[Any, ...], NDArray[Any] | None]:
        binding, times = self.binding, self.binding.schema.times
        every = (*binding.keys, *values, *filter(None, [times]))
        query = self._once(
            (Collect, values), lambda: Query(binding.query().where, reducer=Collect(every))
        )
        columns = self._collected(query)
        return columns[: len(values)], columns[-1].astype(np.int64) if times else None


class Trace(MetricRows):
    """Has no rows, and records what it is asked, so that one scan can answer it all."""

    def __init__(
        self, binding: BoundMetric, group_class: str | None, weighted: bool = True
    ) -> None:
        super().__init__(binding, group_class, weighted)
        self.queries: dict[Query, None] = {self._query((), Count): None}
        self.asks_positive = False

    def _cells(self, query: Query) -> Cells:
        self.queries[query] = None
        return {}

    def _kept(self, query: Query) -> tuple[NDArray[Any], ...]:
        assert isinstance(query.reducer, Keep)
        self.queries[query] = None
        return tuple(np.empty(0) for _ in query.reducer.numbers)

    def _collected(self, query: Query) -> tuple[Any, ...]:
        assert isinstance(query.reducer, Collect)
        self.queries[query] = None
        return tuple(
            Coded(np.empty(0, int), ()) if isinstance(each, ir.LabelExpr) else np.empty(0)
            for each in query.reducer.values[len(self.binding.keys) :]
        )

    @property
    def positive(self) -> str:
        self.asks_positive |= self._class is None
        return super().positive

    def first(self, condition: ir.Condition) -> Message:
        raise AssertionError("no row can have failed")

    def remember(self, key: object, make: Callable[[], Any]) -> Any:
        return make()

    def note(self, code: str, cause: Message, fix: Message | None = None) -> None:
        """There is nothing to note about no rows."""


def traced(binding: BoundMetric, group_class: str | None, weighted: bool = True) -> Trace:
    """All that a metric's formula asks for. Raises the spec's mistakes."""
    key = (Trace, group_class, weighted)
    if key not in binding.cache:
        assert isinstance(binding.use, Measure)
        trace = Trace(binding, group_class, weighted)
        binding.use.metric.read(trace, *binding.arguments)
        binding.cache[key] = trace
    return binding.cache[key]  # type: ignore[no-any-return]
