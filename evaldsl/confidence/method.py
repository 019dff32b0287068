"""What every way of bounding a quantity does: on independent rows, and on subjects."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.binding.bound_metrics import Bindings, BoundMetric
from evaldsl.binding.planner import Planner
from evaldsl.checker.boundable import bounded_measures
from evaldsl.confidence.bounded import Bounded
from evaldsl.confidence.entries import Entries, Subject, adding_up, by_subject, entries_of
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import Group
from evaldsl.ir import rows as ir
from evaldsl.ir.linear import Linear
from evaldsl.ir.queries import Query
from evaldsl.messages import Message, msg
from evaldsl.metrics.inputs import Key
from evaldsl.stats.bounds import Bounds


class Sample(NamedTuple):
    """The subjects that have rows in a quantity."""

    subjects: int
    most_rows: int
    bounds: Callable[[int], Bounds]  # given the most rows that any subject can have

    @classmethod
    def of(cls, rows: Any, bounds: Callable[[int], Bounds]) -> "Sample":
        return cls(int(np.count_nonzero(rows)), int(rows.max(initial=0)), bounds)


class Method(ABC):
    """Serves all groups of one class. `depth` is the number of columns that make the groups."""

    takes_weights = False
    takes_subjects = True  # False where the sample is not made of rows in the first place

    def __init__(self, bindings: Bindings, quantity: Linear, label: str | None, depth: int) -> None:
        self.schema, self.quantity, self.label = bindings.schema, quantity, label
        self.measures = [each for part in quantity.parts for each in bounded_measures(part)]
        self.uses = [bindings[measure] for measure in self.measures]
        self.weight = next(filter(None, (use.weight for use in self.uses)), None)
        self._depth = depth

    @abstractmethod
    def plan(self, planner: Planner) -> None:
        """What `of_rows` needs beyond the quantity's value."""

    @abstractmethod
    def of_rows(self, evaluator: Evaluator, group: Group) -> Bounded:
        """Of the parts, without the constant, where the rows are independent."""

    @cached_property
    def rows(self) -> Query:
        """Those that any of the metrics reads, by the groups that they all share."""
        keys = {use.keys[: self._depth] for use in self.uses}
        shared = keys.pop() if len(keys) == 1 else ()
        return self.schema.query(ir.any_of(use.slice for use in self.uses), shared)

    @cached_property
    def query(self) -> Query:
        """What `sample` needs of each subject."""
        return adding_up(self.rows)

    def sample(self, evaluator: Evaluator, group: Group, subject: Subject) -> Sample:
        entries = self.entries(evaluator, subject, [inside(self.rows, group)])
        return Sample.of(entries.by_subject(entries.rows), self._no_subjects)

    def entries(self, evaluator: Evaluator, subject: Subject, cells: Sequence[Key]) -> Entries:
        return entries_of(evaluator.tallies, by_subject(self.query, subject), cells)

    def refusal(self, cause: Message, fix: Message) -> SpecError:
        return SpecError(error("no-confidence", cause, fix, self.measures[0].span))

    def _no_subjects(self, largest: int) -> Bounds:
        cause = msg(
            "`{label}` cannot be bounded where a subject has several rows, "
            "since those are not independent",
            label=self.measures[0].label,
        )
        fix = msg("bound a share of the rows, as in `share(latency <= 200) >= 95%`")
        raise self.refusal(cause, fix)

    def insist_on_same_rows(self) -> None:
        first, *others = self.uses
        for other in others:
            if first.keys != other.keys or first.weight != other.weight or _differ(first, other):
                cause = msg(
                    "this slice holds different rows for the two models, "
                    "so their {metric}s are not paired",
                    metric=first.use.name,
                )
                raise self.refusal(cause, msg("slice by a column that they share"))


def inside(query: Query, group: Group) -> Key:
    """The group's values for a query that has no keys but those of groups."""
    return group.innermost(len(query.keys))


def _differ(this: BoundMetric, other: BoundMetric) -> bool:
    if this.slice == other.slice:
        return False
    apart = [
        ir.all_of([a.slice, ir.Not(ir.IsTrue(b.slice))]) for a, b in ((this, other), (other, this))
    ]
    return this.schema.counter.count(this.schema.query(ir.any_of(apart))) > 0
