"""Learns what terms will ask of the data, by evaluating them on no rows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from evaldsl.base.diagnostics import Diagnostic, Span, SpecError, error, note
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.columns import HeaderError
from evaldsl.evaluate.evaluator import Evaluator, Member
from evaldsl.evaluate.groups import Group, classes_of, groups_query
from evaldsl.evaluate.tallies import Asked
from evaldsl.ir.queries import Query
from evaldsl.ir.rows import AsLabel
from evaldsl.ir.terms import Each, Fold, Measure, Term
from evaldsl.metrics.readings import Reading

_UNREAD = Reading(Undefined("no data has been read"))


class Mistakes:
    """Every mistake of a run, each once."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, str], Diagnostic] = {}
        self.proven_by_header = True

    def __iter__(self) -> Iterator[Diagnostic]:
        return iter(self._found.values())

    def __bool__(self) -> bool:
        return bool(self._found)

    @contextmanager
    def recording(self, at: Span | None = None) -> Iterator[None]:
        """A mistake without a place of its own is put `at` what led to it."""
        try:
            yield
        except SpecError as problem:
            self.proven_by_header &= isinstance(problem, HeaderError)
            for each in problem.diagnostics:
                placed = each if each.line else error(each.code, each.message, each.hint, at)
                self._found.setdefault((each.code, each.message), placed)


class Planner(Evaluator):
    def __init__(self, bindings: Bindings, mistakes: Mistakes) -> None:
        self.asked = Asked(bindings.binder.table)
        super().__init__(bindings, self.asked)
        self.mistakes = mistakes
        self.groupings: dict[Query, Each] = {}

    def asks(self, work: Callable[[], object]) -> dict[Query, None]:
        """What `work` asks for. It is added to the plan as well."""
        before, self.asked.queries = self.asked.queries, {}
        try:
            work()
            return self.asked.queries
        finally:
            before.update(self.asked.queries)
            self.asked.queries = before

    def over_groups(
        self, each: Each | None, around: Group, work: Callable[[Group], object]
    ) -> None:
        """Does the work for one group, and for as many classes as ask for different things."""
        if each is None:
            work(around)
            return
        with self.mistakes.recording(each.groupings[0].span):
            self._plan_groups(each)
        group = around._replace(values=around.values + tuple(None for g in each.groupings if g.key))

        def for_class(label: str | None) -> None:
            inside = group._replace(positive=label)
            if each.where:
                self._plan_where(each.where, inside)
            work(inside)

        classes = [around.positive]
        for grouping in (grouping for grouping in each.groupings if grouping.key is None):
            with self.mistakes.recording(grouping.span):
                # If the list is wrong, any class will do to look for further mistakes.
                classes = [*self.bindings.binder.table.classes.labels[:1]]
                classes = [*classes_of(grouping, self.bindings)]
        asked = [self.asks(lambda label=label: for_class(label)) for label in classes[:2]]  # type: ignore[misc]
        for label in classes[2:] if asked[1:] and asked[0] != asked[1] else ():
            for_class(label)

    def _plan_groups(self, each: Each) -> None:
        table = self.bindings.binder.table
        query = groups_query(each, self.bindings)
        spellings = [table.values_query(key) for key in query.keys if isinstance(key, AsLabel)]
        for needed in (query, *spellings):
            self.asked.queries[needed] = None
            self.groupings.setdefault(needed, each)

    def _plan_where(self, where: Term, group: Group) -> None:
        binder = self.bindings.binder
        asked = self.asks(lambda: self.value(where, group))
        # The rows that `exclude` leaves out are not this clause's doing, so `where` is passed over.
        parts = [part for query in asked for part in (*query.keys, query.reducer)]
        parts += [self.bindings[use].slice for use in where.find(Measure) if not self.mistakes]
        if any(map(binder.reads_output, parts)):
            message = (
                "this `where` reads the model's output, so the model chooses what it is tested on"
            )
            hint = "pick groups by their rows, as in `where n >= 30` or `where positives >= 10`"
            binder.table.notes[note("model-picks-rows", message, hint, where.span)] = None

    def reading(self, measure: Measure, group: Group) -> Reading:
        with self.mistakes.recording(measure.span):
            self.read(self.scope(measure, group))
            return _UNREAD
        # A mistake in the slice must hide neither a misspelt class, nor what will be asked for.
        with self.mistakes.recording(measure.span):
            try:
                self.read(
                    self.scope(measure.replace(context=measure.context.replace(rows=())), group)
                )
            except SpecError as problem:
                # What has no place of its own may only follow from the slice: `recall[乙]`.
                if problem.diagnostics[0].line:
                    raise
        return _UNREAD

    def _fold(self, term: Fold, group: Group) -> Value:
        self.over_groups(term.each, group, lambda inside: self.value(term.body, inside))
        return _UNREAD.value

    def members(self, each: Each, around: Group) -> list[Member]:
        return []
