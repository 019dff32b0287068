"""Plots in the terminal, drawn in braille: eight dots to a character."""

from collections.abc import Sequence
from itertools import pairwise

from evaldsl.base.report import Plot
from evaldsl.render.axes import Axis, Point, axes_of
from evaldsl.render.terminal import Ink, clipped, paint, width_of

_HEIGHT = 11  # so that halves and fifths of an axis fall on a line
_WIDEST = 51
_BLANK_BRAILLE = 0x2800
_DOT_BITS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))
_INKS: tuple[Ink, ...] = ("cyan", "magenta", "yellow", "green", "blue", "red")
# Series after the first are drawn with signs, so that they differ without colour too.
_SIGNS = "ox+*#@"


class _Canvas:
    def __init__(self, columns: int, across: Axis, up: Axis) -> None:
        self.columns, self.across, self.up = columns, across, up
        self.cells: dict[tuple[int, int], tuple[str, Ink]] = {}

    def dot_at(self, point: Point) -> tuple[int, int]:
        x = round(self.across.share(point[0]) * (self.columns - 1) * 2)
        return x, round((1 - self.up.share(point[1])) * (_HEIGHT - 1) * 4) + 1

    def path(self, points: Sequence[Point], joined: bool) -> list[tuple[int, int]]:
        dots = [self.dot_at(point) for point in points]
        if not joined or not dots:
            return dots
        path = dots[:1]
        for (x, y), (next_x, next_y) in pairwise(dots):
            steps = max(abs(next_x - x), abs(next_y - y))
            path += [
                (x + round((next_x - x) * at / steps), y + round((next_y - y) * at / steps))
                for at in range(1, steps + 1)
            ]
        return path

    def draw(self, dots: Sequence[tuple[int, int]], ink: Ink, sign: str = "") -> None:
        bits: dict[tuple[int, int], int] = {}
        for x, y in dots:
            cell = (y // 4, x // 2)
            bits[cell] = bits.get(cell, 0) | _DOT_BITS[y % 4][x % 2]
        self.cells |= {cell: (sign or chr(_BLANK_BRAILLE + on), ink) for cell, on in bits.items()}

    def line(self, row: int) -> str:
        cells = (self.cells.get((row, at), (" ", "plain")) for at in range(self.columns))
        return "".join(paint(*cell) for cell in cells)


def plot_lines(plot: Plot, width: int) -> list[str]:
    if not any(plot.series.values()):
        return []
    across, up = axes_of(plot)
    labels = {round((1 - up.share(at)) * (_HEIGHT - 1)): text for at, text in up.ticks(5)}
    margin = max(map(len, labels.values()), default=0)
    canvas = _Canvas(max(11, min(_WIDEST, width - margin - 6)), across, up)
    if plot.guide:
        canvas.draw(canvas.path(plot.guide, joined=True)[::4], "dim")
    legend = []
    for at, (name, points) in enumerate(plot.series.items()):
        ink, sign = _INKS[at % len(_INKS)], _SIGNS[(at - 1) % len(_SIGNS)] if at else ""
        canvas.draw(
            canvas.path(points, plot.joined)[:: 5 if sign and plot.joined else 1], ink, sign
        )
        legend.append(f"{paint(sign or '⠒', ink)} {clipped(name, width - margin - 4)}")
    lines = [clipped(plot.y_label, width)]
    for row in range(_HEIGHT):
        axis = f"{labels.get(row, ''):>{margin}} {'┤' if row in labels else '│'}"
        lines.append(paint(axis, "dim") + canvas.line(row))
    title = clipped(plot.x_label, canvas.columns)
    rule, numbers = _x_axis(canvas, margin)
    lines += [paint(rule, "dim"), paint(numbers, "dim")]
    below = [" " * ((canvas.columns - width_of(title)) // 2) + title]
    return lines + [" " * (margin + 2) + line for line in below + legend * (len(legend) > 1)]


def _x_axis(canvas: _Canvas, margin: int) -> tuple[str, str]:
    rule, numbers = ["─"] * canvas.columns, ""
    for value, label in canvas.across.ticks(5):
        column = canvas.dot_at((value, 0))[0] // 2
        start = margin + 2 + column - len(label) // 2
        if start > len(numbers) and start + len(label) <= margin + canvas.columns + 6:
            rule[column] = "┬"
            numbers = numbers.ljust(start) + label
    return f"{'':{margin}} └{''.join(rule)}", numbers
