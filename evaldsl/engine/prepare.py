"""Guess, verify, rescan.

What to count depends on the data: its classes, its bare words. So the spec is first bound to the
first rows, and one scan answers all that this rehearsal asked. It is then bound to the whole file,
and only what the rehearsal guessed wrong takes another scan.
"""

from collections.abc import Callable, Iterable
from typing import Generic, NamedTuple, TypeVar

from evaldsl.base.diagnostics import DataError, Diagnostic, SpecError, error
from evaldsl.binding.binder import Binder, Thresholds
from evaldsl.binding.inputs import Inputs
from evaldsl.binding.planner import Mistakes, Planner
from evaldsl.counting.counter import Counter, TooManyKeys
from evaldsl.evaluate.groups import too_many_groups
from evaldsl.ir.queries import MOST_KEYS, Query
from evaldsl.ir.rows import AsNumber, Column, Pending
from evaldsl.ir.spec import Spec

Plan = TypeVar("Plan")


class Work(NamedTuple, Generic[Plan]):
    """What `plan` made of a binding, and the planners that know what to count for it."""

    plan: Plan
    planners: list[Planner]


class Setup(NamedTuple):
    spec: Spec
    inputs: Inputs
    counter: Counter
    chosen: Thresholds
    name: str


class _Attempt(Generic[Plan]):
    def __init__(
        self, setup: Setup, counter: Counter, plan: Callable[[Binder, Mistakes], Work[Plan]]
    ) -> None:
        read_as: dict[int, AsNumber] = {}
        while True:
            self.binder = binder = Binder(
                setup.spec, setup.inputs, counter, setup.chosen, read_as, setup.name
            )
            self.mistakes = Mistakes()
            self.work: Work[Plan] | None = None
            with self.mistakes.recording():
                binder.check_units()
                binder.apply_exclusions()
                self.work = plan(binder, self.mistakes)
            # `score is missing` takes in NaN only once it is known that scores are numbers.
            found = {
                at: each
                for at, each in binder.table.read_as.items()
                if at in binder.tested_for_missing
            }
            if found.keys() <= read_as.keys():
                return
            read_as = read_as | found

    @property
    def planners(self) -> list[Planner]:
        return self.work.planners if self.work else []

    def queries(self) -> list[Query]:
        table = self.binder.table
        found: list[Query] = []
        with self.mistakes.recording(next((each.span for each in table.spec.choices), None)):
            found += table.evidence()
            for query in (query for planner in self.planners for query in planner.asked.queries):
                if query.has(Pending):
                    from evaldsl.thresholds.sweep import scannable

                    query = scannable(query, table)
                found.append(query)
        return found


def prepare(setup: Setup, plan: Callable[[Binder, Mistakes], Work[Plan]]) -> tuple[Binder, Plan]:
    """Binds the spec and counts all that it needs, or raises every mistake that it finds."""
    counter, rehearsal = setup.counter, setup.counter.rehearsal()
    planners: list[Planner] = []
    try:
        guess = _Attempt(setup, rehearsal, plan)
        if guess.mistakes and guess.mistakes.proven_by_header and rehearsal.is_partial:
            raise SpecError(*guess.mistakes)
        planners += guess.planners
        counter.fetch([*guess.queries(), *rehearsal.asked])
        real = _Attempt(setup, counter, plan)
        planners += real.planners
        counter.fetch(real.queries())
        problems: list[Diagnostic] = []
        with real.mistakes.recording():
            problems = real.binder.table.problems()
    except TooManyKeys as problem:
        raise _too_many(problem.query, planners, setup.inputs) from None
    notes = [each for each in problems if each.severity == "note"]
    of_data = [each for each in problems if each.severity == "error"]
    if of_data or real.mistakes or real.work is None:
        # With no truth at all, there being no classes is only a consequence.
        said = {each.message for each in of_data}
        said |= {each.message for each in real.mistakes if each.code == "no-rows" and of_data}
        of_spec = sorted(
            (each for each in real.mistakes if each.message not in said),
            key=lambda each: (each.line or 0, each.column or 0),
        )
        raise (DataError if of_data and of_data[0].code != "no-confidence" else SpecError)(
            *of_data, *of_spec
        )
    real.binder.table.notes.update(dict.fromkeys(notes))
    return real.binder, real.work.plan


def _too_many(query: Query, planners: Iterable[Planner], inputs: Inputs) -> SpecError | DataError:
    for planner in planners:
        if query in planner.groupings:
            return too_many_groups(planner.groupings[query])
    name = inputs.source.columns[next(query.keys[0].find(Column)).index]
    message = (
        f'the column "{name}" has more than {MOST_KEYS:,} different labels, '
        "the most classes that there may be"
    )
    hint = (
        "if it holds scores, name it as `score` and add a `threshold`; for a regression, "
        "use a metric such as MAE"
    )
    return DataError(error("limit", message, hint))
