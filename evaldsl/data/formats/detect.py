"""Which format a file has. Its first bytes decide, since extensions are often wrong."""

import re
from collections.abc import Iterable, Sequence

from evaldsl.data import problems
from evaldsl.data.formats.compression import compression_of, refuse_unsupported
from evaldsl.data.formats.encodings import find_encoding
from evaldsl.data.formats.footers import unsupported
from evaldsl.data.formats.part import Part, ReadContext
from evaldsl.data.formats.textfile import TextFile
from evaldsl.data.storage import Location, Spool
from evaldsl.messages import msg

_HEAD_BYTES = 1 << 16
_PARQUET = (b"PAR1\x15", b"PAR1\x19")
_ARROW = (b"ARROW1\0\0", b"\xff\xff\xff\xff", b"FEA1")
_WORKBOOK = (b"PK\x03\x04", b"PK\x05\x06", b"\xd0\xcf\x11\xe0")


def open_parts(name: str, location: Location, context: ReadContext, spool: Spool) -> Sequence[Part]:
    """One part, or one for each chosen sheet, or none for a file with nothing in it."""
    file = TextFile(name, location)
    head = file.head(_HEAD_BYTES)
    if compression := compression_of(head):
        file = file._replace(compression=compression)
        head = file.head(_HEAD_BYTES)
    if not head:
        return []
    refuse_unsupported(name, head)
    if not head.startswith(_PARQUET + _ARROW + _WORKBOOK):
        return [part] if (part := _open_text(file, head, context, spool)) else []
    if compression:
        location = spool.write(_within_limit(file))
    if head.startswith(_PARQUET):
        from evaldsl.data.formats.parquet import Parquet

        return [Parquet(name, location, context)]
    if head.startswith(_ARROW):
        from evaldsl.data.formats.ipc import ArrowFile

        return [ArrowFile(name, location, context)]
    from evaldsl.data.formats.workbook.book import open_sheets

    return open_sheets(name, location, context)


def _open_text(file: TextFile, head: bytes, context: ReadContext, spool: Spool) -> Part | None:
    if file.name.lower().endswith((".parquet", ".pq")) and head.startswith(b"PAR"):
        if head.startswith(b"PARE"):
            raise unsupported(file.name, "Parquet", msg("encryption"))
        raise problems.damaged(file.name, "Parquet", msg("its first page is wrong"))
    encoding = find_encoding(file, head, context)
    opening = "".join(head[encoding.start :][:4096].decode(encoding.name, "ignore").split())
    named_json = re.search(r"\.(nd)?jsonl?(\.\w+)?$", file.name, re.IGNORECASE)
    if opening.startswith(('{"', "{}", "[{", "[]", "[[")) or (
        named_json and (opening.startswith(("{", "[")) or '{"' in opening)
    ):
        from evaldsl.data.formats.jsonfile import open_json

        return open_json(file, encoding, context, spool)
    from evaldsl.data.formats.delimited import open_delimited

    return open_delimited(file, encoding, context)


def _within_limit(file: TextFile) -> Iterable[bytes]:
    size = 0
    for chunk, _ in file.chunks():
        size += len(chunk)
        if size > problems.MOST_UNPACKED_BYTES:
            raise problems.too_big_unpacked(file.name)
        yield chunk
