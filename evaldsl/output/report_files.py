"""A report's file: whole or not at all, never stale, and never over an input."""

import os
import stat
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from evaldsl.base.diagnostics import Diagnostic, SpecError, error
from evaldsl.base.os_errors import reason_of
from evaldsl.base.report import Findings
from evaldsl.messages import Message, listing, msg
from evaldsl.output.saving import input_at, write_whole
from evaldsl.render import render

_FORMATS = {".json": "json", ".xml": "junit", ".md": "markdown", ".html": "html"}


class Target(NamedTuple):
    name: str
    path: str  # with links followed, so that a link to the report stays one
    format: str

    @classmethod
    def of(cls, name: str, inputs: Iterable[str], formats: Collection[str] = ()) -> "Target":
        """Raises `SpecError` unless a report may go there. `formats` narrows those allowed."""
        allowed = {suffix: it for suffix, it in _FORMATS.items() if it in formats or not formats}
        format = allowed.get(os.path.splitext(name)[1].lower())
        if format is None:
            message = msg("the name of the report {name} gives no format", name=name)
            hint = msg("end its name in {suffixes}", suffixes=listing(allowed, last="or"))
            raise SpecError(error("usage", message, hint))
        if (clash := input_at(name, inputs)) is not None:
            raise SpecError(
                error("usage", _over_input(name, clash), msg("write it somewhere else"))
            )
        path = os.path.realpath(name)
        if os.path.lexists(path) and not os.path.isfile(path):
            message = msg(
                "the report {name} cannot be written: it is not a regular file", name=name
            )
            raise SpecError(error("unwritable", message))
        return cls(name, path, format)

    @property
    def has_record(self) -> bool:
        return self.format in ("json", "html")

    @property
    def home(self) -> str:
        """Where its record's paths start. People read the HTML, and know the names they typed."""
        return os.path.dirname(self.path) if self.format == "json" else "."

    def clear(self) -> int | None:
        """Makes its folder, or removes an earlier report and gives its mode."""
        if not os.path.lexists(self.path):
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
            return None
        mode = stat.S_IMODE(os.stat(self.path).st_mode)
        try:
            os.remove(self.path)
        except OSError:
            # In a folder that is closed to us, emptying the file still takes its approval away.
            with suppress(OSError):
                os.truncate(self.path, 0)
            raise
        return mode

    def write(self, text: str, mode: int | None) -> None:
        write_whole(self.path, text.encode(errors="backslashreplace"), mode)


def rendered(findings: Findings, format: str, record: Mapping[str, Any] | None) -> str:
    if record is None:
        return render(findings, format)
    if format == "html":
        from evaldsl.render.html import render_html

        tables = [
            {"path": table_name(it["model"]), "sha256": it["sha256"]}
            for it in record.get("tables", ())
        ]
        return render_html(findings, record={**record, "files": [*record["files"], *tables]})
    from evaldsl.render.json_report import render_json

    return render_json(findings, record=record)


def table_name(model: str | None) -> Message:
    """Of a table in memory, which has no path."""
    return msg("the table") if model is None else msg("the table of {model}", model=model)


def unwritable(name: str, problem: OSError) -> Diagnostic:
    cause = reason_of(problem)
    message = msg("the report {name} cannot be written: {cause}", name=name, cause=cause)
    return error("unwritable", message)


def _over_input(name: str, clash: str) -> Message:
    if clash == name:
        return msg("the report {name} is an input", name=name)
    path = msg("standard input") if clash == "-" else clash
    return msg("the report {name} would be written into the input {path}", name=name, path=path)
