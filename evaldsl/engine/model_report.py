"""One judged model's part of a run: what to count for it, and then its report."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from evaldsl.base.diagnostics import Diagnostic, SpecError, counted, note
from evaldsl.base.nodes import Node, find_all
from evaldsl.base.report import Fact, ModelReport, Table
from evaldsl.binding.binder import Binder
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.columns import listed
from evaldsl.binding.planner import Mistakes, Planner
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import EVERYTHING
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Query
from evaldsl.ir.spec import Choice, Rule
from evaldsl.ir.terms import MAJORITY, Context, Each, Measure, View
from evaldsl.metrics import BUILT_IN
from evaldsl.metrics.parameters import point_of
from evaldsl.verdict.judging import RuleJudge, judge, plan_rule, verdict_of
from evaldsl.views.dispatch import draw, plan_show, plan_view, shown

if TYPE_CHECKING:
    from evaldsl.engine.validation_run import Chosen

_ROLE_ORDER = ("truth", "prediction", "score", "scores", "id", "positive")
_MOST_DRAWN_CLASSES = 200


class Subject:
    """Creating it plans the counting; `report` comes once that is done."""

    def __init__(
        self,
        binder: Binder,
        key: str,
        mistakes: Mistakes,
        chosen: Mapping[Choice, "Chosen"],
        judging: bool,
        is_candidate: bool,
    ) -> None:
        self._binder, self._table, self._judging = binder, binder.table, judging
        self._rules = binder.spec.rules if judging else ()
        self.model = binder.model(key)
        self._bindings = Bindings(binder, self.model, is_candidate)
        planner = Planner(self._bindings, mistakes)
        self.planners = [planner]
        for rule in self._rules:
            plan_rule(planner, rule)
        for show in binder.spec.shows:
            plan_show(planner, show)
        self._trivial: Bindings | None = None
        self._matrix: View | None = None
        if not mistakes and (predicting := _first_prediction(self._rules)):
            self._plan_extras(predicting, key)
        # A baseline's or a member's threshold can leak as well as the judged model's own.
        self._chosen = {
            model: chosen[choice]
            for model in binder.models.values()
            if model.threshold and (choice := model.settings.value("threshold")) in chosen
        }
        if self._chosen:
            self._plan_choices()
        if self._table.excluded != ir.NEVER:
            planner.asked.queries[self._excluded_query()] = None

    def _plan_choices(self) -> None:
        from evaldsl.engine.validation_run import plan_comparison, plan_leakage

        for model, chosen in self._chosen.items():
            self.planners.append(plan_leakage(Bindings(self._binder, model), chosen))
            if model is self.model:
                self.planners.append(plan_comparison(self._bindings, chosen))

    def _plan_extras(self, predicting: Measure, key: str) -> None:
        if len(self.model.labels) <= _MOST_DRAWN_CLASSES:
            matrix = View(
                predicting.span, BUILT_IN.views["confusion"], (), None, Context(), "confusion"
            )
            with suppress(SpecError):
                self.model.unguarded(lambda: plan_view(self.planners[0], matrix, EVERYTHING))
                self._matrix = matrix
        if key != MAJORITY and MAJORITY not in self._binder.spec.models:
            trivial = Planner(Bindings(self._binder, self._binder.new_model(MAJORITY)), Mistakes())
            for rule in self._required():
                plan_rule(trivial, rule)
            if not trivial.mistakes and _first_prediction(self._required()):
                self._trivial = trivial.bindings
                self.planners.append(trivial)

    def _required(self) -> list[Rule]:
        return [rule for rule in self._rules if rule.level == "require"]

    def _excluded_query(self) -> Query:
        return Query(self._table.excluded, times=self._table.times)

    def report(
        self, tallies: Tallies, strict: bool, shared_notes: list[Diagnostic]
    ) -> tuple[ModelReport, list[Diagnostic]]:
        """With the notes that are this model's own."""
        evaluator, mistakes, table = Evaluator(self._bindings, tallies), Mistakes(), self._table
        with mistakes.recording():
            requirements, own = judge(evaluator, self._rules, strict)
        rules = self._binder.spec.rules
        items = tuple(
            item
            for show in self._binder.spec.shows
            for item in shown(evaluator, show, rules, mistakes)
        )
        if mistakes:
            raise SpecError(*mistakes)
        notes = list(own)
        if verdict_of(requirements, (), strict=False) == "approved" and self._trivial_passes(
            tallies
        ):
            message = (
                f"a model that always predicts {table.classes.majority} would meet every "
                "requirement too"
            )
            hint = "add one that it cannot meet, such as a floor on recall, F1 or balanced_accuracy"
            notes.append(note("trivial-model-passes", message, hint))
        threshold = self.model.threshold
        report = ModelReport(
            self.model.name,
            verdict_of(requirements, [*shared_notes, *self._not_of_shows(tallies), *notes], strict)
            if self._judging
            else None,
            table.counter.total(table.query()),
            threshold.value if isinstance(threshold, ir.Fixed) else None,
            requirements,
            items,
            tuple(self._facts()),
            self._choice(evaluator),
            draw(evaluator, "confusion", self._matrix, EVERYTHING)[0] if self._matrix else None,
        )
        return report, notes

    def _not_of_shows(self, tallies: Tallies) -> list[Diagnostic]:
        """The notes, less those on a slice or a `where` that only a `show` has."""
        spec = self._binder.spec
        ignored = _places(spec.shows) - _places(spec.rules)
        return [
            each
            for each in (*self._table.notes, *tallies.notes)
            if (each.file, each.line, each.column) not in ignored
        ]

    def _choice(self, evaluator: Evaluator) -> Table | None:
        if not self._chosen:
            return None
        from evaldsl.engine.validation_run import refuse_same_rows, side_by_side

        for model, chosen in self._chosen.items():
            refuse_same_rows(model, chosen)
        own = self._chosen.get(self.model)
        return side_by_side(evaluator, own) if own else None

    def _trivial_passes(self, tallies: Tallies) -> bool:
        if self._trivial is None:
            return False
        evaluator = Evaluator(self._trivial, tallies)
        with suppress(SpecError):
            return all(RuleJudge(evaluator, rule).passes() for rule in self._required())
        return False

    def _facts(self) -> Iterator[Fact]:
        table, file = self._table, self.model.files[0]
        yield from table.inputs.facts
        facts = table.facts | self.model.facts
        with suppress(SpecError):
            if ids := file.ids(self.model.settings):
                facts["id"] = (
                    f"{'columns' if ids[1:] else 'column'} {listed(map(file.name_of, ids))}"
                )
        ordered = [role for role in _ROLE_ORDER if role in facts]
        yield from (Fact(subject, facts[subject]) for subject in dict.fromkeys([*ordered, *facts]))
        if table.excluded != ir.NEVER:
            conditions = "; ".join(each.span.words for each in self._binder.spec.exclusions)
            yield Fact(
                "excluded",
                (
                    f"{counted(table.counter.total(self._excluded_query()), 'row')}, "
                    f"where {conditions}"
                ),
            )
        judged = self._binder.spec.judged
        for key, model in self._binder.models.items():
            if model is not self.model and model.facts and key not in judged:
                yield Fact(
                    model.name,
                    "; ".join(f"{subject}: {text}" for subject, text in model.facts.items()),
                )


def _places(statements: Iterable[Node]) -> set[tuple[str | None, int | None, int | None]]:
    spans = [each.span for each in find_all(statements, ir.Written)]
    spans += (each.where.span for each in find_all(statements, Each) if each.where)
    notes = (note("", "", None, span) for span in spans)
    return {(each.file, each.line, each.column) for each in notes}


def _first_prediction(rules: list[Rule] | tuple[Rule, ...]) -> Measure | None:
    """The first metric that counts the judged model's own predicted classes."""
    for measure in (measure for rule in rules for measure in rule.condition.find(Measure)):
        is_own = measure.context.model is None and point_of(measure) is None
        if is_own and measure.metric.reads == "labels":
            return measure
    return None
