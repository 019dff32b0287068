"""A file that is one JSON object, which may wrap its rows or hold a table by columns."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

from evaldsl.base.diagnostics import DataError, quoted
from evaldsl.data import arrays, problems
from evaldsl.data.formats import jsontext
from evaldsl.data.formats.encodings import Encoding
from evaldsl.data.formats.json_outline import Outline, outline_of
from evaldsl.data.formats.jsonfields import AS_ROWS, ROW_FAULTS, Field, Route, parse_row, text_at
from evaldsl.data.formats.jsonfile import JsonFile
from evaldsl.data.formats.memory import Table
from evaldsl.data.formats.part import Part, ReadContext
from evaldsl.data.formats.textfile import TextFile, count_lines
from evaldsl.data.roles import named_like
from evaldsl.data.source import ONLY_TABLE, HoldsTable
from evaldsl.data.storage import Spool
from evaldsl.messages import Message, listing, msg

_MOST_OWN_FIELDS = 10_000
_NAMED_LINES = re.compile(r"\.(jsonl|ndjson)(\.\w+)?$", re.IGNORECASE)


def open_object(
    file: TextFile, start: int, encoding: Encoding, context: ReadContext, spool: Spool
) -> Part | None:
    """None where the file is to be read as rows, which is also how its damage gets named."""
    try:
        text = _only_object(file, start)
        root = outline_of(text)
    except (*ROW_FAULTS, UnicodeDecodeError):
        return None
    if text[root.end :].strip() or (found := _chosen(file.name, root, context)) is None:
        return None
    route, table = found
    # Translators: {field} is where the rows are in the file.
    description = msg("JSON, the rows in {field}", field=quoted(".".join(route)))
    if table.shape != "records" and table.length is None:
        columns = _columns(file.name, text[table.start : table.end], table)
        return Table(file.name, description if route else msg("JSON table"), columns, context)
    # A copy of the list alone, on its own lines, is streamed like any JSON array.
    before = b"\n" * count_lines(text[: table.start].encode())
    copy = TextFile(file.name, spool.write([before, text[table.start : table.end].encode()]))
    part = JsonFile(copy, len(before) + 1, "array", encoding, context)
    part.description = description
    return part


def _only_object(file: TextFile, start: int) -> str:
    """The file's text, or none if a second object starts in it."""
    content, searched = bytearray(), 0
    for chunk, _ in file.chunks(start):
        content += chunk
        if len(content) > problems.MOST_UNPACKED_BYTES:
            raise problems.too_big_unpacked(file.name)
        if 2 * searched < len(content) and searched <= problems.MOST_ROW_BYTES:
            searched = len(content)
            if len(jsontext.find_objects(bytes(content)).starts) > 1:
                return ""
    return content.decode()


def _chosen(file: str, root: Outline, context: ReadContext) -> tuple[Route, Outline] | None:
    given = context.options.records
    tables = _tables(root)
    if given not in (None, ONLY_TABLE):
        for route, value in root.below():
            if ".".join(route) == given and (value.shape or value.length is not None):
                return route, value
        # Models' files inherit the setting, and may well be tables themselves.
        if root.shape and not any(".".join(route) == given for route, _ in root.below()):
            return (), root
        cause = msg("{file} has no table in {field}", file=file, field=quoted(given))
        raise problems.problem("missing-setting", cause, _say_which(tables), file)
    own = _own_fields(root)
    if _NAMED_LINES.search(file) and not (tables and _is_bare(root)):
        return None  # as when the last part of a folder has one row
    if not tables and (own or not root.fields):
        return None
    if given is None:
        if named_like("truth", own) and named_like("prediction", own):
            return None
        raise HoldsTable(frozenset(own))
    if len(tables) == 1:
        return tables[0]
    if not tables:
        raise _bad_table(file, msg("{file} holds one JSON object, not a list of rows", file=file))
    cause = msg("{file} holds several lists that could be the rows", file=file)
    raise problems.problem("missing-setting", cause, _say_which(tables), file)


def _tables(root: Outline) -> list[tuple[Route, Outline]]:
    if root.shape:
        return [((), root)]
    lists = [(route, value) for route, value in root.below() if value.has_objects]
    # pandas' orient="table" describes its columns in a list of its own.
    return [each for each in lists if each[0] != ("schema", "fields") or not lists[1:]]


def _is_bare(root: Outline) -> bool:
    """Whether nothing stands beside its table."""
    parts = (root.fields or {}).values()
    if root.shape == "columns":
        return all(part.length is not None for part in parts)
    return not any(part.is_scalar for part in parts)


def _own_fields(root: Outline) -> list[str]:
    scalars = (route for route, value in root.below() if value.is_scalar)
    return [".".join(route) for route in islice(scalars, _MOST_OWN_FIELDS)]


def _say_which(tables: Iterable[tuple[Route, Outline]]) -> Message:
    lines = [f"`records = {quoted('.'.join(route))}`" for route, _ in tables if route]
    return msg("add {lines}", lines=listing(lines, last="or")) if lines else AS_ROWS


def _bad_table(file: str, cause: Message) -> DataError:
    return problems.problem("bad-file", cause, AS_ROWS, file)


def _columns(file: str, text: str, table: Outline) -> list[tuple[str, arrays.Array]]:
    fields = Field()
    try:
        rows = _rows(file, parse_row(text), table)
        for row in rows:
            fields.add(row)
    except ROW_FAULTS:
        cause = msg("{file} has a field twice, or is nested too deeply", file=file)
        raise _bad_table(file, cause) from None
    routes = [route for route, _ in fields.leaves()]
    problems.check_width(file, len(routes))
    return [
        (".".join(route), arrays.from_strings([text_at(row, route) for row in rows]))
        for route in routes
    ]


def _rows(file: str, whole: dict[str, Any], table: Outline) -> list[dict[str, Any]]:
    if table.shape == "columns":
        lists = {name: cells for name, cells in whole.items() if isinstance(cells, list)}
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    if table.shape == "split":
        names = [".".join(map(str, n)) if isinstance(n, list) else str(n) for n in whole["columns"]]
        for number, row in enumerate(whole["data"], 1):
            if not isinstance(row, list) or not len(row) == len(names) == len(set(names)):
                cause = msg(
                    "row {row:,} of `data` does not have one cell for each name in `columns`",
                    row=number,
                )
                raise problems.problem("bad-row", cause, AS_ROWS, file)
        return [dict(zip(names, row, strict=True)) for row in whole["data"]]
    keys = dict.fromkeys(key for cells in whole.values() for key in cells)
    if all(map(str.isdigit, whole)) and not all(map(str.isdigit, keys)):
        return list(whole.values())  # pandas' orient="index"
    if any(len(cells) != len(keys) for cells in whole.values()):
        raise _bad_table(file, msg("{file} holds one JSON object, not a list of rows", file=file))
    return [{name: cells[key] for name, cells in whole.items()} for key in keys]
