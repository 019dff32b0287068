"""What a report from Python was made from, kept so that it can be recorded later.

Most reports are never saved, so nothing is hashed until one is.
"""

from collections.abc import Callable
from typing import Any

from evaldsl.base.diagnostics import DataError, Error, error
from evaldsl.base.report import Findings
from evaldsl.base.working_folder import working_folder, working_in
from evaldsl.data.storage import Location
from evaldsl.engine.run import Request
from evaldsl.messages import Message, Text, listing, msg
from evaldsl.output.report_files import table_name
from evaldsl.records.call import Call
from evaldsl.records.input_hashes import InputHashes
from evaldsl.records.inputs import inputs_of
from evaldsl.records.record import now, record_for

Judge = Callable[[Request], Findings]


class Origin:
    def __init__(self, request: Request, judge: Judge, *, is_restated: bool = False) -> None:
        """Make it before the run. `is_restated`: the run has this spec in other words."""
        self._request, self._judge, self._is_restated = request, judge, is_restated
        self._folder, self._time = working_folder(), now()
        self._hashes = InputHashes(Call.of(request), request)

    def inputs(self) -> list[str]:
        with working_in(self._folder):
            named = (Location.parse(each) for each in inputs_of(self._request))
            return [str(each.absolute()) for each in named]

    def recorded(self, findings: Findings, home: str) -> tuple[Findings, dict[str, Any]]:
        """With paths from `home`. Raises `DataError` if an input has changed."""
        with working_in(self._folder):
            self._confirm()
            record = record_for(home, self._hashes, self._time)
            if self._hashes.call.tables or self._is_restated:
                findings = self._judged_again(findings)
            self._confirm()
        return findings, record

    def _confirm(self) -> None:
        if files := self._hashes.changed_files():
            raise _changed(listing(map(str, files), 3))
        if self._hashes.spec_has_changed():
            raise _changed(listing(self._request.document.files, 3, "or"), msg("load it again"))

    def _judged_again(self, findings: Findings) -> Findings:
        """A table has no stamp, so only judging it again shows that its hash is of these rows."""
        names = listing(map(table_name, self._hashes.call.tables), 3, "or")
        try:
            fresh = self._judge(self._request)
        except Error as problem:
            if not self._hashes.call.tables:
                raise
            raise _changed(names) from problem
        if _outcome(fresh) != _outcome(findings):
            raise _changed(names if self._hashes.call.tables else msg("the data"))
        return fresh


def _outcome(findings: Findings) -> list[object]:
    return [
        (model.verdict, model.rows, [(it.group, it.status, it.value) for it in model.results])
        for model in findings.models
    ]


def _changed(what: Text, fix: Message | None = None) -> DataError:
    cause = msg("{what} changed after the check, so the report cannot be recorded", what=what)
    return DataError(error("changed", cause, fix or msg("check again, and save that report")))
