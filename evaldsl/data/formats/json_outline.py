"""Where the tables are in one JSON object, found without keeping the items of its lists."""

import json
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from evaldsl.data.formats.jsonfields import RepeatedField, Route

Shape = Literal["records", "columns", "keyed", "split"]

_BLANKS = re.compile(r"[ \t\r\n]*")
_OBJECT = object()
_skim = json.JSONDecoder(
    object_pairs_hook=lambda _: _OBJECT, parse_int=len, strict=False
).raw_decode
_DEEPEST = 100


class Outline(NamedTuple):
    """A value, from `start` to `end` in the text."""

    start: int
    end: int
    fields: "dict[str, Outline] | None" = None  # of an object
    length: int | None = None  # of a list
    has_objects: bool = False  # among a list's items

    @property
    def is_scalar(self) -> bool:
        return self.fields is None and self.length is None

    def below(self, route: Route = ()) -> Iterator[tuple[Route, "Outline"]]:
        for name, inner in (self.fields or {}).items():
            yield (*route, name), inner
            if inner.fields:
                yield from inner.below((*route, name))

    @property
    def shape(self) -> Shape | None:
        """How it holds a table, if it does."""
        if not self.fields:
            return "records" if self.has_objects else None
        parts = list(self.fields.values())
        lists = [part for part in parts if part.length is not None]
        names, data = self.fields.get("columns"), self.fields.get("data")
        if names and data and names.length and data.length is not None and not data.has_objects:
            return "split"
        if all(
            part.fields and not any(each.has_objects for _, each in part.below()) for part in parts
        ):
            return "keyed"
        is_even = len({part.length for part in lists}) == 1 and (lists[1:] or len(parts) == 1)
        has_values = any(not part.has_objects and part.length for part in lists)
        return "columns" if is_even and has_values else None


def outline_of(text: str, at: int = 0, depth: int = 0) -> Outline:
    """Raises one of `ROW_FAULTS`."""
    start = _skipped(text, at)
    if depth > _DEEPEST:
        raise RecursionError
    if not text.startswith("{", start):
        value, end = _skim(text, start)
        if isinstance(value, list):
            return Outline(start, end, None, len(value), _OBJECT in value)
        return Outline(start, end)
    if not depth:
        _skim(text, start)  # so that what follows may trust the syntax
    fields: dict[str, Outline] = {}
    at = _skipped(text, start + 1)
    while text[at] != "}":
        name, at = _skim(text, at)
        if name in fields:
            raise RepeatedField(name)
        fields[name] = outline_of(text, _skipped(text, at) + 1, depth + 1)
        at = _skipped(text, fields[name].end)
        at = _skipped(text, at + (text[at] == ","))
    return Outline(start, at + 1, fields)


def _skipped(text: str, at: int) -> int:
    blanks = _BLANKS.match(text, at)
    return blanks.end() if blanks else at
