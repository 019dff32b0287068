"""Telling whether files changed while they were read."""

from collections.abc import Iterable

from evaldsl.base.diagnostics import DataError, error
from evaldsl.data.paths import files_at
from evaldsl.data.storage import Location, Stamp
from evaldsl.messages import Message, listing, msg

Stamps = dict[Location, Stamp]


def stamps_of(files: Iterable[Location]) -> Stamps:
    return {file: file.stamp() for file in files}


def changed_at(given: Location, before: Stamps) -> list[Location]:
    """The files of a path, a folder or a glob that have changed, come or gone since `before`."""
    try:
        now = stamps_of(files_at(given))
    except OSError:
        return [given]
    return [file for file in before | now if before.get(file) != now.get(file)]


def files_changed(files: Iterable[Location]) -> DataError:
    names = listing(dict.fromkeys(map(str, files)), 3)
    return changed(msg("{files} changed during the run", files=names))


def changed(cause: Message) -> DataError:
    return DataError(error("changed", cause, msg("run it again once the files are complete")))
