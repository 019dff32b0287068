"""The two steps of every view: it is bound before the scan, and drawn from the tallies after it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeVar

from numpy.typing import NDArray

from evaldsl.base.formatting import Style
from evaldsl.base.report import Cell, Plot, Table
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value
from evaldsl.binding.bound_metrics import Bindings, BoundMetric
from evaldsl.binding.models import Model
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import Group
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import COUNT, Keep, Query, Reducer, Sum
from evaldsl.ir.spec import Rule
from evaldsl.ir.terms import Measure, Use
from evaldsl.messages import Message, Text
from evaldsl.metrics.declaration import Metric
from evaldsl.metrics.inputs import Cells, Key

Made = TypeVar("Made")
Heading = tuple[Text, Style]


class ViewRows(NamedTuple):
    """The rows that a view is about. Each query that it builds answers for all groups at once."""

    bindings: Bindings
    use: Use
    group_class: str | None  # the class of an enclosing `for each class`

    @property
    def binding(self) -> BoundMetric:
        return self.bindings[self.use]

    @property
    def model(self) -> Model:
        return self.binding.model

    @property
    def positive(self) -> str:
        of_group = self.group_class if self.use.context.classes else None
        return self.binding.positive or of_group or self.binding.schema.classes.positive

    def option(self, name: str) -> Any:
        return self.binding.options.get(name)

    def prepared(self, make: Callable[..., Made], *arguments: Any) -> Made:
        return make(self.model, *arguments)

    def key_of(self, group: Group) -> Key:
        return group.innermost(len(self.binding.keys))

    def query(
        self, *keys: ir.RowExpr, reducer: Reducer = COUNT, only: ir.Condition = ir.ALWAYS
    ) -> Query:
        return self.binding.query(*keys, reducer=reducer, only=only)

    def counts(self, *keys: ir.RowExpr) -> Query:
        weight = self.binding.weight
        return self.query(*keys, reducer=COUNT if weight is None else Sum(weight))

    def sums(self, number: ir.NumberExpr, *keys: ir.RowExpr) -> Query:
        return self.query(*keys, reducer=Sum(number, self.binding.weight))

    def kept(self, *numbers: ir.NumberExpr) -> Query:
        """Where lines stand for several rows, their counts come as one more column."""
        return self.query(reducer=Keep((*numbers, *filter(None, [self.binding.schema.times]))))

    def metric(self, name: str) -> Metric:
        return self.bindings.spec.registry.metrics[name]

    def measure(self, name: str, *arguments: str) -> Measure:
        """That metric of the same rows and class, with these of the view's own arguments."""
        use = self.use
        given = tuple(each for each in use.arguments if each[0] in arguments)
        return Measure(use.span, self.metric(name), given, use.positive, use.context, name)


class Drawing(NamedTuple):
    """One drawing of a view: its title, its group, and where the counts come from."""

    name: Text
    rows: ViewRows
    evaluator: Evaluator
    group: Group
    rules: Sequence[Rule] = ()

    def cells(self, query: Query) -> Cells:
        return self.evaluator.tallies.cells(query, self.rows.key_of(self.group))

    def total(self, query: Query) -> Value:
        return self.cells(query).get((), 0)

    def kept(self, query: Query) -> tuple[NDArray[Any], ...]:
        return self.evaluator.tallies.kept(query, self.rows.key_of(self.group))

    def value(self, measure: Measure) -> Value:
        return self.evaluator.reading(measure, self.group).value


@dataclass(frozen=True, kw_only=True)
class BoundView:
    """What a view needs counted. Subclasses add what they draw it with."""

    queries: tuple[Query, ...] = ()
    reads: tuple[ir.RowExpr, ...] = ()  # the truth and outputs that it reads in a later scan
    may_read: tuple[ir.RowExpr, ...] = ()  # likewise, where a blank does no harm
    needs_class: bool = True  # False: it takes a class, and shows all of them without one
    measures: tuple[Measure, ...] = ()
    # Each series stops at the first measure for which the file lacks something. A wrong setting is
    # still a mistake.
    optional_measures: tuple[tuple[Measure, ...], ...] = ()

    def draw(self, at: Drawing) -> list[Table]:
        raise NotImplementedError

    @classmethod
    def draw_all(cls, groups: Sequence[tuple[Self, Drawing]]) -> list[list[Table]]:
        """A view that has to read the file again overrides this, to read once for all groups."""
        return [view.draw(at) for view, at in groups]


def table_of(
    name: Text,
    headings: Sequence[Heading],
    rows: Iterable[Sequence[Value]],
    *remarks: Message,
    more: int = 0,
    plot: Plot | None = None,
) -> Table:
    return Table(
        name,
        tuple(heading for heading, _ in headings),
        tuple(tuple(map(cell, row)) for row in rows),
        tuple(style for _, style in headings),
        remarks=remarks,
        more=more,
        plot=plot,
    )


def cell(value: Value) -> Cell:
    return None if isinstance(value, Undefined) else value
