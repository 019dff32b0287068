"""Loading a spec, checking it and verifying a record, from Python."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from evaldsl.api.arguments import given_by, held_once
from evaldsl.api.errors import rendering_errors
from evaldsl.api.report import Report
from evaldsl.base.diagnostics import SpecError, error, quoted
from evaldsl.checker import statements
from evaldsl.checker.language import language_of
from evaldsl.engine.run import Request, run
from evaldsl.messages import msg, prefer
from evaldsl.metrics import BUILT_IN, Registry
from evaldsl.records.origin import Origin
from evaldsl.syntax.document import Document, load_file, load_text

Metrics = Iterable[Callable[..., object]]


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
        data, models = held_once(data, models or {})
        given, tables = given_by(models, params or {})
        judged = () if data is None else (data,)
        request = Request(
            self._loaded.document, judged, given, tables, strict=strict, registry=self._registry
        )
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

    data, models = held_once(data, models or {})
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
