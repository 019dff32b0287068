"""What a check found, for a caller in Python."""

import os
from dataclasses import dataclass, fields
from typing import Any, Literal

from evaldsl.api.errors import Diagnostic, in_words, rendering_errors
from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.report import Findings, Level, Status, Verdict, Waiver
from evaldsl.messages import choosing, chosen, msg, prefer
from evaldsl.output.report_files import Target, rendered, unwritable
from evaldsl.records.origin import Origin
from evaldsl.render import json_report, render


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
            return in_words(self._findings.diagnostics)

    @property
    def cautions(self) -> tuple[Diagnostic, ...]:
        """The notes that put an approval in doubt, and that the spec does not accept."""
        with choosing(self._language):
            return in_words(self._findings.cautions)

    @property
    def accepted(self) -> tuple[Diagnostic, ...]:
        """The cautions that the spec accepts, each with the reason in its message."""
        with choosing(self._language):
            return in_words(self._findings.accepted)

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
                findings = origin.with_extents(findings)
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


def _result(model: str, entry: dict[str, Any]) -> Result:
    promised = {field.name: entry[field.name] for field in fields(Result) if field.name != "model"}
    if isinstance(entry["value"], str):  # JSON has no infinity, and spells it out
        promised["value"] = float(entry["value"])
    if entry["bounds"]:
        promised["bounds"] = tuple(map(float, entry["bounds"]))
    return Result(model=model, **promised)
