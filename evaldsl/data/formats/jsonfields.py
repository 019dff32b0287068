"""JSON rows parsed one by one: the fields that they hold, their types and their faults."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

import pyarrow as pa

from evaldsl.messages import Message, Text, msg

Route = tuple[str, ...]

AS_ROWS = msg('write one object for each row; in pandas, to_json(orient="records", lines=True)')

_DEEPEST = 100
_EXACT_DIGITS = 18


class Whole(str):
    """A whole number as it was written."""


class Fractional(str):
    """Any other number as it was written."""


class _NoObject(Exception):
    pass


class RepeatedField(Exception):
    """An object has two fields of the name that is its argument."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        twice = Counter(name for name, _ in pairs).most_common(1)[0][0]
        raise RepeatedField(twice)
    return fields


_decode = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_int=Whole,
    parse_float=Fractional,
    parse_constant=lambda word: None if word == "NaN" else word,
    strict=False,
).decode
# What Python's parser says, which is English in any locale.
_JSON_FAULTS: dict[str, Text] = {
    "expecting value": msg("expecting value"),  # code
    "expecting ',' delimiter": msg("expecting ',' delimiter"),
    "expecting ':' delimiter": msg("expecting ':' delimiter"),
    "expecting property name enclosed in double quotes": msg(  # code
        "expecting property name enclosed in double quotes"
    ),
    "unterminated string starting": msg("unterminated string starting"),  # code
    "invalid control character": msg("invalid control character"),  # code
    "extra data": msg("extra data"),  # code
}
ROW_FAULTS = (json.JSONDecodeError, RecursionError, _NoObject, RepeatedField)


def parse_row(text: str) -> dict[str, Any]:
    """Raises one of `ROW_FAULTS`, as `Field.add` may too."""
    row = _decode(text)
    if not isinstance(row, dict):
        raise _NoObject
    return row


def explain_fault(fault: Exception, line: int) -> tuple[Message, Message]:
    """The cause and the fix for one of `ROW_FAULTS`."""
    if isinstance(fault, json.JSONDecodeError):
        reason = fault.msg.removesuffix(" at").lower()
        cause = msg(
            "line {line} is not valid JSON: {reason}",
            line=line,
            reason=_JSON_FAULTS.get(reason, reason),
        )
        return cause, msg("mend it, or copy the file again if it was cut off")
    if isinstance(fault, RepeatedField):
        cause = msg(
            "line {line} is ambiguous: it has the field `{field}` twice",
            line=line,
            field=fault.args[0],
        )
        # Translators: one of two fields with the same name.
        return cause, msg("keep one")
    if isinstance(fault, _NoObject):
        return msg("line {line} is not a JSON object", line=line), AS_ROWS
    return msg("line {line} is nested too deeply", line=line), msg("flatten it")


class Field:
    def __init__(self) -> None:
        self.kinds: set[type] = set()
        self.fields: dict[str, Field] = {}
        self.item: Field | None = None
        self.objects = 0  # how many of its values were objects

    def add(self, value: Any, depth: int = 0) -> None:
        kind = type(value)
        if depth > _DEEPEST:
            raise RecursionError
        if kind is dict:
            self.objects += 1
            for name, inner in value.items():
                if name not in self.fields:
                    self.fields[name] = Field()
                self.fields[name].add(inner, depth + 1)
        elif kind is list:
            self.item = self.item or Field()
            for inner in value:
                self.item.add(inner, depth + 1)
        elif kind is Whole and len(value) > _EXACT_DIGITS:
            self.kinds.add(str)
        if value is not None:
            self.kinds.add(kind)

    def leaves(self, route: Route = (), rows: int = 0) -> Iterator[tuple[Route, "Field"]]:
        """The fields that are columns: all but those that are an object in each of the `rows`."""
        if route and (self.kinds - {dict} or not self.fields or self.objects < rows):
            yield route, self
        for name, field in self.fields.items():
            yield from field.leaves((*route, name), self.objects)

    def is_mixed(self) -> bool:
        """Whether some field holds scalars that no one Arrow type takes."""
        own = len(self.kinds) > 1 and self.kinds != {Whole, Fractional}
        inner = [*self.fields.values(), *filter(None, [self.item])]
        return own or any(field.is_mixed() for field in inner)

    def arrow_type(self, as_text: bool) -> Any:
        if dict in self.kinds:
            fields = self.fields.items()
            return pa.struct([(_safe(name), field.arrow_type(as_text)) for name, field in fields])
        if self.item:
            return pa.list_(self.item.arrow_type(as_text))
        return pa.string() if as_text else _scalar_type(self.kinds)


def _safe(name: str) -> str:
    return name.encode(errors="replace").decode()


def _scalar_type(kinds: Collection[type]) -> Any:
    if kinds == {bool}:
        return pa.bool_()
    if kinds == {Whole}:
        return pa.int64()
    return pa.float64() if kinds in ({Fractional}, {Whole, Fractional}) else pa.string()


def text_at(row: Any, route: Route) -> str | None:
    for name in route:
        row = row.get(name) if isinstance(row, dict) else None
    if row is None or row == {}:
        return None
    return row if isinstance(row, str) else _written(row)


def _written(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_written(k)}: {_written(v)}' for k, v in value.items())}}}"
    return value if isinstance(value, Whole | Fractional) else json.dumps(value, ensure_ascii=False)
