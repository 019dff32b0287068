"""The rows that one use of a metric is about in one group, as its formula sees them."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from evaldsl.base.diagnostics import CAUTIONS, caution, note
from evaldsl.binding.bound_metrics import BoundMetric
from evaldsl.binding.groupings import membership
from evaldsl.binding.metric_rows import MetricRows
from evaldsl.evaluate.groups import Group
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Pick, Query
from evaldsl.messages import Message, msg
from evaldsl.metrics.inputs import Cells

_MOST_SEARCHES = 5  # each takes a scan, and every one of a thousand groups may ask


class Scope(MetricRows):
    def __init__(
        self, binding: BoundMetric, group: Group, tallies: Tallies, weighted: bool = True
    ) -> None:
        super().__init__(binding, group.positive, weighted)
        self.group, self.tallies = group, tallies
        self._group = group.innermost(len(binding.keys))

    def _cells(self, query: Query) -> Cells:
        return self.tallies.cells(query, self._group)

    def _kept(self, query: Query) -> tuple[NDArray[Any], ...]:
        return self.tallies.kept(query, self._group)

    def _collected(self, query: Query) -> tuple[Any, ...]:
        from evaldsl.evaluate.collected import Collected

        memory, key = self.tallies.memory, (Collected, query, len(self._group))
        if key not in memory:
            memory[key] = Collected(self.tallies, query, len(self._group))
        columns: tuple[Any, ...] = memory[key].of(self._group)
        return columns

    @property
    def condition(self) -> ir.Condition:
        """These rows, for a query that takes no groups."""
        binding = self.binding
        group = membership(binding.schema, binding.keys, self._group)
        return ir.all_of([binding.schema.included, binding.slice, group])

    def first(self, condition: ir.Condition) -> Message:
        counter, memory = self.binding.schema.counter, self.tallies.memory
        memory[Pick] = memory.get(Pick, 0) + 1
        if memory[Pick] > _MOST_SEARCHES:
            return msg("a row")
        places = counter.earliest(ir.all_of([self.condition, condition]))
        column = next((each.index for each in reversed(list(condition.find(ir.Column)))), None)
        place = counter.locate(places, column)[0]
        return msg("line {line} of {file}", line=place.line, file=place.file)

    def remember(self, key: object, make: Callable[[], Any]) -> Any:
        full = (self.where, key)
        if full not in self.tallies.memory:
            self.tallies.memory[full] = make()
        return self.tallies.memory[full]

    def note(self, code: str, cause: Message, fix: Message | None = None) -> None:
        """Only the first at each place in the spec, whichever group or model it is about."""
        if (said := (code, self.binding.use.span)) not in self.tallies.memory:
            self.tallies.memory[said] = True
            make = caution if code in CAUTIONS else note
            self.tallies.notes[make(code, cause, fix, self.binding.use.span)] = None
