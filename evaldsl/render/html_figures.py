"""The geometry of the HTML report's figures. The templates turn it into SVG."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from evaldsl.base.formatting import Number, Style, to_float
from evaldsl.base.report import Limit, Plot, Result
from evaldsl.messages import Text
from evaldsl.render.axes import Axis, Point, axes_of, axis_around
from evaldsl.render.explaining import limit_text, number_text
from evaldsl.render.tables import Matrix

Tick = tuple[float, str]  # a position and its label

PLOT_WIDTH = 300
PLOT_HEIGHT = 220
_LABEL_ROOM = 22  # in hundredths of a gauge


class Gauge(NamedTuple):
    """A value against its limits. Positions run from 0 to 100."""

    value: Tick
    limits: list[Tick]
    allowed: tuple[float, float]
    bounds: tuple[float, float] | None
    scale: list[Tick]  # the limits and the ends, as far as there is room to label them
    of: str | None  # set where a difference is drawn


class Drawing(NamedTuple):
    """A plot in pixels, with y downwards."""

    x_ticks: list[Tick]
    y_ticks: list[Tick]
    series: dict[Text, list[Point]]
    guide: list[Point]


class Heat(NamedTuple):
    text: str
    kind: str  # right, wrong, mixed or empty
    strength: float  # its share of the true class


def gauges(results: Sequence[Result]) -> list[Gauge | None]:
    """On one scale, so that groups can be compared by eye."""
    drawn = [_drawn(result) for result in results]
    numbers = [
        to_float(number)
        for result, (value, limits) in zip(results, drawn, strict=True)
        if value is not None
        for number in (
            value,
            *(limit.value for limit in limits),
            *(result.confidence.bounds if result.confidence else ()),
        )
    ]
    is_share = any(result.style == "share" for result in results)
    axis = _gauge_axis([n for n in numbers if math.isfinite(n)] or [0], is_share)
    return [
        None if value is None else _gauge(result, value, limits, axis)
        for result, (value, limits) in zip(results, drawn, strict=True)
    ]


def _drawn(result: Result) -> tuple[Number | None, tuple[Limit, ...]]:
    """Where the bounds are of a difference, that difference is what must be drawn."""
    value, limits, confidence = result.value, result.limits, result.confidence
    if confidence and confidence.of:
        value, limit = confidence.estimate, confidence.limit
        limits = () if limit is None or len(limits) != 1 else (limits[0]._replace(value=limit),)
    return (value if limits else None), limits


def _gauge_axis(numbers: Sequence[float], is_share: bool) -> Axis:
    low, high = min(numbers), max(numbers)
    if is_share:
        room = max((high - low) / 4, 0.02)
        start, end = low - room, high + room
        return axis_around(
            [max(start, 0) if low >= 0 else start, min(end, 1) if high <= 1 else end]
        )
    return axis_around([min(low * 1.2, 0), max(high * 1.2, 0) if low or high else 1])


def _gauge(result: Result, value: Number, limits: Sequence[Limit], axis: Axis) -> Gauge:
    style: Style = result.style

    def at(number: Number) -> float:
        return round(100 * axis.share(to_float(number)), 2)

    def tick(number: Number, beside: Number | None = None) -> Tick:
        return at(number), number_text(number, style, beside)

    start = max((at(limit) for sign, limit in limits if sign[0] in ">="), default=0)
    end = min((at(limit) for sign, limit in limits if sign[0] in "<="), default=100)
    marks = [(at(limit), limit_text(limit, style, value)) for _, limit in limits]
    scale: list[Tick] = []
    for mark in (*marks, tick(axis.low), tick(axis.high)):
        if all(abs(mark[0] - position) >= _LABEL_ROOM for position, _ in scale):
            scale.append(mark)
    confidence = result.confidence
    return Gauge(
        tick(value, min(limits, key=lambda limit: abs(at(limit.value) - at(value))).value),
        marks,
        (start, max(start, end)),
        (at(confidence.bounds[0]), at(confidence.bounds[1])) if confidence else None,
        scale,
        confidence.of if confidence else None,
    )


def drawing(plot: Plot) -> Drawing:
    across, up = axes_of(plot)

    def placed(x: float, y: float) -> Point:
        return round(across.share(x) * PLOT_WIDTH, 1), round((1 - up.share(y)) * PLOT_HEIGHT, 1)

    return Drawing(
        [(placed(x, 0)[0], label) for x, label in across.ticks(5)],
        [(placed(0, y)[1], label) for y, label in up.ticks(5)],
        {name: [placed(*point) for point in points] for name, points in plot.series.items()},
        [placed(*point) for point in plot.guide or ()],
    )


def heat_map(matrix: Matrix) -> list[list[Heat]]:
    """Shaded within each true class, so that a rare class's mistakes show beside a common one's."""
    last = (len(matrix.true) - 1, len(matrix.predicted) - 1)

    def heat(down: int, across: int, count: Number, total: Number) -> Heat:
        kind = "right" if matrix.true[down] == matrix.predicted[across] else "wrong"
        if not count or not total:
            kind = "empty"
        elif matrix.lumped and (down, across) == last:
            kind = "mixed"
        strength = to_float(count) / to_float(total) if total else 0
        return Heat(number_text(count, "number"), kind, strength)

    return [
        [heat(down, across, count, total) for across, count in enumerate(row)]
        for down, (row, total) in enumerate(zip(matrix.counts, matrix.true_totals, strict=True))
    ]
