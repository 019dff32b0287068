"""Judging from Python. `evaldsl.__all__` says which of these names are public."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from numbers import Number
from typing import Any, Literal, NamedTuple

from evaldsl.base import diagnostics
from evaldsl.base.diagnostics import DataError, Error, Severity, SpecError, error, quoted
from evaldsl.base.parallel import Threads
from evaldsl.base.report import Findings, Level, Status, Verdict, Waiver
from evaldsl.checker import statements
from evaldsl.checker.language import language_of
from evaldsl.checker.overrides import Overrides
from evaldsl.data.files import Files
from evaldsl.engine.run import Engine, Request
from evaldsl.messages import choosing, chosen, msg, prefer
from evaldsl.metrics import BUILT_IN, Registry
from evaldsl.output.report_files import Target, rendered, unwritable
from evaldsl.records.call import IN_MEMORY
from evaldsl.records.origin import Origin, held
from evaldsl.render import json_report, render
from evaldsl.syntax.document import Document, load_file, load_text

Metrics = Iterable[Callable[..., object]]


class Diagnostic(NamedTuple):
    """One mistake or note, with its wording as plain strings."""

    severity: Severity
    code: str
    message: str
    hint: str | None = None
    file: str | None = None
    line: int | None = None
    column: int | None = None
    excerpt: str | None = None
    length: int = 0

    def __str__(self) -> str:
        return str(diagnostics.Diagnostic(*self))  # type: ignore[arg-type]


def _rendered(found: Iterable[diagnostics.Diagnostic]) -> tuple[Diagnostic, ...]:
    return tuple(Diagnostic(*(getattr(each, key) for key in Diagnostic._fields)) for each in found)


@contextmanager
def rendering_errors() -> Iterator[None]:
    """Decorates every public call, so that the caller's errors hold strings and not messages."""
    with choosing():
        try:
            yield
        except Error as problem:
            # A new error, since a cache may raise this one again.
            kind = next(each for each in (SpecError, DataError, Error) if isinstance(problem, each))
            public = kind(*_rendered(problem.diagnostics))  # type: ignore[arg-type]
            public.told = str(problem)
            raise public.with_traceback(problem.__traceback__) from problem.__cause__


@dataclass(frozen=True, kw_only=True)
class Result:
    """One requirement judged once, for one model and one group, as the JSON report has it."""

    model: str
    name: str
    level: Level
    line: int
    group: dict[str, str | None] | None
    status: Status
    value: float | None
    exact: str | None
    bounds: tuple[float, float] | None
    reason: str | None

    def __bool__(self) -> bool:
        return self.status == "pass"


class Report:
    """What a check found. It is true only if every judged model is approved."""

    def __init__(self, findings: Findings, origin: Origin | None = None) -> None:
        self._findings, self._origin = findings, origin
        self._language = chosen()

    def __reduce__(self) -> tuple[type["Report"], tuple[Findings], dict[str, str]]:
        """A copy leaves the tables and functions behind."""
        return Report, (self._findings,), {"_language": self._language}

    @property
    def verdict(self) -> Verdict | Literal["error"] | None:
        """`approved`, `rejected` or `undecided`; None from a session without requirements."""
        return self._findings.verdict

    @property
    def approved(self) -> bool:
        return self.verdict == "approved"

    @property
    def results(self) -> list[Result]:
        """Model by model, in the order of the spec, with one result for each group."""
        models = self.to_dict()["models"]
        return [_result(model["name"], each) for model in models for each in model["results"]]

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """The notes."""
        with choosing(self._language):
            return _rendered(self._findings.diagnostics)

    @property
    def cautions(self) -> tuple[Diagnostic, ...]:
        """The notes that put an approval in doubt, and that the spec does not accept."""
        with choosing(self._language):
            return _rendered(self._findings.cautions)

    @property
    def accepted(self) -> tuple[Diagnostic, ...]:
        """The cautions that the spec accepts, each with the reason in its message."""
        with choosing(self._language):
            return _rendered(self._findings.accepted)

    @property
    def waivers(self) -> tuple[Waiver, ...]:
        """Those that excuse a result: its `requirement`, `groups`, `until`, `reason` and so on."""
        return self._findings.waivers

    @property
    def title(self) -> str | None:
        return self._findings.cover.title

    @property
    def about(self) -> dict[str, str]:
        """The entries of the spec's `about`, in its order."""
        return {str(subject): str(text) for subject, text in self._findings.cover.about}

    @property
    def signers(self) -> tuple[str, ...]:
        return self._findings.cover.signers or ()

    def to_dict(self) -> dict[str, Any]:
        """What `evaldsl check --format json` prints."""
        with choosing(self._language):
            return json_report.to_dict(self._findings)

    @rendering_errors()
    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .json, .xml, .md or .html report, as `evaldsl check --report` does.

        JSON and HTML hold the record. Raises `DataError` if the spec or data has changed since.
        """
        prefer(self._language)
        name, origin = os.fspath(path), self._origin
        findings, record = self._findings, None
        target = Target.of(name, origin.inputs() if origin else findings.files)
        if target.format == "json" and origin is None:
            cause = msg("only a report that comes straight from `check` can be recorded")
            fix = msg("save that one; for JSON without a record, use `to_dict()`")
            raise SpecError(error("usage", cause, fix))
        try:
            mode = target.clear()
            if origin and target.has_record:
                findings, record = origin.recorded(findings, target.home)
            if origin and target.format == "html":
                findings = origin.with_extents(findings, run)
            target.write(rendered(findings, target.format, record), mode)
        except OSError as problem:
            raise SpecError(unwritable(name, problem)) from problem

    def assert_approved(self) -> None:
        """Raises `AssertionError` with the readable report, unless it is an approval."""
        __tracebackhide__ = True
        if not self.approved:
            raise AssertionError(str(self))

    def __bool__(self) -> bool:
        return self.approved

    def __repr__(self) -> str:
        with choosing(self._language):
            return render(self._findings, "text").rstrip("\n")

    def _repr_html_(self) -> str:
        from evaldsl.render.html import render_fragment

        with choosing(self._language):
            return render_fragment(self._findings)


class Loaded(NamedTuple):
    """A spec loaded by the path as given, and by its absolute path for after a change of folder."""

    as_named: Document
    absolute: Document
    folder: str

    @classmethod
    def from_file(cls, path: str) -> "Loaded":
        document, folder = load_file(path), os.getcwd()
        absolute = document if os.path.isabs(path) else load_file(os.path.join(folder, path))
        return cls(document, absolute, folder)

    @property
    def document(self) -> Document:
        return self.as_named if os.getcwd() == self.folder else self.absolute


class Spec:
    """A spec with no mistake that can be found without data. `load` and `parse` make one."""

    def __init__(self, loaded: Loaded, registry: Registry = BUILT_IN) -> None:
        statements.check(loaded.document, registry=registry)
        self._loaded, self._registry = loaded, registry

    @rendering_errors()
    def check(
        self,
        data: object = None,
        *,
        models: Mapping[str, object] | None = None,
        params: Mapping[str, object] | None = None,
        strict: bool = False,
    ) -> Report:
        """Judges `data`: a path or a table, or else the data that the spec names.

        `models` gives each declared model's path or table. `params` gives params, and settings
        that the spec leaves unset. Raises `SpecError` or `DataError` for any mistake.
        """
        prefer(language_of(self._loaded.as_named.statements))
        data, models = _held_once(data, models or {})
        given, tables = _given_by(models, params or {})
        judged = () if data is None else (data,)
        request = Request(self._loaded.document, judged, given, tables, strict=strict)
        request = request._replace(registry=self._registry)
        origin = Origin(request)
        return Report(run(request), origin)

    def __repr__(self) -> str:
        return f"<evaldsl.Spec {self._loaded.as_named.file or 'from text'}>"  # code


@rendering_errors()
def load(path: str | os.PathLike[str], *, metrics: Metrics = ()) -> Spec:
    """Reads a spec and its includes, but no data. Raises `SpecError` with every mistake.

    `metrics` are functions marked with `evaldsl.metric`, which this spec alone may use.
    """
    return Spec(Loaded.from_file(os.fspath(path)), registry_of(metrics))


@rendering_errors()
def parse(text: str, *, metrics: Metrics = ()) -> Spec:
    """As `load`, from text. Its paths are relative to the current folder."""
    if not isinstance(text, str):
        raise TypeError(f"parse takes a spec's text, not a {type(text).__name__}; see evaldsl.load")
    if text.endswith(".eval") and "\n" not in text and os.path.isfile(text):
        message = msg("{path} is the name of a spec, not its text", path=text)
        hint = msg("write evaldsl.load({path})", path=quoted(text))
        raise SpecError(error("usage", message, hint))
    document = load_text(text)
    return Spec(Loaded(document, document, os.getcwd()), registry_of(metrics))


def check(
    text: str,
    data: object = None,
    *,
    models: Mapping[str, object] | None = None,
    params: Mapping[str, object] | None = None,
    strict: bool = False,
    metrics: Metrics = (),
) -> Report:
    """`parse(text).check(data, ...)` in one step."""
    return parse(text, metrics=metrics).check(data, models=models, params=params, strict=strict)


@rendering_errors()
def verify(
    path: str | os.PathLike[str],
    data: object = None,
    *,
    models: Mapping[str, object] | None = None,
    metrics: Iterable[Callable[..., object] | str | os.PathLike[str]] = (),
) -> Report:
    """As `evaldsl verify`: the report is true only if the recorded approval still holds.

    `data` and `models` give the tables that were in memory, and `metrics` the functions or files.
    """
    from evaldsl.records import verify as records

    data, models = _held_once(data, models or {})
    tables: dict[str | None, object] = {} if data is None else {None: data}
    tables |= {name.casefold(): table for name, table in models.items()}
    if any(isinstance(each, str) for each in tables.values()):
        cause = msg("`verify` takes only tables in memory, since the record names its own files")
        raise SpecError(error("usage", cause, msg("leave the path out")))
    metrics = list(metrics)
    files = [os.fspath(each) for each in metrics if not callable(each)]
    registry = registry_of([each for each in metrics if callable(each)])
    return Report(records.verify(os.fspath(path), run, files, tables, registry))


def registry_of(metrics: Metrics) -> Registry:
    if not metrics:
        return BUILT_IN
    from evaldsl.metrics.own import registry_with

    return registry_with(metrics)


def run(request: Request) -> Findings:
    executor = Threads()
    with Files(executor) as files:
        return Engine(files, executor).run(request)


def _held_once(data: object, models: Mapping[str, object]) -> tuple[object, dict[str, object]]:
    """A table that is given twice stays one, so that a model compared with itself is noticed."""
    kept = {id(each): held(each) for each in (data, *models.values())}
    return kept[id(data)], {name: kept[id(each)] for name, each in models.items()}


def _given_by(
    models: Mapping[str, object], params: Mapping[str, object]
) -> tuple[Overrides, dict[str, object]]:
    """Python's values as `--set` and `--model` would give them, and the models held in memory."""
    for names in (models, params):
        folded = [name.casefold() for name in names]
        if twice := next((name for name in folded if folded.count(name) > 1), None):
            message = msg("`{name}` is given twice", name=twice)
            raise SpecError(error("duplicate", message, msg("remove one")))
    paths = {name: data for name, data in models.items() if isinstance(data, str)}
    tables = {name.casefold(): data for name, data in models.items() if name not in paths}
    values = {name: _as_typed(name, value) for name, value in params.items()}
    return Overrides(values, {name: paths.get(name, str(IN_MEMORY)) for name in models}), tables


def _as_typed(name: str, value: Any) -> str:
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, Iterable) and not isinstance(value, Mapping | bytes):
        return f"[{', '.join(quoted(_as_typed(name, item)) for item in value)}]"
    if isinstance(value, bool) or getattr(value, "dtype", None) == "bool":
        return str(value).lower()
    if isinstance(value, Number):
        return str(value)  # the shortest decimal, so that 0.85 is 17/20 as it is in a spec
    if value is None:
        message = msg("`{name}` cannot be None", name=name)
    else:
        message = msg("`{name}` cannot be a {type}", name=name, type=type(value).__name__)
    hint = msg("give a number, a text, a path or a list of labels")
    raise SpecError(error("type", message, hint))


def _result(model: str, entry: dict[str, Any]) -> Result:
    promised = {field.name: entry[field.name] for field in fields(Result) if field.name != "model"}
    if isinstance(entry["value"], str):  # JSON has no infinity, and spells it out
        promised["value"] = float(entry["value"])
    if entry["bounds"]:
        promised["bounds"] = tuple(map(float, entry["bounds"]))
    return Result(model=model, **promised)
