"""What a report from Python was made from, kept so that it can be recorded later.

Most reports are never saved, so nothing is hashed until one is.
"""

import os
from typing import TYPE_CHECKING, Any, cast

from evaldsl.base.diagnostics import DataError, error
from evaldsl.base.report import Findings
from evaldsl.base.working_folder import working_folder, working_in
from evaldsl.data.storage import Location
from evaldsl.engine.run import Request, run
from evaldsl.messages import Message, Text, listing, msg
from evaldsl.output.report_files import table_name
from evaldsl.records.call import Call
from evaldsl.records.input_hashes import InputHashes
from evaldsl.records.record import now, record_for

if TYPE_CHECKING:
    from evaldsl.records.held_tables import HeldTable


def held(data: object) -> object:
    """Data as a request for `Origin` has it: a path as text, and a table as a `HeldTable`."""
    if data is None:
        return None
    if isinstance(data, str | os.PathLike):
        return os.fspath(data)
    from evaldsl.records.held_tables import HeldTable

    return HeldTable(data)


class Origin:
    def __init__(self, request: Request, *, is_restated: bool = False) -> None:
        """Make it before the run. `is_restated`: the run has this spec in other words."""
        self._request, self._is_restated = request, is_restated
        self._folder, self._time = working_folder(), now()
        self._hashes = InputHashes(Call.of(request), request)

    def inputs(self) -> list[str]:
        with working_in(self._folder):
            named = (Location.parse(each) for each in self._hashes.named.protected())
            return [str(each.absolute()) for each in named]

    def recorded(self, findings: Findings, home: str) -> tuple[Findings, dict[str, Any]]:
        """With paths from `home`. Raises `DataError` if an input has changed."""
        with working_in(self._folder):
            self._confirm()
            record = record_for(home, self._hashes, self._time)
            fresh = run(self._request) if self._is_restated else findings
            self._confirm()
        if fresh is not findings and _outcome(fresh) != _outcome(findings):
            raise _changed(msg("the data"))
        return fresh, record

    def with_extents(self, findings: Findings) -> Findings:
        """With the data's first and last dates, which only a report to sign is worth a scan for."""
        looking = self._request._replace(judging=False, is_draft=True, with_extents=True)
        with working_in(self._folder):
            seen = run(looking).models
            self._confirm()
        models = (
            model._replace(sample=model.sample._replace(extents=again.sample.extents))
            for model, again in zip(findings.models, seen, strict=True)
        )
        return findings._replace(models=tuple(models))

    def _confirm(self) -> None:
        if files := self._hashes.changed_files():
            raise _changed(listing(map(str, files), 3))
        if self._hashes.spec_has_changed():
            raise _changed(listing(self._request.document.files, 3, "or"), msg("load it again"))
        tables = cast("dict[str | None, HeldTable]", self._hashes.call.tables)
        if models := [model for model, table in tables.items() if table.has_changed]:
            raise _changed(listing(map(table_name, models), 3))


def _outcome(findings: Findings) -> list[object]:
    return [
        (model.verdict, model.rows, [(it.group, it.status, it.value) for it in model.results])
        for model in findings.models
    ]


def _changed(what: Text, fix: Message | None = None) -> DataError:
    cause = msg("{what} changed after the check, so the report cannot be recorded", what=what)
    return DataError(error("changed", cause, fix or msg("check again, and save that report")))
