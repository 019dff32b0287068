"""One judged model's part of a run: what to count for it, and then its report."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from evaldsl.base.diagnostics import Diagnostic, SpecError
from evaldsl.base.fact_labels import labelled_facts
from evaldsl.base.report import Fact, ModelReport, Table
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.columns import listed
from evaldsl.binding.mistakes import Mistakes
from evaldsl.binding.models import Model
from evaldsl.binding.plan import Plan
from evaldsl.binding.planner import Planner
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Query
from evaldsl.ir.spec import Choice
from evaldsl.messages import SEMICOLON, Text, joined, msg, plural, verbatim
from evaldsl.verdict.weighing import verdict_of, withhold
from evaldsl.views.dispatch import plan_show, shown

if TYPE_CHECKING:
    from evaldsl.engine.judged_rules import JudgedRules
    from evaldsl.engine.validation_run import Chosen

_FACT_ORDER = ("truth", "prediction", "score", "scores", "id", "positive", "count", "weight")


class JudgedModel:
    """Creating it plans the counting; `report` comes once that is done."""

    def __init__(
        self,
        bindings: Bindings,
        mistakes: Mistakes,
        chosen: Mapping[Choice, "Chosen"],
        judging: bool,
    ) -> None:
        self.bindings, self._model, self._judging = bindings, bindings.judged, judging
        self._binder, self._schema, self._spec = bindings.binder, bindings.schema, bindings.spec
        planner = Planner(bindings, mistakes)
        self._rules = _rules_for(planner) if judging and self._spec.rules else None
        for show in self._spec.shows:
            plan_show(planner, show)
        self.planners = [planner]
        self.extras = self._rules.plan_extras() if self._rules and not mistakes else []
        # A baseline's or a member's threshold can leak as well as the judged model's own.
        self._chosen = {
            model: chosen[choice]
            for model in self._binder.models.values()
            if model.threshold and (choice := model.settings.value("threshold")) in chosen
        }
        if self._chosen and (self._rules or self._spec.shows):
            self._plan_choices()
        if self._schema.excluded != ir.NEVER and planner.needs:
            planner.also([self._excluded_query()])

    def _plan_choices(self) -> None:
        from evaldsl.engine.validation_run import plan_comparison, plan_leakage

        for model, chosen in self._chosen.items():
            self.extras.append(plan_leakage(Bindings(self._binder, model), chosen))
            if model is self._model:
                self.planners.append(plan_comparison(self.bindings, chosen))

    def _excluded_query(self) -> Query:
        return Query(self._schema.excluded, times=self._schema.times)

    def report(
        self, plan: Plan, tallies: Tallies, strict: bool, shared_notes: list[Diagnostic]
    ) -> tuple[ModelReport, list[Diagnostic]]:
        """With the notes that are this model's own."""
        evaluator, mistakes = Evaluator(self.bindings, tallies), Mistakes()
        with mistakes.recording():
            requirements, own = self._rules.judge(evaluator, strict) if self._rules else ((), ())
        items = tuple(
            item
            for show in self._spec.shows
            for item in shown(evaluator, show, self._spec.rules, mistakes)
        )
        if mistakes:
            raise SpecError(*mistakes)
        notes = list(own)
        if self._rules and verdict_of(requirements) == "approved":
            notes += self._rules.if_trivial_passes(tallies)
        said = [*self._spec.notes, *shared_notes, *plan.notes, *tallies.notes, *notes]
        is_held = self._judging and withhold(said, self._spec, strict)
        threshold = self._model.threshold
        report = ModelReport(
            self._model.name,
            verdict_of(requirements, strict, is_held) if self._judging else None,
            self._schema.counter.count(self._schema.query()),
            threshold.value if isinstance(threshold, ir.Fixed) else None,
            requirements,
            items,
            tuple(self._facts(plan)),
            self._choice(evaluator),
            self._rules.matrix(evaluator) if self._rules else None,
            is_held,
        )
        return report, notes

    def with_sample(self, report: ModelReport, with_extents: bool) -> ModelReport:
        if not (self._rules or with_extents):
            return report
        from evaldsl.engine.sample import sample_of

        schema = self._schema
        excluded = schema.counter.count(self._excluded_query()) if self._spec.exclusions else 0
        return report._replace(sample=sample_of(self._model, excluded, with_extents))

    def with_causes(self, report: ModelReport, tallies: Tallies, rivals: int) -> ModelReport:
        if report.verdict != "rejected":
            return report
        from evaldsl.views.common_cause import with_causes

        evaluator = Evaluator(self.bindings, tallies)
        return report._replace(requirements=with_causes(evaluator, report.requirements, rivals))

    def _choice(self, evaluator: Evaluator) -> Table | None:
        if not self._chosen:
            return None
        from evaldsl.engine.validation_run import refuse_same_rows, side_by_side

        for model, chosen in self._chosen.items():
            refuse_same_rows(model, chosen)
        own = self._chosen.get(self._model)
        return side_by_side(evaluator, own) if own else None

    def _facts(self, plan: Plan) -> Iterator[Fact]:
        schema, spec = self._schema, self._spec
        yield from schema.inputs.facts
        facts = {**plan.facts.get(None, {}), **plan.facts.get(self._model.name, {})}
        facts |= _id_fact(self._model)
        ordered = [subject for subject in _FACT_ORDER if subject in facts]
        yield from (Fact(subject, facts[subject]) for subject in dict.fromkeys([*ordered, *facts]))
        yield from spec.text_params
        yield from plan.relabelled.facts() if plan.relabelled else ()
        if schema.excluded != ir.NEVER:
            left_out = plural(
                schema.counter.count(self._excluded_query()),
                "{count:,} row, where {conditions}",
                "{count:,} rows, where {conditions}",
                conditions="; ".join(each.span.words for each in spec.exclusions),
            )
            yield Fact(msg("excluded"), left_out)
        for key, model in self._binder.models.items():
            own = plan.facts.get(model.name)
            if own and model is not self._model and key not in spec.judged:
                each = (
                    msg("{subject}: {text}", subject=s, text=text)
                    for s, text in labelled_facts(own.items())
                )
                yield Fact(verbatim(model.name), joined(each, SEMICOLON))


def _rules_for(planner: Planner) -> "JudgedRules":
    from evaldsl.engine.judged_rules import JudgedRules

    return JudgedRules(planner)


def _id_fact(model: Model) -> dict[Text, Text]:
    file = model.files[0]
    with suppress(SpecError):
        if ids := file.ids(model.settings):
            names = listed(map(file.name_of, ids))
            role = "query" if model.schema.inputs.by_query else "id"
            return {role: plural(len(ids), "column {names}", "columns {names}", names=names)}
    return {}
