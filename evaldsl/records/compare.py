"""How a recorded report differs from a fresh one.

Only numbers, statuses and the spec's own names are compared. Wording never is, so a record
verifies in any language and with any later version.
"""

import json
import math
import os
from collections.abc import Iterator, Mapping
from typing import Any

from evaldsl.messages import Message, msg

Entry = Mapping[str, Any]

_OF_MODEL = ("verdict", "rows", "threshold")
_OF_RESULT = ("name", "level", "line", "group", "status", "value", "exact", "bounds")
# Earlier records lack these. People and `history` go by them, so they count where they are there.
_OF_COVER = ("title", "about", "signers")
_NEWER_OF_RESULT = ("condition", "measured", "limits")
_OF_SHOWN_VALUE = ("name", "value", "exact", "bounds")
_COUNTS = {
    "cautions": msg("the number of cautions"),
    "accepted": msg("the number of accepted cautions"),
}
# Another machine's logarithms may differ in their last digits.
_TOLERANCE = 1e-9


def differences(recorded: Entry, fresh: Entry, *, same_version: bool) -> Iterator[Message]:
    """What a spec only shows may improve between versions, so it counts only within one."""
    yield from _compared(msg("the run"), recorded, fresh, ("verdict", *_in(recorded, _OF_COVER)))
    if same_version and "cautions" in recorded:
        for key, what in _COUNTS.items():
            if not _alike(recorded.get(key), fresh[key]):
                yield _differs(what, recorded.get(key), fresh[key])
    was, now = (_terms(each.get("waivers", [])) for each in (recorded, fresh))
    if was != now:
        yield _differs(msg("the list of waivers"), was, now)
    if len(recorded["models"]) != len(fresh["models"]):
        yield _differs(msg("the number of models"), len(recorded["models"]), len(fresh["models"]))
        return
    for old, new in zip(recorded["models"], fresh["models"], strict=True):
        model = msg("the model {name}", name=new["name"])
        if _last_part(old.get("name")) != _last_part(new["name"]):
            yield _differs(_field("name", model), old.get("name"), new["name"])
        if new["spec"] and _last_part(old.get("spec", new["spec"])) != _last_part(new["spec"]):
            yield _differs(_field("spec", model), old["spec"], new["spec"])
        yield from _compared(model, old, new, (*_OF_MODEL, *_in(old, _OF_COVER)))
        for key in ("results", "shown") if same_version else ("results",):
            if len(old[key]) != len(new[key]):
                length = msg("the length of `{key}` of {model}", key=key, model=model)
                yield _differs(length, len(old[key]), len(new[key]))
                continue
            for was, now in zip(old[key], new[key], strict=True):
                yield from _entry(was, now, model if fresh["models"][1:] else None)


def _in(entry: Entry, keys: tuple[str, ...]) -> list[str]:
    return [key for key in keys if key in entry]


def _terms(waivers: list[Entry]) -> list[list[str]]:
    return [[each["requirement"], each["until"], each["reason"]] for each in waivers]


def _entry(was: Entry, now: Entry, model: Message | None) -> Iterator[Message]:
    subject = msg("“{name}”", name=now["name"])
    if now.get("group"):
        # Translators: a requirement in one of its groups, such as {"camera": "A"}.
        subject = msg("{subject} in {group}", subject=subject, group=_spelt(now["group"]))
    if model is not None:
        # Translators: a requirement, a value or a table, and "the model NAME".
        subject = msg("{subject} for {model}", subject=subject, model=model)
    if "columns" not in now:
        keys = (*_OF_RESULT, *_in(was, _NEWER_OF_RESULT)) if "status" in now else _OF_SHOWN_VALUE
        yield from _compared(subject, was, now, keys)
    elif not _alike(_numbers_in(was.get("rows")), _numbers_in(now["rows"])):
        yield msg(
            "the table {name} has other numbers in the record than when judged again", name=subject
        )


def _compared(subject: Message, was: Entry, now: Entry, keys: tuple[str, ...]) -> Iterator[Message]:
    for key in keys:
        # A version may come to know exactly what an earlier one only rounded.
        if not _alike(was.get(key), now[key]) and (key != "exact" or was.get(key) is not None):
            yield _differs(_field(key, subject), was.get(key), now[key])


def _alike(was: Any, now: Any) -> bool:
    if isinstance(was, list) and isinstance(now, list):
        return len(was) == len(now) and all(map(_alike, was, now))
    if isinstance(was, dict) and isinstance(now, dict):
        return was.keys() == now.keys() and all(_alike(was[key], now[key]) for key in was)
    if float in (type(was), type(now)) and {type(was), type(now)} <= {int, float}:
        return abs(was) < 1e308 and math.isclose(was, now, rel_tol=_TOLERANCE, abs_tol=1e-15)
    return type(was) is type(now) and bool(was == now)


def _numbers_in(cells: Any) -> Any:
    """Text cells are blanked: they may be wording, or a path that depends on the folder."""
    if isinstance(cells, list):
        return [_numbers_in(cell) for cell in cells]
    return "" if isinstance(cells, str) else cells


def _last_part(name: object) -> str:
    """Models whose files have one stem are named by their paths, which depend on the folder."""
    return os.path.basename(str(name).rstrip("/\\"))


def _field(key: str, subject: Message) -> Message:
    if key == "exact":
        return msg("the exact value of {subject}", subject=subject)
    # Translators: {key} is a key of the JSON report, such as `status`.
    return msg("the {key} of {subject}", key=key, subject=subject)


def _differs(what: Message, was: object, now: object) -> Message:
    return msg(
        "{what} is {was} in the record, but {now} when judged again",
        what=what,
        was=_spelt(was),
        now=_spelt(now),
    )


def _spelt(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
