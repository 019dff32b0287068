"""Which files a path, a folder or a glob stands for."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from evaldsl.base.diagnostics import DataError, nearest, quoted
from evaldsl.base.labels import clean_label, natural_order
from evaldsl.data.problems import problem
from evaldsl.data.storage import Location
from evaldsl.data.storage.store import WILDCARD
from evaldsl.messages import listing, msg

_MARKER = re.compile(r"_(success|(common_)?metadata|manifest|(committed|started)_\w+)(\.|$)", re.I)
_PACKED = re.compile(r"\.(gz|bz2|xz|zst)$", re.I)
_TABLE = re.compile(r"\.([ct]sv|jsonl|ndjson|parquet|pq|arrow|feather|xls[xmb]?|ods)$", re.I)
_BACKUP = re.compile(r"#(.+)#|(.+?)(?:\.~\d+~|~|\.(?:bak|backup|old|orig|save|tmp)\d*)", re.I)
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def files_at(given: Location) -> list[Location]:
    """The files that a path, a folder or a glob stands for, in order."""
    if given.path in ("", "-") or "\0" in given.path:
        return []
    if kind := given.kind():
        return _parts_among(files_in(given)) if kind == "folder" else [given.at(given.parsed)]
    if not WILDCARD.search(given.path):
        return []
    named = set(given.parsed.parts)
    files: list[Location] = []
    for match in sorted(_as_pattern(given).glob(), key=lambda match: natural_order(match.path)):
        if any(map(is_hidden_name, set(match.parsed.parent.parts) - named)):
            continue
        is_folder = match.kind() == "folder"
        if match.name in named or not _is_hidden(match.name, is_folder):
            files += files_in(match) if is_folder else [match.at(match.parsed)]
    return _parts_among(list(dict.fromkeys(files)), given.name.startswith("_"))


def is_hidden_name(name: str) -> bool:
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)


def _is_hidden(name: str, is_folder: bool) -> bool:
    """Markers such as `_SUCCESS`, checksums, Excel's lock files, and folders like `_temporary`."""
    if not is_hidden_name(name):
        return name in ("Thumbs.db", "desktop.ini")
    return not name.startswith("_") or bool(_MARKER.match(name)) or is_folder


def _parts_among(files: list[Location], underscored: bool = False) -> list[Location]:
    """Without backups of other parts, and without `_` files that are not named like tables."""
    paths = {file.parsed: file for file in files}
    suffixes = {path.suffix for path in paths if not path.name.startswith("_")} - {""}
    kept = [
        path
        for path in paths
        if underscored
        or not is_hidden_name(path.name)
        or path.suffix in suffixes
        or _TABLE.search(_PACKED.sub("", path.name))
    ]
    backups = {path: copied for path in kept if (copied := _BACKUP.fullmatch(path.name))}
    others = [path for path in kept if path not in backups] if backups else []
    originals = {(path.parent, name) for path in others for name in (path.name, path.stem)}
    copies = {path for path, of in backups.items() if (path.parent, of[1] or of[2]) in originals}
    return [paths[path] for path in kept if path not in copies]


def files_in(
    folder: Location, above: frozenset[Location] = frozenset(), *, hidden: bool = False
) -> list[Location]:
    """Level by level, so that hidden folders are not entered and a loop of links ends."""
    real = folder.resolved()
    if real in above:
        return []
    files, entries = [], folder.entries()
    for name in sorted(entries, key=natural_order):
        if hidden or not _is_hidden(name, entries[name]):
            child = folder.child(name)
            files += files_in(child, above | {real}, hidden=hidden) if entries[name] else [child]
    return files


def base_depth(given: Location) -> int:
    """How many names of a folder's or a glob's path all its files start with.

    A name that exists as written is no pattern, so that a spec may live in `run[1]`.
    """
    names, path = given.parsed.parts, type(given.parsed)
    for at, name in enumerate(names):
        if WILDCARD.search(name) and not given.at(path(*names[: at + 1])).kind():
            return at
    return len(names)


def _as_pattern(given: Location) -> Location:
    names, depth = given.parsed.parts, base_depth(given)
    if not any(map(WILDCARD.search, names[:depth])):
        return given
    import glob

    return given.at(type(given.parsed)(*map(glob.escape, names[:depth]), *names[depth:]))


def hive_keys(folders: Sequence[str]) -> dict[str, str | None]:
    """The columns that `key=value` folders stand for.

    Arrow's own parser is in `pyarrow.dataset`, which has to be told the keys and imports pandas.
    """
    pairs = [name.partition("=") for name in folders if "=" in name[1:]]
    if not pairs:
        return {}
    from urllib.parse import unquote

    return {
        clean_label(unquote(key)): None if value == _HIVE_NULL else unquote(value)
        for key, _, value in pairs
    }


def refuse_packed_copies(files: list[Location]) -> None:
    """Unpacking often leaves the packed file behind, and its rows would count twice."""
    names = set(map(str, files))
    for name in map(str, files):
        if (unpacked := _PACKED.sub("", name)) != name and unpacked in names:
            cause = msg(
                "{file} looks like a packed copy of {other}, so rows would count twice",
                file=name,
                other=unpacked,
            )
            fix = msg('remove one of them, or pick the parts with a glob such as "*.csv"')
            raise problem("bad-file", cause, fix, name)


def not_found(given: str, location: Location) -> DataError:
    if location.kind() == "folder":
        cause = msg("the folder {folder} holds no data files", folder=given)
        return problem("no-rows", cause, None, given)
    folder, name = os.path.split(location.path)
    fix = msg("looked in {folder}", folder=str(location.at(folder).absolute()))
    with suppress(OSError, ValueError, DataError):
        if near := nearest(name, location.at(folder).entries(), 3):
            files = (quoted(os.path.join(os.path.dirname(given), each)) for each in near)
            fix = msg("did you mean {names}?", names=listing(files, last="or"))
    if base_depth(location) < len(location.parsed.parts):
        return problem("file-not-found", msg("no file matches {glob}", glob=given), fix, given)
    return problem("file-not-found", msg("there is no file {file}", file=given), fix, given)
