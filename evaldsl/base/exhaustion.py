"""Running out of memory, which libraries report in many ways."""

import errno
import re

from evaldsl.base.diagnostics import Diagnostic, error
from evaldsl.messages import msg

# Python, Arrow, zstd and the loader have no type for these.
_NO_ROOM = re.compile(
    r"can't start new thread|failed to launch worker thread|bad_alloc|not enough memory"  # code
    r"|failed to map segment|cannot allocate memory",  # code
    re.IGNORECASE,
)


def is_out_of_memory(failure: BaseException) -> bool:
    return (
        isinstance(failure, MemoryError)
        or getattr(failure, "errno", None) == errno.ENOMEM
        or bool(_NO_ROOM.search(str(failure)))
    )


def out_of_memory() -> Diagnostic:
    hint = msg(
        "use fewer threads with `--jobs 1`, or ask for fewer rank metrics or joined files at once; "
        "the REPL also keeps columns"
    )
    return error("limit", msg("the machine ran out of memory"), hint)
