"""What the first rows of each column hold, in the detail that guessing its role takes."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.labels import LOOSELY
from evaldsl.binding.models import Model
from evaldsl.binding.set_doubts import SEPARATORS
from evaldsl.counting.item_sets import SPAN_FIELDS
from evaldsl.data.cells.lists import PLAIN, Lists
from evaldsl.data.roles import ROLE_NAMES, is_confidence, named_like
from evaldsl.ir import rows as ir
from evaldsl.scaffold.lines import is_writable
from evaldsl.scaffold.words import meaning_of
from evaldsl.views.first_rows import ColumnGlance, glances, roles_of

_MOST_LABELS = 2000
_PARTS_A_LABEL = 20  # prose has no `|`, so that mark needs less evidence


class Column:
    def __init__(self, model: Model, glance: ColumnGlance, role: str | None) -> None:
        self.name, self.kind, self.values = glance.name, glance.kind, glance.values
        self.rows, self.at, self.role = glance.rows, glance.column, role
        self._first, self._cell = model.schema.counter.first_values, ir.Column(glance.column)
        self._glance = glance

    @cached_property
    def cells(self) -> NDArray[np.object_]:
        """Each row's label as it is compared, and None for a blank."""
        codes, values = self._glance.first.labels(ir.AsLabel(self._cell))
        return np.array([each and LOOSELY.key(each) for each in values], object).take(codes)

    @cached_property
    def has_blanks(self) -> bool:
        return not all(self.cells)

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        return self._glance.first.numbers(ir.AsNumber(self._cell))

    @cached_property
    def is_measured(self) -> bool:
        """Whether it holds amounts, rather than the numbers of classes."""
        return self.kind == "numbers" and bool((np.nan_to_num(self.numbers) % 1).any())

    @property
    def is_probability(self) -> bool:
        return self.is_measured and bool(((self.numbers >= 0) & (self.numbers <= 1)).all())

    @cached_property
    def lists(self) -> Lists | None:
        if not self.values or not all(each.startswith(("[", "(", "{")) for each in self.values):
            return None
        found = self._first([ir.AsList(self._cell)]).lists(ir.AsList(self._cell))
        return None if found.bad.any() else found

    @cached_property
    def items(self) -> list[str]:
        """The labels in its lists, or else in its cells."""
        if self.lists is None:
            return self.values
        return sorted(filter(None, self.lists.labels(PLAIN)[1]))

    @cached_property
    def meanings(self) -> set[str]:
        if self.is_measured or self.kind == "dates":
            return set()
        labels = self.items[:_MOST_LABELS]
        if self.separator:
            labels = [part.strip() for each in labels for part in each.split(self.separator)]
        return set(map(meaning_of, labels))

    @cached_property
    def separator(self) -> str | None:
        """Labels that are joined in one cell also stand alone in another. Clauses do not."""
        alone = set(self.values) if self.kind == "text" and self.lists is None else set()
        for mark in SEPARATORS:
            parts = {part.strip() for each in alone if mark in each for part in each.split(mark)}
            if 0 < len(parts) <= (_PARTS_A_LABEL if mark == "|" else 2) * len(parts & alone):
                return mark
        return None

    @property
    def holds_spans(self) -> bool:
        lists = self.lists
        if lists is None or any(lists.fields.keys().isdisjoint(each) for each in SPAN_FIELDS):
            return False
        # Three numbers are more likely a colour or a point.
        return "2" not in lists.fields or bool(len(lists.numbers("2").bad))

    def is_named(self, *roles: str) -> bool:
        return any(named_like(role, [self.name]) for role in roles)

    def shares_labels(self, other: "Column") -> bool:
        """At least half of each one's labels are the other's too."""
        if self is other or (self.lists is None) != (other.lists is None):
            return False
        if self.holds_spans and other.holds_spans:
            return True
        if self.lists and other.lists and PLAIN not in self.lists.fields:
            return self.lists.fields.keys() <= other.lists.fields.keys()
        shared = len(self.meanings & other.meanings)
        return 0 < max(len(self.meanings), len(other.meanings)) <= 2 * shared

    def is_copy_of(self, other: "Column") -> bool:
        return bool((self.cells == other.cells).all())

    def is_close_to(self, truth: "Column") -> bool:
        """Whether its amounts are nearer to those of `truth` than their own mean is."""
        if self is truth or not self.kind == truth.kind == "numbers":
            return False
        both = np.isfinite(self.numbers) & np.isfinite(truth.numbers)
        own, true = self.numbers[both], truth.numbers[both]
        with np.errstate(all="ignore"):
            return bool(both.any() and 0 < np.mean((own - true) ** 2) < np.var(true))


class Contents:
    """The columns that a spec can name, without a data frame's index."""

    def __init__(self, model: Model) -> None:
        self.model, self.settings = model, model.settings
        roles = roles_of(model)
        self.columns = [
            Column(model, glance, roles.get(glance.column))
            for glance in glances(model)
            if is_writable(glance.name) and not glance.is_index
        ]
        self.free = [
            each
            for each in self.columns
            if not (each.role or each.is_named(*ROLE_NAMES) or is_confidence(each.name))
        ]

    def serving(self, role: str) -> Column | None:
        return next((each for each in self.columns if each.role == role), None)

    def is_vacant(self, role: str) -> bool:
        """Several columns with a usual name are a doubt to pass on, and no vacancy."""
        named = any(each.is_named(role) for each in self.columns)
        return role not in self.settings and not named

    def named(self, is_such: Callable[[str], bool]) -> list[Column]:
        return [each for each in self.free if is_such(each.name)]


def only(columns: Iterable[Column]) -> Column | None:
    found = list(columns)
    return found[0] if len(found) == 1 else None
