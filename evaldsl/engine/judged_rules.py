"""What a run with a verdict adds for one model: its requirements, and what puts them in context."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from evaldsl.base.diagnostics import Diagnostic, SpecError, caution
from evaldsl.base.nodes import find_all
from evaldsl.base.report import Table
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.mistakes import Mistakes
from evaldsl.binding.planner import Planner
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import EVERYTHING
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir.spec import Rule
from evaldsl.ir.terms import MAJORITY, Context, Measure, View
from evaldsl.messages import msg
from evaldsl.metrics.parameters import point_of
from evaldsl.verdict import skipping
from evaldsl.verdict.judging import Judged, RuleJudge, judge, plan_rule
from evaldsl.views.dispatch import draw, plan_view

_MOST_DRAWN_CLASSES = 200


class JudgedRules:
    """Creating it gives the planner what the requirements need."""

    def __init__(self, planner: Planner) -> None:
        self._bindings = bindings = planner.bindings
        self._model, self._spec = bindings.judged, bindings.spec
        self._required = [rule for rule in self._spec.rules if rule.level == "require"]
        self._matrix: View | None = None
        self._trivial: Bindings | None = None
        for rule in self._spec.conditions:
            plan_rule(planner, rule)
        for rule in self._spec.conditions if not planner.mistakes else ():
            planner.also(skipping.queries_of(bindings, rule))

    def plan_extras(self) -> list[Planner]:
        """A confusion matrix and a trivial model, each where it can be had."""
        return [each for each in (self._plan_matrix(), self._plan_trivial_model()) if each]

    def _plan_matrix(self) -> Planner | None:
        predicting = _first_prediction(self._spec.rules)
        if predicting is None or self._model.task or len(self._model.labels) > _MOST_DRAWN_CLASSES:
            return None
        declared = self._spec.registry.views["confusion"]
        matrix = View(predicting.span, declared, (), None, Context(), declared.name)
        planner = Planner(self._bindings, Mistakes())
        with suppress(SpecError):
            plan_view(planner, matrix, None)
            self._matrix = matrix
            return planner
        return None

    def _plan_trivial_model(self) -> Planner | None:
        is_other = self._model.name != MAJORITY and MAJORITY not in self._spec.models
        has_none = self._model.task and not self._model.sets
        if not is_other or has_none or _first_prediction(self._required) is None:
            return None
        binder = self._bindings.binder
        planner = Planner(Bindings(binder, binder.new_model(MAJORITY)), Mistakes())
        for rule in self._required:
            plan_rule(planner, rule)
        if planner.mistakes:
            return None
        self._trivial = planner.bindings
        return planner

    def judge(self, evaluator: Evaluator, strict: bool) -> Judged:
        return judge(evaluator, self._spec.rules, strict)

    def matrix(self, evaluator: Evaluator) -> Table | None:
        return draw(evaluator, "confusion", self._matrix, EVERYTHING)[0] if self._matrix else None

    def if_trivial_passes(self, tallies: Tallies) -> Iterator[Diagnostic]:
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
                        label=self._bindings.schema.classes.majority,
                    )
                    fix = msg(
                        "add one that it cannot meet, such as a floor on recall, F1 or "
                        "balanced_accuracy"
                    )
                yield caution("trivial-model-passes", cause, fix)


def _first_prediction(rules: Sequence[Rule]) -> Measure | None:
    """The first metric that counts the judged model's own predicted classes."""
    for measure in find_all((rule.condition for rule in rules), Measure):
        is_own = measure.context.model is None and point_of(measure) is None
        if is_own and measure.metric.reads == "labels":
            return measure
    return None
