"""Why a file could not be used. The system's own words are English in any locale."""

import errno

from evaldsl.messages import Text, msg

_REASONS: dict[int | None, Text] = {
    errno.ENOENT: msg("no such file or directory"),
    errno.EACCES: msg("permission denied"),
    errno.EPERM: msg("operation not permitted"),
    errno.EISDIR: msg("is a directory"),
    errno.ENOTDIR: msg("not a directory"),
    errno.EEXIST: msg("file exists"),
    errno.ENOSPC: msg("no space left on device"),
    errno.EROFS: msg("read-only file system"),
    errno.ENAMETOOLONG: msg("file name too long"),
    errno.ELOOP: msg("too many levels of symbolic links"),
    errno.EMFILE: msg("too many open files"),
    errno.EINVAL: msg("invalid argument"),
    errno.EIO: msg("input/output error"),
}


def reason_of(problem: Exception) -> Text:
    if not isinstance(problem, OSError) or not problem.strerror:
        return str(problem)
    return _REASONS.get(problem.errno, problem.strerror[0].lower() + problem.strerror[1:])
