"""What calamine does not say about an xlsx file: its size, error cells and bare formulas."""

import re
import zipfile
from collections.abc import Iterator
from typing import IO, NamedTuple
from xml.etree import ElementTree

from evaldsl.data import problems
from evaldsl.messages import msg

Cell = tuple[int, int]  # row and column, from 0

# calamine holds every cell of a sheet's rectangle, filled or not, in 32 bytes.
_MOST_CELLS = problems.MOST_UNPACKED_BYTES // 32
_CELL = rb'<(?:\w+:)?c (?=[^>]*?\br="([A-Z]{1,3})(\d{1,9})")'
_FILLED = re.compile(_CELL + rb"[^>]*[^/>]>")
_FORMULA = rb"\s*<(?:\w+:)?f\b[^<]*(?:</(?:\w+:)?f>)?\s*"
_ERROR = re.compile(_CELL + rb'[^>]*\bt="e"[^>]*>(?:' + _FORMULA + rb")?\s*<[\w:]*v>([^<]*)")
# A formula may rightly give the empty text, and then its type says so.
_BARE_FORMULA = re.compile(
    _CELL + rb'(?![^>]*\bt="str")[^>]*>' + _FORMULA + rb"(?:<[\w:]*v ?/>|<[\w:]*v></[\w:]*v>)?\s*</"
)


class Unread(NamedTuple):
    """The cells that calamine gives as empty although they are not."""

    errors: dict[Cell, str]
    formulas: set[Cell]


def inspect_sheets(name: str, file: IO[bytes]) -> dict[str, Unread]:
    """By sheet name. Raises `limit` before calamine would run out of memory."""
    with zipfile.ZipFile(file) as archive:
        members = archive.namelist()
        if sum(member.file_size for member in archive.infolist()) > problems.MOST_UNPACKED_BYTES:
            raise problems.too_big_unpacked(name)
        if not {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(members):
            cause = msg("{file} is a zip archive, not a table", file=name)
            raise problems.problem("bad-file", cause, msg("unzip it first"), name)
        # The sizes are only claims, until reading has checked them.
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(msg("{member} is corrupt", member=damaged))
        if "xl/workbook.xml" not in members:
            return {}
        return {sheet: _inspect(name, archive, member) for sheet, member in _sheets(archive)}


def _sheets(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    members = {member.lower(): member for member in archive.namelist()}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        target = "xl/" + targets.get(link, "").lstrip("/").removeprefix("xl/").lower()
        if target in members:
            yield sheet.get("name", ""), members[target]


def _inspect(name: str, archive: zipfile.ZipFile, member: str) -> Unread:
    unread = Unread({}, set())
    height = width = 0
    for rows in _whole_rows(name, archive, member):
        if filled := _FILLED.findall(rows):
            letters, numbers = map(set, zip(*filled, strict=True))
            width = max(width, *(_cell(column, b"1")[1] + 1 for column in letters))
            height = max(height, *map(int, numbers))
        if height * width > _MOST_CELLS:
            raise problems.too_big_unpacked(name)
        if b't="e"' in rows:
            errors = _ERROR.findall(rows)
            unread.errors.update((_cell(c, r), text.decode()) for c, r, text in errors)
        if b"<f" in rows or b":f" in rows:
            unread.formulas.update(_cell(*place) for place in _BARE_FORMULA.findall(rows))
    return unread


def _whole_rows(name: str, archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    pending = b""
    with archive.open(member) as stream:
        while chunk := stream.read(1 << 22):
            rows, mark, pending = (pending + chunk).rpartition(b"row>")
            yield rows + mark
            if len(pending) > 4 * problems.MOST_ROW_BYTES:
                raise problems.too_big_unpacked(name)


def _cell(letters: bytes, number: bytes) -> Cell:
    column = 0
    for letter in letters:
        column = column * 26 + letter - ord("A") + 1
    return int(number) - 1, column - 1
