"""JUnit XML: a suite per model and a case per result.

CI systems follow a case by its class name and name, and GitLab drops a case that repeats both. So
names are unique, the same in every language, and hold nothing that was measured.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import Literal, NamedTuple

from evaldsl.base.diagnostics import Diagnostic
from evaldsl.base.report import Cover, Fact, Findings, ModelReport, Requirement, Result
from evaldsl.messages import Text, msg, plural, speaking
from evaldsl.render import explaining, folding, wording
from evaldsl.render.escaping import safe_in_logs, visible

MOST_BYTES = 29_000_000  # GitLab reads no report of 30 MB
_SHORTEST_CASE = 60
_MOST_GROUPS = (None, 1000, 30, 0)  # of each status in one requirement, tried in turn
_FEW_GROUPS = 5
_FOLDED = msg("Groups are folded to keep this report under 30 MB. The JSON report has them all.")


class _Case(NamedTuple):
    name: str
    outcome: Literal["failure", "error", "skipped"] | None
    kind: str = ""
    lines: Sequence[Text] = ()  # the first is the summary
    file: str | None = None
    line: int | None = None


def render_junit(findings: Findings) -> str:
    results = sum(len(each.results) for model in findings.models for each in model.requirements)
    for most in _MOST_GROUPS:
        if most is None and results * _SHORTEST_CASE > MOST_BYTES:
            continue
        report = _report(findings, most)
        if len(report.encode(errors="backslashreplace")) <= MOST_BYTES:
            break
    return report


def _report(findings: Findings, most: int | None) -> str:
    spec = findings.spec_file or "evaldsl"
    suites = [
        (f"{model.spec or spec}: {model.name}", _model_cases(model, findings, most))
        for model in findings.models
    ]
    errors = [_error_case(each) for each in findings.diagnostics if each.severity == "error"]
    failing = any(_is_red(case) for _, cases in suites for case in cases)
    if findings.verdict not in ("approved", None) and not errors and not failing:
        errors = [_Case("verdict", "error", findings.verdict or "", [wording.why(findings)])]
    if errors or not suites:
        suites.append((spec, errors))
    notes = [*_notes(findings), *([] if most is None else [_FOLDED])]
    everything = [case for _, cases in suites for case in cases]
    lines = ['<?xml version="1.0" encoding="UTF-8"?>']
    lines.append(f'<testsuites name="evaldsl" {_totals(everything)}>')
    covers = [*(it.cover if it.spec else findings.cover for it in findings.models), findings.cover]
    titles = _unique(name for name, _ in suites)
    for name, (_, cases), cover in zip(titles, suites, covers, strict=False):
        lines.append(f'  <testsuite name="{name}" {_totals(cases)}>')
        lines += _properties(cover)
        names = _unique(case.name for case in cases)
        lines += [_element(case, unique, name) for case, unique in zip(cases, names, strict=True)]
        if notes:
            lines.append(f"    <system-err>{_body(notes)}</system-err>")
        lines.append("  </testsuite>")
    return safe_in_logs("\n".join([*lines, "</testsuites>", ""]))


def _properties(cover: Cover) -> list[str]:
    facts = [*([Fact("title", cover.title)] if cover.title else []), *cover.about]
    lines = [f'      <property name="{_text(name)}" value="{_text(it)}"/>' for name, it in facts]
    return ["    <properties>", *lines, "    </properties>"] if lines else []


def _model_cases(model: ModelReport, findings: Findings, most: int | None) -> list[_Case]:
    cases = [case for each in model.requirements for case in _cases(each, findings.strict, most)]
    if model.verdict not in ("approved", None) and not any(map(_is_red, cases)):
        why = wording.why_model(model, findings.strict)
        cases.append(_Case("verdict", "failure", model.verdict or "", [why, *_notes(findings)]))
    return cases


def _cases(requirement: Requirement, strict: bool, most: int | None) -> Iterator[_Case]:
    """Beyond `most` groups, the worst of each status keep their cases, and the rest share one."""
    groups = None if most is None else folding.groups_of(requirement)
    if most is None or groups is None or groups.size <= max(most, _FEW_GROUPS):
        yield from (_result_case(result, requirement, strict) for result in requirement.results)
        return
    yield from (_result_case(result, requirement, strict) for result in groups.ungrouped)
    for status, results in groups.by_status.items():
        named = groups.worst(status, most) if most and status in folding.LISTED else []
        yield from (_result_case(result, requirement, strict) for result in named)
        if others := len(results) - len(named):
            said = plural(
                others,
                "{status}: {count:,} group is folded into this case",
                "{status}: {count:,} groups are folded into this case",
                status=status,
            )
            name = f"{wording.title_with_level(requirement)} [folded: {status}]"  # code
            alike = _result_case(results[0], requirement, strict)
            yield alike._replace(name=name, lines=[said, _FOLDED])


def _notes(findings: Findings) -> list[Text]:
    """Under the headline where that counts cautions, since JUnit has no other place for one."""
    notes: list[Text] = [str(each) for each in findings.diagnostics if each.severity == "note"]
    if findings.verdict and wording.is_qualified(findings):
        notes.insert(0, wording.headline(findings, wording.verdict_name(findings.verdict).upper()))
    return notes


def _result_case(result: Result, requirement: Requirement, strict: bool) -> _Case:
    name = wording.title_with_level(requirement)
    if result.group:
        name += f" [{_group_name(result)}]"
    case = _Case(name, None, result.status, (), requirement.file, result.line)
    if result.status == "skipped":
        return case._replace(outcome="skipped", lines=[result.reason or msg("left out by `where`")])
    if result.status == "pass" and result.group:
        # Without their working, 100,000 groups need no folding.
        return case
    cause = requirement.cause_of(result) or ""
    details = wording.joined([cause, *explaining.explanation(result, requirement.text)])
    remark = wording.level_remark(requirement, strict)
    summary = wording.joined(
        [wording.with_aside(wording.status_name(result.status), remark), details], wording.COLON
    )
    if result.waiver:
        waived = wording.joined([wording.waiver_text(result.waiver), details])
        return case._replace(outcome="skipped", lines=[waived])
    failed = result.status != "pass" and wording.counts(requirement, strict)
    lines = [summary, f"{requirement.level} {requirement.text}"]
    return case._replace(outcome="failure" if failed else None, lines=lines)


def _group_name(result: Result) -> str:
    with speaking("en"):
        return wording.group_name(result)


def _error_case(error: Diagnostic) -> _Case:
    lines = [error.message, wording.place_of(error), wording.help_text(error)]
    said = [line for line in lines if line]
    return _Case(f"error[{error.code}]", "error", error.code, said, error.file, error.line)


def _is_red(case: _Case) -> bool:
    return case.outcome in ("failure", "error")


def _unique(names: Iterable[str]) -> list[str]:
    """The names escaped, with ` (2)` after one that came before."""
    taken: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for name in map(_text, names):
        unique = name
        while unique in taken:
            copies[name] += 1
            unique = f"{name} ({copies[name] + 1})"
        taken[unique] = None
    return list(taken)


def _totals(cases: Sequence[_Case]) -> str:
    found = Counter(case.outcome for case in cases)
    return (
        f'tests="{len(cases)}" failures="{found["failure"]}" errors="{found["error"]}" '
        f'skipped="{found["skipped"]}" time="0"'
    )


def _element(case: _Case, name: str, suite: str) -> str:
    start = f'    <testcase classname="{suite}" name="{name}"'
    start += f' file="{_text(case.file)}"' if case.file else ""
    start += f' line="{case.line}"' if case.file and case.line else ""
    start += ' time="0"'
    message = _text(case.lines[0]) if case.lines else ""
    if case.outcome == "skipped":
        inside = f'<skipped message="{message}"/>'
    elif case.outcome:
        # GitLab shows the body and not the message, so the body repeats it.
        inside = f'<{case.outcome} type="{_text(case.kind)}" message="{message}">'
        inside += f"{_body(case.lines)}</{case.outcome}>"
    elif case.lines:
        inside = f"<system-out>{_body(case.lines)}</system-out>"
    else:
        return start + "/>"
    return f"{start}>\n      {inside}\n    </testcase>"


def _body(lines: Iterable[Text]) -> str:
    return "\n".join(map(_text, lines))


def _text(text: Text) -> str:
    return escape(visible(text))
