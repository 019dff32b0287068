"""The JSON report. Every key here is public, and stays in every later release."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import repeat
from typing import Any

from evaldsl.base.changes import Diff
from evaldsl.base.diagnostics import Diagnostic, Span
from evaldsl.base.formatting import Number, to_float
from evaldsl.base.report import (
    Confidence,
    Cover,
    Fact,
    Findings,
    ModelReport,
    Requirement,
    Result,
    ShownValue,
    Table,
    Waiver,
)
from evaldsl.messages import Text, speaking
from evaldsl.render.escaping import LOG_COMMAND, UNSAFE

FORMAT = 1
_MOST_BITS = 1000  # about 300 digits, which a reader that has only doubles can still take
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False).encode
_TO_ESCAPE = re.compile(f"[{UNSAFE}]")
_MOST_RECALLED = 1 << 14

_Entries = Callable[[Requirement], Iterable[Any]]


class _Line(str):
    """An entry that is JSON already."""

    __slots__ = ()


def render_json(findings: Findings, **more: Any) -> str:
    return dumps(_report(findings, _lines) | more)


def to_dict(findings: Findings) -> dict[str, Any]:
    return _report(
        findings, lambda requirement: map(_result, requirement.results, repeat(requirement))
    )


def _report(findings: Findings, entries: _Entries) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "verdict": findings.verdict,
        "cautions": len(findings.cautions),
        "accepted": len(findings.accepted),
        "waivers": [_waiver(each) for each in findings.waivers],
        "models": [_model(model, findings.spec_file, entries) for model in findings.models],
        "diagnostics": [_diagnostic(each) for each in findings.diagnostics],
        "given": _facts(findings.given),
        **_cover(findings.cover),
    }


def _cover(cover: Cover) -> dict[str, Any]:
    about = {str(subject): str(text) for subject, text in cover.about}
    return {"title": cover.title, "about": about, "signers": list(cover.signers or ())}


def changes_json(diff: Diff) -> str:
    def place(span: Span | None) -> dict[str, Any] | None:
        return span and {"file": span.file, "line": span.line}

    changes = [
        {
            "effect": each.effect,
            "code": each.code,
            "spec": each.spec,
            "requirement": each.requirement,
            "message": str(each.cause),
            "old": place(each.old),
            "new": place(each.new),
        }
        for each in diff.changes
    ]
    head = {"format": FORMAT, "comparison": diff.comparison, "against": diff.against}
    return dumps(head | {"specs": list(diff.specs), "changes": changes, "diagnostics": []})


def dumps(report: dict[str, Any]) -> str:
    """JSON with a line per result, so that it can be grepped and diffed. Ends in a newline."""
    pieces: list[str] = []
    _lay_out(report, "", pieces)
    return "".join([*pieces, "\n"])


def _lay_out(value: Any, indent: str, pieces: list[str]) -> None:
    """The pieces are joined only once, since many groups make a hundred megabytes."""
    entries: Iterable[tuple[str, Any]]
    if _is_list_of_entries(value):
        brackets, entries = "[]", zip(repeat(""), value)
    elif isinstance(value, dict) and (not indent or _holds_entries(value)):
        brackets, entries = "{}", ((f"{_encoded(key)}: ", each) for key, each in value.items())
    else:
        pieces.append(value if type(value) is _Line else _encoded(value))
        return
    inner = indent + "  "
    before, between = f"{brackets[0]}\n{inner}", f",\n{inner}"
    for name, entry in entries:
        pieces.append(before + name)
        _lay_out(entry, inner, pieces)
        before = between
    pieces.append(f"\n{indent}{brackets[1]}")


def _encoded(value: Any) -> str:
    text = _encode(value)
    # Both can occur only inside strings, where an escape changes nothing for a parser.
    if not text.isascii() or "\x7f" in text:
        text = _TO_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    return re.sub(LOG_COMMAND, r"\\u005b", text) if "##" in text else text


def _is_list_of_entries(value: Any) -> bool:
    return type(value) is list and bool(value) and isinstance(value[0], dict | list | _Line)


def _holds_entries(entry: dict[str, Any]) -> bool:
    values = entry.values()
    # The first test runs in C, and settles nearly every result.
    return list in map(type, values) and any(map(_is_list_of_entries, values))


def _model(model: ModelReport, spec: str | None, entries: _Entries) -> dict[str, Any]:
    return {
        "name": model.name,
        "spec": model.spec or spec,
        **(_cover(model.cover) if model.spec else {}),
        "verdict": model.verdict,
        "rows": _number(model.rows),
        "threshold": _number(model.threshold),
        "results": [entry for requirement in model.requirements for entry in entries(requirement)],
        "shown": [
            _table(item) if isinstance(item, Table) else _value(item) for item in model.shown
        ],
        "reading": _facts(model.reading),
        "choice": model.choice and _table(model.choice),
    }


def _lines(requirement: Requirement) -> Iterator[_Line]:
    """Groups with the same counts share the very parts of a result, and so most of a line."""
    # A result is held beside its text, so that nothing else can take the ids of its parts.
    known: dict[tuple[int, ...], tuple[str, str, Result]] = {}
    for result in requirement.results:
        parts = tuple(map(id, (*result[:3], *result[4:], requirement.cause_of(result))))
        if parts not in known:
            if len(known) > _MOST_RECALLED:
                known.clear()
            text = _encoded(_result(result, requirement) | {"group": None})
            before, _, after = text.partition('"group": null')
            known[parts] = before, after, result
        before, after, _ = known[parts]
        group = None if result.group is None else dict(result.group)
        yield _Line(f'{before}"group": {_encoded(group)}{after}')


def _result(result: Result, requirement: Requirement) -> dict[str, Any]:
    measured, limits = result.turned or (result.value, result.limits)
    return {
        "name": result.name,
        "level": result.level,
        "file": requirement.file,
        "line": result.line,
        "group": None if result.group is None else dict(result.group),
        "status": result.status,
        "value": _number(result.value),
        "exact": _exact(result.value),
        "condition": requirement.text,
        "measured": _number(measured),
        "limits": {operator: _number(limit) for operator, limit in limits},
        "percent": result.style == "share",
        "bounds": _bounds(result.confidence),
        "method": result.confidence and str(result.confidence.method),
        "assumes": result.confidence and _text(result.confidence.assumes),
        "subjects": result.confidence and result.confidence.subjects,
        "reason": _text(result.reason),
        "working": _text(result.working),
        "rows": _number(result.rows),
        "margin": _text(result.margin),
        "cause": _text(requirement.cause_of(result)),
        "waiver": result.waiver and _waiver(result.waiver),
    }


def _waiver(waiver: Waiver) -> dict[str, Any]:
    return waiver._asdict() | {"until": waiver.until.isoformat()}


def _value(shown: ShownValue) -> dict[str, Any]:
    return {
        "name": shown.name,
        "value": _number(shown.value),
        "exact": _exact(shown.value),
        "bounds": _bounds(shown.confidence),
        "reason": _text(shown.reason),
    }


def _table(table: Table) -> dict[str, Any]:
    return {
        "name": _key(table.name),
        "columns": list(map(_key, table.columns)),
        "rows": [
            [_key(cell) if isinstance(cell, Text) else _number(cell) for cell in row]
            for row in table.rows
        ],
        "remarks": list(map(str, table.remarks)),
        "more": table.more,
        "positive": table.positive,
        "counts": [
            [each and [_number(each.top), _number(each.bottom)] for each in row]
            for row in table.counts
        ],
    }


def _diagnostic(diagnostic: Diagnostic) -> dict[str, Any]:
    keys = ("severity", "code", "message", "hint", "file", "line", "column", "caution", "accepted")
    requirements = {"requirements": list(diagnostic.requirements)}
    return {key: getattr(diagnostic, key) for key in keys} | requirements


def _facts(facts: Iterable[Fact]) -> list[dict[str, str]]:
    return [{"subject": _key(fact.subject), "text": str(fact.text)} for fact in facts]


def _key(text: Text) -> str:
    """What a program looks things up by is the same in every language."""
    with speaking("en"):
        return str(text)


def _text(text: Text | None) -> str | None:
    return None if text is None else str(text)


def _bounds(confidence: Confidence | None) -> list[int | float | str | None] | None:
    return None if confidence is None else [_number(bound) for bound in confidence.bounds]


def _number(number: Number | None) -> int | float | str | None:
    if number is None:
        return None
    if type(number) is int and number.bit_length() <= _MOST_BITS:
        return number
    if type(number) is Fraction and number.denominator == 1:
        return _number(int(number))
    rounded = to_float(number)
    if math.isfinite(rounded):
        return int(rounded) if rounded.is_integer() and abs(rounded) < 2**53 else rounded
    return None if math.isnan(rounded) else str(rounded)


def _exact(number: Number | None) -> str | None:
    if not isinstance(number, int | Fraction):
        return None
    longest = max(abs(int(number.numerator)), int(number.denominator))
    return str(number) if longest.bit_length() <= _MOST_BITS else None
