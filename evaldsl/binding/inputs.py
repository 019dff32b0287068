"""Opens the files of a run, each with the settings that it is read by."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evaldsl.base.diagnostics import DataError, Span, SpecError, error
from evaldsl.base.parallel import Executor
from evaldsl.base.report import Fact
from evaldsl.binding.columns import OUTPUTS, File
from evaldsl.binding.pairing import Paired, Pairing, described
from evaldsl.counting.counter import Counter
from evaldsl.data.files import Files
from evaldsl.data.source import ReadOptions, Source
from evaldsl.ir.spec import ModelSpec, Setting, Settings, Spec, ranks_items
from evaldsl.messages import msg

# Where the table is in its file. Models' files are laid out like the data, and `labels` is not.
_LAYOUT = ("records", "columns", "header")
_TREC_RUN = ("query", "iteration", "id", "rank", "score", "run")
_TREC_GRADES = ("query", "iteration", "id", "grade")


class Inputs(NamedTuple):
    source: Source  # all of them, joined
    data: File
    labels: File | None
    companion: File | None  # the first of several files, which lends the others its columns
    of_model: Mapping[str, File]
    facts: tuple[Fact, ...]
    peers: tuple[File, ...] = ()  # the other judged files, whose exclusions hold here too
    joined_by_id: bool = False  # the join has then shown that no id repeats
    by_query: bool = False  # the files are rankings, and each row is one of their queries
    of_views: Mapping[str, Counter] = {}  # by path, the files that are compared and not joined

    @property
    def files(self) -> list[File]:
        every = (self.data, self.labels, self.companion, *self.of_model.values(), *self.peers)
        return list(dict.fromkeys(file for file in every if file))

    @property
    def shared(self) -> list[File]:
        """The files whose columns every model may read, in the order in which they are tried."""
        return list(
            dict.fromkeys(file for file in (self.data, self.labels, self.companion) if file)
        )

    def file_of(self, column: int) -> File:
        return next(file for file in self.files if column in file.positions)


def settings_of(model: ModelSpec, spec: Spec) -> Settings:
    """With the inherited ones. It never turns into the candidate, nor takes its threshold."""
    has_outputs = any(key in model.settings for key in OUTPUTS)
    dropped: tuple[str, ...]
    dropped = (*OUTPUTS, "threshold") if has_outputs else ("threshold",) if model.file else ()
    if any(key in model.settings for key in _LAYOUT):
        dropped = (*dropped, *_LAYOUT)
    inherited = {key: each for key, each in spec.settings.items() if key not in dropped}
    # The candidate's words for its predictions are no other model's.
    relabels = [each for each in spec.settings.value("relabel", ()) if each.side != "prediction"]
    relabels += model.settings.value("relabel", ())
    return Settings(inherited | model.settings | {"relabel": Setting(tuple(relabels), None)})


def settings_of_labels(spec: Spec) -> Settings:
    inherited = {key: each for key, each in spec.settings.items() if key not in _LAYOUT}
    return Settings({**inherited, **spec.settings["labels"].own})


def read_options(settings: Settings) -> ReadOptions:
    return ReadOptions(
        **{key: settings.value(key) for key in ReadOptions._fields if key in settings}
    )


class Opener:
    def __init__(
        self, spec: Spec, files: Files, executor: Executor, tables: Mapping[str, object]
    ) -> None:
        """`tables` holds the data of models that the caller has in memory."""
        self._spec, self._files, self._executor, self._tables = spec, files, executor, tables
        self._pairing = Pairing(files, executor)

    def open(
        self,
        data: object,
        settings: Settings,
        at: Span | None = None,
        name: str | None = None,
        trec: tuple[str, ...] = _TREC_RUN,
    ) -> Source:
        """`name` is for data in memory, which has no path. `trec` has that layout's columns."""
        options = read_options(settings)
        options = options._replace(columns=trec) if options.layout == "trec" else options
        try:
            return self._files.open(data, options, name, self._spec.column_names)
        except DataError as problem:
            first = problem.diagnostics[0]
            if first.code == "file-not-found" and at is not None:
                raise DataError(error(first.code, first.cause, first.fix, at)) from None
            raise

    def alone(self, source: Source) -> Inputs:
        facts = (Fact("data", described(source)),)
        return Inputs(source, File(source), None, None, {}, facts)

    def inputs(
        self, data: object | None, companion: object | None = None, peers: Sequence[object] = ()
    ) -> Inputs:
        judged, settings = self._judged(data, companion, peers), self._spec.settings
        of_views = {
            file.path: Counter(self.open(file.path, settings, file.span), self._executor)
            for file in self._spec.files_of_views
        }
        return judged._replace(of_views=of_views)

    def _judged(
        self, data: object | None, companion: object | None, peers: Sequence[object]
    ) -> Inputs:
        spec = self._spec
        with_files = {key: model for key, model in spec.models.items() if model.file is not None}
        opened = {
            key: self.open(
                self._tables.get(key, model.file),
                settings_of(model, spec),
                model.span,
                str(msg("the table of {model}", model=model.name)),
            )
            for key, model in with_files.items()
        }
        settings = spec.settings
        if data is not None:
            main = self.open(data, settings)
        elif "data" in settings:
            main = self.open(settings.value("data"), settings, settings.span("data"))
        elif spec.judged and opened:
            first = next(iter(opened))
            main, settings = opened[first], settings_of(spec.models[first], spec)
        else:
            fix = msg('name the prediction file after the spec, or add `data = "predictions.csv"`')
            raise SpecError(error("missing-setting", msg("there is no data to read"), fix))
        if ranks_items(spec.settings):
            return self._of_queries(main, settings, opened, companion, peers)
        sides = {main: Paired(File(main), settings)}

        def beside(source: Source, own: Settings) -> File:
            first = sum(len(each.columns) for each in sides)
            return sides.setdefault(source, Paired(File(source, first), own)).file

        labels = lender = None
        if "labels" in spec.settings:
            own = settings_of_labels(spec)
            labels = beside(self.open(own.value("labels"), own, own.span("labels")), own)
        if companion is not None:
            lender = beside(self.open(companion, spec.settings), spec.settings)
        of_model = {
            key: beside(source, settings_of(spec.models[key], spec))
            for key, source in opened.items()
        }
        alongside = tuple(beside(self.open(each, spec.settings), spec.settings) for each in peers)
        first_side, *others = sides.values()
        joined, facts, by_id = (
            self._pairing.join(first_side, others) if others else (main, [], False)
        )
        return Inputs(
            joined,
            first_side.file,
            labels,
            lender,
            of_model,
            (*self.alone(main).facts, *facts),
            alongside,
            by_id,
        )

    def _of_queries(
        self,
        main: Source,
        settings: Settings,
        models: Mapping[str, Source],
        companion: object | None,
        peers: Sequence[object],
    ) -> Inputs:
        from evaldsl.binding.query_inputs import Opened, query_inputs

        spec, labels = self._spec, None
        if "labels" in spec.settings:
            own = settings_of_labels(spec)
            source = self.open(own.value("labels"), own, own.span("labels"), trec=_TREC_GRADES)
            labels = Opened(source, own)
        lender = None if companion is None else self.open(companion, spec.settings)
        beside = [self.open(each, spec.settings) for each in peers]
        run = Opened(main, settings)
        return query_inputs(spec, self._files, self._executor, run, labels, models, lender, beside)

    def can_pair(self, first: object, second: object) -> bool:
        settings = self._spec.settings
        main, side = (Paired(File(self.open(each, settings)), settings) for each in (first, second))
        return self._pairing.is_known(main, side)
