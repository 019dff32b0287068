"""The geometry of a requirement's plot over time. Records stand evenly apart, oldest first."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from evaldsl.base.history import Group, Point, Timeline, Trend
from evaldsl.messages import Text
from evaldsl.render import trends, wording
from evaldsl.render.axes import axis_around
from evaldsl.render.html_figures import Tick

WIDTH, HEIGHT = 760, 150
_MOST_GROUPS, _MOST_DATES = 6, 7
_MOST_DOTS = 80  # beyond that, only results that did not pass get one


class Dot(NamedTuple):
    x: float
    y: float
    status: str
    label: Text


class Line(NamedTuple):
    name: str
    path: str
    limit_path: str
    dots: list[Dot]


class Chart(NamedTuple):
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    lines: list[Line]
    more: int  # groups that are not drawn
    has_one_limit: bool  # for all of its groups
    changes: dict[str, list[float]]  # where each kind of input changed


def chart(trend: Trend, timeline: Timeline) -> Chart | None:
    """None where there is no number to draw, as for `and` and `or`."""
    groups, more = trends.worst_groups(trend, _MOST_GROUPS)
    runs, latest = timeline.runs, trend.latest
    points = {
        group: {at: it.points[group] for at, it in trend.stages.items() if group in it.points}
        for group in groups
    }
    every = [point for own in points.values() for point in own.values()]
    if not (values := [point.value for point in every if point.value is not None]):
        return None
    scale, suffix = (100, "%") if latest.percent else (1, "")
    limits = (float(limit.value) for point in every for limit in point.limits)
    numbers = [number * scale for number in (*values, *limits)]
    # A little room below, so that the lowest limit does not hide on the frame.
    tight = axis_around(numbers)
    axis = tight._replace(low=tight.low - (tight.high - tight.low) / 15)

    def x(at: float) -> float:
        return round(WIDTH * (at + 0.5) / len(runs), 1)

    def y(number: float) -> float:
        return round(HEIGHT * (1 - axis.share(number * scale)), 1)

    def line(group: Group, own: dict[int, Point]) -> Line:
        name = wording.named_values(group)
        drawn = {at: it.value for at, it in own.items() if it.value is not None}
        # The line breaks where the requirement had no value.
        steps = (f"{'L' if at - 1 in drawn else 'M'}{x(at)} {y(it)}" for at, it in drawn.items())
        levels = (
            f"M{x(part[0] - 0.5)} {y(float(limit.value))}H{x(part[-1] + 0.5)}"
            for part in _level_stretches(own)
            for limit in own[part[0]].limits
            if math.isfinite(limit.value)
        )
        dots = [
            Dot(x(at), y(value), own[at].status, label(at, name, own[at]))
            for at, value in drawn.items()
            if len(runs) <= _MOST_DOTS
            or own[at].status != "pass"
            or not (at - 1 in drawn and at + 1 in drawn)
        ]
        return Line(name, "".join(steps), "".join(levels), dots)

    def label(at: int, name: str, point: Point) -> Text:
        value, status = trends.value_text(point, latest), wording.status_name(point.status)
        return wording.joined([trends.when(runs[at]), name, value, status], " · ")

    limits_by_run = {(at, it.limits) for own in points.values() for at, it in own.items()}
    every_nth = math.ceil(len(runs) / _MOST_DATES)
    return Chart(
        [(x(at), f"{runs[at].time:%Y-%m-%d}") for at in range(len(runs) - 1, -1, -every_nth)],
        [(y(number / scale), text + suffix) for number, text in tight.ticks(4)],
        [line(group, own) for group, own in points.items()],
        more,
        len(limits_by_run) == len({at for at, _ in limits_by_run}),
        {
            role: [x(at - 0.5) for at, run in enumerate(runs) if run.changed[role]]
            for role in runs[0].changed
        },
    )


def _level_stretches(points: dict[int, Point]) -> Iterable[Sequence[int]]:
    """The runs that follow each other under the same limits."""
    stretches = groupby(enumerate(points), lambda it: (it[1] - it[0], points[it[1]].limits))
    return ([at for _, at in stretch] for _, stretch in stretches)
