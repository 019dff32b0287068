"""What all formats say of verdicts, requirements and places. Users' text in it is unescaped."""

from collections.abc import Iterable, Sequence

from evaldsl import messages
from evaldsl.base.bin_names import as_read
from evaldsl.base.diagnostics import Diagnostic
from evaldsl.base.report import (
    TROUBLES,
    Findings,
    ModelReport,
    Requirement,
    Result,
    Status,
    Verdict,
    Waiver,
)
from evaldsl.messages import PAUSE, SEMICOLON, SPACE, Message, Text, listing, msg, plural
from evaldsl.render.escaping import shortened

# Translators: between a label and what it introduces.
COLON = msg(": ")
# Translators: the name of the group of rows that have no value.
MISSING = msg("(missing)")
NOTHING_FOUND = msg("No mistakes found.")
HOW_READ = msg("How the data was read")
GIVEN = msg("Given for this run")
MARKS: dict[Status, str] = {
    "pass": "✓",
    "fail": "✗",
    "undefined": "?",
    "inconclusive": "?",
    "waived": "~",
    "skipped": "-",
}

_STATUSES: dict[Status, Message] = {
    "pass": msg("pass", context="status"),
    "fail": msg("fail", context="status"),
    "undefined": msg("undefined", context="status"),
    "inconclusive": msg("inconclusive", context="status"),
    "waived": msg("waived", context="status"),
    "skipped": msg("skipped", context="status"),
}
_VERDICTS: dict[str | None, Message] = {
    "approved": msg("approved"),
    "rejected": msg("rejected"),
    "undecided": msg("undecided"),
    "error": msg("error"),
}


def status_name(status: Status) -> Message:
    return _STATUSES[status]


def verdict_name(verdict: str | None) -> str:
    """In lower case, which each format changes to its own."""
    return str(_VERDICTS.get(verdict, ""))


def headline(findings: Findings, verdict: Text) -> Text:
    """`verdict` is its name as the format writes it: `APPROVED, with 2 cautions`."""
    standing, accepted = len(findings.cautions), len(findings.accepted)
    if findings.verdict == "error" or not is_qualified(findings):
        return verdict
    waivers = len(findings.waivers)
    amounts = [
        plural(waivers, "{count:,} waiver", "{count:,} waivers") if waivers else None,
        plural(standing, "{count:,} caution", "{count:,} cautions") if standing else None,
        plural(accepted, "{count:,} accepted caution", "{count:,} accepted cautions")
        if accepted
        else None,
    ]
    # Translators: as in "APPROVED, with 2 cautions and 1 accepted caution".
    return msg(
        "{verdict}, with {cautions}", verdict=verdict, cautions=listing(filter(None, amounts))
    )


def is_qualified(findings: Findings) -> bool:
    """Whether the headline says more than the verdict."""
    return bool(findings.waivers or findings.cautions or findings.accepted)


def waiver_text(waiver: Waiver) -> Message:
    day, reason = waiver.until.isoformat(), waiver.reason
    text = msg("waived until {day} because “{reason}”", day=day, reason=reason)
    if waiver.groups:
        text = msg(
            "waived for {groups} until {day} because “{reason}”",
            groups=waiver.groups,
            day=day,
            reason=reason,
        )
    if waiver.condition:
        # Translators: {waived} is such as "waived until 2027-01-31 because “ML-412”".
        return msg("{waived}, while {condition}", waived=text, condition=waiver.condition)
    return text


def counts(requirement: Requirement, strict: bool) -> bool:
    """Whether it bears on the verdict."""
    return strict or requirement.level == "require"


def held_by_notes(model: ModelReport, strict: bool) -> bool:
    """Whether it is undecided although everything that counts has passed."""
    return model.verdict == "undecided" and all(
        each.status not in TROUBLES for each in model.requirements if counts(each, strict)
    )


def why(findings: Findings) -> Text:
    """The reason for the verdict, in a sentence or two."""
    if findings.verdict == "error":
        if findings.models:  # of a folder
            return msg("Not every spec could be judged, so the folder has no verdict.")
        if errors := sum(each.severity == "error" for each in findings.diagnostics):
            return plural(
                errors, "{count:,} error stopped the run.", "{count:,} errors stopped the run."
            )
        return msg("An error stopped the run.")
    if findings.verdict is None:
        return ""
    if not findings.models:  # only `verify` rejects without judging
        return msg("The record is not true of these files.")
    if len(findings.models) == 1:
        return why_model(findings.models[0], findings.strict)
    if all(model.verdict == findings.verdict for model in findings.models):
        return _all_models_are(findings.verdict, len(findings.models))
    clauses = []
    for verdict in ("rejected", "undecided", "approved"):
        if names := [model.label for model in findings.models if model.verdict == verdict]:
            clauses.append(_some_models_are(verdict, names))
    return msg(
        "Of {count:,} models, {clauses}.", count=len(findings.models), clauses=joined(clauses)
    )


def _all_models_are(verdict: Verdict, count: int) -> Message:
    if count == 2:
        return {
            "approved": msg("Both models are approved."),
            "rejected": msg("Both models are rejected."),
            "undecided": msg("Both models are undecided."),
        }[verdict]
    return {
        "approved": msg("All {count:,} models are approved.", count=count),
        "rejected": msg("All {count:,} models are rejected.", count=count),
        "undecided": msg("All {count:,} models are undecided.", count=count),
    }[verdict]


def _some_models_are(verdict: str, models: Sequence[str]) -> Message:
    count, names = len(models), _names(models)
    return {
        "approved": plural(count, "{names} is approved", "{names} are approved", names=names),
        "rejected": plural(count, "{names} is rejected", "{names} are rejected", names=names),
        "undecided": plural(count, "{names} is undecided", "{names} are undecided", names=names),
    }[verdict]


def why_model(model: ModelReport, strict: bool) -> Text:
    binding = [(each.name, each.status) for each in model.requirements if counts(each, strict)]
    failed = [name for name, status in binding if status == "fail"]
    unsettled = [name for name, status in binding if status in TROUBLES[1:]]
    waived = [name for name, status in binding if status == "waived"]
    if failed:
        sentences = [_not_met(failed, len(binding))]
        if unsettled:
            sentences.append(msg("{count:,} more cannot be decided.", count=len(unsettled)))
    elif unsettled:
        sentences = [_not_decided(unsettled, len(binding))]
    elif waived:
        sentences = [_waived(waived, len(binding))]
        if held_by_notes(model, strict):
            sentences.append(msg("A caution withholds approval."))
    else:
        held = _held_by_strict if strict else _held_by_setting
        sentences = [(held if held_by_notes(model, strict) else _met)(len(binding))]
    if warnings := sum(not counts(e, strict) and e.status != "pass" for e in model.requirements):
        sentences.append(
            plural(warnings, "There is {count:,} warning.", "There are {count:,} warnings.")
        )
    return joined(sentences, SPACE)


def _not_met(names: Sequence[str], total: int) -> Message:
    if total == 1:
        return msg("The requirement is not met: {names}.", names=_names(names))
    return plural(
        len(names),
        "{count:,} of {total:,} requirements is not met: {names}.",
        "{count:,} of {total:,} requirements are not met: {names}.",
        total=total,
        names=_names(names),
    )


def _not_decided(names: Sequence[str], total: int) -> Message:
    if total == 1:
        return msg("The requirement cannot be decided on this data: {names}.", names=_names(names))
    return msg(
        "{count:,} of {total:,} requirements cannot be decided on this data: {names}.",
        count=len(names),
        total=total,
        names=_names(names),
    )


def _waived(names: Sequence[str], total: int) -> Message:
    if total == 1:
        return msg("The requirement is not met, but waived: {names}.", names=_names(names))
    return plural(
        len(names),
        "{count:,} of {total:,} requirements is not met, but waived: {names}.",
        "{count:,} of {total:,} requirements are not met, but waived: {names}.",
        total=total,
        names=_names(names),
    )


def _met(count: int) -> Message:
    if count == 1:
        return msg("The requirement is met.")
    if count == 2:
        return msg("Both requirements are met.")
    return msg("All {count:,} requirements are met.", count=count)


def _held_by_setting(count: int) -> Message:
    if count == 1:
        return msg("The requirement is met, but the spec lets a caution block approval.")
    if count == 2:
        return msg("Both requirements are met, but the spec lets a caution block approval.")
    return msg(
        "All {count:,} requirements are met, but the spec lets a caution block approval.",
        count=count,
    )


def _held_by_strict(count: int) -> Message:
    if count == 1:
        return msg("The requirement is met, but under --strict a caution withholds approval.")
    if count == 2:
        return msg("Both requirements are met, but under --strict a caution withholds approval.")
    return msg(
        "All {count:,} requirements are met, but under --strict a caution withholds approval.",
        count=count,
    )


def _names(names: Sequence[str]) -> Message:
    """A fourth name takes no more room than "and 1 more"."""
    return listing((f"“{shortened(name, 60)}”" for name in names), 4 if len(names) == 4 else 3)


def model_heading(name: str) -> Message:
    return msg("Model {name}", name=name)


def owner(findings: Findings, model: ModelReport) -> str:
    """Its label, where a finding could be another model's."""
    return model.label if findings.models[1:] or model.spec else ""


def heading_of(model: ModelReport) -> Text:
    if model.spec:
        return with_aside(model.cover.title, model.label) if model.cover.title else model.label
    return model_heading(model.name)


def level_remark(requirement: Requirement, strict: bool) -> Text:
    if requirement.level == "require":
        return ""
    return msg("a warning, which counts under --strict") if strict else msg("only a warning")


def title_with_level(requirement: Requirement) -> str:
    return ("warn " if requirement.level == "warn" else "") + requirement.name


def group_name(result: Result) -> str:
    return named_values((result.group or {}).items())


def named_values(pairs: Iterable[tuple[str, str | None]]) -> str:
    """`camera = a, light = (missing)`."""
    return ", ".join(f"{key} = {group_value(value)}" for key, value in pairs)


def group_value(value: str | None) -> Text:
    return MISSING if value is None else as_read(value or '""')


def with_aside(text: Text, aside: Text | None) -> Text:
    return msg("{text} ({aside})", text=text, aside=aside) if aside else text


def and_more(count: int) -> Message:
    # Translators: the last line of a list of groups that is cut short.
    return msg("and {count:,} more", count=count)


def help_text(diagnostic: Diagnostic) -> Text:
    return "" if diagnostic.fix is None else msg("help: {fix}", fix=diagnostic.fix)


def place_of(diagnostic: Diagnostic) -> Text:
    """`gate.eval:3:9`. In data a column is a cell, which an editor must not take for an offset."""
    file, line, column = diagnostic.file, diagnostic.line, diagnostic.column
    if file is not None and (diagnostic.length or column is None):
        return ":".join(str(part) for part in (file, line, column) if part is not None)
    start: Text | None = file
    if line:
        start = f"{file}:{line}" if file else msg("line {line}", line=line)
    return joined([start, msg("column {number}", number=column) if column else None], PAUSE)


def line_of(requirement: Requirement, spec_file: str | None) -> Text:
    """`line 3`, or `common.eval:3` for an included requirement."""
    if requirement.file in (None, spec_file):
        return msg("line {line}", line=requirement.line)
    return f"{requirement.file}:{requirement.line}"


def joined(parts: Iterable[Text | None], separator: Text = SEMICOLON) -> Text:
    """The parts that are there. With none it is empty, and so false."""
    present = [part for part in parts if part]
    return messages.joined(present, separator) if present else ""
