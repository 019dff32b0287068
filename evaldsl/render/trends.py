"""What all formats say of a history. Users' text in it is unescaped."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from evaldsl.base.formatting import Style
from evaldsl.base.history import Group, History, Point, Run, Stage, Timeline, Trend
from evaldsl.base.report import STATUSES_WORST_FIRST
from evaldsl.messages import Message, Text, listing, msg, plural
from evaldsl.render import wording
from evaldsl.render.explaining import number_text

# Translators: these head the columns of a history.
TIME, VERDICT, RECORD, CHANGED = msg("time (UTC)"), msg("verdict"), msg("record"), msg("changed")
VALUE, LIMIT, STATUS, WORST = msg("value"), msg("limit"), msg("status"), msg("worst group")


class Row(NamedTuple):
    """A requirement in one run, by its worst group."""

    run: Run
    point: Point | None  # None: it was not judged
    is_warning: bool = False
    value: Text = ""
    limit: Text = ""
    group: Text = ""
    remarks: Text = ""


def title(timeline: Timeline) -> Text:
    return timeline.spec or msg("A spec given as text")


def extent(timeline: Timeline) -> Message:
    runs = timeline.runs
    return plural(
        len(runs),
        "{count:,} record, of {last}",
        "{count:,} records, from {first} to {last}",
        first=f"{runs[0].time:%Y-%m-%d}",
        last=f"{runs[-1].time:%Y-%m-%d}",
    )


def gaps(history: History) -> Message:
    return plural(
        len(history.left_out),
        "This history is not complete: {count:,} file is left out.",
        "This history is not complete: {count:,} files are left out.",
    )


def when(run: Run) -> str:
    return f"{run.time:%Y-%m-%d %H:%M}"


def changes(run: Run) -> Text:
    """`spec: gate.eval; data: p.csv`."""
    named = {role: listing(names, 3) for role, names in run.changed.items() if names}
    sentences = {
        "spec": msg("spec: {names}", names=named.get("spec", "")),
        "data": msg("data: {names}", names=named.get("data", "")),
        "artifact": msg("artifact: {names}", names=named.get("artifact", "")),
    }
    return wording.joined(sentences[role] for role in named)


def heading(trend: Trend) -> Text:
    name = ("warn " if trend.latest.level == "warn" else "") + trend.latest.name
    if trend.model == "candidate":
        return name
    return wording.with_aside(name, wording.model_heading(trend.model))


def style_of(stage: Stage) -> Style:
    return "share" if stage.percent else "number"


def worst(stage: Stage) -> Group:
    return min(stage.points, key=lambda group: _rank(stage.points[group]))


def worst_groups(trend: Trend, most: int) -> tuple[list[Group], int]:
    """Those of its latest run, and how many others it ever had."""
    points = trend.latest.points
    chosen = sorted(points, key=lambda group: _rank(points[group]))[:most]
    every = {group for stage in trend.stages.values() for group in stage.points}
    return chosen, len(every) - len(chosen)


def _rank(point: Point) -> tuple[int, float]:
    """By its status, and then by the room that its limits leave."""
    value, room = point.value, math.inf
    for operator, limit in point.limits if value is not None else ():
        distance = (value or 0) - float(limit)
        room = min(room, {">": distance, "<": -distance}.get(operator[0], math.inf))
    return STATUSES_WORST_FIRST.index(point.status), room


def value_text(point: Point, stage: Stage) -> str:
    if (value := point.value) is None:
        return ""
    limits = (limit.value for limit in point.limits)
    nearest = min(limits, key=lambda limit: abs(float(limit) - value), default=None)
    return number_text(value, style_of(stage), nearest)


def limit_text(point: Point, stage: Stage) -> str:
    style = style_of(stage)
    return ", ".join(f"{sign} {number_text(to, style, point.value)}" for sign, to in point.limits)


def run_rows(timeline: Timeline, most: int) -> list[Run | int]:
    """A number stands for so many runs that are not listed."""
    runs = timeline.runs
    turns = {
        at
        for at in range(1, len(runs))
        if runs[at].changed["spec"] or runs[at].verdict != runs[at - 1].verdict
    }
    return [
        runs[part.start] if is_listed else len(part)
        for part, is_listed in _listed(range(len(runs)), turns, most)
    ]


def trend_rows(trend: Trend, timeline: Timeline, most: int) -> list[Row | int]:
    """From its first run to the one after its last, which shows that it was dropped."""
    stages, runs = trend.stages, timeline.runs
    places = range(min(stages), min(max(stages) + 2, len(runs)))
    groups = {at: worst(stage) for at, stage in stages.items()}
    states = {
        at: (stage.condition, stage.level, stage.points[groups[at]].status)
        for at, stage in stages.items()
    }
    turns = {
        at for at in places[1:] if states.get(at) != states.get(at - 1) or runs[at].changed["spec"]
    }
    earlier = {after: stages[before] for before, after in pairwise(stages)}

    def row(at: int) -> Row:
        if (stage := stages.get(at)) is None:
            remarks = [msg("not judged"), *_changed_inputs(runs[at])]
            return Row(runs[at], None, remarks=wording.joined(remarks))
        point = stage.points[groups[at]]
        return Row(
            runs[at],
            point,
            stage.level == "warn",
            value_text(point, trend.latest),
            limit_text(point, trend.latest),
            wording.named_values(groups[at]),
            wording.joined([*_news(stage, earlier.get(at), point), *_changed_inputs(runs[at])]),
        )

    parts = _listed(places, turns, most)
    return [row(part.start) if is_listed else len(part) for part, is_listed in parts]


def _news(stage: Stage, before: Stage | None, point: Point) -> Iterator[Message]:
    if point.status == "waived" and point.waiver:
        yield msg(
            "waived until {date}: {reason}",
            date=point.waiver["until"],
            reason=point.waiver["reason"],
        )
    if before is None:
        return
    if before.level != stage.level:
        yield msg("`{old}` became `{new}`", old=before.level, new=stage.level)
    if before.condition and stage.condition and before.condition != stage.condition:
        yield msg("was `{condition}`", condition=before.condition)


def _changed_inputs(run: Run) -> Iterator[Message]:
    words = {"spec": msg("new spec"), "data": msg("new data"), "artifact": msg("new artifact")}
    if changed := [words[role] for role, names in run.changed.items() if names]:
        yield listing(changed)


def _listed(places: range, turns: Collection[int], most: int) -> Iterator[tuple[range, bool]]:
    """The first, the latest, and before those the latest turns. The rest come in stretches."""
    recent = places[-(most // 2) :]
    wanted = [places[0], *recent, *sorted(turns, reverse=True), *reversed(places)]
    kept: Sequence[int] = sorted(list(dict.fromkeys(wanted))[:most])
    for before, at in pairwise([places.start - 1, *kept]):
        if at > before + 1:
            yield range(before + 1, at), False
        yield range(at, at + 1), True


def skipped(count: int) -> Message:
    return plural(count, "… {count:,} record not listed", "… {count:,} records not listed")


def drift(trend: Trend, group: Group) -> Text:
    """`from 92% to 84%`, between the first and the latest value."""
    points = (stage.points.get(group) for stage in trend.stages.values())
    known = [each for each in points if each and each.value is not None]
    if not known[1:]:
        return ""
    first, last = (value_text(known[at], trend.latest) for at in (0, -1))
    return msg("from {first} to {last}", first=first, last=last)


def other_groups(count: int) -> Message:
    return plural(count, "and {count:,} more group", "and {count:,} more groups")
