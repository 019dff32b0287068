"""The files of a model itself, which an approval is tied to but which are never judged."""

from evaldsl.base.diagnostics import DataError, Span, error
from evaldsl.base.limits import check_artifact
from evaldsl.base.os_errors import reason_of
from evaldsl.data.paths import files_in, not_found
from evaldsl.data.storage import Location
from evaldsl.messages import msg


def artifact_files(given: Location) -> list[Location]:
    """All of a folder. A loader may read what data would pass over, such as `_impl/` or `.env`."""
    if (kind := given.kind()) == "folder":
        return files_in(given, hidden=True)
    return [given.at(given.parsed)] if kind else []


def refuse_unreadable(path: str, at: Span | None) -> None:
    """An approval that names an artifact must not come about without one."""
    given, fix = Location.parse(path), msg("name the model's file, or the folder of its files")
    if not given.kind():
        cause = msg("there is no artifact {path}", path=path)
        raise DataError(
            error("file-not-found", cause, not_found(path, given).diagnostics[0].fix, at)
        )
    try:
        if not (files := artifact_files(given)):
            cause = msg("the artifact {path} is a folder without files", path=path)
            raise DataError(error("file-not-found", cause, fix, at))
        check_artifact(path, len(files))
        for file in files:
            if file.kind() != "file":
                cause = msg("{file} cannot be hashed: it is not a regular file", file=str(file))
                raise DataError(error("bad-file", cause, fix, at))
            file.open().close()
    except OSError as fault:
        cause = msg(
            "{file} cannot be read: {reason}",
            file=str(fault.filename or path),
            reason=reason_of(fault),
        )
        fix = msg("check that it is there and that you may read it")
        raise DataError(error("bad-file", cause, fix, at)) from None
