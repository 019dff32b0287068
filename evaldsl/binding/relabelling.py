"""Which `relabel` statements apply to a column of classes."""

from evaldsl.base.labels import LOOSELY, Matching
from evaldsl.ir import rows as ir
from evaldsl.ir.spec import Relabel, Settings


def matching_in(settings: Settings) -> Matching:
    """How the spec's texts are compared with classes."""
    return Matching(ignore_case=False) if settings.value("case") == "keep" else LOOSELY


def renaming(settings: Settings, side: str) -> ir.Renaming | None:
    """Of two statements on one label the later holds, which is a model's own."""
    relabels: tuple[Relabel, ...] = settings.value("relabel", ())
    matching = matching_in(settings)
    pairs = {
        old and matching.key(old): (old, each.new)
        for each in relabels
        if each.side in (side, None)
        for old in each.olds
    }
    return ir.Renaming(tuple(pairs.values()), matching) if pairs else None


def class_cell(column: int, settings: Settings, side: str) -> ir.AsLabel:
    """The true or predicted classes of that column."""
    return ir.AsLabel(ir.Column(column), True, renaming(settings, side))


def renamed(settings: Settings, label: str, side: str = "prediction") -> str:
    """A class that no cell holds, such as the one in the name of a score column."""
    found = renaming(settings, side)
    return (found and found.applied([label])[0]) or label


def of_blanks(cell: ir.AsLabel) -> str | None:
    """The label that a missing cell gets."""
    return cell.renaming.of_blanks if cell.renaming else None
