"""What the folders around some parts say about them: that rows are stale, or yet to come."""

import operator
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from evaldsl.base.diagnostics import DataError, Diagnostic
from evaldsl.data.problems import doubt, problem, remark, unreadable
from evaldsl.data.storage import Location, Stamp
from evaldsl.messages import Message, listing, msg

_TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}  # code
_STAGING = ("_temporary", ".spark-staging-")
_SHARD = re.compile(r"(.*?)(\d{3,6})-of-(\d{3,6})(?!\d)")
# As Windows, macOS and browsers name a second copy.
_COPY = re.compile(
    r"(?: ?[(（]\d+[)）]|(?: - |[ _的-]?)(?:copy|副本|複製)(?: ?\d+)?)+(?=\.|$)", re.I
)


def refuse_table_formats(given: Location, files: Sequence[Location]) -> None:
    """Such folders also keep the files of deleted and replaced rows."""
    starts = dict.fromkeys(_parents(file.resolved() for file in files))
    if not files and given.kind() == "folder":
        starts[given.resolved()] = None
    for folder in dict.fromkeys(above for start in starts for above in _upwards(start)):
        kind = None
        # A store may let its user read the data and nothing above it.
        with suppress(OSError, DataError):
            kind = _table_format(folder)
        if kind:
            cause = msg(
                "{folder} is a {kind} table, whose files may hold rows that were deleted",
                folder=str(folder),
                kind=kind,
            )
            fix = msg("export its current rows as Parquet, to a folder outside it")
            raise problem("bad-file", cause, fix, str(given))


def unfinished(
    name: str, given: Location, files: Sequence[Location], empty: Mapping[Location, int]
) -> list[Diagnostic]:
    """`empty` has the size of each part that holds nothing."""
    if len(files) == 1 and files[0].parsed == given.parsed:
        return []
    notes = []
    fix = msg("check that the job that wrote the parts finished")
    roots = dict.fromkeys(map(_job_folder, _parents(files)))
    if waiting := [str(folder) for folder in _staging(roots) if _holds_bytes(folder)]:
        cause = msg("rows wait in {folders}, and were not read", folders=listing(waiting, 3))
        notes.append(doubt("empty-part", cause, fix, name))
    if cut := [str(file) for file, size in empty.items() if not size and not _done(file)]:
        cause = msg(
            "found no bytes in {files}, and no `_SUCCESS` to say that the job finished",
            files=listing(cut, 3),
        )
        notes.append(doubt("empty-part", cause, fix, name))
    notes += (doubt("empty-part", cause, fix, name) for cause in _missing_shards(files))
    if others := [str(file) for file in empty if str(file) not in cut]:
        cause = msg("found nothing in {files}", files=listing(others, 3))
        notes.append(remark("empty-part", cause, fix, name))
    return notes


def copies(name: str, stamps: Mapping[Location, Stamp]) -> Iterator[Diagnostic]:
    # A linked folder has as many links as parts, and the first says it all.
    for file, original in (*_named_as_copies(stamps), *islice(_linked(stamps), 1)):
        cause = msg(
            "{file} is a copy of {other}, so its rows count twice",
            file=str(file),
            other=str(original),
        )
        yield doubt("copied-part", cause, msg("move the copy out of the folder"), name)


def _named_as_copies(files: Collection[Location]) -> Iterator[tuple[Location, Location]]:
    by_path = {file.parsed: file for file in files}
    for file in files:
        bare, is_marked = _COPY.subn("", file.name)
        original = is_marked and by_path.get(file.parsed.parent / bare)
        if original and same_content(file, original):
            yield file, original


def _linked(stamps: Mapping[Location, Stamp]) -> Iterator[tuple[Location, Location]]:
    """A link, such as `latest`, and the part that it leads to. Only equal stamps are followed."""
    times, seen = Counter(stamps.values()), dict[Location, Location]()
    alike = [file for file, stamp in stamps.items() if stamp.size and times[stamp] > 1]
    for file in sorted(alike, key=lambda file: file.absolute() != file.resolved()):
        if (original := seen.setdefault(file.resolved(), file)) is not file:
            yield file, original


def same_content(one: Location, other: Location) -> bool:
    try:
        return one.stamp().size == other.stamp().size and all(
            map(operator.eq, one.chunks(), other.chunks())
        )
    except OSError as cause:
        raise unreadable(str(cause.filename or one), cause) from None


def _missing_shards(files: Sequence[Location]) -> Iterator[Message]:
    """A name such as `test-00002-of-00004` tells how many there are."""
    series: dict[tuple[object, str, int], list[Location]] = {}
    for file in files:
        if shard := _SHARD.match(file.name):
            series.setdefault((file.parsed.parent, shard[1], int(shard[3])), []).append(file)
    for (_, _, total), found in series.items():
        if len(found) < total:
            yield msg(
                "the name of {file} says that there are {total:,} parts, but found only {count:,}",
                file=str(found[0]),
                total=total,
                count=len(found),
            )


def _parent(file: Location) -> Location:
    return file.at(file.parsed.parent)


def _parents(files: Iterable[Location]) -> Iterator[Location]:
    """Each once, with no parsing of the path of every file."""
    return map(_parent, {os.path.dirname(file.path): file for file in files}.values())


def _upwards(folder: Location) -> Iterator[Location]:
    """Not the root of a store, which holds buckets."""
    paths = (folder.parsed, *folder.parsed.parents)
    return (folder.at(path) for path in paths if path.name)


def _table_format(folder: Location) -> str | None:
    for log, kind in _TABLE_LOGS.items():
        if folder.child(log).kind() == "folder":
            return kind
    if folder.name == "data" and (beside := _parent(folder).child("metadata")).kind() == "folder":
        return "Iceberg" if any(n.endswith(".metadata.json") for n in beside.entries()) else None
    return None


def _job_folder(folder: Location) -> Location:
    """A job keeps its markers above the `key=value` folders that it writes."""
    while "=" in folder.name[1:]:
        folder = _parent(folder)
    return folder


def _staging(folders: Iterable[Location]) -> Iterator[Location]:
    for folder in folders:
        with suppress(OSError, DataError):
            entries = folder.entries()
            yield from (folder.child(n) for n in entries if entries[n] and n.startswith(_STAGING))


def _holds_bytes(folder: Location, depth: int = 12) -> bool:
    """`files_at` would pass over the `_temporary` folders that Hadoop nests in each other."""
    return depth > 0 and any(
        _holds_bytes(folder.child(name), depth - 1)
        if is_folder
        else not name.startswith(".") and folder.child(name).stamp().size > 0
        for name, is_folder in folder.entries().items()
    )


def _done(file: Location) -> bool:
    folder = _parent(file)
    return any(each.child("_SUCCESS").kind() for each in {folder, _job_folder(folder)})
