"""A history in the terminal."""

import math
from collections.abc import Container, Sequence

from evaldsl.base.history import Group, History, Run, Timeline, Trend
from evaldsl.messages import Text
from evaldsl.render import trends, wording
from evaldsl.render.escaping import visible
from evaldsl.render.terminal import (
    GAP,
    NARROWEST,
    aligned,
    clipped,
    column_widths,
    finished,
    hanging,
    indented,
    paint,
    paragraphs,
    width_of,
)
from evaldsl.render.text_requirements import INKS, verdict_label
from evaldsl.render.trends import Row

_MOST_ROWS, _MOST_GROUPS, _MOST_BARS, _LEAST_ROOM = 12, 6, 30, 24
_BARS = "▁▂▃▄▅▆▇█"

# Cells that are ready to print, and text to wrap after them; or a number of rows left out.
_Line = tuple[Sequence[str], Text] | int


def history_text(history: History, *, colour: bool = False, width: int = 100) -> str:
    width = max(width, NARROWEST)
    blocks = []
    for timeline in history.timelines:
        head = wording.joined([trends.title(timeline), trends.extent(timeline)], wording.COLON)
        blocks.append([*hanging("", head, width, "bold"), *_runs(timeline, width)])
        blocks += (_trend(trend, timeline, width) for trend in timeline.trends)
    if history.timelines and history.left_out:
        blocks.append(hanging("", trends.gaps(history), width, "bold", "red"))
    return finished(paragraphs(blocks), colour)


def _runs(timeline: Timeline, width: int) -> list[str]:
    def line(run: Run) -> _Line:
        cells = [trends.when(run), verdict_label(run.verdict), visible(run.record)]
        return cells, trends.changes(run)

    rows = trends.run_rows(timeline, _MOST_ROWS)
    lines = [each if isinstance(each, int) else line(each) for each in rows]
    head = (trends.TIME, trends.VERDICT, trends.RECORD)
    return _table(head, trends.CHANGED, lines, width)


def _trend(trend: Trend, timeline: Timeline, width: int) -> list[str]:
    latest = trend.latest
    lines = hanging("", trends.heading(trend), width, "bold")
    if latest.condition and latest.condition != latest.name:
        lines += hanging(GAP, latest.condition, width)
    groups, more = trends.worst_groups(trend, _MOST_GROUPS)
    overview = [
        [
            *([clipped(wording.named_values(group), width // 3)] if any(groups) else []),
            _sparkline(trend, group),
            visible(drift),
        ]
        for group in groups
        if (drift := trends.drift(trend, group))
    ]
    lines += indented(aligned(overview))
    if overview and more:
        lines += hanging(GAP, trends.other_groups(more), width)

    def line(row: Row) -> _Line:
        figures = [visible(row.value), visible(row.limit), _status(row)]
        return [trends.when(row.run), *figures, clipped(row.group, width // 4)], row.remarks

    rows = trends.trend_rows(trend, timeline, _MOST_ROWS)
    head = (trends.TIME, trends.VALUE, trends.LIMIT, trends.STATUS, trends.WORST)
    body = [each if isinstance(each, int) else line(each) for each in rows]
    return lines + _table(head, "", body, width, right=[1])


def _status(row: Row) -> str:
    if row.point is None:
        return ""
    status, name = row.point.status, wording.status_name(row.point.status)
    if row.is_warning and status not in ("pass", "skipped"):
        return paint(f"! {name}", "yellow")
    return paint(f"{wording.MARKS[status]} {name}", INKS.get(status, "yellow"))


def _sparkline(trend: Trend, group: Group) -> str:
    """Where there are too many values, each bar is the mean of several."""
    points = (stage.points.get(group) for stage in trend.stages.values())
    values = [it.value for it in points if it and it.value is not None and abs(it.value) < 1e300]
    size = math.ceil(len(values) / _MOST_BARS) or 1
    parts = [values[start : start + size] for start in range(0, len(values), size)]
    means = [math.fsum(part) / len(part) for part in parts]
    low, high = min(values, default=0), max(values, default=0)
    shares = ((mean - low) / (high - low) if high > low else 0.5 for mean in means)
    return "".join(_BARS[round(share * (len(_BARS) - 1))] for share in shares)


def _table(
    head: Sequence[Text], last: Text, lines: Sequence[_Line], width: int, right: Container[int] = ()
) -> list[str]:
    """Without the columns that are empty."""
    listed = [line for line in lines if not isinstance(line, int)]
    used = [at for at, size in enumerate(column_widths(cells for cells, _ in listed)) if size]
    rows = [[paint(each, "dim") for each in head], *(cells for cells, _ in listed)]
    numbers = [place for place, at in enumerate(used) if at in right]
    starts = iter(indented(aligned([[row[at] for at in used] for row in rows], numbers)))
    top = next(starts)
    fits = width - width_of(top) >= _LEAST_ROOM
    table = [top + GAP + paint(last, "dim") if fits and any(rest for _, rest in listed) else top]
    for line in lines:
        if isinstance(line, int):
            table += hanging(GAP, trends.skipped(line), width, "dim")
        elif fits or not line[1]:
            table += hanging(next(starts) + GAP, line[1], width)
        else:
            table += [next(starts), *hanging(GAP * 2, line[1], width)]
    return table
