"""For a step of GitHub Actions: the text report for the log, then annotations on the spec."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from evaldsl.base.changes import Diff, Effect
from evaldsl.base.diagnostics import Diagnostic
from evaldsl.base.report import Findings
from evaldsl.messages import Message, Text, msg
from evaldsl.render import changes, folding, wording
from evaldsl.render.escaping import safe_in_logs, shortened, visible
from evaldsl.render.text import render_whole

Kind = Literal["error", "warning", "notice"]
# GitHub silently drops what follows the tenth of a kind in a step, and the runner adds an error
# of its own for the exit status.
_MOST: dict[Kind, int] = {"error": 9, "warning": 10, "notice": 10}
_LONGEST_MESSAGE = 4000
_LONGEST_TITLE = 200
_MOST_GROUPS = 5


class _Annotation(NamedTuple):
    kind: Kind
    title: Text
    lines: Sequence[Text]
    file: str | None = None
    line: int | None = None
    columns: tuple[int, int] | None = None


def render_github(findings: Findings) -> str:
    return render_whole(findings) + _commands(list(_annotations(findings)))


def changes_github(diff: Diff) -> str:
    def kind(effect: Effect) -> Kind:
        return "error" if effect == "looser" else "warning" if effect == "unknown" else "notice"

    title = f"evaldsl diff: {changes.NAMES[diff.comparison]}"  # code
    annotations = [_Annotation(kind(diff.comparison), title, [changes.summary(diff)])]
    for each in diff.changes:
        head = wording.joined([changes.NAMES[each.effect], each.requirement], wording.COLON)
        lines = [each.cause, changes.place_of(each, changes.names_specs(diff))]
        # A line that is gone has no place in the new file.
        file, line = (each.new.file, each.new.line) if each.new else (each.spec, None)
        annotations.append(_Annotation(kind(each.effect), head, lines, file, line))
    return changes.changes_text(diff) + _commands(annotations)


def _commands(annotations: Sequence[_Annotation]) -> str:
    commands: list[str] = []
    for kind, most in _MOST.items():
        alike = [each for each in annotations if each.kind == kind]
        if len(alike) > most:
            rest = _in_the_log(kind, len(alike) - most + 1)
            alike[most - 1 :] = [_Annotation(kind, "evaldsl", [rest])]
        commands += map(_command, alike)
    return "".join(f"{command}\n" for command in commands)


def _in_the_log(kind: Kind, count: int) -> Message:
    return {
        "error": msg("{count:,} more errors are in the log of this step.", count=count),
        "warning": msg("{count:,} more warnings are in the log of this step.", count=count),
        "notice": msg("{count:,} more notices are in the log of this step.", count=count),
    }[kind]


def _annotations(findings: Findings) -> Iterator[_Annotation]:
    """Most important first, since only the first of each kind are shown."""
    if findings.verdict:
        kind: Kind = "notice" if findings.verdict == "approved" else "error"
        verdict = wording.headline(findings, wording.verdict_name(findings.verdict))
        title = f"{findings.cover.title or 'evaldsl'}: {verdict}"
        yield _Annotation(kind, title, [wording.why(findings)])
    yield from map(_from_diagnostic, findings.diagnostics)
    judged = [(model, each) for model in findings.models for each in model.requirements]
    for status in folding.LISTED:
        for model, requirement in judged:
            if requirement.status != status:
                continue
            owner = wording.owner(findings, model)
            yield _Annotation(
                "error"
                if status != "waived" and wording.counts(requirement, findings.strict)
                else "warning",
                wording.joined(
                    [owner, wording.status_name(status), wording.title_with_level(requirement)],
                    wording.COLON,
                ),
                [requirement.text, *folding.summary_lines(requirement, _MOST_GROUPS)],
                requirement.file,
                requirement.line,
            )


def _from_diagnostic(diagnostic: Diagnostic) -> _Annotation:
    first = diagnostic.column
    return _Annotation(
        "error"
        if diagnostic.severity == "error"
        else "warning"
        if diagnostic.caution
        else "notice",
        diagnostic.label,
        list(filter(None, [diagnostic.cause, wording.help_text(diagnostic)])),
        diagnostic.file,
        diagnostic.line,
        (first, first + diagnostic.length - 1) if first and diagnostic.length else None,
    )


def _command(annotation: _Annotation) -> str:
    properties: dict[str, object] = {}
    if annotation.file:
        properties["file"] = _from_workspace(annotation.file)
        if annotation.line:
            properties["line"] = annotation.line
        if annotation.columns:
            properties["col"], properties["endColumn"] = annotation.columns
    properties["title"] = shortened(annotation.title, _LONGEST_TITLE)
    listed = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items())
    # The message is shown in the log, which a later step may print again.
    message = safe_in_logs(shortened("\n".join(map(visible, annotation.lines)), _LONGEST_MESSAGE))
    return f"::{annotation.kind} {listed}::{_data(message)}"


def _from_workspace(file: str) -> str:
    """GitHub finds a file only by its path from there, whichever folder the step runs in."""
    workspace = os.environ.get("GITHUB_WORKSPACE")
    if not workspace or not os.path.exists(file):
        return file
    path, root = Path(file).resolve(), Path(workspace).resolve()
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(visible(text)).replace(":", "%3A").replace(",", "%2C")
