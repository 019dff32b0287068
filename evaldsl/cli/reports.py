"""The files that `--report` writes: whole or not at all, never stale, and never over an input."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from evaldsl.base.diagnostics import Diagnostic, SpecError, error
from evaldsl.base.report import Findings
from evaldsl.cli.protected_paths import suspected_inputs
from evaldsl.messages import Message, listing, msg
from evaldsl.output.saving import input_at, write_whole
from evaldsl.render import render

if TYPE_CHECKING:
    from evaldsl.engine.run import Request
    from evaldsl.records.input_hashes import InputHashes

_FORMATS = {".json": "json", ".xml": "junit", ".md": "markdown", ".html": "html"}
_WITH_RECORD = {"json", "html"}
_JSON_REPORT = re.compile(rb'\{\s*"format":\s*\d+,\s*"verdict":')


class _Target(NamedTuple):
    name: str
    path: str  # with links followed, so that a link to the report stays one
    format: str


class Reports:
    def __init__(self, names: Sequence[str], words: Sequence[str]) -> None:
        """`words` is the whole command line."""
        self._names, self._words = list(dict.fromkeys(names)), words
        self._targets: list[_Target] | None = None
        self._refusals: list[Diagnostic] = []
        self._hashes: InputHashes | None = None
        self._modes: dict[str, int] = {}  # of the files that were there

    def withdraw_early(self) -> None:
        """Removes earlier reports before the slow imports, so that a killed run leaves none.

        The spec is not parsed yet, so whatever might be an input waits for `around`.
        """
        there = list(filter(os.path.isfile, self._names))
        inputs = suspected_inputs(self._words) if there else []
        for name in there:
            with suppress(SpecError, OSError, ValueError):
                if not _might_be_data(name):
                    self._claimed(name, inputs)

    @contextmanager
    def around(self, request: "Request") -> Iterator[None]:
        """Removes what is left of earlier reports, and hashes the inputs for a record."""
        from evaldsl.records.call import Call
        from evaldsl.records.input_hashes import InputHashes
        from evaldsl.records.inputs import inputs_of

        targets = self._claim(inputs_of(request))
        if self._refusals:
            raise SpecError()  # `write` says why
        if not request.judging or not any(target.format in _WITH_RECORD for target in targets):
            yield
            return
        hashes = InputHashes(Call.of(request), request)
        with hashes.watch():
            yield
        self._hashes = hashes

    def write(self, findings: Findings) -> Findings:
        """Returns the findings, or an error if not every report could be written."""
        targets = self._targets
        if targets is None:
            targets = self._claim(suspected_inputs(self._words))
        if not self._refusals:
            self._refusals += self._write_all(targets, findings)
        if not self._refusals:
            return findings
        # The run counts as failed, so the reports that can be written must not approve.
        said = dict.fromkeys((*findings.diagnostics, *self._refusals))
        findings = Findings("error", diagnostics=tuple(said))
        self._write_all(targets, findings)
        return findings

    def _claim(self, inputs: Sequence[str]) -> list[_Target]:
        targets, self._refusals = [], []
        for name in self._names:
            try:
                targets.append(self._claimed(name, inputs))
            except SpecError as refusal:
                self._refusals += refusal.diagnostics
            except OSError as problem:
                self._refusals.append(_unwritable(name, problem))
        self._targets = targets
        return targets

    def _write_all(self, targets: Sequence[_Target], findings: Findings) -> list[Diagnostic]:
        problems = []
        for target in targets:  # if this fails halfway, none is left of an earlier outcome
            with suppress(OSError):
                _remove(target.path)
        for target, record in zip(targets, self._records(targets, findings), strict=True):
            try:
                text = _rendered(findings, target.format, record)
                content = text.encode(errors="backslashreplace")
                write_whole(target.path, content, self._modes.get(target.path))
            except OSError as problem:
                problems.append(_unwritable(target.name, problem))
        return problems

    def _records(self, targets: Sequence[_Target], findings: Findings) -> list[Any]:
        if self._hashes is None or findings.verdict == "error":
            return [None] * len(targets)
        from evaldsl.records.record import now, record_for

        time = now()
        # People read the HTML, and know the files by the names that they typed.
        homes = (os.path.dirname(t.path) if t.format == "json" else "." for t in targets)
        records = [
            record_for(home, self._hashes, time) if target.format in _WITH_RECORD else None
            for target, home in zip(targets, homes, strict=True)
        ]
        self._hashes.confirm()  # a record lists the files anew
        return records

    def _claimed(self, name: str, inputs: Sequence[str]) -> _Target:
        format = _FORMATS.get(os.path.splitext(name)[1].lower())
        if format is None:
            message = msg("the name of the report {name} gives no format", name=name)
            hint = msg("end its name in {suffixes}", suffixes=listing(_FORMATS, last="or"))
            raise SpecError(error("usage", message, hint))
        if (clash := input_at(name, inputs)) is not None:
            raise SpecError(
                error("usage", _over_input(name, clash), msg("write it somewhere else"))
            )
        path = os.path.realpath(name)
        if os.path.lexists(path):
            if not os.path.isfile(path):
                message = msg(
                    "the report {name} cannot be written: it is not a regular file", name=name
                )
                raise SpecError(error("unwritable", message))
            self._modes[path] = stat.S_IMODE(os.stat(path).st_mode)
            _remove(path)
        os.makedirs(os.path.dirname(path), exist_ok=True)  # a refusal need not wait for a long run
        return _Target(name, path, format)


def _might_be_data(name: str) -> bool:
    """Of the formats of reports only JSON is also one of data."""
    with open(name, "rb") as file:
        return name.lower().endswith(".json") and not _JSON_REPORT.match(file.read(256))


def _over_input(name: str, clash: str) -> Message:
    if clash == name:
        return msg("the report {name} is an input", name=name)
    path = msg("standard input") if clash == "-" else clash
    return msg("the report {name} would be written into the input {path}", name=name, path=path)


def _remove(path: str) -> None:
    try:
        os.remove(path)
    except OSError:
        # In a folder that is closed to us, emptying the file still takes its approval away.
        with suppress(OSError):
            os.truncate(path, 0)
        raise


def _rendered(findings: Findings, format: str, record: dict[str, Any] | None) -> str:
    if record is None:
        return render(findings, format)
    if format == "html":
        from evaldsl.render.html import render_html

        return render_html(findings, record=record)
    from evaldsl.render.json_report import dumps, to_dict

    return dumps(to_dict(findings) | {"record": record})


def _unwritable(name: str, problem: OSError) -> Diagnostic:
    cause = str(problem.strerror).lower()
    message = msg("the report {name} cannot be written: {cause}", name=name, cause=cause)
    return error("unwritable", message)
