"""The earlier run, on validation data, that chooses a threshold."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from evaldsl.base.diagnostics import Diagnostic, SpecError, error
from evaldsl.base.formatting import in_full
from evaldsl.base.report import Cell, Table
from evaldsl.binding.binder import Binder
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.mistakes import Mistakes
from evaldsl.binding.models import Model
from evaldsl.binding.planner import Planner
from evaldsl.engine.prepare import Setup, Work, prepare
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import EVERYTHING
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import terms
from evaldsl.ir.queries import Query
from evaldsl.ir.rows import Pending
from evaldsl.ir.spec import Choice
from evaldsl.ir.terms import Term
from evaldsl.messages import msg
from evaldsl.thresholds import leakage
from evaldsl.thresholds.choice import choose
from evaldsl.thresholds.sweep import at_threshold, scores_query
from evaldsl.verdict.judging import plan_rule
from evaldsl.views.bound import cell

_OF_ALL_LABELS = ("n", "micro_precision", "micro_recall")
_ALWAYS_SHOWN = ("n", "TP", "FP", "FN", "TN", "precision", "recall")


class Chosen(NamedTuple):
    choice: Choice
    threshold: float
    on_validation: list[Cell]
    fingerprint: list[float] | None  # set where no id could show an overlap
    notes: list[Diagnostic]


def compared_terms(bindings: Bindings, choice: Choice) -> dict[str, Term]:
    """What the report sets side by side."""

    def sides(term: Term) -> Iterator[Term]:
        if isinstance(term, terms.Comparison | terms.Operation) and terms.is_condition(term):
            yield from (side for operand in term.operands for side in sides(operand))
        elif not terms.is_constant(term):
            yield term

    written = (choice.objective, *(rule.condition for rule in choice.constraints))
    metrics = bindings.spec.registry.metrics
    is_of_all = bindings.judged.sets and not bindings.schema.classes.has_positive
    usual = {
        name: terms.Measure(choice.span, metrics[name], (), None, terms.Context(), name)
        for name in (_OF_ALL_LABELS if is_of_all else _ALWAYS_SHOWN)
    }
    return {side.span.words: side for term in written for side in sides(term)} | usual


def _plan_compared(planner: Planner, choice: Choice) -> None:
    for term in compared_terms(planner.bindings, choice).values():
        planner.term(term)


def _refuse_constant(choice: Choice, queries: Iterable[Query]) -> None:
    if not any(query.has(Pending) for query in queries):
        span = choice.objective.span
        cause = msg("`{objective}` is the same at every threshold", objective=span.words)
        raise SpecError(error("type", cause, msg("choose by counts or rates, such as F1"), span))


def choose_on(setup: Setup, choice: Choice, owner: str, overlap_checked: bool) -> Chosen:
    def work(binder: Binder, mistakes: Mistakes) -> Work[Bindings]:
        bindings = Bindings(binder, binder.model(owner))
        planner = Planner(bindings, mistakes)
        planner.term(choice.objective)
        for rule in choice.constraints:
            plan_rule(planner, rule)
        with mistakes.recording(choice.span):
            if not mistakes:
                _refuse_constant(choice, planner.queries)
            fingerprint = [] if overlap_checked else leakage.fingerprint_queries(bindings.judged)
            planner.also([scores_query(bindings), *fingerprint])
            _plan_compared(planner, choice)
        return Work(bindings, [planner])

    plan, bindings = prepare(setup._replace(chosen={choice: Pending()}), work)
    evaluator, mistakes = Evaluator(bindings, Tallies(plan.schema)), Mistakes()
    with mistakes.recording(choice.span):
        threshold = choose(evaluator, choice)
        values = values_of(at_threshold(evaluator, threshold), choice)
    if mistakes:
        raise SpecError(*mistakes)
    notes = [
        each._replace(cause=msg("in {file}, {cause}", file=choice.file, cause=each.cause))
        for each in (*plan.notes, *evaluator.tallies.notes)
    ]
    notes += setup.inputs.data.notes(setup.spec.settings)
    notes += [] if overlap_checked else [leakage.unchecked(choice)]
    return Chosen(
        choice,
        threshold,
        values,
        None if overlap_checked else leakage.fingerprint(bindings.judged),
        notes,
    )


def values_of(evaluator: Evaluator, choice: Choice) -> list[Cell]:
    found: list[Cell] = []
    for term in compared_terms(evaluator.bindings, choice).values():
        found.append(None)
        # The judged data need not have the columns that the choice slices by.
        with suppress(SpecError):
            found[-1] = cell(evaluator.value(term, EVERYTHING))
    return found


def plan_comparison(bindings: Bindings, chosen: Chosen) -> Planner:
    """Its mistakes are dropped: `values_of` leaves out what the judged data cannot give."""
    planner = Planner(bindings, Mistakes())
    _plan_compared(planner, chosen.choice)
    return planner


def plan_leakage(bindings: Bindings, chosen: Chosen) -> Planner:
    planner = Planner(bindings, Mistakes())
    if chosen.fingerprint is not None:
        with suppress(SpecError):
            planner.also(leakage.fingerprint_queries(bindings.judged))
    return planner


def refuse_same_rows(model: Model, chosen: Chosen) -> None:
    if chosen.fingerprint and leakage.alike(chosen.fingerprint, leakage.fingerprint(model)):
        raise leakage.same_rows(chosen.choice, model.files[0])


def side_by_side(evaluator: Evaluator, chosen: Chosen) -> Table:
    choice = chosen.choice
    rows = zip(
        compared_terms(evaluator.bindings, choice),
        chosen.on_validation,
        values_of(evaluator, choice),
        strict=True,
    )
    # Translators: "validation" and "judged" head the values on those two files. {choice} is code.
    return Table(
        f"threshold = {in_full(chosen.threshold)}",
        (msg("metric"), msg("validation"), msg("judged")),
        tuple(rows),
        ("text", "number", "number"),
        remarks=(msg("Chosen to {choice}, then applied unchanged.", choice=choice.span.words),),
    )
