"""Opens the files of a run, and joins them row to row."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evaldsl.base.diagnostics import DataError, Span, SpecError, error, quoted
from evaldsl.base.parallel import Executor
from evaldsl.base.report import Fact
from evaldsl.binding.columns import File, HeaderError, listed
from evaldsl.binding.relabelling import class_cell
from evaldsl.counting.counter import Counter
from evaldsl.data.files import Files
from evaldsl.data.source import ReadOptions, Source
from evaldsl.ir.queries import Query
from evaldsl.ir.rows import AsLabel, Column, IsTrue, Not, SameLabel, all_of
from evaldsl.ir.spec import ModelSpec, Setting, Settings, Spec, ranks_items
from evaldsl.messages import Text, listing, msg, plural

OUTPUTS = ("prediction", "score", "scores", "retrieved")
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


def described(source: Source) -> Text:
    return msg("{name} ({description})", name=source.name, description=source.description)


class _Side(NamedTuple):
    file: File
    settings: Settings


class Opener:
    def __init__(
        self, spec: Spec, files: Files, executor: Executor, tables: Mapping[str, object]
    ) -> None:
        """`tables` holds the data of models that the caller has in memory."""
        self._spec, self._files, self._executor, self._tables = spec, files, executor, tables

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
        sides = {main: _Side(File(main), settings)}

        def beside(source: Source, own: Settings) -> File:
            first = sum(len(each.columns) for each in sides)
            return sides.setdefault(source, _Side(File(source, first), own)).file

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
        joined, facts = self._join(first_side, others) if others else (main, [])
        return Inputs(
            joined,
            first_side.file,
            labels,
            lender,
            of_model,
            (*self.alone(main).facts, *facts),
            alongside,
            any(self._ids(first_side, other)[0] for other in others),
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
        """Whether two files say which of their rows go together."""
        settings = self._spec.settings
        main, side = (_Side(File(self.open(each, settings)), settings) for each in (first, second))
        if settings.keys() & {"id", "pair", "query", "layout"}:
            return True
        try:
            return not self._only_numbered(main, side, *self._ids(main, side))
        except SpecError:
            return False

    def _join(self, main: _Side, others: list[_Side]) -> tuple[Source, list[Fact]]:
        from evaldsl.data.join.joined import Side

        sides, facts, unproven = [], [], []
        for other in others:
            ours, theirs = self._ids(main, other)
            if self._only_numbered(main, other, ours, theirs):
                if self._truths(main, other) is None:
                    raise self._only_numbers(main, other, ours)
                unproven.append((other, ours))
            sides.append(
                Side(other.file.source, ours, tuple(at - other.file.first for at in theirs))
            )
            file, ids = described(other.file.source), listed(map(other.file.name_of, theirs))
            how = (
                msg("{file}, joined by {ids}", file=file, ids=ids)
                if theirs
                else msg("{file}, paired by position", file=file)
            )
            # Translators: labels a second file that is joined to the data.
            facts.append(Fact(msg("with"), how))
        joined = self._files.join(main.file.source, sides)
        for other, ours in unproven:
            truths = zip(self._truths(main, other) or (), (main, other), strict=True)
            a, b = (class_cell(at, side.settings, "truth") for at, side in truths)
            if Counter(joined, self._executor).count(Query(Not(IsTrue(SameLabel(a, b))))):
                raise self._only_numbers(main, other, ours, disagree=True)
        for other, side in zip(others, sides, strict=True):
            if not side.ids:
                self._insist_on_same_order(main, other, joined)
        return joined, facts

    def _insist_on_same_order(self, main: _Side, other: _Side, joined: Source) -> None:
        """Rows that are paired by position must not have the same ids in another order."""
        from evaldsl.data.join.joined import counts_up, shared_ids

        try:
            ours, theirs = main.file.ids(main.settings), other.file.ids(other.settings)
        except SpecError:
            return
        if not ours or len(ours) != len(theirs):
            return
        own = tuple(at - other.file.first for at in theirs)
        both = ((main.file.source, ours), (other.file.source, own))
        if any(counts_up(source, ids[0], self._executor) for source, ids in both):
            return
        alike = (
            SameLabel(AsLabel(Column(a)), AsLabel(Column(b)))
            for a, b in zip(ours, theirs, strict=True)
        )
        rows = Counter(joined, self._executor).count(Query(Not(all_of(alike))))
        if rows and shared_ids(*both[0], *both[1], self._executor)[0]:
            cause = plural(
                rows,
                "{one} and {other} share ids, but {count:,} row would be paired with another id",
                "{one} and {other} share ids, but {count:,} rows would be paired with another id",
                one=main.file.name,
                other=other.file.name,
            )
            fix = msg('remove `pair = "position"`, so that they are joined by id')
            raise DataError(error("rows-differ", cause, fix))

    def _ids(self, main: _Side, other: _Side) -> tuple[tuple[int, ...], tuple[int, ...]]:
        if "position" in (other.settings.value("pair"), main.settings.value("pair")):
            return (), ()
        ours, theirs = main.file.ids(main.settings), other.file.ids(other.settings)
        if ours and len(ours) == len(theirs):
            return ours, theirs
        if lacking := [side.file.name for side, ids in ((main, ours), (other, theirs)) if not ids]:
            cause = msg(
                "nothing says which row of {other} goes with which of {one}: "
                "no id column was found in {files}",
                one=main.file.name,
                other=other.file.name,
                files=listing(lacking),
            )
        else:
            cause = msg(
                "nothing says which row of {other} goes with which of {one}: "
                "their ids differ in length",
                one=main.file.name,
                other=other.file.name,
            )
        both = [name for name in main.file.source.columns if other.file.has(name)]
        fix = msg(
            'add `id = {name}`, or `pair = "position"` if their rows are in the same order',
            name=quoted(next((name for name in both if "id" in name.lower()), "COLUMN")),
        )
        raise HeaderError(error("missing-setting", cause, fix))

    def _only_numbered(
        self, main: _Side, other: _Side, ours: tuple[int, ...], theirs: tuple[int, ...]
    ) -> bool:
        from evaldsl.data.join.joined import counts_up

        return (
            bool(ours)
            and not any(key in side.settings for side in (main, other) for key in ("id", "pair"))
            and counts_up(main.file.source, ours[0], self._executor)
            and counts_up(other.file.source, theirs[0] - other.file.first, self._executor)
        )

    def _truths(self, *sides: _Side) -> list[int] | None:
        found = [own_truth(side.file, side.settings) for side in sides]
        known = [column for column in found if column is not None]
        return known if len(known) == len(found) else None

    def _only_numbers(
        self, main: _Side, other: _Side, ids: tuple[int, ...], disagree: bool = False
    ) -> SpecError:
        name = quoted(main.file.name_of(ids[0]))
        cause = msg(
            "{name} only numbers the rows of {one} and {other}",
            name=name,
            one=main.file.name,
            other=other.file.name,
        )
        if disagree:
            cause = msg("{cause}, and their truths disagree", cause=cause)
        fix = msg(
            'add `pair = "position"` if their rows are in the same order, '
            "or `id = {name}` if it is a real id",
            name=name,
        )
        return SpecError(error("missing-setting", cause, fix))


def own_truth(file: File, settings: Settings, usual_name: str | None = None) -> int | None:
    """The truth of a file that need not have one. Of several, the one with the usual name."""
    outputs = {file.find(settings.value(key), None) for key in OUTPUTS[:2] if key in settings}
    found = file.named_like("truth")
    if "truth" in settings:
        named = file.find(settings.value("truth"), settings.span("truth"))
        found = [] if named is None else [named]
    free = [column for column in found if column not in outputs]
    if len(free) > 1:
        free = [column for column in free if file.name_of(column) == usual_name]
    return free[0] if len(free) == 1 else None
