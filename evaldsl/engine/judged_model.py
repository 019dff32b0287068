"""One judged model's part of a run: what to count for it, and then its report."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from evaldsl.base.diagnostics import Diagnostic, SpecError, caution
from evaldsl.base.fact_labels import labelled_facts
from evaldsl.base.nodes import find_all
from evaldsl.base.report import Fact, ModelReport, Table
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.columns import listed
from evaldsl.binding.mistakes import Mistakes
from evaldsl.binding.models import Model
from evaldsl.binding.plan import Plan
from evaldsl.binding.planner import Planner
from evaldsl.engine.sample import sample_of
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import EVERYTHING
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Query
from evaldsl.ir.spec import Choice, Rule
from evaldsl.ir.terms import MAJORITY, Context, Measure, View
from evaldsl.messages import SEMICOLON, Text, joined, msg, plural, verbatim
from evaldsl.metrics.parameters import point_of
from evaldsl.verdict import skipping
from evaldsl.verdict.judging import RuleJudge, judge, plan_rule, verdict_of
from evaldsl.verdict.weighing import withhold
from evaldsl.views.dispatch import draw, plan_show, plan_view, shown

if TYPE_CHECKING:
    from evaldsl.engine.validation_run import Chosen

_FACT_ORDER = ("truth", "prediction", "score", "scores", "id", "positive", "count", "weight")
_MOST_DRAWN_CLASSES = 200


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
        self._rules = self._spec.rules if judging else ()
        self._required = [rule for rule in self._rules if rule.level == "require"]
        planner = Planner(bindings, mistakes)
        conditions = self._spec.conditions if judging else ()
        for rule in conditions:
            plan_rule(planner, rule)
        for rule in conditions if not mistakes else ():
            planner.also(skipping.queries_of(bindings, rule))
        for show in self._spec.shows:
            plan_show(planner, show)
        self.planners, self.extras = [planner], list[Planner]()
        self._matrix = None if mistakes else self._plan_matrix()
        self._trivial = None if mistakes else self._plan_trivial_model()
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

    def _plan_matrix(self) -> View | None:
        predicting = _first_prediction(self._rules)
        if predicting is None or self._model.task or len(self._model.labels) > _MOST_DRAWN_CLASSES:
            return None
        declared = self._spec.registry.views["confusion"]
        matrix = View(predicting.span, declared, (), None, Context(), declared.name)
        planner = Planner(self.bindings, Mistakes())
        with suppress(SpecError):
            plan_view(planner, matrix, None)
            self.extras.append(planner)
            return matrix
        return None

    def _plan_trivial_model(self) -> Bindings | None:
        is_other = self._model.name != MAJORITY and MAJORITY not in self._spec.models
        has_none = self._model.task and not self._model.sets
        if not is_other or has_none or _first_prediction(self._required) is None:
            return None
        planner = Planner(Bindings(self._binder, self._binder.new_model(MAJORITY)), Mistakes())
        for rule in self._required:
            plan_rule(planner, rule)
        if planner.mistakes:
            return None
        self.extras.append(planner)
        return planner.bindings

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
            requirements, own = judge(evaluator, self._rules, strict)
        items = tuple(
            item
            for show in self._spec.shows
            for item in shown(evaluator, show, self._spec.rules, mistakes)
        )
        if mistakes:
            raise SpecError(*mistakes)
        notes = list(own)
        if verdict_of(requirements) == "approved":
            notes += self._if_trivial_passes(tallies)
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
            draw(evaluator, "confusion", self._matrix, EVERYTHING)[0] if self._matrix else None,
            is_held,
        )
        return report, notes

    def with_sample(self, report: ModelReport, with_extents: bool) -> ModelReport:
        if not (self._rules or with_extents):
            return report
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

    def _if_trivial_passes(self, tallies: Tallies) -> Iterator[Diagnostic]:
        if self._trivial is None:
            return
        evaluator = Evaluator(self._trivial, tallies)
        with suppress(SpecError):
            if all(RuleJudge(evaluator, rule).passes() for rule in self._required):
                if self._model.sets:
                    cause = msg("a model that predicts nothing would meet every requirement too")
                    fix = msg("add one that it cannot meet, such as a floor on micro_recall")
                else:
                    cause = msg(
                        "a model that always predicts {label} would meet every requirement too",
                        label=self._schema.classes.majority,
                    )
                    fix = msg(
                        "add one that it cannot meet, such as a floor on recall, F1 or "
                        "balanced_accuracy"
                    )
                yield caution("trivial-model-passes", cause, fix)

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


def _id_fact(model: Model) -> dict[Text, Text]:
    file = model.files[0]
    with suppress(SpecError):
        if ids := file.ids(model.settings):
            names = listed(map(file.name_of, ids))
            role = "query" if model.schema.inputs.by_query else "id"
            return {role: plural(len(ids), "column {names}", "columns {names}", names=names)}
    return {}


def _first_prediction(rules: Sequence[Rule]) -> Measure | None:
    """The first metric that counts the judged model's own predicted classes."""
    for measure in find_all((rule.condition for rule in rules), Measure):
        is_own = measure.context.model is None and point_of(measure) is None
        if is_own and measure.metric.reads == "labels":
            return measure
    return None
