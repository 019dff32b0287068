"""Walks terms, and records what each of their metrics asks of the data."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from evaldsl.base.diagnostics import SpecError
from evaldsl.binding.bound_metrics import Bindings, BoundMetric
from evaldsl.binding.checks import Check, Guard
from evaldsl.binding.groupings import classes_of, groups_query
from evaldsl.binding.metric_rows import Trace, traced
from evaldsl.binding.mistakes import Mistakes
from evaldsl.ir import terms
from evaldsl.ir.queries import Query
from evaldsl.ir.rows import RowExpr, is_class
from evaldsl.ir.terms import Each, Measure, Term


class Need(NamedTuple):
    """The queries of one metric or view, for one class."""

    binding: BoundMetric
    queries: tuple[Query, ...]
    asks_positive: bool = False
    reads: tuple[RowExpr, ...] = ()  # in a later scan
    may_read: tuple[RowExpr, ...] = ()  # likewise, where a blank does no harm


class Planner:
    """For one judged model. Where it takes a `label`, that is the class of a `for each class`."""

    def __init__(self, bindings: Bindings, mistakes: Mistakes) -> None:
        self.bindings, self.mistakes = bindings, mistakes
        self.needs: list[Need] = []
        self.groupings: dict[Each, Query] = {}
        self.checks: list[Check | Guard] = []  # beyond those that follow from the needs
        self._other_queries: list[Query] = []

    @property
    def queries(self) -> Iterator[Query]:
        yield from self.groupings.values()
        yield from (query for need in self.needs for query in need.queries)
        yield from self._other_queries

    def also(self, queries: Iterable[Query]) -> None:
        """For queries that read nothing but what the needs do."""
        self._other_queries += queries

    def term(self, term: Term, label: str | None = None) -> None:
        """Records its mistakes, and raises none."""
        if isinstance(term, Measure):
            self._measure_or_mistakes(term, label)
        elif isinstance(term, terms.Fold):
            self.over_groups(term.each, label, lambda inner: self.term(term.body, inner))
        for operand in getattr(term, "operands", ()):
            self.term(operand, label)

    def measure(self, measure: Measure, label: str | None) -> None:
        """Raises its mistakes."""
        binding = self.bindings[measure]
        # A weighted metric also tells how many rows it rests on.
        for weighted in (True, False) if binding.weight else (True,):
            self.add(traced(binding, label, weighted))

    def add(self, trace: Trace) -> None:
        self.needs.append(Need(trace.binding, tuple(trace.queries), trace.asks_positive))

    def _measure_or_mistakes(self, measure: Measure, label: str | None) -> None:
        with self.mistakes.recording(measure.span):
            return self.measure(measure, label)
        # A mistake in the slice must hide neither a misspelt class, nor what will be asked for.
        with self.mistakes.recording(measure.span):
            try:
                self.measure(measure.replace(context=measure.context.replace(rows=())), label)
            except SpecError as problem:
                # What has no place of its own may only follow from the slice: `recall[乙]`.
                if problem.diagnostics[0].line:
                    raise

    def over_groups(
        self, each: Each | None, label: str | None, plan: Callable[[str | None], object]
    ) -> None:
        """One query serves all groups of a column, but each class may need its own."""
        if each is None:
            plan(label)
            return
        with self.mistakes.recording(each.groupings[0].span):
            query = groups_query(each, self.bindings)
            if any(map(is_class, query.keys)):
                _ = self.bindings.schema.classes
            self.groupings[each] = query

        def asked_for(inner: str | None) -> list[Need]:
            first = len(self.needs)
            if each.where:
                self.term(each.where, inner)
            plan(inner)
            return self.needs[first:]

        labels = self._labels(each, label)
        firsts = [asked_for(inner) for inner in labels[:2]]
        for inner in labels[2:] if firsts[1:] and firsts[0] != firsts[1] else ():
            asked_for(inner)

    def _labels(self, each: Each, around: str | None) -> Sequence[str | None]:
        labels: Sequence[str | None] = [around]
        for grouping in (grouping for grouping in each.groupings if grouping.key is None):
            with self.mistakes.recording(grouping.span):
                # If the list is wrong, any class will do to look for further mistakes.
                labels = self.bindings.schema.classes.labels[:1]
                labels = classes_of(grouping, self.bindings)
        return labels
