"""Requirements in the terminal: one by one, and as a table of models."""

from collections.abc import Sequence

from evaldsl.base.report import ModelReport, Requirement, Result, Status
from evaldsl.messages import msg
from evaldsl.render import explaining, folding, overview, wording
from evaldsl.render.escaping import visible
from evaldsl.render.folding import Groups
from evaldsl.render.terminal import (
    GAP,
    Ink,
    aligned,
    beside,
    clipped,
    column_widths,
    hanging,
    labelled,
    padded,
    paint,
    paragraphs,
    width_of,
)

INKS: dict[str | None, Ink] = {
    "approved": "green",
    "pass": "green",
    "rejected": "red",
    "fail": "red",
    "error": "red",
    "skipped": "dim",
}
_MOST_GROUPS = 10


def requirements_lines(
    requirements: Sequence[Requirement], strict: bool, spec_file: str | None, width: int
) -> list[str]:
    labels = [_label(each, strict) for each in requirements]
    column = max(map(width_of, labels), default=0)
    inner = width - column - len(GAP)
    return paragraphs(
        beside(padded(label, column) + GAP, _body(each, strict, spec_file, inner))
        for label, each in zip(labels, requirements, strict=True)
    )


def verdict_label(verdict: str | None) -> str:
    return paint(wording.verdict_name(verdict).upper(), "bold", INKS.get(verdict, "yellow"))


def _label(requirement: Requirement, strict: bool) -> str:
    """Capitals are kept for what stands in the way of approval."""
    status, name = requirement.status, str(wording.status_name(requirement.status))
    if status == "pass":
        return paint(f"{wording.MARKS[status]} {name}", "green")
    if status == "waived":
        return paint(f"{wording.MARKS[status]} {name}", "yellow")
    if not wording.counts(requirement, strict):
        return paint(f"! {name}", "yellow")
    return paint(f"{wording.MARKS[status]} {name.upper()}", "bold", INKS.get(status, "yellow"))


def _body(requirement: Requirement, strict: bool, spec_file: str | None, width: int) -> list[str]:
    lines = hanging("", requirement.name, width, "bold")
    # A line number helps only where there is a file to open.
    place = wording.line_of(requirement, spec_file) if requirement.file else ""
    if aside := wording.joined([wording.level_remark(requirement, strict), place]):
        if width_of(lines[-1]) + width_of(visible(aside)) + 4 <= width:
            lines[-1] += GAP + paint(f"({visible(aside)})", "dim")
        else:
            lines += hanging("", f"({aside})", width, "dim")
    if requirement.text != requirement.name:
        lines += hanging("", requirement.text, width)
    if requirement.cause:
        lines += hanging("", requirement.cause.finding, width)
    groups = folding.groups_of(requirement)
    for result in requirement.results if groups is None else groups.ungrouped:
        for line in explaining.explanation(result, requirement.text):
            lines += hanging("", line, width)
    for waiver in requirement.waivers:
        lines += hanging("", wording.waiver_text(waiver), width, "yellow")
    return lines + (_groups_lines(groups, requirement.text, width) if groups else [])


def _groups_lines(groups: Groups, condition: str, width: int) -> list[str]:
    statuses = [status for status, found in groups.by_status.items() if found]
    column = max(width_of(str(wording.status_name(each))) for each in statuses) + len(GAP)

    def label(status: Status) -> str:
        return padded(paint(wording.status_name(status), INKS.get(status, "yellow")), column)

    lines = [] if statuses == ["pass"] else hanging("", groups.tally(), width)
    worst = {status: groups.worst(status, _MOST_GROUPS) for status in folding.LISTED}
    listed = [result for results in worst.values() for result in results]
    described = iter(_group_rows(listed, condition, width - column))
    for status, results in worst.items():
        for _ in results:
            lines += beside(label(status), next(described))
        if more := len(groups.by_status[status]) - len(results):
            lines.append(f"{label(status)}{wording.and_more(more)}")
    if passing := groups.passing(condition):
        lines += hanging(label("pass") if statuses[1:] else "", passing, width)
    if skipped := groups.skipped():
        lines += hanging(label("skipped"), skipped, width)
    for key in explaining.bracket_keys(listed):
        lines += hanging("", key, width)
    return lines


def _group_rows(results: Sequence[Result], condition: str, width: int) -> list[list[str]]:
    """The lines for each group: name, working and rows in columns, then whatever else is known."""
    names = [clipped(wording.group_name(result), max(width // 2, 16)) for result in results]
    figures = [
        [
            visible(explaining.working_text(result)),
            f"[{explaining.range_text(result)}]" if result.confidence else "",
            str(explaining.rows_text(result)),
        ]
        for result in results
    ]
    used = [at for at, size in enumerate(column_widths(figures)) if size]
    cells = [[name, *(row[at] for at in used)] for name, row in zip(names, figures, strict=True)]
    heads = aligned(cells, right=[used.index(2) + 1] if 2 in used else [])
    rows = []
    for result, name, head, row in zip(results, names, heads, figures, strict=True):
        rest = explaining.remarks_text(result, condition)
        room = width - width_of(head) - len(GAP)
        if width_of(head) > width:
            rows.append([name, *hanging(GAP, wording.joined([*row, rest]), width)])
        elif not rest:
            rows.append([head])
        elif room >= min(width_of(visible(rest)), 30):
            rows.append(hanging(head + GAP, rest, width))
        else:
            rows.append([head, *hanging(GAP, rest, width)])
    return rows


def comparison_lines(models: Sequence[ModelReport], strict: bool, width: int) -> list[str]:
    """Requirements down and models across, in as many bands as the width calls for."""
    if overview.is_needed(models):
        return _overview_lines(models, strict, width)
    rows = folding.side_by_side(models)
    columns = [
        [
            paint(clipped(model.name, width // 3), "bold"),
            *(f"{_label(row[at], strict)} {folding.brief(row[at])}".rstrip() for row in rows),
            verdict_label(model.verdict),
        ]
        for at, model in enumerate(models)
    ]
    sizes = [max(map(width_of, column)) + len(GAP) for column in columns]
    room = max(width - sum(sizes), width // 3)
    titles = [wording.title_with_level(row[0]) for row in rows]
    names = ["", *(clipped(title, room) for title in titles), str(msg("verdict"))]
    bands: list[list[list[str]]] = []
    left = 0
    for column, size in zip(columns, sizes, strict=True):
        if size > left:
            bands.append([names])
            left = width - max(map(width_of, names))
        bands[-1].append(column)
        left -= size
    return paragraphs(_band_lines(list(zip(*band, strict=True))) for band in bands)


def _overview_lines(models: Sequence[ModelReport], strict: bool, width: int) -> list[str]:
    """A column for each requirement where they fit, and else the reason for the verdict."""
    heads = [[verdict_label(model.verdict), clipped(model.label, width // 2)] for model in models]
    titles = [wording.title_with_level(each) for each in overview.columns(models)]
    rows = [
        [*head, *(_cell(each, strict) for each in model.requirements[: len(titles)])]
        for head, model in zip(heads, models, strict=True)
    ]
    # The longest titles give way to numbers first.
    for longest in (
        sorted({0, *map(width_of, map(visible, titles))}, reverse=True) if titles else ()
    ):
        key = {f"[{at}]": it for at, it in enumerate(titles, 1) if width_of(visible(it)) > longest}
        header = [f"[{at}]" if f"[{at}]" in key else visible(it) for at, it in enumerate(titles, 1)]
        table = [[str(msg("verdict")), str(msg("model")), *header], *rows]
        lines = aligned([table[0], [paint("─" * n, "dim") for n in column_widths(table)], *rows])
        if max(map(width_of, lines)) <= width:
            return paragraphs([lines, labelled(list(key.items()), width, "dim")])
    column = max(map(width_of, starts := aligned(heads)))
    return [
        line
        for start, model in zip(starts, models, strict=True)
        for line in hanging(padded(start, column) + GAP, wording.why_model(model, strict), width)
    ]


def _cell(requirement: Requirement, strict: bool) -> str:
    """With the status in a word, unless it is pass or fail."""
    status, brief = requirement.status, folding.brief(requirement)
    if status in ("pass", "fail") and brief and wording.counts(requirement, strict):
        return f"{paint(wording.MARKS[status], INKS[status])} {brief}"
    return f"{_label(requirement, strict)} {brief}".rstrip()


def _band_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    rule = [paint("─" * size, "dim") for size in column_widths(rows)]
    return aligned([rows[0], rule, *rows[1:-1], rule, rows[-1]])
