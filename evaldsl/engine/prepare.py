"""Guess, verify, rescan.

What to count depends on the data: its classes, its bare words. So the spec is first bound to the
first rows, and one scan answers all that this rehearsal asked. It is then bound to the whole file,
and only what the rehearsal guessed wrong takes another scan.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from evaldsl.base.diagnostics import DataError, Diagnostic, SpecError, error
from evaldsl.base.nodes import having
from evaldsl.binding.binder import Binder, Thresholds
from evaldsl.binding.cell_guards import MOST_ROWS
from evaldsl.binding.checks import verified
from evaldsl.binding.groupings import too_many_groups
from evaldsl.binding.inputs import Inputs
from evaldsl.binding.mistakes import Mistakes
from evaldsl.binding.plan import Plan, plan_of
from evaldsl.binding.planner import Planner
from evaldsl.binding.schema import Schema
from evaldsl.counting.counter import Counter, TooManyKeys
from evaldsl.ir.queries import MOST_KEYS, Query
from evaldsl.ir.rows import AsNumber, Column, Pending
from evaldsl.ir.spec import Spec
from evaldsl.messages import msg

Made = TypeVar("Made")


class Setup(NamedTuple):
    spec: Spec
    inputs: Inputs
    counter: Counter
    chosen: Thresholds
    name: str  # the candidate's


class Work(NamedTuple, Generic[Made]):
    """What a caller made of a binder, and the planners that know what to count for it."""

    made: Made
    planners: Sequence[Planner]
    extras: Sequence[Planner] = ()  # as for `plan_of`


class _Bound(NamedTuple, Generic[Made]):
    plan: Plan | None  # None where a mistake stopped all binding
    made: Made | None
    queries: list[Query]
    mistakes: Mistakes


def prepare(setup: Setup, work: Callable[[Binder, Mistakes], Work[Made]]) -> tuple[Plan, Made]:
    """Binds the spec, counts what it needs and checks the data. Raises every mistake it finds."""
    counter, rehearsal = setup.counter, setup.counter.rehearsal()
    plans: list[Plan | None] = []
    try:
        guess = _bind(setup, rehearsal, work)
        if guess.mistakes and guess.mistakes.proven_by_header and rehearsal.is_partial:
            raise SpecError(*guess.mistakes)
        plans.append(guess.plan)
        counter.fetch([*guess.queries, *rehearsal.asked])
        plan, made, queries, mistakes = _bind(setup, counter, work)
        plans.append(plan)
        counter.fetch(queries)
        problems: list[Diagnostic] = []
        with mistakes.recording():
            problems = _problems(plan) if plan and queries else []
    except TooManyKeys as problem:
        raise too_many(problem.query, setup.inputs, *filter(None, plans)) from None
    of_data = [each for each in problems if each.severity == "error"]
    if of_data or mistakes or plan is None or made is None:
        raise _together(of_data, mistakes)
    return plan._replace(notes=tuple(dict.fromkeys([*plan.notes, *problems]))), made


def _bind(
    setup: Setup, counter: Counter, work: Callable[[Binder, Mistakes], Work[Made]]
) -> _Bound[Made]:
    numbers: dict[int, AsNumber] = {}
    while True:
        bound: _Bound[Made] = _Bound(None, None, [], Mistakes())
        with bound.mistakes.recording():
            schema = Schema(setup.spec, setup.inputs, counter)
            whole = Binder(schema, setup.chosen, numbers, setup.name)
            whole.check_units()
            binder = whole.after_exclusions()
            made, planners, extras = work(binder, bound.mistakes)
            bound = bound._replace(plan=plan_of(whole, binder, planners, extras), made=made)
        if bound.plan is None:
            return bound
        # `score is missing` takes in NaN only once it is known that scores are numbers.
        if bound.plan.numbers.keys() <= numbers.keys():
            break
        numbers = {**numbers, **bound.plan.numbers}
    with bound.mistakes.recording(next((each.span for each in setup.spec.choices), None)):
        bound.queries.extend(_scannable(bound.plan))
    return bound


def _scannable(plan: Plan) -> Iterator[Query]:
    if plan.queries:
        yield plan.schema.query()
    # Those that wait for a threshold come last, since they may turn out to be mistakes.
    pending = having(plan.queries, Pending)
    yield from (query for query in plan.queries if query not in pending)
    if pending:
        from evaldsl.thresholds.sweep import scannable

        yield from map(scannable, pending)


def _problems(plan: Plan) -> list[Diagnostic]:
    rows = plan.schema.counter.total(plan.schema.query())
    if rows >= MOST_ROWS:
        cause = msg("the counts add up to more than 2⁵³ rows")
        raise DataError(error("limit", cause, msg("check the column")))
    return verified(plan.schema, plan.checks) if rows else [plan.schema.no_rows()]


def _together(of_data: list[Diagnostic], mistakes: Mistakes) -> DataError | SpecError:
    said = {each.cause for each in of_data}
    # With no truth at all, there being no classes is only a consequence.
    said |= {each.cause for each in mistakes if each.code == "no-rows" and of_data}
    of_spec = sorted(
        (each for each in mistakes if each.cause not in said),
        key=lambda each: (each.line or 0, each.column or 0),
    )
    kind = DataError if of_data and of_data[0].code != "no-confidence" else SpecError
    return kind(*of_data, *of_spec)


def too_many(query: Query, inputs: Inputs, *plans: Plan) -> SpecError | DataError:
    for plan in plans:
        if query in plan.groupings:
            return too_many_groups(plan.groupings[query])
    cause = msg(
        'the column "{name}" has more than {most:,} different labels, '
        "the most classes that there may be",
        name=inputs.source.columns[next(query.keys[0].find(Column)).index],
        most=MOST_KEYS,
    )
    fix = msg(
        "if it holds scores, name it as `score` and add a `threshold`; for a regression, "
        "use a metric such as MAE"
    )
    return DataError(error("limit", cause, fix))
