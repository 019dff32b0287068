"""Which files a path, a folder or a glob stands for."""

import os
import re
from pathlib import Path

from evaldsl.data.problems import problem
from evaldsl.diagnostics import DataError, listing, nearest, quoted
from evaldsl.labels import clean_label, natural_order

_WILDCARD = re.compile(r"[*?[]")
_TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def expand(data: str | os.PathLike[str]) -> list[Path]:
    """The files that would be read, in order, and spelt as `data` spells them."""
    given = os.fspath(data)
    if given in ("", "-") or "\0" in given:
        return []
    given = given if os.path.lexists(given) else os.path.expanduser(given)
    if os.path.exists(given):
        return _files_in(given) if os.path.isdir(given) else [Path(given)]
    if not _WILDCARD.search(given):
        return []
    import glob

    named = set(Path(given).parts)
    found = [
        match
        for match in sorted(glob.glob(given, recursive=True), key=natural_order)
        if not any(map(_is_hidden, set(Path(match).parts) - named))
    ]
    files = (file for m in found for file in (_files_in(m) if os.path.isdir(m) else [Path(m)]))
    return list(dict.fromkeys(files))


def _is_hidden(name: str) -> bool:
    """Markers such as `_SUCCESS`, checksums, and Excel's lock files."""
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)


def _files_in(folder: str, above: frozenset[str] = frozenset()) -> list[Path]:
    real = os.path.realpath(folder)
    if real in above:
        return []
    files = []
    for name in sorted(os.listdir(folder), key=natural_order):
        path = os.path.join(folder, name)
        if not _is_hidden(name) and name not in ("Thumbs.db", "desktop.ini"):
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
