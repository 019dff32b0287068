"""The files that `--report` writes: whole or not at all, never stale, and never over an input."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from evaldsl.base.diagnostics import Diagnostic, SpecError
from evaldsl.base.report import Findings
from evaldsl.cli.protected_paths import suspected_inputs
from evaldsl.output.report_files import Target, rendered, unwritable

if TYPE_CHECKING:
    from evaldsl.engine.run import Request
    from evaldsl.records.input_hashes import InputHashes

_JSON_REPORT = re.compile(rb'\{\s*"format":\s*\d+,\s*"verdict":')


class Reports:
    def __init__(self, names: Sequence[str], words: Sequence[str]) -> None:
        """`words` is the whole command line."""
        self._names, self._words = list(dict.fromkeys(names)), words
        self._targets: list[Target] | None = None
        self._refusals: list[Diagnostic] = []
        self._hashes: InputHashes | None = None
        self._modes: dict[str, int] = {}  # of the files that were there

    @property
    def has_html(self) -> bool:
        return any(target.format == "html" for target in self._targets or ())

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
        from evaldsl.records.inputs import Named

        named = Named.by(request)
        inputs = named.protected()
        if not named.is_complete:
            inputs += suspected_inputs(self._words)
        targets = self._claim(inputs)
        if self._refusals:
            raise SpecError()  # `write` says why
        if not request.judging or not any(target.has_record for target in targets):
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

    def write_own(
        self, inputs: Sequence[str], formats: Sequence[str], text_in: Callable[[str], str]
    ) -> None:
        """For a command whose output is not findings. Raises `SpecError` unless all is written."""
        targets = self._claim(inputs, formats)
        for target in () if self._refusals else targets:
            try:
                target.write(text_in(target.format), self._modes.get(target.path))
            except OSError as problem:
                self._refusals.append(unwritable(target.name, problem))
        if self._refusals:
            raise SpecError()  # `write` says why

    def _claim(self, inputs: Sequence[str], formats: Sequence[str] = ()) -> list[Target]:
        targets, self._refusals = [], []
        for name in self._names:
            try:
                targets.append(self._claimed(name, inputs, formats))
            except SpecError as refusal:
                self._refusals += refusal.diagnostics
            except OSError as problem:
                self._refusals.append(unwritable(name, problem))
        self._targets = targets
        return targets

    def _write_all(self, targets: Sequence[Target], findings: Findings) -> list[Diagnostic]:
        problems = []
        for target in targets:  # if this fails halfway, none is left of an earlier outcome
            with suppress(OSError):
                target.clear()
        for target, record in zip(targets, self._records(targets, findings), strict=True):
            try:
                text = rendered(findings, target.format, record)
                target.write(text, self._modes.get(target.path))
            except OSError as problem:
                problems.append(unwritable(target.name, problem))
        return problems

    def _records(self, targets: Sequence[Target], findings: Findings) -> list[Any]:
        if self._hashes is None or findings.verdict == "error":
            return [None] * len(targets)
        from evaldsl.records.record import now, record_for

        time = now()
        records = [
            record_for(target.home, self._hashes, time) if target.has_record else None
            for target in targets
        ]
        self._hashes.confirm()  # a record lists the files anew
        return records

    def _claimed(self, name: str, inputs: Sequence[str], formats: Sequence[str] = ()) -> Target:
        target = Target.of(name, inputs, formats)
        if (mode := target.clear()) is not None:
            self._modes[target.path] = mode
        return target


def _might_be_data(name: str) -> bool:
    """Of the formats of reports only JSON is also one of data."""
    with open(name, "rb") as file:
        return name.lower().endswith(".json") and not _JSON_REPORT.match(file.read(256))
