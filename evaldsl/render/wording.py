"""The sentences that all formats share. They hold users' text unescaped."""

import math
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction

from evaldsl.base.diagnostics import Diagnostic, counted
from evaldsl.base.formatting import Number, Style, format_number, to_float
from evaldsl.base.report import (
    Confidence,
    Findings,
    ModelReport,
    Requirement,
    Result,
    ShownValue,
    Status,
)
from evaldsl.messages import listing
from evaldsl.render.escaping import shortened
from evaldsl.render.limit_first import upright

MISSING = "(missing)"
NOTHING_FOUND = "No mistakes found."
HELD_BY_NOTES = "under --strict a note withholds approval"
MARKS: dict[Status, str] = {
    "pass": "✓",
    "fail": "✗",
    "undefined": "?",
    "inconclusive": "?",
    "skipped": "-",
}

_OPERATORS = {">=": "at least", "<=": "at most", ">": "above", "<": "below", "==": "exactly"}
_LITERAL = re.compile(r"(?<![\w.])(\d{1,30}(?:\.\d{1,30})?|\.\d{1,30}) ?([%％]?)")


def counts(requirement: Requirement, strict: bool) -> bool:
    """Whether it bears on the verdict."""
    return strict or requirement.level == "require"


def held_by_notes(model: ModelReport, strict: bool) -> bool:
    """Whether it is undecided although everything that counts has passed."""
    return model.verdict == "undecided" and all(
        each.status == "pass" for each in model.requirements if counts(each, strict)
    )


def why(findings: Findings) -> str:
    """The reason for the verdict, in a sentence or two."""
    errors = sum(each.severity == "error" for each in findings.diagnostics)
    if findings.verdict == "error":
        return f"{counted(errors, 'error') if errors else 'An error'} stopped the run."
    if findings.verdict is None:
        return ""
    if not findings.models:
        return "The record is not true of these files."  # only `verify` rejects without judging
    if len(findings.models) == 1:
        return why_model(findings.models[0], findings.strict)
    if all(model.verdict == findings.verdict for model in findings.models):
        return f"{_all(len(findings.models), 'model')} {findings.verdict}."
    clauses = []
    for verdict in ("rejected", "undecided", "approved"):
        if names := [model.name for model in findings.models if model.verdict == verdict]:
            clauses.append(f"{_names(names)} {_is(len(names))} {verdict}")
    return f"Of {len(findings.models):,} models, {'; '.join(clauses)}."


def why_model(model: ModelReport, strict: bool) -> str:
    binding = [(each.name, each.status) for each in model.requirements if counts(each, strict)]
    failed = [name for name, status in binding if status == "fail"]
    unsettled = [name for name, status in binding if status not in ("pass", "fail")]
    if failed:
        sentence = f"{_some(failed, binding)} {_is(len(failed))} not met: {_names(failed)}."
        if unsettled:
            sentence += f" {len(unsettled):,} more cannot be decided."
    elif unsettled:
        sentence = f"{_some(unsettled, binding)} cannot be decided on this data: "
        sentence += f"{_names(unsettled)}."
    else:
        sentence = f"{_all(len(binding), 'requirement')} met"
        sentence += f", but {HELD_BY_NOTES}." if held_by_notes(model, strict) else "."
    warnings = sum(not counts(e, strict) and e.status != "pass" for e in model.requirements)
    if warnings:
        sentence += f" There {_is(warnings)} {counted(warnings, 'warning')}."
    return sentence


def _is(number: int) -> str:
    return "is" if number == 1 else "are"


def _all(number: int, noun: str) -> str:
    return {1: f"The {noun} is", 2: f"Both {noun}s are"}.get(number, f"All {number:,} {noun}s are")


def _some(some: Sequence[object], of: Sequence[object]) -> str:
    return "The requirement" if len(of) == 1 else f"{len(some):,} of {len(of):,} requirements"


def _names(names: Sequence[str]) -> str:
    """A fourth name takes no more room than "and 1 more"."""
    return listing((f"“{shortened(name, 60)}”" for name in names), 4 if len(names) == 4 else 3)


def level_remark(requirement: Requirement, strict: bool) -> str:
    if requirement.level == "require":
        return ""
    return "a warning, which counts under --strict" if strict else "only a warning"


def title_with_level(requirement: Requirement) -> str:
    return ("warn " if requirement.level == "warn" else "") + requirement.name


def group_name(result: Result) -> str:
    """`camera = a, light = (missing)`."""
    pairs = (result.group or {}).items()
    return ", ".join(f"{key} = {group_value(value)}" for key, value in pairs)


def group_value(value: str | None) -> str:
    return MISSING if value is None else value or '""'


def number_text(number: Number | None, style: Style, beside: Number | None = None) -> str:
    if number is None or math.isnan(to_float(number)):
        return "undefined"
    return format_number(number, style, beside)


def value_text(result: Result) -> str:
    """The value alone, with enough digits to tell it from the nearest limit."""
    if result.value is None:
        return ""
    return number_text(result.value, result.style, _nearest_limit(result, result.value))


def _nearest_limit(result: Result, number: Number) -> Number | None:
    limits = [limit.value for limit in result.limits]
    return min(limits, key=lambda limit: abs(to_float(limit) - to_float(number)), default=None)


def working_text(result: Result) -> str:
    return result.working or value_text(result)


def limit_text(result: Result) -> str:
    """`at least 85%`."""
    return " and ".join(
        f"{_OPERATORS.get(operator, 'other than')} {number_text(limit, result.style, result.value)}"
        for operator, limit in result.limits
    )


def computed_limit_text(result: Result, condition: str) -> str:
    """`must be at least 89%`, where the condition does not give that number itself."""
    written = {
        Fraction(digits) / (100 if percent else 1)
        for digits, percent in _LITERAL.findall(re.sub(r"(?<=\d)_(?=\d)", "", condition))
    }
    if all(abs(limit.value) in written for limit in result.limits):
        return ""
    return f"must be {limit_text(result)}"


def rows_text(result: Result) -> str:
    return "" if result.rows is None else counted(result.rows, "row")


def basis_text(result: Result) -> str:
    """The rows, unless they are the very thing that was measured."""
    rows = rows_text(result)
    return "" if working_text(result).partition(" against ")[0] == rows else rows


def range_text(result: Result) -> str:
    """`81.2% to 93%`, with enough digits to tell each bound from the limit."""
    if (confidence := upright(result)) is None:
        return ""
    return " to ".join(
        number_text(
            bound,
            result.style,
            confidence.limit if confidence.of else _nearest_limit(result, bound),
        )
        for bound in confidence.bounds
    )


def bounds_name(confidence: Confidence) -> str:
    """`95% bounds of recall - baseline.recall`."""
    subject = f" of {confidence.of}" if confidence.of else ""
    return f"{format_number(confidence.level, 'share')} bounds{subject}"


def method_text(confidence: Confidence) -> str:
    return f"{confidence.method}, {'exact' if confidence.exact else 'checked by simulation'}"


def bounds_text(result: Result) -> str:
    if (confidence := upright(result)) is None:
        return ""
    text = f"{bounds_name(confidence)}: {range_text(result)}"
    if confidence.of and confidence.estimate is not None:
        text += f", observed {number_text(confidence.estimate, result.style, confidence.limit)}"
    return f"{text} ({method_text(confidence)})"


def bracket_keys(results: Iterable[Result]) -> list[str]:
    """What the brackets in a table of groups hold, said once for all that were bounded alike."""
    found = filter(None, map(upright, results))
    return list(dict.fromkeys(f"{bounds_name(c)} in brackets ({method_text(c)})" for c in found))


def remarks_text(result: Result, condition: str) -> str:
    """What a table of groups has no column for."""
    return joined([computed_limit_text(result, condition), result.reason, result.margin])


def explanation(result: Result, condition: str) -> list[str]:
    """All that is known about one result, a line at a time."""
    working, rows = working_text(result), basis_text(result)
    measured = joined([working, rows and f"on {rows}"], ", ") if working else ""
    first = [measured, computed_limit_text(result, condition)]
    if result.reason:
        lines = [joined(first), bounds_text(result), joined([result.reason, result.margin])]
    else:
        lines = [joined([*first, result.margin]), bounds_text(result)]
    return [line for line in lines if line]


def shown_text(shown: ShownValue) -> str:
    """`18/20 = 90%`, with its interval or the reason why it is undefined."""
    if shown.value is None:
        return joined(["undefined", shown.reason], ": ")
    working = shown.working or number_text(shown.value, shown.style)
    # A condition's working starts with the condition, which stands beside it already.
    parts = [re.sub(rf"^{re.escape(shown.name)} (?=holds:|does not hold:)", "", working)]
    if confidence := shown.confidence:
        interval = " to ".join(number_text(bound, shown.style) for bound in confidence.bounds)
        level = format_number(confidence.level, "share")
        subject = f" of {confidence.of}" if confidence.of else ""
        parts.append(f"{level} interval{subject}: {interval} ({method_text(confidence)})")
    return joined([*parts, shown.reason])


def place_of(diagnostic: Diagnostic) -> str:
    """`gate.eval:3:9`. In data a column is a cell, which an editor must not take for an offset."""
    file, line, column = diagnostic.file, diagnostic.line, diagnostic.column
    if file is not None and (diagnostic.length or column is None):
        return ":".join(str(part) for part in (file, line, column) if part is not None)
    start = [f"{file}:{line}" if line else file] if file else [f"line {line}" if line else ""]
    return joined([*start, f"column {column}" if column else ""], ", ")


def line_of(requirement: Requirement, spec_file: str | None) -> str:
    """`line 3`, or `common.eval:3` for an included requirement."""
    if requirement.file in (None, spec_file):
        return f"line {requirement.line}"
    return f"{requirement.file}:{requirement.line}"


def joined(parts: Iterable[str | None], separator: str = "; ") -> str:
    return separator.join(part for part in parts if part)
