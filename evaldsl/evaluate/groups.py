"""The groups of a `for each`."""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import Any, NamedTuple

from evaldsl.base.labels import natural_order
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.condition_checks import unknown_value
from evaldsl.binding.groupings import classes_of, groups_query, too_many_groups
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import MOST_KEYS
from evaldsl.ir.terms import Each, Grouping
from evaldsl.messages import Message, joined, msg, verbatim
from evaldsl.metrics.inputs import Key

# The other columns of a group that `in` names but no row has.
ANY_VALUE = "(any)"


class Group(NamedTuple):
    values: Key = ()  # one for each enclosing column of groups, the outermost first
    positive: str | None = None
    names: tuple[tuple[str, str | None], ...] = ()  # of the innermost `for each`
    listed: bool = False  # named by `in`, so never skipped

    @property
    def label(self) -> Message:
        """`camera = a, class = 丙`."""
        return joined(
            msg("{column} = (missing)", column=name)
            if value is None
            else verbatim(f"{name} = {value}")
            for name, value in self.names
        )


EVERYTHING = Group()


def groups_of(each: Each, around: Group, bindings: Bindings, tallies: Tallies) -> list[Group]:
    """Listed once for all the models whose rows fall into them alike."""
    key = (each, around, groups_query(each, bindings))
    if key not in tallies.memory:
        tallies.memory[key] = _listed(each, around, bindings, tallies)
    groups: list[Group] = tallies.memory[key]
    return groups


def _listed(each: Each, around: Group, bindings: Bindings, tallies: Tallies) -> list[Group]:
    columns = [grouping for grouping in each.groupings if grouping.key]
    of_class = next((grouping for grouping in each.groupings if not grouping.key), None)
    outer = around.values[len(around.values) - len(each.around.groups) :]
    occurring = list(tallies.cells(groups_query(each, bindings), outer)) if columns else [()]
    keys = bindings.keys_of(tuple(columns))
    class_listed = of_class is None or (of_class.listed is not None and not of_class.negated)
    chosen = dict(_chosen(occurring, columns, keys, bindings, tallies, class_listed))
    orders = [_order(key) for key in keys]
    in_order = list(chosen)
    for at, order in reversed(list(enumerate(orders))):
        in_order.sort(key=lambda values: order(values[at]))
    classes = classes_of(of_class, bindings) if of_class else [around.positive]
    if len(in_order) * len(classes) > MOST_KEYS:
        raise too_many_groups(each)
    pairs = product(in_order, classes)
    if each.groupings[0] is of_class:
        pairs = ((values, label) for label, values in product(classes, in_order))  # type: ignore[assignment]
    names = [grouping.name for grouping in each.groupings]
    at = each.groupings.index(of_class) if of_class else None
    groups = []
    for values, label in pairs:
        shown = values if at is None else (*values[:at], label, *values[at:])
        named = tuple(zip(names, shown))  # noqa: B905 - as long by construction, and a hot loop
        groups.append(Group(around.values + values, label, named, chosen[values]))
    return groups


def _chosen(
    occurring: list[Key],
    columns: list[Grouping],
    keys: Sequence[ir.LabelExpr],
    bindings: Bindings,
    tallies: Tallies,
    class_listed: bool,
) -> Iterator[tuple[Key, bool]]:
    """Each group, and whether `in` names it."""
    schema = bindings.schema
    named: dict[int, list[str]] = {}
    for at, (grouping, key) in enumerate(zip(columns, keys, strict=True)):
        if grouping.listed is None:
            continue
        matching = schema.matching_of(key)
        present = {values[at] for values in occurring}
        wanted = {matching.key(each.text): each.text for each in grouping.listed}
        found = {value for value in present if value is not None and matching.key(value) in wanted}
        matched = set(map(matching.key, found))
        absent = [text for folded, text in wanted.items() if folded not in matched]
        occurring = [values for values in occurring if (values[at] in found) != grouping.negated]
        if not grouping.negated:
            named[at] = [*found, *absent]
        elif absent and isinstance(key, ir.AsLabel):
            tallies.notes[unknown_value(schema, key, absent, grouping.span)] = None
    for values in occurring:
        yield values, class_listed and len(named) == len(columns)
    if not named:
        return
    seen = {tuple(values[at] for at in named) for values in occurring}
    for combination in islice(product(*named.values()), MOST_KEYS + 1):
        if combination not in seen:
            given = dict(zip(named, combination, strict=True))
            yield tuple(given.get(at, ANY_VALUE) for at in range(len(columns))), True


def _order(key: ir.LabelExpr) -> Any:
    if not isinstance(key, ir.Bin):
        return natural_order
    places = {name: place for place, name in enumerate(key.names)}
    return lambda value: (places.get(value, len(places)), natural_order(value))
