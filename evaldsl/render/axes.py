"""The axes of a plot, for the terminal and for SVG alike."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from evaldsl.base.report import Plot

Point = tuple[float, float]
_LARGEST = 1e300  # leaves room to subtract one end from the other


class Axis(NamedTuple):
    low: float
    high: float

    def share(self, value: float) -> float:
        """How far along the axis `value` lies, from 0 to 1."""
        return (min(max(value, self.low), self.high) - self.low) / (self.high - self.low)

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """Round values on the axis, each with its label."""
        step = _round_step((self.high - self.low) / most)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [(at * step, _label(at * step, step)) for at in range(first, last + 1)]


def axis_around(values: Iterable[float]) -> Axis:
    """An axis with round ends that holds all the finite `values`."""
    finite = [min(max(v, -_LARGEST), _LARGEST) for v in values if math.isfinite(v)]
    low, high = min(finite, default=0.0), max(finite, default=1.0)
    size = max(abs(low), abs(high))
    if high - low <= max(size * 1e-12, 1 / _LARGEST):
        room = size / 10 if size > 1 / _LARGEST else 1
        low, high = low - room, high + room
    step = _round_step((high - low) / 10)
    return Axis(math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step)


def axes_of(plot: Plot) -> tuple[Axis, Axis]:
    points = [point for series in plot.series.values() for point in series]
    points += plot.guide or ()
    return (
        axis_around(plot.x_range or (x for x, _ in points)),
        axis_around(plot.y_range or (y for _, y in points)),
    )


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * times for times in (1, 2, 5, 10) if power * times >= least * (1 - 1e-9))


def _label(value: float, step: float) -> str:
    if not value:
        return "0"
    if not 1e-6 <= step <= 1e9:
        return f"{value:.12g}"
    return f"{value:,.{max(0, -math.floor(math.log10(step) + 1e-9))}f}"
