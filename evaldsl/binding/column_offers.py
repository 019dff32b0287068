"""Which column to offer for a role that no name fits. Its first rows must suit the role."""

import re
from contextlib import suppress

import numpy as np

from evaldsl.base.diagnostics import DataError, nearest
from evaldsl.base.labels import LOOSELY, natural_order
from evaldsl.counting.counter import FirstRows
from evaldsl.data.roles import ROLE_NAMES, is_confidence, named_like
from evaldsl.data.source import Frame, Source

_MOST_COLUMNS = 200
_MOST_CLASSES = 50
_COUNTERPART = {"truth": "prediction", "prediction": "truth"}
# The verdict on a row, or a model's output, has the very values that a truth has.
_NO_TRUTH = re.compile(r"correct|pass|match|hit|right|wrong|err|pred|正确|错|预测", re.IGNORECASE)


def offered(source: Source, role: str) -> str | None:
    names = source.columns[:_MOST_COLUMNS]
    free = [at for at, name in enumerate(names) if not _has_a_role(name)]
    free = [at for at in free if role != "truth" or not _NO_TRUTH.search(names[at])]
    close = {name for usual in ROLE_NAMES[role][0] for name in nearest(usual, names)}
    by_name = [at for at in free if names[at] in close]
    beside = named_like(_COUNTERPART[role], source.columns)[:1] if role in _COUNTERPART else []
    looked_at = free if role == "truth" and beside else by_name
    if not looked_at:
        return None
    with suppress(DataError):
        frame = FirstRows(source).frame(dict.fromkeys([*looked_at, *beside], frozenset({"labels"})))
        values = {at: _values(frame, at) for at in (*looked_at, *beside)}
        other = values[beside[0]] if beside else None
        fitting = [at for at in looked_at if _suits(role, values[at], other)]
        if not (best := [at for at in fitting if at in by_name]):
            best = [at for at in fitting if values[at] == other]
        return names[best[0]] if len(best) == 1 else None
    return None


def _has_a_role(name: str) -> bool:
    return is_confidence(name) or any(named_like(role, [name]) for role in ROLE_NAMES)


def _values(frame: Frame, column: int) -> set[str]:
    codes, values = frame.labels(column)
    return {LOOSELY.key(text) for at in np.unique(codes).tolist() if (text := values[at])}


def _are_numbers(values: set[str]) -> bool:
    return all(natural_order(text.lower().partition("e")[0])[0] == 0 for text in values)


def _suits(role: str, values: set[str], other: set[str] | None) -> bool:
    """`other` holds the predictions, for a truth, and the other way round."""
    if role == "score":
        return len(values) > 1 and _are_numbers(values)
    if not values or other is None:
        return bool(values)
    if _are_numbers(other) and (len(other) > _MOST_CLASSES or any("." in each for each in other)):
        return len(values) > 1 and _are_numbers(values)
    return 2 * len(values & other) >= min(len(values), len(other)) and (
        len(values - other) <= len(other)
    )
