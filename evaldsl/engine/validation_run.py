"""The earlier run, on validation data, that chooses a threshold."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from evaldsl.base.diagnostics import Diagnostic, SpecError, error
from evaldsl.base.formatting import in_full
from evaldsl.base.report import Cell, Table
from evaldsl.binding.binder import Binder
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.models import Model
from evaldsl.binding.planner import Mistakes, Planner
from evaldsl.engine.prepare import Setup, Work, prepare
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import EVERYTHING
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import terms
from evaldsl.ir.rows import Pending
from evaldsl.ir.spec import Choice
from evaldsl.ir.terms import Term
from evaldsl.thresholds import leakage
from evaldsl.thresholds.choice import choose
from evaldsl.thresholds.sweep import at_threshold, scores_query
from evaldsl.verdict.judging import plan_rule
from evaldsl.views.inputs import cell

_ALWAYS_SHOWN = ("n", "TP", "FP", "FN", "TN", "precision", "recall")


class Chosen(NamedTuple):
    choice: Choice
    threshold: float
    on_validation: list[Cell]
    fingerprint: list[float] | None  # set where no id could show an overlap
    notes: list[Diagnostic]


def compared_terms(choice: Choice) -> dict[str, Term]:
    """What the report sets side by side."""

    def sides(term: Term) -> Iterator[Term]:
        if isinstance(term, terms.Comparison | terms.Operation) and terms.is_condition(term):
            yield from (side for operand in term.operands for side in sides(operand))
        elif not terms.is_constant(term):
            yield term

    written = (choice.objective, *(rule.condition for rule in choice.constraints))
    usual = {
        name: terms.Measure(choice.span, name, (), None, terms.Context(), name)
        for name in _ALWAYS_SHOWN
    }
    return {side.span.words: side for term in written for side in sides(term)} | usual


def choose_on(setup: Setup, choice: Choice, owner: str, overlap_checked: bool) -> Chosen:
    def plan(binder: Binder, mistakes: Mistakes) -> Work[Bindings]:
        planner = Planner(Bindings(binder, binder.model(owner)), mistakes)
        planner.value(choice.objective, EVERYTHING)
        for rule in choice.constraints:
            plan_rule(planner, rule)
        with mistakes.recording(choice.span):
            if not mistakes and not any(query.has(Pending) for query in planner.asked.queries):
                message = f"`{choice.objective.span.words}` is the same at every threshold"
                raise SpecError(
                    error(
                        "type",
                        message,
                        "choose by counts or rates, such as F1",
                        choice.objective.span,
                    )
                )
            for term in compared_terms(choice).values():
                planner.value(term, EVERYTHING)
            extra = [] if overlap_checked else leakage.fingerprint_queries(planner.bindings.judged)
            planner.asked.queries.update(dict.fromkeys([scores_query(planner), *extra]))
        return Work(planner.bindings, [planner])

    binder, bindings = prepare(setup._replace(chosen={choice: Pending()}), plan)
    evaluator, mistakes = Evaluator(bindings, Tallies(binder.table)), Mistakes()
    with mistakes.recording(choice.span):
        threshold = choose(evaluator, choice)
        values = values_of(at_threshold(evaluator, threshold), choice)
    if mistakes:
        raise SpecError(*mistakes)
    notes = [
        each._replace(cause=f"in {choice.file}, {each.message}") for each in binder.table.notes
    ]
    notes += [*setup.inputs.source.notes, *([] if overlap_checked else [leakage.unchecked(choice)])]
    return Chosen(
        choice,
        threshold,
        values,
        None if overlap_checked else leakage.fingerprint(bindings.judged),
        notes,
    )


def values_of(evaluator: Evaluator, choice: Choice) -> list[Cell]:
    found: list[Cell] = []
    for term in compared_terms(choice).values():
        found.append(None)
        # The judged data need not have the columns that the choice slices by.
        with suppress(SpecError):
            found[-1] = cell(evaluator.value(term, EVERYTHING))
    return found


def plan_comparison(bindings: Bindings, chosen: Chosen) -> Planner:
    planner = Planner(bindings, Mistakes())
    for term in compared_terms(chosen.choice).values():
        planner.value(term, EVERYTHING)
    return planner


def plan_leakage(bindings: Bindings, chosen: Chosen) -> Planner:
    planner = Planner(bindings, Mistakes())
    if chosen.fingerprint is not None:
        with suppress(SpecError):
            planner.asked.queries.update(
                dict.fromkeys(leakage.fingerprint_queries(bindings.judged))
            )
    return planner


def refuse_same_rows(model: Model, chosen: Chosen) -> None:
    if chosen.fingerprint and leakage.alike(chosen.fingerprint, leakage.fingerprint(model)):
        raise leakage.same_rows(chosen.choice, model.files[0])


def side_by_side(evaluator: Evaluator, chosen: Chosen) -> Table:
    choice = chosen.choice
    rows = zip(
        compared_terms(choice), chosen.on_validation, values_of(evaluator, choice), strict=True
    )
    return Table(
        f"threshold = {in_full(chosen.threshold)}",
        ("metric", "validation", "judged"),
        tuple(rows),
        ("text", "number", "number"),
        remarks=(f"Chosen to {choice.span.words}, then applied unchanged.",),
    )
