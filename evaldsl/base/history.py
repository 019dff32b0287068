"""Stored records side by side, as plain data."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from evaldsl.base.diagnostics import Diagnostic
from evaldsl.base.report import Level, Limit, Status, Verdict
from evaldsl.messages import Text

Group = tuple[tuple[str, str | None], ...]  # empty for the whole data


class Run(NamedTuple):
    """What one record says of one spec."""

    record: str
    time: datetime
    version: str
    verdict: Verdict
    # What differs from the run before, under each of `spec`, `data` and `artifact`.
    changed: Mapping[str, Sequence[Text]]


class Point(NamedTuple):
    """One result in one run."""

    status: Status
    value: float | None
    limits: tuple[Limit, ...]
    waiver: Mapping[str, str] | None  # its `until` and `reason`


class Stage(NamedTuple):
    """One requirement in one run."""

    name: str
    condition: str | None  # None where the record does not tell
    level: Level
    percent: bool
    points: Mapping[Group, Point]


class Trend(NamedTuple):
    """One requirement of one model, followed through changes of its limit, level or title."""

    model: str
    stages: Mapping[int, Stage]  # by the place of the run, in order; absent where it was not judged

    @property
    def latest(self) -> Stage:
        return self.stages[max(self.stages)]


class Timeline(NamedTuple):
    spec: str | None  # None for specs that were given as text
    runs: Sequence[Run]  # oldest first
    trends: Sequence[Trend]


class History(NamedTuple):
    timelines: Sequence[Timeline]
    left_out: tuple[Diagnostic, ...]  # one for each file that is no whole record
