"""How many more rows would settle an open claim about a proportion."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from evaldsl.base.formatting import format_number
from evaldsl.messages import SEMICOLON, Message, Text, joined, msg, plural
from evaldsl.metrics import Metric, cells
from evaldsl.metrics.readings import Reading
from evaldsl.stats.anytime import AnytimeBounds, anytime_sample_rows
from evaldsl.stats.more_rows import best_case_rows, fresh_sample_rows
from evaldsl.stats.proportion import ProportionBounds


class _Sample(NamedTuple):
    """The sentences about one kind of row."""

    all_right: Callable[[int], Message]
    all_in_favour: Callable[[int], Message]
    fresh: Callable[[int, Text], Message]


_ROWS = _Sample(
    lambda n: plural(
        n,
        "at best {count:,} more row, all correct, would show it",
        "at best {count:,} more rows, all correct, would show it",
    ),
    lambda n: plural(
        n,
        "at best {count:,} more row, all in its favour, would show it",
        "at best {count:,} more rows, all in its favour, would show it",
    ),
    lambda n, rate: msg(
        "if {rate} is the true rate, plan a fresh sample of {n:,} rows", rate=rate, n=n
    ),
)
_POSITIVES = _Sample(
    lambda n: plural(
        n,
        "at best {count:,} more positive, all caught, would show it",
        "at best {count:,} more positives, all caught, would show it",
    ),
    lambda n: plural(
        n,
        "at best {count:,} more positive, all in its favour, would show it",
        "at best {count:,} more positives, all in its favour, would show it",
    ),
    lambda n, rate: msg(
        "if {rate} is the true rate, plan a fresh sample of {n:,} positives", rate=rate, n=n
    ),
)
_NEGATIVES = _Sample(
    lambda n: plural(
        n,
        "at best {count:,} more negative, all cleared, would show it",
        "at best {count:,} more negatives, all cleared, would show it",
    ),
    lambda n: plural(
        n,
        "at best {count:,} more negative, all in its favour, would show it",
        "at best {count:,} more negatives, all in its favour, would show it",
    ),
    lambda n, rate: msg(
        "if {rate} is the true rate, plan a fresh sample of {n:,} negatives", rate=rate, n=n
    ),
)
_ALERTS = _Sample(
    lambda n: plural(
        n,
        "at best {count:,} more alert, all correct, would show it",
        "at best {count:,} more alerts, all correct, would show it",
    ),
    lambda n: plural(
        n,
        "at best {count:,} more alert, all in its favour, would show it",
        "at best {count:,} more alerts, all in its favour, would show it",
    ),
    lambda n, rate: msg(
        "if {rate} is the true rate, plan a fresh sample of {n:,} alerts", rate=rate, n=n
    ),
)
_CLEARED = _Sample(
    lambda n: plural(
        n,
        "at best {count:,} more cleared row, all correct, would show it",
        "at best {count:,} more cleared rows, all correct, would show it",
    ),
    lambda n: plural(
        n,
        "at best {count:,} more cleared row, all in its favour, would show it",
        "at best {count:,} more cleared rows, all in its favour, would show it",
    ),
    lambda n, rate: msg(
        "if {rate} is the true rate, plan a fresh sample of {n:,} cleared rows", rate=rate, n=n
    ),
)
_OF_DENOMINATOR: dict[cells.CellSet | None, _Sample] = {
    cells.POSITIVES: _POSITIVES,
    cells.NEGATIVES: _NEGATIVES,
    cells.FLAGGED: _ALERTS,
    cells.CLEARED: _CLEARED,
}


def more_rows(
    metric: Metric, reading: Reading, is_floor: bool, limit: Fraction, alpha: float, anytime: bool
) -> Message:
    good, rows = reading.top, reading.bottom
    if not is_floor:
        limit, good = 1 - limit, rows - good
    more = best_case_rows(
        good, rows, float(limit), alpha, AnytimeBounds if anytime else ProportionBounds
    )
    if more is None:
        return msg("no number of rows can show a limit of 0% or 100%")
    sample, say = _ROWS, _ROWS.all_in_favour
    if (sums := metric.cells) and sums.bottom:
        sample = _OF_DENOMINATOR.get(sums.bottom, _ROWS)
        wanted = sums.top if is_floor else sums.bottom - sums.top
        say = sample.all_right if wanted == sums.bottom - cells.MISTAKES else sample.all_in_favour
    if fresh := (anytime_sample_rows if anytime else fresh_sample_rows)(
        good / rows, float(limit), alpha
    ):
        rate = format_number(reading.value, "share")
        return joined([say(more), sample.fresh(fresh, rate)], SEMICOLON)
    return say(more)
