"""What `evaldsl plan` found, as plain data."""

from fractions import Fraction
from typing import Literal, NamedTuple

from evaldsl.base.diagnostics import Diagnostic
from evaldsl.base.report import Level
from evaldsl.messages import Message

Unit = Literal["rows", "positives", "negatives", "alerts", "cleared"]


class SampleSize(NamedTuple):
    """Of one requirement. Sizes count the rows in its proportion's denominator."""

    name: str
    level: Level
    line: int
    metric: str | None = None
    unit: Unit | None = None
    per_group: bool = False
    expected: Fraction | None = None
    size: int | None = None
    errors_allowed: int | None = None  # rows that count against the limit, at that size
    power: float | None = None  # the chance of a pass at that size
    fewest: int | None = None  # the size at which a flawless result passes
    reason: Message | None = None  # why there is no size


class SampleSizes(NamedTuple):
    requirements: tuple[SampleSize, ...]
    power: float  # that every size has to reach
    attempts: int
    anytime: bool
    diagnostics: tuple[Diagnostic, ...]
