"""The kinds of thing that completion can offer."""

import os
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from evaldsl.base.addresses import scheme_of
from evaldsl.base.diagnostics import quoted
from evaldsl.base.fact_labels import label_of
from evaldsl.base.labels import natural_order
from evaldsl.binding.columns import as_written
from evaldsl.checker.settings import SETTINGS
from evaldsl.data.storage import Location
from evaldsl.messages import Text, msg, plural
from evaldsl.metrics import Metric
from evaldsl.repl.vocabulary import Vocabulary
from evaldsl.syntax import spellings
from evaldsl.syntax.reference import CLAUSES, FUNCTIONS, GROUPINGS, ROW_FUNCTIONS, Entry, Operand

# A column with more values than this holds ids or measurements, not groups.
_MOST_BARE_VALUES = 50
_BUILT_IN_MODELS = (
    ("candidate", msg("The model being judged.")),
    ("majority", msg("Always predicts the most common class.")),
)


class Offer(NamedTuple):
    word: str  # what typing is matched against
    text: str  # what is put in
    help: Text = ""
    is_alias: bool = False  # offered only once its first letters are typed
    is_value: bool = False  # a cell's text, which may be put in quotes


def entries(found: Mapping[str, Entry], after: str = " ") -> Iterator[Offer]:
    for name, each in found.items():
        yield from _spelled(name, spellings.WORDS, after, each.help)


def _spelled(
    name: str, chinese: Mapping[str, tuple[str, ...]], after: str, help: Text
) -> Iterator[Offer]:
    for at, word in enumerate(spellings.usual_first(name, chinese.get(name, ()))):
        yield Offer(word, word + after, help, is_alias=at > 0)


def clauses(*names: str) -> Iterator[Offer]:
    return entries({name: CLAUSES[name] for name in names})


def clauses_after(operand: Operand, but: Container[str] = ()) -> Iterator[Offer]:
    fitting = (name for name, each in CLAUSES.items() if operand in each.follows)
    return clauses(*(name for name in fitting if name not in but))


def settings(inside: str | None = None) -> Iterator[Offer]:
    """`inside` is the word before the open braces."""
    for name, each in SETTINGS.items():
        if not inside or (each.of_a_file if inside == "labels" else each.per_model):
            yield from _spelled(name, spellings.SETTINGS, " = ", each.help)


def metrics(known: Vocabulary, views: bool) -> Iterator[Offer]:
    yield from (Offer(name, name, definition) for name, definition in known.values)
    for metric in known.registry.metrics.values():
        yield from _names_of(metric)
    for view in known.registry.views.values() if views else ():
        opening = "(" * any(each.required for each in view.parameters)
        yield from _spelled(view.name, spellings.BUILT_INS, opening, view.help)


def listed_counts(known: Vocabulary) -> Iterator[Offer]:
    """What `rows(…)` takes."""
    for name in known.registry.listed:
        yield from _names_of(known.registry.metrics[name])


def blaming_metrics(known: Vocabulary) -> Iterator[Offer]:
    """What `weak_spots(…)` takes."""
    for metric in known.registry.metrics.values():
        yield from _names_of(metric) if metric.has_weak_spots else ()


def _names_of(metric: Metric) -> Iterator[Offer]:
    opening = "(" * any(each.required for each in metric.parameters)
    # A metric in Python that hides a built-in does not take its other names.
    chinese = {} if metric.columns else spellings.BUILT_INS
    yield from _spelled(metric.name, chinese, opening, metric.help)
    yield from (Offer(each, each + opening, metric.help, is_alias=True) for each in metric.aliases)


def values(known: Vocabulary, views: bool) -> Iterator[Offer]:
    """Whatever can start an expression."""
    yield from metrics(known, views)
    yield from entries(FUNCTIONS, "(")
    yield from models(known, ".")


def models(known: Vocabulary, after: str = "") -> Iterator[Offer]:
    every: tuple[tuple[str, Text], ...] = (*known.models, *_BUILT_IN_MODELS)
    return (Offer(name, name + after, about) for name, about in every)


def classes(known: Vocabulary) -> Iterator[Offer]:
    for label, rows in known.classes:
        yield Offer(label, quoted(label), plural(rows, "{count:,} row", "{count:,} rows"))


def columns(known: Vocabulary, in_quotes: bool = False) -> Iterator[Offer]:
    for each in sorted(known.columns, key=lambda each: bool(each.role) and not in_quotes):
        kind = label_of(each.role) if each.role else each.contents
        # Translators: {kind} is a role, such as truth, or what the column holds, such as numbers.
        about = msg("column: {kind}", kind=kind) if kind else msg("column")
        yield Offer(each.name, quoted(each.name) if in_quotes else as_written(each.name), about)


def roles(known: Vocabulary) -> Iterator[Offer]:
    for role in ("truth", "prediction", "score"):
        if column := known.column(role):
            yield Offer(role, role, msg("the column {name}", name=column.name))


def values_in(known: Vocabulary, name: str) -> Iterator[Offer]:
    column = known.column(name)
    of_classes = name in ("class", "truth", "prediction") or (column and column.role == "truth")
    if of_classes and known.classes:
        yield from classes(known)
    elif column and (column.holds != "numbers" or len(column.values) <= _MOST_BARE_VALUES):
        for value in column.values:
            yield Offer(value, value if column.holds == "numbers" else quoted(value), column.name)


def rows(known: Vocabulary) -> Iterator[Offer]:
    """Whatever can start a condition on a row."""
    yield from (Offer(name, name, definition) for name, definition in known.slices)
    yield from columns(known)
    yield from roles(known)
    holders: dict[str, list[tuple[str, str]]] = {}
    labels = dict(known.classes)
    for each in known.columns:
        if not each.role and each.holds == "text" and len(each.values) <= _MOST_BARE_VALUES:
            for value in (value for value in each.values if value not in labels):
                holders.setdefault(value.casefold(), []).append((each.name, value))
    for found in holders.values():
        for name, value in found:
            explicit = f"{as_written(name)} == {quoted(value)}"
            bare = value if as_written(value) == value and "." not in value else quoted(value)
            # A value of two columns would be ambiguous on its own.
            yield Offer(value, explicit if found[1:] else bare, explicit, is_value=True)
    yield from entries(ROW_FUNCTIONS, "(")
    yield from clauses("not")


def groupings(known: Vocabulary) -> Iterator[Offer]:
    yield from columns(known)
    yield from roles(known)
    for name, each in GROUPINGS.items():
        yield Offer(name, name + "(" * (f"{name}(" in each.example), each.help)


def paths(typed: str, in_quotes: bool, suffix: str = "") -> Iterator[Offer]:
    if scheme_of(typed):  # a keystroke should not wait for the network
        return
    name = os.path.basename(typed)
    above = typed[: len(typed) - len(name)]
    folders: dict[str, bool] = {}
    with suppress(OSError, ValueError):
        folders = Location.parse(above).entries()
    found = (each for each in folders if each.casefold().startswith(name.casefold()))
    for entry in sorted(found, key=natural_order):
        is_folder = folders[entry]
        is_hidden = entry.startswith(".") and not name
        fits = entry.lower().endswith(suffix) if suffix else not entry.endswith(".eval")
        if not is_hidden and (is_folder or fits):
            path = above + entry + "/" * is_folder
            # A folder's string stays open, since its files come next.
            text = quoted(path)[: -1 if is_folder else None] if in_quotes else path
            yield Offer(path, text)
