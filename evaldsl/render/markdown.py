"""Markdown for a comment on a pull request, or the summary of a CI step."""

import re
from collections.abc import Iterable, Iterator, Sequence

from evaldsl.base.changes import WORST_FIRST, Diff, Effect
from evaldsl.base.diagnostics import Diagnostic
from evaldsl.base.report import Fact, Findings, ModelReport, Requirement, ShownValue, Table, Waiver
from evaldsl.messages import Text, msg, plural
from evaldsl.render import changes, explaining, folding, overview, tables, wording
from evaldsl.render.diagnostics import render_diagnostics
from evaldsl.render.escaping import shortened, visible

# GitHub refuses a comment of more than 65,536 characters; this leaves room for a preface.
MOST_BYTES = 60_000
_CUT = msg("The report is cut here to fit a comment. The HTML and JSON reports have the rest.")
_MOST_REQUIREMENTS = 60
_MOST_DIAGNOSTICS = 20
_MOST_GROUPS = 5
_MOST_ROWS = 25
_MOST_COLUMNS = 12
_LONGEST_CELL = 80
_LONGEST_TEXT = 500
_ICONS = {"pass": "✅", "approved": "✅", "fail": "❌", "rejected": "❌", "error": "❌"}

# A backtick is an entity, since beside a code span an escaped one would lengthen the fence.
_ESCAPES = str.maketrans({sign: f"\\{sign}" for sign in "\\*_[]<|~&$#"} | {"`": "&#96;"})
# What would start a list, a quote, a GitLab quick action or a workflow command.
_BLOCK_START = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=>/:]))")
_WORD = re.compile(r"([^\s|`\\]+)")
# A message's own code span. With a `|` in it, it would split a table's cell.
_SPAN = re.compile(r"(?<![^ (])(`(?! )[^`|]+(?<! )`)(?![^ ,.;:?)])")
# GitHub and GitLab find mentions, issue numbers, addresses and emoji in the rendered text, where
# no backslash is left to stop them. They leave code alone.
_LINKED = re.compile(r"@|[#!~%&$^]\w|://|www\.|:[\w+-]+:|GH-\d", re.IGNORECASE)


def render_markdown(findings: Findings) -> str:
    return _within_a_comment(_blocks(findings), _CUT)


def changes_markdown(diff: Diff) -> str:
    def named(effect: Effect) -> str:
        icon = {"looser": "❌", "unknown": "❓"}.get(effect, "✅")
        return f"{icon}&nbsp;{changes.NAMES[effect]}"

    rows = [
        [
            named(each.effect),
            wording.joined([_text(changes.title_of(each)), _message(each.cause)], wording.COLON),
            _text(changes.place_of(each, changes.names_specs(diff))),
        ]
        for each in sorted(diff.changes, key=lambda each: WORST_FIRST.index(each.effect))
    ]
    heading = msg("Change to the gate: {effect}", effect=named(diff.comparison))
    table = _table([msg("Effect"), msg("Change"), msg("Where")], rows)
    cut = msg("The list is cut here to fit a comment. The text and JSON formats have the rest.")
    return _within_a_comment([f"## {heading}", _text(changes.summary(diff)), table], cut)


def _within_a_comment(blocks: Iterable[Text], remark: Text) -> str:
    cut = f"*{remark}*"
    kept, room = [], MOST_BYTES - len(cut.encode()) - 3
    for block in map(str, filter(None, blocks)):
        encoded = block.encode()
        if len(encoded) + 2 > room:
            # A table can end after any row; other blocks are left out whole.
            rows = encoded[: max(room - 2, 0)].split(b"\n")[:-1]
            if block.startswith("|") and len(rows) > 2:
                kept.append(b"\n".join(rows).decode())
            kept.append(cut)
            break
        kept.append(block)
        room -= len(encoded) + 2
    return "\n\n".join(kept or [str(wording.NOTHING_FOUND)]) + "\n"


def _blocks(findings: Findings) -> Iterator[Text]:
    """Most important first, since the end may be cut."""
    models, several = findings.models, len(findings.models) > 1
    several |= overview.is_needed(models)
    if findings.cover.title:
        yield f"# {_text(findings.cover.title)}"
    if findings.verdict:
        verdict = wording.verdict_name(findings.verdict).capitalize()
        yield f"## {_ICONS.get(findings.verdict, '❓')} {wording.headline(findings, verdict)}"
        yield _text(wording.why(findings))
    yield _facts(findings.cover.about)
    yield from _errors([each for each in findings.diagnostics if each.severity == "error"])
    yield from _waivers(findings.waivers)
    yield from _notes(msg("Cautions"), [*findings.cautions, *findings.accepted])
    if overview.is_needed(models):
        yield _overview(models, findings.strict)
    elif several and any(model.requirements for model in models):
        yield from _comparison(models, findings.strict)
    if len(detailed := overview.detailed(models)) < len(models):
        yield overview.LEFT_OUT
    for model in detailed:
        listed = [each for each in model.requirements if not several or each.status != "pass"]
        if several and listed:
            yield _heading(msg("Not met by {model}", model=_text(model.label)))
        yield from _requirements(listed, findings.strict)
    yield from _notes(msg("Notes"), findings.plain_notes)
    for model in detailed:
        if views := folding.views_of(model):
            own_heading = msg("Measurements of {model}", model=_text(model.label))
            yield _heading(own_heading if several else msg("Measurements"))
        yield from _shown(views)
    if models:
        shared, own = folding.brief_readings(models)
        yield _heading(wording.HOW_READ)
        yield _facts(shared)
        for name, facts in own:
            yield from (msg("Model {name}:", name=_text(name)), _facts(facts))
    if findings.given:
        yield from (_heading(wording.GIVEN), _facts(findings.given))


def _requirements(requirements: Sequence[Requirement], strict: bool) -> Iterator[Text]:
    listed = list(requirements)
    if len(listed) > _MOST_REQUIREMENTS:
        listed.sort(key=lambda each: (each.status == "pass", not wording.counts(each, strict)))
    rows = []
    for each in listed[:_MOST_REQUIREMENTS]:
        title = [_text(each.name)] if each.name != each.text else []
        title += [_code(each.text), _text(wording.level_remark(each, strict))]
        # Backticks in a group's name are the data's own.
        write = _text if any(result.group for result in each.results[:1]) else _message
        result = map(write, folding.summary_lines(each, _MOST_GROUPS))
        rows.append([_status(each, strict), wording.joined(title, "<br>"), "<br>".join(result)])
    yield _table([msg("Status"), msg("Requirement"), msg("Result")], rows)
    yield _requirements_left_out(len(listed) - len(rows))


def _comparison(models: Sequence[ModelReport], strict: bool) -> Iterator[Text]:
    every = folding.side_by_side(models)
    verdicts = map(_verdict, models)
    label = msg("Verdict")
    rows = [[f"**{label}**", *verdicts]] + [
        [
            _text(wording.title_with_level(row[0])),
            *(f"{_status(each, strict)} {_text(folding.brief(each))}" for each in row),
        ]
        for row in every[:_MOST_REQUIREMENTS]
    ]
    yield _table(
        [msg("Requirement"), *(_text(model.name, _LONGEST_CELL) for model in models)], rows
    )
    yield _requirements_left_out(len(every) - _MOST_REQUIREMENTS)


def _overview(models: Sequence[ModelReport], strict: bool) -> str:
    titles = [_text(wording.title_with_level(each)) for each in overview.columns(models)]
    rows = []
    for model in models:
        cells = [
            f"{_status(e, strict)} {_text(folding.brief(e))}"
            for e in model.requirements[: len(titles)]
        ]
        why = _text(wording.why_model(model, strict))
        rows.append([_text(model.label), _verdict(model), *(cells or [why])])
    return _table(
        [overview.heading(models), msg("Verdict"), *(titles or [str(msg("Result"))])], rows
    )


def _verdict(model: ModelReport) -> str:
    return f"{_ICONS.get(str(model.verdict), '❓')} **{wording.verdict_name(model.verdict)}**"


def _status(requirement: Requirement, strict: bool) -> str:
    status, name = requirement.status, wording.status_name(requirement.status)
    if status == "pass":
        return f"{_ICONS[status]}&nbsp;{name}"
    if status == "waived" or not wording.counts(requirement, strict):
        return f"⚠️&nbsp;{name}"
    return f"{_ICONS.get(status, '❓')}&nbsp;**{name}**"


def _errors(errors: Sequence[Diagnostic]) -> Iterator[Text]:
    for error in errors[:_MOST_DIAGNOSTICS]:
        text = render_diagnostics([error])
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        yield f"{fence}text\n{text}{fence}"
    if more := len(errors[_MOST_DIAGNOSTICS:]):
        yield plural(more, "{count:,} more error not shown.", "{count:,} more errors not shown.")


def _waivers(waivers: Sequence[Waiver]) -> Iterator[Text]:
    if waivers:
        yield _heading(msg("Waivers"))
    rows = [
        [
            wording.joined([_text(each.requirement), each.groups and _code(each.groups)], "<br>"),
            each.until.isoformat(),
            _text(each.reason),
            _code(each.condition or ""),
        ]
        for each in waivers
    ]
    yield _table([msg("Requirement"), msg("Until"), msg("Reason"), msg("While")], rows)


def _notes(heading: Text, notes: Sequence[Diagnostic]) -> Iterator[Text]:
    items = []
    for note in notes[:_MOST_DIAGNOSTICS]:
        head = wording.with_aside(_code(note.code), _text(wording.place_of(note)))
        fix = note.fix and msg("Help: {fix}", fix=_message(note.fix))
        items.append(
            f"- {head}{wording.COLON}{wording.joined([_message(note.cause), fix], '<br>')}"
        )
    if items:
        yield from (_heading(heading), "\n".join(items))
    if more := len(notes) - len(items):
        yield plural(more, "{count:,} more note not shown.", "{count:,} more notes not shown.")


def _shown(items: Sequence[ShownValue | Table]) -> Iterator[Text]:
    values = [item for item in items if isinstance(item, ShownValue)]
    named = [[_code(each.name), _message(explaining.shown_text(each))] for each in values]
    yield _table([msg("Name"), msg("Value")], named)
    for table in (item for item in items if isinstance(item, Table)):
        if table.kind == "matrix" and table.rows:
            sheet = tables.matrix_of(table, _MOST_COLUMNS - 2).sheet()
            sheet.header[0] = f"{tables.TRUE_AXIS} ↓, {tables.PREDICTED_AXIS} →"
        else:
            sheet = tables.sheet_of(table, _MOST_ROWS).first_columns(_MOST_COLUMNS)
        header, *rows = (
            [
                _text(cell.strip(" "), tables.LONGEST_KEPT if at in sheet.kept else _LONGEST_CELL)
                for at, cell in enumerate(row)
            ]
            for row in (sheet.header, *sheet.rows)
        )
        yield f"#### {_text(table.name)}"
        yield _table(header, rows, sheet.numeric)
        yield from map(_message, sheet.remarks)


def _facts(facts: Iterable[Fact]) -> str:
    return "\n".join(f"- {_code(fact.subject)}: {_text(fact.text)}" for fact in facts)


def _table(
    header: Sequence[Text], rows: Sequence[Sequence[Text]], right: Sequence[bool] = ()
) -> str:
    rule = ["--:" if numeric else ":--" for numeric in right or [False] * len(header)]
    lines = (f"| {' | '.join(map(str, row))} |" for row in (header, rule, *rows))
    return "\n".join(lines) if rows else ""


def _heading(text: Text) -> str:
    return f"### {text}"


def _requirements_left_out(count: int) -> Text:
    if count <= 0:
        return ""
    return plural(
        count, "{count:,} more requirement not shown.", "{count:,} more requirements not shown."
    )


def _code(text: Text) -> str:
    shown = visible(shortened(text, _LONGEST_TEXT)).strip()
    return _text(text) if not shown or "`" in shown or "|" in shown else f"`{shown}`"


def _text(text: Text, most: int = _LONGEST_TEXT) -> str:
    """Users' text, safe at the start of a line and inside a table."""
    return _BLOCK_START.sub(r"\1\\", _escaped(visible(shortened(text, most)).strip()))


def _message(text: Text) -> str:
    """Like `_text`, but what stands in backticks is shown as code, where nothing acts either."""
    pieces = _SPAN.split(visible(shortened(text, _LONGEST_TEXT)).strip())
    safe = (piece if at % 2 else _escaped(piece) for at, piece in enumerate(pieces))
    return _BLOCK_START.sub(r"\1\\", "".join(safe))


def _escaped(text: str) -> str:
    return "".join(
        f"`{piece}`" if _LINKED.search(piece) else piece.translate(_ESCAPES)
        for piece in _WORD.split(text)
    )
