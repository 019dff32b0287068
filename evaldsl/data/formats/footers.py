"""What Parquet and Arrow files share: a footer that lists their parts, and a library's refusals."""

import re
from typing import Any

import pyarrow as pa

from evaldsl.base.diagnostics import DataError
from evaldsl.data import problems
from evaldsl.messages import Text, msg

_MOST_INDEX_BYTES = 16 << 20
_LACKING = re.compile(
    r"not (yet )?(implemented|supported|built)|unsupported|encrypt", re.IGNORECASE
)


def footer_of(file: Any, magic: bytes) -> range:
    """Where it is. Its length and the format's mark follow it."""
    end = max(file.size() - len(magic) - 4, 0)
    return range(max(end - int.from_bytes(file.read_at(4, end), "little"), 0), end)


def check_alone(name: str, file: Any, unlisted: int, seam: bytes) -> None:
    """Of files put end to end, the footer lists only the last, whose rows would pass for all.

    The first then ends about as far in as there are `unlisted` bytes, give or take any indexes.
    """
    start = max(unlisted - _MOST_INDEX_BYTES, 0)
    if unlisted > 64 and seam in file.read_at(unlisted - start + len(seam), start):
        raise joined_files(name)


def joined_files(name: str) -> DataError:
    cause = msg(
        "{file} is several files put end to end, which its format does not allow", file=name
    )
    fix = msg("put the files in a folder, and name that")
    return problems.problem("bad-file", cause, fix, name)


def refusal(name: str, kind: str, fault: Exception) -> DataError:
    if isinstance(fault, pa.ArrowNotImplementedError) or _LACKING.search(str(fault)):
        return unsupported(name, kind, problems.shortened(str(fault), 120).rstrip(". "))
    return problems.damaged(name, kind, fault)


def unsupported(name: str, kind: str, reason: Text) -> DataError:
    # Translators: {kind} is Parquet or Arrow.
    cause = msg(
        "{file} uses a feature of {kind} that is unsupported ({reason})",
        file=name,
        kind=kind,
        reason=reason,
    )
    fix = msg("upgrade pyarrow, or save the file again without that feature, or as CSV")
    return problems.problem("bad-file", cause, fix, name)
