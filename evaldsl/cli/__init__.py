"""The `evaldsl` command."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress

# Importing makes many objects and no garbage. Scans free their arrays without the collector.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def run() -> None:
    """The entry point. Process-wide settings are made here, and never on import."""
    if sys.getfilesystemencoding() == "ascii" and not sys.flags.utf8_mode:
        # Chinese labels in arguments, and Chinese file names, would not survive this locale.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    # NumPy would start threads for linear algebra, and they spin while the scan needs the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Ctrl-C waits until `main` can withdraw an earlier report.
    held: list[object] = []
    usual = signal.signal(signal.SIGINT, lambda *_: held.append(_))
    from evaldsl.cli.main import main

    signal.signal(signal.SIGINT, usual)
    status = main(sys.argv[1:], interrupted=bool(held))
    # Taking the interpreter apart object by object costs more than judging a small file.
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):
            stream.flush()
    os._exit(status)
