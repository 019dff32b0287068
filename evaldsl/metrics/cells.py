"""Which cells of the confusion matrix a metric adds up, found by running its formula."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from evaldsl.metrics.readings import Reading

# Four for one class against the rest, and two for all classes at once.
Cell = Literal["tp", "fn", "fp", "tn", "right", "wrong"]
CellSet = frozenset[Cell]

CAUGHT: CellSet = frozenset({"tp"})
MISSED: CellSet = frozenset({"fn"})
FALSE_ALARMS: CellSet = frozenset({"fp"})
RIGHTLY_CLEARED: CellSet = frozenset({"tn"})
POSITIVES, NEGATIVES = CAUGHT | MISSED, FALSE_ALARMS | RIGHTLY_CLEARED
FLAGGED, CLEARED = CAUGHT | FALSE_ALARMS, MISSED | RIGHTLY_CLEARED
ALL_FOUR = POSITIVES | NEGATIVES
RIGHT: CellSet = frozenset({"right"})
WRONG: CellSet = frozenset({"wrong"})
MISTAKES = MISSED | FALSE_ALARMS | WRONG


class CellSums(NamedTuple):
    """A count of the rows in `top`, or their share of the rows in `bottom`."""

    top: CellSet
    bottom: CellSet | None

    @property
    def has_fixed_denominator(self) -> bool:
        """Whether the predictions have no say in it."""
        return self.bottom in (POSITIVES, NEGATIVES, ALL_FOUR, RIGHT | WRONG)

    @property
    def is_monotone(self) -> bool:
        """Whether the denominator is fixed, and the numerator moves one way with the threshold."""
        if self.bottom is None or not self.has_fixed_denominator:
            return False
        return self.top in (self.bottom & FLAGGED, self.bottom & CLEARED)


def cell_sums(
    parts: Sequence[CellSet], read: Callable[[Sequence[int]], Reading]
) -> CellSums | None:
    """`read` takes the size of each part. None unless each row counts once or not at all."""
    places = range(len(parts))
    one_row = [[int(at == only) for at in places] for only in places]
    # A formula that only looks like a sum on single rows is found out by the larger tables.
    rising = [3 * 10**at + at + 2 for at in places]
    tables = [*one_row, [0] * len(parts), [1] * len(parts), rising, rising[::-1]]
    readings = [read(sizes) for sizes in tables]

    def summed(results: Sequence[object]) -> CellSet | None:
        cells = frozenset(cell for at in places if results[at] for cell in parts[at])
        sums = [sum(sizes[at] for at in places if parts[at] <= cells) for sizes in tables]
        return cells if cells and sums == results else None

    shapes = {reading.shape for reading in readings}
    if (top := summed([reading.top for reading in readings])) is None:
        return None
    if shapes == {"count"}:
        return CellSums(top, None)
    bottom = summed([reading.bottom for reading in readings])
    return CellSums(top, bottom) if shapes == {"proportion"} and bottom and top < bottom else None
