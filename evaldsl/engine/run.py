"""A whole run: check the spec, open the data, bind, count, evaluate."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from evaldsl.base.diagnostics import Diagnostic, SpecError, error, note
from evaldsl.base.parallel import Executor, Threads
from evaldsl.base.report import Fact, Findings, ModelReport, worst_verdict
from evaldsl.base.working_folder import working_folder
from evaldsl.binding.binder import Binder
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.inputs import Inputs, Opener, settings_of
from evaldsl.binding.mistakes import Mistakes
from evaldsl.binding.plan import Plan
from evaldsl.checker.overrides import Overrides
from evaldsl.checker.statements import check
from evaldsl.counting.counter import Counter, TooManyKeys
from evaldsl.data.artifacts import refuse_unreadable
from evaldsl.data.files import Files
from evaldsl.data.storage import Location
from evaldsl.engine.caches import Caches, declarations
from evaldsl.engine.judged_model import JudgedModel
from evaldsl.engine.prepare import Setup, Work, prepare, too_many
from evaldsl.engine.rivals import best_of_many, different_rows, model_names, same_models
from evaldsl.engine.shared_notes import of_models
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir.rows import Fixed
from evaldsl.ir.spec import Choice, Spec, ranks_items
from evaldsl.ir.terms import CANDIDATE
from evaldsl.messages import msg
from evaldsl.metrics import BUILT_IN, Registry
from evaldsl.syntax.document import Document, load_text
from evaldsl.syntax.limits import room_to_recurse
from evaldsl.verdict.weighing import of_all_models, weighed
from evaldsl.views.shown_values import constants

if TYPE_CHECKING:
    from evaldsl.engine.validation_run import Chosen

Outcome = TypeVar("Outcome")


class Request(NamedTuple):
    document: Document
    data: Sequence[object] = ()  # paths, or tables in memory; none means the spec's own
    given: Overrides = Overrides()
    tables: Mapping[str, object] = {}  # by case-folded model name, in place of a `given` file
    judging: bool = True  # False: only what the spec shows, and no verdict
    strict: bool = False
    is_draft: bool = False  # a spec that is still growing may have nothing to require or show
    registry: Registry = BUILT_IN
    choosing: bool = True  # False: a threshold that is to be chosen counts as not set
    with_extents: bool = False  # a further scan finds the data's first and last date

    @property
    def first(self) -> object | None:
        return self.data[0] if self.data else None


class _Counted(NamedTuple):
    """A spec that is bound to one file, with all that it needs counted."""

    plan: Plan
    models: list[JudgedModel]
    notes: list[Diagnostic]  # of the files, and of choosing thresholds


class Engine:
    def __init__(
        self,
        files: Files,
        executor: Executor,
        cluster: Executor | None = None,
        caches: Caches | None = None,
    ) -> None:
        """A `cluster` does the counting of every source that its workers can read."""
        self._files, self._executor = files, executor
        self._cluster, self._caches = cluster, caches or Caches()
        self.counters: list[Counter] = []  # of the last run
        self.paths: dict[str, None] = {}  # the data files that it opened, also if it then failed

    def run(self, request: Request) -> Findings:
        """Raises `evaldsl.Error` for any mistake."""
        document = request.document
        if document.members is not None:
            from evaldsl.engine.folder_run import run_folder

            return run_folder(request, self.run)
        spec = self._checked(request)
        for artifact in spec.artifacts if request.judging else ():
            refuse_unreadable(artifact.value, artifact.span)
        several = best_of_many(spec, len(request.data)) if request.judging else []
        with room_to_recurse(), self._files.unchanged():
            reports, notes = self._files.attempt(lambda: self._judge_all(spec, request))
        notes = list(dict.fromkeys([*spec.notes, *several, *notes, *self._not_spread(spec)]))
        return Findings(
            worst_verdict(report.verdict for report in reports),
            tuple(reports),
            tuple(weighed(of_all_models(notes, reports), spec, request.judging)),
            request.strict,
            spec.given,
            document.file,
            document.text,
            (*document.files, *self.paths),
            spec.cover,
        )

    def inspect(
        self, request: Request, work: Callable[[Evaluator], Outcome], judged: int = 0
    ) -> Outcome:
        """Binds and counts as `run` does, and gives `work` the judged model at that place."""
        spec = check(request.document, request.given, request.registry)

        def attempt() -> Outcome:
            self.counters = []
            opener = Opener(spec, self._files, self._executor, request.tables)
            inputs = opener.inputs(request.first)
            plan, models, _ = self._count(spec, request, opener, inputs, CANDIDATE)
            try:
                return work(Evaluator(models[judged].bindings, Tallies(plan.schema)))
            except TooManyKeys as problem:
                raise too_many(problem.query, inputs) from None

        with room_to_recurse(), self._files.unchanged():
            return self._files.attempt(attempt)

    def _checked(self, request: Request) -> Spec:
        spec = check(request.document, request.given, request.registry)
        if request.is_draft:
            return spec
        if request.judging and not any(rule.level == "require" for rule in spec.rules):
            cause = msg("the spec has no `require`, so it could approve anything")
            fix = msg(
                "add one, such as `require accuracy >= 90%`; to only look, use `evaldsl show`"
            )
            raise SpecError(error("no-requirements", cause, fix))
        if spec.judged and request.data[1:]:
            cause = msg("the spec says which models to `judge`, so it takes only one data file")
            fix = msg("declare the others as models, or remove `judge`")
            raise SpecError(error("duplicate", cause, fix))
        if not request.judging and not spec.shows:
            spec = spec._replace(shows=check(load_text("show summary")).shows)  # code
        return spec

    def _not_spread(self, spec: Spec) -> Iterator[Diagnostic]:
        for source in (counter.source for counter in self.counters if self._cluster):
            if source.local_because:
                cause = msg(
                    "{file} was counted on this machine: {what} cannot be spread over a cluster",
                    file=source.name,
                    what=source.local_because,
                )
                fix = msg("save all columns in Parquet or part files that every worker can read")
                yield note("not-spread", cause, None if ranks_items(spec.settings) else fix)

    def _counter(self, inputs: Inputs) -> Counter:
        cluster = None if inputs.source.local_because else self._cluster
        for source in (inputs.source, *(each.source for each in inputs.of_views.values())):
            self.paths.update(dict.fromkeys(map(_as_named, self._files.locations(source))))
        new = partial(Counter, inputs.source, self._executor, cluster)
        self.counters.append(self._caches.counters(inputs.source, new))
        return self.counters[-1]

    def _judge_all(
        self, spec: Spec, request: Request
    ) -> tuple[list[ModelReport], list[Diagnostic]]:
        self.counters, self.paths = [], {}
        has_data = request.data or "data" in spec.settings or spec.judged
        if not request.judging and not has_data and (values := constants(spec.shows)):
            return [ModelReport(CANDIDATE, None, 0, shown=values)], []
        opener = Opener(spec, self._files, self._executor, request.tables)
        if not request.data[1:]:
            return self._judge(spec, request, opener, opener.inputs(request.first), CANDIDATE)
        first, *rest = request.data
        paired = [first, *(data for data in rest if opener.can_pair(first, data))]
        reports, unpaired = [], []
        notes: dict[str, list[Diagnostic]] = {}
        names = model_names(request.data)
        for at, (data, name) in enumerate(zip(request.data, names, strict=True)):
            is_paired = any(data is each for each in paired)
            peers = [each for each in paired if each is not data and is_paired and spec.exclusions]
            inputs = opener.inputs(data, first if at and is_paired else None, peers)
            found, notes[name] = self._judge(spec, request, opener, inputs, name)
            reports += found
            unpaired += [] if at and is_paired else found
        return reports, [*of_models(notes), *different_rows(unpaired)]

    def _judge(
        self, spec: Spec, request: Request, opener: Opener, inputs: Inputs, name: str
    ) -> tuple[list[ModelReport], list[Diagnostic]]:
        plan, models, shared = self._count(spec, request, opener, inputs, name)
        tallies, reports = Tallies(plan.schema), []
        said: dict[str, list[Diagnostic]] = {}
        for model in models:
            report, own = model.report(plan, tallies, request.strict, shared)
            reports.append(_with_artifact(report, spec))
            said[report.name] = own
        notes = of_models(said) if models[1:] else [each for own in said.values() for each in own]
        notes = [*shared, *plan.notes, *tallies.notes, *notes]
        # Last of all, so that nothing that the search binds or notes can reach a verdict.
        rivals = len(models) * max(len(request.data), 1)
        return [
            model.with_sample(model.with_causes(report, tallies, rivals), request.with_extents)
            for model, report in zip(models, reports, strict=True)
        ], notes

    def _count(
        self, spec: Spec, request: Request, opener: Opener, inputs: Inputs, name: str
    ) -> _Counted:
        counter = self._counter(inputs)
        chosen = {
            choice: self._choose(spec, opener, inputs, choice, owner)
            for choice, owner in (spec.choices.items() if request.choosing else ())
        }
        # A judged model's file then serves as the data, so there is no other candidate.
        is_borrowed = not request.data and "data" not in spec.settings

        def work(binder: Binder, mistakes: Mistakes) -> Work[list[JudgedModel]]:
            models = []
            with mistakes.recording():
                binder.check_named_columns()
            for key in spec.judged or (CANDIDATE,):
                with mistakes.recording():
                    bindings = Bindings(binder, binder.model(key), is_borrowed)
                    models.append(JudgedModel(bindings, mistakes, chosen, request.judging))
            planners = [planner for model in models for planner in model.planners]
            return Work(models, planners, [extra for model in models for extra in model.extras])

        thresholds = {choice: Fixed(each.threshold) for choice, each in chosen.items()}
        plan, models = prepare(Setup(spec, inputs, counter, thresholds, name), work)
        notes = [said for each in chosen.values() for said in each.notes]
        notes += (said for file in inputs.files for said in file.notes(spec.settings))
        notes += () if is_borrowed else same_models(spec, inputs, self._files)
        return _Counted(plan, models, notes)

    def _choose(
        self, spec: Spec, opener: Opener, judged: Inputs, choice: Choice, owner: str
    ) -> "Chosen":
        from evaldsl.engine.validation_run import choose_on
        from evaldsl.thresholds.leakage import refuse_overlap

        settings = settings_of(spec.models[owner], spec) if owner in spec.models else spec.settings
        inputs = opener.alone(opener.open(choice.file, settings, choice.span))
        if owner in judged.of_model:
            inputs = inputs._replace(of_model={owner: inputs.data})
        counter = self._counter(inputs)
        files = list(dict.fromkeys([judged.of_model.get(owner, judged.data), *judged.shared]))

        def choose() -> "Chosen":
            checked = refuse_overlap(
                choice, inputs.data, files, settings, self._files, self._executor
            )
            return choose_on(Setup(spec, inputs, counter, {}, CANDIDATE), choice, owner, checked)

        key = (choice, owner, inputs.source, judged.source, declarations(spec))
        return self._caches.choices(key, choose)


def run(request: Request) -> Findings:
    """With an engine of its own, on this machine's threads."""
    executor = Threads()
    with Files(executor) as files:
        return Engine(files, executor).run(request)


def _with_artifact(report: ModelReport, spec: Spec) -> ModelReport:
    model = spec.models.get(report.name.casefold()) if spec.judged else None
    path = (model and model.settings.value("artifact")) or spec.settings.value("artifact")
    return report._replace(reading=(*report.reading, Fact("artifact", path))) if path else report


def _as_named(file: Location) -> str:
    """Relative where it is below the current folder, which keeps reports free of this machine."""
    below = os.path.join(working_folder(), "")
    return str(file).removeprefix(below)
