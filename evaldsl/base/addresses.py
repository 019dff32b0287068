"""What a path tells by its spelling, and how a spec spells one."""

import os
import re
from contextlib import suppress

DATA_SUFFIXES = (".csv", ".tsv", ".jsonl", ".json", ".parquet", ".xlsx", ".xls")

# A single letter would be a drive.
_SCHEME = re.compile(r"([a-z][a-z0-9+]+)://", re.IGNORECASE)


def scheme_of(path: str) -> str | None:
    """`s3` for `s3://bucket/key`, and None for a local path."""
    return found[1].lower() if (found := _SCHEME.match(path)) else None


def seen_from(folder: str, path: str) -> str:
    """A local path, for a spec in that folder. Links to folders are followed, as `..` would."""
    above, name = os.path.split(path)
    path = os.path.join(os.path.realpath(above), name)
    with suppress(ValueError):  # on Windows, no relative path leads to another drive
        path = os.path.relpath(path, os.path.realpath(folder))
    return path.replace(os.sep, "/")
