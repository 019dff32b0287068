"""What the data holds, as the spec so far reads it: for the banner, the toolbar and completion."""

from contextlib import suppress
from typing import NamedTuple

from evaldsl.base.diagnostics import Error
from evaldsl.base.report import Fact
from evaldsl.binding.models import Model
from evaldsl.counting.counter import TooManyKeys
from evaldsl.data.source import ReadOptions, Source
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.messages import Text
from evaldsl.session.draft import Draft, is_setting
from evaldsl.session.runner import Runner
from evaldsl.views.first_rows import KIND_NAMES, Kind, glances, is_regression, roles_of


class Column(NamedTuple):
    name: str
    role: str = ""
    holds: Kind | None = None
    values: tuple[str, ...] = ()  # of the first rows, in natural order

    @property
    def contents(self) -> Text:
        """`holds`, for people."""
        return KIND_NAMES[self.holds] if self.holds else ""


class Survey(NamedTuple):
    name: str = ""
    files: tuple[Fact, ...] = ()
    rows: int | None = None
    columns: tuple[Column, ...] = ()
    classes: tuple[tuple[str, int], ...] = ()  # each with its rows
    positive: str | None = None
    # Of a ranking's file as it is written, whereas `columns` are those of its queries.
    item_columns: tuple[str, ...] = ()


class Surveyor:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._source: Source | None = None
        self._glanced: dict[int, Column] = {}

    def survey(self, draft: Draft) -> Survey:
        """Never raises: a fault in the data is left for the first question that meets it."""
        found = Survey()
        if draft.has_data:
            with suppress(Error):
                found = self._runner.inspect(draft.request(()), self._survey)
            if draft.setting("query") or draft.setting("retrieved"):
                with suppress(Error):
                    found = found._replace(item_columns=self._header(draft))
        return found

    def _header(self, draft: Draft) -> tuple[str, ...]:
        """Also while a ranking cannot be read for want of a column, which is then to be named."""
        reading = (it for it in draft.statements if is_setting(it, "data", *ReadOptions._fields))
        return self._runner.inspect(
            draft._replace(statements=tuple(reading)).request(()),
            lambda found: tuple(found.bindings.schema.inputs.data.source.columns),
        )

    def _survey(self, evaluator: Evaluator) -> Survey:
        model = evaluator.bindings.judged
        schema = model.schema
        found = Survey(schema.inputs.data.name, schema.inputs.facts)
        with suppress(Error, TooManyKeys):
            found = found._replace(rows=schema.counter.count(schema.query()))
        with suppress(Error, TooManyKeys):
            found = found._replace(columns=self._columns(model))
            if is_regression(model):
                return found
            classes = schema.classes
            sizes = tuple((label, classes.rows.get(label, 0)) for label in classes.labels)
            found = found._replace(classes=sizes)
            found = found._replace(positive=classes.positive)
        return found

    def _columns(self, model: Model) -> tuple[Column, ...]:
        if model.schema.counter.source is not self._source:
            self._glanced = {
                each.column: Column(each.name, "", each.kind, tuple(each.values))
                for each in glances(model)
            }
            self._source = model.schema.counter.source
        roles: dict[int, str] = {}
        with suppress(TooManyKeys):
            roles = roles_of(model)
        return tuple(
            self._glanced.get(at, Column(file.name_of(at)))._replace(role=roles.get(at, ""))
            for file in model.files
            for at in file.positions
        )
