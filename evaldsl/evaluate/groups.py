"""The groups of a `for each`."""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import Any, NamedTuple

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.labels import LOOSELY, natural_order
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.classes import matching_for
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import MOST_KEYS, Query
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


def groups_query(each: Each, bindings: Bindings) -> Query:
    keys = bindings.keys_of((*each.around.groups, *each.groupings))
    if any(key.has(ir.Pending) for key in keys):
        cause = msg("these groups change with the threshold")
        fix = msg("group by a column, which no threshold changes")
        raise SpecError(error("type", cause, fix, each.groupings[0].span))
    return bindings.binder.table.query(bindings.rows_of(each.around), keys, most=MOST_KEYS)


def classes_of(grouping: Grouping, bindings: Bindings) -> Sequence[str]:
    classes = bindings.binder.table.classes
    if grouping.listed is None:
        return classes.labels
    named = {classes.named(each.text, each.span) for each in grouping.listed}
    return [label for label in classes.labels if (label in named) != grouping.negated]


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


def too_many_groups(each: Each) -> SpecError:
    cause = msg(
        "this makes more than {most:,} groups, the most that one `for each` may have",
        most=MOST_KEYS,
    )
    fix = msg("group by a coarser column, or by bins(…)")
    return SpecError(error("limit", cause, fix, each.groupings[0].span.to(each.groupings[-1].span)))


def _chosen(
    occurring: list[Key],
    columns: list[Grouping],
    keys: Sequence[ir.LabelExpr],
    bindings: Bindings,
    tallies: Tallies,
    class_listed: bool,
) -> Iterator[tuple[Key, bool]]:
    """Each group, and whether `in` names it."""
    table = bindings.binder.table
    named: dict[int, list[str]] = {}
    for at, (grouping, key) in enumerate(zip(columns, keys, strict=True)):
        if grouping.listed is None:
            continue
        matching = table.role_matching if key in table.class_labels else LOOSELY
        present = {values[at] for values in occurring}
        wanted = {matching.key(each.text): each.text for each in grouping.listed}
        found = {value for value in present if value is not None and matching.key(value) in wanted}
        matched = set(map(matching.key, found))
        absent = [text for folded, text in wanted.items() if folded not in matched]
        occurring = [values for values in occurring if (values[at] in found) != grouping.negated]
        if not grouping.negated:
            named[at] = [*found, *absent]
        elif absent and isinstance(key, ir.AsLabel):
            tallies.notes[bindings.binder.unknown_value(key, absent, grouping.span)] = None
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


def membership(keys: Sequence[ir.LabelExpr], values: Key, bindings: Bindings) -> ir.Condition:
    """The rows of one group, as a condition."""
    table = bindings.binder.table

    def test(key: ir.LabelExpr, value: str | None) -> ir.Condition:
        if value is None:
            return ir.IsMissing(key)
        matching = table.role_matching if key in table.class_labels else LOOSELY
        if key not in table.class_labels and isinstance(key, ir.AsLabel):
            # `true` and `1` are one group only in a column of yes and no.
            matching = matching_for(table.rows_by_value(table.values_query(key)))
        return ir.Matches(key, frozenset({matching.key(value)}), matching)

    return ir.all_of(map(test, keys, values))
