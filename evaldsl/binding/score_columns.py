"""Finds one score column per class, by name and never by position."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from evaldsl.binding.classes import Classes
from evaldsl.binding.columns import File, listed
from evaldsl.data.roles import class_patterns, squeezed
from evaldsl.diagnostics import SpecError, error, listing, quoted
from evaldsl.ir.spec import Settings
from evaldsl.labels import clean_label, natural_order

_BARE = "{class}"


class ScoreColumns(NamedTuple):
    pattern: str
    columns: dict[str, int]  # by class, in natural order
    whole: bool  # every class has one


def score_columns(
    file: File,
    classes: Classes,
    settings: Settings,
    taken: Collection[int],
    holds_numbers: Callable[[list[int]], list[bool]],
) -> ScoreColumns | None:
    given: str | None = settings.value("scores")
    readings: dict[str, dict[str, list[int]]] = {}
    for position in file.positions:
        name = file.name_of(position)
        for pattern, label in _as_pattern(given, name) if given else class_patterns(name):
            if label and position not in taken:
                readings.setdefault(pattern, {}).setdefault(label, []).append(position)
    found = [
        matched
        for pattern, columns in readings.items()
        if (matched := _matched(pattern, columns, file, classes, settings, holds_numbers))
    ]
    if given and not found:
        message = f"no column of {file.name} is {quoted(given)} for any of {listed(classes.labels)}"
        hint = f"the columns are {listed(file.source.columns)}"
        raise SpecError(error("missing-column", message, hint, settings.span("scores")))
    best = [each for each in found if each.whole] or found
    if len({tuple(each.columns.values()) for each in best}) > 1:
        patterns = [quoted(each.pattern) for each in best]
        message = f"the columns {listing(patterns)} of {file.name} could each be the scores"
        hint = "add " + listing((f"`scores = {pattern}`" for pattern in patterns), last="or")
        raise SpecError(error("ambiguous-column", message, hint))
    return best[0] if best else None


def _as_pattern(pattern: str, name: str) -> list[tuple[str, str]]:
    before, after = map(re.escape, re.split(r"\{class\}", pattern, flags=re.IGNORECASE))
    found = re.fullmatch(f"{before}(.+){after}", name, re.IGNORECASE | re.DOTALL)
    return [(pattern, clean_label(found[1]))] if found else []


def _matched(
    pattern: str,
    readings: dict[str, list[int]],
    file: File,
    classes: Classes,
    settings: Settings,
    holds_numbers: Callable[[list[int]], list[bool]],
) -> ScoreColumns | None:
    key = classes.matching.key
    exact = {key(label): label for label in classes.labels}
    # `prob_no_defect` may stand for "no defect", but `p_1` is no `p` + "_1".
    loose = {squeezed(label): label for label in classes.labels if re.search(r"\w[ _-]\w", label)}
    columns: dict[str, int] = {}
    others: dict[str, int] = {}
    for text, positions in readings.items():
        label = exact.get(key(text)) or (loose.get(squeezed(text)) if text[0].isalnum() else None)
        if label is None:
            others[text] = positions[0]
        elif label in columns or positions[1:]:
            message = f"{file.name} has two score columns for the class {quoted(label)}"
            raise SpecError(error("ambiguous-column", message, "rename or remove one of them"))
        else:
            columns[label] = positions[0]
    given = "scores" in settings
    whole = len(columns) == len(classes.labels)
    if not columns or not (given or whole or pattern != _BARE):
        return None
    # A class that no row truly has can still be predicted, so its score must take part.
    if whole and pattern != _BARE and "classes" not in settings:
        numbered = all(label.isdigit() for label in columns)
        distinctive = given or bool(re.search(r"[^\w{}]|_", pattern))
        others = {
            text: at for text, at in others.items() if (text.isdigit() if numbered else distinctive)
        }
        numeric = holds_numbers(list(others.values())) if others else []
        columns |= {text: at for (text, at), ok in zip(others.items(), numeric, strict=True) if ok}
    if not given and not all(holds_numbers(list(columns.values()))):
        return None
    ordered = {label: columns[label] for label in sorted(columns, key=natural_order)}
    return ScoreColumns(pattern, ordered, whole and len(columns) > 1)
