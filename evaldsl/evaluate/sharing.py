"""Groups with the same counts get the same answer, so 100,000 groups need far fewer."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

from evaldsl.base.undefined import Undefined
from evaldsl.binding.bound_metrics import BoundMetric
from evaldsl.binding.metric_rows import traced
from evaldsl.evaluate.groups import Group
from evaldsl.evaluate.tallies import NO_CELLS, Tallies
from evaldsl.ir import terms
from evaldsl.ir.queries import COUNT
from evaldsl.ir.terms import Measure, Term
from evaldsl.metrics.readings import Reading

Answer = TypeVar("Answer")

_MOST_QUERIES = 8


def shared_by(
    key_of: Callable[[Group], Hashable], work: Callable[[Group], Answer]
) -> Callable[[Group], Answer]:
    answers: dict[Hashable, Answer] = {}

    def answer(group: Group) -> Answer:
        found = answers.get(key := key_of(group))
        if found is None:
            found = answers[key] = work(group)
        return found

    return answer


def counts_key(binding: BoundMetric, tallies: Tallies) -> Callable[[Group], Hashable] | None:
    """All that a planned metric reads of a group, where that is only counts."""
    queries, depth = (
        traced(binding, None).queries if not binding.use.context.classes else (),
        len(binding.keys),
    )
    if not depth or not 0 < len(queries) <= _MOST_QUERIES:
        return None
    if binding.use.context.classes or any(query.reducer != COUNT for query in queries):
        return None
    tables = [tallies.by_group(query, depth) for query in queries]

    def key_of(group: Group) -> Hashable:
        values = group.values[-depth:]
        return tuple([tuple(table.get(values, NO_CELLS).items()) for table in tables])

    return key_of


def readings_key(
    roots: Iterable[Term], reading: Callable[[Measure, Group], Reading]
) -> Callable[[Group], Hashable] | None:
    """All that the terms' values and workings take from a group. None if they fold inside it."""
    leaves = dict.fromkeys(leaf for root in roots for leaf in _varying(root))
    measures = [leaf for leaf in leaves if isinstance(leaf, Measure)]
    if len(measures) < len(leaves):
        return None
    return lambda group: tuple([_essence(reading(measure, group)) for measure in measures])


def _varying(term: Term) -> Iterator[Term]:
    if isinstance(term, terms.Measure | terms.Fold):
        context = term.context if isinstance(term, terms.Measure) else term.each.around
        if context.groups or context.classes:
            yield term
    for operand in getattr(term, "operands", ()):
        yield from _varying(operand)


def _essence(reading: Reading) -> Hashable:
    if reading.shape == "plain" or reading.bottom == 0 or type(reading.value) is Undefined:
        return id(reading)  # the evaluator keeps every reading, so no other can take this id
    return reading.top, reading.bottom, reading.rows, reading.remark
