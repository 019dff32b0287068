"""Which files a path, a folder or a glob stands for."""

import os
import re
from pathlib import Path

from evaldsl.base.diagnostics import DataError, nearest, quoted
from evaldsl.base.labels import clean_label, natural_order
from evaldsl.data.problems import problem
from evaldsl.messages import listing

_WILDCARD = re.compile(r"[*?[]")
_TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}
_MARKER = re.compile(r"_(success|(common_)?metadata|manifest|(committed|started)_\w+)(\.|$)", re.I)
_PACKED = re.compile(r"\.(gz|bz2|xz|zst)$", re.I)
_TABLE = re.compile(r"\.([ct]sv|jsonl|ndjson|parquet|pq|arrow|feather|xlsx?|ods)$", re.I)
_BACKUP = re.compile(r"#(.+)#|(.+?)(?:\.~\d+~|~|\.(?:bak|backup|old|orig|save|tmp)\d*)", re.I)
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def expand(data: str | os.PathLike[str]) -> list[Path]:
    """The files that would be read, in order, and spelt as `data` spells them."""
    given = os.fspath(data)
    if given in ("", "-") or "\0" in given:
        return []
    given = given if os.path.lexists(given) else os.path.expanduser(given)
    if os.path.exists(given):
        return _parts_among(_files_in(given)) if os.path.isdir(given) else [Path(given)]
    if not _WILDCARD.search(given):
        return []
    import glob

    named = set(Path(given).parts)
    found = [
        match
        for match in sorted(glob.glob(given, recursive=True), key=natural_order)
        if not any(map(is_hidden_name, set(Path(match).parent.parts) - named))
        and (Path(match).name in named or not _is_hidden(match))
    ]
    files = (file for m in found for file in (_files_in(m) if os.path.isdir(m) else [Path(m)]))
    return _parts_among(list(dict.fromkeys(files)), Path(given).name.startswith("_"))


def is_hidden_name(name: str) -> bool:
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)


def _is_hidden(path: str) -> bool:
    """Markers such as `_SUCCESS`, checksums, Excel's lock files, and folders like `_temporary`."""
    name = os.path.basename(path.rstrip(os.sep))
    if not is_hidden_name(name):
        return name in ("Thumbs.db", "desktop.ini")
    return not name.startswith("_") or bool(_MARKER.match(name)) or os.path.isdir(path)


def _parts_among(files: list[Path], underscored: bool = False) -> list[Path]:
    """Without backups of other parts, and without `_` files that are not named like tables."""
    suffixes = {file.suffix for file in files if not file.name.startswith("_")} - {""}
    files = [
        file
        for file in files
        if underscored
        or not is_hidden_name(file.name)
        or file.suffix in suffixes
        or _TABLE.search(_PACKED.sub("", file.name))
    ]
    backups = {file: copied for file in files if (copied := _BACKUP.fullmatch(file.name))}
    if not backups:
        return files
    others = [file for file in files if file not in backups]
    originals = {(file.parent, name) for file in others for name in (file.name, file.stem)}
    copies = {file for file, of in backups.items() if (file.parent, of[1] or of[2]) in originals}
    return [file for file in files if file not in copies]


def _files_in(folder: str, above: frozenset[str] = frozenset()) -> list[Path]:
    real = os.path.realpath(folder)
    if real in above:
        return []
    files = []
    for name in sorted(os.listdir(folder), key=natural_order):
        path = os.path.join(folder, name)
        if not _is_hidden(path):
            files += _files_in(path, above | {real}) if os.path.isdir(path) else [Path(path)]
    return files


def folder_columns(given: str, file: Path) -> dict[str, str | None]:
    """The `key=value` folders between what was asked for and one of its files."""
    fixed = Path(os.path.expanduser(given)).parts
    if not os.path.exists(given):
        wild = (at for at, name in enumerate(fixed) if _WILDCARD.search(name))
        fixed = fixed[: next(wild, len(fixed))]
    pairs = [name.partition("=") for name in file.parts[len(fixed) : -1] if "=" in name[1:]]
    if not pairs:
        return {}
    from urllib.parse import unquote

    return {
        clean_label(unquote(key)): None if value == _HIVE_NULL else unquote(value)
        for key, _, value in pairs
    }


def refuse_table_formats(given: str) -> None:
    """Such folders also keep the files of deleted and replaced rows."""
    for log, kind in _TABLE_LOGS.items():
        if os.path.exists(os.path.join(given, log)):
            message = f"{given} is a {kind} table, whose files may hold rows that were deleted"
            raise problem("bad-file", message, "export its current rows as Parquet", given)


def refuse_packed_copies(files: list[Path]) -> None:
    """Unpacking often leaves the packed file behind, and its rows would count twice."""
    names = set(map(str, files))
    for name in map(str, files):
        if (unpacked := _PACKED.sub("", name)) != name and unpacked in names:
            message = f"{name} looks like a packed copy of {unpacked}, so rows would count twice"
            hint = 'remove one of them, or pick the parts with a glob such as "*.csv"'
            raise problem("bad-file", message, hint, name)


def not_found(given: str) -> DataError:
    if os.path.isdir(given):
        return problem("no-rows", f"the folder {given} holds no data files", None, given)
    if "://" in given:
        message = f"{given} is an address, and only local files are read"
        return problem("file-not-found", message, "download it first", given)
    folder, name = os.path.split(given)
    try:
        near = nearest(name, os.listdir(folder or "."), 3)
    except (OSError, ValueError):
        near = []
    hint = f"looked in {os.path.abspath(folder)}"
    if near:
        hint = (
            f"did you mean {listing((quoted(os.path.join(folder, n)) for n in near), last='or')}?"
        )
    message = f"no file matches {given}" if _WILDCARD.search(given) else f"there is no file {given}"
    return problem("file-not-found", message, hint, given)
