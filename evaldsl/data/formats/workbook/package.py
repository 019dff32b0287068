"""The zip archive around an xlsx, xlsb or ODS workbook."""

import posixpath
import zipfile
from typing import IO, NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

from evaldsl.data import problems
from evaldsl.messages import msg


class Link(NamedTuple):
    kind: str  # the last word of the relationship's type, such as `worksheet`
    member: str


class Package:
    """Writers spell members' names in any case, with backslashes, or from the root."""

    def __init__(self, name: str, file: IO[bytes]) -> None:
        self._archive = zipfile.ZipFile(file)
        members = self._archive.infolist()
        # zipfile never unpacks more than a member claims to hold.
        if sum(member.file_size for member in members) > problems.MOST_UNPACKED_BYTES:
            raise problems.too_big_unpacked(name)
        self._members = {_plain(member.filename): member for member in members}

    def __contains__(self, member: str) -> bool:
        return _plain(member) in self._members

    def open(self, member: str) -> IO[bytes]:
        if member not in self:
            raise zipfile.BadZipFile(msg("{member} is missing", member=member))
        return self._archive.open(self._members[_plain(member)])

    def read(self, member: str) -> bytes:
        with self.open(member) as stream:
            return stream.read()

    def links(self, member: str) -> dict[str, Link]:
        """What a member refers to, by the relationship's id. The empty name is the package."""
        folder, base = posixpath.split(_plain(member))
        listed = f"{folder}/_rels/{base}.rels"
        return {
            link.get("Id", ""): Link(
                link.get("Type", "").rpartition("/")[2],
                posixpath.join(folder, link.get("Target", "").replace("\\", "/")),
            )
            for link in (ElementTree.fromstring(self.read(listed)) if listed in self else ())
        }

    def workbook(self) -> str | None:
        """The member that lists an Excel workbook's sheets."""
        named = [link.member for link in self.links("").values() if link.kind == "officeDocument"]
        for member in (*named, "xl/workbook.xml", "xl/workbook.bin"):
            kinds = {link.kind for link in self.links(member).values()}
            if member in self and kinds & {"worksheet", "chartsheet"}:
                return member
        return None


def _plain(member: str) -> str:
    return posixpath.normpath("/" + unquote(member).replace("\\", "/").lstrip("/"))[1:].lower()
