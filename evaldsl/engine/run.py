"""A whole run, from a document to its findings."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from evaldsl.base.diagnostics import DataError, Diagnostic, SpecError, error, note
from evaldsl.base.parallel import Executor
from evaldsl.base.report import Cell, Findings, ModelReport, Verdict
from evaldsl.binding.binder import Binder
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.columns import File
from evaldsl.binding.inputs import Inputs, Opener, settings_of
from evaldsl.binding.planner import Mistakes
from evaldsl.checker.overrides import Overrides
from evaldsl.checker.statements import check
from evaldsl.counting.counter import Counter, Progress, TooManyKeys
from evaldsl.data.files import Files
from evaldsl.engine.caches import Caches, declarations
from evaldsl.engine.model_report import Subject
from evaldsl.engine.prepare import Setup, Work, prepare
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir.queries import MOST_KEYS
from evaldsl.ir.rows import Fixed
from evaldsl.ir.spec import Choice, Spec
from evaldsl.ir.terms import CANDIDATE
from evaldsl.messages import listing
from evaldsl.metrics import BUILT_IN, Registry
from evaldsl.syntax.document import Document, load_text
from evaldsl.syntax.limits import room_to_recurse

if TYPE_CHECKING:
    from evaldsl.engine.validation_run import Chosen

Outcome = TypeVar("Outcome")

_PACKING = re.compile(r"\.(gz|bz2|zst)$", re.IGNORECASE)


class Request(NamedTuple):
    document: Document
    data: Sequence[object] = ()  # paths, or tables in memory; none means the spec's own
    given: Overrides = Overrides()
    tables: Mapping[str, object] = {}  # by case-folded model name, in place of a `given` file
    judging: bool = True  # False: only what the spec shows, and no verdict
    strict: bool = False
    is_draft: bool = False  # a spec that is still growing may have nothing to require or show
    registry: Registry = BUILT_IN


class Engine:
    def __init__(
        self,
        files: Files,
        executor: Executor,
        progress: Progress | None = None,
        cluster: Executor | None = None,
        caches: Caches | None = None,
    ) -> None:
        """A `cluster` does the counting of every source that its workers can read."""
        self._files, self._executor, self._progress = files, executor, progress
        self._cluster, self._caches = cluster, caches or Caches()
        self.counters: list[Counter] = []  # of the last run
        self.paths: dict[str, None] = {}  # the data files that it opened, also if it then failed

    def run(self, request: Request) -> Findings:
        """Raises `evaldsl.Error` for any mistake."""
        document = request.document
        spec = self._checked(request)
        with room_to_recurse():
            reports, notes = self._files.attempt(lambda: self._judge_all(spec, request))
        return Findings(
            _overall([report.verdict for report in reports]),
            tuple(reports),
            tuple(dict.fromkeys([*spec.notes, *notes, *self._not_spread()])),
            request.strict,
            spec.given,
            document.file,
            document.text,
            (*document.files, *self.paths),
        )

    def explore(
        self,
        request: Request,
        work: Callable[[Evaluator], Outcome],
        judged: int = 0,
        choosing: bool = True,
    ) -> Outcome:
        """Lets `work` ask about the judged model at that place, scanning as it goes."""
        spec = check(request.document, request.given, request.registry)

        def attempt() -> Outcome:
            self.counters = []
            opener = Opener(spec, self._files, self._executor, request.tables)
            inputs = opener.inputs(request.data[0] if request.data else None)
            thresholds = {
                choice: Fixed(self._choose(spec, opener, inputs, choice, owner).threshold)
                for choice, owner in (spec.choices.items() if choosing else ())
            }
            binder = Binder(spec, inputs, self._counter(inputs), thresholds, {})
            binder.apply_exclusions()
            model = binder.model((spec.judged or (CANDIDATE,))[judged])
            bindings = Bindings(binder, model, _is_borrowed(spec, request))
            return work(Evaluator(bindings, Tallies(binder.table)))

        try:
            with room_to_recurse():
                return self._files.attempt(attempt)
        except TooManyKeys:
            message = f"there are more than {MOST_KEYS:,} classes or groups, the most there may be"
            raise DataError(error("limit", message, "check which column is the truth")) from None

    def _checked(self, request: Request) -> Spec:
        spec = check(request.document, request.given, request.registry)
        if request.is_draft:
            return spec
        if request.judging and not any(rule.level == "require" for rule in spec.rules):
            hint = "add one, such as `require accuracy >= 90%`; to only look, use `evaldsl show`"
            raise SpecError(
                error(
                    "no-requirements",
                    "the spec has no `require`, so it could approve anything",
                    hint,
                )
            )
        if spec.judged and request.data[1:]:
            message = "the spec says which models to `judge`, so it takes only one data file"
            raise SpecError(
                error("duplicate", message, "declare the others as models, or remove `judge`")
            )
        if not request.judging and not spec.shows:
            spec = spec._replace(shows=check(load_text("show summary")).shows)
        return spec

    def _not_spread(self) -> Iterator[Diagnostic]:
        for source in (counter.source for counter in self.counters if self._cluster):
            if source.local_because:
                message = (
                    f"{source.name} was counted on this machine: "
                    f"{source.local_because} cannot be spread over a cluster"
                )
                hint = "save all columns in Parquet or part files that every worker can read"
                yield note("not-spread", message, hint)

    def _counter(self, inputs: Inputs) -> Counter:
        executor = self._cluster if self._cluster and not inputs.source.local_because else None
        executor = executor or self._executor
        self.paths.update(dict.fromkeys(map(_as_named, self._files.paths(inputs.source))))
        new = partial(Counter, inputs.source, executor, self._progress)
        self.counters.append(self._caches.counters(inputs.source, new))
        return self.counters[-1]

    def _judge_all(
        self, spec: Spec, request: Request
    ) -> tuple[list[ModelReport], list[Diagnostic]]:
        self.counters, self.paths = [], {}
        opener = Opener(spec, self._files, self._executor, request.tables)
        if not request.data[1:]:
            return self._judge(
                spec,
                request,
                opener,
                opener.inputs(request.data[0] if request.data else None),
                CANDIDATE,
            )
        first, *rest = request.data
        paired = [first, *(data for data in rest if opener.can_pair(first, data))]
        reports, unpaired = [], []
        notes: list[Diagnostic] = []
        for at, (data, name) in enumerate(zip(request.data, _names(request.data), strict=True)):
            is_paired = any(data is each for each in paired)
            peers = [each for each in paired if each is not data and is_paired and spec.exclusions]
            inputs = opener.inputs(data, first if at and is_paired else None, peers)
            found, said = self._judge(spec, request, opener, inputs, name)
            reports += found
            notes += (each._replace(cause=f"{name}: {each.message}") for each in said)
            unpaired += [] if at and is_paired else found
        return reports, [*notes, *_unlike(unpaired)]

    def _judge(
        self, spec: Spec, request: Request, opener: Opener, inputs: Inputs, name: str
    ) -> tuple[list[ModelReport], list[Diagnostic]]:
        counter = self._counter(inputs)
        chosen = {
            choice: self._choose(spec, opener, inputs, choice, owner)
            for choice, owner in spec.choices.items()
        }
        borrowed = _is_borrowed(spec, request)

        def plan(binder: Binder, mistakes: Mistakes) -> Work[list[Subject]]:
            subjects = []
            with mistakes.recording():
                binder.check_named_columns()
            for key in spec.judged or (CANDIDATE,):
                with mistakes.recording():
                    subjects.append(
                        Subject(binder, key, mistakes, chosen, request.judging, borrowed)
                    )
            return Work(subjects, [planner for subject in subjects for planner in subject.planners])

        thresholds = {choice: Fixed(each.threshold) for choice, each in chosen.items()}
        binder, subjects = prepare(Setup(spec, inputs, counter, thresholds, name), plan)
        shared = [said for each in chosen.values() for said in each.notes]
        shared += (said for file in inputs.files for said in file.source.notes)
        shared += () if borrowed else _twins(spec, inputs, self._files)
        tallies, reports = Tallies(binder.table), []
        notes: list[Diagnostic] = []
        for subject in subjects:
            report, own = subject.report(tallies, request.strict, shared)
            reports.append(report)
            prefix = f"{report.name}: " if subjects[1:] else ""
            notes += (each._replace(cause=prefix + each.message) for each in own)
        return reports, [*shared, *binder.table.notes, *tallies.notes, *notes]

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


def _is_borrowed(spec: Spec, request: Request) -> bool:
    """Whether a judged model's file serves as the data, so that there is no other candidate."""
    return not request.data and "data" not in spec.settings


def _twins(spec: Spec, inputs: Inputs, files: Files) -> list[Diagnostic]:
    def stored(file: File) -> list[object]:
        return [os.path.realpath(path) for path in files.paths(file.source)] or [file.source]

    return [
        note(
            "same-model",
            f"the model {spec.models[key].name} reads the candidate's own file and columns",
            "check its path",
            spec.models[key].span,
        )
        for key, file in inputs.of_model.items()
        if stored(file) == stored(inputs.data)
        and not spec.models[key].settings
        and key not in spec.judged
    ]


def _unlike(unpaired: list[ModelReport]) -> Iterator[Diagnostic]:
    """Without ids, only the sizes of the files and of their classes can show that they differ."""
    truths = {
        frozenset((row[0], size) for row in report.confusion.rows if (size := _total(row[1:])))
        for report in unpaired
        if report.confusion
    }
    if len({report.rows for report in unpaired}) > 1:
        how = listing(f"{report.name} has {report.rows:,}" for report in unpaired)
    elif len(truths) > 1:
        how = "their true classes differ in size"
    else:
        return
    message = (
        f"the files have different rows ({how}), "
        "so each verdict stands alone and their figures do not compare"
    )
    yield note("rows-differ", message, "give them an id column to have their rows checked")


def _total(cells: Sequence[Cell]) -> float:
    return round(sum(float(cell or 0) for cell in cells), 6)


def _overall(verdicts: list[Verdict | None]) -> Verdict | None:
    order: tuple[Verdict, ...] = ("rejected", "undecided", "approved")
    return next((verdict for verdict in order if verdict in verdicts), None)


def _as_named(path: os.PathLike[str]) -> str:
    """Relative where it is below the current folder, which keeps reports free of this machine."""
    below = os.path.join(os.getcwd(), "")
    return os.fspath(path).removeprefix(below)


def _names(data: Sequence[object]) -> list[str]:
    """Each file's stem, or its whole path where stems repeat."""
    paths = [
        os.fspath(each) if isinstance(each, str | os.PathLike) else f"table {at}"
        for at, each in enumerate(data, 1)
    ]
    stems = [
        os.path.splitext(_PACKING.sub("", os.path.basename(path.rstrip("/\\"))))[0]
        for path in paths
    ]
    names = [
        stem if stems.count(stem) == 1 else path for stem, path in zip(stems, paths, strict=True)
    ]
    return [
        name if names.count(name) == 1 else f"{name} ({at})" for at, name in enumerate(names, 1)
    ]
