"""`evaldsl.Session`."""

from fractions import Fraction
from typing import Self

from evaldsl.api import Report
from evaldsl.api.errors import rendering_errors
from evaldsl.api.judging import Metrics, registry_of
from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.report import Findings, ShownValue
from evaldsl.base.undefined import Undefined
from evaldsl.engine.run import Request
from evaldsl.messages import msg, prefer, verbatim
from evaldsl.records.origin import Origin, held
from evaldsl.session.workspace import Workspace
from evaldsl.syntax import tree
from evaldsl.syntax.document import load_text


class Session:
    """A spec that grows as you ask, over data whose columns are read only once.

    `data` is a path or a table in memory, which must not change while the session is open. A
    mistake raises `evaldsl.Error` and leaves the session as it was.
    """

    @rendering_errors()
    def __init__(
        self, data: object | None = None, *, jobs: int | None = None, metrics: Metrics = ()
    ) -> None:
        self._workspace = Workspace(jobs=jobs, registry=registry_of(metrics))
        try:
            self._workspace.start(held(data))
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @rendering_errors()
    def run(self, text: str) -> Report:
        """Takes all of these statements or none, and reports on what they require and show.

        The word `show` is optional, and a later setting or name replaces the earlier.
        """
        prefer(self._workspace.draft.language)
        return Report(self._workspace.run(text).findings)

    @rendering_errors()
    def value(self, text: str) -> Fraction | float | Undefined:
        """The value of one expression. Whatever comes from unweighted counts is exact."""
        prefer(self._workspace.draft.language)
        document = load_text(text, looking=True)
        if document.mistakes:
            raise SpecError(*document.mistakes)
        match document.statements:
            case [tree.Show(items=[_], each=None, title=None) as show]:
                return _the_value(self._workspace.look([show]), show)
        raise _not_one_value(text)

    @rendering_errors()
    def check(self) -> Report:
        """Judges every requirement so far, as `evaldsl check` would."""
        prefer(self._workspace.draft.language)
        findings, draft = self._workspace.check().findings, self._workspace.draft
        data = () if draft.names_its_data else (draft.data,)
        request = Request(load_text(self._workspace.spec_text()), data, registry=draft.registry)
        return Report(findings, Origin(request, is_restated=True))

    def close(self) -> None:
        """Frees the columns in memory, and removes any temporary files."""
        self._workspace.close()


def _the_value(findings: Findings, show: tree.Show) -> Fraction | float | Undefined:
    shown = [item for model in findings.models for item in model.shown]
    values = [item for item in shown if isinstance(item, ShownValue)]
    if not values:
        raise _not_one_value(show.written.words)
    if len({item.value for item in values}) > 1:
        cause = msg("several models are judged, and this differs between them")
        fix = msg("name one: {code}", code=f"{findings.models[0].name}.({show.written.words})")
        raise SpecError(error("type", cause, fix, show.written))
    value = values[0].value
    if value is None:
        return Undefined(verbatim(str(values[0].reason or msg("it has no value"))))
    return float(value) if isinstance(value, float) else Fraction(value)


def _not_one_value(text: str) -> SpecError:
    fix = msg("`value` takes one expression, such as recall[night]; `run` takes anything")
    return SpecError(error("type", msg("`{text}` is not one value", text=text.strip()), fix))
