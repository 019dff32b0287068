"""The metrics and views that a spec may use."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType, ModuleType

from evaldsl.base.chinese_names import BUILT_IN_NAMES
from evaldsl.metrics.declaration import Metric
from evaldsl.metrics.views import FIRST_TO_LIST, ViewDeclaration


class Registry:
    """It never changes, so what one spec adds no other can see."""

    def __init__(
        self,
        declarations: Iterable[Metric | ViewDeclaration],
        own: Iterable[Metric] = (),
        files: tuple[str, ...] = (),
    ) -> None:
        """A spec finds the user's `own` metrics first, so that a new built-in breaks none.

        `files` are those that they came from.
        """
        self._declarations = every = tuple(declarations)
        self._own, self.files = {each.name.casefold(): each for each in own}, files
        self.metrics: Mapping[str, Metric] = MappingProxyType(
            {each.name: each for each in (*self._own.values(), *every) if isinstance(each, Metric)}
        )
        self.views: Mapping[str, ViewDeclaration] = MappingProxyType(
            {each.name: each for each in every if isinstance(each, ViewDeclaration)}
        )
        self._by_key: dict[str, Metric | ViewDeclaration] = {}
        for each in every:
            aliases = each.aliases if isinstance(each, Metric) else ()
            for word in (each.name, *aliases, *BUILT_IN_NAMES.get(each.name, ())):
                if self._by_key.setdefault(word.casefold(), each) is not each:
                    raise ValueError(f"the name {word} is declared twice")

    def extended(self, *declarations: Metric | ViewDeclaration) -> "Registry":
        return Registry((*self._declarations, *declarations), self._own.values(), self.files)

    def with_own(self, own: Iterable[Metric], files: tuple[str, ...] = ()) -> "Registry":
        return Registry(self._declarations, own, files)

    @property
    def own_names(self) -> tuple[str, ...]:
        return tuple(each.name for each in self._own.values())

    def hides_a_built_in(self, name: str) -> bool:
        return name.casefold() in self._own and name.casefold() in self._by_key

    def find(self, name: str) -> Metric | ViewDeclaration | None:
        """By name or alias, in any letter case."""
        return self._own.get(name.casefold()) or self._by_key.get(name.casefold())

    def find_metric(self, name: str) -> Metric | None:
        found = self.find(name)
        return found if isinstance(found, Metric) else None

    @property
    def listed(self) -> tuple[str, ...]:
        """The names of the counts that `rows(…)` takes, in the order to offer them."""
        names = [name for name, each in self.metrics.items() if each.picks]
        return tuple(dict.fromkeys([*(name for name in FIRST_TO_LIST if name in names), *names]))


def declared_in(module: ModuleType) -> tuple[Metric, ...]:
    """In the order of its source, and without those that it imports."""
    return tuple(
        each
        for each in vars(module).values()
        if isinstance(each, Metric) and each.formula.__globals__ is vars(module)
    )
