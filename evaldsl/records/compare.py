"""How a recorded report differs from a fresh one, in what every version promises."""

import json
import math
import os
from collections.abc import Iterator, Mapping
from typing import Any

Entry = Mapping[str, Any]

_OF_MODEL = ("verdict", "rows", "threshold")
_OF_RESULT = ("name", "level", "line", "group", "status", "value", "exact", "bounds")
_OF_SHOWN_VALUE = ("name", "value", "exact", "bounds")
# Another machine's logarithms may differ in their last digits.
_TOLERANCE = 1e-9


def differences(recorded: Entry, fresh: Entry, *, same_version: bool) -> Iterator[str]:
    """A sentence for each. What a spec only shows may improve from one version to the next."""
    yield from _compared("the run", recorded, fresh, ("verdict",))
    if len(recorded["models"]) != len(fresh["models"]):
        yield _sentence("the number of models", len(recorded["models"]), len(fresh["models"]))
        return
    for old, new in zip(recorded["models"], fresh["models"], strict=True):
        model = f"the model {new['name']}"
        if _last_part(old.get("name")) != _last_part(new["name"]):
            yield _sentence(f"the name of {model}", old.get("name"), new["name"])
        yield from _compared(model, old, new, _OF_MODEL)
        for key in ("results", "shown") if same_version else ("results",):
            if len(old[key]) != len(new[key]):
                yield _sentence(f"the length of `{key}` of {model}", len(old[key]), len(new[key]))
                continue
            for was, now in zip(old[key], new[key], strict=True):
                yield from _entry(was, now, f" for {model}" if fresh["models"][1:] else "")


def _entry(was: Entry, now: Entry, owner: str) -> Iterator[str]:
    group = f" in {_spelt(now['group'])}" if now.get("group") else ""
    subject = f"“{now['name']}”{group}{owner}"
    if "columns" not in now:
        yield from _compared(subject, was, now, _OF_RESULT if "status" in now else _OF_SHOWN_VALUE)
    elif not _alike(_numbers_in(was.get("rows")), _numbers_in(now["rows"])):
        yield f"the table {subject} has other numbers in the record than when judged again"


def _compared(subject: str, was: Entry, now: Entry, keys: tuple[str, ...]) -> Iterator[str]:
    for key in keys:
        # A version may come to know exactly what an earlier one only rounded.
        if not _alike(was.get(key), now[key]) and (key != "exact" or was.get(key) is not None):
            what = "exact value" if key == "exact" else key
            yield _sentence(f"the {what} of {subject}", was.get(key), now[key])


def _alike(was: Any, now: Any) -> bool:
    if isinstance(was, list) and isinstance(now, list):
        return len(was) == len(now) and all(map(_alike, was, now))
    if float in (type(was), type(now)) and {type(was), type(now)} <= {int, float}:
        return abs(was) < 1e308 and math.isclose(was, now, rel_tol=_TOLERANCE, abs_tol=1e-15)
    return type(was) is type(now) and bool(was == now)


def _numbers_in(cells: Any) -> Any:
    """Texts are left out: they may name a file, which is spelt otherwise from here."""
    if isinstance(cells, list):
        return [_numbers_in(cell) for cell in cells]
    return "" if isinstance(cells, str) else cells


def _last_part(name: object) -> str:
    """Models whose files have one stem are named by their paths, which depend on the folder."""
    return os.path.basename(str(name).rstrip("/\\"))


def _sentence(subject: str, was: object, now: object) -> str:
    return f"{subject} is {_spelt(was)} in the record, but {_spelt(now)} when judged again"


def _spelt(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
