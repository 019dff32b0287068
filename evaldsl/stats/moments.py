"""The first three moments of some numbers, in a form that merges."""

from typing import NamedTuple


class Moments(NamedTuple):
    """The mean of some numbers, and their sums of squared and cubed deviations from it."""

    rows: int
    mean: float
    squares: float = 0.0
    cubes: float = 0.0

    @classmethod
    def of_powers(cls, rows: int, first: float, second: float, third: float) -> "Moments":
        """From the sums of the numbers, of their squares and of their cubes."""
        mean = first / rows
        squares = max(second - mean * first, 0.0)
        return cls(rows, mean, squares, third - 3 * mean * squares - mean * mean * first)

    def mirrored(self) -> "Moments":
        """Of one minus each number."""
        return Moments(self.rows, 1 - self.mean, self.squares, -self.cubes)

    def merged(self, other: "Moments") -> "Moments":
        a, b, rows = self.rows, other.rows, self.rows + other.rows
        step = other.mean - self.mean
        return Moments(
            rows,
            (a * self.mean + b * other.mean) / rows,
            self.squares + other.squares + step**2 * a * b / rows,
            self.cubes
            + other.cubes
            + step**3 * a * b * (a - b) / rows**2
            + 3 * step * (a * other.squares - b * self.squares) / rows,
        )
