"""The names that this session knows: its metrics, and those of its data and its spec."""

from typing import NamedTuple, Self

from evaldsl.metrics import BUILT_IN, Registry
from evaldsl.session import Column, Draft, Survey
from evaldsl.syntax import tree


class Vocabulary(NamedTuple):
    """Each of the spec's own names comes with its definition."""

    columns: tuple[Column, ...] = ()
    classes: tuple[tuple[str, int], ...] = ()
    values: tuple[tuple[str, str], ...] = ()
    slices: tuple[tuple[str, str], ...] = ()
    models: tuple[tuple[str, str], ...] = ()
    registry: Registry = BUILT_IN
    titles: tuple[tuple[str, str], ...] = ()  # of what can be waived
    item_columns: tuple[str, ...] = ()  # of a ranking

    @classmethod
    def of(cls, survey: Survey, draft: Draft) -> Self:
        def declared(*kinds: type[tree.Declaration]) -> tuple[tuple[str, str], ...]:
            found = (each for each in draft.statements if isinstance(each, kinds))
            return tuple((each.name.text, each.span.words) for each in found)

        return cls(
            survey.columns,
            survey.classes,
            declared(tree.Let, tree.Param),
            declared(tree.Slice),
            declared(tree.Model),
            draft.registry,
            tuple(
                (each.title or each.written.words, each.written.words)
                for each in draft.requirements
                if not each.warn
            ),
            survey.item_columns,
        )

    def column(self, name: str) -> Column | None:
        """By its role, as the language would, or else by its name."""
        key = name.casefold()
        roles = (each for each in self.columns if each.role == key and key != "id")
        named = (each for each in self.columns if each.name.casefold() == key.strip("`"))
        return next(roles, None) or next(named, None)
