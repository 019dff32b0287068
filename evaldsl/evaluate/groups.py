"""The groups of a `for each`."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import count, islice, product, repeat
from operator import itemgetter
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.bin_names import as_read
from evaldsl.base.labels import naturally_sorted
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.condition_checks import unknown_value
from evaldsl.binding.groupings import classes_of, groups_query, too_many_groups
from evaldsl.evaluate.partition import Partition, Places
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import MOST_KEYS, Query
from evaldsl.ir.terms import Each, Grouping
from evaldsl.messages import Message, joined, listing, msg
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
            else joined([name, as_read(value)], " = ")
            for name, value in self.names
        )

    @property
    def identity(self) -> Hashable:
        """The same whichever `for each` lists it."""
        return self.values, self.positive, tuple(name for name, _ in self.names)

    def innermost(self, columns: int) -> Key:
        """Its values for what sees only so many of the enclosing columns, as under `overall`."""
        return self.values[len(self.values) - columns :]


EVERYTHING = Group()


class _Listing(NamedTuple):
    around: Key
    names: tuple[str, ...]
    keys: Sequence[Key]  # the values of the columns
    listed: NDArray[np.bool_]  # for each key
    classes: Sequence[str | None]
    class_at: int | None  # the place of `class` among the names


class Groups(Sequence[Group]):
    """Each is a place among the keys and one among the classes, until it is read."""

    def __init__(self, whole: _Listing, keys: Places, classes: Places) -> None:
        self._listing, self._keys, self._classes = whole, keys, classes

    def __len__(self) -> int:
        return len(self._keys)

    @overload
    def __getitem__(self, at: int) -> Group: ...
    @overload
    def __getitem__(self, at: slice) -> "Groups": ...
    def __getitem__(self, at: int | slice) -> "Group | Groups":
        if isinstance(at, slice):
            return self.taken(at)
        return self._group(self._keys[at], self._classes[at])

    def __iter__(self) -> Iterator[Group]:
        return map(self._group, self._keys.tolist(), self._classes.tolist())

    def _group(self, key: int, of_class: int) -> Group:
        around, names, keys, listed, classes, at = self._listing
        values, label = keys[key], classes[of_class]
        shown = values if at is None else (*values[:at], label, *values[at:])
        named = tuple(zip(names, shown))  # noqa: B905 - as long by construction, and a hot loop
        return Group(around + values, label, named, bool(listed[key]))

    def taken(self, which: Any) -> "Groups":
        return Groups(self._listing, self._keys[which], self._classes[which])

    @property
    def listed(self) -> NDArray[np.bool_]:
        return self._listing.listed[self._keys]

    def keys(self, depth: int | None = None) -> list[Key]:
        """The last `depth` of each group's values, or all of them."""
        around, own = self._listing.around, map(self._listing.keys.__getitem__, self._keys.tolist())
        keys = [around + key for key in own] if around else list(own)
        if depth is None or not keys or len(keys[0]) == depth:
            return keys
        return [key[len(key) - depth :] for key in keys]

    def by_class(self) -> list[Places]:
        partition = Partition.by([self._classes], len(self))
        return [partition.members(number) for number in range(len(partition.firsts))]

    def identities(self) -> Iterator[Hashable]:
        classes = map(self._listing.classes.__getitem__, self._classes.tolist())
        return zip(self.keys(), classes, repeat(self._listing.names))

    def labels(self, most: int) -> Message:
        """`camera = a, camera = b and 7 more`."""
        named = [group.label for group in self[:most]]
        return listing([*named, *repeat("", len(self) - len(named))], most)


class Member(NamedTuple):
    group: Group
    skipped: bool


class Members:
    """The groups of a `for each`, and which of them its `where` leaves out."""

    def __init__(self, groups: Groups, is_skipped: NDArray[np.bool_]) -> None:
        self.groups, self.is_skipped = groups, is_skipped
        self.kept, self.skipped = groups.taken(~is_skipped), groups.taken(is_skipped)

    def __iter__(self) -> Iterator[Member]:
        return map(Member, self.groups, self.is_skipped.tolist())


_FIRST = np.zeros(1, np.intp)
# What a statement without `for each` is about.
WHOLE = Members(
    Groups(_Listing((), (), [()], np.zeros(1, bool), [None], None), _FIRST, _FIRST),
    np.zeros(1, bool),
)


def groups_of(each: Each, around: Group, bindings: Bindings, tallies: Tallies) -> Groups:
    """Listed once for all the models whose rows fall into them alike."""
    key = (each, around, groups_query(each, bindings))
    if key not in tallies.memory:
        tallies.memory[key] = _listed(each, around, bindings, tallies)
    groups: Groups = tallies.memory[key]
    return groups


def _listed(each: Each, around: Group, bindings: Bindings, tallies: Tallies) -> Groups:
    columns = [grouping for grouping in each.groupings if grouping.key]
    of_class = next((grouping for grouping in each.groupings if not grouping.key), None)
    outer = around.innermost(len(each.around.groups))
    keys = bindings.keys_of(tuple(columns))
    class_listed = of_class is None or (of_class.listed is not None and not of_class.negated)
    occurring = _occurring(groups_query(each, bindings), outer, tallies) if columns else [()]
    if any(grouping.listed is not None for grouping in columns):
        chosen = dict(_chosen(occurring, columns, keys, bindings, tallies, class_listed))
        in_order = _sorted(chosen, keys)
        listed = np.array([chosen[values] for values in in_order], bool)
    else:
        in_order, listed = occurring, np.full(len(occurring), class_listed and not columns)
    classes = classes_of(of_class, bindings) if of_class else [around.positive]
    if len(in_order) * len(classes) > MOST_KEYS:
        raise too_many_groups(each)
    if each.groupings[0] is of_class:
        class_of, key_of = np.indices((len(classes), len(in_order))).reshape(2, -1)
    else:
        key_of, class_of = np.indices((len(in_order), len(classes))).reshape(2, -1)
    names = tuple(grouping.name for grouping in each.groupings)
    class_at = each.groupings.index(of_class) if of_class else None
    whole = _Listing(around.values, names, in_order, listed, classes, class_at)
    return Groups(whole, key_of, class_of)


def _occurring(query: Query, outer: Key, tallies: Tallies) -> list[Key]:
    """Sorted once for all the statements that group alike."""
    if (key := (_occurring, query, outer)) not in tallies.memory:
        tallies.memory[key] = _sorted(tallies.cells(query, outer), query.keys[len(outer) :])
    in_order: list[Key] = tallies.memory[key]
    return in_order


def _sorted(groups: Iterable[Key], keys: Sequence[ir.RowExpr]) -> list[Key]:
    if len(keys) == 1:
        return list(zip(_in_order(list(map(itemgetter(0), groups)), keys[0])))
    unsorted, ranks = list(groups), []
    for at, key in enumerate(keys):
        column = list(map(itemgetter(at), unsorted))
        places = dict(zip(_in_order(set(column), key), count()))
        ranks.append(np.fromiter(map(places.__getitem__, column), np.intp, len(column)))
    return list(map(unsorted.__getitem__, np.lexsort(ranks[::-1]).tolist())) if keys else unsorted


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


def _in_order(values: Collection[str | None], key: ir.RowExpr) -> list[str | None]:
    in_order = naturally_sorted(values)
    if isinstance(key, ir.Bin):
        places: dict[str | None, int] = {name: place for place, name in enumerate(key.names)}
        in_order.sort(key=lambda value: places.get(value, len(places)))
    return in_order
