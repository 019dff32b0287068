"""A caller's tables and values, as the command line would give them."""

import os
from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any

from evaldsl.base.diagnostics import SpecError, error, quoted
from evaldsl.checker.overrides import Overrides
from evaldsl.messages import msg
from evaldsl.records.call import IN_MEMORY
from evaldsl.records.origin import held


def held_once(data: object, models: Mapping[str, object]) -> tuple[object, dict[str, object]]:
    """A table that is given twice stays one, so that a model compared with itself is noticed."""
    kept = {id(each): held(each) for each in (data, *models.values())}
    return kept[id(data)], {name: kept[id(each)] for name, each in models.items()}


def given_by(
    models: Mapping[str, object], params: Mapping[str, object]
) -> tuple[Overrides, dict[str, object]]:
    """Python's values as `--set` and `--model` would give them, and the models held in memory."""
    for names in (models, params):
        folded = [name.casefold() for name in names]
        if twice := next((name for name in folded if folded.count(name) > 1), None):
            message = msg("`{name}` is given twice", name=twice)
            raise SpecError(error("duplicate", message, msg("remove one")))
    paths = {name: data for name, data in models.items() if isinstance(data, str)}
    tables = {name.casefold(): data for name, data in models.items() if name not in paths}
    values = {name: _as_typed(name, value) for name, value in params.items()}
    return Overrides(values, {name: paths.get(name, str(IN_MEMORY)) for name in models}), tables


def _as_typed(name: str, value: Any) -> str:
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, Iterable) and not isinstance(value, Mapping | bytes):
        return f"[{', '.join(quoted(_as_typed(name, item)) for item in value)}]"
    if isinstance(value, bool) or getattr(value, "dtype", None) == "bool":
        return str(value).lower()
    if isinstance(value, Number):
        return str(value)  # the shortest decimal, so that 0.85 is 17/20 as it is in a spec
    if value is None:
        message = msg("`{name}` cannot be None", name=name)
    else:
        message = msg("`{name}` cannot be a {type}", name=name, type=type(value).__name__)
    hint = msg("give a number, a text, a path or a list of labels")
    raise SpecError(error("type", message, hint))
