"""What many models or specs have to say alike is said once, with their names."""

from collections.abc import Iterable, Mapping

from evaldsl.base.diagnostics import Diagnostic
from evaldsl.base.report import MOST_SIDE_BY_SIDE
from evaldsl.messages import Text, listing, msg


def of_models(notes: Mapping[str, Iterable[Diagnostic]]) -> list[Diagnostic]:
    """By the name of the model. Each of a few models keeps its own."""
    if len(notes) > MOST_SIDE_BY_SIDE:
        return said_once(notes)
    return [_owned(name, each) for name, own in notes.items() for each in own]


def said_once(notes: Mapping[str, Iterable[Diagnostic]]) -> list[Diagnostic]:
    owners: dict[Diagnostic, list[str]] = {}
    for name, own in notes.items():
        for said in dict.fromkeys(own):
            owners.setdefault(said, []).append(name)
    found = []
    for said, names in owners.items():
        is_of_all = len(names) == len(notes) > MOST_SIDE_BY_SIDE
        owner = msg("all {count:,}", count=len(names)) if is_of_all else listing(names, len(names))
        # What points into a spec itself needs no other name.
        found.append(said if names == [said.file] else _owned(owner, said))
    return found


def _owned(owner: Text, said: Diagnostic) -> Diagnostic:
    return said._replace(cause=msg("{model}: {cause}", model=owner, cause=said.cause))
