"""Paths that lead off this machine."""

import re

# A single letter would be a drive.
_SCHEME = re.compile(r"([a-z][a-z0-9+]+)://", re.IGNORECASE)


def scheme_of(path: str) -> str | None:
    """`s3` for `s3://bucket/key`, and None for a local path."""
    return found[1].lower() if (found := _SCHEME.match(path)) else None
