"""The names that this session's data and spec add to those of the language."""

from typing import NamedTuple, Self

from evaldsl.session import Column, Draft, Survey
from evaldsl.syntax import tree


class Vocabulary(NamedTuple):
    """Each of the spec's own names comes with its definition."""

    columns: tuple[Column, ...] = ()
    classes: tuple[tuple[str, int], ...] = ()
    values: tuple[tuple[str, str], ...] = ()
    slices: tuple[tuple[str, str], ...] = ()
    models: tuple[tuple[str, str], ...] = ()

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
        )

    def column(self, name: str) -> Column | None:
        """By its role, as the language would, or else by its name."""
        key = name.casefold()
        roles = (each for each in self.columns if each.role == key and key != "id")
        named = (each for each in self.columns if each.name.casefold() == key.strip("`"))
        return next(roles, None) or next(named, None)
